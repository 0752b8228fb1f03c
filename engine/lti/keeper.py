"""How code that waits for a platform reaches the log, which has a thread of its own."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

from engine.classroom.room import Classroom
from engine.log.store import Log

T = TypeVar("T")


class Keeper(Protocol):
    log: Log

    @property
    def rooms(self) -> Mapping[int, Classroom]: ...

    async def read(self, work: Callable[[], T]) -> T: ...

    async def write(self, work: Callable[[], T]) -> T: ...

    def is_far_behind(self, room: Classroom, students: list[int]) -> bool: ...

    async def catch_up(self, room: Classroom, students: list[int]) -> None: ...
