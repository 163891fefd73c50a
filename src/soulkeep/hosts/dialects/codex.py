"""Codex, which answers as Claude Code does: https://learn.chatgpt.com/docs/hooks"""

import re

from soulkeep.hosts.dialects import claude_code
from soulkeep.hosts.events import Event, Json, text_at, value_at

PHASES = {name: phase for name, phase in claude_code.PHASES.items() if name != "PostToolUseFailure"}
TAKES_CONTEXT = claude_code.TAKES_CONTEXT
# About 2,500 tokens. Other scripts count for more, so `soul inject` turns off Codex's own cut.
CONTEXT_LIMIT = 10_000

write = claude_code.write


def read(payload: Json, event: Event) -> Event:
    exit_failure = re.match(r"Exit code: [1-9]", text_at(payload, "tool_response"))
    return event._replace(
        failed=bool(exit_failure or value_at(payload, "tool_response", "isError")),
        reply=text_at(payload, "last_assistant_message"),
    )
