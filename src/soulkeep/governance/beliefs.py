"""Revising beliefs in the manner of Alchourrón, Gärdenfors and Makinson.

A belief's confidence is its entrenchment. Beliefs that conflict are never held together, the least
entrenched gives way, and nothing else changes.
"""

import re
from collections.abc import Collection, Mapping

from soulkeep.identity.text import squeeze
from soulkeep.identity.words import words_of

FLOOR = 0.1
"""Below this confidence, a belief is retracted."""
DEFAULT_STRENGTH = 0.5

_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))
_NEGATIONS = frozenset({"not", "never", "no"})
_AUXILIARIES = frozenset({"do", "does"})


def revise(
    held: Mapping[str, float],
    statement: str,
    *,
    supports: bool,
    strength: float,
    contradicts: Collection[str] = (),
) -> dict[str, float]:
    """The beliefs that the evidence changes, each with its new confidence, or 0 if retracted."""
    statement = next((b for b in held if squeeze(b) == squeeze(statement)), statement)
    was = held.get(statement, 0)
    if supports:
        named = set(map(squeeze, contradicts))
        rivals = {
            belief: confidence
            for belief, confidence in held.items()
            if belief != statement and (squeeze(belief) in named or denies(belief, statement))
        }
        revised = _contest(statement, _settled(was + (1 - was) * strength), rivals, strength)
    else:
        revised = {statement: _settled(was * (1 - strength))}
    return {belief: now for belief, now in revised.items() if now != held.get(belief, 0)}


def denies(one: str, other: str) -> bool:
    """Whether two English statements have the same words, and just one of them is negated."""
    (words, negated), (others, also_negated) = _polarity(one), _polarity(other)
    return words == others and negated != also_negated


def _contest(
    statement: str, confidence: float, rivals: Mapping[str, float], strength: float
) -> dict[str, float]:
    stronger = {belief: held for belief, held in rivals.items() if held >= confidence}
    if not stronger:
        return {statement: confidence, **dict.fromkeys(rivals, 0.0)}
    # Evidence that loses still wears the winner down, so that enough of it prevails in the end.
    worn = {belief: _settled(held * (1 - strength / 2)) for belief, held in stronger.items()}
    return {statement: 0.0, **worn}


def _settled(confidence: float) -> float:
    return round(confidence, 3) if confidence >= FLOOR else 0.0


def _polarity(statement: str) -> tuple[list[str], bool]:
    folded = statement.casefold().replace("’", "'")
    words = words_of(_CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0]], folded))
    # "It fails" and "it does not fail" differ by an auxiliary and an ending.
    rest = [word.removesuffix("s") for word in words if word not in _NEGATIONS | _AUXILIARIES]
    return rest, sum(word in _NEGATIONS for word in words) % 2 == 1
