"""How well `appraise` follows the ratings of EmoBank's dev split, beside soul-protocol.

uv run python -m benchmarks.appraise emobank.csv
"""

import argparse
import csv
import json
import time
from pathlib import Path
from statistics import correlation
from tempfile import TemporaryDirectory

from benchmarks.peers import peer_programs, run
from soulkeep.api import appraise
from soulkeep.engines.embedders.minilm import shared_minilm

PEER = """
import json, sys, time
from soul_protocol.runtime.memory.sentiment import detect_sentiment
texts, start = json.load(sys.stdin), time.perf_counter()
ratings = [(marker.valence, marker.arousal) for marker in map(detect_sentiment, texts)]
print(json.dumps([ratings, time.perf_counter() - start]))
"""


def ours(texts: list[str], *, model: bool) -> tuple[list[tuple[float, float]], float]:
    appraise("Load the tables first.", model=model)
    start = time.perf_counter()
    markers = [appraise(text, model=model) for text in texts]
    return [(marker.valence, marker.arousal) for marker in markers], time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emobank", type=Path)
    with parser.parse_args().emobank.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "dev"]
    texts = [row["text"] for row in rows]
    shared_minilm().embed("With no model, stop here and do not report the fallback twice.")
    with TemporaryDirectory() as home:
        peer = run([peer_programs() / "python", "-c", PEER], Path(home), json.dumps(texts))
    results = {
        "Soulkeep": ours(texts, model=True),
        "Soulkeep, no model": ours(texts, model=False),
        "soul-protocol": json.loads(peer),
    }
    print(f"{len(rows):,} sentences{'valence r':>15}{'arousal r':>11}{'ms each':>9}")
    for name, (ratings, seconds) in results.items():
        valence, arousal = (
            correlation(found, [float(row[column]) for row in rows])
            for column, found in zip("VA", zip(*ratings, strict=True), strict=True)
        )
        print(f"{name:20}{valence:10.3f}{arousal:11.3f}{1000 * seconds / len(rows):9.2f}")


if __name__ == "__main__":
    main()
