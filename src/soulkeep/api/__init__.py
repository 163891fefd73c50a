"""Soulkeep for Python programs."""

from soulkeep.api.affect import appraise
from soulkeep.api.factory import SoulFactory
from soulkeep.api.soul import Soul
from soulkeep.memory.interaction import Interaction

__all__ = ["Interaction", "Soul", "SoulFactory", "appraise"]
