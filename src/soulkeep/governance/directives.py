"""Directives: a soul's lines of behavior, each with a source and a confidence."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from soulkeep.governance.proposal import Source
from soulkeep.identity.alignment import conform
from soulkeep.identity.text import lines_of

LOW_CONFIDENCE = 0.5
GRACE = timedelta(days=14)
MAX_REPEATS = 10
"""Confidence is all but 1 by then, so further repeats are not worth a write."""

_OWN_IDEA = 0.3
_AT_FIRST = {Source.COACHING: 0.7, Source.REFLECTION: 0.5}
# The share of the remaining doubt that each leaves. A confirmation shows only that no harm came.
_AFTER_REPEAT, _AFTER_CONFIRMATION = 0.7, 0.8


class Directive(Struct, frozen=True, kw_only=True):
    file: str
    line: int
    last_line: int
    section: tuple[str, ...]
    text: str
    confidence: float
    source: Source
    author: str
    human: bool
    """A human wrote some of it, or it was there at adoption."""
    version: int
    since: datetime
    repeats: int

    def is_stale(self, now: datetime) -> bool:
        return self.confidence < LOW_CONFIDENCE and now - self.since > GRACE


def confidence(source: Source, repeats: int, *, human: bool, confirmed: bool) -> float:
    if human:
        return 1.0
    doubt = (1 - _AT_FIRST.get(source, _OWN_IDEA)) * _AFTER_REPEAT**repeats
    return round(1 - doubt * (_AFTER_CONFIRMATION if confirmed else 1), 2)


def weakest_first(directives: Iterable[Directive]) -> list[Directive]:
    return sorted(directives, key=lambda found: (found.confidence, found.version, found.line))


def without(text: str, directives: Iterable[Directive]) -> str:
    """The file's text, less these directives. Every other byte stays."""
    return without_lines(text, {n for d in directives for n in range(d.line, d.last_line + 1)})


def without_lines(text: str, dropped: Collection[int]) -> str:
    kept = [line for number, line in enumerate(lines_of(text), 1) if number not in dropped]
    return conform("\n".join(kept) + "\n" * text.endswith(("\n", "\r")), like=text)
