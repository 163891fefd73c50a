"""The last verification. It is kept in memory: a forger of the store could write one there too."""

from datetime import datetime

from msgspec import Struct

from soulkeep.errors import VerificationFailed
from soulkeep.service import audit
from soulkeep.service.dashboard.inbox import own_souls
from soulkeep.service.keep import Keep
from soulkeep.service.operation import operation

_CACHE = "last verification"


class Verification(Struct, frozen=True):
    at: datetime
    events: int = 0
    head: str = ""
    problem: str | None = None


class Assurance(Struct, frozen=True):
    last: Verification | None
    """None if this process has not verified the store."""
    events: int
    """How long the journal is now."""


@operation
def assurance(keep: Keep) -> Assurance:
    """Say how much of the journal this server has verified, without verifying it."""
    with keep.store.transaction(write=False) as tx:
        own_souls(keep, tx)
        return Assurance(keep.caches.get(_CACHE), tx.next_seq - 1)


@operation
def verify_now(keep: Keep) -> Assurance:
    """Verify the whole store, and remember the result."""
    assurance(keep)
    try:
        verified = audit.verify(keep)
        keep.caches[_CACHE] = Verification(keep.now(), verified.events, verified.head)
    except VerificationFailed as error:
        keep.caches[_CACHE] = Verification(keep.now(), problem=error.message)
    return assurance(keep)
