"""Speed and memory of recall and observe, beside soul-protocol with its caps lifted.

    python -m benchmarks.recall_speed LOCOMO.json [--sizes 10000 100000 1000000]

The memories are LoCoMo's turns, repeated as new conversations until there are enough, so that
filling a store needs few runs of the model. Every query is embedded afresh. On a busy machine,
go by the CPU times.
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
from statistics import median
from typing import Any

from huggingface_hub.constants import HF_HUB_CACHE
from msgspec.structs import replace

from benchmarks import recall_worker
from benchmarks.peers import our_program, peer_programs, run
from benchmarks.recall_data import CachedEmbedder, Sample, load
from soulkeep import Soul
from soulkeep.memory.entry import Memory, new_memory_id

PEER_UP_TO = 100_000
OBSERVE_UP_TO = 10_000
LOADED_AT_ONCE = 50_000
# A child inherits its parent's peak, so a small process stands between this one and the command.
COST_OF = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])
"""
COMMAND_RUNS = 3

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
    asyncio.run(fill(folder / "soulkeep", repeated(samples, size)))
    products = {"soulkeep": (Path(sys.executable), our_program(), "Aria")}
    if size <= PEER_UP_TO:
        peer, archive = peer_programs(), folder / "aria.soul"
        products["soul_protocol"] = (peer / "python", peer / "soul", str(archive))
        texts = [memory.content for memory in repeated(samples, size)]
        held = ask_worker(
            peer / "python", folder, task="peer_build", texts=texts, path=str(archive)
        )
        assert held == size, f"soul-protocol kept {held:,} memories"

    # As many as the peer can answer in under a minute.
    step = 10 if size <= OBSERVE_UP_TO else 50
    questions = [q.text for sample in samples for q in sample.questions][::step]
    # No store holds these turns word for word, so neither product can skip them as repeats.
    texts = [" ".join(m.content.split()[::-1]) for m in samples[0].memories[:24]]
    turns = list(zip(texts[::2], texts[1::2], strict=True)) if size <= OBSERVE_UP_TO else []
    results = {}
    for name, (python, program, source) in products.items():
        job = {"package": name, "source": source, "questions": questions, "turns": turns}
        seconds = ask_worker(python, folder, task="timings", **job)
        command = [python, "-c", COST_OF, program, "recall", source, questions[0]]
        costs = [json.loads(run_with_model(command, folder)) for _ in range(COMMAND_RUNS)]
        *seconds["soul recall"], peak = map(median, zip(*costs, strict=True))
        results[name] = {
            f"{what}, {clock} ms": 1000 * taken
            for what, both in seconds.items()
            for clock, taken in zip(("wall", "CPU"), both, strict=True)
        } | {"soul recall, peak MB": peak}
    for what, ours in results["soulkeep"].items():
        theirs = results.get("soul_protocol", {}).get(what)
        beside = f"   soul-protocol {theirs:9,.1f}   ratio {theirs / ours:6.1f}" if theirs else ""
        print(f"  {what:26}{ours:9,.1f}{beside}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time recall beside soul-protocol.")
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    samples = load(arguments.locomo)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            measure(samples, size, Path(scratch))


if __name__ == "__main__":
    main()
