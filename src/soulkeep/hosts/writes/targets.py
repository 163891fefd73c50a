"""Which of the things that we protect a write would reach. Nothing here opens the store."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from soulkeep.errors import BadInput
from soulkeep.hosts.place import Place, Snapshot
from soulkeep.hosts.setup.config_file import ConfigFile
from soulkeep.hosts.setup.rules import RULE_FILES
from soulkeep.hosts.setup.wiring import Site, config_files, user_settings_of
from soulkeep.hosts.writes.calls import Write
from soulkeep.hosts.writes.paths import name_inside, reached, real, shown
from soulkeep.identity.files import FileKind, kind_of
from soulkeep.identity.text import plain
from soulkeep.workspace import pointer
from soulkeep.workspace.discovery import discover, imported, is_discoverable
from soulkeep.workspace.disk import look


class Kind(Enum):
    IDENTITY = auto()
    NOTES = auto()
    MACHINERY = auto()
    """Soulkeep's own files, and the hosts' configuration that runs it."""


class Target(NamedTuple):
    kind: Kind
    name: str
    """Its path in the workspace, or its whole path if it lies outside."""
    harm: str = ""
    """For machinery, what the write would do to it."""


def governed_file(place: Place, snapshot: Snapshot, places: list[Path]) -> Target | None:
    """Notes come last: a link between notes and any other file must not make that file free."""
    inside = [name for path in places if (name := name_inside(path, place.root))]
    known = {place.root / name: name for name in snapshot.files or _found_on_disk(place.root)}
    names = [known[file] for file in reached(places, known)]
    names += [name for name in inside if is_discoverable(place.root, name)]
    notes = {name.lower() for name in snapshot.notes}
    for name in names:
        is_notes = kind_of(name) is FileKind.NOTES or name.lower() in notes
        # Under a lock the agent cannot write even notes, so they too go by proposal.
        is_locked = name in snapshot.files and not os.access(place.root / name, os.W_OK)
        if is_locked or not is_notes:
            return Target(Kind.IDENTITY, name)
    return Target(Kind.NOTES, names[0]) if names else None


def harmed_machinery(
    place: Place, snapshot: Snapshot, host: str, write: Write, places: list[Path]
) -> Target | None:
    """`host` is the one that called, whose hooks may have been set up by hand."""
    sites = list(_sites(place, snapshot, host))
    folders = [place.root / pointer.FOLDER]
    folders += [real(site.plugin_folder) for site in sites if site.host == "openclaw"]
    rule_paths = {rule.path for rule in RULE_FILES.values()}
    for path in places:
        name = name_inside(path, place.root)
        in_store = name is None and name_inside(path, real(place.home)) is not None
        in_folder = any(name_inside(path, folder) is not None for folder in folders)
        if in_store or in_folder or name in rule_paths:
            return Target(Kind.MACHINERY, name or str(path), "Soulkeep writes this file itself.")
    for config in (config for site in sites for config in config_files(site)):
        if reached(places, [config.path]) and (harm := _harm_to(config, write)):
            return Target(Kind.MACHINERY, shown(config.path, place.root), harm)
    return None


def _found_on_disk(root: Path) -> list[str]:
    """For when the store has never answered."""
    texts = {name: look(root, name).text or "" for name in discover(root, deep=False)}
    return [*texts, *imported(root, texts)]


def _sites(place: Place, snapshot: Snapshot, host: str) -> Iterator[Site]:
    if host not in snapshot.hosts:
        yield Site(host, place.root, user_settings_of(host, place.root))
    for name, user_settings in snapshot.hosts.items():
        yield Site(name, place.root, Path(user_settings))


def _harm_to(config: ConfigFile, write: Write) -> str:
    before = look(config.path.parent, config.path.name).text or ""
    try:
        return config.harm_in(before, write.result(plain(before)))
    except BadInput as error:
        return error.message
