"""Reviewing proposals."""

from soulkeep.service import approvals, owner
from soulkeep.service.dashboard import inbox as waiting
from soulkeep.web.dashboard.visit import Done, View, Visit, concluded


def inbox(visit: Visit) -> View:
    return View("inbox", inbox=waiting.inbox(visit.keep, visit.optional_number("after") or 0))


def proposal(visit: Visit) -> View:
    return View("proposal", brief=waiting.brief(visit.keep, visit["proposal"]))


def approve(visit: Visit) -> Done:
    """A missing digest is the empty one, which matches no diff."""
    lets_it_wait = bool(visit["wait"])
    override = None if lets_it_wait else visit.optional("override")
    answer = approvals.approve(
        visit.keep, visit["proposal"], digest=visit["digest"], override=override
    )
    if lets_it_wait and waiting.brief(visit.keep, visit["proposal"]).approved:
        return Done("/", "Approved. It applies when the rate limit allows.")
    return concluded(answer, "Approved", "/")


def reject(visit: Visit) -> Done:
    approvals.reject(visit.keep, visit["proposal"], visit["reason"])
    return Done("/", "Rejected. The agent will be told why.")


def accept(visit: Visit) -> Done:
    return concluded(owner.accept(visit.keep, visit["proposal"]), "Accepted as your own edit", "/")
