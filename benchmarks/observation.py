"""How often observation rolls a change back, in a seeded simulation of the product's own test.

uv run python -m benchmarks.observation
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from statistics import median
from typing import NamedTuple

from soulkeep.governance.evidence import Signal
from soulkeep.governance.observation import Tally, Watch, weight_of
from soulkeep.governance.policy import ObservationRule

BASELINE_RATE = 0.8
WINDOW = 100
RULE = ObservationRule()


class Scenario(NamedTuple):
    rate: float
    """The first signal's success rate after the change. Any others stay at the baseline's."""
    signals: int = 1
    stickiness: float = 0.0
    """The chance that an outcome repeats the one before, so that failures come in bursts."""


class Result(NamedTuple):
    rolled_back: float
    median_outcomes: float | None


def outcomes(rng: random.Random, rate: float, stickiness: float) -> Iterator[bool]:
    success = rng.random() < rate
    while True:
        yield success
        if rng.random() >= stickiness:
            success = rng.random() < rate


def outcomes_until_rollback(rng: random.Random, scenario: Scenario) -> int | None:
    signals = list(Signal)[: scenario.signals]
    size, past = RULE.baseline_outcomes, (rng, BASELINE_RATE, scenario.stickiness)
    before = {signal: list(islice(outcomes(*past), size)) for signal in signals}
    watch = Watch(
        until=datetime.now(UTC),
        baselines={s: Tally(sum(series), size - sum(series)) for s, series in before.items()},
        weights={signal: weight_of(series) for signal, series in before.items()},
        start={},
        reverts=True,
    )
    rates = [scenario.rate] + [BASELINE_RATE] * len(signals)
    streams = {
        s: outcomes(rng, r, scenario.stickiness) for s, r in zip(signals, rates, strict=False)
    }
    tallies = dict.fromkeys(signals, Tally())
    for turn in range(1, WINDOW + 1):
        for signal, stream in streams.items():
            tallies[signal] = tallies[signal].plus(success := next(stream))
            if not success and watch.regressed(tallies, RULE):
                return turn
    return None


def simulate(scenario: Scenario, trials: int) -> Result:
    rng = random.Random(2027)
    turns = [turn for _ in range(trials) if (turn := outcomes_until_rollback(rng, scenario))]
    return Result(len(turns) / trials, median(turns) if turns else None)


def main() -> None:
    setups = {
        "One signal": (1, 0.0),
        "Four signals, one drops": (4, 0.0),
        "One signal, bursts (30% repeat)": (1, 0.3),
        "One signal, bursts (60% repeat)": (1, 0.6),
    }
    for name, setup in setups.items():
        harmless, mild, severe = (simulate(Scenario(r, *setup), 5_000) for r in (0.8, 0.6, 0.4))
        print(
            f"{name:34} harmless {harmless.rolled_back:6.1%}   to 0.6 {mild.rolled_back:6.1%}   "
            f"to 0.4 {severe.rolled_back:6.1%}, after a median of {severe.median_outcomes:g}"
        )


if __name__ == "__main__":
    main()
