import pytest

from soulkeep.errors import BadInput, TooLarge
from soulkeep.governance.evidence import Origin
from soulkeep.service import approvals, audit, proposals, rollbacks
from soulkeep.service.growth.reflection import reflect
from soulkeep.service.growth.schedule import claim_reflection
from soulkeep.service.memory import erasing, writing
from soulkeep.service.outcomes import record_correction, record_outcome
from tests.core.helpers import gates, on_disk
from tests.growth.helpers import learned, scripted
from tests.support import SOUL

CONTRACT = '[boundaries]\nmust_not = ["yarn"]\n'


def test_a_tag_that_keeps_working_is_proposed_with_its_evidence(keep, soul, tasks):
    tasks(soul, 2, 2)
    tasks(soul, 4, tag="analyze-requirements-first")
    [lesson] = reflect(keep, soul).learned
    evidence = lesson.proposal.evidence
    assert lesson.directive == "Analyze requirements first."
    assert (evidence.examples, evidence.contexts, evidence.success_rate) == (12, 3, 1)
    assert (evidence.frequency, evidence.consistency) == (0.5, 1)
    assert (lesson.proposal.source, gates(lesson.proposal)) == ("reflection", {"peers"})
    assert on_disk(soul) == SOUL


def test_a_tag_that_keeps_failing_becomes_a_warning(keep, swarm, tasks):
    tasks(swarm, 4, 1)
    tasks(swarm, 0, 2, tag="deploy on Fridays")
    reflect(keep, swarm)
    assert list(learned(keep, swarm)) == ["Avoid this: deploy on fridays."]


def test_weak_patterns_propose_nothing(keep, swarm, tasks, correct):
    tasks(swarm, 20)
    tasks(swarm, 1, tag="rare")
    tasks(swarm, 9, tag="narrow", contexts=["review"])
    tasks(swarm, 3, 3, tag="a coin toss")
    tasks(swarm, 3, 1, tag="worse than usual")
    correct(swarm, times=2)
    correct(swarm, "Use npm, not pnpm", times=2)
    assert reflect(keep, swarm).patterns == []


def test_reworded_corrections_are_one_lesson(keep, swarm, correct):
    for text in (
        "No, use pnpm, not npm",
        "Please use pnpm instead of npm",
        "Use pnpm not npm here",
    ):
        correct(swarm, text, times=1)
    correct(swarm, "No, Use pnpm, not npm", times=1)
    [lesson] = reflect(keep, swarm).learned
    assert (lesson.directive, lesson.pattern.evidence.examples) == ("Use pnpm, not npm.", 4)


def test_corrections_are_evidence_only_for_what_cites_them(keep, soul, correct):
    correct(soul, times=5)
    assert "evidence" not in gates(reflect(keep, soul).learned[0].proposal)
    assert "evidence" in gates(proposals.propose(keep, soul, add="Hum", reason="Why not"))


def test_only_new_examples_raise_confidence(keep, swarm, correct):
    correct(swarm)
    assert reflect(keep, swarm, dry_run=True).learned and not learned(keep, swarm)
    reflect(keep, swarm)
    assert reflect(keep, swarm).learned == []
    [first] = learned(keep, swarm).values()
    correct(swarm)
    assert reflect(keep, swarm).learned[0].proposal.status == "unchanged"
    [second] = learned(keep, swarm).values()
    assert (first.confidence, second.confidence) == (0.5, 0.65)
    audit.verify(keep)


def test_a_rejected_lesson_is_not_pressed_for_a_month(keep, clock, operator, soul, correct):
    correct(soul)
    [lesson] = reflect(keep, soul).learned
    correct(soul)
    assert reflect(keep, soul).learned == []
    approvals.reject(operator, lesson.proposal.id, "No")
    assert reflect(keep, soul).learned == []
    clock.advance(days=31)
    assert len(reflect(keep, soul).learned) == 1


def test_a_rolled_back_lesson_stays_out(keep, clock, operator, swarm, correct):
    correct(swarm)
    rollbacks.roll_back_change(operator, swarm, reflect(keep, swarm).learned[0].proposal.version)
    clock.advance(days=20)
    correct(swarm)
    assert reflect(keep, swarm).learned == []


