"""What the store needs from a database. The SQL elsewhere is portable, with `?` for parameters."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]


class Connection(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Iterator[Row]: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    def transaction(self, *, write: bool) -> AbstractContextManager[Connection]:
        """A snapshot. Writers take turns, so that event numbers follow the order of commits."""

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the database's own files."""

    def close(self) -> None: ...
