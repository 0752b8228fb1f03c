"""What a teacher is shown of a class's ties to its LMS."""

from datetime import UTC, datetime
from typing import NamedTuple

from engine.log import lms_classes, lms_grades, lms_platforms
from engine.log.lms_classes import Activity, LinkedClass
from engine.log.roster import Student
from engine.log.store import Log
from engine.lti.activities import KINDS, ActivityKind


class Row(NamedTuple):
    activity: Activity
    kind: ActivityKind
    opened: int  # by so many students
    delivered: int
    failures: dict[str, list[str]]  # the students' names, by what went wrong


class Overview(NamedTuple):
    linked: LinkedClass
    platform_name: str | None
    roster_asked: datetime | None
    leavers: list[Student]
    rows: list[Row]


def overview(log: Log, cohort: str) -> Overview | None:
    """None for a class that comes from no LMS."""
    if (linked := lms_classes.named(log, cohort)) is None:
        return None
    rows = {
        own.id: Row(own, KINDS[own.kind], *lms_grades.counts(log, own.id), {})
        for own in lms_classes.activities(log, cohort)
    }
    for failure in lms_grades.failures(log, cohort):
        rows[failure.activity].failures.setdefault(failure.problem, []).append(failure.name)
    return Overview(
        linked,
        lms_platforms.platform(log, linked.platform).name if linked.platform else None,
        datetime.fromtimestamp(linked.roster_asked, UTC) if linked.roster_asked else None,
        lms_classes.leavers(log, cohort),
        list(rows.values()),
    )


def undelivered(log: Log, cohort: str) -> int:
    """How many grades could not be sent, of students who are still in the LMS's course."""
    return sum(not failure.has_left for failure in lms_grades.failures(log, cohort))
