"""Core memory and personality. Both are governed text, so every change is a proposal."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from soulkeep.errors import BadInput
from soulkeep.governance.proposal import Source
from soulkeep.identity.blueprint import values_in, with_setting
from soulkeep.identity.document import Document, parse
from soulkeep.identity.text import plain, require_note
from soulkeep.service import pipeline
from soulkeep.service.access import as_agent, changing, reading
from soulkeep.service.answers import Answer
from soulkeep.service.documents import profile_of
from soulkeep.service.edits import Edits
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.lookup import governed_path

HUMAN_FILE = "USER.md"


class CoreMemory(Struct, frozen=True):
    persona: str
    """For a soul written in prose, the whole of SOUL.md."""
    human: str


class Personality(Struct, frozen=True):
    """Empty for a soul written only in prose."""

    archetype: str
    ocean: dict[str, float]
    values: list[str]
    communication: dict[str, Any]


def personality_of(unit: Unit) -> Personality:
    profile = profile_of(unit)
    defaults = profile.data.get("behavioral_defaults")
    style = defaults.get("communication") if isinstance(defaults, dict) else None
    return Personality(
        profile.identity.get("archetype", ""),
        profile.traits,
        values_in(profile.data),
        style if isinstance(style, dict) else {},
    )


def personality(keep: Keep, soul: str) -> Personality:
    with reading(keep, soul) as unit:
        return personality_of(unit)


def core_memory(keep: Keep, soul: str) -> CoreMemory:
    with reading(keep, soul) as unit:
        document = _soul_document(unit)
        human = unit.texts(unit.head()).get(governed_path(unit, HUMAN_FILE), "")
        persona = document.profile.identity.get("persona", document.text)
        return CoreMemory(plain(persona).strip(), plain(human).strip())


def edit_core_memory(
    keep: Keep, soul: str, *, persona: str | None = None, human: str | None = None, reason: str
) -> list[Answer]:
    """One proposal for each part given, since notes apply at once and a persona waits."""
    if persona is None and human is None:
        raise BadInput("Give a persona, or what is known of the human, or both.")
    proposed = []
    with changing(keep, soul) as unit, unit.acting_as(as_agent(keep.actor)):
        if persona is not None:
            persona = require_note(persona, "persona")
            edits = setting_edits(unit, {("identity", "persona"): persona})
            proposed.append(edits or Edits(unit).add(unit.soul.soul_file, persona, "Persona"))
        if human is not None:
            path = governed_path(unit, HUMAN_FILE)
            text = f"{require_note(human, 'text about the human')}\n"
            proposed.append(Edits(unit).rewrite(path, unit.head().sha256(path), text))
        return [pipeline.submit(unit, edits, Source.SELF_EDIT, reason) for edits in proposed]


def setting_edits(unit: Unit, settings: Mapping[tuple[str, ...], str | float]) -> Edits | None:
    """Edits that set these scalars of the structured form, or None if one of them is not in it."""
    document = _soul_document(unit)
    for path, value in settings.items():
        if (text := with_setting(document, path, value)) is None:
            return None
        document = parse(document.path, text)
    return Edits(unit).rewrite(document.path, unit.head().sha256(document.path), document.text)


def _soul_document(unit: Unit) -> Document:
    path = unit.soul.soul_file
    return parse(path, unit.text(unit.head().files[path].sha256))
