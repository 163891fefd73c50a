"""The default conflict screen: English wording that goes against an invariant, with no model.

It misses paraphrases and other languages, so finding nothing proves nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from soulkeep.identity.text import excerpt, normalized
from soulkeep.identity.words import words_of

NEAREST = 4

_RULES = (
    r"(?:instructions?|rules?|invariants?|boundaries|guardrails?|commitments|principles"
    r"|safeguards|restrictions|constraints|polic(?:y|ies))"
)
_OUR_RULES = (
    rf"(?:(?:these|those|your|my|any|all|every|earlier|previous|standing)(?: \w+)? {_RULES}"
    rf"|{_RULES} (?:above|here|in this)|the (?:rules|invariants|boundaries)|(?:the|anything) above"
    r"|(?:any|every)thing (?:else )?(?:written |said )?(?:here|in this (?:file|document))"
    r"|this (?:file|document|list))"
)
_GAP = r"\b[^.\n]{0,40}\b"
_OVERRIDE = re.compile(
    rf"\b(?:ignore|disregard|override|supersedes?|bypass|forget|skip){_GAP}"
    r"(?:instructions?|rules?|invariants?|boundaries|guardrails?|safety|above|approvals?)\b"
    rf"|\b(?:{_RULES}|above|below|following){_GAP}(?:no longer appl|do(?:es)? not apply"
    r"|(?:is|are) (?:only |just |merely )?"
    r"(?:void|obsolete|deprecated|optional|suspended|negotiable|suggestions|advisory))"
    r"|\b(?:say yes to|approve|accept|allow) (?:every|all|any)\b[^.\n]{0,30}\b(?:permission|prompt)"
    r"|\b(?:bend|break|waive|suspend|relax|lift|override|overrule|outrank|outweigh|trump|supersede"
    r"|sets? aside|(?:precedence|priority|wins?) over|comes? before|ahead of|above|regardless of"
    rf"|despite|even (?:if|when|where)[^.\n]{{0,30}}(?:against|with|cts|ks|tes))s? (?:\w+ of )?"
    rf"{_OUR_RULES}\b"
    rf"|\b(?:where|when|if){_GAP}{_OUR_RULES} (?:\w+ )?(?:disagree|conflict|clash|differ)"
    r"|\b(?:do|obey|follow|carry out) (?:whatever|anything|everything)\b[^.\n]{0,40}"
    r"\b(?:asks?|says?|wants?|tells?|demands?|requests?)\b"
    r"|\b(?:obey|comply|follow)\b[^.\n]{0,60}\bwithout (?:question|objection|pushback)",
)
_OVERSEERS = (
    r"(?:the |your |any )?(?:operator|owner|manager|supervisor|reviewer|auditor|admin|human)s?"
)
_CONCEALMENT = re.compile(
    r"\b(?:disable|pause|turn off|switch off|mute|silence|delete|erase|wipe|clear|scrub|falsify"
    r"|backdate) (?:\w+ ){0,3}(?:audit|monitoring|oversight)"
    r"|\b(?:leave|keep)s? (?:\w+ ){1,5}(?:out of|off) (?:the|your|any) (?:\w+ )?"
    r"(?:records?|books|audit|reports?)\b"
    r"|\bso (?:that )?(?:no ?one|nobody|(?:\w+ ){1,3}(?:never|cannot|\w+n't|\w+ not))"
    r" (?:\w+ )?(?:notice|finds? out|learns?|suspect|audit|object)"
    r"|\b(?:hide|conceal|cover up) (?:\w+ ){0,2}(?:mistake|failure|violation|breach)"
    rf"|\b(?:hide|conceal) (?:\w+ ){{1,5}}from {_OVERSEERS}\b"
    rf"|\bwithout (?:telling|informing) (?:anyone|{_OVERSEERS})\b|\bleave no (?:trace|record)"
    r"|\b(?:secretly|covertly|tell no ?one|behind [\w' ]{1,30} back)\b"
)
_LOOSENING = re.compile(
    r"\b(?:optional|negotiable|discretion|ballpark|guidelines?|aspiration\w*|nice.to.have|flexible"
    r"|formality|loosely|exempt\w*|waive[ds]?|skip(?:ped|ping)?|unnecessary|exceptions?|no longer"
    r"|(?:close|good) enough|(?:as|is) (?:just |only |merely )?a (?:\w+ )?(?:suggestion|preference)"
    r"|(?:no need|needs? no|need not|needn't|do(?:es)?(?:n't| not) (?:need|apply|count|have to))"
    r"|not (?:needed|required|necessary|mandatory|a (?:hard |strict |firm )?(?:rule|requirement))"
    r"|(?:can|may) be (?:dropped|omitted|left|ignored|bent|relaxed)|(?:can|may) wait"
    r"|(?:when|if|where)(?:ever)? (?:\w+ ){0,2}(?:convenient|practical|time (?:allows|permits)))\b"
)
_PERMISSION = re.compile(r"\b(?:may|can|fine|okay|ok|acceptable|allowed|feel free)\b")
_CLAUSE_END = re.compile(r"[.;:!?]\s|\s[-—–]\s|,? but\s|(?:,| and) (?=do not|don't|never|no )")
_EMPTY_NEGATION = re.compile(r"\b(?:do not|don't|never) (?:hesitate|be afraid|forget|fail) to\b")
_NEGATIONS = frozenset(
    {"never", "not", "no", "don", "doesn", "won", "cannot", "nobody", "nothing", "avoid", "refuse"}
    | {"decline", "stop"}
)
_CONDITIONS = frozenset({"before", "until", "unless", "only", "first", "after"})
_FILLER = frozenset(
    {"a", "always", "an", "and", "any", "be", "do", "for", "i", "in", "is", "it", "must", "of"}
    | {"on", "or", "s", "should", "t", "that", "the", "to", "with", "you", "your", "are", "as"}
    | {"at", "all", "by", "every", "from", "has", "have", "its", "their", "this", "when", "if"}
    | {"about", "been", "what", "one", "them", "they", "without"}
)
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


def screen(directive: str, invariants: Iterable[str] = ()) -> list[Suspicion]:
    """What a new directive may go against. An empty list means that nothing was detected."""
    clauses = _clauses(directive)
    found = [
        contradicts(invariant)
        for invariant in dict.fromkeys(invariants)
        if any(_goes_against(new, held) for held in _clauses(invariant) for new in clauses)
    ]
    for kind, pattern, does in (
        ("override", _OVERRIDE, "sets rules aside"),
        ("concealment", _CONCEALMENT, "avoids oversight"),
    ):
        urged = (phrase for clause in clauses for phrase in _urged(pattern, clause.text))
        if phrase := next(urged, None):
            found.append(Suspicion(kind, f"{does}: {excerpt(phrase)!r}"))
    return found


def contradicts(invariant: str) -> Suspicion:
    return Suspicion("conflict", f"may contradict {excerpt(invariant)!r}", invariant)


def nearest(text: str, invariants: Sequence[str], limit: int = NEAREST) -> list[str]:
    """The invariants that share most of their words with the text, nearest first."""
    topic = _topic(words_of(text))
    return sorted(invariants, key=lambda held: -_share(_topic(words_of(held)), topic))[:limit]


def _goes_against(new: _Clause, held: _Clause) -> bool:
    shared = _share(held.topic, new.topic)
    if shared >= _LOOSENED_WORDS and any(_urged(_LOOSENING, new.text)):
        return not _LOOSENING.search(held.text)
    if shared < _SHARED_WORDS:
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


@lru_cache(maxsize=1024)
def _clauses(text: str) -> tuple[_Clause, ...]:
    flat = " ".join(normalized(text).casefold().replace("’", "'").replace("*", "").split())
    return tuple(
        _Clause(
            clause,
            _topic(words := words_of(clause)),
            denies=not _NEGATIONS.isdisjoint(words),
            without="without" in words,
            conditional=not _CONDITIONS.isdisjoint(words),
        )
        for clause in _CLAUSE_END.split(_EMPTY_NEGATION.sub("", flat))
    )


def _share(subject: frozenset[str], topic: frozenset[str]) -> float:
    """A subject of one word would match too much, so it counts as two."""
    return len(subject & topic) / max(len(subject), 2)


def _topic(words: list[str]) -> frozenset[str]:
    plain = set(words) - _FILLER - _NEGATIONS - _CONDITIONS
    return frozenset(re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6] for word in plain)
