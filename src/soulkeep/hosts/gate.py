"""Before a tool runs: deny its writes to what we protect, and file them as proposals."""

from pathlib import Path

from soulkeep.hosts import wording
from soulkeep.hosts.events import Answer, Event
from soulkeep.hosts.place import Place, place_around
from soulkeep.hosts.visit import Visit
from soulkeep.hosts.writes.calls import Write
from soulkeep.hosts.writes.paths import destinations
from soulkeep.hosts.writes.targets import Kind, Target, governed_file, harmed_machinery
from soulkeep.workspace.disk import look


def judge(host: str, event: Event, writes: list[Write], home: Path, own: Place | None) -> Answer:
    """The agent's own workspace is always consulted, since links can lead into it from anywhere."""
    routes = [(write, destinations(write.path, event.folders[0])) for write in writes]
    folders = {path.parent for _, paths in routes for path in paths}
    found = filter(None, [*(place_around(home, folder) for folder in sorted(folders)), own])
    by_root = {place.root: place for place in found}
    visits = [Visit(host, event, place) for place in by_root.values()]
    denials = []
    for visit in visits:
        with visit.failing_open():
            visit.catch_up()
        is_own = own is None or visit.place.soul == own.soul
        for target, aimed in _by_target(visit, routes).items():
            denials.append(_denial(visit, target, aimed, is_own))
    denial = "\n\n".join(filter(None, denials))
    if denial and len(writes) > 1:
        denial += f"\n\n{wording.WHOLE_CALL_STOPPED}"
    answers = [visit.answer(denial) for visit in visits]
    return next((a for a in answers if a != Answer()), Answer())


def _by_target(visit: Visit, routes: list[tuple[Write, list[Path]]]) -> dict[Target, list[Write]]:
    targets: dict[Target, list[Write]] = {}
    for write, paths in routes:
        target = harmed_machinery(visit.place, visit.snapshot, visit.host, write, paths)
        if target := target or governed_file(visit.place, visit.snapshot, paths):
            targets.setdefault(target, []).append(write)
    return targets


def _denial(visit: Visit, target: Target, writes: list[Write], is_own: bool) -> str:
    """Empty if the writes may go ahead."""
    is_notes = target.kind is Kind.NOTES
    if is_notes and not (is_own and _is_stale(visit, target.name, writes)):
        return ""
    try:
        from soulkeep.hosts.filing import intercept

        return intercept(visit, target, writes, is_own)
    except Exception as error:
        return "" if is_notes else wording.unavailable(target.name, error)


def _is_stale(visit: Visit, name: str, writes: list[Write]) -> bool:
    """Whether the write would erase what another session added since this one read the file."""
    base = visit.session.read.get(name)
    return bool(base) and writes[0].whole and base != look(visit.place.root, name).mark
