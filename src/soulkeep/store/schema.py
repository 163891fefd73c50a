"""Numbered migrations. Each is a file of SQL, and runs once."""

from pathlib import Path

from soulkeep.errors import NewerStore
from soulkeep.store.database import Connection

_FOLDER = Path(__file__).with_name("migrations")


def outstanding(connection: Connection) -> list[Path]:
    connection.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
    applied = {name for (name,) in connection.execute("SELECT name FROM migrations")}
    known = {path.stem: path for path in _FOLDER.iterdir() if path.suffix == ".sql"}
    if unknown := applied - known.keys():
        raise NewerStore(
            f"A newer release of Soulkeep wrote this store (migration {max(map(str, unknown))}).",
            "Upgrade Soulkeep to open it.",
        )
    return [known[name] for name in sorted(known.keys() - applied)]


def migrate(connection: Connection) -> None:
    for path in outstanding(connection):
        for statement in path.read_text(encoding="utf-8").split(";\n"):
            if statement.strip():
                connection.execute(statement)
        connection.execute("INSERT INTO migrations (name) VALUES (?)", (path.stem,))
