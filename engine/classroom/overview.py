"""A class at a glance: how far each student is, and who is ready for what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.classroom.room import Classroom, Work
from engine.log import history, roster
from engine.log.errors import OutOfTurnError
from engine.log.replay import replay_learning
from engine.log.standings import Standing
from kst.tables.writing import TableFormat, table_bytes

_SETS = "state", "ready", "choices"


@dataclass(frozen=True)
class Progress:
    """For the teacher: only topics of today's course count, whatever version the student is on."""

    work: Work
    standing: Standing | None
    learned: list[str]  # in walks, since the first assessment
    stuck: list[str]  # still to be learned, and failed in the last finished walk on it

    @property
    def status(self) -> str:
        work = self.work
        if work.stage == "waiting":
            if work.student.due == "progress":
                return "Progress check due"
            return "New assessment due" if work.standing or work.question else "Not started"
        if work.question is None:
            return "Assessed"
        return "Learning" if work.question.walk else f"On question {work.question.reached + 1}"


def progress(room: Classroom, student: int) -> Progress:
    with room.log.reading():
        work = room.work(student)
        outcomes = history.last_outcomes(room.log, student)
    standing, topics = work.standing, room.course.area_of
    if standing and standing.run != room.course.run.id:
        sets = {name: getattr(standing, name).intersection(topics) for name in _SETS}
        standing = replace(standing, **sets)
    outcomes = {item: outcome for item, outcome in outcomes.items() if item in topics}
    state = standing.state if standing else frozenset()
    return Progress(
        work,
        standing,
        [item for item, outcome in outcomes.items() if outcome == "mastered"],
        [item for item, outcome in outcomes.items() if outcome == "failed" and item not in state],
    )


def result(room: Classroom, student: int) -> dict[str, Any]:
    """The last finished assessment and the learning since, as plain data."""
    with room.log.reading():
        if (standing := room.work(student).standing) is None:
            raise OutOfTurnError("The student has not finished an assessment yet.")
        learner = replay_learning(room.log, standing.assessment)
    in_order, assessed = room.edition(standing.run).in_order, learner.assessment.result()
    return {
        "assessment": standing.assessment,
        "kind": "initial" if learner.assessment.start is None else "progress",
        "questions": assessed.questions,
        "stopped": assessed.stopped,
        "state": in_order(learner.state),
        "shown": in_order(learner.shown),
        "presumed": in_order(learner.presumed),
        "expected_errors": learner.expected_errors,
        "outer_fringe": in_order(learner.outer_fringe),
        "inner_fringe": in_order(learner.inner_fringe),
        "choices": in_order(learner.choices()),
        "uncertain": in_order(learner.uncertain),
        "probabilities": learner.probabilities,
    }


def class_progress(room: Classroom, cohort: str | None = None) -> list[Progress]:
    """Of one class, or of all."""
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
    """A row for each student, with a column for each topic of the course.

    A topic that was added since the student's last assessment has an empty cell.
    """
    items = list(room.course.area_of)
    members = class_progress(room, cohort)
    has_ids = any(member.work.student.outside_id for member in members)
    rows = []
    for member in members:
        student, standing = member.work.student, member.standing
        cells: list[object] = [None] * (3 + len(items))
        if standing:
            marks = dict.fromkeys(room.edition(standing.run).area_of, "not yet")
            marks |= dict.fromkeys(standing.ready, "ready") | dict.fromkeys(
                standing.state, "can do"
            )
            cells = [len(standing.state), len(standing.ready), len(member.learned)]
            cells += map(marks.get, items)
        who = [student.cohort, student.name, *([student.outside_id or ""] if has_ids else [])]
        rows.append([*who, member.status, *cells])
    who = ["class", "student", *(["external id"] if has_ids else [])]
    return table_bytes(format, [*who, "status", "can do", "ready", "learned", *items], rows)
