"""A folder on another machine. Writes to it are collected, for that machine to carry out."""

from collections.abc import Collection

from msgspec import Struct

from soulkeep.errors import BadInput, Conflict
from soulkeep.identity.files import is_loaded_by_name
from soulkeep.identity.imports import is_inside_workspace
from soulkeep.identity.text import require_file_text, require_note, sha256
from soulkeep.workspace.disk import MISSING, Placement, Sighting
from soulkeep.workspace.pointer import Pointer


class Glimpse(Struct, frozen=True, omit_defaults=True):
    """One file. Its text is sent only if the store may not have it."""

    mark: str
    text: str | None = None
    problem: str | None = None
    tracked: bool = False


class Snapshot:
    def __init__(self, glimpses: dict[str, Glimpse]) -> None:
        for path, glimpse in glimpses.items():
            require_note(glimpse.mark + path, "file's name")
            if glimpse.text is not None and glimpse.mark != sha256(
                require_file_text(glimpse.text, path)
            ):
                raise BadInput(f"The text sent for {path} does not match its hash.")
        self._glimpses = glimpses
        self.writes: dict[str, str | None] = {}
        self.pointer: Pointer | None = None

    def look(self, path: str) -> Sighting:
        if (glimpse := self._glimpses.get(path)) is None:
            raise Conflict(f"{path} joined the soul during the check.", "Check again.")
        problem = BadInput(glimpse.problem) if glimpse.problem else None
        return Sighting(path, glimpse.mark, glimpse.text, problem)

    def newcomers(self, known: Collection[str], imports: Collection[str], deep: bool) -> list[str]:
        return [
            path
            for path, glimpse in self._glimpses.items()
            if path not in known and glimpse.mark != MISSING and is_inside_workspace(path)
            if is_loaded_by_name(path) or path in imports
        ]

    def is_tracked(self, path: str) -> bool:
        return self._glimpses[path].tracked

    def is_alias(self, path: str, known: Collection[str]) -> bool:
        return False

    def write(self, seen: Sighting, text: str | None, trusted: Placement | None) -> None:
        self.writes[seen.path] = text

    def points_to(self, pointer: Pointer) -> bool:
        self.pointer = pointer
        return True

    def point_to(self, pointer: Pointer) -> None:
        self.pointer = pointer
