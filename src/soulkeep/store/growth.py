"""What learning remembers. None of it is ever written into a soul's files."""

from msgspec import Struct

from soulkeep.store.table import Table


class Repeats(Struct, frozen=True):
    """How often a directive has been learned again."""

    soul: str
    mark: str
    """The directive's fingerprint."""
    count: int

    @property
    def id(self) -> str:
        return f"{self.soul}.{self.mark}"


class Lesson(Struct, frozen=True, kw_only=True):
    """A pattern that reflection has acted on, so that no example is acted on twice."""

    id: str
    soul: str
    seq: int
    mark: str
    """The pattern's fingerprint."""
    examples: tuple[str, ...]
    """Outcomes' ids."""
    directive: str
    """The fingerprint of what the proposed directive says."""
    proposal: str | None
    """None if the soul said it already."""


REPEATS = Table("repeats", Repeats, "soul")
LESSONS = Table("lessons", Lesson, "soul", "seq")
