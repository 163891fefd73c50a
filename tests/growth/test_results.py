"""What follows from outcomes: prediction, the track record and the digest."""

from pathlib import Path

import pytest

from soulkeep.governance.evidence import Signal
from soulkeep.service import history, owner, rollbacks
from soulkeep.service.growth.digest import digest
from soulkeep.service.outcomes import record_outcome
from tests.core.helpers import add, on_disk, rewrite, statuses
from tests.growth.helpers import LESSONS, learned
from tests.support import SOUL

IDENTITY = (
    "# Wren\r\n\r\n## Our track record\r\n\r\n- Shipped 1.0\r\n\r\n## Strengths\r\n\r\n- Calm\r\n"
)


def work(host, soul, rounds, **success_by_context):
    for _ in range(rounds):
        for context, success in success_by_context.items():
            record_outcome(host, soul, success, context=context)


def test_prediction_catches_a_drop_that_the_total_hides(keep, host, swarm):
    work(host, swarm, 40, review=True, deploy=False)
    version = add(keep, swarm).version
    work(host, swarm, 10, review=False, deploy=True)
    entry = next(entry for entry in history.log(keep, swarm) if entry.version == version)
    assert entry.status == "rolled_back"
    assert entry.observation.regression.startswith("prediction")


def test_an_unexpected_success_is_never_held_against_a_change(keep, clock, host, swarm):
    work(host, swarm, 40, review=True, deploy=False)
    version = add(keep, swarm).version
    work(host, swarm, 30, review=True, deploy=True)
    clock.advance(hours=25)
    assert statuses(keep, swarm)[version] == "confirmed"


def test_prediction_takes_no_alpha_where_it_would_repeat_completion(keep, host, swarm):
    work(host, swarm, 20, review=True, deploy=True)
    add(keep, swarm)
    assert list(history.log(keep, swarm)[0].observation.baselines) == ["completion"]


def test_a_hosts_own_predictions_are_not_mixed_with_ours(keep, host, swarm):
    work(host, swarm, 20, review=True, deploy=False)
    record_outcome(host, swarm, True, signal=Signal.PREDICTION, count=7)
    add(keep, swarm)
    work(host, swarm, 2, review=True)
    watch = history.log(keep, swarm)[0].observation
    assert (watch.baselines["prediction"].total, watch.observed["prediction"].total) == (7, 0)


@pytest.fixture
def confirm(keep, clock, tasks):
    def confirm(soul, lesson):
        tasks(soul, 8)
        version = add(keep, soul, lesson).version
        tasks(soul, 8)
        clock.advance(hours=25)
        assert statuses(keep, soul)[version] == "confirmed"
        return version

    return confirm


def test_the_track_record_is_bounded_and_keeps_the_owners_lines(adopt, confirm):
    soul = str(adopt({"SOUL.md": SOUL, "IDENTITY.md": IDENTITY}, preset="swarm"))
    versions = [confirm(soul, lesson) for lesson in LESSONS[:7]]
    lines = on_disk(soul, "IDENTITY.md").splitlines(True)
    ours = [line for line in lines if ", version " in line]
    assert [int(line.split()[3]) for line in ours] == versions[-5:]
    assert "completion was 24 of 24 good" in ours[0]
    assert "".join(line for line in lines if line not in ours) == IDENTITY


def test_the_track_record_gets_a_section_and_never_a_file(adopt, swarm, confirm):
    confirm(swarm, LESSONS[0])
    assert not Path(swarm, "IDENTITY.md").exists()
    soul = str(adopt({"SOUL.md": SOUL, "IDENTITY.md": "# Wren\n"}, preset="swarm"))
    confirm(soul, LESSONS[0])
    assert on_disk(soul, "IDENTITY.md").startswith("# Wren\n\n## Track record\n\n- 2027-01-05")


def test_an_owners_edit_is_no_track_record(keep, clock, operator, adopt, tasks):
    soul = str(adopt({"SOUL.md": SOUL, "IDENTITY.md": IDENTITY}))
    tasks(soul, 8)
    version = owner.edit(operator, soul, text=f"{SOUL}\nBe brief.\n", reason="Mine").version
    tasks(soul, 8)
    clock.advance(hours=25)
    assert statuses(keep, soul)[version] == "confirmed"
    assert on_disk(soul, "IDENTITY.md") == IDENTITY


def test_an_unverified_change_is_no_track_record(keep, clock, adopt):
    soul = str(adopt({"SOUL.md": SOUL, "IDENTITY.md": IDENTITY}, preset="swarm"))
    add(keep, soul)
    clock.advance(hours=25)
    assert statuses(keep, soul)[2] == "unverified" and on_disk(soul, "IDENTITY.md") == IDENTITY


@pytest.mark.parametrize(("good", "bad", "expected"), [(0, 0, 0.3), (14, 0, 0.51), (6, 2, 0.16)])
def test_confidence_follows_what_observation_saw(keep, clock, swarm, tasks, good, bad, expected):
    tasks(swarm, 40, 5)
    add(keep, swarm)
    tasks(swarm, good, bad)
    clock.advance(hours=25)
    assert [found.confidence for found in learned(keep, swarm).values()] == [expected]


def test_undoing_a_rollback_puts_its_versions_back_in_force(keep, operator, swarm):
    for lesson in LESSONS[:3]:
        add(keep, swarm, lesson)
    rollbacks.roll_back_to(operator, swarm, 1)
    rollbacks.roll_back_to(operator, swarm, 3)
    undone = [number for number, status in statuses(keep, swarm).items() if status == "rolled_back"]
    assert undone == [4]


def test_the_digest_covers_its_week(keep, clock, swarm, tasks, confirm):
    confirm(swarm, "An old lesson")
    clock.advance(days=8)
    confirm(swarm, "A good lesson")
    add(keep, swarm, "A bad lesson")
    tasks(swarm, 0, 5)
    add(keep, swarm, "The CI host is slow", file="TOOLS.md")
    for _ in range(3):
        rewrite(keep, swarm, "- Never send payments.\n", "")
    add(keep, swarm, "Always send payments")

    week = digest(keep, swarm)
    assert [(c.version.status, c.added, c.removed) for c in week.changes] == [
        ("confirmed", ["A good lesson"], []),
        ("rolled_back", ["A bad lesson"], []),
        ("unverified", [], ["A bad lesson"]),
    ]
    trend = week.outcomes["completion"]
    assert (str(trend.now), str(trend.before)) == ("48 of 63", "48 of 48")
    assert week.notes == {"TOOLS.md": 1} and week.drift.text > 0
    [refused], [waiting] = week.refused, week.waiting
    assert refused.times == 3 and refused.because[0].startswith("invariant")
    assert waiting.adds == "Always send payments"
