"""Reading a soul's past: its versions, their differences, and who wrote each line."""

from datetime import datetime

from msgspec import Struct

from soulkeep.errors import NotFound
from soulkeep.governance.actors import Actor
from soulkeep.governance.evidence import Signal
from soulkeep.governance.observation import Tally
from soulkeep.governance.proposal import Addition, Proposal, Source
from soulkeep.governance.versions import Standing, Version
from soulkeep.identity.authorship import origins
from soulkeep.identity.layers import Layer
from soulkeep.identity.text import lines_of
from soulkeep.service.access import reading
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.lookup import governed_path
from soulkeep.service.operation import operation
from soulkeep.store.records import VERSIONS


class Observation(Struct, frozen=True):
    """Tallies are [successes, failures]."""

    until: datetime
    baselines: dict[Signal, Tally]
    observed: dict[Signal, Tally]
    regression: str | None


class LogEntry(Struct, frozen=True, kw_only=True):
    version: int
    sha256: str | None
    """Of SOUL.md. `files` has every file's."""
    status: Standing
    reason: str
    at: datetime
    author: Actor
    source: Source
    layer: Layer | None
    proposal: str | None
    changed: list[str]
    files: dict[str, str]
    observation: Observation | None


class Difference(Struct, frozen=True):
    a: int
    b: int
    diff: str


class FileText(Struct, frozen=True):
    file: str
    version: int
    sha256: str
    text: str


class BlamedLine(Struct, frozen=True, kw_only=True):
    line: int
    text: str
    layer: Layer | None
    version: int
    author: Actor
    human: bool
    at: datetime
    reason: str


@operation
def log(keep: Keep, soul: str, limit: int | None = None) -> list[LogEntry]:
    """List a soul's versions, newest first."""
    with reading(keep, soul) as unit:
        versions = unit.tx.each(VERSIONS, "-number", limit, soul=unit.soul.id)
        return [log_entry(unit, version) for version in versions]


@operation
def diff(keep: Keep, soul: str, a: int | None = None, b: int | None = None) -> Difference:
    """From version `a` to `b`. By default, the latest change."""
    with reading(keep, soul) as unit:
        b = unit.soul.head if b is None else b
        a = max(b - 1, 1) if a is None else a
        return Difference(a, b, _diff_between(unit, unit.version(a), unit.version(b)))


@operation
def read(keep: Keep, soul: str, file: str | None = None, version: int | None = None) -> FileText:
    """The approved text of a file."""
    with reading(keep, soul) as unit:
        return _file_text(unit, file, version)


@operation
def blame(keep: Keep, soul: str, file: str | None = None) -> list[BlamedLine]:
    """Say who added each line of a file, and why."""
    from soulkeep.service.documents import document_of

    with reading(keep, soul) as unit:
        current = _file_text(unit, file, None)
        by_line = origins(unit.head().files[current.file].authorship)
        versions = {number: unit.version(number) for number in {o.version for o in by_line}}
        passages = document_of(unit.soul, current.file, current.text).passages
    layers = {line: p.layer for p in passages for line in range(p.start, p.end)}
    return [
        BlamedLine(
            line=index + 1,
            text=text,
            layer=layers.get(index),
            version=origin.version,
            author=versions[origin.version].author,
            human=origin.human,
            at=versions[origin.version].at,
            reason=versions[origin.version].reason,
        )
        for index, (text, origin) in enumerate(zip(lines_of(current.text), by_line, strict=True))
    ]


def log_entry(unit: Unit, version: Version) -> LogEntry:
    observation = None
    if watch := version.watch:
        regression = str(watch.regression) if watch.regression else None
        observed = watch.observed(unit.soul.tallies)
        observation = Observation(watch.until, watch.baselines, observed, regression)
    return LogEntry(
        version=version.number,
        sha256=version.sha256(unit.soul.soul_file),
        status=version.status,
        reason=version.reason,
        at=version.at,
        author=version.author,
        source=version.source,
        layer=version.layer,
        proposal=version.proposal,
        changed=list(version.changed),
        files={path: file.sha256 for path, file in version.files.items()},
        observation=observation,
    )


def diff_of(unit: Unit, proposal: Proposal) -> str:
    """What a closed proposal did or, if it did not apply, what it asked for."""
    from soulkeep.identity.alignment import unified_diff

    if proposal.version is not None:
        return _diff_between(
            unit, unit.version(proposal.version - 1), unit.version(proposal.version)
        )
    return "".join(
        unified_diff(edit.path, "", unit.text(edit.text))
        if isinstance(edit, Addition)
        else unified_diff(edit.path, *(sha and unit.text(sha) for sha in edit.texts))
        for edit in proposal.edits
    )


def _diff_between(unit: Unit, a: Version, b: Version) -> str:
    from soulkeep.identity.alignment import unified_diff

    pairs = {path: (a.sha256(path), b.sha256(path)) for path in {**a.files, **b.files}}
    return "".join(
        unified_diff(path, old and unit.text(old), new and unit.text(new))
        for path, (old, new) in pairs.items()
        if old != new
    )


def _file_text(unit: Unit, file: str | None, number: int | None) -> FileText:
    version = unit.head() if number is None else unit.version(number)
    path = file if file is not None and file in version.files else governed_path(unit, file)
    if (digest := version.sha256(path)) is None:
        raise NotFound(f"Version {version.number} of {unit.soul.name} has no {path}.")
    return FileText(path, version.number, digest, unit.text(digest))
