"""Everything that is particular to SQLite."""

import sqlite3
from _thread import RLock
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from soulkeep.errors import StoreError
from soulkeep.store.database import Connection

_BUSY_SECONDS = 60
_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON")


class SQLite:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = RLock()
        with self._reported():
            self._connection = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            for setting in _SETTINGS:
                self._connection.execute(f"PRAGMA {setting}")

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        with self._lock, self._reported():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield self._connection
                self._connection.commit()
            finally:
                self._connection.rollback()

    def scrub(self) -> None:
        with self._lock, self._reported():
            # secure_delete misses the copies that a row leaves behind when its page is split.
            self._connection.execute("VACUUM")
            blocked, *_ = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if blocked:
            raise StoreError(
                "Another process is reading the store, so deleted text may remain in its log.",
                "Run the command again when that process has finished.",
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StoreError(f"The store at {self._path} failed: {error}.") from error
