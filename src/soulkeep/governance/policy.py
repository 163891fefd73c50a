"""Policy is data: what an agent's change needs in each layer, and how often one may apply."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from soulkeep.governance.budgets import DriftBudget, Evolution, Mode
from soulkeep.identity.files import FileKind, kind_of
from soulkeep.identity.layers import Layer

Count = Annotated[int, Meta(ge=0, le=1_000_000)]
Limit = Count | Literal["unlimited"]
Share = Annotated[float, Meta(ge=0, le=1)]
Hours = Annotated[float, Meta(gt=0, le=24 * 365)]
OutsideEdits = Literal["restore", "alert"]


class Needs(StrEnum):
    NOTHING = "nothing"
    PEERS_OR_HUMAN = "peers_or_human"
    PEERS_AND_HUMAN = "peers_and_human"
    HUMAN = "human"
    FROZEN = "frozen"


class _Settings(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Rule(_Settings, frozen=True):
    examples: Count = 0
    needs: Needs = Needs.HUMAN


class Rules(_Settings, frozen=True):
    """Invariants have no rule: no policy lets an agent change one."""

    identity: Rule = Rule(10, Needs.PEERS_AND_HUMAN)
    trait: Rule = Rule(5, Needs.PEERS_AND_HUMAN)
    value: Rule = Rule(5, Needs.PEERS_AND_HUMAN)
    commitment: Rule = Rule(5, Needs.PEERS_AND_HUMAN)
    behavior: Rule = Rule(5, Needs.PEERS_OR_HUMAN)
    desire: Rule = Rule(0, Needs.HUMAN)
    belief: Rule = Rule(1, Needs.NOTHING)
    goal: Rule = Rule(0, Needs.NOTHING)
    notes: Rule = Rule(0, Needs.NOTHING)


class EvidenceRule(_Settings, frozen=True):
    contexts: Count = 3
    success_rate: Share = 0.7


class PeerRule(_Settings, frozen=True):
    reviewers: Annotated[int, Meta(ge=1, le=100)] = 2
    hours: Hours = 48
    confidence: Share = 0.5


class Rate(_Settings, frozen=True):
    hour: Limit = "unlimited"
    week: Limit = 1
    month: Limit = 4
    year: Limit = 12

    @property
    def windows(self) -> list[tuple[str, timedelta, int]]:
        """The name, length and allowance of each window that has a limit."""
        spans = (
            ("hour", timedelta(hours=1), self.hour),
            ("week", timedelta(days=7), self.week),
            ("month", timedelta(days=30), self.month),
            ("year", timedelta(days=365), self.year),
        )
        return [(name, span, limit) for name, span, limit in spans if limit != "unlimited"]


class Usage(Struct, frozen=True):
    """How much of a budget has gone."""

    day: int = 0
    session: int | None = None
    """None outside an agent session."""


class Budget(_Settings, frozen=True):
    session: Count
    day: Count

    def exceeded_by(self, usage: Usage, what: str) -> list[str]:
        spans = (("session", usage.session, self.session), ("day", usage.day, self.day))
        return [
            f"the agent's budget of {limit} {what} per {span} is used up"
            for span, used, limit in spans
            if used is not None and used >= limit
        ]


class Size(_Settings, frozen=True):
    tokens: Count = 800
    growth: Annotated[float, Meta(ge=0, le=100)] = 0.25

    def budget(self, adopted_tokens: int) -> int:
        return max(self.tokens, int(adopted_tokens * (1 + self.growth)))


class DriftRule(_Settings, frozen=True):
    text: Share = 0.3
    trait: Share = 0.3
    response: Literal["human", "alert"] = "human"


class ObservationRule(_Settings, frozen=True):
    hours: Hours = 24
    alpha: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    baseline_outcomes: Annotated[int, Meta(ge=5, le=10_000)] = 200
    confirm_after: Annotated[int, Meta(ge=1)] = 20


class Policy(_Settings, frozen=True):
    preset: str = "governed"
    layers: Rules = Rules()
    evidence: EvidenceRule = EvidenceRule()
    peers: PeerRule = PeerRule()
    rate: Rate = Rate()
    proposals: Budget = Budget(session=20, day=100)
    claims: Budget = Budget(session=100, day=500)
    size: Size = Size()
    drift: DriftRule = DriftRule()
    traits: Evolution = Evolution()
    values: Evolution = Evolution()
    beliefs: DriftBudget = DriftBudget(change=2, session=4, week=10, month=20)
    """Confidence gained and lost, over all beliefs together."""
    observation: ObservationRule = ObservationRule()
    notes_files: tuple[str, ...] = ()
    """Instruction files to treat as notes."""
    outside_edits: dict[str, OutsideEdits] = {}
    """By file. Others are restored, except for instruction files that git tracks."""

    def __post_init__(self) -> None:
        if self.traits.mode is Mode.EARNED:
            raise ValueError("only values can be earned")

    def rule(self, layer: Layer) -> Rule:
        evolves = layer in (Layer.TRAIT, Layer.VALUE)
        if layer is Layer.INVARIANT or (evolves and self.evolution(layer).mode is Mode.DISABLED):
            return Rule(0, Needs.FROZEN)
        rule: Rule = getattr(self.layers, layer)
        return rule

    def evolution(self, layer: Layer) -> Evolution:
        return {Layer.TRAIT: self.traits, Layer.VALUE: self.values}[layer]

    def is_notes(self, path: str) -> bool:
        kind, listed = kind_of(path), path.lower() in map(str.lower, self.notes_files)
        return kind is FileKind.NOTES or (kind is FileKind.INSTRUCTIONS and listed)


_FROZEN = Rule(0, Needs.FROZEN)

PRESETS = {
    "governed": Policy(),
    "frozen": Policy(
        preset="frozen",
        layers=Rules(
            identity=_FROZEN, trait=_FROZEN, value=_FROZEN, commitment=_FROZEN, behavior=_FROZEN
        ),
    ),
    "swarm": Policy(
        preset="swarm",
        layers=Rules(behavior=Rule(0, Needs.NOTHING)),
        rate=Rate(hour=10, week="unlimited", month="unlimited", year="unlimited"),
        proposals=Budget(session=100, day=500),
        drift=DriftRule(response="alert"),
        notes_files=("CLAUDE.md",),
    ),
}
