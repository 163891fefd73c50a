"""The journal, and whether it verifies."""

from msgspec import Struct

from soulkeep.governance.actors import Role
from soulkeep.service import audit, overview
from soulkeep.service.dashboard import verifying
from soulkeep.web.dashboard.visit import Done, View, Visit

PAGE = 50


class Page(Struct, frozen=True):
    entries: list[audit.Entry]
    next_before: int | None


def log(visit: Visit) -> View:
    wanted = audit.Query(
        soul=visit.optional("of"),
        action=visit.optional("action"),
        actor=visit.optional("actor"),
        proposal=visit.optional("proposal"),
    )
    return View(
        "audit",
        page=page_of(visit, wanted),
        names={soul.id: soul.name for soul in overview.souls(visit.keep)},
        roles=list(Role),
        assurance=verifying.assurance(visit.keep),
    )


def verify(visit: Visit) -> Done:
    verifying.verify_now(visit.keep)
    return Done("/audit")


def page_of(visit: Visit, *queries: audit.Query) -> Page:
    """The latest entries that match any of the queries, newest first."""
    before = visit.optional_number("before")
    found = [one for query in queries for one in audit.entries(visit.keep, query, PAGE + 1, before)]
    found.sort(key=lambda entry: -entry.seq)
    return Page(found[:PAGE], found[PAGE - 1].seq if len(found) > PAGE else None)
