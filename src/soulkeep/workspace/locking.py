"""Handing a workspace's files to another OS user, and handing them back.

Whoever can write a folder can replace any file in it, whatever the file's own mode. So the folders
change owner too. They stay open to the agent's group, and the sticky bit keeps it to its own files.
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from soulkeep.workspace.disk import Placement
from soulkeep.workspace.publishing import replace_file

Ownership = dict[str, tuple[int, int, int]]
"""By path: the mode, owner and group that it had."""

_SHARED_FOLDER = stat.S_ISVTX | stat.S_ISGID | stat.S_IRWXU | stat.S_IRWXG
_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH


def holders_of(root: Path, files: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The folders that hold these files, outermost first: within the workspace, and above it."""
    real = {name for file in files for name in (file, file.resolve())}
    folders = sorted({folder for file in real for folder in file.parents} | {root, *root.parents})
    inside = [folder for folder in folders if folder.is_relative_to(root)]
    return inside, [folder for folder in folders if not folder.is_relative_to(root)]


def open_to_others(folders: Iterable[Path], guardian: int) -> list[Path]:
    """Those in which someone else could rename the next folder down, and put their own there."""

    def is_open(status: os.stat_result) -> bool:
        is_shared = status.st_mode & _WRITABLE_BY_OTHERS and not status.st_mode & stat.S_ISVTX
        return status.st_uid not in (0, guardian) or bool(is_shared)

    return [folder for folder in folders if is_open(folder.stat())]


def ownership_of(paths: Iterable[Path]) -> Ownership:
    statuses = {str(path): path.lstat() for path in paths}
    return {path: (stat.S_IMODE(s.st_mode), s.st_uid, s.st_gid) for path, s in statuses.items()}


def with_link_targets(files: Collection[Path]) -> Iterator[Path]:
    return iter(dict.fromkeys(name for file in files for name in (file, file.resolve())))


def take(path: Path, guardian: int, group: int) -> None:
    """Take folders before what is in them, so that nothing can be swapped meanwhile."""
    status = path.lstat()
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        _set(path, (mode & ~stat.S_IWOTH) | _SHARED_FOLDER, guardian, group)
        return
    locked = (mode & ~_WRITABLE_BY_OTHERS) | stat.S_IWUSR | stat.S_IRUSR | stat.S_IRGRP
    if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
        # A fresh copy, since a descriptor that is open for writing survives a change of owner.
        replace_file(path, path.read_bytes(), Placement(locked, guardian, group, None, None))
    else:
        _set(path, locked, guardian, group)


def give_back(earlier: Ownership) -> None:
    """Innermost first, so that nothing can be swapped meanwhile."""
    for path in sorted(earlier, key=Path, reverse=True):
        if os.path.lexists(path):
            _set(Path(path), *earlier[path])


def _set(path: Path, mode: int, owner: int, group: int) -> None:
    os.lchown(path, owner, group)
    if not path.is_symlink():
        path.chmod(mode)
