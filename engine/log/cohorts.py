"""Classes. Each has a name that is its own in the log, and takes one course."""

from itertools import count
from typing import NamedTuple

from engine.log.store import Log

NO_COHORT = "imported"  # the class of an import that names none


class Cohort(NamedTuple):
    name: str
    course: int | None = None  # None for one that only an import has named
    grade: str | None = None  # as the teacher stated it
    outside_id: str | None = None  # what an LMS calls it


_COHORT = f"SELECT {', '.join(Cohort._fields)} FROM cohorts"


def named(log: Log, name: str) -> Cohort:
    row = log.db.execute(f"{_COHORT} WHERE name = ?", [name]).fetchone()
    return Cohort(*row) if row else Cohort(name)


def with_outside_id(log: Log, outside_id: str) -> Cohort | None:
    row = log.db.execute(f"{_COHORT} WHERE outside_id = ?", [outside_id]).fetchone()
    return Cohort(*row) if row else None


def is_taken(log: Log, name: str) -> bool:
    """By a class, or by imported or simulated students."""
    sql = "SELECT 1 FROM cohorts WHERE name = ?1 UNION ALL SELECT 1 FROM students WHERE cohort = ?1"
    return bool(log.value(sql, name))


def free_name(log: Log, name: str) -> str:
    """This name or, if it is taken, one with a number after it."""
    names = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return next(own for own in names if not is_taken(log, own))


def add(log: Log, name: str, course: int | None = None, outside_id: str | None = None) -> None:
    """Give a class its row, and its course if it has none yet."""
    with log.writing():
        log.db.execute(
            "INSERT INTO cohorts (name, course, outside_id) VALUES (?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET course = ifnull(course, excluded.course)",
            [name, course, outside_id],
        )


def has_begun(log: Log, name: str) -> bool:
    """Whether any of its students has work in a served course, or is in another class too.

    One from an LMS has its course from the start.
    """
    sql = (
        "WITH live AS (SELECT id FROM runs WHERE source = 'live') "
        "SELECT 1 FROM members AS own WHERE cohort = ? AND ("
        "EXISTS (SELECT 1 FROM assessments WHERE student = own.student AND run IN live) "
        "OR EXISTS (SELECT 1 FROM practice WHERE student = own.student AND run IN live) "
        "OR EXISTS (SELECT 1 FROM memberships WHERE student = own.student))"
    )
    return bool(named(log, name).outside_id or log.value(sql, name))


def set_course(log: Log, name: str, course: int) -> None:
    with log.writing():
        add(log, name)
        log.db.execute("UPDATE cohorts SET course = ? WHERE name = ?", [course, name])


def grade_of_student(log: Log, student: int) -> str | None:
    """That of their first class."""
    sql = "SELECT grade FROM students JOIN cohorts ON cohorts.name = cohort WHERE id = ?"
    grade: str | None = log.value(sql, student)
    return grade


def set_grade(log: Log, name: str, grade: str | None) -> None:
    with log.writing():
        add(log, name)
        log.db.execute("UPDATE cohorts SET grade = ? WHERE name = ?", [grade, name])
