import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from soulkeep.errors import BadInput, Conflict, NotAuthorized
from soulkeep.identity.document import parse
from soulkeep.identity.profile import OCEAN
from soulkeep.identity.text import estimate_tokens
from soulkeep.service import fleets, overview, proposals, reviews, tokens
from soulkeep.service.blueprints import Wanted, plan_fleet, plan_soul
from soulkeep.service.coaching import coach
from soulkeep.service.creation import create
from soulkeep.service.survey import survey
from soulkeep.service.templates import template, templates
from tests.support import SOUL, text_of, write_files

ROLES = "Lead Coder Researcher Reviewer Tester Architect DevOps Security Writer"
BUNDLED = sorted([*ROLES.split(), "Arrow", "Flash", "Cyborg", "Analyst"])
FLEET = """\
name = "Platform"

[[souls]]
template = "lead"
name = "Ada"
lead = true

[[souls]]
template = "coder"
dir = "agents/coder"

[[souls]]
template = "reviewer"
dir = "agents/reviewer"
"""


def create_fleet(caller, folder, text=FLEET):
    write_files(folder, {"fleet.toml": text})
    return create(caller, plan_fleet(caller, folder / "fleet.toml"))


def test_the_bundled_templates_are_listed(keep):
    assert [(t.name, t.problem) for t in templates(keep)] == [(name, None) for name in BUNDLED]


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_template_makes_a_whole_soul_with_room_to_learn(keep, operator, tmp_path, name):
    root = tmp_path / "new"
    create(operator, plan_soul(keep, Wanted(name.lower(), "Aria", str(root))))
    soul = parse("SOUL.md", text_of(root / "SOUL.md"))
    assert estimate_tokens(soul.text) <= 600
    assert (soul.profile.identity["name"], tuple(soul.profile.traits)) == ("Aria", OCEAN)
    assert {(p.section, p.layer) for p in soul.passages if p.form == "item"} == {
        (("Invariants",), "invariant"),
        (("Boundaries",), "commitment"),
        (("Values",), "value"),
        (("Working style",), "behavior"),
    }
    assert survey(root).findings == []
    habit = proposals.propose(keep, "Aria", add="Date every report.", reason="Asked twice")
    assert (habit.status, habit.layer, "+#" in habit.diff) == ("pending", "behavior", False)
    record = {"file": "IDENTITY.md", "section": "Track record", "reason": "Done"}
    assert proposals.propose(keep, "Aria", add="Shipped 1.0.", **record).status == "applied"


@settings(max_examples=25)
@given(st.text("a\"'\\:#{$-é語😀", min_size=1, max_size=8))
def test_any_name_stays_a_name(keep, name):
    soul = parse("SOUL.md", template(keep, "coder").filled(name)["SOUL.md"])
    assert soul.profile.identity["name"] == name


def test_a_users_template_is_found_by_name_or_path(keep, operator, home, tmp_path):
    mine = "\ufeff# $SOUL_NAME\r\n\r\nAnswers tickets.\r\n"
    write_files(home / "templates", {"coder/SOUL.md": mine, "coder/TOOLS.md": "Use $HOME.\n"})
    write_files(home / "templates", {"broken/SOUL.md": b"caf\xe9", "empty/readme.txt": ""})
    listed = {found.name: found for found in templates(keep)}
    assert (listed["coder"].description, "Coder" in listed) == ("Answers tickets.", False)
    assert "not UTF-8" in listed["broken"].problem
    assert "not a template" in listed["empty"].problem
    by_path = Wanted(str(home / "templates/coder"), "Kit", str(tmp_path / "kit"))
    create(operator, plan_soul(keep, by_path))
    assert text_of(tmp_path / "kit/SOUL.md") == mine.replace("$SOUL_NAME", "Kit")
    assert text_of(tmp_path / "kit/TOOLS.md") == "Use $HOME.\n"


def test_a_template_never_replaces_a_file(keep, operator, tmp_path):
    taken = write_files(tmp_path / "taken", {"soul.md": SOUL})
    with pytest.raises(BadInput, match="already has a soul"):
        plan_soul(keep, Wanted("coder", dir=str(taken)))
    project = write_files(tmp_path / "project", {"IDENTITY.md": "Mine.\n", "AGENTS.md": "Ours.\n"})
    (created,) = create(operator, plan_soul(keep, Wanted("coder", dir=str(project))))
    assert sorted(created.files) == ["AGENTS.md", "IDENTITY.md", "SOUL.md"]
    assert text_of(project / "IDENTITY.md") == "Mine.\n"
    assert "IDENTITY.md was kept" in created.warnings[0]


def test_a_fleet_can_coach_and_review_at_once(keep, operator, tmp_path):
    ada, _, reviewer = create_fleet(operator, tmp_path, "\ufeff" + FLEET.replace("\n", "\r\n"))
    assert "You are Coder" in text_of(tmp_path / "agents/coder/SOUL.md")
    assert {member.fleet for member in fleets.members(keep)} == {"platform"}
    filed = coach(tokens.authenticate(keep, ada.token), "Coder", "Date reports.", reason="Asked")
    assert reviewer.id in filed.reviewers
    vote = reviews.review(
        tokens.authenticate(keep, reviewer.token), filed.id, approve=True, confidence=1
    )
    assert len(vote.reviews) == 1


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('template = "wizard"', "no template called 'wizard'"),
        ('template = "coder"', "two souls called Coder"),
        ('template = "tester"\ndir = "agents"', "puts two souls in"),
        ('template = "tester"\npreset = "wild"', "wild"),
        ('template = "tester"\nleed = true', "unknown field `leed`"),
        ('template = "tester"\ndir = "fleet.toml/x"', "cannot be used as a folder"),
        ('template = "tester"\nspecialization = " "', "specialization is empty"),
        ("template = ", "not valid TOML"),
    ],
)
def test_one_bad_member_means_no_fleet(keep, operator, tmp_path, last, message):
    with pytest.raises(BadInput, match=message):
        create_fleet(operator, tmp_path, f"{FLEET}\n[[souls]]\n{last}\n")
    assert overview.souls(keep) == []
    assert not (tmp_path / "agents").exists()


def test_a_fleet_needs_an_operator_and_is_not_created_twice(keep, operator, tmp_path):
    text = FLEET.replace("dir =", "specialization =")
    with pytest.raises(NotAuthorized):
        create_fleet(keep, tmp_path, text)
    create_fleet(operator, tmp_path, text)
    with pytest.raises(Conflict, match="already has a soul called Ada"):
        create_fleet(operator, tmp_path, text)
    assert len(overview.souls(keep)) == 3


def test_the_commands_run_twice_in_a_row(operator, shell, tmp_path):
    assert "Cyborg" in shell("template", "list").stdout
    assert "## Working style" in shell("template", "show", "arrow").stdout
    first = shell.json("create", "--template", "arrow", "--name", "Aria", operator=True)
    assert "by its id" in shell("create", "--template", "arrow", "--name", "Aria").stderr
    assert "You are Aria" in shell("prompt", first["id"]).stdout
    shell("create", status=2)
    write_files(tmp_path, {"fleet.toml": FLEET})
    assert len(shell.json("create", "--fleet", "fleet.toml", operator=True)["souls"]) == 3
    shell("verify")
