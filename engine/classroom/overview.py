"""A class at a glance: how far each student is, and who is ready for what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.classroom.outlook import outlook
from engine.classroom.room import Classroom, Work
from engine.log import history, roster
from engine.log.errors import OutOfTurnError
from engine.log.traces import Standing
from kst.tables.writing import TableFormat, table_bytes


@dataclass(frozen=True)
class Progress:
    """For the teacher: only topics of today's course count."""

    work: Work
    learned: list[str]  # in walks, since the first assessment
    stuck: list[str]  # still to be learned, and failed in the last finished walk on it
    practice: int  # answers from elsewhere
    is_assessed: bool  # here

    @property
    def standing(self) -> Standing | None:
        return self.work.standing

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
            return "Assessed" if self.is_assessed else "Known from elsewhere"
        return "Learning" if work.question.walk else f"On question {work.question.reached + 1}"


def progress(room: Classroom, student: int) -> Progress:
    work, topics = room.work(student), room.course.area_of
    outcomes = history.last_outcomes(room.log, student)
    outcomes = {item: outcome for item, outcome in outcomes.items() if item in topics}
    state = work.standing.state if work.standing else frozenset()
    return Progress(
        work,
        [item for item, outcome in outcomes.items() if outcome == "mastered"],
        [item for item, outcome in outcomes.items() if outcome == "failed" and item not in state],
        history.count_practice(room.log, student),
        history.last_assessed(room.log, student) is not None,
    )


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
        return [progress(room, student.id) for student in roster.students(room.log, cohort)]


def ready_groups(room: Classroom, members: Sequence[Progress]) -> dict[str, list[roster.Student]]:
    """By topic, the students who are ready to learn it. The largest groups come first."""
    groups: dict[str, list[roster.Student]] = {item: [] for item in room.course.area_of}
    for member in members:
        for item in sorted(member.standing.ready) if member.standing else ():
            groups[item].append(member.work.student)
    return {item: own for item, own in sorted(groups.items(), key=lambda g: -len(g[1])) if own}


def results_table(room: Classroom, cohort: str | None, format: TableFormat) -> bytes:
    """A row for each student, with a column for each topic of the course."""
    items = list(room.course.area_of)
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
        rows.append([*who, member.status, *cells])
    who = ["class", "student", *(["external id"] if has_ids else [])]
    return table_bytes(format, [*who, "status", "can do", "ready", "learned", *items], rows)
