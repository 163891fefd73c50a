"""A soul's attachment to one user: it grows ever more slowly, and fades at a steady rate."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.memory.access import BONDED_FROM
from soulkeep.memory.entry import SomaticMarker
from soulkeep.memory.prose import tokens, word_set
from soulkeep.memory.psyche.mood import NEUTRAL_WITHIN

FULL = 100.0
DECAY_PER_DAY = 0.25

_SELF = word_set("i i'm i've i'd me my we our")
_OTHER = word_set("you you're your youre u ur yourself")
# Name-calling that uses no unpleasant word, so that appraisal misses it.
_SLIGHTS = word_set("clown garbage trash junk joke rubbish waste incompetent shut")


class Bond(Struct, frozen=True):
    strength: float = 50.0
    interaction_count: int = 0
    last_interaction: datetime | None = None

    def strength_at(self, now: datetime) -> float:
        """Absence alone never costs a user the right to their own bonded memories."""
        idle = max(0, (now - (self.last_interaction or now)) / timedelta(days=1))
        return max(self.strength - DECAY_PER_DAY * idle, min(self.strength, BONDED_FROM))

    def as_of(self, now: datetime) -> "Bond":
        """For showing. The stored bond keeps the strength that it had at the last interaction."""
        return replace(self, strength=self.strength_at(now))

    def after(self, warmth: float, at: datetime) -> "Bond":
        strength = self.strength_at(at)
        strength += warmth * (FULL - strength) / FULL if warmth > 0 else warmth
        latest = max(at, self.last_interaction or at)
        return Bond(min(FULL, max(0, strength)), self.interaction_count + 1, latest)


def warmth_of(said: str, feeling: SomaticMarker) -> float:
    """What a message does to the bond. Hostility costs; a user's own troubles do not."""
    words = {token.lower() for token in tokens(said)}
    addressed = bool(words & _OTHER)
    if feeling.valence >= 0 and not (words & _SLIGHTS and addressed):
        return 1 + feeling.valence
    if not addressed and words & _SELF:
        return 0
    if feeling.valence < -NEUTRAL_WITHIN or words & _SLIGHTS:
        return -max(0.5, -feeling.valence)
    return 0 if addressed else 1 + feeling.valence
