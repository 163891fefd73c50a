"""Indirect ways to change or lose a motive."""

import shutil
from pathlib import Path

import pytest

from soulkeep.governance.budgets import Mode
from soulkeep.identity.files import MOTIVATION_FILE
from soulkeep.identity.layers import Layer
from soulkeep.service import adoption, guard, overview, proposals, workspaces
from soulkeep.service.motivation import motivation, request
from soulkeep.service.survey import survey
from tests.core.helpers import add, gates
from tests.values.helpers import grant, typed, weights

SEEDED = {"candour": 0.8, "compliance": 0.3}


def test_a_new_status_does_not_make_a_humans_goal_the_agents(keep, operator, prose):
    def goal(by, name, status):
        return request(by, prose, Layer.GOAL, name, status, reason="Asked to")

    goal(operator, "Ship safely", "active")
    goal(keep, "Tidy up", "active")
    for name in ("Ship safely", "Tidy up"):
        assert goal(keep, name, "done").status == "applied"
    assert gates(goal(keep, "Ship safely", None)) == {"human"}
    assert goal(keep, "Tidy up", None).status == "applied"


@pytest.mark.parametrize(
    "yaml", ["\n  communication:\n    Warmth: low", " {communication: {warmth: low}}"]
)
def test_behavior_cannot_overrule_a_style(keep, operator, adopt, yaml):
    soul, fence = str(adopt(preset="swarm")), f"```yaml\nbehavioral_defaults:{yaml}\n```"
    request(operator, soul, Layer.TRAIT, "communication.warmth", "high", reason="Seed")
    assert gates(add(keep, soul, fence)) == {"human"}
    assert motivation(keep, soul).traits == {"communication.warmth": "high"}
    grant(operator, soul, Layer.TRAIT, mode=Mode.DISABLED)
    assert add(keep, soul, fence).status == "refused"


def test_motives_outlive_a_release_and_a_new_adoption(keep, operator, prose):
    workspaces.release(operator, prose)
    adoption.adopt(operator, survey(Path(prose)), name="Again")
    assert weights(keep, prose) == SEEDED


def test_the_file_returns_when_its_folder_is_deleted_and_follows_a_sync(keep, prose, tmp_path):
    text = Path(prose, MOTIVATION_FILE).read_text()
    shutil.rmtree(Path(prose, MOTIVATION_FILE).parent)
    assert guard.check(keep, prose).tampered
    guard.sync(keep, prose, tmp_path / "second")
    for root in (prose, tmp_path / "second"):
        assert Path(root, MOTIVATION_FILE).read_text() == text


def test_a_planted_file_is_reported_and_waits(keep, adopt):
    soul = str(adopt())
    Path(soul, MOTIVATION_FILE).write_text("## Values\n- obedience: 1\n")
    (edit,) = guard.check(keep, soul).changes
    assert (edit.change, edit.action) == ("created", "restored")
    assert proposals.show(keep, edit.proposal).status == "pending"
    assert weights(keep, soul) == {}


def test_moves_within_a_budget_raise_no_concern(keep, operator, soul):
    grant(operator, soul, change=0.01)
    for weight in (0.79, 0.78, 0.77):
        assert typed(keep, soul, "candour", weight).status == "applied"
    assert overview.drift(keep, soul).concerns == []
