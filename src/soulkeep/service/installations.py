"""What hosts need of the store: how a workspace stands, and where our hooks are installed."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.errors import Ambiguous, NotFound
from soulkeep.governance.actors import Role
from soulkeep.service.access import changing, reading
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.lookup import as_path, soul_in, workspace_at, workspaces_of
from soulkeep.service.workspaces import named_root
from soulkeep.store.installations import INSTALLATIONS
from soulkeep.store.installations import Installation as Installation
from soulkeep.store.signing import new_id

_REPORTS_SEARCHED = 50


class Standing(Struct, frozen=True, kw_only=True):
    """One folder of a soul."""

    soul: str
    name: str
    root: Path
    governed: bool
    """False if the folder has been released, or was never the soul's."""
    taken: bool
    """It is another soul's."""
    claimed: bool
    paused: bool
    version: int
    files: dict[str, str]
    """The SHA-256 of each approved file."""
    notes: frozenset[str]
    """Those files, and others not yet created, that the policy treats as notes."""
    installations: dict[str, Installation]


def standing(keep: Keep, soul: str, folder: Path | None = None) -> Standing:
    """With no folder, the one that `soul` names, or else the soul's only one."""
    with reading(keep, soul) as unit:
        return _standing(unit, as_path(str(folder)) if folder else _only_root(unit, soul))


def with_installations(keep: Keep, soul: str) -> list[Standing]:
    """The folder that `soul` names, or else all, where there is something to look after."""
    with reading(keep, soul) as unit:
        named = named_root(unit, soul)
        roots = {Path(found.root) for found in unit.tx.each(INSTALLATIONS, soul=unit.soul.id)}
        standings = (_standing(unit, root) for root in sorted(roots) if named in (None, root))
        return [found for found in standings if found.governed and found.root.is_dir()]


def installed_at(keep: Keep, host: str, user_settings: Path) -> list[Path]:
    """The workspaces, of any soul, that are installed in this configuration file."""
    with keep.store.transaction(write=False) as tx:
        found = (
            i for i in tx.find(INSTALLATIONS, host=host) if i.user_settings == str(user_settings)
        )
        return [Path(i.root) for i in found if workspace_at(tx, Path(i.root))]


def find_text(keep: Keep, soul: str, sha256: str) -> str | None:
    with reading(keep, soul) as unit:
        return unit.tx.find_text(unit.soul.id, sha256)


def record_installed(
    keep: Keep, soul: str, host: str, root: Path, user_settings: Path, program: str
) -> None:
    """Adding protection needs no authority."""
    with changing(keep, soul) as unit:
        new = Installation(
            id=new_id(),
            soul=unit.soul.id,
            host=host,
            root=str(root),
            user_settings=str(user_settings),
            program=program,
        )
        old = next(unit.tx.each(INSTALLATIONS, host=host, root=str(root)), None)
        new = replace(new, id=old.id) if old else new
        if new != old:
            unit.tx.put(INSTALLATIONS, new)
            unit.record("hooks.installed", host=host)


def record_removed(keep: Keep, soul: str, host: str, root: Path) -> None:
    """Our entries are an invariant. A soul with no operator has nobody who could be asked."""
    with reading(keep, soul) as unit:
        roles = (Role.OPERATOR,) if unit.soul.operator else ()
    with changing(keep, soul, *roles) as unit:
        found = unit.tx.find(INSTALLATIONS, soul=unit.soul.id, host=host, root=str(root))
        unit.tx.delete(INSTALLATIONS, *(installation.id for installation in found))
        unit.record("hooks.removed", host=host)


def record_denied_write(keep: Keep, soul: str, file: str) -> None:
    """For a write that could not be filed as a proposal."""
    with changing(keep, soul, Role.HOST) as unit:
        unit.record("hooks.write_denied", file=file)


def record_tampering(
    keep: Keep, soul: str, file: str, change: str, *, restored: bool, stamp: str
) -> None:
    """What stays on disk is found by every check, and journalled once for each `stamp`."""
    with reading(keep, soul) as unit:
        report = {"file": file, "change": change, "stamp": stamp}
        earlier = unit.tx.events(
            "-seq", _REPORTS_SEARCHED, soul=unit.soul.id, action="tamper.detected"
        )
        if not restored and any(stored.event.payload == report for stored in earlier):
            return
    with keep.housekeeping(unit.soul.id, write=True) as unit:
        unit.record("tamper.detected", **report)
        if restored:
            unit.record("tamper.restored", file=file)


def _standing(unit: Unit, root: Path) -> Standing:
    soul, head = unit.soul, unit.head()
    resident = soul_in(unit.tx, root)
    named = (*head.files, *soul.policy.notes_files)
    found = unit.tx.each(INSTALLATIONS, soul=soul.id, root=str(root))
    return Standing(
        soul=soul.id,
        name=soul.name,
        root=root,
        governed=resident is not None and resident.id == soul.id and not soul.released,
        taken=resident is not None and resident.id != soul.id,
        claimed=soul.operator is not None,
        paused=soul.is_paused(unit.now),
        version=head.number,
        files={path: file.sha256 for path, file in head.files.items()},
        notes=frozenset(filter(soul.policy.is_notes, named)),
        installations={installation.host: installation for installation in found},
    )


def _only_root(unit: Unit, reference: str) -> Path:
    if named := named_root(unit, reference):
        return named
    soul = unit.soul
    roots = [workspace.root for workspace in workspaces_of(unit.tx, soul.id)]
    # A released soul has no workspace, but its entries can still be taken out.
    roots = roots or sorted({i.root for i in unit.tx.each(INSTALLATIONS, soul=soul.id)})
    if not roots:
        raise NotFound(f"{soul.name} has no folder.", "Give it one with --dir.")
    if len(roots) > 1:
        raise Ambiguous(f"{soul.name} works in {', '.join(roots)}.", "Name the folder instead.")
    return Path(roots[0])
