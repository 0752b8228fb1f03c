"""The class table: a row for each student, in the order that the teacher asks for."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from engine.classroom.needs import Norms, Reason
from engine.classroom.overview import Progress, progress
from engine.classroom.room import Classroom
from engine.log import roster

Column = Literal["name", "status", "can-do", "sureness", "learned", "last-worked"]
Sureness = Literal["sure", "fair", "rough", "doubtful"]

_SURE, _FAIR = 0.05, 0.1  # the share of the course that is expected to be misjudged


class Row(NamedTuple):
    member: Progress
    can_do: int | None  # None without a result, like the next two
    expected_errors: float | None  # topics on the wrong side, as of the last answer
    sureness: Sureness | None
    reasons: list[Reason]


_KEYS: dict[Column, Callable[[Row], object]] = {
    "status": lambda row: row.member.status.rstrip("0123456789"),
    "can-do": lambda row: row.can_do,
    "sureness": lambda row: row.sureness and (row.sureness == "doubtful", row.expected_errors),
    "learned": lambda row: row.sureness and len(row.member.signs.learned),
    "last-worked": lambda row: row.member.last_worked,
}


def class_table(
    room: Classroom, members: Sequence[Progress], by: Column = "name", descending: bool = False
) -> list[Row]:
    """`members` are in the order of their names, which also settles ties. Blanks come last."""
    norms, topics = Norms(members), len(room.course.area_of)
    rows = [_row(member, norms, topics) for member in members]
    if by == "name":
        return rows[::-1] if descending else rows
    key = _KEYS[by]
    filled = [row for row in rows if key(row) is not None]
    filled.sort(key=key, reverse=descending)  # type: ignore[arg-type]
    return filled + [row for row in rows if key(row) is None]


def student_row(room: Classroom, student: roster.Student) -> Row:
    """One student's. Classmates whose traces would have to be rebuilt are not waited for."""
    ids = (own.id for own in roster.students(room.log, student.cohort))
    member = progress(room, student.id)
    known = [progress(room, id) for id in ids if not room.accounts.backlog([id])]
    return _row(member, Norms(known), len(room.course.area_of))


def _row(member: Progress, norms: Norms, topics: int) -> Row:
    if not (member.standing and member.summary):
        return Row(member, None, None, None, norms.reasons(member))
    errors = member.summary.expected_errors
    sureness: Sureness = (
        "doubtful"
        if norms.is_inconsistent(member)
        else "sure"
        if errors < max(_SURE * topics, 0.5)
        else "fair"
        if errors < max(_FAIR * topics, 1)
        else "rough"
    )
    return Row(member, len(member.standing.state), errors, sureness, norms.reasons(member))
