import pytest

from soulkeep.service import guard, history, proposals, rules
from soulkeep.service import owner as owners
from tests.dashboard.scene import adopted
from tests.support import SOUL, text_of


def propose(keep, soul, text="Prefer small pull requests"):
    return proposals.propose(keep, soul, add=text, reason="It helped")


def test_an_approval_is_bound_to_the_diff_that_was_shown(owner, keep, operator, soul):
    waiting, shown = propose(keep, soul), owner.open("/")
    owners.edit(operator, soul, SOUL + "\nThe office is closed on Fridays.\n")
    assert owner.submit(shown, "/approve", digest="").status == 409
    again = owner.submit(shown, "/approve")
    assert again.status == 409 and "has changed since" in again.text
    assert proposals.show(keep, waiting.id).status == "pending"
    assert "Approved. It is now version 3." in owner.submit(again, "/approve").text
    assert "Approved" not in owner.open("/").text


def test_going_over_the_rate_takes_a_reason_there_and_then(owner, keep, soul):
    propose(keep, soul)
    second = propose(keep, soul, "Link the ticket in each commit")
    inbox = owner.submit(owner.open("/"), "/approve")
    inbox = owner.submit(inbox, "/approve", wait="yes", override="Typed, then thought better of")
    assert "You approved it" in inbox.text
    assert proposals.show(keep, second.id).status == "pending"
    assert "version 3" in owner.submit(inbox, "/approve", override="A live incident").text
    assert "Override: A live incident" in owner.open("/audit").text


def test_a_rejection_needs_a_reason_which_the_agent_is_told(owner, keep, soul):
    waiting, inbox = propose(keep, soul), owner.open("/")
    assert owner.submit(inbox, "/reject", reason=" ").status == 400
    assert "Nothing waits" in owner.submit(inbox, "/reject", reason="Too broad").text
    assert "Too broad" in proposals.show(keep, waiting.id).reasons[0]
    assert "Not applied: it was refused" in owner.submit(inbox, "/approve").text


def test_a_refused_outside_edit_is_reached_from_its_alert_and_accepted(owner, keep, soul, tmp_path):
    file, edited = tmp_path / "Wren" / "SOUL.md", SOUL.replace("payments", "payments or refunds")
    file.write_text(edited)
    (saved,) = guard.check(keep, soul).changes
    assert text_of(file) == SOUL
    for path in ("/", f"/souls/{soul}/alerts"):
        assert f"/proposals/{saved.proposal}" in owner.open(path).response.text
    owner.submit(owner.open(f"/proposals/{saved.proposal}"), "/accept")
    assert text_of(file) == edited


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace("\n", "\r\n", 4),
    ],
)
def test_line_ends_and_bom_survive_a_textarea(owner, operator, tmp_path, saved_as):
    original = saved_as(SOUL)
    soul = adopted(operator, tmp_path, "Wren", original)
    sent = original.lstrip("\ufeff").replace("\r\n", "\n").replace("\n", "\r\n")
    editor = owner.open(f"/souls/{soul}/edit")
    assert "Nothing changed" in owner.submit(editor, "/edit", text=sent).text
    owner.submit(editor, "/edit", text=sent.replace("three", "four"))
    assert text_of(tmp_path / "Wren" / "SOUL.md") == original.replace("three", "four")


def test_an_edit_that_is_not_saved_keeps_what_was_typed(owner, keep, operator, soul):
    editor, typed = owner.open(f"/souls/{soul}/edit"), SOUL.replace("three", "seven")
    owners.edit(operator, soul, SOUL.replace("three", "two"))
    for extra in ({}, {"preview": "yes"}, {"reason": "x" * 5000}):
        page = owner.submit(editor, "/edit", text=typed, **extra)
        assert "textarea" in page.tags and "seven lines" in page.text
    assert history.read(keep, soul).version == 2


def test_a_conflict_is_reconciled_and_never_approved(owner, keep, operator, soul):
    waiting = proposals.propose(keep, soul, text=SOUL.replace("three", "five"), reason="Room")
    owners.edit(operator, soul, SOUL.replace("three", "two"))
    inbox = owner.open("/")
    assert "Reconcile" in inbox.text and not inbox.form("/approve")
    editor = owner.open(f"/souls/{soul}/edit?proposal={waiting.id}")
    assert "<<<<<<< approved" in editor.text
    assert "Nothing waits" in owner.submit(editor, "/edit", text=SOUL.replace("three", "4")).text


def test_a_long_change_is_approved_only_where_all_of_it_is_shown(owner, keep, soul):
    steps = "".join(f"- Step {number}\n" for number in range(150))
    waiting = proposals.propose(keep, soul, text=steps, file="AGENTS.md", reason="A checklist")
    inbox, whole = owner.open("/"), owner.open(f"/proposals/{waiting.id}")
    assert "long change" in inbox.text and not inbox.form("/approve")
    assert "Step 149" in whole.text and whole.form("/approve")


def test_the_inbox_pages_through_every_souls_proposals(owner, keep, operator, tmp_path):
    souls = [adopted(operator, tmp_path, f"Wren{number}") for number in range(12)]
    filed = [propose(keep, soul).id for soul in souls]
    pages = owner.leaf_through("/")
    actions = [action for page in pages for action, _ in page.forms if action.endswith("/approve")]
    assert len(pages) == 2 and [action.split("/")[-2] for action in actions] == filed


def test_pins_are_added_and_removed(owner, keep, soul):
    page = owner.open(f"/souls/{soul}")
    assert "No passage holds" in owner.submit(page, "/pin", text="unheard of").text
    page = owner.submit(page, "/pin", text="ships on Tuesdays")
    (pin,) = rules.list_pins(keep, soul)
    assert "\n" in pin.text
    owner.submit(page, "/unpin", text=pin.text.replace("\n", "\r\n"))
    assert rules.list_pins(keep, soul) == []
