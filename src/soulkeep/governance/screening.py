"""What a soul's models are asked about a proposal, and what they said."""

from msgspec import Struct

from soulkeep.identity.text import sha256


class Question(Struct, frozen=True):
    directives: tuple[str, ...]
    invariants: tuple[str, ...]
    notes: bool = False
    """Whether the text is only an agent's notes, which no host loads as instructions."""

    @property
    def digest(self) -> str:
        return sha256("\0".join((*self.directives, "", *self.invariants)))[:16]


class Screening(Struct, frozen=True, omit_defaults=True):
    """It is kept with the proposal, so that deciding again needs no model."""

    question: str
    """The digest of what was asked. The answer holds for nothing else."""
    findings: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
