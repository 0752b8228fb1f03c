"""What a server process does for its platforms in the background."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from engine.log import lms_classes, lms_grades
from engine.log.errors import NotFoundError, StorageError
from engine.lti import rosters
from engine.lti.calls import Caller
from engine.lti.grades import GradeSender
from engine.lti.keeper import Keeper
from engine.lti.own_key import OwnKey

LOOK_SECONDS = 1.0


class Chores:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self.caller = Caller(OwnKey(keeper.log.path))
        self._sender = GradeSender(keeper, self.caller)
        self._under_way: dict[object, asyncio.Task[None]] = {}

    def refresh_roster(self, cohort: str) -> asyncio.Task[None]:
        return self._begin(cohort, partial(rosters.refresh, self._keeper, self.caller, cohort))

    async def run(self) -> None:
        """Until cancelled. Each platform has its own task, so a slow one holds up no other."""
        keeper, log = self._keeper, self._keeper.log
        try:
            with suppress(StorageError):
                if await keeper.read(partial(lms_grades.are_any_held, log)):
                    await keeper.write(partial(lms_grades.release_all, log))
            while True:
                with suppress(StorageError):  # the log is locked or full just now
                    for id in await keeper.read(partial(lms_grades.platforms_owed, log)):
                        self._begin(id, partial(self._sender.send_owed, id))
                    if await keeper.read(partial(lms_classes.unconfirmed_teachers, log)):
                        await keeper.write(partial(lms_classes.suspend_unconfirmed, log))
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            for task in (tasks := list(self._under_way.values())):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.caller.close()

    def _begin(self, name: object, chore: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """Unless it is under way."""

        async def attempt() -> None:
            try:
                with suppress(StorageError, NotFoundError):  # what is owed stays so
                    await chore()
            except Exception:
                logging.getLogger(__name__).exception("A call to an LMS failed.")
            finally:
                del self._under_way[name]

        if name not in self._under_way:
            self._under_way[name] = asyncio.create_task(attempt())
        return self._under_way[name]
