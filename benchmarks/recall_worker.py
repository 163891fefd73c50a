"""One product's side of the recall benchmarks. It runs in that product's own environment.

It reads a job as JSON from standard input, and prints its result as JSON.
"""

import asyncio
import importlib
import json
import sys
import time
from statistics import median
from typing import Any

NO_CAP = 10**9


async def filled_peer(texts: list[str]) -> tuple[Any, list[str]]:
    """A soul-protocol soul with its caps lifted. It takes no time, speaker or conversation."""
    from soul_protocol import Soul

    config = (await Soul.birth("Aria")).serialize()
    config.memory.semantic_max_facts = config.memory.episodic_max_entries = NO_CAP
    soul = Soul(config)
    return soul, [await soul.remember(text) for text in texts]


async def peer_answers(texts: list[str], questions: list[str]) -> list[list[int]]:
    soul, ids = await filled_peer(texts)
    return [[ids.index(hit.id) for hit in await soul.recall(q, limit=10)] for q in questions]


async def peer_build(texts: list[str], path: str) -> int:
    soul, _ = await filled_peer(texts)
    await soul.export(path)
    return int(soul.memory_count)


async def timings(
    package: str, source: str, questions: list[str], turns: list[list[str]]
) -> dict[str, list[float]]:
    """Median wall and CPU seconds for a warm recall, and for an observe that reaches the disk."""
    product = importlib.import_module(package)
    soul = await product.Soul.awaken(source)

    async def observe(turn: list[str]) -> None:
        await soul.observe(product.Interaction(user_input=turn[0], agent_output=turn[1]))
        if package == "soul_protocol":
            await soul.save_local("saved")

    async def time_of(work: Any) -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        await work
        return time.perf_counter() - wall, time.process_time() - cpu

    async def median_time(action: Any, inputs: list[Any]) -> list[float]:
        taken = [await time_of(action(given)) for given in inputs]
        return [median(clock) for clock in zip(*taken[1:], strict=True)]

    warm = await median_time(lambda question: soul.recall(question, limit=10), questions)
    if not turns:
        return {"warm recall": warm}
    observed = await median_time(observe, turns)
    # Whatever `observe` has put off shows in the next recall.
    after = await time_of(soul.recall(questions[0], limit=10))
    clocks = zip(observed, after, warm, strict=True)
    whole = [own + max(late - usual, 0) / len(turns) for own, late, usual in clocks]
    return {"warm recall": warm, "durable observe": observed, "and its indexing": whole}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    tasks = {task.__name__: task for task in (peer_answers, peer_build, timings)}
    print(json.dumps(asyncio.run(tasks[job.pop("task")](**job))))
