"""The gate that decides which turns are worth an episode."""

from collections.abc import Iterable

from msgspec import Struct

from soulkeep.memory.entry import SomaticMarker
from soulkeep.memory.knowledge.entities import find_entities
from soulkeep.memory.psyche.echo import substance

THRESHOLD = 0.3
# Any greeting is novel the first time, so novelty counts in full only from this many terms.
SUBSTANTIAL_TERMS = 3
OVERWHELMING = 0.65

_PLEASANTRIES = frozenset(
    substance(
        "today day going ask help assist happy hear let need anything else talk soon continue"
    )
)


class Significance(Struct, frozen=True):
    novelty: float
    intensity: float
    goal_relevance: float
    richness: float

    @property
    def score(self) -> float:
        weighed = 0.3 * (self.novelty + self.richness) + 0.2 * (
            self.intensity + self.goal_relevance
        )
        return max(weighed, THRESHOLD) if self.intensity >= OVERWHELMING else weighed


def weigh(
    text: str, feeling: SomaticMarker, similar: Iterable[str], values: Iterable[str]
) -> Significance:
    """`similar` is what is already remembered that comes closest; `values` are the soul's."""
    said = set(substance(text)) - _PLEASANTRIES
    if not said:
        return Significance(0, 0, 0, 0)
    known = max((len(said.intersection(substance(other))) for other in similar), default=0)
    specifics = len(find_entities(text)) + sum(term[0].isdigit() for term in said)
    return Significance(
        novelty=(1 - known / len(said)) * min(1, len(said) / SUBSTANTIAL_TERMS),
        intensity=(feeling.arousal + abs(feeling.valence)) / 2,
        goal_relevance=min(1, sum(not said.isdisjoint(substance(value)) for value in values) / 2),
        richness=min(1, len(said) / 12 + specifics / 4),
    )
