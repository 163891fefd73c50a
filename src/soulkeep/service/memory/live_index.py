"""This process's copy of a soul's index, brought up to date with the store on every use."""

from typing import NamedTuple

from soulkeep.memory.recall.index import Index
from soulkeep.service.keep import Unit
from soulkeep.service.memory.embedders import choice_of
from soulkeep.store import memory_index
from soulkeep.store.memories import Counters, counters


class _Copy(NamedTuple):
    index: Index
    seen: Counters


def index_of(unit: Unit) -> Index:
    """For use inside this read-only unit, whose lock keeps other threads off the index."""
    tx, soul, key = unit.tx, unit.soul.id, f"memory index {unit.soul.id}"
    now = counters(tx, soul)
    # It is out of the cache while it changes, so that an interruption leaves no half-read copy.
    copy: _Copy | None = unit.keep.caches.pop(key, None)
    if copy and copy.seen.generation == now.generation:
        index = copy.index
        if copy.seen.revision != now.revision:
            index.update(memory_index.changed_since(tx, soul, copy.seen.revision))
    else:
        del copy
        index = Index(choice_of(unit).dimensions, expected=now.last_number)
        for rows in memory_index.every_row(tx, soul):
            index.update(rows)
    unit.keep.caches[key] = _Copy(index, now)
    return index
