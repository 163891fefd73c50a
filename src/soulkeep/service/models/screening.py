"""Letting a soul's models read a proposal before it is filed, outside the transaction.

What a proposal adds is known only inside the transaction that files it. So that transaction is
abandoned, the models are asked, and the operation runs again with their answer at hand.
"""

import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from msgspec import Struct

from soulkeep.engines.engine import Engine
from soulkeep.errors import SoulkeepError
from soulkeep.governance.actors import Role
from soulkeep.governance.conflicts import Suspicion, nearest, screen
from soulkeep.governance.content_gates import invariants_in, question_of
from soulkeep.governance.decision import Decision
from soulkeep.governance.proposal import Source, Status
from soulkeep.governance.screening import Question, Screening
from soulkeep.identity.text import require_note
from soulkeep.service.access import reading
from soulkeep.service.documents import documents_of
from soulkeep.service.keep import Keep, Unit
from soulkeep.service.models.settings import chosen_engine, made, settings_of

# An edited file is put back only once its edit is filed, and hosts end a hook that takes long.
OUTSIDE_EDIT_SECONDS = 8.0
_MAX_QUESTIONS = 20

P = ParamSpec("P")
T = TypeVar("T")

_answers: ContextVar[dict[str, Screening] | None] = ContextVar("answers", default=None)


class _Unasked(Exception):
    """Rolls the transaction back, and carries the question out of it."""

    def __init__(self, consult: Callable[[float], Screening]) -> None:
        self.consult = consult


class Report(Struct, frozen=True):
    findings: list[str]
    failures: tuple[str, ...]
    nearest_invariants: list[str]


def screen_directive(keep: Keep, soul: str, directive: str) -> Report:
    """All that the soul's screens would say of the directive."""
    with reading(keep, soul) as unit:
        engine, nli = chosen_engine(unit), settings_of(unit).nli
        held = tuple(invariants_in(documents_of(unit)))
    question = Question((require_note(directive, "directive"),), held)
    models = _consult(keep, question, engine, nli, None, 0) if held else Screening(question.digest)
    found = [*(suspicion.message for suspicion in screen(directive, held)), *models.findings]
    return Report(list(dict.fromkeys(found)), models.failures, nearest(directive, held))


def screened(operation: Callable[P, T]) -> Callable[P, T]:
    """For an operation that files proposals in one transaction, and can safely start again."""

    @wraps(operation)
    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        answers: dict[str, Screening] = {}
        token, started = _answers.set(answers), time.monotonic()
        try:
            while True:
                try:
                    return operation(*arguments, **keywords)
                except _Unasked as unasked:
                    screening = unasked.consult(time.monotonic() - started)
                    answers[screening.question] = screening
        finally:
            _answers.reset(token)

    return run


def screening_for(unit: Unit, decision: Decision) -> Screening | None:
    """None if the soul has no model, or if there is nothing for one to read."""
    proposal = decision.case.proposal
    is_open = decision.status in (Status.APPLIED, Status.PENDING)
    if not is_open or proposal.screening or proposal.author.role in (Role.OPERATOR, Role.SYSTEM):
        return None
    engine, nli = chosen_engine(unit), settings_of(unit).nli
    if not (engine or nli):
        return None
    question, answers = question_of(decision.case), _answers.get()
    if not (question.directives and question.invariants):
        return None
    if answers and question.digest in answers:
        return answers[question.digest]
    if answers is None or len(answers) >= _MAX_QUESTIONS:
        return Screening(question.digest, failures=("No model could be asked on this path.",))
    limit = OUTSIDE_EDIT_SECONDS if proposal.source is Source.OUTSIDE_EDIT else None
    raise _Unasked(partial(_consult, unit.keep, question, engine, nli, limit))


def _consult(
    keep: Keep,
    question: Question,
    engine: Engine | str | None,
    nli: bool,
    limit: float | None,
    elapsed: float,
) -> Screening:
    seconds = None if limit is None else max(limit - elapsed, 0)
    findings: list[str] = []
    failures: list[str] = []
    for model, is_chosen in ((partial(_judged, keep, engine, seconds), engine), (_inferred, nli)):
        try:
            findings += (suspicion.message for suspicion in (model(question) if is_chosen else ()))
        except SoulkeepError as error:
            failures.append(f"{error}")
    return Screening(question.digest, tuple(findings), tuple(failures))


def _judged(
    keep: Keep, choice: Engine | str | None, seconds: float | None, question: Question
) -> list[Suspicion]:
    from soulkeep.engines.callables import Hurried
    from soulkeep.engines.judge import judge

    engine = made(keep, choice)
    if engine is None:
        return []  # `auto` found no SDK that is set up.
    return judge(engine if seconds is None else Hurried(engine, seconds), question)


def _inferred(question: Question) -> list[Suspicion]:
    from soulkeep.engines.nli import shared_nli

    return shared_nli().screen(question)
