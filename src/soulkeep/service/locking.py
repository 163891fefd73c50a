"""`soul lock`: the store and the governed files belong to a second OS user, the guardian."""

import json
import os
import pwd
import shutil
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.errors import BadInput, Conflict, NotAuthorized, NotFound
from soulkeep.governance.actors import SYSTEM, Role
from soulkeep.service import guard, serving, tokens
from soulkeep.service.keep import Keep
from soulkeep.service.overview import status
from soulkeep.store.records import LOCKS, SOULS, TOKENS, Lock
from soulkeep.workspace import locking, pointer
from soulkeep.workspace.disk import Placement
from soulkeep.workspace.home import SERVER_FILE
from soulkeep.workspace.publishing import replace_file

_LOCK = "store"
# The hooks' own notes. They stay with the agent's user, who runs the hooks.
_STAYS_BEHIND = shutil.ignore_patterns("hosts", "outbox", SERVER_FILE)


class Locked(Struct, frozen=True):
    store: Path
    user: str
    url: str
    paths: list[Path]


def lock(
    home: Path,
    store: Path,
    user: str,
    port: int,
    *,
    parents: bool = False,
    host_files: Callable[[Keep, Path], Iterable[Path]] = lambda keep, root: (),
) -> Locked:
    """Move the store from `home` to `store`, and leave the server's address and a token behind.

    `host_files` gives a workspace's hook settings, which are locked along with its files.
    """
    guardian, owner = _guardian(user), home.stat() if home.is_dir() else None
    store = store.resolve()
    if owner is None or (home / SERVER_FILE).exists():
        raise Conflict(f"{home} holds no store to lock.", "Name the agent's with --home.")
    if guardian.pw_uid == owner.st_uid:
        raise BadInput(f"The store is {user}'s already.", "The guardian must be another OS user.")
    if store.exists() and any(store.iterdir()):
        raise Conflict(f"{store} is not empty.", "Choose another place with --store.")
    store.parent.mkdir(parents=True, exist_ok=True)
    if exposed := locking.open_to_others(store.parents, guardian.pw_uid):
        raise BadInput(f"Another user could replace the store, through {exposed[0]}.")
    with closing(Keep(home)) as keep:
        paths = _to_lock(keep, guardian.pw_uid, parents, host_files)
        token = _record(keep, Lock(_LOCK, locking.ownership_of(paths)))
    _move(home, store, guardian.pw_uid, guardian.pw_gid)
    url = f"http://127.0.0.1:{port}"
    note = json.dumps({"url": url, "token": token, "store": str(store)}).encode()
    replace_file(home / SERVER_FILE, note, Placement(0o600, owner.st_uid, owner.st_gid, None, None))
    for path in paths:
        locking.take(path, guardian.pw_uid, owner.st_gid)
    return Locked(store, user, url, paths)


def unlock(home: Path, store: Path) -> list[Path]:
    """Put the store and the files back as they were. Stop the server first."""
    _require_root()
    if not (home / SERVER_FILE).exists() or not store.is_dir():
        raise NotFound(
            f"{home} is not locked, with its store in {store}.", "See --home and --store."
        )
    owner, guardian = home.stat(), store.stat().st_uid
    with closing(Keep(store)) as keep:
        with keep.store.transaction(write=False) as tx:
            held = tx.require(LOCKS, _LOCK)
        # Files published since the lock have no earlier owner on record.
        newer = (p for p in _governed(keep) if p.lstat().st_uid == guardian)
        earlier = dict.fromkeys(map(str, newer), (0o644, owner.st_uid, owner.st_gid)) | held.earlier
        _erase_record(keep, held)
    locking.give_back(earlier)
    _move(store, home, owner.st_uid, owner.st_gid)
    (home / SERVER_FILE).unlink()
    return [Path(path) for path in earlier]


def _guardian(user: str) -> pwd.struct_passwd:
    _require_root()
    try:
        return pwd.getpwnam(user)
    except KeyError:
        raise NotFound(
            f"There is no OS user {user!r}.", f"Create one: useradd --system {user}"
        ) from None


def _require_root() -> None:
    if os.geteuid() != 0:
        raise NotAuthorized("Changing who owns files needs root.", "Run it with sudo.")


def _to_lock(
    keep: Keep, guardian: int, parents: bool, host_files: Callable[[Keep, Path], Iterable[Path]]
) -> list[Path]:
    folders: set[Path] = set()
    files: set[Path] = set()
    for root in serving.local_workspaces(keep):
        guard.check(keep, str(root))
        wanted = [*_files_in(keep, root), *host_files(keep, root)]
        present = [file for file in wanted if file.is_relative_to(root) and file.exists()]
        inside, above = locking.holders_of(root, present)
        exposed = locking.open_to_others(above, guardian)
        if exposed and not parents:
            raise BadInput(
                f"The agent could swap {root} for a folder of its own, through {exposed[-1]}.",
                "Move the workspace under a folder that root owns, or add --parents.",
            )
        folders.update(inside, exposed)
        files.update(locking.with_link_targets(present))
    return [*sorted(folders), *sorted(files)]


def _files_in(keep: Keep, root: Path) -> list[Path]:
    return [
        *(root / path for path in status(keep, str(root)).files),
        *root.glob(f"{pointer.FOLDER}/*"),
    ]


def _governed(keep: Keep) -> list[Path]:
    files = (file for root in serving.local_workspaces(keep) for file in _files_in(keep, root))
    return [file for file in files if file.exists()]


def _record(keep: Keep, held: Lock) -> str | None:
    """Returns the token that the agent's user keeps: a host's, as its hooks had before."""
    with keep.store.transaction(write=False) as tx:
        souls = [soul.id for soul in tx.each(SOULS)]
    if not souls:
        raise NotFound("The store has no soul to lock.", "Start with `soul init`.")
    with keep.housekeeping(souls[0], write=True) as unit:
        issued = tokens.issue_in(unit, Role.HOST, "hooks", also=tuple(souls[1:]))
        unit.tx.put(LOCKS, replace(held, token=issued.id))
        unit.tx.append("store.locked", SYSTEM, unit.now, {"paths": len(held.earlier)})
    return issued.token


def _erase_record(keep: Keep, held: Lock) -> None:
    with keep.store.transaction(write=True) as tx:
        tx.put(TOKENS, replace(tx.require(TOKENS, held.token), revoked=keep.now()))
        tx.delete(LOCKS, held.id)
        tx.append("store.unlocked", SYSTEM, keep.now(), {})


def _move(source: Path, target: Path, owner: int, group: int) -> None:
    """By copying, so that a descriptor that is still open leads nowhere."""
    shutil.copytree(source, target, symlinks=True, ignore=_STAYS_BEHIND, dirs_exist_ok=True)
    for path in (target, *target.rglob("*")):
        os.lchown(path, owner, group)
    target.chmod(0o700)
    os.sync()
    names = [entry.name for entry in source.iterdir()]
    for name in set(names) - _STAYS_BEHIND(source, names):
        entry = source / name
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
