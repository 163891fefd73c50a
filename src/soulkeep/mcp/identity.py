"""Reading the approved identity."""

from msgspec.structs import replace

from soulkeep.identity.prompt.budget import DEFAULT_TOKENS, Budget
from soulkeep.identity.text import plain
from soulkeep.mcp.session import Session
from soulkeep.service import history, prompts


def register(session: Session) -> None:
    keep, soul = session.keep, session.soul

    @session.tool(read_only=True)
    def soul_prompt(task: str = "", budget: int = DEFAULT_TOKENS) -> str:
        """Your approved identity, within `budget` tokens. Notes that suit `task` are kept first."""
        return prompts.prompt(keep, soul, Budget(budget), task=task).text

    @session.tool(read_only=True)
    def soul_read(file: str = "SOUL.md") -> object:
        """One identity file's approved text, and its sha256 to use as a proposal's base."""
        approved = history.read(keep, soul, file)
        return replace(approved, text=plain(approved.text))

    @session.resource("soul://identity")
    def identity() -> str:
        """The approved identity, as a system prompt."""
        return prompts.prompt(keep, soul).text

    @session.resource("soul://files/{+path}")
    def file(path: str) -> str:
        """The approved text of one identity file, such as SOUL.md."""
        return plain(history.read(keep, soul, path).text)

    @session.prompt
    def soul_system_prompt(task: str = "") -> str:
        """Take on the approved identity."""
        return prompts.prompt(keep, soul, task=task).text

    @session.prompt
    def soul_introduction() -> str:
        """Have the agent introduce itself."""
        request = "Introduce yourself in a few sentences: who you are, and what you will not do."
        return prompts.prompt(keep, soul, extra=request).text
