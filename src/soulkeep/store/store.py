"""Opening the store in a home folder."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from datetime import datetime, timedelta
from pathlib import Path

from soulkeep.errors import AlreadyDone, StoreError
from soulkeep.governance.actors import SYSTEM, Actor
from soulkeep.store import schema
from soulkeep.store.database import Database
from soulkeep.store.records import REQUESTS, Request
from soulkeep.store.signing import Signer, new_id
from soulkeep.store.sqlite import SQLite
from soulkeep.store.table import Range
from soulkeep.store.transaction import Transaction

DATABASE_FILE = "soulkeep.db"
KEY_FILE = "journal.key"

_REQUESTS_KEPT = timedelta(days=1)


class Store:
    def __init__(self, home: Path, now: datetime) -> None:
        self.home = home
        self._key: Signer | None = None
        self._before_commit: Callable[[Transaction], None] = lambda _: None
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _exclusively(home) as folder:
                if not (home / DATABASE_FILE).exists():
                    (home / DATABASE_FILE).touch(mode=0o600)
                self.database: Database = SQLite(home / DATABASE_FILE)
                self._prepare(folder, now)
        except OSError as error:
            raise StoreError(f"The store at {home} cannot be opened: {error.strerror}.") from error

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Transaction]:
        with self.database.transaction(write=write) as connection:
            transaction = Transaction(connection)
            yield transaction
            self._before_commit(transaction)
            transaction.finish(self.key)

    def only_once(self, request_id: str, actor: Actor, now: datetime) -> "Store":
        """This store, but the actor's first write also records the request, or finds it done."""
        view = copy(self)

        def claim(transaction: Transaction) -> None:
            if actor.id not in transaction.actors:
                return
            if transaction.get(REQUESTS, request_id):
                raise AlreadyDone("This request has already taken effect, and its answer was lost.")
            old = transaction.find(REQUESTS, "at", 10, at=Range(high=now - _REQUESTS_KEPT))
            transaction.delete(REQUESTS, *(request.id for request in old))
            transaction.put(REQUESTS, Request(request_id, now))
            view._before_commit = self._before_commit

        view._key, view._before_commit = self.key(), claim
        return view

    def key(self) -> Signer:
        """The key that signs this store's journal."""
        if self._key is None:
            try:
                self._key = Signer((self.home / KEY_FILE).read_bytes())
            except (OSError, ValueError) as error:
                raise StoreError(
                    f"The journal's key at {self.home / KEY_FILE} is missing or damaged.",
                    "Restore it from the backup that the store came from.",
                ) from error
        return self._key

    def _prepare(self, folder: int, now: datetime) -> None:
        with self.database.transaction(write=False) as connection:
            if not schema.outstanding(connection):
                return
        with self.transaction(write=True) as transaction:
            schema.migrate(transaction.connection)
            if transaction.next_seq == 1:
                self._create_key(folder)
                payload = {"store": new_id(), "public_key": self.key().public_key}
                transaction.append("store.created", SYSTEM, now, payload)

    def _create_key(self, folder: int) -> None:
        path = self.home / KEY_FILE
        path.touch(mode=0o600)
        # A key that outlived its database is kept, for the day that a backup is put back.
        if not path.stat().st_size:
            with path.open("wb", buffering=0) as file:
                file.write(Signer().seed)
                os.fsync(file.fileno())
            os.fsync(folder)


@contextmanager
def _exclusively(folder: Path) -> Iterator[int]:
    """Two processes must not both create the store, or both migrate it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)
