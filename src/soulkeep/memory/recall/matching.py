"""How well each memory matches a query by itself: in words, and in meaning."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulkeep.memory.recall.english import FRAMING_WORDS
from soulkeep.memory.recall.index import Index, Mask
from soulkeep.memory.recall.postings import Positions
from soulkeep.memory.recall.related import related_terms
from soulkeep.memory.recall.rows import hashes_of
from soulkeep.memory.recall.terms import terms
from soulkeep.memory.recall.vectors import cosines

Scores = NDArray[np.floating[Any]]

BM25_K1 = 1.2
BM25_B = 0.5
FRAMING_WEIGHT = 0.3
# Of a longer query, the rarest terms are the ones compared turn by turn.
MAX_COMPARED_TERMS = 48
# A spread taken from a handful of memories means little, so it starts from a usual one.
USUAL_SPREAD = 0.12
USUAL_SPREAD_WEIGHT = 10

_FRAMING_TERMS = frozenset(terms(FRAMING_WORDS))


class TermMatches:
    """The uses of a query's terms, as columns: which term, in which memory, how strong a match."""

    def __init__(
        self, which: Positions, where: Positions, strength: Scores, weights: Scores
    ) -> None:
        self.which, self.where, self.strength, self.weights = which, where, strength, weights

    def totals(self, size: int) -> Scores:
        weighted = self.strength * self.weights.take(self.which)
        return np.bincount(self.where, weighted, minlength=size).astype(np.float32)

    def table(self, slots: NDArray[np.int32], count: int) -> Scores:
        """Each slot's best match for each term, weighted. Slot 0 takes no memory, and stays 0."""
        slot = slots.take(self.where)
        inside = slot.nonzero()[0]
        table = np.zeros(count * len(self.weights), np.float32)
        cells = slot.take(inside) * len(self.weights) + self.which.take(inside)
        np.maximum.at(table, cells, self.strength.take(inside))
        compared = np.argsort(-self.weights * table.reshape(count, -1).any(0))[:MAX_COMPARED_TERMS]
        return (table.reshape(count, -1) * self.weights)[:, compared]


def highest(scores: Scores, among: Mask, count: int) -> Positions:
    """The positions of the highest scores. Among equals the newest stay, however many they are."""
    found = np.flatnonzero(among)
    if len(found) <= count:
        return found
    scores = scores.take(found)
    threshold = np.partition(scores, -count)[-count]
    above = found[scores > threshold]
    return np.concatenate([above, found[scores == threshold][len(above) - count :]])


def best_by_words(index: Index, mask: Mask, query_terms: list[str], count: int) -> Positions:
    """The best matches by BM25 alone, best first."""
    scores = exact_matches(index, mask, list(dict.fromkeys(query_terms))).totals(index.size)
    best = highest(scores, scores > 0, count)
    return best[np.argsort(scores[best], kind="stable")[::-1]]


def exact_matches(index: Index, mask: Mask, topic: list[str]) -> TermMatches:
    """The uses of the terms themselves, weighted as in BM25."""
    which, where, count = _selected(index, mask, hashes_of(topic))
    mean_length = max(int(index["length"][mask].sum()), 1) / max(int(np.count_nonzero(mask)), 1)
    norm = 1 - BM25_B + BM25_B / mean_length * index["length"].take(where)
    saturated = (count * (BM25_K1 + 1) / (count + BM25_K1 * norm)).astype(np.float32)
    frequency = np.bincount(which, minlength=len(topic))
    return TermMatches(which, where, saturated, _weights(topic, frequency, mask))


def loose_matches(index: Index, mask: Mask, topic: list[str], exact: TermMatches) -> TermMatches:
    """The exact matches at full strength, and the uses of related terms by their closeness."""
    stands_for, others, closeness = related_terms(topic[:MAX_COMPARED_TERMS])
    other, elsewhere, _ = _selected(index, mask, others)
    which = np.concatenate([exact.which, stands_for.take(other)])
    where = np.concatenate([exact.where, elsewhere])
    strength = np.concatenate([np.ones(len(exact.where)), closeness.take(other)], dtype=np.float32)
    frequency = np.bincount(which, strength, minlength=len(topic))
    return TermMatches(which, where, strength, _weights(topic, frequency, mask))


def _weights(topic: list[str], frequency: Scores | Positions, mask: Mask) -> Scores:
    total = np.count_nonzero(mask)
    frequency = np.minimum(frequency, total)
    rarity: Scores = np.log1p((total - frequency + 0.5) / (frequency + 0.5))
    emphasis = [FRAMING_WEIGHT if term in _FRAMING_TERMS else 1 for term in topic]
    return np.multiply(rarity, emphasis, dtype=np.float32)


def _selected(
    index: Index, mask: Mask, hashes: NDArray[np.uint32]
) -> tuple[Positions, Positions, Positions]:
    which, where, count = index.postings.find(hashes)
    keep = mask.take(where)
    return (which, where, count) if keep.all() else (which[keep], where[keep], count[keep])


class Probe(NamedTuple):
    """A query's vector, and a way to get the cosine of each numbered memory's closest passage."""

    vector: NDArray[np.int8]
    closest: Callable[[list[int]], NDArray[np.float32]]


class MeaningMatches:
    """Cosines as distances from their mean, in deviations, which suits any embedder."""

    def __init__(self, index: Index, mask: Mask, probe: Probe, words: Scores) -> None:
        self._index, self._probe = index, probe
        self.cosines = cosines(probe.vector, index["vector"], index["inverse_norm"])
        embedded = mask & (index["inverse_norm"] > 0)
        known = self.cosines[embedded]
        self._mean = float(known.sum()) / max(len(known), 1)
        squares = float(np.square(known - self._mean).sum()) + USUAL_SPREAD_WEIGHT * USUAL_SPREAD**2
        self._spread = (squares / (len(known) + USUAL_SPREAD_WEIGHT)) ** 0.5
        # Until a memory has its vector, its words stand in for its meaning.
        self.scores: Scores = np.where(embedded, self._standard(self.cosines), 3 * words)

    def by_passage(self, positions: Positions) -> Scores:
        """The scores, with those at `positions` raised to that of their closest passage."""
        closest = self._probe.closest(self._index["number"].take(positions).tolist())
        scores = self.scores.copy()
        scores[positions] = np.maximum(scores[positions], self._standard(closest))
        return scores

    def _standard(self, values: NDArray[np.float32]) -> Scores:
        standard: Scores = (values - self._mean) / self._spread
        return standard
