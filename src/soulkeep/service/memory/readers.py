"""Which readers a role may ask for."""

from soulkeep.errors import NotAuthorized
from soulkeep.governance.actors import Role
from soulkeep.memory.access import Reader
from soulkeep.memory.entry import Visibility
from soulkeep.service.keep import Keep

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
