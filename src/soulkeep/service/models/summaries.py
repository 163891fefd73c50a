"""A context window whose summaries an engine has written."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.engines.asking import ask
from soulkeep.engines.engine import Engine
from soulkeep.errors import SoulkeepError
from soulkeep.identity.text import estimate_tokens, excerpt, is_blank, sha256
from soulkeep.memory.context import Node, Window
from soulkeep.service.keep import Keep
from soulkeep.service.models.settings import engine_for
from soulkeep.service.operation import operation
from soulkeep.service.psyche import messages
from soulkeep.service.psyche.messages import DEFAULT_BUDGET, Thread

BLOCKS_PER_CALL = 12
_MESSAGE_CHARACTERS = 1_500
_CACHED = 2_000
_TASK = """
Summarise each block of a conversation in at most its `words`, in the conversation's language.
Keep decisions, names, numbers and open questions. Give one summary for each block, in order.
"""


class _Summaries(Struct):
    summaries: list[str]


class _Block(Struct):
    words: int
    messages: list[str]


class SummarisedWindow(Window, frozen=True):
    notice: str = ""
    """Why the engine wrote no summaries, if it failed."""


@operation
def assemble(
    keep: Keep,
    soul: str,
    thread: Thread,
    budget: int = DEFAULT_BUDGET,
    count: Callable[[str], int] = estimate_tokens,
) -> SummarisedWindow:
    """A summary takes the place of the extracted sentences only if the window still fits."""
    window = messages.assemble(keep, soul, thread, budget, count)
    nodes, tokens = list(window.nodes), window.tokens
    try:
        engine = engine_for(keep, soul)
        written = _summaries(keep, soul, thread, engine, nodes) if engine else {}
    except SoulkeepError as error:
        return SummarisedWindow(nodes, tokens, f"The summaries are only extracts. {error}")
    for index, node in enumerate(window.nodes):
        if node.id in written:
            text = f"[messages {node.id}] {written[node.id]}\n"
            if (grown := tokens + count(text) - count(node.text)) <= budget:
                nodes[index], tokens = replace(node, text=text), grown
    return SummarisedWindow(nodes, tokens)


def _summaries(
    keep: Keep, soul: str, thread: Thread, engine: Engine, nodes: list[Node]
) -> dict[str, str]:
    """By node. They are cached in memory under their originals' hash, so erasure outdates them."""
    cache: dict[str, str] = keep.caches.setdefault("summaries", {})
    if len(cache) > _CACHED:
        cache.clear()
    keys, unwritten = {}, {}
    for node in (node for node in nodes if node.level == 1):
        originals = messages.expand(keep, soul, thread, node.id)
        keys[node.id] = key = sha256(repr((soul, thread, originals)))
        if key not in cache:
            said = [f"{m.role}: {excerpt(m.content, _MESSAGE_CHARACTERS)}" for m in originals]
            unwritten[key] = _Block(max(len(node.text) // 8, 5), said)
    asked = list(unwritten)[-BLOCKS_PER_CALL:]

    def check(reply: _Summaries) -> None:
        if len(reply.summaries) != len(asked) or any(map(is_blank, reply.summaries)):
            raise ValueError(f"it needs exactly {len(asked)} summaries, none of them empty")

    if asked:
        reply = ask(engine, _TASK, _Summaries, check=check, blocks=[unwritten[k] for k in asked])
        cache.update(zip(asked, (" ".join(text.split()) for text in reply.summaries), strict=True))
    return {node_id: text for node_id, key in keys.items() if (text := cache.get(key))}
