"""The way into every operation: find the soul, check the credential, catch up, then publish."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from soulkeep.errors import NotAuthorized
from soulkeep.governance.actors import AGENT, HOST, Actor, Role
from soulkeep.governance.proposal import Proposal
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.lookup import find_proposal, find_soul
from soulkeep.store.records import (
    OPERATORS,
    PROPOSALS,
    PUBLICATIONS,
    SOULS,
    TOKENS,
    VERSIONS,
    WORKSPACES,
    SoulRecord,
)
from soulkeep.store.table import Range
from soulkeep.store.transaction import Transaction


def reading(keep: Keep, soul: str, *roles: Role) -> AbstractContextManager[Unit]:
    """With no roles, anyone whose credential reaches this soul may enter."""
    return _entered(keep, soul, roles, write=False)


def changing(keep: Keep, soul: str, *roles: Role) -> AbstractContextManager[Unit]:
    """Everything written commits together. Then any new version is published."""
    return _entered(keep, soul, roles, write=True)


@contextmanager
def on_proposal(keep: Keep, reference: str, *roles: Role) -> Iterator[tuple[Unit, Proposal]]:
    proposal = locate_proposal(keep, reference)
    with changing(keep, proposal.soul, *roles) as unit:
        yield unit, unit.tx.require(PROPOSALS, proposal.id)


def locate_proposal(keep: Keep, reference: str) -> Proposal:
    with keep.store.transaction(write=False) as tx:
        return find_proposal(tx, reference)


def authorise(keep: Keep, tx: Transaction, soul: SoulRecord, *roles: Role) -> None:
    actor = keep.actor
    require_credential(keep, tx)
    if actor.role is Role.OPERATOR and soul.operator != actor.id:
        raise NotAuthorized(f"{actor.name} is not the operator of {soul.name}.")
    if actor.soul not in (None, soul.id):
        raise NotAuthorized("This token was issued for another soul.")
    if roles and actor.role not in roles:
        needed = " or ".join(roles)
        raise NotAuthorized(f"This needs the credential of the soul's {needed}, not {actor.role}.")


def require_credential(keep: Keep, tx: Transaction) -> None:
    """An Actor is only a claim. Check it against the key or the token that backs it."""
    actor = keep.actor
    if actor.role is Role.OPERATOR:
        operator = tx.get(OPERATORS, actor.id)
        valid = bool(operator and keep.signer and keep.signer.public_key == operator.public_key)
    elif actor.soul is None:
        valid = actor in (AGENT, HOST)
    else:
        token = tx.get(TOKENS, actor.id)
        valid = token is not None and token.is_live(keep.now()) and token.actor == actor
    if not valid:
        raise NotAuthorized("The credential is not valid: it may have expired or been revoked.")


def as_agent(actor: Actor) -> Actor:
    """Who a proposal speaks for. An operator's changes go through `owner.edit` instead."""
    return AGENT if actor.role is Role.OPERATOR else actor


@contextmanager
def _entered(keep: Keep, soul: str, roles: tuple[Role, ...], *, write: bool) -> Iterator[Unit]:
    for caught_up in (False, True):
        with keep.store.transaction(write=write) as tx:
            unit = Unit(keep, tx, find_soul(tx, soul))
            authorise(keep, tx, unit.soul, *roles)
            head = unit.soul.head
            if caught_up or not _has_due_work(unit):
                yield unit
                break
        _catch_up(keep, unit.soul.id)
    if unit.soul.head != head:
        from soulkeep.service.reconcile import publish_head

        publish_head(keep, unit.soul.id)


def catch_up_all(keep: Keep) -> None:
    """For calls that name no soul."""
    with keep.store.transaction(write=False) as tx:
        waiting = [soul.id for soul in tx.find(SOULS) if _has_due_work(Unit(keep, tx, soul))]
    for soul_id in waiting:
        _catch_up(keep, soul_id)


def _catch_up(keep: Keep, soul_id: str) -> None:
    # This loads the parsers, which a call with nothing to do should not wait for.
    from soulkeep.service.due import catch_up

    catch_up(keep, soul_id)


def _has_due_work(unit: Unit) -> bool:
    tx, soul = unit.tx, unit.soul
    if any(tx.count(t, soul=soul.id, due_at=Range(high=unit.now)) for t in (VERSIONS, PROPOSALS)):
        return True
    behind = tx.find(PUBLICATIONS, soul=soul.id, version=Range(high=soul.head - 1))
    pause_is_over = soul.paused_until is not None and not soul.is_paused(unit.now)
    return pause_is_over or any(Path(tx.require(WORKSPACES, p.id).root).is_dir() for p in behind)
