"""Work for a teacher that is too slow to be done between students' answers. See `Site.apart`."""

import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from engine.classroom.room import Classroom
from engine.drawing import graph_svg
from engine.log import roster
from engine.log.errors import NotFoundError
from engine.log.exporting import export_table
from engine.log.selection import select
from engine.log.store import Log

T = TypeVar("T")


@lru_cache(1)
def _classroom(path: Path, run: int) -> Classroom:
    """Kept from job to job, and with it the model and the layout of its map."""
    return Classroom(Log(path), run)


def in_classroom(path: Path, run: int, job: Callable[..., T], *arguments: Any) -> T:
    return job(_classroom(path, run), *arguments)


def _live_runs(room: Classroom) -> list[int]:
    """Every version of the course, also where its title has changed."""
    return [run.id for run in room.log.runs() if run.source == "live"]


def answers_csv(room: Classroom, cohort: str | None) -> str:
    roster.students(room.log, cohort)  # refuses an unknown class
    text = io.StringIO()
    export_table(room.log, text, "answers", select(room.log, _live_runs(room), "all"), cohort)
    return text.getvalue()


def report(room: Classroom) -> str:
    from engine.analysis.study import analyze  # these take a second to import
    from engine.report.validity import validity_report

    return validity_report(analyze(room.log, _live_runs(room), workers=1))


def student_map(room: Classroom, student: int) -> str:
    if (standing := room.work(student).standing) is None:
        raise NotFoundError("The map is drawn once an assessment is finished.")
    return graph_svg(room.log.model(room.log.run(standing.run)).structure, standing.state)
