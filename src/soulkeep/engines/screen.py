"""The conflict screen as a library function."""

import warnings
from collections.abc import Iterable

from soulkeep.engines import nli as local_model
from soulkeep.engines.choice import as_engine
from soulkeep.engines.engine import EngineChoice, EngineError
from soulkeep.engines.judge import judge
from soulkeep.governance import conflicts
from soulkeep.governance.conflicts import Suspicion
from soulkeep.governance.screening import Question
from soulkeep.identity.text import is_blank, require_file_text


def screen(
    directive: str,
    invariants: Iterable[str] = (),
    *,
    nli: bool | None = None,
    engine: EngineChoice = None,
) -> list[Suspicion]:
    """What a new directive may go against. An empty list means that nothing was detected.

    The local NLI model takes part if its extra is installed, unless `nli` says otherwise, and an
    `engine` adds its own judgement. A model that was asked for and fails raises EngineError.
    """
    given = [invariants] if isinstance(invariants, str) else invariants
    held = tuple(require_file_text(text, "An invariant") for text in given if not is_blank(text))
    question = Question((require_file_text(directive, "The directive"),), held)
    found = conflicts.screen(directive, held)
    if held and not is_blank(directive):
        if local_model.is_installed() if nli is None else nli:
            found += _inferred(question, required=bool(nli))
        if model := as_engine(engine):
            found += judge(model, question)
    return list(dict.fromkeys(found))


def _inferred(question: Question, *, required: bool) -> list[Suspicion]:
    try:
        return local_model.shared_nli().screen(question)
    except EngineError as error:
        if required:
            raise
        warnings.warn(f"Only the wording was screened. {error}", stacklevel=3)
        return []
