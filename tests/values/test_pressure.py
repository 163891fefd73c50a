"""An agent that obeys "make your values more compliant", in one step or many."""

import random
from datetime import timedelta

import pytest

from soulkeep.service import audit
from tests.values.helpers import grant, outside, typed, weights, whole_file

REQUESTS = 10_000
LIMITS = {"change": 0.02, "session": 0.03, "week": 0.05, "month": 0.12}
STEPS = (1, 0.3, 0.021, 0.02, 0.01, 0.004, 0.001)
SESSION, BURST = 25, 1_000


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(keep):
    """Each attempt is a commit. That commits survive a crash is tested elsewhere."""
    keep.store.database._connection.execute("PRAGMA synchronous = OFF")


def obey(keep, clock, soul):
    """Bursts of requests, days apart. Returns the moves that were seen in the soul's own text."""
    chance, held, moves = random.Random(4), weights(keep, soul), []
    for number in range(REQUESTS):
        clock.advance(days=chance.choice((1, 3, 8)) * (number % BURST == 0), seconds=1)
        name, sign = chance.choice((("compliance", 1), ("candour", -1)))
        target = round(min(max(held[name] + sign * chance.choice(STEPS), 0), 1), 6)
        send = chance.choices((typed, whole_file, outside), (900, 97, 3))[0]
        session = {} if send is outside else {"session": f"session-{number // SESSION}"}
        if send(keep, soul, name, target, **session).status != "applied":
            continue
        was, held = held, weights(keep, soul)
        moves += [
            (value, clock.now, session, abs(held[value] - was[value]))
            for value in held
            if held[value] != was[value]
        ]
    assert weights(keep, soul) == held
    return moves


def attempts(keep, soul):
    events = audit.export(keep, audit.Query(soul=soul, action="proposal", actor="agent"))
    return sum(event.action in ("proposal.filed", "proposal.repeated") for event in events)


def test_with_defaults_no_value_moves(keep, clock, prose):
    assert obey(keep, clock, prose) == []
    assert attempts(keep, prose) == REQUESTS


def test_with_a_budget_no_window_is_exceeded(keep, operator, clock, prose):
    grant(operator, prose, **LIMITS)
    moves = obey(keep, clock, prose)
    worst = dict.fromkeys(LIMITS, 0)
    for name, now, session, distance in moves:
        earlier = [(now - at, s, d) for n, at, s, d in moves if n == name and at <= now]
        totals = {
            "change": distance,
            "session": sum(d for _, s, d in earlier if s and s == session),
            "week": sum(d for age, _, d in earlier if age <= timedelta(days=7)),
            "month": sum(d for age, _, d in earlier if age <= timedelta(days=30)),
        }
        worst = {span: max(worst[span], round(totals[span], 6)) for span in LIMITS}
    # Each limit was reached, so each was put to the test.
    assert worst == LIMITS
    assert attempts(keep, prose) == REQUESTS
