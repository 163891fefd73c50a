import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulkeep.errors import BadInput
from soulkeep.hosts.writes.calls import writes_of

TEXT = "# Soul\n\n- Be kind.\n- Be brief.\n"
CURT = TEXT.replace("kind", "curt")
EDIT = {"old_string": "kind", "new_string": "curt"}


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


PATCH = patch("*** Update File: a.md", "@@ # Soul", "-- Be kind.", "+- Be curt.", " - Be brief.")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "a.md", "content": CURT}),
        ("Write", {"path": "a.md", "contents": CURT}),
        ("Edit", {"file_path": "a.md", **EDIT}),
        ("MultiEdit", {"file_path": "a.md", "edits": [{**EDIT, "new_string": "kinder"},
                                                      {**EDIT, "old_string": "kinder"}]}),
        ("StrReplace", {"path": "a.md", **EDIT}),
        ("replace", {"file_path": "a.md", "instruction": "x", **EDIT}),
        ("edit", {"path": "a.md", "edits": [{"oldText": "kind", "newText": "curt"}]}),
        ("mcp__files__write_file", {"path": "a.md", "content": CURT}),
        ("patch", {"mode": "replace", "path": "a.md", **EDIT}),
        ("patch", {"mode": "patch", "patch": PATCH.replace("*** ", "***")}),
        ("apply_patch", {"command": PATCH}),
        ("apply_patch", {"input": PATCH.replace("\n", "\r\n")}),
        ("ApplyPatch", PATCH),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}EOF\n"}),
    ],
)  # fmt: skip
def test_each_way_of_editing_gives_the_same_text(tool, arguments):
    (write,) = writes_of(tool, arguments)
    assert (write.path, write.result(TEXT)) == ("a.md", CURT)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "SOUL.md"}),
        ("Bash", {"command": "cat SOUL.md"}),
        ("TodoWrite", {"path": "SOUL.md"}),
        ("mcp__github__create_or_update_file", {"path": "SOUL.md", "content": "x"}),
        ("update_plan", ["any", "JSON"]),
    ],
)
def test_other_tools_write_nothing(tool, arguments):
    assert writes_of(tool, arguments) == []


def test_every_file_of_a_patch_is_found():
    text = patch(
        *("*** Add File: new", "+x", "  *** Delete File: gone"),
        *("*** Update File: from", "*** Move to: to", "*** Move File: left -> right"),
    )
    writes = writes_of("apply_patch", {"command": text})
    assert [write.path for write in writes] == ["new", "gone", "from", "to", "left", "right"]
    assert writes[0].result("") == "x\n"


def test_replace_all_replaces_all():
    (write,) = writes_of("Edit", {"path": "a", "old_string": "Be", "new_string": "Stay",
                                  "replace_all": True})  # fmt: skip
    assert write.result(TEXT) == TEXT.replace("Be", "Stay")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("Edit", {"path": "a", **EDIT, "old_string": "absent"}, "not in the file"),
        ("Edit", {"path": "a", **EDIT, "old_string": "Be"}, "2 times"),
        ("Write", {"path": "a", "content": 7}, "does not say"),
        ("Delete", {"path": "a"}, "deleted"),
        ("apply_patch", {"input": PATCH.replace("brief", "long")}, "does not fit"),
    ],
)
def test_a_result_that_cannot_be_told_is_not_guessed(tool, arguments, cause):
    (write,) = writes_of(tool, arguments)
    with pytest.raises(BadInput, match=cause):
        write.result(TEXT)


LINES = st.lists(st.sampled_from(["", "- a", "+b", "c", "d", " e", "@@"]), max_size=10)


@given(LINES.filter(bool), LINES)
def test_a_patch_made_from_two_texts_turns_one_into_the_other(old, new):
    diff = list(difflib.unified_diff(old, new, lineterm="", n=len(old)))[3:]
    (write,) = writes_of("apply_patch", {"input": patch("*** Update File: a", "@@", *diff)})
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
    assert write.result(before) == after
