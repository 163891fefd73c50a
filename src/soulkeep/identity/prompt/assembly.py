"""The prompt: the most stable text first, then the version, then whatever changes by the turn."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from soulkeep.identity.prompt.budget import Budget
from soulkeep.identity.prompt.parts import Part

Relevance = Callable[[Sequence[str]], Sequence[float]]
"""Scores passages for the task in hand. Higher is more relevant."""

_FILES_NAMED = 5


class Cut(Struct, frozen=True):
    """A passage that was left out."""

    file: str
    line: int
    section: str
    text: str


class Prompt(Struct, frozen=True, kw_only=True):
    name: str
    version: int
    text: str
    size: int
    budget: int
    unit: str
    files: dict[str, int]
    """The size that each file takes up in the text."""
    cuts: list[Cut]


def assemble(
    name: str,
    version: int,
    parts: Iterable[Part],
    budget: Budget,
    *,
    relevance: Relevance | None = None,
    extra: str = "",
    shorten_soul: bool = False,
) -> Prompt:
    """The same arguments always give the same text. `extra` ends it, and is never cut."""

    def ending(shortened: Sequence[str]) -> str:
        return f"This is version {version} of {name}'s approved identity.{_notice(shortened)}\n"

    ordered = sorted(parts, key=lambda part: part.place)
    tail = f"\n{extra.strip()}\n" if extra.strip() else ""
    shown = {part.path: part.labelled(part.whole) for part in ordered}
    cuts: list[Cut] = []
    if budget.count("".join(shown.values()) + ending(()) + tail) > budget.limit:
        # This loads the parsers, which a prompt that fits should not wait for.
        from soulkeep.identity.prompt.fitting import Fitting

        fitting = Fitting(ordered, budget, ending, tail, shorten_soul=shorten_soul)
        shown, cuts = fitting.fit(relevance)
    text = "".join(shown.values()) + ending(list(dict.fromkeys(cut.file for cut in cuts))) + tail
    return Prompt(
        name=name,
        version=version,
        text=text,
        size=budget.count(text),
        budget=budget.limit,
        unit=budget.unit,
        files={path: budget.count(labelled) for path, labelled in shown.items()},
        cuts=cuts,
    )


def _notice(shortened: Sequence[str]) -> str:
    if not shortened:
        return ""
    others = len(shortened) - _FILES_NAMED
    names = ", ".join(shortened[:_FILES_NAMED]) + (f" and {others} more" if others > 0 else "")
    return f" Passages were left out of {names}."
