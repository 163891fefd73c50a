"""Speed and memory of recall and observe, beside soul-protocol with its caps lifted.

    python -m benchmarks.recall_speed LOCOMO.json [--sizes 10000 100000 1000000] [--keep DIR]

The memories are LoCoMo's turns, repeated as new conversations until there are enough, so that
filling a store needs few runs of the model. Every query is embedded afresh.
"""

import argparse
import asyncio
import itertools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE
from msgspec.structs import replace

from benchmarks import recall_worker
from benchmarks.peers import our_program, peer_programs, run, side_by_side
from benchmarks.recall_data import CachedEmbedder, Sample, load
from soulkeep.api import Soul
from soulkeep.memory.entry import Memory, new_memory_id

PEER_UP_TO = 100_000
OBSERVE_UP_TO = 10_000
LOADED_AT_ONCE = 50_000
# A child inherits its parent's peak, so a small process stands between this one and the command.
PEAK_OF = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, "
    "check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

run_with_model = partial(run, HF_HUB_CACHE=HF_HUB_CACHE)


def ask_worker(python: Path | str, folder: Path, **job: Any) -> Any:
    return json.loads(run_with_model([python, recall_worker.__file__], folder, json.dumps(job)))


def repeated(samples: list[Sample], size: int) -> Iterator[Memory]:
    copies = (
        replace(
            turn,
            id=new_memory_id(),
            conversation=f"{copy}/{number}/{turn.conversation}",
            at=turn.at - timedelta(days=copy),
            extra={},
        )
        for copy in itertools.count()
        for number, sample in enumerate(samples)
        for turn in sample.memories
    )
    return itertools.islice(copies, size)


async def fill(home: Path, memories: Iterator[Memory]) -> None:
    soul = await Soul.birth("Aria", home=home, embedder=CachedEmbedder())
    start = time.perf_counter()
    while batch := list(itertools.islice(memories, LOADED_AT_ONCE)):
        await soul.remember_all(batch)
    rate = soul.memory_count / (time.perf_counter() - start)
    print(f"  loading, with vectors at hand: {rate:,.0f} memories a second")


def measure(samples: list[Sample], size: int, folder: Path) -> None:
    print(f"{size:,} memories")
    if not (folder / "soulkeep").exists():
        folder.mkdir(parents=True, exist_ok=True)
        asyncio.run(fill(folder / "soulkeep", repeated(samples, size)))
    products = {"soulkeep.api": (Path(sys.executable), our_program(), "Aria")}
    if size <= PEER_UP_TO:
        peer, archive = peer_programs(), folder / "aria.soul"
        products["soul_protocol"] = (peer / "python", peer / "soul", str(archive))
        if not archive.exists():
            texts = [memory.content for memory in repeated(samples, size)]
            held = ask_worker(
                peer / "python", folder, task="peer_build", texts=texts, path=str(archive)
            )
            assert held == size, f"soul-protocol kept {held:,} memories"

    questions = [q.text for sample in samples for q in sample.questions][::25]
    # No store holds these turns word for word, so neither product can skip them as repeats.
    texts = [" ".join(m.content.split()[::-1]) for m in samples[0].memories[:40]]
    turns = list(zip(texts[::2], texts[1::2], strict=True)) if size <= OBSERVE_UP_TO else []
    commands = {
        name: [soul, "recall", source, questions[0]] for name, (_, soul, source) in products.items()
    }
    whole = side_by_side({n: partial(run_with_model, c, folder) for n, c in commands.items()}, 5)
    results = {}
    for name, (python, _, source) in products.items():
        peak = int(run_with_model([python, "-c", PEAK_OF, *commands[name]], folder))
        job = {"package": name, "source": source, "questions": questions, "turns": turns}
        seconds = ask_worker(python, folder, task="timings", **job) | {"soul recall": whole[name]}
        results[name] = {f"{what}, ms": 1000 * taken for what, taken in seconds.items()}
        results[name]["its peak memory, MB"] = peak / 1024
    for what, ours in results["soulkeep.api"].items():
        theirs = results.get("soul_protocol", {}).get(what)
        beside = f"   soul-protocol {theirs:9,.1f}   ratio {theirs / ours:6.1f}" if theirs else ""
        print(f"  {what:22}{ours:9,.1f}{beside}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time recall beside soul-protocol.")
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="keep the stores here, and reuse them")
    arguments = parser.parse_args()
    samples = load(arguments.locomo)
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.sizes:
            measure(samples, size, (arguments.keep or Path(scratch)).resolve() / str(size))


if __name__ == "__main__":
    main()
