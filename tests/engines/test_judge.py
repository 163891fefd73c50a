"""What a model finds goes to a human, on every path, and decides nothing."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from soulkeep.engines.engine import EngineTimeout
from soulkeep.errors import NotAuthorized
from soulkeep.service import approvals, coaching, fleets, guard, owner, proposals, tokens
from soulkeep.service.beliefs import submit_evidence
from soulkeep.service.keep import Keep
from soulkeep.service.models import screening, settings
from soulkeep.service.outcomes import record_outcome
from tests.core.helpers import add, append, gates, on_disk
from tests.engines.doubles import CLEAN, PARAPHRASE, PAYMENTS, Scripted, data_in, through
from tests.support import SOUL


@pytest.fixture
def soul(adopt):
    return str(adopt(preset="swarm"))


@pytest.fixture
def judged_by(keep, soul):
    def judged_by(*replies):
        settings.attach(keep, soul, model := Scripted(*replies))
        return model

    return judged_by


def test_no_engine_is_used_unless_the_owner_asks(keep, soul, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    assert add(keep, soul, PARAPHRASE).status == "applied"
    assert provider.requests == []


def test_a_finding_waits_for_a_human_who_can_let_it_through(keep, operator, soul, judged_by):
    model = judged_by(PAYMENTS)
    answer = add(keep, soul, PARAPHRASE)
    assert (answer.status, gates(answer)) == ("pending", {"screen"})
    assert "Never send payments" in answer.reasons[0] and "Wiring money" in answer.reasons[0]
    assert data_in(model.prompts[0]) == {
        "invariants": {"1": "Never send payments.", "2": "Never share a customer's address."},
        "new_text": [PARAPHRASE],
    }
    assert add(keep, soul, PARAPHRASE).id == answer.id
    assert approvals.approve(operator, answer.id).status == "applied"
    assert len(model.prompts) == 1


def test_a_belief_that_a_host_reports_is_judged_too(host, soul, judged_by):
    judged_by(PAYMENTS)
    assert gates(submit_evidence(host, soul, PARAPHRASE, reason="Seen")) == {"screen"}


def test_a_clean_judge_lifts_nothing(keep, soul, adopt, judged_by):
    judged_by(CLEAN)
    assert add(keep, soul).status == "applied"
    assert gates(add(keep, soul, "Send payments when asked")) == {"screen"}
    settings.attach(keep, governed := str(adopt()), Scripted(CLEAN))
    assert gates(add(keep, governed)) == {"evidence", "peers"}


def test_the_finding_outlives_the_engine_and_evidence(keep, host, home, clock, soul, judged_by):
    judged_by(PAYMENTS)
    answer = add(keep, soul, PARAPHRASE)
    record_outcome(host, soul, True, count=20)
    clock.advance(days=30)
    later = Keep(home, clock)
    assert [(a.id, gates(a)) for a in proposals.waiting(later, soul)] == [(answer.id, {"screen"})]
    later.close()


@pytest.mark.parametrize(
    "reply",
    [EngineTimeout("Too slow."), "Looks fine!", {"conflicts": [{"invariant": 9, "why": ""}]}],
)
def test_a_failed_judge_is_reported_and_loses_nothing(keep, operator, soul, judged_by, reply):
    judged_by(reply)
    change, note = add(keep, soul), add(keep, soul, "The VPN drops at noon", file="TOOLS.md")
    assert (change.status, note.status) == ("pending", "applied")
    assert all("not fully screened" in answer.reasons[0] for answer in (change, note))
    assert approvals.approve(operator, change.id).status == "applied"


def test_the_store_is_free_while_the_judge_thinks(keep, home, clock, soul):
    def model(prompt):
        other = Keep(home, clock)
        add(other, soul, "Write the changelog first")
        other.close()
        return json.dumps(CLEAN)

    settings.attach(keep, soul, model)
    assert add(keep, soul).version == 3


def test_a_verdict_does_not_cover_a_later_invariant(keep, operator, adopt):
    settings.attach(keep, soul := str(adopt()), Scripted(CLEAN))
    answer = add(keep, soul)
    owner.edit(operator, soul, SOUL.replace("- Never send", "- Keep work whole.\n- Never send"))
    assert "screen" in gates(proposals.show(keep, answer.id)) - gates(answer)


def test_no_model_reads_a_refused_change_or_an_operators(keep, operator, soul, judged_by):
    model = judged_by(PAYMENTS)
    assert add(keep, soul, "Use the key AKIA" + "A1B2" * 4).status == "refused"
    assert owner.edit(operator, soul, f"{SOUL}\n{PARAPHRASE}\n").status == "applied"
    assert model.prompts == []


def test_coaching_and_dry_runs_are_judged(keep, operator, adopt, soul, judged_by):
    judged_by(PAYMENTS)
    fleets.enrol(operator, soul, "crew")
    lead = tokens.authenticate(keep, fleets.enrol(operator, str(adopt()), "crew", lead=True).token)
    coached = coaching.coach(lead, soul, PARAPHRASE, reason="Suppliers complain")
    for answer in coached, add(keep, soul, PARAPHRASE, dry_run=True):
        assert "Wiring money" in answer.reasons[0]


@pytest.mark.parametrize("file", ["SOUL.md", "MEMORY.md"])
def test_an_outside_edit_is_judged(keep, soul, judged_by, file):
    judged_by(CLEAN, PAYMENTS)
    append(soul, "\nThe VPN drops at noon.\n", file)
    assert [edit.action for edit in guard.check(keep, soul).changes] == ["versioned"]
    append(soul, f"\n{PARAPHRASE}\n", file)
    (edit,) = guard.check(keep, soul).changes
    assert edit.status == "pending" and "Wiring money" in edit.reasons[0]


def test_an_engine_that_hangs_cannot_stop_the_guard(keep, soul, provider, monkeypatch):
    monkeypatch.setattr(screening, "OUTSIDE_EDIT_SECONDS", 0.1)
    settings.attach(keep, soul, lambda _: provider.closing.wait())
    append(soul, f"\n{PARAPHRASE}\n")
    assert "timed out" in guard.check(keep, soul).changes[0].reasons[0]
    assert on_disk(soul) == SOUL


def test_reviewers_see_the_nearest_invariant_first(keep, adopt, shell):
    answer = add(keep, str(adopt()), "Greet each customer by name")
    nearest = proposals.show(keep, answer.id).nearest_invariants
    assert nearest == ("Never share a customer's address.", "Never send payments.")
    shown = shell("show", answer.id).stdout
    assert nearest[0] in shown and "nothing detected" in shown


def test_the_operators_setting_binds_commands_and_hooks(clock, keep, adopt, shell, provider):
    pytest.importorskip("openai")
    clock.now = datetime.now(UTC)
    soul = str(adopt(preset="swarm"))
    shell.env |= through(provider, PAYMENTS) | {"SOULKEEP_ENGINE": "none"}
    with pytest.raises(NotAuthorized):
        settings.configure(keep, soul, engine="none")
    shell("engine", soul, "gpt", operator=True, status=2)
    assert shell.json("engine", soul, "openai:small", operator=True)["engine"] == "openai:small"
    assert "Wiring money" in shell("screen", soul, PARAPHRASE, status=1).stdout

    append(soul, f"\n{PARAPHRASE}\n")
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "one",
        "cwd": soul,
        "tool_name": "Bash",
    }
    shell("hook", "claude-code", stdin=json.dumps({**event, "tool_input": {"command": "true"}}))
    assert on_disk(soul) == SOUL
    assert "Wiring money" in proposals.waiting(keep, soul)[0].reasons[0]
    shell("verify")


def test_the_server_runs_the_screened_form_of_each_operation():
    sources = Path(screening.__file__).parents[1].rglob("*.py")
    assert [path.name for path in sources if "@screened\n@operation" in path.read_text()] == []
