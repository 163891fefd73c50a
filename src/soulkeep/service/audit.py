"""Reading the journal, and proving it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from soulkeep.errors import BadInput, NotAuthorized
from soulkeep.governance.actors import Role
from soulkeep.identity.text import plain, require_name
from soulkeep.service.access import catch_up_all, reachable_souls, reading, require_credential
from soulkeep.service.keep import Keep
from soulkeep.service.operation import operation
from soulkeep.service.story import tell
from soulkeep.store import verification
from soulkeep.store.checkpoint import Checkpoint, checkpoint_of
from soulkeep.store.journal import StoredEvent
from soulkeep.store.records import OPERATORS, PROPOSALS
from soulkeep.store.table import Range
from soulkeep.store.transaction import Transaction
from soulkeep.store.verification import Verified
from soulkeep.workspace.publishing import replace_file

PAGE = 100
_EXPORT_PAGE = 2_000


class Query(Struct, frozen=True, kw_only=True):
    soul: str | None = None
    action: str | None = None
    """A whole action, or the part before its dot."""
    actor: str | None = None
    """A role, an operator's name, or a credential's id."""
    proposal: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Entry(Struct, frozen=True, kw_only=True):
    seq: int
    at: datetime
    soul: str | None
    role: Role
    actor: str
    action: str
    proposal: str | None
    summary: str
    payload: dict[str, Any]
    hash: str


class Exported(Entry, frozen=True, kw_only=True):
    """With all that is needed to check the chain elsewhere: `hash` is the SHA-256 of `body`."""

    body: str
    signature: str | None
    endorsement: str | None


@operation
def entries(keep: Keep, query: Query, limit: int = PAGE, before: int | None = None) -> list[Entry]:
    """The latest entries, or the latest before the number `before`, oldest first."""
    filters = filters_for(keep, query)
    if before is not None:
        filters["seq"] = Range(high=before - 1)
    with keep.store.transaction(write=False) as tx:
        page = list(tx.events("-seq", limit, **filters))[::-1]
        return [Entry(**fields) for fields in describe(tx, page)]


def export(keep: Keep, query: Query) -> Iterator[Exported]:
    """Every matching entry. No transaction stays open while the caller works."""
    after = 0
    while page := signed_entries(keep, query, after):
        yield from page
        after = page[-1].seq


@operation
def signed_entries(keep: Keep, query: Query, after: int = 0) -> list[Exported]:
    """The next page of entries after the number `after`, with their bodies and signatures."""
    filters = filters_for(keep, query)
    with keep.store.transaction(write=False) as tx:
        page = list(tx.events("seq", _EXPORT_PAGE, seq=Range(low=after + 1), **filters))
        return [
            Exported(**fields, body=one.body, signature=one.signature, endorsement=one.endorsement)
            for one, fields in zip(page, describe(tx, page), strict=True)
        ]


@operation
def checkpoint(keep: Keep) -> Checkpoint:
    """Sign the journal's head. That vouches for all before it, so the store is verified first."""
    verify(keep)
    with keep.store.transaction(write=False) as tx:
        return checkpoint_of(tx, keep.store.key_in_force(tx), keep.now())


def write_checkpoint(signed: Checkpoint, file: Path) -> None:
    try:
        file.parent.stat()
        replace_file(file, msgspec.json.format(msgspec.json.encode(signed)) + b"\n")
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None


def read_checkpoint(text: str, name: str) -> Checkpoint:
    try:
        return msgspec.json.decode(plain(text), type=Checkpoint)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{name} is not a checkpoint: {error}.") from None


@operation
def verify(keep: Keep, kept: Checkpoint | None = None) -> Verified:
    """Check the journal, and every record against it and against a `kept` checkpoint."""
    if keep.actor.soul is not None:
        raise NotAuthorized("A token is for one soul, and this covers the whole store.")
    with keep.store.transaction(write=False) as tx:
        require_credential(keep, tx)
        verified = verification.verify(tx, keep.store.keys.public_keys(), kept)
    catch_up_all(keep)
    return verified


def filters_for(keep: Keep, query: Query) -> dict[str, Any]:
    """Authorise a query. A token or a client reads only the events of the souls that it reaches."""
    filters: dict[str, Any] = {}
    if query.soul:
        with reading(keep, query.soul) as unit:
            filters["soul"] = unit.soul.id
    else:
        catch_up_all(keep)
    if query.action:
        action = require_name(query.action, "action").rstrip(".*")
        filters["action"] = action if "." in action else Range(f"{action}.", f"{action}/")
    if query.proposal:
        filters["correlation"] = require_name(query.proposal, "proposal's id")
    if query.since or query.until:
        filters["at"] = Range(query.since, query.until)
    with keep.store.transaction(write=False) as tx:
        require_credential(keep, tx)
        if not query.soul and (keep.is_client or keep.actor.soul):
            filters["soul"] = [soul.id for soul in reachable_souls(keep, tx)]
        return filters | (_by_actor(tx, require_name(query.actor, "actor")) if query.actor else {})


def describe(tx: Transaction, page: list[StoredEvent]) -> list[dict[str, Any]]:
    ids = list({stored.event.correlation for stored in page if stored.event.correlation})
    proposals = {proposal.id: proposal for proposal in tx.each(PROPOSALS, id=ids)}
    return [
        {
            "seq": event.seq,
            "at": event.at,
            "soul": event.soul,
            "role": event.role,
            "actor": event.actor,
            "action": event.action,
            "proposal": event.correlation if event.correlation in proposals else None,
            "summary": tell(event, proposals.get(event.correlation or "")),
            "payload": event.payload,
            "hash": stored.hash,
        }
        for stored in page
        for event in (stored.event,)
    ]


def _by_actor(tx: Transaction, actor: str) -> dict[str, Any]:
    if actor in tuple(Role):
        return {"role": actor}
    return {"actor": [actor, *(found.id for found in tx.each(OPERATORS) if found.name == actor)]}
