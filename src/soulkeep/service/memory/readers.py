"""Where the rule for reading memories meets the caller's credential."""


from soulkeep.errors import NotAuthorized, NotFound
from soulkeep.governance.actors import Role
from soulkeep.identity.text import require_name
from soulkeep.memory.access import Reader
from soulkeep.memory.entry import Memory, Visibility
from soulkeep.service.keep import Keep, Unit
from soulkeep.store.memories import by_ids

OWNER_ROLES = (Role.HOST, Role.OPERATOR)


def widest_reader(keep: Keep) -> Reader:
    """Everything for the owner's side. An agent must name the user that it speaks for."""
    return Reader.owner() if keep.actor.role in OWNER_ROLES else Reader()


def require_may_ask(keep: Keep, reader: Reader) -> None:
    is_owners_view = reader.every_user or reader.clearance is Visibility.PRIVATE
    if is_owners_view and keep.actor.role not in OWNER_ROLES:
        raise NotAuthorized(
            "Only the soul's host or operator can read private memories, or every user's."
        )


def readable(unit: Unit, memory_id: str, reader: Reader | None) -> Memory:
    """A memory that the reader may not see gets the same answer as one that does not exist."""
    reader = reader or widest_reader(unit.keep)
    require_may_ask(unit.keep, reader)
    memory_id = require_name(memory_id, "memory's id")
    for memory in by_ids(unit.tx, unit.soul.id, [memory_id]):
        if reader.may_read(memory.audience):
            return memory
    raise NotFound(f"{unit.soul.name} has no memory {memory_id}.")
