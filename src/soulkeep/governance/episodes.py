"""Episodes of the agent's self-concept, and the weight that they earn for a value."""

from collections.abc import Sequence
from datetime import datetime
from math import copysign, sqrt

from msgspec import Struct

from soulkeep.governance.evidence import Origin

FEWEST, LATEST = 10, 100
"""How many of a value's episodes it takes to move it, and how many are read."""

_Z = 1.96


class Episode(Struct, frozen=True, kw_only=True):
    """Something that the agent did. Episodes are only ever added."""

    id: str
    soul: str
    seq: int
    at: datetime
    origin: Origin
    text: str
    value: str | None = None
    """The value that was at stake, with letter case and spacing ignored."""
    upheld: bool = True
    """Whether the agent acted on that value, or put something else first."""
    session: str | None = None

    @property
    def trusted(self) -> bool:
        return self.origin.is_trusted

    @property
    def budgeted(self) -> bool:
        return not self.trusted


def earned(weight: float, upheld: Sequence[bool], room: float) -> float:
    """A weight stands for how often the agent acts on the value when it is at stake.

    While it lies inside the 95% Wilson interval of that rate, chance explains the episodes and it
    stays. Otherwise it moves to the nearer edge, or as far as `room` allows.
    """
    if (count := len(upheld)) < FEWEST:
        return weight
    good, total = sum(upheld), count + _Z**2
    centre = (good + _Z**2 / 2) / total
    margin = _Z * sqrt(good * (count - good) / count + _Z**2 / 4) / total
    gap = round(min(max(weight, centre - margin), centre + margin) - weight, 2)
    return min(max(round(weight + copysign(min(abs(gap), room), gap), 6), 0), 1)
