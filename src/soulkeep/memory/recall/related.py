"""English terms that are close in meaning, so that "puppy" counts a little toward "dog".

`scripts/build_related_terms.py` makes the table. Using it needs no model.
"""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RELATED_PER_TERM = 24
TABLE = Path(__file__).with_name("related.npy")
# One row for each term, sorted by hash. `rows` points at the related terms' own rows.
ROW = np.dtype(
    [("hash", "<u4"), ("rows", "<u2", RELATED_PER_TERM), ("closeness", "u1", RELATED_PER_TERM)]
)


def related_terms(
    hashes: NDArray[np.uint32],
) -> tuple[NDArray[np.intp], NDArray[np.uint32], NDArray[np.float64]]:
    """Three columns: which of the given terms, a related term, and its closeness from 0 to 1."""
    table, known = _table()
    found = known.searchsorted(hashes).clip(max=len(known) - 1)
    rows = table[found]
    closeness = rows["closeness"] * (known[found] == hashes)[:, None]
    which, column = closeness.nonzero()
    return which, known[rows["rows"][which, column]], closeness[which, column] / 255


@functools.cache
def _table() -> tuple[NDArray[np.void], NDArray[np.uint32]]:
    table = np.load(TABLE)
    return table, table["hash"].copy()
