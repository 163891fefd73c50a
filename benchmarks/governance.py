"""Status, the journal and the cost of a decision, beside soul-protocol.

uv run python -m benchmarks.governance
"""

import json
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import our_program, peer_programs, run, side_by_side
from soulkeep.governance.actors import HOST
from soulkeep.identity.starter import starter_soul
from soulkeep.service import adoption, audit, operators, owner, proposals
from soulkeep.service.keep import Keep
from soulkeep.service.survey import survey

EVENTS = 100_000
BATCH = 100

PEER_JOURNAL = """
import json, sys, time, uuid
from datetime import UTC, datetime
from soul_protocol.engine.journal import open_journal
from soul_protocol.spec.journal import Actor, EventEntry

journal, actor = open_journal("journal.db"), Actor(kind="agent", id="agent")
start = time.perf_counter()
for number in range(int(sys.argv[1])):
    journal.append(EventEntry(
        id=uuid.uuid4(), ts=datetime.now(UTC), actor=actor, action="task.finished",
        scope=["org:team"], payload={"task": number, "success": True},
    ))
appended = time.perf_counter()
assert len(journal.query(limit=100)) == 100
print(json.dumps([appended - start, time.perf_counter() - appended]))
"""


def status(home: Path) -> None:
    ours, theirs = our_program(), peer_programs() / "soul"
    run([ours, "init", "Aria", "--dir", "ours"], home)
    run([theirs, "init", "Aria", "--dir", "theirs"], home)
    commands = {"ours": [ours, "status", "ours"], "theirs": [theirs, "status", "theirs"]}
    took = side_by_side({name: partial(run, line, home) for name, line in commands.items()}, 30)
    report("soul status", took["ours"], took["theirs"], "target: 4 times")


def journal(home: Path) -> None:
    peer = run([peer_programs() / "python", "-c", PEER_JOURNAL, EVENTS], home)
    their_appends, their_page = json.loads(peer)
    with closing(Keep(home / "journal")) as keep:
        soul = adoption.adopt(keep, survey(home / "journalled")).id
        start = time.perf_counter()
        for first in range(0, EVENTS, BATCH):
            with keep.store.transaction(write=True) as tx:
                for number in range(first, first + BATCH):
                    payload = {"task": number, "success": True}
                    tx.append("task.finished", HOST, keep.now(), payload, soul=soul)
        appends = time.perf_counter() - start
        page = side_by_side({"page": partial(audit.entries, keep, audit.Query())}, 20)["page"]
        start = time.perf_counter()
        verified = audit.verify(keep)
        print(f"verify: {verified.events:,} events in {time.perf_counter() - start:.1f} s")
    report(
        f"{EVENTS:,} appends, signed {BATCH} at a time", appends, their_appends, "target: 2 times"
    )
    report("first page of 100", page, their_page, "target: 100 times")


def decisions(home: Path) -> None:
    with closing(Keep(home / "decisions")) as keep:
        operator = operators.enrol(keep, "owner")[0]
        tasks = {}
        for versions in (10, 10_000):
            soul = adoption.adopt(operator, survey(home / f"with-{versions}"), name="Aria").id
            for number in range(1, versions):
                owner.edit(operator, soul, f"{starter_soul('Aria')}- Revision {number}.\n")
            ask = partial(proposals.propose, keep, soul, add="Be brief", reason="Clearer")
            tasks[f"{versions:,} versions"] = partial(ask, dry_run=True)
        for name, seconds in side_by_side(tasks, 300).items():
            print(f"a decision with {name} behind it: {seconds * 1000:.2f} ms")


def report(what: str, ours: float, theirs: float, target: str) -> None:
    times = f"{ours * 1000:,.1f} ms, soul-protocol {theirs * 1000:,.1f} ms"
    print(f"{what}: {times}: {theirs / ours:,.1f} times as fast ({target})")


def main() -> None:
    with TemporaryDirectory() as scratch:
        for benchmark in (status, journal, decisions):
            benchmark(Path(scratch))


if __name__ == "__main__":
    main()
