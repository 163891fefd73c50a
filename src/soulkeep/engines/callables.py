"""An owner's own function as an engine, and time limits for code that has none."""

import asyncio
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from soulkeep.engines.engine import (
    TIMEOUT_SECONDS,
    BadReply,
    Engine,
    EngineError,
    EngineTimeout,
    Thinker,
)

T = TypeVar("T")


class CallableEngine(Engine):
    """Any function from a prompt to a reply, async or not.

    An async one runs on the event loop that the engine was made on, while that loop runs, because
    the client that it uses is likely to be tied to that loop.
    """

    def __init__(
        self, function: Thinker, *, name: str = "", timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self.name = name or getattr(function, "__qualname__", type(function).__name__)
        self.timeout = timeout
        self._function = function
        self._loop = _running_loop()

    def complete(self, prompt: str) -> str:
        # The loop cannot serve a caller who is blocking it.
        is_free = self._loop and self._loop.is_running() and self._loop is not _running_loop()
        loop = self._loop if is_free else None
        reply = _in_thread(self.name, self.timeout, lambda: self._call(prompt, loop))
        if not isinstance(reply, str):
            raise BadReply(f"The engine {self.name} returned {type(reply).__name__}, not text.")
        return reply

    def _call(self, prompt: str, loop: asyncio.AbstractEventLoop | None) -> object:
        reply = self._function(prompt)
        if not inspect.isawaitable(reply):
            return reply
        if loop:
            return asyncio.run_coroutine_threadsafe(self._in_time(reply), loop).result()
        return asyncio.run(self._in_time(reply))

    async def _in_time(self, reply: Awaitable[str]) -> str:
        return await asyncio.wait_for(reply, self.timeout)


class Hurried(Engine):
    """Another engine, with a limit on the time of all its calls together, retries included."""

    def __init__(self, engine: Engine, seconds: float) -> None:
        self.name = engine.name
        self._engine = engine
        self._deadline = time.monotonic() + seconds

    def complete(self, prompt: str) -> str:
        seconds = self._deadline - time.monotonic()
        return _in_thread(self.name, seconds, lambda: self._engine.complete(prompt))


def _in_thread(name: str, seconds: float, work: Callable[[], T]) -> T:
    """A daemon thread, so that work that never returns cannot keep the program alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # Cancellation too: the waiting thread must hear of it.
            outcome.set_exception(error)

    if seconds > 0:
        threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    if not wait([outcome], seconds).done or isinstance(outcome.exception(), TimeoutError):
        raise EngineTimeout(f"The engine {name} timed out.")
    if (error := outcome.exception()) and not isinstance(error, EngineError):
        raise EngineError(f"The engine {name} failed: {error!r:.400}") from error
    return outcome.result()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
