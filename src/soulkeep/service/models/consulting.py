"""Putting a screen's question to a soul's models."""

from collections.abc import Callable

from msgspec import Struct

from soulkeep.engines.callables import Hurried
from soulkeep.engines.engine import Engine
from soulkeep.engines.judge import judge
from soulkeep.engines.nli import shared_nli
from soulkeep.errors import SoulkeepError
from soulkeep.governance.conflicts import Suspicion, nearest, screen
from soulkeep.governance.content_gates import invariants_in
from soulkeep.governance.screening import Question, Screening
from soulkeep.identity.text import require_note
from soulkeep.service.access import reading
from soulkeep.service.documents import documents_of
from soulkeep.service.keep import Keep
from soulkeep.service.models.settings import chosen_engine, made, settings_of
from soulkeep.service.operation import operation


class Report(Struct, frozen=True):
    findings: list[str]
    failures: tuple[str, ...]
    nearest_invariants: list[str]


@operation
def screen_directive(keep: Keep, soul: str, directive: str) -> Report:
    """All that the soul's screens would say of the directive."""
    with reading(keep, soul) as unit:
        engine, nli = chosen_engine(unit), settings_of(unit).nli
        held = tuple(invariants_in(documents_of(unit)))
    question = Question((require_note(directive, "directive"),), held)
    models = consult(keep, question, engine, nli) if held else Screening(question.digest)
    found = [*(suspicion.message for suspicion in screen(directive, held)), *models.findings]
    return Report(list(dict.fromkeys(found)), models.failures, nearest(directive, held))


def consult(
    keep: Keep,
    question: Question,
    choice: Engine | str | None,
    nli: bool,
    seconds: float | None = None,
) -> Screening:
    """One model's failure is recorded, and does not silence the other. `seconds` is the judge's."""
    findings: list[str] = []
    failures: list[str] = []

    def hear(model: Callable[[Question], list[Suspicion]]) -> None:
        try:
            findings.extend(suspicion.message for suspicion in model(question))
        except SoulkeepError as error:
            failures.append(f"{error}")

    def judged(question: Question) -> list[Suspicion]:
        if (engine := made(keep, choice)) is None:
            return []
        return judge(engine if seconds is None else Hurried(engine, seconds), question)

    hear(judged)
    # The NLI model knows nothing of tense, and would take a record of a deed for an order.
    if nli and not question.notes:
        hear(shared_nli().screen)
    return Screening(question.digest, tuple(findings), tuple(failures))
