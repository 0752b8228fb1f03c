"""A class's assessments in outline: whose, which kind, when, and with what result."""

from typing import NamedTuple

from engine.log.history import IS_ASKED
from engine.log.store import IN_COHORT, Log


class Outline(NamedTuple):
    id: int
    student: int
    run: int
    is_full: bool
    is_finished: bool
    time: str | None  # of its end, or else of its start
    grade: str | None  # where it differs from the run's
    shown_state: str | None  # of a live one: the result as the pages gave it


def outlines(log: Log, cohort: str | None) -> list[Outline]:
    """Of one class or of all, in the order logged."""
    rows = log.db.execute(
        "SELECT assessments.id, student, run, kind = 'initial', stopped IS NOT NULL, "
        "ifnull(finished, started), json_extract(settings, '$.grade'), "
        "iif(walks > 0, assessments.state, standings.state) "
        "FROM assessments JOIN students ON students.id = student "
        "LEFT JOIN standings ON standings.assessment = assessments.id "
        f"WHERE {IS_ASKED} AND {IN_COHORT} ORDER BY assessments.id",
        [cohort],
    )
    return list(map(Outline._make, rows))
