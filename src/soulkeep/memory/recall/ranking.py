"""Ranking: a fitted linear scorer over the pool's signals."""

import functools
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from soulkeep.memory.recall.index import Index, Mask
from soulkeep.memory.recall.matching import Probe
from soulkeep.memory.recall.query import Query, named_speakers, parse_query
from soulkeep.memory.recall.signals import Pool

WEIGHTS = Path(__file__).with_name("weights.json")


class Weights(Struct, frozen=True):
    """The weight of each signal, for a conversation's turn and for a memory that stands alone."""

    turn: dict[str, float]
    standalone: dict[str, float]


class Scorer(Struct, frozen=True):
    with_model: Weights
    without_model: Weights


class Match(Struct, frozen=True):
    number: int
    # The score's share from each family of signals.
    parts: dict[str, float]


@functools.cache
def fitted_scorer() -> Scorer:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=Scorer)


def understand(index: Index, mask: Mask, text: str, today: date) -> Query:
    """Parse a question, knowing only the speakers of the selected memories."""
    named = named_speakers(text, filter(None, index.speakers))
    speakers = index["speaker"]
    heard = [name for name in named if (mask & (speakers == index.speakers[name])).any()]
    return parse_query(text, named_speakers(text, heard), today)


def rank(index: Index, mask: Mask, query: Query, probe: Probe | None, limit: int) -> list[Match]:
    """The best matches, best first, and the newer first of two that are equal."""
    if not mask.any():
        return []
    pool = Pool(index, mask, query, probe, limit)
    if not len(pool.positions):
        return []
    signals = pool.signals()
    families, weights = _arranged(tuple(signals), with_model=probe is not None)
    for_turn, for_standalone = weights @ np.array(list(signals.values()), np.float64)
    parts = np.where(pool.is_turn, for_turn, for_standalone).round(4)
    best = np.argsort(parts.sum(axis=0), kind="stable")[::-1][:limit]
    numbers = index["number"].take(pool.positions.take(best))
    return [
        Match(number, dict(zip(families, shares, strict=True)))
        for number, shares in zip(numbers.tolist(), parts.T[best].tolist(), strict=True)
    ]


@functools.cache
def _arranged(names: tuple[str, ...], with_model: bool) -> tuple[list[str], NDArray[np.float64]]:
    """The weights by kind of memory, family and signal, so that one product sums each family."""
    fitted = fitted_scorer().with_model if with_model else fitted_scorer().without_model
    families = list(dict.fromkeys(name.partition(".")[0] for name in names))
    weights = np.zeros((2, len(families), len(names)))
    for column, name in enumerate(names):
        family = families.index(name.partition(".")[0])
        weights[:, family, column] = fitted.turn[name], fitted.standalone.get(name, 0)
    return families, weights
