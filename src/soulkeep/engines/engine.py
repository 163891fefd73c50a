"""What Soulkeep asks of a language model, and the ways in which that can fail."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Protocol, runtime_checkable

from soulkeep.errors import SoulkeepError

MAX_TOKENS = 8_192
TIMEOUT_SECONDS = 60.0


class EngineError(SoulkeepError):
    """The engine gave no usable answer. Callers report it and go on without one."""


class EngineTimeout(EngineError):
    """No reply came in time."""


class BadReply(EngineError):
    """The reply was empty, cut short, or not of the form that was asked for."""


@runtime_checkable
class CognitiveEngine(Protocol):
    """All that an owner's own adapter needs. `think` may also be an ordinary method."""

    def think(self, prompt: str) -> Awaitable[str] | str: ...


Thinker = Callable[[str], Awaitable[str] | str]


class Engine(ABC):
    """The synchronous core calls `complete`, and async programs await `think`."""

    name: str

    @abstractmethod
    def complete(self, prompt: str) -> str:
        """Block until the model replies. Every failure is an EngineError."""

    async def think(self, prompt: str) -> str:
        import asyncio

        return await asyncio.to_thread(self.complete, prompt)


EngineChoice = Engine | CognitiveEngine | Thinker | str | None
