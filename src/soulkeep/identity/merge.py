"""Three-way merge, by lines."""

from collections.abc import Iterator
from typing import NamedTuple

from soulkeep.identity.alignment import conform, hunks
from soulkeep.identity.text import lines_of, plain

OURS_MARKER = "<<<<<<< approved"
THEIRS_MARKER = ">>>>>>> proposed"


class Merged(NamedTuple):
    """Unless `clean`, the text holds both sides between markers, for a person to reconcile."""

    text: str
    clean: bool


class _Splice(NamedTuple):
    start: int
    end: int
    is_theirs: bool
    lines: list[str]


def merge(base: str, ours: str, theirs: str) -> Merged:
    """Carry the edit base → theirs over to ours, whose BOM and line ends are kept."""
    if ours == base:
        return Merged(theirs, clean=True)
    original = lines_of(base)
    splices = sorted([*_splices(original, ours, False), *_splices(original, theirs, True)])
    lines: list[str] = []
    position, clean = 0, True
    for group in _overlapping(splices):
        start, end = group[0].start, max(splice.end for splice in group)
        resolved, agreed = _resolve(original, start, end, group)
        lines += original[position:start] + resolved
        position, clean = end, clean and agreed
    lines += original[position:]
    was, mine, yours = (plain(text).endswith("\n") for text in (base, ours, theirs))
    final = "\n" if lines and (yours if mine == was else mine) else ""
    return Merged(conform("\n".join(lines) + final, like=ours), clean)


def _splices(original: list[str], edited: str, is_theirs: bool) -> Iterator[_Splice]:
    lines = lines_of(edited)
    for hunk in hunks(original, lines):
        yield _Splice(hunk.start, hunk.end, is_theirs, lines[hunk.new_start : hunk.new_end])


def _overlapping(splices: list[_Splice]) -> list[list[_Splice]]:
    """Edits that merely touch stay apart, except for two insertions at one point."""
    groups: list[list[_Splice]] = []
    reach = -1
    for splice in splices:
        same_point = groups and splice.end == groups[-1][-1].start
        if splice.start < reach or same_point:
            groups[-1].append(splice)
        else:
            groups.append([splice])
        reach = max(reach, splice.end)
    return groups


def _resolve(
    original: list[str], start: int, end: int, group: list[_Splice]
) -> tuple[list[str], bool]:
    if len(group) == 1:
        return group[0].lines, True
    ours, theirs = (
        _apply(original, start, end, [splice for splice in group if splice.is_theirs == side])
        for side in (False, True)
    )
    if ours == theirs:
        return ours, True
    if start == end:
        return _both_insertions(ours, theirs), True
    return [OURS_MARKER, *ours, "=======", *theirs, THEIRS_MARKER], False


def _apply(original: list[str], start: int, end: int, splices: list[_Splice]) -> list[str]:
    lines: list[str] = []
    for splice in splices:
        lines += original[start : splice.start] + splice.lines
        start = splice.end
    return lines + original[start:end]


def _both_insertions(ours: list[str], theirs: list[str]) -> list[str]:
    """Ours, then theirs. An opening that they share, such as a new heading, stands once."""
    shared = 0
    while shared < min(len(ours), len(theirs)) and ours[shared] == theirs[shared]:
        shared += 1
    return ours + theirs[shared if any(ours[:shared]) else 0 :]
