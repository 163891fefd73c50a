"""The receipt that every recall leaves: what was asked, what was weighed, and why it won."""

from datetime import datetime

from msgspec import Struct


class Candidate(Struct, frozen=True):
    id: str
    score: float
    # What each family of signals added to the score.
    parts: dict[str, float]


class RetrievalTrace(Struct, frozen=True, kw_only=True):
    """It holds ids and numbers, and no text but the query. It is not stored."""

    query: str
    at: datetime
    # How many memories the reader could have been shown.
    searched: int
    # The embedder whose vectors took part, if any did.
    embedder: str | None
    candidates: list[Candidate]
    final: list[str]
    # Says so when recall had less than usual to go on, as with no model.
    notice: str = ""
