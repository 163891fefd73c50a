"""Which engine serves a soul. There is none until its owner asks for one."""

import os

from soulkeep.engines.choice import NONE, as_engine
from soulkeep.engines.engine import Engine, EngineChoice
from soulkeep.service.access import reading
from soulkeep.service.keep import Keep, Unit
from soulkeep.store.models import MODEL_SETTINGS, ModelSettings

ENGINE_VARIABLE = "SOULKEEP_ENGINE"


def attach(keep: Keep, soul: str, choice: EngineChoice) -> None:
    """Give the soul an engine for as long as this Keep is open. None takes it away again."""
    engine = as_engine(choice)
    with reading(keep, soul) as unit:
        keep.caches.setdefault("engines", {})[unit.soul.id] = engine


def engine_for(keep: Keep, soul: str) -> Engine | None:
    """Raises a SoulkeepError if one was asked for and cannot be made."""
    with reading(keep, soul) as unit:
        choice = chosen_engine(unit)
    return made(keep, choice)


def chosen_engine(unit: Unit) -> Engine | str | None:
    """The program's own, or else the operator's setting, or else the environment's."""
    attached: Engine | None = unit.keep.caches.get("engines", {}).get(unit.soul.id)
    choice = attached or settings_of(unit).engine or os.environ.get(ENGINE_VARIABLE, "").strip()
    return None if choice in ("", NONE) else choice


def made(keep: Keep, choice: Engine | str | None) -> Engine | None:
    """One client for each name, so that its connections are reused."""
    if not isinstance(choice, str):
        return choice
    named: dict[str, Engine | None] = keep.caches.setdefault("named engines", {})
    if choice not in named:
        named[choice] = as_engine(choice)
    return named[choice]


def settings_of(unit: Unit) -> ModelSettings:
    return unit.tx.get(MODEL_SETTINGS, unit.soul.id) or ModelSettings(unit.soul.id)
