"""A memory's vectors: one for the whole, which is scanned, and one for each of its passages.

A text that touches three subjects is only loosely close to a question on one of them, so the
passages of the likeliest memories are compared too.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from soulkeep.memory.embedding import EmbeddingProvider, embed_all, quantize
from soulkeep.memory.interaction import interaction_in

MAX_PASSAGES = 8

_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？])|\n")


class Vectors(NamedTuple):
    whole: bytes
    passages: bytes
    """Empty for a text of one passage."""


def passages_of(text: str) -> list[str]:
    """Its sentences, joined into runs if there are many. An episode's labels are left out."""
    turn = interaction_in(text)
    pieces = _SENTENCE_END.split(f"{turn.user_input}\n{turn.agent_output}")
    sentences = [piece for piece in pieces if piece.strip()] or [text]
    run = -(-len(sentences) // MAX_PASSAGES)
    return [" ".join(sentences[start : start + run]) for start in range(0, len(sentences), run)]


def mean_of(passages: list[str], rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """The direction of a whole text: its passages' vectors, weighted by their lengths."""
    return np.array(list(map(len, passages)), np.float32) @ rows


def vectors_of(embedder: EmbeddingProvider, texts: Sequence[str]) -> list[Vectors]:
    """The whole is its passages' mean, so the model reads each word only once."""
    groups = list(map(passages_of, texts))
    embedded = embed_all(embedder, list(itertools.chain(*groups)))
    made, start = [], 0
    for group in groups:
        rows = embedded[start : start + len(group)]
        passages = quantize(rows).tobytes() if len(group) > 1 else b""
        made.append(Vectors(quantize(mean_of(group, rows)).tobytes(), passages))
        start += len(group)
    return made


def inverse_norms(matrix: NDArray[np.int8]) -> NDArray[np.float32]:
    """1 over each row's length, and 0 for a row of zeros, which stands for no vector."""
    norms = np.sqrt(np.asarray(simsimd.dot(matrix, matrix), np.float32).reshape(-1))
    inverse: NDArray[np.float32] = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return inverse


def cosines(
    vector: NDArray[np.int8], matrix: NDArray[np.int8], row_scales: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`row_scales` holds the matrix's `inverse_norms`."""
    dots = np.asarray(simsimd.cdist(vector[None], matrix, "dot", out_dtype="float32"))[0]
    scaled: NDArray[np.float32] = dots * row_scales * inverse_norms(vector[None])
    return scaled


def closest_of(vector: NDArray[np.int8], packed: Sequence[bytes]) -> NDArray[np.float32]:
    """For each memory's `Vectors.passages`, the highest cosine, or -1 where there are none."""
    closest = np.full(len(packed), -1, np.float32)
    matrix = np.frombuffer(b"".join(packed), np.int8).reshape(-1, len(vector))
    if len(matrix):
        owners = np.repeat(np.arange(len(packed)), [len(p) // len(vector) for p in packed])
        np.maximum.at(closest, owners, cosines(vector, matrix, inverse_norms(matrix)))
    return closest
