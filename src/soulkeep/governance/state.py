"""Everything that a decision may know about a soul, as plain values."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from soulkeep.governance.budgets import Account, Spent
from soulkeep.governance.drift import Drift
from soulkeep.governance.evidence import Evidence
from soulkeep.governance.policy import Policy, Usage
from soulkeep.governance.versions import Version
from soulkeep.identity.document import Document, parse


class SoulState(Struct, frozen=True, kw_only=True):
    head: Version
    texts: Mapping[str, str]
    """By SHA-256: the head's files, the baseline's, and all that the proposal refers to."""
    baseline: Mapping[str, str] = {}
    """The SHA-256 of each file at the baseline."""
    drift: Drift = Drift()
    pins: Mapping[str, tuple[str, ...]] = {}
    adopted_tokens: int = 0
    operator: str | None = None
    recent: tuple[Version, ...] = ()
    """The latest changes above notes, for telling a circular edit."""
    counted_at: tuple[datetime, ...] = ()
    """When the changes that count towards the rate applied, newest first."""
    spent: Mapping[Account, Spent] = {}
    """Of the drift budgets, with the proposal's session as the session."""
    evidence: Evidence = Evidence()
    peers: frozenset[str] = frozenset()
    """The proposal's reviewers and voters who are eligible now."""
    usage: Usage | None = None
    """None once a proposal has been filed: it is charged only once."""

    def text(self, sha256: str | None) -> str | None:
        return None if sha256 is None else self.texts[sha256]

    def document(self, path: str, text: str | None, policy: Policy) -> Document:
        pins = self.pins.get(path, ())
        return parse(path, text or "", pins, as_notes=policy.is_notes(path))
