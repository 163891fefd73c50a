"""A workspace's folder, as the store sees it: on this machine, or as a snapshot from another."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from soulkeep.identity.text import sha256
from soulkeep.workspace import git
from soulkeep.workspace.discovery import discover, newcomers
from soulkeep.workspace.disk import Placement, Sighting, located, look, stamp_of
from soulkeep.workspace.pointer import Pointer, read_pointer, write_pointer
from soulkeep.workspace.publishing import publish


class Folder(Protocol):
    def look(self, path: str) -> Sighting: ...

    def newcomers(self, known: Collection[str], imports: Collection[str], deep: bool) -> list[str]:
        """Files that a host would load, and that are not `known`."""

    def is_tracked(self, path: str) -> bool: ...

    def is_alias(self, path: str, known: Collection[str]) -> bool:
        """Whether it is another of the `known` files, under a second name."""

    def write(self, seen: Sighting, text: str | None, trusted: Placement | None) -> Sighting | None:
        """Returns the file as it is afterwards, or None if its own machine has yet to write it."""

    def points_to(self, pointer: Pointer) -> bool: ...

    def point_to(self, pointer: Pointer) -> None: ...


class LocalFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def look(self, path: str) -> Sighting:
        return look(self.root, path)

    def newcomers(self, known: Collection[str], imports: Collection[str], deep: bool) -> list[str]:
        present = (name for name in imports if os.path.isfile(self.root / name))
        return newcomers(self.root, [*discover(self.root, deep=deep), *present], known)

    def is_tracked(self, path: str) -> bool:
        return git.is_tracked(self.root, path)

    def is_alias(self, path: str, known: Collection[str]) -> bool:
        own = stamp_of(self.root / path)
        return any(stamp_of(self.root / other) == own for other in known if other != path)

    def write(self, seen: Sighting, text: str | None, trusted: Placement | None) -> Sighting:
        if seen.problem:
            file = located(self.root, seen.path)
            file.rename(file.with_name(aside_name(seen)))
            seen = self.look(seen.path)
        publish(self.root, seen, text, trusted)
        return self.look(seen.path)

    def points_to(self, pointer: Pointer) -> bool:
        return read_pointer(self.root) == pointer

    def point_to(self, pointer: Pointer) -> None:
        # The pointer only helps a moved folder to be recognised. Governing does not need it.
        with suppress(OSError):
            write_pointer(self.root, pointer)


def aside_name(seen: Sighting) -> str:
    """What the store cannot hold, such as bytes that are not text, is kept under this name."""
    return f"{Path(seen.path).name}.saved-{sha256(seen.mark)[:8]}"
