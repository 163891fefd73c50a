"""Leafing through a soul's memories."""

from msgspec import Struct

from soulkeep.governance.actors import Role
from soulkeep.memory.entry import Memory
from soulkeep.service.access import reading
from soulkeep.service.keep import Keep
from soulkeep.service.operation import operation
from soulkeep.store.memories import MEMORIES
from soulkeep.store.table import Range

PAGE = 20


class Latest(Struct, frozen=True):
    memories: list[Memory]
    next_before: int | None


@operation
def latest(keep: Keep, soul: str, before: int | None = None) -> Latest:
    """A page of every user's memories, superseded ones included, newest first."""
    with reading(keep, soul, Role.OPERATOR) as unit:
        earlier = Range(high=None if before is None else before - 1)
        page = unit.tx.find(MEMORIES, "-number", PAGE + 1, soul=unit.soul.id, number=earlier)
    next_before = page[PAGE - 1].number if len(page) > PAGE else None
    return Latest([stored.memory for stored in page[:PAGE]], next_before)
