"""First, now and change, for a class and for each of its students."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from engine.classroom.growth.evidence import evidence_of
from engine.classroom.growth.hindsight import Hindsight
from engine.classroom.growth.pace import ClassPace
from engine.classroom.room import Classroom
from engine.log import roster, timeline
from engine.log.timeline import UNTIMED, Sitting
from kst.models.model import Model

Verdict = Literal["learning", "decline", "no clear change"]

_MOST_FITTED = 60  # students; more would hardly sharpen a class's pace


class Point(NamedTuple):
    """The change so far, at the end of a day with work. For a class, the mean and the quartiles."""

    date: date
    change: float
    is_assessment: bool
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class StudentGrowth:
    """`first` and `now` count topics as the pages did and do. `first + change + correction = now`.

    `change` is what was learned, less what was forgotten. `correction` is the rest of the
    difference, such as topics that were known all along, or were credited by mistake.
    """

    id: int
    name: str
    first: int | None = None
    now: int | None = None
    change: float | None = None
    correction: float | None = None
    is_clear: bool = False  # whether the student's own answers show a change
    left_out: str | None = None  # why there is no change
    since: date | None = None  # the first assessment
    points: list[Point] = field(default_factory=list)


@dataclass(frozen=True)
class ClassGrowth:
    """The means over the `compared` students, with the 95% interval of the change."""

    students: list[StudentGrowth]
    compared: int = 0
    first: float | None = None
    now: float | None = None
    change: float | None = None
    change_low: float | None = None
    change_high: float | None = None
    correction: float | None = None
    verdict: Verdict | None = None  # None without an interval
    points: list[Point] = field(default_factory=list)


class _History(NamedTuple):
    first: int
    hindsight: Hindsight

    @property
    def goes_on(self) -> bool:
        return len(self.hindsight.evidence.end) > 1


def class_growth(room: Classroom, cohort: str) -> ClassGrowth:
    """Since each student's first assessment."""
    members = roster.students(room.log, cohort)
    room.accounts.catch_up(member.id for member in members)
    with room.log.reading():
        pace = _pace(room, members)
        students = [_student(room, member, pace) for member in members]
    if not (pace and (compared := [own for own in students if own.change is not None])):
        return ClassGrowth(students)
    table = np.array([(own.first, own.now, own.change, own.correction) for own in compared], float)
    first, now, change, correction = table.mean(axis=0).round(2).tolist()
    low = high = None
    verdict: Verdict | None = None
    if (margin := pace.margin(table[:, 2])) is not None:
        low, high = round(change - margin, 2), round(change + margin, 2)
        verdict = "learning" if low > 0 else "decline" if high < 0 else "no clear change"
    figures = first, now, change, low, high, correction
    return ClassGrowth(students, len(compared), *figures, verdict, _class_points(compared))


def student_growth(room: Classroom, student: int, cohort: str | None = None) -> StudentGrowth:
    """The student's row of `class_growth`, by default in the class where they were enrolled."""
    room.accounts.catch_up([student])
    with room.log.reading():
        own, history = roster.student(room.log, student), _history(room, student)
        classmates = roster.students(room.log, cohort or own.cohort)
        own = next((member for member in classmates if member.id == student), own)
        return _student(room, own, _pace(room, classmates) if history and history.goes_on else None)


def _student(room: Classroom, student: roster.Student, pace: ClassPace | None) -> StudentGrowth:
    history, work = _history(room, student.id), room.work(student.id)
    who, now = (student.id, student.label), work.standing and len(work.standing.state)
    if history is None or now is None:
        reason = "has only practiced elsewhere" if work.standing else "has not started"
        if work.is_mid_assessment:
            reason = "is still in the first assessment"
        return StudentGrowth(*who, now=now, left_out=reason)
    evidence = history.hindsight.evidence
    days = [None if time == UNTIMED else date.fromtimestamp(time) for time in evidence.time]
    if not (pace and history.goes_on):
        reason = "has finished no topic or check since the first assessment"
        return StudentGrowth(*who, history.first, now, left_out=reason, since=days[0])
    gained, is_clear = _gained(pace, history.hindsight)
    assessed = {days[0], *(day for day, gap in zip(days, evidence.days, strict=True) if gap)}
    by_day = {day: change for day, change in zip(days, gained, strict=True) if day}
    points = [Point(day, change, day in assessed) for day, change in by_day.items()]
    figures = history.first, now, gained[-1], round(now - history.first - gained[-1], 2)
    return StudentGrowth(*who, *figures, is_clear, None, days[0], points)


def _class_points(students: Sequence[StudentGrowth]) -> list[Point]:
    """A student counts with the change of their latest day so far, and before their first with 0."""
    days = sorted({point.date for own in students for point in own.points})
    column = {day: at for at, day in enumerate(days)}
    changes, assessed = np.zeros((len(students), len(days))), np.zeros(len(days))
    for row, own in zip(changes, students, strict=True):
        for point in own.points:
            row[column[point.date] :] = point.change
            assessed[column[point.date]] += point.is_assessment
    columns = changes.mean(axis=0), *np.quantile(changes, [0.25, 0.75], axis=0)
    means, lows, highs = (own.round(2).tolist() for own in columns)
    return list(map(Point, days, means, (assessed >= len(students) / 4).tolist(), lows, highs))


def _pace(room: Classroom, members: Sequence[roster.Student]) -> ClassPace | None:
    shuffled = sorted((member.id for member in members), key=lambda id: zlib.crc32(b"%d" % id))
    histories = (_history(room, id) for id in shuffled)
    some = tuple(islice((own.hindsight for own in histories if own and own.goes_on), _MOST_FITTED))
    return _fitted(some) if some else None


def _history(room: Classroom, student: int) -> _History | None:
    runs = tuple(timeline.real_runs(room.log))
    answers = timeline.count(room.log, runs, student)
    return _read(room, room.log.model(room.course.run), student, runs, answers)


# What follows is kept until a student has more answers, so that a second look is quick.
_fitted = lru_cache(16)(ClassPace)


@lru_cache(2_000)
def _gained(pace: ClassPace, student: Hindsight) -> tuple[list[float], bool]:
    gained, is_clear = pace.gained(student)
    return (gained.round(2) + 0.0).tolist(), is_clear


@lru_cache(2_000)
def _read(
    room: Classroom, model: Model, student: int, runs: Sequence[int], answers: int
) -> _History | None:
    events, positions = timeline.events(room.log, student, runs), model.structure.domain.positions
    if (evidence := evidence_of(model, events)) is None:
        return None
    sitting = next(
        own
        for own in events
        if isinstance(own, Sitting)
        and own.is_finished
        and any(answer.item in positions for answer in own.answers)
    )
    state = sitting.state
    if state is None:  # a test from elsewhere decides none
        state = model.best_state([(a.item, a.answer) for a in sitting.answers if a.item in positions])
    return _History(len(state & positions.keys()), Hindsight(model, evidence))
