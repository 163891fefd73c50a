"""Fit the weights of `appraise` on the train split of EmoBank.

    uv run --with scipy python scripts/fit_affect.py emobank.csv

The corpus is at https://github.com/JULIELab/EmoBank. `benchmarks/appraise.py` scores the result.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from soulkeep.engines.embedders.minilm import shared_minilm
from soulkeep.memory.psyche import affect
from soulkeep.memory.psyche.wording import read_wording

CREDIT = (
    "Fitted on the train split of EmoBank (Sven Buechel and Udo Hahn, 2017; "
    "https://github.com/JULIELab/EmoBank), and shared like it under CC BY-SA 4.0."
)
MIN_SENTENCES_PER_STEM = 3
MIN_STEM_WEIGHT = 0.01
PENALTY = 2.0
# The few measures of wording need less shrinking than the thousands of stems.
MEASURE_SCALE = 3.0


def fit(wordings, ratings, minilm):
    shares = [wording.stems() for wording in wordings]
    counts = Counter(stem for row in shares for stem in row)
    stems = sorted(stem for stem, count in counts.items() if count >= MIN_SENTENCES_PER_STEM)
    column = {stem: index for index, stem in enumerate(stems)}
    bag = sparse.lil_array((len(shares), len(stems)))
    for index, row in enumerate(shares):
        for stem in row.keys() & column.keys():
            bag[index, column[stem]] = row[stem]

    dense = np.array([affect.dense_features(wording, minilm) for wording in wordings])
    scale = np.ones(dense.shape[1])
    scale[: len(wordings[0].measures())] = MEASURE_SCALE
    features = sparse.hstack([dense * scale, bag], format="csr")

    def head(target):
        weights = lsqr(features, target, damp=PENALTY**0.5)[0]
        by_stem = zip(stems, weights[len(scale) :].round(3).tolist(), strict=True)
        return affect.Head(
            dense=(weights[: len(scale)] * scale).round(4).tolist(),
            stems={stem: weight for stem, weight in by_stem if abs(weight) >= MIN_STEM_WEIGHT},
        )

    return affect.Regression(*map(head, ratings.T))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emobank", type=Path)
    with parser.parse_args().emobank.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    wordings = [read_wording(row["text"]) for row in rows]
    ratings = np.array([[float(row["V"]), float(row["A"])] for row in rows]) - 3
    weights = affect.Weights(
        CREDIT, fit(wordings, ratings, None), fit(wordings, ratings, shared_minilm())
    )
    target = Path(affect.__file__).with_name(affect.WEIGHTS_FILE)
    target.write_bytes(msgspec.json.encode(weights) + b"\n")
    print(f"Fitted on {len(rows):,} sentences: {target}")


if __name__ == "__main__":
    main()
