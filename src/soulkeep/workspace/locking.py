"""Handing a workspace's files to another OS user, and handing them back.

Whoever can write a folder can replace any file in it, whatever the file's own mode. So the folders
change owner too. They stay open to the agent's group, and the sticky bit keeps it to its own files.

This runs as root among files that the agent has arranged. So it follows no link, and changes only
what belongs to the user whom it takes it from.
"""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from soulkeep.workspace.disk import Placement
from soulkeep.workspace.publishing import replace_file

Ownership = dict[str, tuple[int, int, int]]
"""By path: the mode, owner and group that it had."""

_SHARED_FOLDER = stat.S_ISVTX | stat.S_ISGID | stat.S_IRWXU | stat.S_IRWXG
_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH
_RUNS_AS_OWNER = stat.S_ISUID | stat.S_ISGID
_MAX_STEPS = 4_096


def way_to(file: Path) -> Iterator[Path]:
    """Every folder and link that is passed on the way to a file, and the file, by real names."""
    here, names = Path(), list(file.parts)
    for _ in range(_MAX_STEPS):
        if not names:
            return
        name = names.pop(0)
        yield (entry := here.parent if name == ".." else here / name)
        if entry.is_symlink():
            names[:0] = entry.readlink().parts
        else:
            here = entry
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(file))


def is_open(path: Path, guardian: int) -> bool:
    """Whether someone else could change it or, in a folder, swap what it holds for their own."""
    status = path.lstat()
    is_sticky = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX
    is_shared = status.st_mode & _WRITABLE_BY_OTHERS and not (is_sticky or path.is_symlink())
    return status.st_uid not in (0, guardian) or bool(is_shared)


def ownership_of(paths: Iterable[Path]) -> Ownership:
    statuses = {str(path): path.lstat() for path in paths}
    return {path: (stat.S_IMODE(s.st_mode), s.st_uid, s.st_gid) for path, s in statuses.items()}


def take(path: Path, owner: int, guardian: int, group: int) -> None:
    """Take folders before what is in them, so that nothing can be swapped meanwhile."""
    if path.is_symlink():
        return _hand_over_link(path, owner, guardian, group)
    with _opened(path, owner) as (descriptor, status):
        mode = stat.S_IMODE(status.st_mode) & ~_WRITABLE_BY_OTHERS & ~_RUNS_AS_OWNER
        if stat.S_ISDIR(status.st_mode):
            return _set(descriptor, mode | _SHARED_FOLDER, guardian, group)
        mode |= stat.S_IWUSR | stat.S_IRUSR | stat.S_IRGRP
        if status.st_nlink > 1:
            return _set(descriptor, mode, guardian, group)
        # A fresh copy, since a descriptor that is open for writing survives a change of owner.
        with os.fdopen(descriptor, "rb", closefd=False) as stream:
            return replace_file(path, stream.read(), Placement(mode, guardian, group, None, None))


def give_back(earlier: Ownership, guardian: int) -> None:
    """Innermost first, so that nothing can be swapped meanwhile."""
    for path in sorted(map(Path, earlier), reverse=True):
        mode, owner, group = earlier[str(path)]
        if not _is_held(path, guardian):
            continue
        if path.is_symlink():
            _hand_over_link(path, guardian, owner, group)
        else:
            with _opened(path, guardian) as (descriptor, _):
                _set(descriptor, mode & ~stat.S_ISUID, owner, group)


def held_in(root: Path, guardian: int) -> Iterator[Path]:
    return (path for path in root.rglob("*") if _is_held(path, guardian))


@contextmanager
def with_rights_of(owner: os.stat_result) -> Iterator[None]:
    """For root's work in a folder that is still this user's, where any name could be a link."""
    groups, group = os.getgroups(), os.getegid()
    os.setgroups([])
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def _is_held(path: Path, holder: int) -> bool:
    is_real = os.path.lexists(path) and path.parent.resolve() == path.parent
    return is_real and path.lstat().st_uid == holder


@contextmanager
def _opened(path: Path, holder: int) -> Iterator[tuple[int, os.stat_result]]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != holder or not _is_held(path, holder):
            raise _swapped(path)
        yield descriptor, status
    finally:
        os.close(descriptor)


def _hand_over_link(path: Path, holder: int, owner: int, group: int) -> None:
    if not _is_held(path, holder):
        raise _swapped(path)
    os.lchown(path, owner, group)


def _swapped(path: Path) -> OSError:
    return OSError(errno.EPERM, "It was swapped for something else", str(path))


def _set(descriptor: int, mode: int, owner: int, group: int) -> None:
    os.fchown(descriptor, owner, group)
    os.fchmod(descriptor, mode)
