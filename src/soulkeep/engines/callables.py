"""An owner's own function as an engine."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, wait

from soulkeep.engines.engine import (
    TIMEOUT_SECONDS,
    BadReply,
    Engine,
    EngineError,
    EngineTimeout,
    Thinker,
)


class CallableEngine(Engine):
    """Any function from a prompt to a reply, async or not.

    An async one runs on the event loop that the engine was made on, while that loop runs, because
    the client that it uses is likely to be tied to that loop.
    """

    def __init__(self, function: Thinker, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.name = getattr(function, "__qualname__", type(function).__name__)
        self.timeout = timeout
        self._function = function
        self._loop = _running_loop()

    def complete(self, prompt: str) -> str:
        # The loop cannot serve a caller who is blocking it.
        is_free = self._loop and self._loop.is_running() and self._loop is not _running_loop()
        outcome: Future[object] = Future()
        arguments = (self._call, prompt, self._loop if is_free else None, outcome)
        # A daemon thread, so that a function that never returns cannot keep the program alive.
        threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
        if not wait([outcome], self.timeout).done or isinstance(outcome.exception(), TimeoutError):
            raise EngineTimeout(f"The engine {self.name} timed out.")
        if error := outcome.exception():
            raise EngineError(f"The engine {self.name} failed: {error!r}") from error
        if not isinstance(reply := outcome.result(), str):
            raise BadReply(f"The engine {self.name} returned {type(reply).__name__}, not text.")
        return reply

    def _call(
        self, prompt: str, loop: asyncio.AbstractEventLoop | None, outcome: Future[object]
    ) -> None:
        try:
            reply = self._function(prompt)
            if inspect.isawaitable(reply) and loop:
                reply = asyncio.run_coroutine_threadsafe(self._in_time(reply), loop).result()
            elif inspect.isawaitable(reply):
                reply = asyncio.run(self._in_time(reply))
        except BaseException as error:  # Cancellation too: the waiting thread must hear of it.
            outcome.set_exception(error)
        else:
            outcome.set_result(reply)

    async def _in_time(self, reply: Awaitable[str]) -> str:
        return await asyncio.wait_for(reply, self.timeout)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
