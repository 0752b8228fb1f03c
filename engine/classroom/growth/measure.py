"""First, now and change, for a class and for each of its students."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, cast
from zlib import crc32

import numpy as np

from engine.classroom.growth.evidence import evidence_of, in_course
from engine.classroom.growth.hindsight import Hindsight, Pace
from engine.classroom.growth.pace import ClassPace, fit_pace
from engine.classroom.needs import Norms
from engine.classroom.overview import class_progress, progress
from engine.classroom.room import Classroom
from engine.log import courses, paces, roster, timeline
from engine.log.errors import StorageError
from engine.log.store import Log
from engine.log.timeline import UNTIMED, Sitting

Verdict = Literal["learning", "decline", "no clear change"]

_MOST_FITTED = 60  # students; more would hardly sharpen a class's pace
_REFIT_AT = 1.05  # times the practice that it was fitted to, and after every assessment


@dataclass(frozen=True)
class Point:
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
    pace = _pace(room, cohort)
    with room.log.reading():
        doubtful = _doubtful(room, cohort, [member.id for member in members])
        students = [_student(room, own, pace, own.id in doubtful) for own in members]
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
    own = roster.student(room.log, student)
    pace = _pace(room, cohort := cohort or own.cohort)
    return _student(room, own, pace, bool(_doubtful(room, cohort, [student])))


def student_growth_if_quick(room: Classroom, student: int, cohort: str) -> StudentGrowth | None:
    """The same, but None where the class's pace must be fitted first."""
    with room.log.reading():
        history, pace = _history(room, student), _kept_pace(room, cohort)
        if pace is None and history and history.goes_on:
            return None
        own = roster.student(room.log, student)
        return _student(room, own, pace, bool(_doubtful(room, cohort, [student])))


def _doubtful(room: Classroom, cohort: str, students: Sequence[int]) -> set[int]:
    """Those whom the help list calls inconsistent. Random answers would pass for change."""
    alone = Norms([])  # it is stricter than any class's, and needs no classmates
    members = (progress(room, id) for id in students)
    if not (suspects := list(filter(alone.is_inconsistent, members))):
        return set()
    norms = Norms(class_progress(room, cohort))
    return {own.student.id for own in suspects if norms.is_inconsistent(own)}


def _student(
    room: Classroom, student: roster.Student, pace: ClassPace | None, is_doubtful: bool
) -> StudentGrowth:
    history, work = _history(room, student.id), room.work(student.id)
    who, now = (student.id, student.label), len(work.standing.state) if work.standing else None
    if history is None or now is None:
        reason = "has only practiced elsewhere" if work.standing else "has not started"
        if work.is_mid_assessment:
            reason = "is still in the first assessment"
        return StudentGrowth(*who, now=now, left_out=reason)
    evidence = history.hindsight.evidence
    days = [None if time == UNTIMED else date.fromtimestamp(time) for time in evidence.time]
    if is_doubtful or not (pace and history.goes_on):
        reason = "has finished no topic or check since the first assessment"
        if is_doubtful and history.goes_on:
            reason = "answers too inconsistently for growth to be measured"
        return StudentGrowth(*who, history.first, now, left_out=reason, since=days[0])
    gained, is_clear = _gained(pace, history.hindsight)
    assessed = {days[0], *(day for day, gap in zip(days, evidence.days, strict=True) if gap)}
    by_day = {day: change for day, change in zip(days, gained, strict=True) if day}
    points = [Point(day, change, day in assessed) for day, change in by_day.items()]
    first, change = history.first, gained[-1]
    correction = round(now - first - change, 2)
    return StudentGrowth(*who, first, now, change, correction, is_clear, None, days[0], points)


def _class_points(students: Sequence[StudentGrowth]) -> list[Point]:
    """A student counts with the change of their latest day so far, and until then with 0."""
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


def _pace(room: Classroom, cohort: str) -> ClassPace | None:
    """None while nobody has gone on from a first assessment."""
    if kept := _kept_pace(room, cohort):
        return kept
    room.accounts.catch_up(member.id for member in roster.students(room.log, cohort))
    with room.log.reading():
        done = paces.work_done(room.log, cohort)
        ids = [member.id for member in roster.students(room.log, cohort)]
        ids = sorted(set(ids) - _doubtful(room, cohort, ids), key=lambda id: crc32(b"%d" % id))
        shuffled = (_history(room, id) for id in ids)
        some = [*islice((own.hindsight for own in shuffled if own and own.goes_on), _MOST_FITTED)]
    if not some:
        return None
    pace = fit_pace(some)
    with suppress(StorageError):  # it is only a cache
        paces.save(room.log, cohort, [room.course.run.id, *done, *pace])
    return pace


def _kept_pace(room: Classroom, cohort: str) -> ClassPace | None:
    if kept := paces.load(room.log, cohort):
        run, assessed, practiced, pace, *rest = kept
        assessed_now, practiced_now = paces.work_done(room.log, cohort)
        is_same = (run, assessed) == (room.course.run.id, assessed_now)
        if is_same and practiced <= practiced_now <= _REFIT_AT * practiced:
            return ClassPace(Pace(*pace), *rest)
    return None


def _history(room: Classroom, student: int) -> _History | None:
    runs = tuple(timeline.real_runs(room.log, room.course.run.course))
    with room.log.reading():
        answers = timeline.count(room.log, runs, student)
        return _read(room.log, room.course.run.id, student, runs, answers)


# What follows is kept until a student has more answers, so that a second look is quick.
@lru_cache(2_000)
def _gained(pace: ClassPace, student: Hindsight) -> tuple[list[float], bool]:
    gained, is_clear = pace.gained(student)
    return (gained.round(2) + 0.0).tolist(), is_clear


@lru_cache(2_000)
def _read(log: Log, run: int, student: int, runs: Sequence[int], answers: int) -> _History | None:
    model, names = log.model(log.run(run)), courses.names_today(log, log.run(run))
    events = [*in_course(timeline.events(log, student, runs), names)]
    if not events:
        return None
    first = cast(Sitting, events[0])
    state = first.state
    if state is None:  # a test from elsewhere decides none
        state = model.best_state([(own.item, own.answer) for own in first.answers])
    count = len(state.intersection(model.structure.items))
    return _History(count, Hindsight(model, evidence_of(model, events)))
