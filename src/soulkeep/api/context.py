"""One conversation, kept whole and fitted to any window."""

import asyncio
from collections.abc import Callable

from soulkeep.identity.text import estimate_tokens
from soulkeep.memory.context import Message
from soulkeep.service.keep import Keep
from soulkeep.service.models import summaries
from soulkeep.service.psyche import messages
from soulkeep.service.psyche.messages import DEFAULT_BUDGET, Thread


class Context:
    def __init__(self, keep: Keep, soul: str, thread: Thread) -> None:
        self._place = keep, soul, thread

    async def ingest(self, role: str, content: str) -> Message:
        return await asyncio.to_thread(messages.ingest, *self._place, role, content)

    async def assemble(
        self, max_tokens: int = DEFAULT_BUDGET, count: Callable[[str], int] = estimate_tokens
    ) -> summaries.SummarisedWindow:
        """The newest messages whole and older ones compacted, as `count` measures tokens."""
        return await asyncio.to_thread(summaries.assemble, *self._place, max_tokens, count)

    async def grep(self, text: str, limit: int = 20) -> list[Message]:
        """The newest originals that hold this text. It is not a pattern."""
        return await asyncio.to_thread(messages.search, *self._place, text, limit)

    async def expand(self, node_id: str) -> list[Message]:
        return await asyncio.to_thread(messages.expand, *self._place, node_id)
