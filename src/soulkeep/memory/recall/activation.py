"""ACT-R activation: recent, often used, important and charged memories come to mind sooner.

It is a small term beside relevance, whose scores spread over about ten points. It settles near
ties, and a larger weight was found to cost recall.
"""

import math
from datetime import datetime

from msgspec import Struct

from soulkeep.memory.entry import Memory

BASE_LEVEL_WEIGHT = 0.15
IMPORTANCE_WEIGHT = 0.05
EMOTION_WEIGHT = 0.1
SIGNIFICANCE_WEIGHT = 0.1


class Usage(Struct, frozen=True):
    """How often a memory has really been used, as opposed to merely found."""

    id: str
    count: int = 0
    last: datetime | None = None


def activation(memory: Memory, usage: Usage, now: datetime) -> float:
    felt = memory.somatic
    emotion = min(1, felt.arousal + 0.3 * abs(felt.valence)) if felt else 0
    return (
        BASE_LEVEL_WEIGHT * base_level(memory.at, usage, now)
        + IMPORTANCE_WEIGHT * (memory.importance - 5)
        + EMOTION_WEIGHT * emotion
        + SIGNIFICANCE_WEIGHT * memory.significance
    )


def base_level(stored: datetime, usage: Usage, now: datetime) -> float:
    """ln Σ age^-0.5, over the storing and each use, with ages in hours.

    Only the last use has its time kept. The others are taken as spread evenly between the storing
    and that use, so a use never lowers the result.
    """
    age = _hours(stored, now)
    total = age**-0.5
    if usage.last:
        since = _hours(usage.last, now)
        total += since**-0.5 + 2 * (usage.count - 1) / (age**0.5 + since**0.5)
    return math.log(total)


def _hours(then: datetime, now: datetime) -> float:
    return max((now - then).total_seconds() / 3600, 1)
