"""Refits of the model, each in a process of its own that yields to the answers."""

import asyncio
import multiprocessing
import os
import threading
from contextlib import suppress
from pathlib import Path

from engine.classroom import refitting
from engine.classroom.room import Classroom
from engine.log import refits
from engine.log.errors import StorageError
from engine.log.store import Log

_LOOK_SECONDS = 15
_MOST_CPU_SECONDS = 900
_NICENESS = 10


async def keep_refitting(room: Classroom) -> None:
    """Until cancelled."""
    while True:
        with suppress(StorageError):  # the log is locked or full just now
            if id := refitting.claim(room.log, room.published):
                await _refit_elsewhere(room, id)
        await asyncio.sleep(_LOOK_SECONDS)


async def _refit_elsewhere(room: Classroom, id: int) -> None:
    job = room.log.path, room.published, id
    process = multiprocessing.get_context("spawn").Process(target=_refit, args=job, daemon=True)
    process.start()
    try:
        while process.is_alive():
            await asyncio.sleep(0.5)
    except asyncio.CancelledError:
        process.kill()
        process.join()
        with suppress(StorageError):
            refits.withdraw(room.log, id)  # so that the next start takes it up again
        raise


def _refit(path: Path, published: int, id: int) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    if os.name == "posix":
        import resource

        os.setsid()  # Ctrl+C is for the server, which then ends this process
        os.nice(_NICENESS)
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_CPU, (_MOST_CPU_SECONDS, _MOST_CPU_SECONDS))
    with Log(path) as log:
        refitting.refit(Classroom(log, published), id)


def end_with_parent() -> None:
    """Else the processes of a killed server would go on, and its workers keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
