"""Prometheus metrics."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response

from soulkeep.service.overview import Listed


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        seconds = Histogram(
            "soulkeep_request_seconds",
            "Time taken to answer requests.",
            ["route", "status"],
            registry=self._registry,
        )
        self._series = cache(seconds.labels)

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._series(route, status).observe(seconds)

    def response(self, souls: list[Listed]) -> Response:
        """The server's own figures, and those of the souls that the caller may read."""
        body = generate_latest(self._registry) + generate_latest(_Souls(souls))
        return Response(body, media_type=CONTENT_TYPE_LATEST)


class _Souls(Collector):
    def __init__(self, souls: list[Listed]) -> None:
        self._souls = souls

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for field, name, meaning in (
            ("version", "soulkeep_version", "A soul's latest version."),
            ("pending", "soulkeep_proposals_waiting", "A soul's proposals that are waiting."),
        ):
            family = GaugeMetricFamily(name, meaning, labels=["soul", "name"])
            for soul in self._souls:
                family.add_metric([soul.id, soul.name], getattr(soul, field))
            yield family
