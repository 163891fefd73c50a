import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulkeep.errors import BadInput, TooLarge
from soulkeep.hosts.setup.formats import Settings, Syntax

PATH = Path("settings")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)
TABLES = st.dictionaries(st.text("abc/\"'", max_size=4), VALUES, min_size=1, max_size=4)


@given(TABLES, VALUES, st.sampled_from([None, 2, 4, "\t"]), st.booleans())
def test_a_json_edit_adds_one_value_and_its_removal_gives_every_byte_back(
    data, value, indent, ascii_only
):
    text = json.dumps(data, indent=indent, ensure_ascii=ascii_only)
    settings = Settings(PATH, Syntax.JSON, text)
    assert settings.data == data
    settings.append(("hooks", "Stop"), value)
    assert json.loads(settings.text) == {**data, "hooks": {"Stop": [value]}}
    settings.delete(("hooks", "Stop", 0))
    assert settings.text == text


@given(TABLES, st.sampled_from([None, 2]), st.data())
def test_any_json_key_can_be_deleted(data, indent, choices):
    key = choices.draw(st.sampled_from(sorted(data)))
    settings = Settings(PATH, Syntax.JSON, json.dumps(data, indent=indent))
    settings.delete((key,))
    assert json.loads(settings.text) == {k: v for k, v in data.items() if k != key}


def test_json5_keeps_its_comments_and_its_trailing_commas():
    text = "// mine\n{\n  a: 'it\\'s', /* b */\n  plugins: {\n    n: 0x10, // sixteen\n  },\n}\n"
    settings = Settings(PATH, Syntax.JSON5, text)
    assert settings.data == {"a": "it's", "plugins": {"n": 16}}
    settings.put(("plugins", "on"), True)
    assert settings.text == text.replace("sixteen\n", 'sixteen\n    "on": true,\n')


def test_a_comma_goes_before_the_comment_on_its_line():
    settings = Settings(PATH, Syntax.COMMENTED_JSON, '{\n  "url": "http://a" // b\n}')
    settings.put(("n",), 1)
    assert settings.text == '{\n  "url": "http://a", // b\n  "n": 1\n}'


def test_yaml_outside_the_edited_setting_is_untouched():
    before = "# top\nmodel:\n    name:   'x'  # mine\n    list:\n    - on\n    none: null\n"
    after = "\n# about tools\ntools: [a,   b]\n"
    settings = Settings(PATH, Syntax.YAML, f"{before}hooks: {{}}\n{after}")
    settings.append(("hooks", "stop"), {"command": "a: b"})
    assert settings.text == f"{before}hooks:\n  stop:\n    - command: 'a: b'\n{after}"


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        (Syntax.YAML, "# only a comment\n"),
        (Syntax.YAML, "---\n# c\n"),
        (Syntax.YAML, "{}\n"),
        (Syntax.YAML, "{a: 1}\n"),
        (Syntax.YAML, "a: 1"),
        (Syntax.YAML, "---\na: 1\n...\n"),
        (Syntax.YAML, "a: |\n  # text\n\nservers:\n"),
        (Syntax.YAML, "servers:\n  b: |\n    x\n    # text\n"),
        (Syntax.TOML, "# c\n[servers.b]\nx = 1\n[other]\ny = 2\n[servers.c]\nx = 1"),
        (Syntax.TOML, "servers = { b = { x = 1 } }\n"),
        (Syntax.TOML, "servers.b.x = 1\n"),
        (Syntax.JSON5, "// only a comment"),
        (Syntax.JSON5, "{ // c\n}"),
        (Syntax.JSON, ""),
    ],
)
def test_every_layout_takes_a_table_and_gives_it_up(syntax, text):
    settings = Settings(PATH, syntax, text)
    data, ours = settings.data, {"args": ["a b"], "env": {"K": "v"}}
    settings.put(("servers", "ours"), ours)
    assert settings.data == {**data, "servers": {**(data.get("servers") or {}), "ours": ours}}
    settings.delete(("servers", "ours"))
    assert settings.data == {key: value for key, value in data.items() if value}


@pytest.mark.parametrize(
    ("syntax", "text"),
    [(Syntax.JSON, '{\n  "a": 1\n}\n'), (Syntax.YAML, "a: 1\n"), (Syntax.TOML, "a = 1\n")],
)
def test_a_bom_and_crlf_are_kept(syntax, text):
    clean = Settings(PATH, syntax, text)
    windows = Settings(PATH, syntax, "\ufeff" + text.replace("\n", "\r\n"))
    for settings in (clean, windows):
        settings.put(("b", "c"), 2)
    assert windows.text == "\ufeff" + clean.text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("syntax", "text", "cause"),
    [
        (Syntax.JSON, '{\n"a": 1,\n}', "line [23]"),
        (Syntax.JSON, "// c\n{}", "line 1"),
        (Syntax.JSON, "[]", "table"),
        (Syntax.JSON, "null", "one object"),
        (Syntax.COMMENTED_JSON, "/*\n*/{a: 1}", "line 2"),
        (Syntax.JSON5, "{a: 1\n b: 2}", "line 2"),
        (Syntax.JSON5, "{a: 'open}", "closing quote"),
        (Syntax.YAML, "a: [\nb: }", "line 2"),
        (Syntax.TOML, "a = \n", "line 1"),
    ],
)
def test_a_file_that_its_host_could_not_read_is_refused_with_the_cause(syntax, text, cause):
    with pytest.raises(BadInput, match=f"settings .*{cause}"):
        Settings(PATH, syntax, text)


def test_a_setting_of_the_wrong_kind_is_not_replaced():
    with pytest.raises(BadInput, match="`hooks` is not a table"):
        Settings(PATH, Syntax.JSON, '{"hooks": []}').append(("hooks", "Stop"), 1)


def test_deep_nesting_is_refused():
    with pytest.raises(TooLarge):
        Settings(PATH, Syntax.JSON5, "[" * 100_000)
