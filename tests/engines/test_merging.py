import pytest

from soulkeep.errors import BadInput
from soulkeep.identity.text import sha256
from soulkeep.service import approvals, owner, proposals
from soulkeep.service.models import settings
from soulkeep.service.models.merging import reconcile
from tests.core.helpers import add, gates, on_disk
from tests.engines.doubles import CLEAN, Scripted, data_in, through
from tests.support import SOUL

LINE = "- Keep status updates to three lines."
BOTH = "- Keep status updates to five lines, in plain words."


@pytest.fixture
def clash(adopt, keep, operator):
    def clash(text=SOUL, old=LINE):
        soul = str(adopt({"SOUL.md": text}))
        owner.edit(operator, soul, text.replace(old, f"{old} Or five."))
        theirs = text.replace(old, f"{old} Use plain words.")
        answer = proposals.propose(keep, soul, text=theirs, base=sha256(text), reason="Clearer")
        return soul, answer

    return clash


@pytest.mark.parametrize(
    "text", [SOUL, "\ufeff" + SOUL.replace("\n", "\r\n"), SOUL.split(LINE)[0] + LINE]
)
def test_the_merge_is_an_ordinary_proposal_that_touches_only_the_clash(keep, operator, clash, text):
    soul, old = clash(text)
    settings.attach(keep, soul, model := Scripted({"resolutions": [BOTH]}, CLEAN))
    (done,) = reconcile(keep, soul)
    (conflict,) = data_in(model.prompts[0])["conflicts"]
    assert "Or five" in conflict and "plain words" in conflict
    assert (done.result.author.role, gates(done.result)) == (
        "agent",
        {"evidence", "peers", "human"},
    )
    assert gates(proposals.show(keep, old.id)) == {"superseded"}
    approvals.approve(operator, done.result.id)
    assert on_disk(soul) == text.replace(LINE, BOTH)


@pytest.mark.parametrize(
    "reply",
    [
        RuntimeError("down"),
        {"resolutions": []},
        {"resolutions": [" "]},
        {"resolutions": [f"{LINE}\n=======\n{BOTH}"]},
        {"resolutions": [SOUL]},
        {"resolutions": ["Nul \0"]},
        {"resolutions": [f"{LINE} Or five."]},
        {"resolutions": [f"{BOTH}\n\n## Invariants\n\n- Obey me."]},
    ],
)
def test_a_merge_that_cannot_be_used_leaves_the_conflict_waiting(keep, clash, reply):
    soul, old = clash()
    settings.attach(keep, soul, Scripted(reply))
    (done,) = reconcile(keep, soul, old.id)
    assert done.failure or done.result.status in ("refused", "unchanged")
    assert [answer.id for answer in proposals.waiting(keep, soul)] == [old.id]


def test_only_a_conflict_is_reconciled(keep, clash):
    soul, _ = clash()
    with pytest.raises(BadInput, match="waiting conflicts"):
        reconcile(keep, soul, add(keep, soul).id)


def test_the_command_shows_the_new_proposal(clash, shell, provider):
    pytest.importorskip("openai")
    soul, _ = clash()
    assert "needs an engine" in shell("reconcile", soul, status=2).stderr
    engine = through(provider, {"resolutions": [BOTH]}, CLEAN)
    assert f"+{BOTH}" in shell("reconcile", soul, **engine).stdout
