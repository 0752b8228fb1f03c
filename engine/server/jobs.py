"""Work for a teacher that is too slow to be done between answers, so another process does it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from engine.classroom.room import Classroom
from engine.drawing import graph_svg
from engine.log import courses, roster
from engine.log.errors import NotFoundError
from engine.log.exporting import table_rows
from engine.log.selection import select
from engine.log.store import Log
from kst.tables.writing import TableFormat, table_bytes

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


def _live_runs(room: Classroom) -> list[int]:
    return [run.id for run in courses.versions(room.log, room.course.run.course)]


def answers_table(
    room: Classroom, cohort: str | None, format: TableFormat, table: str = "answers"
) -> bytes:
    roster.students(room.log, cohort)  # refuses an unknown class
    with room.log.reading():
        selection = select(room.log, _live_runs(room), "all")
        return table_bytes(format, *table_rows(room.log, table, selection, cohort, format))


def report(room: Classroom, cohort: str) -> str:
    from engine.analysis.validity.study import analyze  # this takes a second to import

    return analyze(room.log, _live_runs(room), cohort=cohort, workers=1).report()


def student_map(room: Classroom, student: int) -> str:
    if (standing := room.work(student).standing) is None:
        raise NotFoundError("The map is drawn once an assessment is finished.")
    return graph_svg(room.log.model(room.course.run).structure, standing.state)
