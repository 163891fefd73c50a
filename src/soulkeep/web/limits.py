"""Limits on how fast clients may ask."""

from time import monotonic

from soulkeep.errors import RateLimited

_MAX_CLIENTS = 10_000


class Allowance:
    """A token bucket for each client: `burst` at once, refilled at `per_second`."""

    def __init__(self, what: str, burst: float, per_second: float) -> None:
        self._what, self._burst, self._per_second = what, burst, per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, client: str) -> None:
        if (left := self._left(client)) < 1:
            wait = (1 - left) / self._per_second
            raise RateLimited(f"Too many {self._what}.", f"Try again in {max(wait, 1):.0f} s.")
        self._set(client, left - 1)

    def refund(self, client: str) -> None:
        self._set(client, self._left(client) + 1)

    def _left(self, client: str) -> float:
        now = monotonic()
        left, then = self._buckets.get(client, (self._burst, now))
        return min(self._burst, left + (now - then) * self._per_second)

    def _set(self, client: str, left: float) -> None:
        # Reinserting keeps the buckets in order of use, so the one dropped is the longest idle.
        self._buckets.pop(client, None)
        self._buckets[client] = left, monotonic()
        if len(self._buckets) > _MAX_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
