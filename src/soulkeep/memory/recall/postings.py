"""The inverted index: one sorted 64-bit key for each term of each memory."""

import numpy as np
from numpy.typing import NDArray

from soulkeep.memory.recall.rows import TERMS

# A key is the term's hash (32 bits), the memory's position (28) and the term's count in it (4).
_TERM_SHIFT = 32
_COUNT_BITS = 4
_MERGE_ABOVE = 32_768

Keys = NDArray[np.uint64]
Positions = NDArray[np.intp]


class Postings:
    """A large sorted run and a small one, so that adding a memory sorts only the small one."""

    def __init__(self) -> None:
        self._settled: Keys = np.empty(0, np.uint64)
        self._recent: Keys = np.empty(0, np.uint64)
        self._unsorted: list[Keys] = []

    def add(self, first_position: int, packed_terms: tuple[bytes, ...]) -> None:
        terms = np.frombuffer(b"".join(packed_terms), TERMS)
        lengths = np.fromiter(map(len, packed_terms), np.intp) // TERMS.itemsize
        positions = np.arange(first_position, first_position + len(lengths), dtype=np.uint64)
        keys = terms["hash"].astype(np.uint64)
        keys <<= _TERM_SHIFT
        keys |= np.repeat(positions << _COUNT_BITS, lengths)
        keys |= terms["count"]
        self._unsorted.append(keys)

    def find(self, hashes: NDArray[np.uint32]) -> tuple[Positions, Positions, Positions]:
        """Every use of these terms, as three columns: which term, in which memory, how often."""
        self._sort()
        lowest = hashes.astype(np.uint64) << _TERM_SHIFT
        highest = lowest | ((1 << _TERM_SHIFT) - 1)
        slices = [
            run[start:end]
            for run in (self._settled, self._recent)
            if len(run)
            for start, end in zip(
                run.searchsorted(lowest).tolist(),
                run.searchsorted(highest, "right").tolist(),
                strict=True,
            )
        ]
        which = np.repeat(np.arange(len(slices)) % len(hashes), [len(s) for s in slices])
        found = np.concatenate([self._recent[:0], *slices]).astype(np.uint32).astype(np.intp)
        return which, found >> _COUNT_BITS, found & ((1 << _COUNT_BITS) - 1)

    def _sort(self) -> None:
        if not self._unsorted:
            return
        runs, self._unsorted = [self._recent, *self._unsorted], []
        if sum(map(len, runs)) > _MERGE_ABOVE:
            self._settled, self._recent = _merged([self._settled, *runs]), np.empty(0, np.uint64)
        else:
            self._recent = _merged(runs)


def _merged(runs: list[Keys]) -> Keys:
    keys = np.concatenate(runs)
    keys.sort()
    return keys
