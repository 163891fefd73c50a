"""From what an owner passes or sets to an engine."""

from soulkeep.engines.engine import CognitiveEngine, Engine, EngineChoice
from soulkeep.errors import BadInput

AUTO = "auto"
NONE = "none"


def as_engine(choice: EngineChoice) -> Engine | None:
    """An engine, an object with `think`, a function, a name such as `ollama:llama3.2`, or None.

    Call it on the event loop that an async function should run on.
    """
    if choice is None or isinstance(choice, Engine):
        return choice
    if isinstance(choice, str):
        from soulkeep.engines.adapters import engine_named

        return None if choice == NONE else engine_named(choice)
    if isinstance(choice, type) or not (isinstance(choice, CognitiveEngine) or callable(choice)):
        raise BadInput(
            f"{choice!r} is not an engine.",
            "Give a name, a function, or an object with a think method.",
        )
    from soulkeep.engines.callables import CallableEngine

    return CallableEngine(choice.think if isinstance(choice, CognitiveEngine) else choice)