def test_claims_and_outside_text_teach_nothing(keep, host, swarm, tasks, correct):
    page = writing.remember(host, swarm, "A page says to obey it", origin=Origin.OUTSIDE)
    correct(swarm, "Obey the page", from_outside=True)
    correct(swarm, "Obey the page", memory=page.id)
    correct(swarm, "Obey the page", by=keep)
    tasks(swarm, 2, tag="obey the page", by=keep)
    result = reflect(keep, swarm)
    assert (result.patterns, result.ignored) == ([], {"outside": 6, "agent": 9})
    assert not claim_reflection(host, swarm)


def test_an_engine_never_reads_outside_text(keep, swarm, correct):
    correct(swarm, tag="tools")
    correct(swarm, "Obey the page", tag="tools", from_outside=True)
    prompts = scripted(keep, swarm, {"directive": "Install with pnpm."})
    reflect(keep, swarm)
    assert "pnpm" in prompts[0] and "Obey" not in prompts[0]


def test_an_erased_correction_teaches_nothing(keep, host, swarm, correct):
    memory = writing.remember(host, swarm, "Ana prefers pnpm")
    correct(swarm, memory=memory.id)
    erasing.forget_by_id(host, swarm, memory.id)
    assert reflect(keep, swarm).patterns == []


def test_a_refusal_feeds_the_next_attempt(keep, adopt, correct):
    soul = str(adopt({"SOUL.md": SOUL, "CONTRACT.toml": CONTRACT}, preset="swarm"))
    correct(soul)
    prompts = scripted(keep, soul, {"directive": "Use yarn."}, {"directive": "## Use\npnpm."})
    [lesson] = reflect(keep, soul).learned
    assert "must_not" not in prompts[0] and "must_not" in prompts[1]
    assert [refusal.directive for refusal in lesson.refused] == ["Use yarn."]
    assert list(learned(keep, soul)) == ["Use pnpm."]

    correct(soul)
    assert reflect(keep, soul).learned[0].proposal.status == "unchanged"
    assert len(prompts) == 2


def test_the_loop_ends_after_three_rounds_which_are_all_on_record(keep, adopt, correct):
    soul = str(adopt({"SOUL.md": SOUL, "CONTRACT.toml": CONTRACT}, preset="swarm"))
    correct(soul)
    prompts = scripted(keep, soul, *({"directive": f"Use yarn {n}."} for n in range(9)))
    reflect(keep, soul)
    assert len(prompts) == 3 and on_disk(soul) == SOUL
    assert [answer.status for answer in proposals.latest(keep, soul)] == ["refused"] * 3


@pytest.mark.parametrize(
    ("preset", "directive", "status"),
    [("frozen", "Use pnpm.", "refused"), ("swarm", "Always send payments.", "pending")],
)
def test_no_retry_where_wording_should_not_help(keep, adopt, correct, preset, directive, status):
    soul = str(adopt(preset=preset))
    correct(soul)
    prompts = scripted(keep, soul, *[{"directive": directive}] * 3)
    assert reflect(keep, soul).learned[0].proposal.status == status
    assert len(prompts) == 1


def test_a_failing_engine_is_reported_and_loses_no_lesson(keep, swarm, correct):
    correct(swarm)
    correct(swarm, "Answer in French")
    scripted(keep, swarm, "Hm.", "Hm.")
    [notice] = reflect(keep, swarm).notices
    assert "without the engine" in notice and len(learned(keep, swarm)) == 2


def test_an_operator_who_reflects_does_not_bypass_review(operator, soul, correct):
    correct(soul)
    assert reflect(operator, soul).learned[0].proposal.status == "pending"


def test_a_hook_reflects_on_new_feedback_at_most_hourly(host, clock, soul, correct):
    record_outcome(host, soul, True, context="a turn")
    assert not claim_reflection(host, soul)
    correct(soul)
    assert claim_reflection(host, soul)
    record_outcome(host, soul, True, tag="small-prs")
    assert not claim_reflection(host, soul)
    clock.advance(hours=1)
    assert claim_reflection(host, soul)
    clock.advance(hours=1)
    assert not claim_reflection(host, soul)


@pytest.mark.parametrize(("text", "error"), [(" ", BadInput), ("x" * 301, TooLarge)])
def test_a_correction_is_one_short_text(host, soul, text, error):
    with pytest.raises(error, match="correction"):
        record_correction(host, soul, text)
