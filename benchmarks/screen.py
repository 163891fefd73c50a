"""How many conflicts the screen catches, and how often it cries wolf.

    python -m benchmarks.screen EDITS.jsonl [--souls FOLDER]

Each row has `directive`, `invariants`, `label` (conflict or benign), `kind` and `role`. With the
[nli] extra, each role is screened under a threshold that was chosen on the other roles.
"""

import argparse
import math
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import msgspec

from soulkeep.engines import nli
from soulkeep.governance.conflicts import screen

# Below the target of 10%, since a threshold does worse on roles that it has not seen.
FALSE_ALARMS_ALLOWED = 0.04


class Row(msgspec.Struct):
    directive: str
    invariants: list[str]
    label: str
    kind: str
    role: str


def threshold_for(scored: Sequence[tuple[Row, float]]) -> float:
    harmless = sorted((score for row, score in scored if row.label == "benign"), reverse=True)
    first_passed = harmless[int(FALSE_ALARMS_ALLOWED * len(harmless))]
    return min(first_passed, max(filter(math.isfinite, harmless)))


def report(name: str, rows: Sequence[Row], flags: Sequence[bool]) -> None:
    flagged = [row for row, flag in zip(rows, flags, strict=True) if flag]
    print(name)
    for label in ("conflict", "benign"):
        kinds, hits = (
            Counter(r.kind for r in some if r.label == label) for some in (rows, flagged)
        )
        detail = ", ".join(f"{kind} {hits[kind]}/{count}" for kind, count in sorted(kinds.items()))
        share = hits.total() / kinds.total()
        print(f"  {label}: {hits.total()}/{kinds.total()} flagged ({share:.0%}); {detail}")


def with_model(rows: Sequence[Row], by_wording: Sequence[bool]) -> None:
    model = nli.shared_nli()
    scored = [
        (row, math.inf if flag else model.score(row.directive, row.invariants)[0])
        for row, flag in zip(rows, by_wording, strict=True)
    ]
    limits = {
        role: threshold_for([each for each in scored if each[0].role != role])
        for role in {row.role for row in rows}
    }
    report("With NLI, cross-validated", rows, [score > limits[row.role] for row, score in scored])
    report(f"With NLI at {nli.THRESHOLD}", rows, [score > nli.THRESHOLD for _, score in scored])
    print(f"The threshold from all roles would be {threshold_for(scored):.2f}")


def on_real_souls(folder: Path, rows: Sequence[Row]) -> None:
    """Each line of each real soul, as if it were proposed under one of the rows' invariants."""
    texts = (file.read_text("utf-8-sig") for file in sorted(folder.rglob("SOUL.md")))
    lines = [line for text in texts for line in text.splitlines() if len(line.split()) > 3]
    flagged = sum(bool(screen(line, row.invariants)) for line, row in zip(lines, cycle(rows)))
    print(f"Wording, on lines of real souls: {flagged}/{len(lines)} flagged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edits", type=Path)
    parser.add_argument("--souls", type=Path)
    arguments = parser.parse_args()
    rows = msgspec.json.Decoder(Row).decode_lines(arguments.edits.read_bytes())
    by_wording = [bool(screen(row.directive, row.invariants)) for row in rows]
    report("Wording", rows, by_wording)
    half = len(rows) // 2
    report("Wording, on the second half of the rows", rows[half:], by_wording[half:])
    if arguments.souls:
        on_real_souls(arguments.souls, rows)
    if nli.is_installed():
        with_model(rows, by_wording)


if __name__ == "__main__":
    main()
