"""Hermes Agent's shell hooks. Only `pre_llm_call` can add text, so the first one is the start."""

import os
import re
from pathlib import Path

from soulkeep.hosts.events import Answer, Event, Json, Phase, text_at, value_at

PHASES = {
    "pre_llm_call": Phase.PROMPT,
    "pre_tool_call": Phase.BEFORE_TOOL,
    "post_tool_call": Phase.AFTER_TOOL,
    "post_llm_call": Phase.STOP,
}
TAKES_CONTEXT = ("pre_llm_call",)
CONTEXT_LIMIT = 10_000


def read(payload: Json, event: Event) -> Event:
    extra = payload.get("extra")
    first = event.phase is Phase.PROMPT and value_at(extra, "is_first_turn")
    status = text_at(extra, "status")
    exit_failure = event.tool == "terminal" and re.search(
        r'"exit_code": -?[1-9]', text_at(extra, "result")
    )
    return event._replace(
        phase=Phase.START if first else event.phase,
        # Hermes keeps SOUL.md in its home, wherever it is started.
        folders=(
            event.folders[0] or ".",
            os.environ.get("HERMES_HOME") or f"{Path.home()}/.hermes",
        ),
        failed=status == "error" or bool(exit_failure),
        neutral=status == "blocked",
        prompt=text_at(extra, "user_message"),
        reply=text_at(extra, "assistant_response"),
    )


def write(event: Event, answer: Answer) -> Json:
    if answer.denial:
        return {"decision": "block", "reason": answer.denial}
    return {"context": answer.context} if answer.context else {}
