"""A soul's memories as columns in memory, kept current a few rows at a time."""

import bisect
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from soulkeep.memory.access import Reader
from soulkeep.memory.entry import Audience, Tier
from soulkeep.memory.recall.postings import Positions, Postings
from soulkeep.memory.recall.rows import TIERS, TRAITS, IndexRow
from soulkeep.memory.recall.vectors import inverse_norms

Mask = NDArray[np.bool_]

_COLUMNS: dict[str, Any] = {
    **{name: TRAITS[name] for name in TRAITS.names or ()},
    "number": np.int64,
    "audience": np.int32,
    "speaker": np.int32,
    "superseded": np.bool_,
    "previous": np.int32,
    "next": np.int32,
    "inverse_norm": np.float32,
}


class Selection(Struct, frozen=True, kw_only=True):
    """Which memories a search may consider."""

    reader: Reader
    tiers: tuple[Tier, ...] = ()
    min_importance: int = 1
    history: bool = False


class Index:
    """Position 0 holds no memory and is never selected, so it can stand for "no neighbour"."""

    def __init__(self, dimensions: int = 0, expected: int = 0) -> None:
        self.size = 1
        self.dimensions = dimensions
        self.postings = Postings()
        self.speakers: dict[str | None, int] = {None: 0}
        self._audience_codes: dict[str, int] = {}
        self._audiences: list[Audience] = []
        self._last_of_thread: dict[int, int] = {}
        self._columns = {name: np.zeros(1, dtype) for name, dtype in _COLUMNS.items()}
        self._columns["vector"] = np.zeros((1, dimensions), np.int8)
        self._reserve(expected + 1)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def update(self, rows: Sequence[IndexRow]) -> None:
        """Take in rows, sorted by number. One that is known already has changed since."""
        known = bisect.bisect(rows, self["number"][-1], key=lambda row: row[0])
        if known:
            numbers, _, _, superseded, _, _, vectors = zip(*rows[:known], strict=True)
            self._set_changeable(self["number"].searchsorted(numbers), superseded, vectors)
        if known < len(rows):
            self._append(rows[known:])

    def select(self, selection: Selection) -> Mask:
        """The memories that a search may consider. Nothing else enters any of its statistics."""
        readable = np.array([False, *map(selection.reader.may_read, self._audiences)])
        mask: Mask = readable.take(self["audience"])
        if not selection.history:
            mask &= ~self["superseded"]
        if selection.tiers:
            mask &= np.isin(self["tier"], [TIERS.index(tier) for tier in selection.tiers])
        if selection.min_importance > 1:
            mask &= self["importance"] >= selection.min_importance
        return mask

    def around(self, positions: Positions, before: int, after: int) -> Positions:
        """For each position, a column of the turns around it in its conversation, in order."""
        previous, following = self["previous"], self["next"]
        rows = [positions]
        for _ in range(before):
            rows.insert(0, previous.take(rows[0]))
        for _ in range(after):
            rows.append(following.take(rows[-1]))
        return np.array(rows)

    def _append(self, rows: Sequence[IndexRow]) -> None:
        numbers, audiences, speakers, superseded, traits, terms, vectors = zip(*rows, strict=True)
        new = slice(self.size, self.size + len(rows))
        self._reserve(new.stop)
        self.size = new.stop
        unpacked = np.frombuffer(b"".join(traits), TRAITS)
        for name in TRAITS.names or ():
            self[name][new] = unpacked[name]
        self["number"][new] = numbers
        self["audience"][new] = self._coded_audiences(audiences)
        for speaker in dict.fromkeys(speakers):
            self.speakers.setdefault(speaker, len(self.speakers))
        self["speaker"][new] = list(map(self.speakers.__getitem__, speakers))
        self._set_changeable(new, superseded, vectors)
        self._link(new)
        self.postings.add(new.start, terms)

    def _coded_audiences(self, keys: tuple[str, ...]) -> list[int]:
        for key in dict.fromkeys(keys):
            if key not in self._audience_codes:
                self._audiences.append(msgspec.json.decode(key, type=Audience))
                self._audience_codes[key] = len(self._audiences)
        return list(map(self._audience_codes.__getitem__, keys))

    def _set_changeable(
        self, where: slice | Positions, superseded: Sequence[int], vectors: Sequence[bytes | None]
    ) -> None:
        self["superseded"][where] = superseded
        if self.dimensions:
            missing = bytes(self.dimensions)
            packed = b"".join([vector or missing for vector in vectors])
            matrix = np.frombuffer(packed, np.int8).reshape(len(vectors), self.dimensions)
            self["vector"][where] = matrix
            self["inverse_norm"][where] = inverse_norms(matrix)

    def _link(self, new: slice) -> None:
        turns = new.start + np.flatnonzero(self["thread"][new])
        previous = []
        for position, thread in zip(turns.tolist(), self["thread"][turns].tolist(), strict=True):
            previous.append(self._last_of_thread.get(thread, 0))
            self._last_of_thread[thread] = position
        self["previous"][turns] = previous
        self["next"][self["previous"][turns]] = turns
        self["next"][0] = 0

    def _reserve(self, size: int) -> None:
        if size <= len(self._columns["number"]):
            return
        for name, old in self._columns.items():
            self._columns[name] = np.zeros((size + size // 2, *old.shape[1:]), old.dtype)
            self._columns[name][: self.size] = old[: self.size]
