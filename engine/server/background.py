"""What a server does unasked: refits, rebuilding traces after them, and finishing erasures."""

import asyncio
import multiprocessing
import os
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from engine.classroom import refitting
from engine.classroom.room import Classroom
from engine.log import refits, traces
from engine.log.errors import StorageError
from engine.log.store import Log
from engine.server.site import Site

_LOOK_SECONDS = 15
_LONGEST_ERASURE_PAUSE = 600  # seconds
_MOST_CPU_SECONDS = 900
_NICENESS = 10
_SHARE_FOR_COUNTING = 0.002  # of the time, to see whether a refit is due


async def keep_finishing_erasures(site: Site) -> None:
    """Until cancelled. A try that fails may have held the lock for long, so the pauses grow."""
    pause = 1
    while True:
        await site.erasure_is_owed.wait()
        await asyncio.sleep(pause)
        pause = 1 if await site.finish_erasures() else min(2 * pause, _LONGEST_ERASURE_PAUSE)


async def keep_traces_current(site: Site) -> None:
    """Until cancelled. After an edit or a refit, students would else each wait for their own."""

    def outdated(room: Classroom) -> list[int]:
        room.take_up_refit()
        return traces.outdated(site.log, room.course.run)

    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        for room in site.rooms.values():
            with suppress(StorageError):
                for student in await site.read(partial(outdated, room)):
                    await site.catch_up(room, [student])


async def keep_refitting(site: Site) -> None:
    """Until cancelled."""
    while True:
        pause = float(_LOOK_SECONDS)
        for room in site.rooms.values():
            with suppress(StorageError):  # the log is locked or full just now
                began = time.monotonic()
                id = await asyncio.to_thread(_claim, site.log.path, room.published)
                pause += (time.monotonic() - began) / _SHARE_FOR_COUNTING
                if id:
                    await _refit_elsewhere(site, room, id)
        await asyncio.sleep(pause)


def _claim(path: Path, published: int) -> int | None:
    """On a connection of its own, since counting a large log's answers takes a while."""
    with Log(path) as log:
        return refitting.claim(log, published)


async def _refit_elsewhere(site: Site, room: Classroom, id: int) -> None:
    job = room.log.path, room.published, id
    process = multiprocessing.get_context("spawn").Process(target=_refit, args=job, daemon=True)
    process.start()
    try:
        while process.is_alive():
            await asyncio.sleep(0.5)
    except asyncio.CancelledError:
        process.kill()
        process.join()
        with suppress(StorageError):  # so that the next start takes it up again
            await site.write(partial(refits.withdraw, site.log, id))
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
