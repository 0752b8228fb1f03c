import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from engine.log import database
from engine.log.clerk import Clerk
from engine.log.errors import LockedError, StorageError
from engine.log.store import Log
from kst.errors import KstError


@pytest.fixture
def log(tmp_path):
    with Log(tmp_path / "log.db", create=True) as log:
        yield log


@pytest.fixture
def clerk(log):
    yield (clerk := Clerk(log))
    clerk.stop()


@pytest.fixture
def other(log):
    with closing(sqlite3.connect(log.path)) as connection:
        yield connection


def names(other):
    return [name for (name,) in other.execute("SELECT name FROM items ORDER BY id")]


def together(clerk, *writes):
    """The clerk is held up until all are in line."""

    async def submitted():
        gate = threading.Event()
        clerk.submit(gate.wait, is_write=False)
        outcomes = [clerk.submit(write, is_write=True) for write in writes]
        gate.set()
        await asyncio.wait(outcomes, timeout=30)
        return [outcome.exception() for outcome in outcomes]

    return asyncio.run(submitted())


def test_writes_share_a_commit_and_one_that_fails_leaves_nothing(log, clerk, other, monkeypatch):
    def faulty():
        log.insert("items", name="half")
        raise KstError("No.")

    monkeypatch.setattr("engine.log.clerk._GROUP_SECONDS", 30)
    log.db.conn.set_trace_callback((statements := []).append)
    errors = together(
        clerk, lambda: log.insert("items", name="a"), faulty, lambda: log.insert("items", name="b")
    )
    assert [str(error) for error in errors] == ["None", "No.", "None"]
    assert (names(other), statements.count("COMMIT")) == (["a", "b"], 1)


@pytest.mark.parametrize("is_swallowed", [False, True])
def test_nothing_is_acknowledged_that_a_full_disk_has_undone(log, clerk, other, is_swallowed):
    def too_large():
        try:
            with log.writing():
                log.insert("items", name="x" * 10**6)
        except StorageError:
            if not is_swallowed:
                raise
        log.insert("items", name="after")

    log.db.execute(f"PRAGMA max_page_count = {log.value('PRAGMA page_count') + 5}")
    first, second = together(clerk, lambda: log.insert("items", name="a"), too_large)
    assert ("a" in names(other), "after" in names(other)) == (first is None, second is None)
    assert is_swallowed or "disk is full" in str(second)
    assert together(clerk, lambda: log.insert("items", name="b")) == [None]


def test_under_a_lock_reads_go_on_and_writes_wait_or_give_up(log, clerk, other, monkeypatch):
    async def under_a_lock():
        other.execute("BEGIN IMMEDIATE")
        waiting = clerk.submit(lambda: log.insert("items", name="a"), is_write=True)
        for _ in range(5):
            assert await clerk.submit(log.runs, is_write=False) == []
        assert not waiting.done()
        other.rollback()
        return await waiting

    assert asyncio.run(under_a_lock()) == 1
    other.execute("BEGIN IMMEDIATE")
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    assert isinstance(together(clerk, lambda: log.insert("items", name="b"))[0], LockedError)
    assert names(other) == ["a"]


def test_each_commit_is_synced_and_checkpoints_shut_out_other_writers(log, other, monkeypatch):
    settings = "synchronous", "fullfsync", "wal_autocheckpoint"
    assert [log.value(f"PRAGMA {name}") for name in settings] == [2, 1, 0]
    connect, refusals = sqlite3.connect, []

    def meanwhile(*arguments):
        with pytest.raises(sqlite3.OperationalError, match="locked") as refusal:
            other.execute("BEGIN IMMEDIATE")
        refusals.append(refusal)
        return connect(*arguments)

    other.execute("PRAGMA busy_timeout = 0")
    monkeypatch.setattr(sqlite3, "connect", meanwhile)
    for n in range(20):
        with log.writing():
            log.insert("items", name=str(n) * 10**6)
    assert refusals and log.path.stat().st_size > 30 * 10**6
    assert log.path.with_name("log.db-wal").stat().st_size < 10 * 10**6


def test_no_checkpoint_is_made_beside_another_writer(log, other):
    log.db.conn.set_trace_callback((statements := []).append)
    other.execute("BEGIN IMMEDIATE")
    assert not log.gather() and not any("checkpoint" in sql for sql in statements)
    other.rollback()
    assert log.gather() and log.path.with_name("log.db-wal").stat().st_size == 0
