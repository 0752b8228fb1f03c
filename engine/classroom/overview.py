"""A class at a glance: how far each student is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from engine.classroom.outlook import outlook
from engine.classroom.room import Classroom, Work
from engine.classroom.signs import Signs, Summary
from engine.log import history, roster, timeline
from engine.log.errors import OutOfTurnError
from engine.log.traces import Standing
from kst.tables.writing import TableFormat, table_bytes


@dataclass(frozen=True)
class Progress:
    """For the teacher: only topics of today's course count."""

    work: Work
    summary: Summary | None  # None without a standing
    last_worked: float | None  # in seconds; None before the first answer with a time

    @property
    def student(self) -> roster.Student:
        return self.work.student

    @property
    def standing(self) -> Standing | None:
        return self.work.standing

    @property
    def signs(self) -> Signs:
        return self.summary.signs if self.summary else Signs()

    @property
    def learned(self) -> list[str]:
        """In walks, since the first assessment."""
        return sorted(self.signs.learned)

    @property
    def status(self) -> str:
        work = self.work
        if work.stage == "waiting":
            if work.student.due == "progress":
                return "Progress check due"
            if work.assessment or work.question:
                return "New assessment due"
            return "Practiced elsewhere" if work.standing else "Not started"
        if work.question is None:
            is_assessed = self.summary and self.summary.was_assessed
            return "Assessed" if is_assessed else "Known from elsewhere"
        return "Learning" if work.question.walk else f"On question {work.question.reached + 1}"


def progress(room: Classroom, student: int) -> Progress:
    """From what is stored: no answer is gone through again."""
    work = room.work(student)
    summary = room.accounts.summary(student) if work.standing else None
    times = [summary.latest] if summary else []
    if question := work.question:
        time = history.last_answered(room.log, question.assessment, question.walk)
        times.append(timeline.seconds(time) if time else None)
    return Progress(work, summary, max((own for own in times if own is not None), default=None))


def result(room: Classroom, student: int) -> dict[str, Any]:
    """Where all of the student's answers lead today, as plain data."""
    if room.work(student).standing is None:
        raise OutOfTurnError("The student has not finished an assessment yet.")
    account, in_order = room.accounts.today(student), room.course.in_order
    assessed = dict.fromkeys(("assessment", "kind", "questions", "stopped"))
    steps = outlook(room, student, account).to_dict()
    return {
        **assessed | (history.last_assessed(room.log, student) or {}),
        "state": in_order(account.state),
        "shown": in_order(account.shown),
        "presumed": in_order(account.presumed),
        "expected_errors": account.expected_errors,
        "outer_fringe": in_order(account.outer_fringe),
        "inner_fringe": in_order(account.inner_fringe),
        "choices": [own["item"] for own in steps["ready"]],
        **steps,
        "uncertain": in_order(account.uncertain),
        "probabilities": account.probabilities,
    }


def class_progress(room: Classroom, cohort: str | None = None) -> list[Progress]:
    """Of one class, or of all."""
    students = [student.id for student in roster.students(room.log, cohort)]
    room.accounts.catch_up(students)
    with room.log.reading():
        listed = roster.students(room.log, cohort)
        found = (progress(room, student.id) for student in listed)
        # One who is in several classes appears as a member of this one.
        return [
            replace(own, work=replace(own.work, student=student))
            for own, student in zip(found, listed, strict=True)
        ]


def results_table(
    room: Classroom,
    cohort: str | None,
    format: TableFormat,
    more: Mapping[str, Mapping[int, object]] | None = None,
) -> bytes:
    """A row for each student, with a column for each topic. `more` has columns by student's id."""
    items, more = list(room.course.area_of), more or {}
    members = class_progress(room, cohort)
    has_ids = any(member.work.student.outside_id for member in members)
    rows = []
    for member in members:
        student, standing = member.work.student, member.standing
        cells: list[object] = [None] * (3 + len(items))
        if standing:
            marks = dict.fromkeys(items, "not yet")
            marks |= dict.fromkeys(standing.ready, "ready") | dict.fromkeys(
                standing.state, "can do"
            )
            cells = [len(standing.state), len(standing.ready), len(member.learned)]
            cells += map(marks.get, items)
        who = [student.cohort, student.name, *([student.outside_id or ""] if has_ids else [])]
        rows.append([*who, member.status, *(own.get(student.id) for own in more.values()), *cells])
    who = ["class", "student", *(["external id"] if has_ids else [])]
    return table_bytes(format, [*who, "status", *more, "can do", "ready", "learned", *items], rows)
