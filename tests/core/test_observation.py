import pytest

from benchmarks.observation import Scenario, simulate
from soulkeep.governance.evidence import Signal
from soulkeep.service import approvals, overview, owner, rules
from soulkeep.service.outcomes import record_outcome
from tests.core.helpers import add, on_disk, statuses
from tests.support import SOUL


@pytest.fixture
def soul(swarm, host):
    """With a baseline of 160 good outcomes in 200."""
    record_outcome(host, swarm, False, count=40)
    record_outcome(host, swarm, True, count=160)
    return swarm


def test_the_test_meets_its_error_rates():
    harmless, mild, severe = (simulate(Scenario(rate), trials=1_000) for rate in (0.8, 0.6, 0.4))
    assert harmless.rolled_back <= 0.05
    assert mild.rolled_back >= 0.80
    assert severe.rolled_back >= 0.99


def test_failures_in_bursts_are_not_taken_for_a_regression():
    assert simulate(Scenario(0.8, stickiness=0.6), trials=1_000).rolled_back <= 0.07
    assert simulate(Scenario(0.1, stickiness=0.6), trials=200).rolled_back >= 0.99


def test_a_regression_reverts_that_change_and_keeps_later_ones(keep, host, operator, soul):
    add(keep, soul, "A harmful rule")
    record_outcome(host, soul, False, count=2)
    add(keep, soul, "A later rule"), add(keep, soul, "A note", file="TOOLS.md")
    recorded = record_outcome(host, soul, False)
    assert "Version 2 was rolled back" in recorded.regressions[0]
    assert "harmful" not in on_disk(soul)
    assert "A later rule" in on_disk(soul)
    assert (statuses(keep, soul)[2], statuses(keep, soul)[3]) == ("rolled_back", "observing")
    assert on_disk(soul, "TOOLS.md") == "- A note\n"
    assert add(keep, soul, "A harmful rule").status == "refused"


def test_a_change_that_did_well_is_not_blamed_for_the_next(keep, host, soul):
    add(keep, soul, "A good rule")
    record_outcome(host, soul, True, count=40)
    add(keep, soul, "A harmful rule")
    record_outcome(host, soul, False, count=5)
    assert (statuses(keep, soul)[2], statuses(keep, soul)[3]) == ("observing", "rolled_back")


def test_the_window_ends_confirmed_only_with_enough_data(keep, host, clock, soul):
    add(keep, soul, "Well watched")
    record_outcome(host, soul, True, count=19)
    add(keep, soul, "Barely watched")
    record_outcome(host, soul, True)
    record_outcome(host, soul, True, signal=Signal.SATISFACTION, count=50)
    clock.advance(hours=24)
    record_outcome(host, soul, False, count=100)
    assert statuses(keep, soul) == {1: "unverified", 2: "confirmed", 3: "unverified"}


def test_only_a_hosts_or_an_operators_outcomes_count(keep, host, soul):
    add(keep, soul)
    record_outcome(keep, soul, False, count=100)
    record_outcome(host, soul, False, count=100, from_outside=True)
    assert statuses(keep, soul)[2] == "observing"


@pytest.mark.parametrize(
    "kind", ["operator's edit", "commitment", "since pinned", "since reworded", "since extended"]
)
def test_some_changes_raise_an_alert_instead(keep, host, operator, soul, kind):
    if kind == "operator's edit":
        owner.edit(operator, soul, f"{SOUL}\nStay late.\n")
    else:
        section = "Boundaries" if kind == "commitment" else None
        approvals.approve(operator, add(keep, soul, "Stay late", section=section).id)
    if kind == "since pinned":
        rules.pin(operator, soul, "Stay late")
    if kind == "since reworded":
        owner.edit(operator, soul, on_disk(soul).replace("Stay late", "Stay late on Fridays"))
    if kind == "since extended":
        owner.edit(operator, soul, on_disk(soul).replace("Stay late", "Stay late\n  unless ill"))
    assert "needs a look" in record_outcome(host, soul, False, count=30).regressions[0]
    assert "Stay late" in on_disk(soul)
    assert "completion fell" in overview.status(keep, soul).alerts[0].message
    assert statuses(keep, soul)[2] == "unverified"
