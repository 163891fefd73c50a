"""A soul over time: its versions, how each was observed, and how far it has drifted."""

from datetime import datetime
from functools import partial

from msgspec import Struct

from soulkeep.governance.actors import Role
from soulkeep.governance.distance import drift_between
from soulkeep.governance.evidence import Outcome, Signal
from soulkeep.governance.observation import Tally
from soulkeep.governance.versions import Version
from soulkeep.service.access import reading
from soulkeep.service.documents import document_of
from soulkeep.service.history import LogEntry, log_entry
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.operation import operation
from soulkeep.store.records import OUTCOMES, VERSIONS
from soulkeep.store.table import Range

PAGE = 20

_PLOTTED_OUTCOMES = 200


class Series(Struct, frozen=True):
    signal: Signal
    baseline: Tally | None
    running: list[Tally]
    """The tally after each of the first outcomes. The last is always the one that counts."""


class Observed(Struct, frozen=True):
    entry: LogEntry
    series: list[Series]


class Position(Struct, frozen=True):
    version: int
    at: datetime
    drift: float
    """Of the text, from the baseline that is set now."""
    traits: dict[str, float]


@operation
def versions(keep: Keep, soul: str, before: int | None = None) -> list[LogEntry]:
    """A page of versions, newest first."""
    with reading(keep, soul, Role.OPERATOR) as unit:
        return [log_entry(unit, version) for version in _page(unit, before)]


@operation
def observed(keep: Keep, soul: str, version: int) -> Observed:
    """A version, with each signal's outcomes since it applied."""
    with reading(keep, soul, Role.OPERATOR) as unit:
        entry = log_entry(unit, unit.version(version))
        if (watch := entry.observation) is None:
            return Observed(entry, [])
        (applied,) = unit.tx.events("seq", 1, correlation=entry.proposal, action="version.applied")
        series = []
        for signal in Signal:
            baseline, counted = watch.baselines.get(signal), watch.observed.get(signal, Tally())
            # With no baseline of its own, prediction only repeats completion.
            if baseline or (counted.total and signal is not Signal.PREDICTION):
                outcomes = _outcomes_after(unit, applied.event.seq, signal)
                series.append(Series(signal, baseline, _running(outcomes, counted)))
        return Observed(entry, series)


@operation
def course(keep: Keep, soul: str, before: int | None = None) -> list[Position]:
    """Drift and traits at a page of the versions that could move them, oldest first."""
    with reading(keep, soul, Role.OPERATOR) as unit:
        moved = _page(unit, before, core=True)
        if len(moved) < PAGE and all(version.number > 1 for version in moved):
            moved.append(unit.version(1))
        texts = [unit.texts(version) for version in moved]
        baseline = unit.texts(unit.version(unit.soul.baseline))
    return [_position(unit, *pair, baseline) for pair in zip(moved, texts, strict=True)][::-1]


def _page(unit: Unit, before: int | None, **filters: object) -> list[Version]:
    earlier = Range(high=unit.soul.head if before is None else before - 1)
    return unit.tx.find(VERSIONS, "-number", PAGE, soul=unit.soul.id, number=earlier, **filters)


def _outcomes_after(unit: Unit, seq: int, signal: Signal) -> list[Outcome]:
    since = {"soul": unit.soul.id, "trusted": True, "seq": Range(low=seq)}
    find = partial(unit.tx.find, OUTCOMES, "seq", _PLOTTED_OUTCOMES, **since)
    if (reported := find(signal=signal)) or signal is not Signal.PREDICTION:
        return reported
    return [outcome for outcome in find(signal=Signal.COMPLETION) if outcome.expected]


def _running(outcomes: list[Outcome], counted: Tally) -> list[Tally]:
    tally, running = Tally(), []
    for outcome in outcomes:
        tally = tally.plus(outcome.success, outcome.count)
        if tally.total >= counted.total:
            break
        running.append(tally)
    return [*running, counted] if counted.total else []


def _position(
    unit: Unit, version: Version, texts: dict[str, str], baseline: dict[str, str]
) -> Position:
    read = partial(document_of, unit.soul)
    drift = drift_between(
        (read(path, was), read(path, texts.get(path, "")))
        for path, was in baseline.items()
        if was != texts.get(path)
    )
    scored = (read(path, text).profile.traits for path, text in texts.items())
    traits = {name: score for found in scored for name, score in found.items()}
    return Position(version.number, version.at, drift.text, traits)
