"""Fleets: souls of one operator that review each other's changes."""

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.errors import NotFound
from soulkeep.governance.actors import Role
from soulkeep.governance.peers import Membership
from soulkeep.identity.text import require_name
from soulkeep.service import tokens
from soulkeep.service.access import changing, reachable_souls
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.operation import operation
from soulkeep.store.records import MEMBERSHIPS, SOULS


class Member(Struct, frozen=True, kw_only=True):
    soul: str
    name: str
    fleet: str
    specialization: str
    blocked: bool
    token: str | None = None
    """The credential that it reviews with, shown only on enrolment."""


@operation
def enrol(
    keep: Keep, soul: str, fleet: str, *, specialization: str | None = None, lead: bool = False
) -> Member:
    """Put a soul in a fleet, and issue the token that it reviews with."""
    with changing(keep, soul, Role.OPERATOR) as unit:
        return enrol_in(unit, fleet, specialization=specialization, lead=lead)


def enrol_in(unit: Unit, fleet: str, *, specialization: str | None, lead: bool) -> Member:
    from soulkeep.service.documents import profile_of

    specialization = specialization or profile_of(unit).identity.get("specialization")
    earlier = unit.tx.get(MEMBERSHIPS, unit.soul.id)
    membership = Membership(
        unit.soul.id,
        unit.actor.id,
        require_name(fleet, "fleet's name").casefold(),
        require_name(specialization, "specialization") if specialization else "",
        blocked=bool(earlier and earlier.blocked),
    )
    unit.tx.put(MEMBERSHIPS, membership)
    unit.record("fleet.enrolled")
    token = tokens.issue_in(unit, Role.LEAD if lead else Role.PEER).token
    return replace(_member(membership, unit.soul.name), token=token)


@operation
def set_blocked(keep: Keep, soul: str, blocked: bool) -> Member:
    """A blocked soul cannot review, and its votes on waiting proposals stop counting."""
    with changing(keep, soul, Role.OPERATOR) as unit:
        if (membership := unit.tx.get(MEMBERSHIPS, unit.soul.id)) is None:
            raise NotFound(f"{unit.soul.name} is in no fleet.")
        membership = replace(membership, blocked=blocked)
        unit.tx.put(MEMBERSHIPS, membership)
        unit.record("fleet.blocked" if blocked else "fleet.unblocked")
        return _member(membership, unit.soul.name)


@operation
def members(keep: Keep) -> list[Member]:
    """List the members of the fleets that the caller's souls are in."""
    with keep.store.transaction(write=False) as tx:
        reachable = {soul.id for soul in reachable_souls(keep, tx)}
        found = tx.find(MEMBERSHIPS, "fleet")
        own = {(m.operator, m.fleet) for m in found if m.id in reachable}
        found = [m for m in found if (m.operator, m.fleet) in own]
        return [_member(membership, tx.require(SOULS, membership.id).name) for membership in found]


def _member(membership: Membership, name: str) -> Member:
    return Member(
        soul=membership.id,
        name=name,
        fleet=membership.fleet,
        specialization=membership.specialization,
        blocked=membership.blocked,
    )
