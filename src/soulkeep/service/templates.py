"""Finding templates. Each is a folder laid out like a workspace."""

import os
from pathlib import Path

from msgspec import Struct

from soulkeep.errors import BadInput, NotFound
from soulkeep.identity.files import SOUL_FILE, FileKind, kind_of
from soulkeep.identity.template import Template, description_of
from soulkeep.identity.text import is_blank, require_note
from soulkeep.service.keep import Keep
from soulkeep.service.lookup import as_path
from soulkeep.service.survey import survey

_BUNDLED = Path(__file__).resolve().parents[1] / "templates"


class Listing(Struct, frozen=True):
    name: str
    bundled: bool
    description: str
    problem: str | None = None
    """Why it cannot be used."""


def templates(keep: Keep) -> list[Listing]:
    return [_listing(folder) for _, folder in sorted(_folders(keep).items())]


def template(keep: Keep, reference: str, relative_to: Path = Path()) -> Template:
    """By name in any letter case, or by a path with a slash in it."""
    reference = require_note(reference, "template's name")
    if "/" in reference:
        return _read(path_from(relative_to, reference))
    folders = _folders(keep)
    if folder := folders.get(reference.casefold()):
        return _read(folder)
    raise NotFound(
        f"There is no template called {reference!r}.",
        f"Choose from {', '.join(sorted(folders))}, or give a folder's path such as ./mine.",
    )


def path_from(folder: Path, reference: str) -> Path:
    return as_path(reference if reference.startswith("~") else str(folder / reference))


def _folders(keep: Keep) -> dict[str, Path]:
    """A user's template takes the place of a bundled one of the same name."""
    shelves = (_BUNDLED, keep.home / "templates")
    found = (folder for shelf in shelves for folder in sorted(shelf.glob("[!._]*/")))
    return {folder.name.casefold(): folder for folder in found}


def _read(folder: Path) -> Template:
    files = survey(folder).texts if os.path.isdir(folder) else {}
    if all(is_blank(text) for path, text in files.items() if kind_of(path) is FileKind.SOUL):
        raise BadInput(f"{folder} is not a template: it has no {SOUL_FILE}.")
    bundled = folder.parent == _BUNDLED
    return Template(folder.name, str(folder), bundled, description_of(files), files)


def _listing(folder: Path) -> Listing:
    try:
        found = _read(folder)
    except BadInput as error:
        return Listing(folder.name, False, "", error.message)
    return Listing(found.name, found.bundled, found.description)
