"""One turn of a conversation, and the episode that records it."""

from datetime import datetime

from msgspec import Struct

_USER, _AGENT = "User: ", "\nAgent: "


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


def interaction_in(episode: str) -> Interaction:
    """The turn that an episode records. Any other text is taken as the user's side alone."""
    said, _, answered = episode.removeprefix(_USER).partition(_AGENT)
    return Interaction(said, answered)
