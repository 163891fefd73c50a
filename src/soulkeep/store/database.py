"""What the store needs from a database. The SQL elsewhere is portable, with `?` for parameters."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]


class Connection(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Iterator[Row]: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    place: str
    """Where it is, with no password."""

    def transaction(self, *, write: bool) -> AbstractContextManager[Connection]:
        """A snapshot. Writers take turns, so that event numbers follow the order of commits.

        Any thread may open one, and a reader waits for no other transaction.
        """

    def tables(self, connection: Connection) -> list[str]: ...

    def migrate(self, connection: Connection, scripts: Iterable[str]) -> None:
        """Run portable scripts, whose statements each end a line with a semicolon."""

    def closest_passages(
        self, connection: Connection, soul: str, vector: bytes, numbers: list[int]
    ) -> Iterable[tuple[int, float]]:
        """For each of these memories that has passages, their highest cosine with the vector."""

    def scrub(self) -> None:
        """Remove deleted rows from the database's own files, as far as it can."""

    def close(self) -> None: ...
