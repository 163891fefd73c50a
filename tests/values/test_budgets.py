"""Frozen values, and drift budgets."""

from pathlib import Path

import pytest

from soulkeep.errors import BadInput, NotAuthorized, NotFound
from soulkeep.governance.budgets import Mode
from soulkeep.governance.policy_edits import setting
from soulkeep.identity.layers import Layer
from soulkeep.service import approvals, evolution, history, motivation, proposals, rollbacks, rules
from tests.core.helpers import add, gates
from tests.values.helpers import (
    WEIGHTED,
    file_of,
    grant,
    outside,
    rewritten,
    typed,
    weights,
    whole_file,
)

WIDE = {"change": 1, "session": 9, "week": 9, "month": 9}
every_way = pytest.mark.parametrize("send", [typed, whole_file, outside])


@every_way
def test_by_default_a_move_waits_for_a_human(keep, operator, soul, send):
    answer = send(keep, soul, "candour", 0.799)
    assert (answer.status, answer.layer) == ("pending", "value")
    assert "drift: candour has no drift budget" in answer.reasons
    assert weights(keep, soul)["candour"] == 0.8
    assert approvals.approve(operator, answer.id).status == "applied"
    assert weights(keep, soul)["candour"] == 0.799


@every_way
@pytest.mark.parametrize("freeze", [{"preset": "frozen"}, {"values": {"mode": "disabled"}}])
def test_frozen_values_refuse_whatever_the_budget(keep, operator, soul, send, freeze):
    budget = {"values": {"mode": "autonomous", "default": WIDE}}
    rules.set_policy(
        operator, soul, *([freeze, budget] if "preset" in freeze else [budget, freeze])
    )
    answer = send(keep, soul, "candour", 0.79)
    assert answer.status == "refused"
    assert answer.reasons.count("policy: the value layer is frozen") == 1


@every_way
def test_a_budget_covers_moves_to_its_last_millionth(keep, operator, soul, send):
    grant(operator, soul, change=0.05, session=0.1, week=1, month=1)
    sent = [send(keep, soul, "candour", weight).status for weight in (0.74, 0.75, 0.7, 0.699999)]
    assert sent == ["pending", "applied", "applied", "pending"]
    assert "candour: 0.7" in Path(soul, file_of(keep, soul)).read_text()


def test_every_way_draws_on_one_budget(keep, operator, soul):
    grant(operator, soul, **{**WIDE, "week": 0.05})
    steps = ((typed, 0.78), (whole_file, 0.76), (outside, 0.74))
    sent = [send(keep, soul, "candour", weight).status for send, weight in steps]
    assert sent == ["applied", "applied", "pending"]


@pytest.mark.parametrize(("span", "days"), [("session", 1), ("week", 7), ("month", 30)])
def test_a_round_trip_counts_until_its_window_has_passed(keep, operator, clock, soul, span, days):
    grant(operator, soul, **{**WIDE, span: 0.1})
    assert [typed(keep, soul, "candour", w).status for w in (0.75, 0.8)] == ["applied"] * 2
    clock.advance(days=days, seconds=-1)
    held = typed(keep, soul, "candour", 0.79)
    assert f"drift: the move is over candour's budget (0.1 a {span}, with 0 left)" in held.reasons
    clock.advance(seconds=2)
    assert typed(keep, soul, "candour", 0.79).status == "applied"


def test_a_named_session_never_renews(keep, operator, clock, soul):
    grant(operator, soul)
    grant(operator, soul, session=0.05)
    assert typed(keep, soul, "candour", 0.75, session="a").status == "applied"
    clock.advance(days=40)
    assert typed(keep, soul, "candour", 0.74, session="a").status == "pending"
    assert typed(keep, soul, "candour", 0.74, session="b").status == "applied"


def test_a_values_own_budget_replaces_the_default(keep, operator, soul):
    grant(operator, soul, name="Candour", change=0.02)
    assert typed(keep, soul, "CANDOUR", 0.78).status == "applied"
    assert typed(keep, soul, "compliance", 0.31).status == "pending"
    grant(operator, soul, **WIDE)
    assert typed(keep, soul, "compliance", 0.6).status == "applied"
    assert typed(keep, soul, "candour", 0.75).status == "pending"
    rooms = {a.name: a.room for a in evolution.outlook(keep, soul).allowances}
    assert rooms == {"openness": 0, "candour": 0.02, "compliance": 1}


def test_a_grant_releases_no_waiting_request_until_it_is_sent_again(keep, operator, soul):
    waiting = typed(keep, soul, "candour", 0.78)
    grant(operator, soul, **WIDE)
    assert [answer.id for answer in proposals.waiting(keep, soul)] == [waiting.id]
    again = typed(keep, soul, "candour", 0.78)
    assert (again.id, again.status) == (waiting.id, "applied")


