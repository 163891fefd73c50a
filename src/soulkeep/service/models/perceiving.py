"""An engine's reading of a turn: how it felt, and the facts that the patterns missed."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from soulkeep.engines.asking import ask
from soulkeep.errors import SoulkeepError
from soulkeep.governance.evidence import Origin
from soulkeep.identity.text import is_blank, require_note, squeeze
from soulkeep.identity.words import fingerprint
from soulkeep.memory.access import Reader
from soulkeep.memory.entry import Memory, SomaticMarker, Tier, Visibility
from soulkeep.memory.knowledge.claim import USER, Claim
from soulkeep.memory.knowledge.facts import read_claims
from soulkeep.memory.psyche.echo import KnownText
from soulkeep.service.access import reading
from soulkeep.service.keep import Keep
from soulkeep.service.memory.reading import similar
from soulkeep.service.models.settings import chosen_engine, made

_TASK = """
Read what a user said to an assistant.
Rate how the user feels: valence from -1 (miserable) to 1 (delighted), arousal from 0 (calm) to 1
(agitated), and a label from joy, gratitude, excitement, curiosity, neutral, confusion, sadness,
anxiety and frustration.
Then list the lasting facts that the user states outright, other than those `already_found`. Write
each as one short sentence in the third person, such as "User works at Acme", with the user's exact
words as its quote. Questions, requests, jokes and other people's claims are not facts.
"""
_COMPARED = 5


class _Fact(Struct):
    fact: Annotated[str, Meta(max_length=300)]
    quote: str


class _Reading(Struct):
    feeling: SomaticMarker
    facts: Annotated[list[_Fact], Meta(max_length=30)]


class Perception(Struct, frozen=True):
    """It is empty if the soul has no engine, or if `notice` says why that failed."""

    feeling: SomaticMarker | None = None
    claims: list[Claim] = []
    notice: str = ""


def perceive(
    keep: Keep, soul: str, episode: Memory, said: str, found: list[Claim], peers: Reader
) -> Perception:
    """`found` is what the patterns read in `said`, and `peers` is the episode's audience."""
    with reading(keep, soul) as unit:
        choice = chosen_engine(unit)
        if not choice or episode.visibility is Visibility.PRIVATE or is_blank(said):
            return Perception()
        prompt = list(unit.texts(unit.head()).values())
    statements = [claim.statement for claim in found]
    try:
        if (engine := made(keep, choice)) is None:
            return Perception()
        reply = ask(engine, _TASK, _Reading, user_said=said, already_found=statements)
        facts = [] if episode.origin is Origin.OUTSIDE else _grounded(reply.facts, said, prompt)
    except SoulkeepError as error:
        return Perception(notice=f"The turn was read without the engine. {error}")
    known = {(claim.slot, claim.value_key) for claim in found}
    claims = {
        (claim.slot, claim.value_key): claim
        for fact in facts
        for claim in _claims_in(keep, soul, fact, peers)
    }
    return Perception(reply.feeling, [claim for key, claim in claims.items() if key not in known])


def _grounded(facts: list[_Fact], said: str, prompt: list[str]) -> list[str]:
    """Those whose quote the user really said, and did not take from the soul's own files."""
    heard, own = squeeze(said), KnownText(prompt)
    return [
        require_note(" ".join(each.fact.split()), "engine's fact")
        for each in facts
        if not is_blank(each.quote) and squeeze(each.quote) in heard and not own.echoes(each.quote)
    ]


def _claims_in(keep: Keep, soul: str, fact: str, peers: Reader) -> Iterator[Claim]:
    """A fact that the patterns can read is a claim like theirs, and can correct an older one."""
    if (parsed := read_claims(fact)).complete and parsed.claims:
        yield from parsed.claims
        return
    held = (m for m in similar(keep, soul, fact, peers, _COMPARED) if m.tier is Tier.SEMANTIC)
    if all(fingerprint(memory.content) != fingerprint(fact) for memory in held):
        yield Claim(subject=USER, relation="states", value=fact, statement=fact)
