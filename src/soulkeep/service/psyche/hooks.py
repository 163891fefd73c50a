"""Turns from a host's hooks. Until the owner turns this on, it loads and keeps nothing."""

from typing import TYPE_CHECKING

from soulkeep.memory.interaction import Interaction
from soulkeep.service.keep import Keep
from soulkeep.service.psyche.state import condition

if TYPE_CHECKING:
    from soulkeep.service.psyche.observing import Observed


def observes_hooks(keep: Keep, soul: str) -> bool:
    now = condition(keep, soul)
    return now.observes_hooks and not now.retired


def feed_turn(
    keep: Keep, soul: str, turn: Interaction, user: str | None = None
) -> "Observed | None":
    if not observes_hooks(keep, soul):
        return None
    from soulkeep.service.psyche.observing import observe

    return observe(keep, soul, turn, user=user)
