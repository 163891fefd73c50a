"""Recall and writes on PostgreSQL, beside SQLite in the same run.

    python -m benchmarks.stores LOCOMO.json

It starts a cluster of its own, so run `.ci/install-postgres` first. Quality is recall@10, as in
`benchmarks.recall_quality`. Times are medians, over the same memories and questions.
"""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import TypeVar

from benchmarks.recall_data import CachedEmbedder, Sample, load
from soulkeep.governance.actors import HOST
from soulkeep.memory.access import Reader
from soulkeep.service import adoption
from soulkeep.service.keep import Keep
from soulkeep.service.memory import embedders, reading, writing
from soulkeep.service.outcomes import record_outcome
from soulkeep.store.location import remember_address
from tests.stores.cluster import Cluster

T = TypeVar("T")

ALLOWED_GAP = 0.02


class Trial:
    def __init__(self, keep: Keep) -> None:
        self.keep = keep.acting_as(HOST)
        self.shares: list[float] = []
        self.seconds: dict[str, list[float]] = {"recall": [], "outcome": []}

    def run(self, sample: Sample, embedder: CachedEmbedder) -> None:
        keep, reader = self.keep, Reader.owner()
        with keep.store.transaction(write=True) as tx:
            soul = adoption.begin(keep, tx, "Aria", {"SOUL.md": "# Aria\n"}).soul.id
        embedders.use_embedder(keep, soul, embedder)
        stored = writing.remember_all(keep, soul, sample.memories)
        given = {kept.id: turn.id for kept, turn in zip(stored, sample.memories, strict=True)}
        for question in sample.questions:
            found = self._timed("recall", reading.recall, soul, question.text, reader=reader)
            hits = question.evidence & {given[memory.id] for memory in found.memories}
            self.shares.append(len(hits) / len(question.evidence))
            self._timed("outcome", record_outcome, soul, True)

    def _timed(self, name: str, operation: Callable[..., T], *given: object, **named: object) -> T:
        began = perf_counter()
        result = operation(self.keep, *given, **named)
        self.seconds[name].append(perf_counter() - began)
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare PostgreSQL with SQLite.")
    parser.add_argument("locomo", type=Path)
    samples, embedder = load(parser.parse_args().locomo), CachedEmbedder()
    with (
        Cluster() as cluster,
        tempfile.TemporaryDirectory() as embedded,
        tempfile.TemporaryDirectory() as shared,
    ):
        remember_address(Path(shared), cluster.address)
        with closing(Keep(Path(embedded))) as sqlite, closing(Keep(Path(shared))) as postgres:
            trials = {"SQLite": Trial(sqlite), "PostgreSQL": Trial(postgres)}
            for sample in samples:
                for trial in trials.values():
                    trial.run(sample, embedder)
    for name, trial in trials.items():
        times = ", ".join(f"{k} {median(v) * 1000:.1f} ms" for k, v in trial.seconds.items())
        print(f"{name:10} {mean(trial.shares):.1%} of {len(trial.shares)} questions; {times}")
    if mean(trials["SQLite"].shares) - mean(trials["PostgreSQL"].shares) > ALLOWED_GAP:
        raise SystemExit("PostgreSQL's recall is more than 2 points below SQLite's.")


if __name__ == "__main__":
    main()
