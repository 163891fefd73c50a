"""The structured form of a soul: YAML as the whole file, as front matter or in a fence."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.errors import BadInput
from soulkeep.identity.layers import Layer, highest
from soulkeep.identity.passage import Form, Passage, passage_at
from soulkeep.identity.text import require_file_text

MAX_DEPTH = 16

_LAYERS = {
    ("invariants",): Layer.INVARIANT,
    ("governance_metadata",): Layer.INVARIANT,
    ("identity",): Layer.IDENTITY,
    ("personality_traits",): Layer.TRAIT,
    ("derived_metrics",): Layer.TRAIT,
    ("values",): Layer.VALUE,
    ("operating_commitments",): Layer.COMMITMENT,
    ("operating_commitments", "values"): Layer.VALUE,
    ("behavioral_defaults",): Layer.BEHAVIOR,
}
_OPENING_KEY = re.compile(
    r"""["']?invariants["']? *:"""
    r"""|["']?(?:governance_metadata|identity|personality_traits|derived_metrics"""
    r"""|operating_commitments|behavioral_defaults)["']? *:\s*(?:$|[#{\[&*])"""
)


class Entry(Struct, frozen=True):
    """A value in the YAML, and where it stands in the file."""

    path: tuple[str, ...]
    start: int
    """The line of its key, or its own first line if it is a list item."""
    indent: int
    value_start: tuple[int, int]
    value_end: tuple[int, int]
    shape: str
    """`scalar`, `sequence` or `mapping`."""
    inline: bool
    """A scalar, or a collection in brackets: there are no whole lines inside it."""


class Block(Struct, frozen=True):
    """Lines `start` to `end` of the file, parsed."""

    start: int
    end: int
    data: dict[str, Any]
    entries: tuple[Entry, ...]


def is_structured(lines: list[str]) -> bool:
    return any(_OPENING_KEY.match(line) for line in lines)


def holds_invariants(lines: list[str]) -> bool:
    return any(
        re.match(r"""["']?(?:invariants|governance_metadata)["']? *:""", line) for line in lines
    )


def read_block(name: str, lines: list[str], start: int, end: int) -> Block:
    # Most souls are prose, and should not pay for importing a YAML parser.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    source = "\n" * start + "\n".join(lines[start:end]) + "\n"
    yaml = YAML(typ="safe", pure=True)
    try:
        _require_simple(name, yaml.parse(source))
        root = yaml.compose(source)
        entries = tuple(_entries(root, ()))
        data = yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise _invalid(
            name, error.problem_mark.line if error.problem_mark else start, problem
        ) from None
    except (YAMLError, ValueError, TypeError, OverflowError) as error:
        raise _invalid(name, start, str(error).partition("\n")[0]) from None
    if not isinstance(data, dict):
        raise _invalid(name, start, "expected keys and values")
    return Block(start, end, data, entries)


def passages_in(block: Block, lines: list[str]) -> list[Passage]:
    """One passage for each key or value. Comments go with whatever precedes them."""
    starts = {entry.start: entry for entry in block.entries}
    passages, path = [], tuple[str, ...]()
    line = block.start
    while line < block.end:
        end, form = line + 1, Form.PROSE
        if entry := starts.get(line):
            path, form = entry.path, Form.ENTRY if entry.inline else Form.KEY
            if entry.inline:
                last_line, last_column = entry.value_end
                end = min(block.end, max(end, last_line + (last_column > 0)))
        if lines[line].strip(" \t"):
            section = path if entry else path[:1]
            passage = passage_at(lines, line, end, form)
            passages.append(replace(passage, section=section, layer=_layer_at(section)))
        line = end
    return passages


def _layer_at(path: tuple[str, ...]) -> Layer:
    return highest(_LAYERS.get(path[:depth], Layer.BEHAVIOR) for depth in (1, 2))


def _require_simple(name: str, events: Iterator[Any]) -> None:
    depth = 0
    for event in events:
        kind = type(event).__name__
        depth += kind.endswith("StartEvent") - kind.endswith("EndEvent")
        # Through an alias, an edit in one layer could change the meaning of another.
        if kind == "AliasEvent" or getattr(event, "value", None) == "<<":
            raise _invalid(name, event.start_mark.line, "aliases and merge keys are not allowed")
        if getattr(event, "tag", None):
            raise _invalid(name, event.start_mark.line, "tags are not allowed")
        require_file_text(getattr(event, "value", ""), name)  # An escape can spell anything.
        if depth > MAX_DEPTH + 2:
            raise _invalid(name, event.start_mark.line, f"nested more than {MAX_DEPTH} deep")


def _entries(node: Any, path: tuple[str, ...]) -> Iterator[Entry]:
    if node.id == "mapping":
        children = [((*path, str(key.value)), key, value) for key, value in node.value]
    else:
        children = [(path, item, item) for item in node.value] if node.id == "sequence" else []
    for child_path, head, value in children:
        inline = value.id == "scalar" or bool(value.flow_style)
        first, last = value.start_mark, value.end_mark
        if value.id == "scalar" and not value.value and not value.style:
            first = last = head.end_mark  # The parser puts a missing value at the next token.
        yield Entry(
            child_path,
            head.start_mark.line,
            head.start_mark.column,
            (first.line, first.column),
            (last.line, last.column),
            value.id,
            inline,
        )
        if not inline:
            yield from _entries(value, child_path)


def _invalid(name: str, line: int, problem: str) -> BadInput:
    return BadInput(f"{name}, line {line + 1}: its YAML is not valid: {problem}.")
