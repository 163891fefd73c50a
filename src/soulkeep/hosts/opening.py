"""The identity as one host gets it: within its limit, and without what it reads by itself."""

from collections.abc import Collection

from msgspec import Struct

from soulkeep.hosts.dialects import dialect_of
from soulkeep.hosts.loading import loads
from soulkeep.hosts.setup.rules import RULE_FILES
from soulkeep.hosts.wording import how_to_propose
from soulkeep.identity.files import FileKind, kind_of
from soulkeep.identity.prompt.assembly import Cut
from soulkeep.identity.prompt.budget import Budget, OverBudget
from soulkeep.service import briefings, prompts
from soulkeep.service.installations import Standing, approved_files
from soulkeep.service.keep import Keep

_BRIEFING_SHARE = 5  # a fifth of the limit at most
_PRIVATE = ("user.md", "memory.md")


class Opening(Struct, frozen=True):
    text: str
    limit: int
    files: Collection[str] = ()
    cuts: list[Cut] = []
    warning: str = ""
    """For the owner, if the host has no room for all of SOUL.md."""


def opening(keep: Keep, standing: Standing, host: str, *, reserved: int) -> Opening:
    """For a start hook. The agent is then taken to have been briefed."""
    limit = dialect_of(host).CONTEXT_LIMIT
    briefing = briefings.briefing(keep, standing.soul, limit // _BRIEFING_SHARE)
    opened = _fitted(keep, standing, host, limit - reserved, briefing.text)
    briefings.mark_told(keep, standing.soul, briefing)
    return opened


def supplied_to(keep: Keep, standing: Standing, host: str) -> Opening:
    """A rule file's whole text, or what a start hook gives when there is no news."""
    if rule := RULE_FILES.get(host):
        return _fitted(keep, standing, host, rule.limit, header=rule.header(standing.version))
    return _fitted(keep, standing, host, dialect_of(host).CONTEXT_LIMIT)


def _fitted(
    keep: Keep, standing: Standing, host: str, limit: int, briefing: str = "", header: str = ""
) -> Opening:
    soul, soul_file = standing.soul, standing.soul_file
    texts = {file.path: file.text for file in approved_files(keep, soul)}
    loaded = {load.path for load in loads(host, texts, {})} - {soul_file}
    skipped = [path for path in texts if path in loaded or not _belongs(path, host)]
    governed = f"These files change only by proposal. {how_to_propose(soul)}"
    budget, warning = Budget.of_characters(limit - len(header)), ""
    extra = f"{governed}\n\n{briefing}"
    try:
        prompt = prompts.prompt(keep, soul, budget, extra=extra, loaded=skipped)
    except OverBudget:
        warning = f"{soul_file} is too long for {host} to be given whole. See `soul doctor`."
        extra = f"Read all of {soul_file} before you do anything else. {extra}"
        try:
            prompt = prompts.prompt(
                keep, soul, budget, extra=extra, loaded=skipped, shorten_soul=True
            )
        except OverBudget:
            return Opening(header + extra, limit, warning=warning)
    return Opening(header + prompt.text, limit, prompt.files, prompt.cuts, warning)


def _belongs(path: str, host: str) -> bool:
    """Of the instruction files, only the two that any host may follow are passed on."""
    if kind_of(path) is FileKind.INSTRUCTIONS:
        return path.lower() in ("claude.md", "agents.md") and host not in RULE_FILES
    # Rule files get committed, and OpenClaw keeps these two out of group chats.
    is_shared = host in RULE_FILES or host == "openclaw"
    return not (is_shared and path.lower().endswith(_PRIVATE))
