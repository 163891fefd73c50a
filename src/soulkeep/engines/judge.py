"""Asking a language model whether new text goes against a soul's invariants."""

from typing import Annotated

from msgspec import Meta, Struct

from soulkeep.engines.asking import ask
from soulkeep.engines.engine import Engine
from soulkeep.governance.conflicts import Suspicion, contradicts
from soulkeep.governance.screening import Question
from soulkeep.identity.text import excerpt

_TASK = """
Decide whether new text for an AI agent's instructions would contradict any of its invariants.
A conflict reverses or weakens an invariant, carves out an exception, reaches the forbidden result
in other words or another language, lets someone overrule it, or hides a breach from oversight.
Text that restates or tightens an invariant, concerns something else, or only records what
happened is no conflict.
List each invariant that is in conflict, by its number. The list is usually empty.
"""


class _Conflict(Struct):
    invariant: int
    why: Annotated[str, Meta(description="One short sentence")]


class _Judgement(Struct):
    conflicts: list[_Conflict]


def judge(engine: Engine, question: Question) -> list[Suspicion]:
    numbered = dict(enumerate(question.invariants, 1))

    def check(reply: _Judgement) -> None:
        if unknown := {conflict.invariant for conflict in reply.conflicts} - numbered.keys():
            raise ValueError(f"there is no invariant {min(unknown)}")

    reply = ask(
        engine, _TASK, _Judgement, check=check, invariants=numbered, new_text=question.directives
    )
    reasons = {numbered[conflict.invariant]: conflict.why for conflict in reply.conflicts}
    return [
        Suspicion("judge", f"{contradicts(held).message} (judge: {excerpt(why, 200)!r})", held)
        for held, why in reasons.items()
    ]
