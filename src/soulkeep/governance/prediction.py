"""Predicting a task's outcome from earlier ones in the same context.

Observation's prediction signal is how often an expected success came true. A success that nobody
expected is not scored: if it were, a change that repairs a failing context would be rolled back.
"""

from collections.abc import Sequence

from soulkeep.governance.evidence import Outcome
from soulkeep.governance.observation import baseline_of

HISTORY = 200
"""How many of the soul's latest outcomes a prediction may draw on."""

_PER_CONTEXT = 30
_EXPECTED_FAILURES = 0.1


def expects_success(newest_first: Sequence[Outcome], context: str) -> bool | None:
    """None where the context is too new to say."""
    alike = [past for past in newest_first if past.context.casefold() == context.casefold()]
    tally = baseline_of(alike, _PER_CONTEXT)
    return None if tally is None else tally.successes > tally.failures


def scored(newest_first: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes that make up the signal's baseline.

    While success is expected nearly everywhere, the signal would only repeat completion, and take
    half of its alpha. So it has a baseline only where the contexts differ.
    """
    doubted = sum(past.count for past in newest_first if past.expected is False)
    if doubted < _EXPECTED_FAILURES * sum(past.count for past in newest_first):
        return []
    return [past for past in newest_first if past.expected]
