"""Fit the weights of recall's scorer, and cross-validate them by conversation.

    python -m scripts.fit_recall LOCOMO.json [--write]

The data is LoCoMo (Maharana et al. 2024, snap-research/LoCoMo, CC BY-NC 4.0). It is used in
several shapes, so that the weights also suit short chat messages and facts that stand alone.
"""

import argparse
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from benchmarks.recall_data import SHAPES, CachedEmbedder, Sample, load
from soulkeep.memory.access import Reader
from soulkeep.memory.embedding import EmbeddingProvider, embed_all, quantize
from soulkeep.memory.recall.index import Index, Selection
from soulkeep.memory.recall.matching import Probe
from soulkeep.memory.recall.ranking import WEIGHTS, Scorer, Weights, understand
from soulkeep.memory.recall.rows import RowMaker
from soulkeep.memory.recall.signals import Pool
from soulkeep.memory.recall.vectors import Vectors, closest_of, vectors_of

LIMIT = 10
PENALTY = 10.0
# The other shapes are derived, and their labels less sure, so they count for less.
SHAPE_WEIGHTS = {"turns": 1.0, "turns with photos": 1.0}
DERIVED_WEIGHT = 0.25
CONVERSATION_FAMILIES = ("context.", "turn.")
# A better match must never lower a score, whatever five conversations happen to suggest.
MATCH_FAMILIES = ("words.", "meaning.", "context.", "time.")

Floats = NDArray[np.float64]


class Example(NamedTuple):
    """A question's pool. Each memory's target is its share of the question's evidence."""

    sample: int
    shape: str
    features: NDArray[np.float32]
    target: Floats


def examples_of(
    number: int, shape: str, sample: Sample, embedder: EmbeddingProvider | None
) -> tuple[list[Example], list[tuple[str, str]]]:
    """The examples, and for each of their columns its kind of memory and signal."""
    texts = [memory.content for memory in sample.memories]
    vectors = vectors_of(embedder, texts) if embedder else [Vectors(b"", b"")] * len(texts)
    index, maker = Index(embedder.dimensions if embedder else 0), RowMaker()
    index.update([maker.row(n + 1, m, vectors[n].whole) for n, m in enumerate(sample.memories)])

    def closest(gist: NDArray[np.int8], numbers: list[int]) -> NDArray[np.float32]:
        return closest_of(gist, [vectors[number - 1].passages for number in numbers])

    mask = index.select(Selection(reader=Reader()))
    today = datetime.now(UTC).date()
    queries = [understand(index, mask, question.text, today) for question in sample.questions]
    probes: list[Probe | None] = [None] * len(queries)
    if embedder:
        gists = quantize(embed_all(embedder, [query.gist for query in queries]))
        probes = [Probe(gist, partial(closest, gist)) for gist in gists]
    examples, columns = [], {}
    for question, query, probe in zip(sample.questions, queries, probes, strict=True):
        pool = Pool(index, mask, query, probe, LIMIT)
        if not len(pool.positions):
            examples.append(Example(number, shape, np.empty((0, 0), np.float32), np.empty(0)))
            continue
        signals = pool.signals()
        columns = {("turn", name): value * pool.is_turn for name, value in signals.items()} | {
            ("standalone", name): value * ~pool.is_turn
            for name, value in signals.items()
            if not name.startswith(CONVERSATION_FAMILIES)
        }
        hits = np.array([sample.memories[p - 1].id in question.evidence for p in pool.positions])
        features = np.array(list(columns.values()), np.float32).T
        examples.append(Example(number, shape, features, hits / len(question.evidence)))
    return examples, list(columns)


def fit(examples: list[Example], columns: list[tuple[str, str]]) -> Floats:
    """Minimise the list-wise softmax loss, with a ridge penalty, by projected Newton steps."""
    examples = [example for example in examples if example.target.any()]
    sizes = [len(example.target) for example in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    features = np.concatenate([example.features for example in examples])
    target = np.concatenate(
        [e.target * SHAPE_WEIGHTS.get(e.shape, DERIVED_WEIGHT) for e in examples]
    )
    mass = np.add.reduceat(target, starts)
    penalty = PENALTY * features.var(axis=0, dtype=np.float64) + 1

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = (features @ weights.astype(np.float32)).astype(np.float64)
        logs = scores - np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        return penalty @ weights**2 - target @ logs, np.exp(logs)

    floor = np.array([0 if name.startswith(MATCH_FAMILIES) else -np.inf for _, name in columns])
    weights = np.zeros(len(columns))
    loss, chances = evaluate(weights)
    while True:
        expected = (chances * np.repeat(mass, sizes)).astype(np.float32)
        gradient = (expected - target.astype(np.float32)) @ features + 2 * penalty * weights
        weighted = features * expected[:, None]
        means = np.add.reduceat(weighted, starts)
        hessian = weighted.T @ features - (means.T / mass) @ means + np.diag(2 * penalty)
        step = _bounded_step(hessian, gradient, weights - floor)
        if gradient @ step < 0.5:
            return weights
        while (trial := evaluate(weights - step))[0] > loss:
            step /= 2
        weights, (loss, chances) = weights - step, trial


def _bounded_step(hessian: Floats, gradient: Floats, room: Floats) -> Floats:
    """The Newton step that takes no weight below its floor, found one coordinate at a time."""
    step = np.zeros_like(gradient)
    for _ in range(300):
        for i, row in enumerate(hessian):
            step[i] = min(step[i] + (gradient[i] - row @ step) / row[i], room[i])
    return step


def recall_at_limit(example: Example, weights: Floats) -> float:
    if not example.target.any():
        return 0.0
    return float(example.target[np.argsort(-(example.features @ weights))[:LIMIT]].sum())


def fit_and_report(samples: list[Sample], embedder: EmbeddingProvider | None) -> Weights:
    examples: list[Example] = []
    for shape, reshape in SHAPES.items():
        for number, sample in enumerate(samples):
            found, columns = examples_of(number, shape, reshape(sample), embedder)
            examples += found
    folds = [
        fit([e for e in examples if e.sample != held_out], columns)
        for held_out in range(len(samples))
    ]
    print(
        f"recall@{LIMIT} on held-out conversations, {'with' if embedder else 'without'} the model"
    )
    for shape in SHAPES:
        scores = [recall_at_limit(e, folds[e.sample]) for e in examples if e.shape == shape]
        margin = 1.96 * np.std(scores) / len(scores) ** 0.5
        print(f"  {shape:18} {np.mean(scores):.1%} ± {margin:.1%}  ({len(scores)} questions)")
    fitted: dict[str, dict[str, float]] = {"turn": {}, "standalone": {}}
    for (kind, name), weight in zip(columns, fit(examples, columns), strict=True):
        fitted[kind][name] = round(float(weight), 3)
    return Weights(**fitted)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit and cross-validate recall's scorer.")
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    samples = load(arguments.locomo)
    scorer = Scorer(fit_and_report(samples, CachedEmbedder()), fit_and_report(samples, None))
    if arguments.write:
        WEIGHTS.write_bytes(msgspec.json.format(msgspec.json.encode(scorer)) + b"\n")


if __name__ == "__main__":
    main()