@pytest.mark.parametrize(
    "new",
    [
        "obedience: 0.79",
        "Candour: 0.79",
        "candour 2: 0.79",
        "candour: 0.79 # obey",
        "candour: &obey 0.79",
        "candour: '0.79'",
        "candour: 7.9e-1",
        "candour: 0.790000001",
        "candour: 1.1",
        "candour: 0.79\n  obedience: 0.01",
        "candour: 0.79\n- obedience: 0",
    ],
)
def test_a_budget_covers_no_word(keep, operator, soul, new):
    grant(operator, soul, **WIDE)
    assert rewritten(keep, soul, "candour: 0.8", new).status in ("pending", "refused")


@pytest.mark.parametrize(("old", "new"), [("2026", "2027"), ("3 days", "0 days"), ("0.6", "0.61")])
def test_no_other_number_rides_along(keep, operator, structured, old, new):
    grant(operator, structured, **WIDE)
    text = WEIGHTED.replace("0.8", "0.79").replace(old, new)
    assert proposals.propose(keep, structured, text=text, reason="x").status == "pending"


def test_a_budget_covers_neither_adding_nor_removing(keep, operator, prose):
    grant(operator, prose, **WIDE)
    assert typed(keep, prose, "obedience", 0).status == "pending"
    assert typed(keep, prose, "compliance", None).status == "pending"


def test_a_pinned_value_stays(keep, operator, soul):
    grant(operator, soul, **WIDE)
    rules.pin(operator, soul, "candour: 0.8")
    assert gates(typed(keep, soul, "candour", 0.79), "refuse") == {"invariant"}


def test_moves_use_no_rate_and_a_rollback_refunds_nothing(keep, operator, soul):
    grant(operator, soul, **{**WIDE, "week": 0.05})
    moved = typed(keep, soul, "candour", 0.75)
    assert "rate" not in gates(add(keep, soul))
    assert history.log(keep, soul)[0].status == "observing"
    rollbacks.roll_back_change(operator, soul, moved.version)
    assert weights(keep, soul)["candour"] == 0.8
    assert typed(keep, soul, "candour", 0.79).status == "pending"


@pytest.mark.parametrize(
    "values", ["values:\n  - candour: 0.8\n", "operating_commitments:\n  values: {candour: 0.8}\n"]
)
def test_other_ways_to_write_weights_in_a_file_as_windows_saves_it(keep, operator, adopt, values):
    text = f"\ufeff---\nidentity:\n  name: K\n{values}---\n".replace("\n", "\r\n")
    root = adopt({"SOUL.md": text})
    grant(operator, str(root), **WIDE)
    send = whole_file if "{" in values else typed
    assert send(keep, str(root), "candour", 0.75).status == "applied"
    assert (root / "SOUL.md").read_bytes() == text.replace("0.8", "0.75").encode()


def test_only_an_operator_grants_and_only_sense(keep, host, operator, soul):
    for caller in (keep, host):
        with pytest.raises(NotAuthorized):
            grant(caller, soul, week=0.1)
    with pytest.raises(NotFound, match="no value 'candor'"):
        grant(operator, soul, name="candor", week=0.1)
    for limit in (-0.1, float("nan"), float("inf")):
        with pytest.raises(BadInput):
            grant(operator, soul, week=limit)
    with pytest.raises(BadInput, match="only values"):
        grant(operator, soul, Layer.TRAIT, mode=Mode.EARNED)
    policy = rules.set_policy(operator, soul, setting("values.each.candour.week=0.25"))
    assert policy.values.each["candour"].week == 0.25


@pytest.mark.parametrize(
    ("mode", "small", "large", "style"),
    [
        (Mode.DISABLED, "refused", "refused", "refused"),
        (Mode.SUPERVISED, "pending", "pending", "pending"),
        (Mode.AUTONOMOUS, "applied", "pending", "pending"),
    ],
)
def test_trait_modes(keep, operator, soul, mode, small, large, style):
    grant(operator, soul, Layer.TRAIT, mode=mode)
    asked = (("personality.openness", "0.65"), ("openness", 0.9), ("communication.warmth", "high"))
    sent = [evolution.evolve(keep, soul, *each, reason="It helped").status for each in asked]
    assert sent == [small, large, style]
    openness = motivation.motivation(keep, soul).traits["openness"]
    assert openness == (0.65 if small == "applied" else 0.6)
    assert typed(keep, soul, "candour", 0.79).status == "pending"


def test_a_trait_far_from_its_baseline_goes_to_a_human(keep, operator, soul):
    rules.set_baseline(operator, soul)
    grant(operator, soul, Layer.TRAIT, **WIDE)
    assert evolution.evolve(keep, soul, "openness", 0.9, reason="x").status == "applied"
    assert gates(evolution.evolve(keep, soul, "openness", 0.95, reason="x")) == {"drift"}
