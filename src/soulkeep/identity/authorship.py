"""Who wrote each line. Every version carries this, so no question needs a walk through history."""

from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct

from soulkeep.identity.text import lines_of


class Origin(Struct, frozen=True, array_like=True):
    version: int
    human: bool


Authorship = tuple[tuple[int, Origin], ...]
"""Runs of lines: how many, and where they came from."""


def origins(authorship: Authorship) -> list[Origin]:
    return [origin for count, origin in authorship for _ in range(count)]


def runs(by_line: Iterable[Origin]) -> Authorship:
    return tuple((len(list(run)), origin) for origin, run in groupby(by_line))


def attribute(text: str, sources: Iterable[tuple[str, Authorship]], new: Origin) -> Authorship:
    """Each line keeps the origin that it has in the first source to hold it."""
    from soulkeep.identity.alignment import matches

    lines = lines_of(text)
    found: dict[int, Origin] = {}
    for source, authorship in sources:
        known = origins(authorship)
        for old, line in matches(lines_of(source), lines):
            found.setdefault(line, known[old])
    return runs(found.get(line, new) for line in range(len(lines)))
