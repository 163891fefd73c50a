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
from soulkeep.service.access import reading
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


def opening(keep: Keep, soul: str, host: str, *, reserved: int) -> Opening:
    """For a start hook. The agent is then taken to have been briefed."""
    limit = dialect_of(host).CONTEXT_LIMIT
    briefing = briefings.briefing(keep, soul, limit // _BRIEFING_SHARE)
    opened = _fitted(keep, soul, host, limit - reserved, briefing.text)
    briefings.mark_told(keep, soul, briefing)
    return opened


def supplied_to(keep: Keep, soul: str, host: str) -> Opening:
    """A rule file's whole text, or what a start hook gives when there is no news."""
    if host not in RULE_FILES:
        return _fitted(keep, soul, host, dialect_of(host).CONTEXT_LIMIT)
    with reading(keep, soul) as unit:
        header = RULE_FILES[host].header(unit.soul.head)
    return _fitted(keep, soul, host, RULE_FILES[host].limit, header=header)


def _fitted(
    keep: Keep, soul: str, host: str, limit: int, briefing: str = "", header: str = ""
) -> Opening:
    with reading(keep, soul) as unit:
        texts, soul_file = unit.texts(unit.head()), unit.soul.soul_file
        governed = f"These files change only by proposal. {how_to_propose(unit.soul.id)}"
    skipped = {load.path for load in loads(host, texts, {})} - {soul_file}
    skipped |= {path for path in texts if not _belongs(path, host)}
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
    """Other hosts' instruction files are not part of the identity stack."""
    if kind_of(path) is FileKind.INSTRUCTIONS:
        return path.lower() == "claude.md" and host not in RULE_FILES
    # Rule files get committed, and OpenClaw keeps these two out of group chats.
    is_shared = host in RULE_FILES or host == "openclaw"
    return not (is_shared and path.lower().endswith(_PRIVATE))
