"""One thread that does all of a server's work with a log, and commits it in groups.

A write is acknowledged once its group is on disk. While another program has the lock, writes wait
in line and reads go on.
"""

import asyncio
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from engine.log import database
from engine.log.errors import LockedError, StorageError
from engine.log.store import Log

T = TypeVar("T")

_GROUP_SECONDS = 0.01  # after which reads and writes take turns, and other writers get theirs
_LOCK_SECONDS = 0.005  # for one try at the lock
_HELD_UP_SECONDS = 3


class _Job(NamedTuple):
    work: Callable[[], Any]
    outcome: asyncio.Future[Any]
    is_write: bool
    given_at: float


_Done = tuple[_Job, Any, Exception | None]


class Clerk:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._given: SimpleQueue[_Job | None] = SimpleQueue()
        self._writes: deque[_Job] = deque()
        self._thread: threading.Thread | None = None

    def submit(self, work: Callable[[], T], is_write: bool) -> asyncio.Future[T]:
        """A write is all or nothing. A read may write what it can do without, such as a cache."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="log", daemon=True)
            self._thread.start()
        outcome = asyncio.get_running_loop().create_future()
        self._given.put(_Job(work, outcome, is_write, time.monotonic()))
        return outcome

    def is_held_up(self) -> bool:
        """Whether a write has been waiting for some seconds. Call it from a read."""
        return bool(self._writes) and time.monotonic() - self._writes[0].given_at > _HELD_UP_SECONDS

    def stop(self) -> None:
        """Writes that still wait for the lock are dropped; none of them was acknowledged."""
        if self._thread:
            self._given.put(None)
            self._thread.join()
            self._thread = None

    def _run(self) -> None:
        # Savepoints keep their old pages in memory, and not in a temporary file.
        self._log.db.execute("PRAGMA temp_store = MEMORY")
        with database.patience(self._log.db, _LOCK_SECONDS):
            while self._take_jobs():
                if self._writes:
                    self._commit_group()

    def _take_jobs(self) -> bool:
        """Do the reads that have come in, and line up the writes. False once told to stop."""
        done: list[_Done] = []
        with suppress(Empty):
            job, began = self._given.get(block=not self._writes), time.monotonic()
            while job:
                if job.is_write:
                    self._writes.append(job)
                else:
                    done.append((job, *self._attempt(job)))
                if time.monotonic() - began > _GROUP_SECONDS:
                    break
                job = self._given.get_nowait()
            if job is None:
                return False
        _hand_over(done)
        return True

    def _attempt(self, job: _Job) -> tuple[Any, Exception | None]:
        try:
            with self._log.writing() if job.is_write else database.explaining(self._log.path):
                return job.work(), None
        except Exception as error:
            return None, error

    def _commit_group(self) -> None:
        done: list[_Done] = []
        try:
            # A full disk may undo the whole transaction. The inner block then fails at its end.
            with self._log.writing(), self._log.writing():
                began = time.monotonic()
                while self._writes and time.monotonic() - began < _GROUP_SECONDS:
                    result, error = self._attempt(job := self._writes.popleft())
                    done.append((job, result, error))
                    if isinstance(error, StorageError):
                        raise error
        except (StorageError, sqlite3.Error) as error:
            cause = error if isinstance(error, StorageError) else StorageError(str(error))
            patience = database.WAIT_SECONDS if isinstance(error, LockedError) else 0
            failed = [job for job, _, _ in done]
            while self._writes and time.monotonic() - self._writes[0].given_at >= patience:
                failed.append(self._writes.popleft())
            done = [(job, None, cause) for job in failed]
        _hand_over(done)


def _hand_over(done: list[_Done]) -> None:
    """Together, since waking an event loop costs more than many a job."""
    for loop, own in groupby(done, lambda outcome: outcome[0].outcome.get_loop()):
        with suppress(RuntimeError):  # it has closed
            loop.call_soon_threadsafe(_settle, list(own))


def _settle(done: list[_Done]) -> None:
    for job, result, error in done:
        if job.outcome.cancelled():
            continue
        if error:
            job.outcome.set_exception(error)
        else:
            job.outcome.set_result(result)
