"""The part of an erasure that is not tied to a memory's row: messages, bonds, episodes, skills."""

from msgspec.structs import replace

from soulkeep.identity.text import squeeze
from soulkeep.memory.erasure import Erasure
from soulkeep.memory.interaction import interaction_in
from soulkeep.service import episodes
from soulkeep.service.keep import Unit
from soulkeep.service.psyche.state import psyche_of
from soulkeep.store.psyche import BONDS, MESSAGES, PSYCHES, StoredMessage


def erase(unit: Unit, erasure: Erasure) -> None:
    request = erasure.request
    turns = [(memory.user, interaction_in(memory.content)) for memory in erasure.memories]
    said = {(user, squeeze(side)) for user, t in turns for side in (t.user_input, t.agent_output)}

    def is_meant(user: str | None) -> bool:
        return user is not None and (user == request.user or erasure.covers(user))

    def goes(message: StoredMessage) -> bool:
        return (
            is_meant(message.holder)
            or (request.before is not None and message.at < request.before)
            or (message.holder, squeeze(message.content)) in said
            or any(map(erasure.covers, (message.content, message.role, message.conversation)))
        )

    messages, bonds = (
        unit.tx.each(MESSAGES, soul=unit.soul.id),
        unit.tx.each(BONDS, soul=unit.soul.id),
    )
    unit.tx.delete(MESSAGES, *[message.id for message in messages if goes(message)])
    unit.tx.delete(BONDS, *[bond.id for bond in bonds if is_meant(bond.holder)])
    episodes.erase(unit, erasure)
    psyche = psyche_of(unit)
    skills = {name: skill for name, skill in psyche.skills.items() if not erasure.covers(name)}
    if skills != psyche.skills:
        unit.tx.put(PSYCHES, replace(psyche, skills=skills))
