"""What the rest of Soulkeep relies on, from either database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from soulkeep.errors import AlreadyDone, NewerStore, VerificationFailed
from soulkeep.governance.actors import HOST, SYSTEM
from soulkeep.governance.evidence import Signal
from soulkeep.governance.observation import Tally
from soulkeep.memory.access import Reader
from soulkeep.memory.recall.vectors import closest_of
from soulkeep.service import audit, history
from soulkeep.service.access import catch_up_all
from soulkeep.service.audit import Query
from soulkeep.service.keep import Keep
from soulkeep.service.memory import erasing, reading, writing
from soulkeep.service.outcomes import record_outcome
from soulkeep.store import schema
from soulkeep.store.records import OUTCOMES, REQUESTS, SOULS, Request
from soulkeep.store.table import Range
from tests.core.helpers import add


def elsewhere(work):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result(timeout=30)


def length(keep):
    with keep.store.transaction(write=False) as tx:
        return tx.next_seq - 1


def test_a_failed_transaction_leaves_nothing(keep):
    with pytest.raises(ZeroDivisionError), keep.store.transaction(write=True) as tx:
        tx.put(REQUESTS, Request("one", keep.now()))
        tx.append("test.failed", SYSTEM, keep.now(), {"share": 1 / 0})
    with keep.store.transaction(write=False) as tx:
        assert (tx.count(REQUESTS), tx.next_seq) == (0, 2)


def test_a_reader_waits_for_no_writer_and_keeps_its_snapshot(keep, host, soul):
    before = length(keep)
    with keep.store.transaction(write=True) as tx:
        tx.put(REQUESTS, Request("one", keep.now()))
        assert elsewhere(lambda: length(keep)) == before
    with keep.store.transaction(write=False) as tx:
        assert tx.count(OUTCOMES) == 0
        elsewhere(lambda: record_outcome(host, soul, True))
        assert tx.count(OUTCOMES) == 0
    assert length(keep) == before + 1


def test_a_follower_sees_every_event_of_racing_writers_in_order(keep, home, clock, soul):
    def write(_):
        with closing(Keep(home, clock)) as own:
            for _ in range(15):
                record_outcome(own.acting_as(HOST), soul, True)

    seen = [0]
    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, number) for number in range(4)]
        while not all(writer.done() for writer in writers) or seen[-1] < length(keep):
            with keep.store.transaction(write=False) as tx:
                seen += [stored.event.seq for stored in tx.events(seq=Range(low=seen[-1] + 1))]
    assert [writer.exception() for writer in writers] == [None] * 4
    assert seen == list(range(audit.verify(keep).events + 1))
    with keep.store.transaction(write=False) as tx:
        assert tx.find(SOULS)[0].tallies[Signal.COMPLETION] == Tally(60, 0)


def test_due_work_runs_once_however_many_find_it(keep, home, clock, swarm):
    add(keep, swarm)
    clock.advance(hours=25)

    def catch_up(_):
        with closing(Keep(home, clock)) as own:
            catch_up_all(own)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(catch_up, range(4)))
    assert len(audit.entries(keep, Query(action="observation"))) == 1


def test_a_request_takes_effect_once(host, soul):
    record_outcome(host.for_request("first"), soul, True)
    with pytest.raises(AlreadyDone):
        record_outcome(host.for_request("first"), soul, True)
    assert len(audit.entries(host, Query(action="outcome"))) == 1


def test_text_sorts_by_its_bytes_and_is_kept_exactly(keep):
    ids = ["a.b", "a/", "a-c", "B", "a", "é", "z", "?", "%s $1 '\\", "", "🙂", "\ufeff\r\n"]
    with keep.store.transaction(write=True) as tx:
        tx.put(REQUESTS, *(Request(text, keep.now()) for text in ids))
        assert [found.id for found in tx.each(REQUESTS, "id")] == sorted(ids)
        assert [found.id for found in tx.each(REQUESTS, id=Range("a.", "a.~"))] == ["a.b"]


def test_a_table_of_many_batches_is_read_whole(keep):
    with keep.store.transaction(write=True) as tx:
        tx.put(REQUESTS, *(Request(str(number), keep.now()) for number in range(4_500)))
        assert len({found.id for found in tx.each(REQUESTS)}) == 4_500


@pytest.mark.parametrize("largest", [127, 0])
def test_passages_score_alike(keep, lived, largest):
    query = np.random.default_rng(0)
    with keep.store.transaction(write=False) as tx:
        ((soul, whole), _) = tx.connection.execute("SELECT soul, vector FROM memory_index")
        packed = dict(tx.connection.execute("SELECT number, vectors FROM memory_passages"))
        vector = query.integers(-largest, largest + 1, len(whole), np.int8)
        found = dict(tx.database.closest_passages(tx.connection, soul, bytes(vector), [1, 2, 9]))
    expected = closest_of(vector, list(packed.values()))
    assert found == pytest.approx(dict(zip(packed, expected, strict=True)), abs=1e-5)
    assert len(found) == 2


def test_threads_recall_while_others_remember(host, lived):
    def work(number):
        for step in range(10):
            word = f"badger{number}x{step}"
            writing.remember(host, lived, f"The code word is {word}. Keep it safe.")
            found = reading.recall(host, lived, word, reader=Reader.owner()).memories
            assert word in found[0].content

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


def test_erased_text_is_in_no_table(keep, host, lived):
    def holders():
        with keep.store.transaction(write=False) as tx:
            tables = tx.database.tables(tx.connection)
            rows = {name: list(tx.connection.execute(f"SELECT * FROM {name}")) for name in tables}
        return {name for name in tables if "porto" in str(rows[name]).lower()}

    assert "memories" in holders()
    erasing.forget_entity(host, lived, "Porto")
    assert holders() == set()
    assert audit.verify(keep).ok


@pytest.mark.parametrize(
    "forgery",
    [
        "UPDATE events SET actor = 'x' WHERE seq = 3",
        "DELETE FROM events WHERE seq = 3",
        "UPDATE texts SET content = content || '!'",
        "UPDATE memories SET body = replace(body, 'Porto', 'Braga')",
    ],
)
def test_a_change_made_in_sql_fails_verification(keep, lived, forgery):
    assert history.log(keep, lived)
    with keep.store.database.transaction(write=True) as connection:
        connection.execute(forgery)
    with pytest.raises(VerificationFailed):
        audit.verify(keep)


def test_a_copy_would_take_every_table(keep):
    with keep.store.transaction(write=False) as tx:
        left_out = set(tx.database.tables(tx.connection)) - set(schema.tables())
    assert left_out - {"passage_vectors"} == {"migrations"}


def test_an_older_store_is_migrated_and_a_newer_one_refused(keep, home, lived):
    def run(*statements):
        with keep.store.database.transaction(write=True) as connection:
            for statement in statements:
                connection.execute(statement)

    run("DROP TABLE webhook_cursors", "DROP TABLE webhooks")
    run("DELETE FROM migrations WHERE name LIKE '%webhooks'")
    with closing(Keep(home)) as reopened:
        assert audit.verify(reopened).ok
    run("INSERT INTO migrations VALUES ('9999_future')")
    with pytest.raises(NewerStore):
        Keep(home)
