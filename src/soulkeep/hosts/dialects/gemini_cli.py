"""Gemini CLI: https://github.com/google-gemini/gemini-cli/blob/main/docs/hooks/reference.md"""

import re

from soulkeep.hosts.dialects import claude_code
from soulkeep.hosts.events import Answer, Event, Json, Phase, text_at, value_at

PHASES = {
    "SessionStart": Phase.START,
    "BeforeAgent": Phase.PROMPT,
    "BeforeTool": Phase.BEFORE_TOOL,
    "AfterTool": Phase.AFTER_TOOL,
    "AfterAgent": Phase.STOP,
}
TAKES_CONTEXT = ("SessionStart", "BeforeAgent", "AfterTool")
CONTEXT_LIMIT = 32_000  # none is stated; this is about the default prompt budget


def read(payload: Json, event: Event) -> Event:
    exit_failure = event.tool == "run_shell_command" and re.search(
        r"^Exit Code: [1-9]", text_at(payload, "tool_response", "llmContent"), re.MULTILINE
    )
    return event._replace(
        failed=bool(exit_failure or value_at(payload, "tool_response", "error")),
        reply=text_at(payload, "prompt_response"),
    )


def write(event: Event, answer: Answer) -> Json:
    if answer.denial:
        return {"decision": "deny", "reason": answer.denial}
    return claude_code.write(event, answer)
