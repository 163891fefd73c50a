"""A unified diff as the rows of a table."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

from msgspec import Struct

from soulkeep.identity.alignment import hunks

_HUNK = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")
_WORD = re.compile(r"\w+|\W")
_KINDS = {" ": "same", "-": "removed", "+": "added"}
_LONGEST_COMPARED = 5_000


class Row(Struct):
    kind: str
    """`same`, `removed` or `added` for a line of the file. Otherwise `file`, `gap` or `remark`."""
    text: str = ""
    line: int | None = None
    marked: frozenset[int] = frozenset()
    """Where a reworded line differs from its other side."""


def rows(diff: str) -> list[Row]:
    found = list(_parsed(iter(diff.split("\n"))))
    runs = [list(run) for _, run in groupby(found, lambda row: row.kind)]
    for old, new in pairwise(runs):
        if (old[0].kind, new[0].kind, len(old)) == ("removed", "added", len(new)):
            for pair in zip(old, new, strict=True):
                _mark_words(*pair)
    return found


def _parsed(lines: Iterator[str]) -> Iterator[Row]:
    """Hunks are read by their counts, so that no line of a file can pose as a header."""
    is_first_hunk = True
    for line in lines:
        if line.startswith("--- "):
            yield Row("file", _title(line[4:], next(lines, "")[4:]))
            is_first_hunk = True
        elif hunk := _HUNK.fullmatch(line):
            if not is_first_hunk:
                yield Row("gap")
            is_first_hunk = False
            yield from _hunk(lines, *map(int, hunk.groups()))
        elif line:
            yield Row("remark", line.removeprefix("\\ "))


def _title(before: str, after: str) -> str:
    if after == "/dev/null":
        return f"{before[2:]} (deleted)"
    return after[2:] + " (new)" * (before == "/dev/null")


def _hunk(lines: Iterator[str], old: int, olds: int, new: int, news: int) -> Iterator[Row]:
    end = old + olds, new + news
    while (old, new) != end:
        line = next(lines)
        yield Row(_KINDS[line[0]], line[1:], old if line[0] == "-" else new)
        old, new = old + (line[0] != "+"), new + (line[0] != "-")


def _mark_words(old: Row, new: Row) -> None:
    if len(old.text) + len(new.text) > _LONGEST_COMPARED:
        return
    sides = [_WORD.findall(row.text) for row in (old, new)]
    was, now = ([0, *accumulate(map(len, words))] for words in sides)
    changes = hunks(*sides)
    old.marked = frozenset(n for c in changes for n in range(was[c.start], was[c.end]))
    new.marked = frozenset(n for c in changes for n in range(now[c.new_start], now[c.new_end]))
