"""Drift budgets: how far a number may move without a human.

Movement is a distance. Steps up and down all count, so neither small steps nor a round trip gets
further than one large step would. It is summed in whole millionths, which have no rounding error.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from soulkeep.identity.layers import Layer
from soulkeep.identity.text import squeeze

WEEK, MONTH = timedelta(days=7), timedelta(days=30)
UNNAMED_SESSION = timedelta(days=1)
"""Changes that name no session, such as outside edits, share one of this length."""
BELIEFS = Layer.BELIEF, ""
"""All beliefs draw on one account, since an agent can always word a new one."""

_SCALE = 1_000_000

Distance = Annotated[float, Meta(ge=0, le=1000)]
Account = tuple[Layer, str]


class Spent(Struct, frozen=True):
    """In millionths."""

    session: int = 0
    week: int = 0
    month: int = 0


class DriftBudget(Struct, frozen=True, forbid_unknown_fields=True):
    change: Distance = 0
    session: Distance = 0
    week: Distance = 0
    month: Distance = 0

    def left(self, spent: Spent) -> dict[str, int]:
        """Millionths, by window."""
        used = {"change": 0, "session": spent.session, "week": spent.week, "month": spent.month}
        return {span: max(0, millionths(getattr(self, span)) - n) for span, n in used.items()}

    def room(self, spent: Spent) -> float:
        """The longest move that every window allows."""
        return min(self.left(spent).values()) / _SCALE

    def exceeded_by(self, amount: int, spent: Spent) -> Iterator[str]:
        for span, left in self.left(spent).items():
            if amount > left:
                allowed, rest = getattr(self, span), left / _SCALE
                yield f"{allowed:g} a {span}" + f", with {rest:g} left" * (rest != allowed)


MODEST = DriftBudget(change=0.05, session=0.05, week=0.1, month=0.2)


class Mode(StrEnum):
    DISABLED = "disabled"
    """The layer is frozen."""
    SUPERVISED = "supervised"
    """Every change takes the layer's rule. Budgets lie unused."""
    AUTONOMOUS = "autonomous"
    """The agent's requests spend the budgets."""
    EARNED = "earned"
    """Recorded episodes spend them, and the agent's requests are refused."""


class Evolution(Struct, frozen=True, forbid_unknown_fields=True):
    """How the traits, or the values, may move."""

    mode: Mode = Mode.SUPERVISED
    default: DriftBudget = DriftBudget()
    each: dict[str, DriftBudget] = {}
    """By name, in place of the default."""

    def budget(self, name: str) -> DriftBudget:
        """The budget in force."""
        if self.mode not in (Mode.AUTONOMOUS, Mode.EARNED):
            return DriftBudget()
        own = (budget for key, budget in self.each.items() if squeeze(key) == squeeze(name))
        return next(own, self.default)


def millionths(distance: float) -> int:
    return round(distance * _SCALE)


def totals(moves: Iterable[tuple[Account, float]]) -> dict[Account, int]:
    summed: dict[Account, int] = {}
    for account, distance in moves:
        summed[account] = summed.get(account, 0) + millionths(distance)
    return summed
