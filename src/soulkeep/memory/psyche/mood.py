"""Mood, energy and focus: what turns do to them, and what rest undoes."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from soulkeep.memory.entry import Share, SomaticMarker

Percent = Annotated[float, Meta(ge=0, le=100)]
Focus = Literal["low", "medium", "high", "max"]

NEUTRAL_WITHIN = 0.25
STIRRED_FROM = 0.55
MOOD_HALF_LIFE = timedelta(hours=6)
PACE_HALF_LIFE = timedelta(minutes=30)
_PEAK_HOURS = {"morning": range(5, 13), "evening": range(16, 24), "neutral": range(24)}


class Mood(StrEnum):
    NEUTRAL = "neutral"
    CURIOUS = "curious"
    FOCUSED = "focused"
    TIRED = "tired"
    EXCITED = "excited"
    CONTEMPLATIVE = "contemplative"
    SATISFIED = "satisfied"
    CONCERNED = "concerned"


class Biorhythms(Struct, frozen=True, forbid_unknown_fields=True):
    chronotype: Literal["morning", "neutral", "evening"] = "neutral"
    """Outside its peak hours a soul tires half as fast again."""
    energy_drain_rate: Percent = 0.25
    social_drain_rate: Percent = 0.5
    energy_regen_rate: Percent = 10.0
    """For each hour, of both energy and the social battery. The drains are for each turn."""
    tired_threshold: Percent = 20.0
    mood_inertia: Share = 0.4
    """The share of a feeling that outlasts the next turn."""


class State(Struct, frozen=True):
    mood: Mood = Mood.NEUTRAL
    energy: Percent = 100.0
    social_battery: Percent = 100.0
    focus: Focus = "low"
    focus_override: Focus | None = None
    valence: float = 0.0
    arousal: float = 0.0
    pace: float = 0.0
    """Recent turns, each counting less as it ages."""
    at: datetime | None = None


def rested(state: State, rhythms: Biorhythms, now: datetime) -> State:
    """The state at `now`, if nothing has happened since."""
    idle = max(now - (state.at or now), timedelta())
    regained = rhythms.energy_regen_rate * idle / timedelta(hours=1)
    lingering = 0.5 ** (idle / MOOD_HALF_LIFE)
    state = replace(
        state,
        energy=min(100, state.energy + regained),
        social_battery=min(100, state.social_battery + regained),
        valence=state.valence * lingering,
        arousal=state.arousal * lingering,
        pace=state.pace * 0.5 ** (idle / PACE_HALF_LIFE),
        at=max(now, state.at or now),
    )
    mood = _mood(state, rhythms) if idle >= MOOD_HALF_LIFE else state.mood
    return replace(state, mood=mood, focus=_focus(state))


def after_turn(state: State, rhythms: Biorhythms, feeling: SomaticMarker, now: datetime) -> State:
    state = rested(state, rhythms, now)
    strain = 1 if now.astimezone().hour in _PEAK_HOURS[rhythms.chronotype] else 1.5
    kept = rhythms.mood_inertia
    state = replace(
        state,
        energy=max(0, state.energy - strain * rhythms.energy_drain_rate),
        social_battery=max(0, state.social_battery - strain * rhythms.social_drain_rate),
        valence=kept * state.valence + (1 - kept) * feeling.valence,
        arousal=kept * state.arousal + (1 - kept) * feeling.arousal,
        pace=state.pace + 1,
    )
    return replace(state, mood=_mood(state, rhythms, feeling.label), focus=_focus(state))


class Feeling(Struct, frozen=True, forbid_unknown_fields=True):
    """A change made by hand. Energy and the social battery move by the amounts given."""

    mood: Mood | None = None
    energy: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    social_battery: Annotated[float, Meta(ge=-100, le=100)] = 0.0
    focus: Literal["low", "medium", "high", "max", "auto"] | None = None


def felt(state: State, change: Feeling) -> State:
    state = replace(
        state,
        mood=change.mood or state.mood,
        energy=min(100, max(0, state.energy + change.energy)),
        social_battery=min(100, max(0, state.social_battery + change.social_battery)),
        focus_override=None if change.focus == "auto" else change.focus or state.focus_override,
    )
    return replace(state, focus=_focus(state))


def _mood(state: State, rhythms: Biorhythms, label: str = "") -> Mood:
    if state.energy < rhythms.tired_threshold:
        return Mood.TIRED
    if state.valence > NEUTRAL_WITHIN:
        return Mood.EXCITED if state.arousal >= STIRRED_FROM else Mood.SATISFIED
    if state.valence < -NEUTRAL_WITHIN:
        return Mood.CONTEMPLATIVE if label == "sadness" else Mood.CONCERNED
    if label in ("curiosity", "confusion"):
        return Mood.CURIOUS
    return Mood.FOCUSED if _focus(state) in ("high", "max") else Mood.NEUTRAL


def _focus(state: State) -> Focus:
    levels: dict[Focus, float] = {"max": 10, "high": 3, "medium": 0.25, "low": 0}
    return state.focus_override or next(name for name, pace in levels.items() if state.pace >= pace)
