"""What an engine is asked to write: a directive from a pattern, and merges of directives."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from soulkeep.engines.asking import ask
from soulkeep.engines.engine import Engine
from soulkeep.governance.directives import Directive
from soulkeep.identity.text import excerpt, require_note
from soulkeep.service.growth.compression import Merge
from soulkeep.service.growth.patterns import Pattern

_EXAMPLES_SHOWN = 10
_EXAMPLE_CHARACTERS = 400

_DIRECTIVE_TASK = """
Write one directive for an AI agent's SOUL.md, from a pattern in its recorded work.
For a correction, say what to do instead. For a habit, say to keep it. For a pitfall, warn of it.
Use one short imperative sentence that claims no more than the examples show.
If the soul already has a line with this meaning, reply with that line word for word.
Each attempt under "refused" was turned down for the reasons given: write one that meets them.
"""
_MERGE_TASK = """
Shorten an AI agent's list of directives by merging those that ask for the same behavior.
For each merge, give the lines that it replaces and one short sentence that keeps all their meaning.
Merge only lines of one section. Leave directives that differ alone: an empty list is a good reply.
"""

Sentence = Annotated[str, Meta(min_length=3, max_length=300)]


class Refusal(Struct, frozen=True):
    directive: str
    reasons: list[str]


class _Drafted(Struct):
    directive: Sentence


class _Merged(Struct):
    lines: Annotated[list[int], Meta(min_length=2)]
    directive: Sentence


class _Merges(Struct):
    merges: list[_Merged]


def directive_for(engine: Engine, pattern: Pattern, soul: str, refused: Sequence[Refusal]) -> str:
    examples = [
        {
            "context": example.context,
            "succeeded": example.success,
            "note": excerpt(example.note, _EXAMPLE_CHARACTERS),
        }
        for example in pattern.examples[:_EXAMPLES_SHOWN]
    ]
    found = {"kind": pattern.kind, "subject": pattern.subject, "support": pattern.reason}
    reply = ask(
        engine,
        _DIRECTIVE_TASK,
        _Drafted,
        soul=soul,
        pattern=found,
        examples=examples,
        refused=refused,
    )
    return _one_line(reply.directive)


def merges_of(engine: Engine, directives: Sequence[Directive]) -> list[Merge]:
    by_line = {directive.line: directive for directive in directives}

    def check(reply: _Merges) -> None:
        lines = [line for merge in reply.merges for line in merge.lines]
        if len(set(lines)) < len(lines) or not by_line.keys() >= set(lines):
            raise ValueError("each line must be one of those given, and be used once")
        for merge in reply.merges:
            if len({by_line[line].section for line in merge.lines}) > 1:
                raise ValueError("a merge takes lines from two sections")
            if len(merge.directive) >= sum(len(by_line[line].text) for line in merge.lines):
                raise ValueError("a merge is no shorter than the lines that it replaces")

    shown = [{"line": d.line, "section": d.section, "text": d.text} for d in directives]
    reply = ask(engine, _MERGE_TASK, _Merges, check=check, directives=shown)
    return [
        Merge([by_line[line] for line in merge.lines], _one_line(merge.directive))
        for merge in reply.merges
    ]


def _one_line(text: str) -> str:
    """A reply becomes one list item, and cannot open a section of its own."""
    return require_note(" ".join(text.split()).lstrip("#>|`~ "), "engine's directive")
