"""What a soul is born from, and the SOUL.md that holds it from then on."""

import io
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from soulkeep.identity.document import Document
from soulkeep.identity.text import lines_of

Trait = Annotated[float, Meta(ge=0, le=1)]


class Ocean(Struct, frozen=True, forbid_unknown_fields=True):
    openness: Trait = 0.5
    conscientiousness: Trait = 0.5
    extraversion: Trait = 0.5
    agreeableness: Trait = 0.5
    neuroticism: Trait = 0.5


class Communication(Struct, frozen=True, forbid_unknown_fields=True):
    warmth: str = "moderate"
    verbosity: str = "moderate"
    humor_style: str = "none"
    emoji_usage: str = "none"


class Blueprint(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    archetype: str = ""
    persona: str = ""
    values: list[str] = []
    invariants: list[str] = []
    ocean: Ocean = Ocean()
    communication: Communication = Communication()


def soul_text(blueprint: Blueprint) -> str:
    from ruamel.yaml import YAML

    identity = {
        "name": blueprint.name,
        "archetype": blueprint.archetype,
        "persona": blueprint.persona or f"I am {blueprint.name}.",
    }
    form = {
        "identity": {key: value for key, value in identity.items() if value},
        "invariants": blueprint.invariants,
        "values": blueprint.values,
        "personality_traits": msgspec.to_builtins(blueprint.ocean),
        "behavioral_defaults": {"communication": msgspec.to_builtins(blueprint.communication)},
    }
    yaml, written = YAML(), io.StringIO()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump({key: value for key, value in form.items() if value}, written)
    return f"---\n{written.getvalue()}---\n\n# {blueprint.name}\n"


def with_setting(document: Document, path: tuple[str, ...], value: str | float) -> str | None:
    """The text with one scalar of its structured form replaced, or None if there is no such one."""
    entries = (entry for block in document.blocks for entry in block.entries)
    entry = next((e for e in entries if e.path == path and e.shape == "scalar"), None)
    if entry is None:
        return None
    lines = [f"{line}\n" for line in lines_of(document.text)]
    (first, start), (last, end) = entry.value_start, entry.value_end
    before, after = "".join(lines[:first]) + lines[first][:start], "".join(lines[last:])[end:]
    # JSON is YAML too. A block scalar takes its line's end with it, and an empty one has no place.
    scalar = msgspec.json.encode(value).decode() + "\n" * (end == 0)
    if entry.value_start == entry.value_end:
        return f"{before}: {scalar}{after.partition(':')[2]}"
    return before + scalar + after
