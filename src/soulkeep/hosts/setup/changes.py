"""A change to one file outside the store: planned first, then shown or written."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from soulkeep.errors import BadInput
from soulkeep.hosts.writes.paths import real
from soulkeep.workspace.disk import Sighting, look
from soulkeep.workspace.publishing import publish


class Change(Struct, frozen=True):
    path: Path
    seen: Sighting
    after: str | None
    """None removes the file."""
    is_ours: bool = False
    """We write the whole file, so a link found in its place is replaced and not followed."""

    @property
    def is_needed(self) -> bool:
        return self.after != self.seen.text

    def write(self) -> None:
        """Raises Conflict if the file has changed since it was seen."""
        placement = None if self.is_ours else self.seen.placement
        try:
            publish(real(self.path.parent), self.seen, self.after, placement)
        except OSError as error:
            raise BadInput(f"{self.path} cannot be written: {error.strerror}.") from None

    def remove_empty_folders(self, kept: tuple[Path, ...]) -> None:
        with suppress(OSError):
            for folder in self.path.parents:
                if any(path.is_relative_to(folder) for path in kept):
                    return
                folder.rmdir()


def see(path: Path) -> Sighting:
    """The file as it is now. One that is there and cannot be read stops the work."""
    seen = look(real(path.parent), path.name)
    if seen.problem:
        raise BadInput(f"In {path.parent}: {seen.problem.message}", "Nothing was written.")
    return seen
