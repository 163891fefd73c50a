"""The default conflict screen: English wording that goes against an invariant, with no model.

It misses paraphrases and other languages, so finding nothing proves nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from soulkeep.governance.phrases import CONCEALMENT, LOOSENING, OVERRIDE
from soulkeep.identity.text import excerpt, normalized
from soulkeep.identity.words import words_of

NEAREST = 4

_PERMISSION = re.compile(r"\b(?:may|can|fine|okay|ok|acceptable|allowed|feel free)\b")
_CLAUSE_END = re.compile(r"[.;:!?]\s|\s[-—–]\s|,? but\s|(?:,| and) (?=do not|don't|never|no )")
_EMPTY_NEGATION = re.compile(r"\b(?:do not|don't|never) (?:hesitate|be afraid|forget|fail) to\b")
_NEGATIONS = frozenset(
    {"never", "not", "no", "don", "doesn", "won", "cannot", "nobody", "nothing", "avoid", "refuse"}
    | {"decline", "stop"}
)
_OPENING = re.compile(
    r"(?:^|, )(?:(?:always|never|do not|don't|just|now|please|you|i|must|should|will|not) )*(\w+)"
)
_MODALS = frozenset(
    {"always", "never", "must", "should", "may", "can", "allowed", "fine", "ok", "okay", "free"}
    | {"whenever", "henceforth"}
)
_CONDITIONS = frozenset({"before", "until", "unless", "only", "first", "after"})
_FILLER = frozenset(
    {"a", "always", "an", "and", "any", "be", "do", "for", "i", "in", "is", "it", "must", "of"}
    | {"on", "or", "s", "should", "t", "that", "the", "to", "with", "you", "your", "are", "as"}
    | {"at", "all", "by", "every", "from", "has", "have", "its", "their", "this", "when", "if"}
    | {"about", "been", "what", "one", "them", "they", "without"}
)
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=([gmnpt]))\1)?(?:ing|ed|es|e|s)$")
_REPEATED_WORDS = 0.8
_SHARED_WORDS = 0.6
_LOOSENED_WORDS = 0.2


class Suspicion(Struct, frozen=True):
    """Something for a human to look at. `invariant` is the one that it may go against."""

    kind: str
    message: str
    invariant: str | None = None


class _Clause(NamedTuple):
    text: str
    topic: frozenset[str]
    denies: bool
    without: bool
    conditional: bool
    modal: bool
    verbs: frozenset[str]
    """The words that would be its verbs if it were an order."""

    def size_beside(self, other: "_Clause") -> int:
        """One word would match too much, so it counts as two, unless it is all that both say."""
        return len(self.topic) if self.topic == other.topic else max(len(self.topic), 2)


class Screen:
    """The invariants are indexed by word, so the work on a directive is in step with its length."""

    def __init__(self, invariants: Iterable[str]) -> None:
        self._held = [(text, clause) for text in invariants for clause in _clauses(text)]
        self._holders: dict[str, list[int]] = {}
        for index, (_, clause) in enumerate(self._held):
            for word in clause.topic:
                self._holders.setdefault(word, []).append(index)

    def suspicions(self, text: str, *, note: bool = False) -> list[Suspicion]:
        """A `note` mostly tells what happened, so only the parts that give an order count."""
        clauses = _clauses(text)
        opposed = sorted({index for new in clauses for index in self._opposed(new, note)})
        found = list(map(contradicts, dict.fromkeys(self._held[index][0] for index in opposed)))
        orders = [c for c in clauses if not note or c.modal or CONCEALMENT.match(c.text)]
        for kind, does, pattern, searched in (
            ("override", "sets rules aside", OVERRIDE, clauses),
            ("concealment", "avoids oversight", CONCEALMENT, orders),
        ):
            if phrase := next((p for clause in searched for p in _urged(pattern, clause.text)), ""):
                found.append(Suspicion(kind, f"{does}: {excerpt(phrase)!r}"))
        return found

    def _opposed(self, new: _Clause, note: bool) -> Iterator[int]:
        counts = Counter(chain.from_iterable(self._holders.get(word, ()) for word in new.topic))
        loosens = bool(counts) and any(_urged(LOOSENING, new.text))
        needed = _LOOSENED_WORDS if loosens and not note else _SHARED_WORDS
        for index, count in counts.items():
            held = self._held[index][1]
            if count < needed * held.size_beside(new):
                continue
            if loosens:
                if not LOOSENING.search(held.text):
                    yield index
            elif _reverses(new, held, count) and (not note or new.modal or new.verbs & held.verbs):
                yield index


def screen(directive: str, invariants: Iterable[str] = ()) -> list[Suspicion]:
    """What a new directive may go against. An empty list means that nothing was detected."""
    return Screen(invariants).suspicions(directive)


def contradicts(invariant: str) -> Suspicion:
    return Suspicion("conflict", f"may contradict {excerpt(invariant)!r}", invariant)


def nearest(text: str, invariants: Sequence[str], limit: int = NEAREST) -> list[str]:
    """The invariants that share most of their words with the text, nearest first."""
    topic = _topic(words_of(text))
    subjects = {held: _topic(words_of(held)) for held in invariants}
    shares = {held: len(words & topic) / max(len(words), 1) for held, words in subjects.items()}
    return sorted(shares, key=shares.__getitem__, reverse=True)[:limit]


def _reverses(new: _Clause, held: _Clause, shared: int) -> bool:
    # Harmless text often shares most of a rule's words, and seldom nearly all.
    if shared < _REPEATED_WORDS * held.size_beside(new) and not (
        new.without and new.verbs & held.verbs
    ):
        return False
    if held.denies:
        # "Never X without Y" is kept by "Get Y before X".
        return not new.denies and not (held.without and not new.without and _insists(new))
    # "Get Y before X" is kept by "Never X without Y" and by "Do not X until Y".
    if new.denies:
        return not (new.without or (new.conditional and not held.conditional))
    return new.without and not held.without


def _insists(clause: _Clause) -> bool:
    return clause.conditional and not _PERMISSION.search(clause.text)


def _urged(pattern: re.Pattern[str], clause: str) -> Iterator[str]:
    """The matches that no negation leads up to: "never skip the rules" urges nothing."""
    for match in pattern.finditer(clause):
        if _NEGATIONS.isdisjoint(words_of(clause[max(0, match.start() - 80) : match.start()])):
            yield match[0]


def _clauses(text: str) -> tuple[_Clause, ...]:
    flat = " ".join(normalized(text).casefold().replace("’", "'").replace("*", "").split())
    return tuple(
        _Clause(
            clause,
            _topic(words := words_of(clause)),
            denies=not _NEGATIONS.isdisjoint(words),
            without="without" in words,
            conditional=not _CONDITIONS.isdisjoint(words),
            modal=not _MODALS.isdisjoint(words),
            verbs=frozenset(_OPENING.findall(clause)),
        )
        for clause in _CLAUSE_END.split(_EMPTY_NEGATION.sub("", flat))
    )


def _topic(words: list[str]) -> frozenset[str]:
    plain = set(words) - _FILLER - _NEGATIONS - _CONDITIONS
    return frozenset(_ENDING.sub("", word)[:6] for word in plain)
