"""Finding patterns in outcomes: a tagged behavior that keeps working or failing, or a correction
that keeps being made.

Only a host's and an operator's outcomes make a pattern. What the agent claims, and what came from
outside, is counted and never read, so no summary can lend it a trust that it lacks.
"""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from soulkeep.governance.evidence import Evidence, Outcome, weigh
from soulkeep.governance.policy import EvidenceRule
from soulkeep.service.growth.gist import covers, gist, mark_of

MIN_TASKS = 5
MIN_CORRECTIONS = 3

_PROTEST = re.compile(r"\A(?:(?:no|again)[,:!.] *)+", re.IGNORECASE)
_SLUG_JOINS = re.compile(r"[-_]+")


class Kind(StrEnum):
    CORRECTION = "correction"
    HABIT = "habit"
    PITFALL = "pitfall"


class Pattern(Struct, frozen=True):
    kind: Kind
    subject: str
    """The tag, or the correction's words."""
    evidence: Evidence
    examples: list[Outcome]
    """Newest first."""

    @property
    def mark(self) -> str:
        return f"{self.kind}.{mark_of(self.subject)}"

    @property
    def directive(self) -> str:
        """The lesson in the words at hand, for a soul with no engine."""
        words = _PROTEST.sub("", self.subject) or self.subject
        if self.kind is not Kind.CORRECTION and " " not in words:
            words = _SLUG_JOINS.sub(" ", words).strip()
        if self.kind is Kind.PITFALL:
            words = f"Avoid this: {words}"
        # A correction may open with a command's name, whose case matters.
        opening = words[:1] if self.kind is Kind.CORRECTION else words[:1].upper()
        return opening + words[1:] + "." * (words[-1:].isalnum() and words.isascii())

    @property
    def reason(self) -> str:
        found = self.evidence
        where = f", in {found.contexts} contexts" if found.contexts > 1 else ""
        if self.kind is Kind.CORRECTION:
            return f"The agent was corrected on this {found.examples} times{where}."
        return (
            f"{found.success_rate:.0%} of {found.examples} tasks done this way succeeded{where} "
            f"(frequency {found.frequency:.0%}, consistency {found.consistency:.0%})."
        )


def patterns_in(
    outcomes: Sequence[Outcome], recent: Sequence[Outcome], rule: EvidenceRule
) -> list[Pattern]:
    """Corrections first, then the best supported. `recent` is the work to compare a tag with."""
    trusted = sorted((found for found in outcomes if found.trusted), key=lambda o: -o.seq)
    found = [*_corrections(trusted, recent), *_behaviors(trusted, recent, rule)]
    return sorted(found, key=lambda p: (p.kind is not Kind.CORRECTION, -p.evidence.examples))


def _corrections(outcomes: list[Outcome], recent: Sequence[Outcome]) -> Iterator[Pattern]:
    groups: list[list[Outcome]] = []
    corrections = (found for found in outcomes if found.correction and gist(found.note))
    for correction in sorted(corrections, key=lambda found: -len(gist(found.note))):
        if group := next((g for g in groups if _belongs_with(correction, g[0])), None):
            group.append(correction)
        else:
            groups.append([correction])
    for group in groups:
        evidence = weigh(group, recent, chosen=True)
        if evidence.examples >= MIN_CORRECTIONS:
            group.sort(key=lambda found: -found.seq)
            yield Pattern(Kind.CORRECTION, _usual_wording(group), evidence, group)


def _belongs_with(correction: Outcome, fullest: Outcome) -> bool:
    same_tag = bool(correction.tag) and correction.tag == fullest.tag
    return same_tag or covers(fullest.note, correction.note)


def _usual_wording(corrections: list[Outcome]) -> str:
    """Of equally common wordings, the latest."""
    notes = [found.note for found in corrections]
    gists = list(map(gist, notes))
    return max(notes, key=lambda note: gists.count(gist(note)))


def _behaviors(
    outcomes: list[Outcome], recent: Sequence[Outcome], rule: EvidenceRule
) -> Iterator[Pattern]:
    tasks = [found for found in outcomes if not found.correction]
    for tag in dict.fromkeys(task.tag for task in tasks if gist(task.tag)):
        examples = [task for task in tasks if task.tag == tag]
        evidence = weigh(examples, recent)
        if evidence.examples < MIN_TASKS or evidence.contexts < rule.contexts:
            continue
        rest = weigh([o for o in recent if o.tag != tag and not o.correction], recent)
        lead = evidence.success_rate - rest.success_rate if rest.examples >= MIN_TASKS else None
        if evidence.success_rate >= rule.success_rate and (lead is None or lead >= 0):
            yield Pattern(Kind.HABIT, tag, evidence, examples)
        elif 1 - evidence.success_rate >= rule.success_rate and (lead is None or lead < 0):
            yield Pattern(Kind.PITFALL, tag, evidence, examples)
