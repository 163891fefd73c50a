"""Skills: experience earned by practice, in ten levels that each cost half as much again."""

from datetime import datetime

from msgspec import Struct

MAX_LEVEL = 10
XP_PER_PRACTICE = 10


class Skill(Struct, frozen=True):
    name: str
    last_used: datetime
    level: int = 1
    xp: int = 0

    @property
    def xp_to_next(self) -> int:
        return round(100 * 1.5 ** (self.level - 1))

    def practised(self, at: datetime) -> "Skill":
        """Each idle day costs one point of progress, once. A level is never lost."""
        xp = max(0, self.xp - max(0, (at - self.last_used).days)) + XP_PER_PRACTICE
        last_used = max(at, self.last_used)
        if xp >= self.xp_to_next and self.level < MAX_LEVEL:
            return Skill(self.name, last_used, self.level + 1, xp - self.xp_to_next)
        return Skill(self.name, last_used, self.level, min(xp, self.xp_to_next))
