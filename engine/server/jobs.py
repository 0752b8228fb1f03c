"""Work for a teacher that is too slow to be done between answers, so another process does it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from engine.classroom.room import Classroom
from engine.log.store import Log

T = TypeVar("T")


_log = lru_cache(1)(Log)


@lru_cache(8)
def _classroom(path: Path, run: int) -> Classroom:
    """Kept from job to job, and with it the model and the layout of its map."""
    return Classroom(_log(path), run)


def in_classroom(path: Path, run: int, job: Callable[..., T], *arguments: Any) -> T:
    (room := _classroom(path, run)).take_up_refit()
    return job(room, *arguments)


def catch_up(room: Classroom, students: list[int]) -> None:
    room.accounts.catch_up(students)


def gain(room: Classroom, cohort: str) -> dict[str, Any]:
    from engine.classroom.comparison import class_gain  # this takes a second to import

    return class_gain(room, cohort)
