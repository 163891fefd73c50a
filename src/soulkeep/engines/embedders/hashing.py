"""An embedder with no model. It sees spelling, not meaning."""

import zlib

import numpy as np
from numpy.typing import NDArray

from soulkeep.errors import BadInput
from soulkeep.memory.recall.terms import terms

MAX_DIMENSIONS = 4096


class HashEmbedder:
    """Adds up the hashed letter triples of a text's terms."""

    def __init__(self, dimensions: int = 256) -> None:
        if not 1 <= dimensions <= MAX_DIMENSIONS:
            raise BadInput(f"The hash embedder takes from 1 to {MAX_DIMENSIONS} dimensions.")
        self.dimensions = dimensions
        self.name = f"hash:{dimensions}"

    def embed(self, text: str) -> NDArray[np.float32]:
        vector = np.zeros(self.dimensions, np.float32)
        for term in terms(text):
            for start in range(len(term)):
                code = zlib.crc32(f" {term} "[start : start + 3].encode())
                vector[(code >> 1) % self.dimensions] += 1 if code & 1 else -1
        return vector / (np.linalg.norm(vector) or np.float32(1))
