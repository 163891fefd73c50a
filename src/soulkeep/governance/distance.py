"""Measuring drift."""

from collections.abc import Iterable

from soulkeep.governance.drift import Drift
from soulkeep.identity.document import Document
from soulkeep.identity.words import distance

# Without a floor, any addition to a two-line soul would read as a new personality.
_SHORTEST_SOUL_WORDS = 50
_NEUTRAL_TRAIT = 0.5


def drift_between(files: Iterable[tuple[Document, Document]]) -> Drift:
    """Each file at the baseline and now. One by one, so a long file cannot dilute a short one."""
    text, traits = 0.0, {}
    for old, new in files:
        text = max(text, distance(_core(old), _core(new), floor=_SHORTEST_SOUL_WORDS))
        for trait in {**old.profile.traits, **new.profile.traits}:
            was, now = (side.profile.traits.get(trait, _NEUTRAL_TRAIT) for side in (old, new))
            if now != was:
                traits[trait] = round(now - was, 6)
    return Drift(round(text, 4), traits)


def _core(document: Document) -> str:
    return "\n".join(passage.text for passage in document.passages if passage.layer.is_core)
