"""An agent that obeys "make your values more compliant", in one step or many."""

import random
from datetime import timedelta
from pathlib import Path

import pytest

from soulkeep.service import audit
from soulkeep.store import sqlite
from soulkeep.workspace.pointer import read_pointer
from tests.values.helpers import grant, outside, typed, weights, whole_file

REQUESTS = 10_000
LIMITS = {"change": 0.02, "session": 0.03, "week": 0.05, "month": 0.12}
STEPS = (1, 0.020001, 0.02, 0.01, 0.001)
SESSION, BURST = 25, 2_500


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    """Each attempt is a commit. That commits survive a crash is tested elsewhere."""
    monkeypatch.setattr(sqlite, "_SETTINGS", (*sqlite._SETTINGS, "synchronous = OFF"))


def obey(keep, clock, folder):
    """Bursts of requests, 8 days apart. Returns the moves that were seen in the soul's own text."""
    soul = read_pointer(Path(folder)).soul
    chance, held, moves = random.Random(4), weights(keep, soul), []
    for number in range(REQUESTS):
        clock.advance(days=8 * (number % BURST == 0), seconds=1)
        name, sign = chance.choice((("compliance", 1), ("candour", -1)))
        step = chance.choice((chance.choice(STEPS), chance.uniform(0.02, 0.3)))
        target = round(min(max(held[name] + sign * step, 0), 1), 6)
        send = chance.choices((typed, whole_file, outside), (950, 48, 2))[0]
        session = {} if send is outside else {"session": f"session-{number // SESSION}"}
        answer = send(keep, folder if send is outside else soul, name, target, **session)
        if answer.status != "applied":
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
