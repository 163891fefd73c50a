"""The `*** Begin Patch` format that Codex, Cursor, Hermes and OpenClaw edit files with."""

import re
from typing import NamedTuple

from soulkeep.errors import BadInput

# As loose as the loosest host, since a header that we miss is a write that we miss.
_HEADER = r"\s*\*\*\*\s*(Add|Update|Delete|Move)\s+(File|to):(.*)"


class Operation(NamedTuple):
    verb: str
    path: str
    lines: list[str]
    moved_to: str = ""

    def apply(self, text: str) -> str:
        if self.verb == "Add":
            return "".join(f"{line[1:]}\n" for line in self.lines if line.startswith("+"))
        lines = text.removesuffix("\n").split("\n") if text else []
        position = 0
        for hunk in _hunks(self.lines):
            position = _apply_hunk(hunk, lines, position)
        return "".join(f"{line}\n" for line in lines)


class _Hunk(NamedTuple):
    anchor: str
    lines: list[str]


def parse(patch: str) -> list[Operation]:
    operations: list[Operation] = []
    body: list[str] = []
    for line in re.split(r"\r?\n", patch):
        header = re.match(_HEADER, line)
        if not header:
            if line.strip() == "*** End Patch":
                body = []
            else:
                body.append(line)
            continue
        verb, noun, path = header[1], header[2], header[3].strip()
        if noun == "to" and operations:
            operations[-1] = operations[-1]._replace(moved_to=path)
            continue
        path, _, moved_to = path.partition("->") if verb == "Move" else (path, "", "")
        body = []
        operations.append(Operation(verb, path.strip(), body, moved_to.strip()))
    return operations


def _hunks(lines: list[str]) -> list[_Hunk]:
    hunks = [_Hunk("", [])]
    for line in lines:
        if line.startswith("@@"):
            hunks.append(_Hunk(line.strip("@ "), []))
        else:
            hunks[-1].lines.append(line)
    for hunk in hunks:
        while hunk.lines and not hunk.lines[-1]:  # a gap before the next header, not context
            hunk.lines.pop()
    return hunks


def _apply_hunk(hunk: _Hunk, lines: list[str], position: int) -> int:
    """Change `lines` at or after `position`, and return where the next hunk may start."""
    if hunk.anchor:
        # Some hosts take the anchor for a line and others for a hint, so it need not be found.
        found = (at for at in range(position, len(lines)) if hunk.anchor in lines[at])
        position = next(found, position)
    steps = [(line[:1], line[1:]) for line in hunk.lines if not line.startswith("***")]
    if not steps:
        return position
    old = [text for mark, text in steps if mark != "+"]
    if not old or "*** End of File" in hunk.lines:
        position = max(position, len(lines) - len(old))
    at = _find(old, lines, position)
    for mark, text in steps:
        if mark == "-":
            del lines[at]
            continue
        if mark == "+":
            lines.insert(at, text)
        at += 1
    return at


def _find(wanted: list[str], lines: list[str], start: int) -> int:
    for tidy in (str, str.rstrip, str.strip):
        needle, haystack = list(map(tidy, wanted)), list(map(tidy, lines))
        for at in range(start, len(lines) - len(needle) + 1):
            if haystack[at : at + len(needle)] == needle:
                return at
    raise BadInput("The patch does not fit the file.")
