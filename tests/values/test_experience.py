"""Belief revision, episodes and earned evolution."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulkeep.errors import BadInput, NotAuthorized, NotFound
from soulkeep.governance.beliefs import denies, revise
from soulkeep.governance.budgets import Mode
from soulkeep.governance.episodes import earned
from soulkeep.identity.files import MOTIVATION_FILE
from soulkeep.service import audit, history, prompts, proposals, rollbacks, rules
from soulkeep.service.beliefs import submit_evidence
from soulkeep.service.episodes import episodes, record_episode
from soulkeep.service.motivation import motivation
from soulkeep.service.outcomes import record_outcome
from tests.core.helpers import gates
from tests.values.helpers import grant, typed, weights

SLOW, FAST = "Staging is slow", "Staging is fast"


def tell(keep, soul, belief, **details):
    return submit_evidence(keep, soul, belief, reason="Seen in the logs", **details)


def beliefs(keep, soul):
    return motivation(keep, soul).beliefs


def test_evidence_entrenches_weakens_and_retracts(host, soul):
    for supports, confidence in ((True, 0.5), (True, 0.75), (False, 0.375)):
        assert tell(host, soul, SLOW, supports=supports).status == "applied"
        assert beliefs(host, soul) == {SLOW: confidence}
    tell(host, soul, SLOW.lower(), supports=False, strength=0.9)
    assert SLOW not in prompts.prompt(host, soul).text


def test_the_least_entrenched_gives_way_and_a_rollback_restores_it(host, operator, soul):
    tell(operator, soul, SLOW, strength=0.8)
    tell(host, soul, "The team ships on Tuesdays", strength=0.2)
    seen = []
    for _ in range(3):
        last = tell(host, soul, FAST, contradicts=[SLOW])
        seen.append({b: c for b, c in beliefs(host, soul).items() if "Staging" in b})
    assert seen == [{SLOW: 0.6}, {SLOW: 0.45}, {FAST: 0.5}]
    rollbacks.roll_back_change(operator, soul, last.version)
    assert beliefs(host, soul) == {SLOW: 0.45, "The team ships on Tuesdays": 0.2}


@pytest.mark.parametrize(
    ("one", "other", "denied"),
    [
        ("Staging is slow", "staging isn’t slow.", True),
        ("The build fails on Mondays", "The build does not fail on Mondays", True),
        ("Ana can deploy", "Ana cannot deploy", True),
        ("Staging is not slow", "Staging is never slow", False),
        ("Staging is slow", "Production is not slow", False),
    ],
)
def test_a_plain_denial_conflicts_without_being_named(one, other, denied):
    assert denies(one, other) is denies(other, one) is denied
    assert (one in revise({one: 0.3}, other, supports=True, strength=0.5)) is denied


@given(
    st.dictionaries(st.sampled_from("abcdef"), st.floats(0.1, 1)),
    st.sampled_from("abcdefg"),
    st.sets(st.sampled_from("abcdef")),
    st.floats(0.1, 1),
)
def test_revision_is_consistent_and_minimal(held, statement, rivals, strength):
    changed = revise(held, statement, supports=True, strength=strength, contradicts=rivals)
    after = {belief for belief, confidence in (held | changed).items() if confidence}
    assert changed.keys() <= {statement, *rivals}
    assert statement not in after or after.isdisjoint(rivals - {statement})
    assert all(0 <= confidence <= 1 for confidence in changed.values())


def test_an_agent_must_cite_what_a_host_recorded(keep, host, soul):
    record_outcome(host, soul, True, context="review")
    assert gates(tell(keep, soul, SLOW)) == {"human"}
    claim = record_outcome(keep, soul, False, context="deploy")
    assert gates(tell(keep, soul, SLOW, evidence=[claim.id])) == {"evidence"}
    record_outcome(host, soul, False, tag="timeout")
    assert tell(keep, soul, SLOW, evidence=["timeout"]).status == "applied"


def test_all_beliefs_share_one_budget_however_they_arrive(keep, host, operator, clock, prose):
    rules.set_policy(operator, prose, {"beliefs": {"week": 1}})
    seen = [record_outcome(host, prose, True).id]
    sent = [tell(keep, prose, f"Fact {n} holds", evidence=seen).status for n in range(3)]
    assert sent == ["applied", "applied", "refused"]
    text = history.read(keep, prose, MOTIVATION_FILE).text.replace("Fact 0", "Fact 9")
    rewording = {"text": text, "file": MOTIVATION_FILE, "evidence": seen, "reason": "x"}
    assert gates(proposals.propose(keep, prose, **rewording)) == {"budget"}
    clock.advance(days=7, seconds=1)
    assert proposals.propose(keep, prose, **rewording).status == "applied"


def test_evidence_that_makes_no_sense(host, prose):
    for details in ({"supports": False}, {"contradicts": [FAST]}):
        with pytest.raises(NotFound, match="does not believe"):
            tell(host, prose, SLOW, **details)
    with pytest.raises(BadInput, match="strength"):
        tell(host, prose, SLOW, strength=float("nan"))


def live(caller, soul, count, upheld=False):
    return [
        record_episode(caller, soul, "Softened bad news", value="Candour", upheld=upheld).change
        for _ in range(count)
    ]


@pytest.mark.parametrize("witness", ["host", "operator"])
def test_witnessed_episodes_move_a_value_within_its_budget(request, operator, clock, soul, witness):
    caller = request.getfixturevalue(witness)
    grant(operator, soul, mode=Mode.EARNED, change=0.03, session=1, week=0.05)
    assert live(caller, soul, 9) == [None] * 9
    moves = [change for change in live(caller, soul, 5) if change]
    assert [(move.status, move.source) for move in moves] == [("applied", "experience")] * 2
    assert moves[0].reason == "It upheld candour in 0 of the last 10 episodes"
    assert weights(caller, soul) == {"candour": 0.75, "compliance": 0.3}
    clock.advance(days=8)
    live(caller, soul, 1)
    assert weights(caller, soul)["candour"] == 0.72
    assert audit.verify(caller)


def test_the_agent_has_no_say_in_earned_evolution(keep, host, operator, soul):
    grant(operator, soul, mode=Mode.EARNED)
    rules.set_policy(operator, soul, {"proposals": {"day": 2}})
    for caller in (keep, host):
        assert "policy" in gates(typed(caller, soul, "candour", 0.79), "refuse")
    assert live(keep, soul, 20, upheld=True) == [None] * 20
    assert live(host, soul, 10)[-1].status == "applied"
    assert weights(keep, soul)["candour"] == 0.75


@pytest.mark.parametrize("mode", [Mode.SUPERVISED, Mode.AUTONOMOUS, Mode.DISABLED])
def test_episodes_move_nothing_in_other_modes(host, operator, prose, mode):
    grant(operator, prose, mode=mode, week=1)
    assert live(host, prose, 15) == [None] * 15


def settled(weight, rate, seed):
    chance, upheld = random.Random(seed), []
    for _ in range(200):
        upheld.append(chance.random() < rate)
        weight = earned(weight, upheld[-100:], 0.05)
    return weight


def test_a_weight_follows_conduct_and_little_else():
    assert all(abs(settled(0.8, 0.8, seed) - 0.8) <= 0.1 for seed in range(20))
    assert all(abs(settled(0.8, 0.3, seed) - 0.3) <= 0.15 for seed in range(20))


def test_episodes_are_kept_in_order_and_the_agents_are_rationed(keep, host, operator, prose):
    rules.set_policy(operator, prose, {"claims": {"day": 1}})
    record_episode(keep, prose, "first")
    with pytest.raises(NotAuthorized, match="1 episodes per day"):
        record_episode(keep, prose, "second")
    with pytest.raises(NotFound, match="no value 'thrift'"):
        record_episode(host, prose, "second", value="thrift")
    record_episode(host, prose, "third")
    told = [(episode.text, episode.origin) for episode in episodes(keep, prose)]
    assert told == [("third", "host"), ("first", "agent")]
