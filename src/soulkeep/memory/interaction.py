"""One turn of a conversation, and the episode that records it."""

import re
from datetime import datetime

from msgspec import Struct

_USER, _AGENT = "User: ", "\nAgent: "
_CONTEXT = re.compile(r"<soul-context>\n(?:[^<\n][^\n]*+(?<!<soul-context>)\n)*+</soul-context>\s*")


class Interaction(Struct, frozen=True):
    """What the user said and what the agent answered."""

    user_input: str
    agent_output: str = ""
    channel: str | None = None
    """The conversation that the turn belongs to."""
    timestamp: datetime | None = None
    """When it happened, if not just now."""

    def as_episode(self) -> str:
        return f"{_USER}{self.user_input}{_AGENT}{self.agent_output}"


def as_context(lines: list[str]) -> str:
    """A block to put before a message. Each item is one line, so none can pass for its end."""
    flat = (" ".join(line.replace("soul-context>", "soul-context >").split()) for line in lines)
    return "\n".join(["<soul-context>", *flat, "</soul-context>"])


def without_context(message: str) -> str:
    """What the user wrote, less any block that their program put before it."""
    return _CONTEXT.sub("", message)


def interaction_in(episode: str) -> Interaction:
    """The turn that an episode records. Any other text is taken as the user's side alone."""
    said, _, answered = episode.removeprefix(_USER).partition(_AGENT)
    return Interaction(said, answered)
