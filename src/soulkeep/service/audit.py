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
from soulkeep.service.access import catch_up_all, reading, require_credential
from soulkeep.service.keep import Keep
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
    filters, after = filters_for(keep, query), 0
    while True:
        with keep.store.transaction(write=False) as tx:
            page = list(tx.events("seq", _EXPORT_PAGE, seq=Range(low=after + 1), **filters))
            described = describe(tx, page)
        if not page:
            return
        after = page[-1].event.seq
        for stored, fields in zip(page, described, strict=True):
            yield Exported(
                **fields,
                body=stored.body,
                signature=stored.signature,
                endorsement=stored.endorsement,
            )


def checkpoint(keep: Keep, output: Path | None = None) -> Checkpoint:
    """It vouches for what it covers, so the store is verified first."""
    verify(keep)
    with keep.store.transaction(write=False) as tx:
        signed = checkpoint_of(tx, keep.store.key(), keep.now())
    try:
        if output:
            replace_file(output, msgspec.json.format(msgspec.json.encode(signed)) + b"\n")
    except OSError as error:
        raise BadInput(f"{output} cannot be written: {error.strerror}.") from None
    return signed


def read_checkpoint(text: str, name: str) -> Checkpoint:
    try:
        return msgspec.json.decode(plain(text), type=Checkpoint)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{name} is not a checkpoint: {error}.") from None


def verify(keep: Keep, kept: Checkpoint | None = None) -> Verified:
    if keep.actor.soul is not None:
        raise NotAuthorized("A token is for one soul, and this covers the whole store.")
    with keep.store.transaction(write=False) as tx:
        verified = verification.verify(tx, keep.store.key().public_key, kept)
    catch_up_all(keep)
    return verified


def filters_for(keep: Keep, query: Query) -> dict[str, Any]:
    """Authorise a query. A token reads only its own soul's events."""
    filters: dict[str, Any] = {}
    if soul := query.soul or keep.actor.soul:
        with reading(keep, soul) as unit:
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
