"""English terms that are close in meaning, so that "puppy" counts a little toward "dog".

`scripts/build_related_terms.py` makes the table. Using it needs no model.
"""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from soulkeep.memory.recall.rows import hashes_of

RELATED_PER_TERM = 24
KIN_CLOSENESS = 0.5
MIN_KIN_LETTERS = 5
TABLE = Path(__file__).with_name("related.npy")
# One row for each term, sorted by hash. `rows` points at the related terms' own rows.
ROW = np.dtype(
    [("hash", "<u4"), ("rows", "<u2", RELATED_PER_TERM), ("closeness", "u1", RELATED_PER_TERM)]
)
_STEM_ENDINGS = ("i", "t", "er", "ist", "ship")


def related_terms(
    terms: list[str],
) -> tuple[NDArray[np.intp], NDArray[np.uint32], NDArray[np.float64]]:
    """Three columns: which of the given terms, a related term's hash, and its closeness up to 1."""
    table, known = _table()
    hashes = hashes_of(terms)
    found = known.searchsorted(hashes).clip(max=len(known) - 1)
    rows = table[found]
    closeness = rows["closeness"] * (known[found] == hashes)[:, None]
    which, column = closeness.nonzero()
    kin = [(number, form) for number, term in enumerate(terms) for form in _kin(term)]
    return (
        np.concatenate([which, np.array([number for number, _ in kin], np.intp)]),
        np.concatenate([known[rows["rows"][which, column]], hashes_of([form for _, form in kin])]),
        np.concatenate([closeness[which, column] / 255, np.full(len(kin), KIN_CLOSENESS)]),
    )


def _kin(term: str) -> list[str]:
    """Stems that the stemmer may have left apart from this one, as it does allergy and allergic."""
    if len(term) < MIN_KIN_LETTERS or not (term.isascii() and term.isalpha()):
        return []
    shorter = [term[:end] for end in range(max(len(term) - 3, MIN_KIN_LETTERS), len(term))]
    return shorter + [term + ending for ending in _STEM_ENDINGS]


@functools.cache
def _table() -> tuple[NDArray[np.void], NDArray[np.uint32]]:
    table = np.load(TABLE)
    return table, table["hash"].copy()
