"""Recall whose best matches an engine puts in order."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from soulkeep.engines.asking import ask
from soulkeep.engines.engine import Engine
from soulkeep.errors import SoulkeepError
from soulkeep.identity.text import excerpt
from soulkeep.memory.access import Reader
from soulkeep.memory.entry import Memory, Visibility
from soulkeep.memory.recall.strategy import SearchStrategy
from soulkeep.memory.recall.trace import RetrievalTrace
from soulkeep.service.keep import Keep
from soulkeep.service.memory.reading import Recalled, recall
from soulkeep.service.models.settings import engine_for
from soulkeep.service.operation import operation

CANDIDATES = 30
_MEMORY_CHARACTERS = 1_000
_TASK = """
Choose the memories that help to answer the query, and give their numbers, the most helpful first.
"""


class _Ranking(Struct):
    numbers: list[int]


class RerankedTrace(RetrievalTrace, frozen=True, kw_only=True):
    reranker: str
    promoted: list[str]
    """The ids that the engine chose, in its order."""


@operation
def smart_recall(
    keep: Keep,
    soul: str,
    query: str,
    *,
    reader: Reader,
    limit: int = 5,
    strategy: SearchStrategy | None = None,
) -> Recalled:
    """The engine's choices come first, and the rest keep their order. With none it is `recall`."""
    plain = recall(keep, soul, query, reader=reader, limit=limit, strategy=strategy)
    try:
        if (engine := engine_for(keep, soul)) is None or not plain.memories:
            return plain
        wide = recall(keep, soul, query, reader=reader, limit=CANDIDATES, strategy=strategy)
        shown = [m for m in wide.memories if m.visibility is not Visibility.PRIVATE]
        promoted = _promoted(engine, query, shown) if len(shown) > 1 else []
    except SoulkeepError as error:
        notice = f"{plain.trace.notice} The matches were not reranked. {error}".lstrip()
        return replace(plain, trace=replace(plain.trace, notice=notice))
    best = list({memory.id: memory for memory in (*promoted, *plain.memories)}.values())[:limit]
    trace = asdict(replace(wide.trace, final=[memory.id for memory in best]))
    chosen = [memory.id for memory in promoted]
    return Recalled(best, RerankedTrace(**trace, reranker=engine.name, promoted=chosen))


def _promoted(engine: Engine, query: str, memories: list[Memory]) -> list[Memory]:
    numbered = dict(enumerate(memories, 1))

    def check(reply: _Ranking) -> None:
        if unknown := set(reply.numbers) - numbered.keys():
            raise ValueError(f"there is no memory {min(unknown)}")

    shown = {
        number: {"at": m.at.date(), "by": m.speaker, "text": excerpt(m.content, _MEMORY_CHARACTERS)}
        for number, m in numbered.items()
    }
    reply = ask(engine, _TASK, _Ranking, check=check, query=query, memories=shown)
    return [numbered[number] for number in dict.fromkeys(reply.numbers)]
