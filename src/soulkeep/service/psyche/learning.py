"""What new memories add to the knowledge graph, and which older ones they turn into history."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import replace

from soulkeep.governance.evidence import Origin
from soulkeep.memory.entry import Memory, Tier, Visibility
from soulkeep.memory.interaction import interaction_in
from soulkeep.memory.knowledge.claim import USER
from soulkeep.memory.knowledge.entities import find_entities
from soulkeep.memory.knowledge.facts import Reading, read_claims
from soulkeep.service.keep import Unit
from soulkeep.store import knowledge
from soulkeep.store.knowledge import CLAIMS, MENTIONS, HeldClaim, Mention
from soulkeep.store.memories import by_ids


def learn(unit: Unit, memories: Iterable[Memory]) -> list[tuple[str, str]]:
    """Index stored memories. Returns the ids of those now outdated, each with its successor's."""
    outdated: dict[str, str] = {}
    mentions = []
    for memory in memories:
        reading = _reading_of(memory)
        if entities := find_entities(memory.content, reading.claims, memory.entities):
            linked = not reading.claims and not memory.superseded_by
            mentions.append(
                Mention(memory.id, unit.soul.id, memory.audience, entities, linked, memory.at)
            )
        for loser, winner in list(_settle(unit, memory, reading)):
            if loser.complete and not unit.tx.count(CLAIMS, memory=loser.memory, valid_to=None):
                outdated[loser.memory] = winner.memory
    unit.tx.put(MENTIONS, *mentions)
    return [*outdated.items(), *spent_episodes(unit, outdated).items()]


def outdate(unit: Unit, memory_id: str, at: datetime) -> None:
    """End the edges of a memory that has been superseded."""
    for held in unit.tx.find(CLAIMS, memory=memory_id, valid_to=None):
        unit.tx.put(CLAIMS, replace(held, valid_to=at))
    if mention := unit.tx.get(MENTIONS, memory_id):
        unit.tx.put(MENTIONS, replace(mention, valid_to=at))


def spent_episodes(unit: Unit, outdated: dict[str, str]) -> dict[str, str]:
    """The turns in which a user said nothing but what is now history."""
    spent = {}
    memories = by_ids(unit.tx, unit.soul.id, list(outdated))
    for fact in (memory for memory in memories if memory.tier is Tier.SEMANTIC):
        for episode in by_ids(unit.tx, unit.soul.id, fact.sources):
            said = read_claims(interaction_in(episode.content).user_input)
            if said.complete and len(said.claims) == 1 and not episode.superseded_by:
                spent[episode.id] = outdated[fact.id]
    return spent


def _reading_of(memory: Memory) -> Reading:
    # An episode records what was said, and a web page has no say in what is true of a user.
    states_facts = memory.tier is Tier.SEMANTIC and memory.origin is not Origin.OUTSIDE
    if not states_facts or memory.superseded_by:
        return Reading([], complete=False)
    return read_claims(memory.content, memory.speaker or USER)


def _settle(unit: Unit, memory: Memory, reading: Reading) -> Iterator[tuple[HeldClaim, HeldClaim]]:
    """Store a memory's claims, and yield the loser and the winner of each conflict."""
    for number, claim in enumerate(reading.claims):
        new = HeldClaim(
            id=f"{memory.id}:{number}",
            memory=memory.id,
            soul=unit.soul.id,
            audience=memory.audience,
            claim=claim,
            complete=reading.complete,
            # A date in the future would outlast every correction.
            valid_from=min(memory.at, unit.now),
        )
        rivals = knowledge.rivals(unit.tx, unit.soul.id, memory.user, claim)
        unit.tx.put(CLAIMS, new)
        for rival in filter(lambda held: _may_correct(memory, held), rivals):
            # What was said later wins, in whichever order the two are loaded.
            loser, winner = (new, rival) if new.valid_from < rival.valid_from else (rival, new)
            if winner.claim.overturns(loser.claim):
                unit.tx.put(CLAIMS, replace(loser, valid_to=winner.valid_from))
                yield loser, winner


def _may_correct(memory: Memory, held: HeldClaim) -> bool:
    is_hidden = held.audience.visibility is Visibility.PRIVATE and memory.origin is Origin.AGENT
    return held.audience.scope == memory.scope and not is_hidden
