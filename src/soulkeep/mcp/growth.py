"""What the agent can read of its own learning."""

from soulkeep.mcp.session import Session
from soulkeep.service.growth.digest import digest
from soulkeep.service.growth.directives import directives


def register(session: Session) -> None:
    @session.resource("soul://directives", "application/json")
    def soul_directives() -> object:
        """SOUL.md's lines of behavior, each with its confidence and source."""
        return directives(session.keep, session.soul)

    @session.resource("soul://digest", "application/json")
    def soul_digest() -> object:
        """The last seven days: changes and their effects, drift, and attempts refused."""
        return digest(session.keep, session.soul)
