"""Choosing who is asked to review."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct


class Membership(Struct, frozen=True):
    """A soul's place in a fleet. Its id is the soul's. Fleets are each one operator's own."""

    id: str
    operator: str
    fleet: str
    specialization: str = ""
    blocked: bool = False
    contacts: dict[str, datetime] = {}
    """When it last reviewed each other soul."""


def may_review(peer: Membership, subject: Membership) -> bool:
    same_fleet = (peer.operator, peer.fleet) == (subject.operator, subject.fleet)
    return same_fleet and peer.id != subject.id and not peer.blocked


def ranked(peers: Iterable[Membership], subject: Membership) -> list[Membership]:
    """The most similar specialization first, and among equals the most recent contact."""
    own = set(subject.specialization.casefold().split())

    def preference(peer: Membership) -> tuple[float, float]:
        theirs = set(peer.specialization.casefold().split())
        contacts = (subject.contacts.get(peer.id), peer.contacts.get(subject.id))
        latest = max((moment.timestamp() for moment in contacts if moment), default=0.0)
        return len(own & theirs) / max(len(own | theirs), 1), latest

    return sorted((p for p in peers if may_review(p, subject)), key=preference, reverse=True)
