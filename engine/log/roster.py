"""Who is in which class."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from engine.log.errors import NotFoundError
from engine.log.history import IS_ASKED
from engine.log.store import IS_SIMULATED, Log
from kst.errors import KstError, TooLargeError, quoted
from kst.files import clean

Kind = Literal["initial", "progress"]

DEFAULT_CLASS = "Students"
LONGEST_NAME = 100
LONGEST_ID = 255
MOST_AT_ONCE = 2_000

# Those who were enrolled, and the real students of imported files.
_SERVED = (
    "students LEFT JOIN enrolments ON enrolments.student = students.id "
    "WHERE (enrolments.student IS NOT NULL OR EXISTS (SELECT 1 FROM assessments JOIN runs "
    f"ON runs.id = run WHERE assessments.student = students.id AND NOT {IS_SIMULATED}))"
)
_STUDENTS = (
    "SELECT id, name, cohort, due, outside_id, (SELECT count(*) > 1 FROM students AS other "
    "WHERE (other.cohort, other.name) = (students.cohort, students.name)) "
    f"FROM {_SERVED}"
)


class Student(NamedTuple):
    id: int
    name: str
    cohort: str  # the name of the class
    due: Kind | None  # the assessment that the student is to begin
    outside_id: str | None = None  # what a caller of the API calls the student
    has_namesake: bool = False  # in the class

    @property
    def label(self) -> str:
        """The name, with an id where that is needed to tell students of a class apart."""
        if not self.has_namesake:
            return self.name
        return f"{self.name} ({self.outside_id or f'#{self.id}'})"


def tidy_name(name: str, what: str = "A name") -> str:
    """Columns pasted from a spreadsheet become one name.

    >>> tidy_name(" Ada\\tLovelace ")
    'Ada Lovelace'
    """
    name = " ".join(clean(name.strip("\ufeff")).split())
    check_text(name, what, LONGEST_NAME)
    return name


def check_text(text: str, what: str, longest: int) -> None:
    if not text.strip() or len(text) > longest:
        raise KstError(f"{what} must have from 1 to {longest} characters.")
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise KstError(f"{what} cannot hold control characters, as {text!r} does.")


def enrol(log: Log, names: Iterable[str], cohort: str = DEFAULT_CLASS) -> list[Student]:
    """The students of these names in a class. Those who are new are added, all or none."""
    cohort = tidy_name(cohort, "The name of a class")
    listed = [tidy_name(name) for name in names]
    if not listed:
        raise KstError("Give at least one name.")
    if len(listed) > MOST_AT_ONCE:
        raise TooLargeError(f"Add at most {MOST_AT_ONCE:,} students at a time.")
    if twice := [name for name, times in Counter(listed).items() if times > 1]:
        raise KstError(
            f"The list has {quoted(twice)} more than once. Add an initial or a number to tell "
            "students of the same name apart."
        )
    with log.writing():
        return [_enrolled(log, log.add_student(name, cohort)) for name in listed]


def enrol_by_id(log: Log, outside_id: str, name: str, cohort: str = DEFAULT_CLASS) -> Student:
    """The student with this outside id, who keeps the name and class that they have if not new."""
    name, cohort = tidy_name(name), tidy_name(cohort, "The name of a class")
    check_text(outside_id, "An id", LONGEST_ID)  # never tidied: another id is another student
    with log.writing():
        row = log.db.execute(f"{_STUDENTS} AND outside_id = ?", [outside_id]).fetchone()
        return Student(*row) if row else _enrolled(log, log.add_student(name, cohort, outside_id))


def _enrolled(log: Log, id: int) -> Student:
    log.db.execute("INSERT OR IGNORE INTO enrolments (student, due) VALUES (?, 'initial')", [id])
    return student(log, id)


def student(log: Log, id: int) -> Student:
    if row := log.db.execute(f"{_STUDENTS} AND id = ?", [id]).fetchone():
        return Student(*row)
    raise NotFoundError(f"There is no student {id}.")


def students(log: Log, cohort: str | None = None) -> list[Student]:
    """Those of one class, or all, by class and name."""
    rows = log.db.execute(f"{_STUDENTS} AND cohort = coalesce(?, cohort)", [cohort])
    found = sorted(map(Student._make, rows), key=lambda s: (s.cohort.casefold(), s.name.casefold()))
    if cohort is not None and not found:
        raise NotFoundError(f"There is no class {cohort!r}.")
    return found


def classes(log: Log) -> dict[str, tuple[int, int]]:
    """By class: how many students it has, and how many of them have finished an assessment."""
    rows = log.db.execute(
        "SELECT cohort, count(*), sum(EXISTS (SELECT 1 FROM assessments "
        f"WHERE assessments.student = students.id AND stopped IS NOT NULL AND {IS_ASKED})) "
        f"FROM {_SERVED} GROUP BY cohort ORDER BY cohort COLLATE NOCASE"
    )
    return {cohort: (students, assessed) for cohort, students, assessed in rows}


def rename(log: Log, id: int, name: str, cohort: str) -> None:
    """Mend a name, or move a student to another class."""
    name, cohort = tidy_name(name), tidy_name(cohort, "The name of a class")
    with log.writing():
        own = student(log, id)
        sql = "SELECT 1 FROM students WHERE name = ? AND cohort = ? AND id != ?"
        if own.outside_id is None and log.value(sql, name, cohort, id):
            raise KstError(f"The class {cohort!r} already has a student named {name!r}.")
        sql = "UPDATE OR IGNORE students SET name = ?, cohort = ? WHERE id = ?"
        if not log.db.execute(sql, [name, cohort, id]).rowcount:
            raise KstError(f"The class {cohort!r} already has a student with this one's id.")


def grade_of(log: Log, cohort: str) -> str | None:
    """The grade that the teacher stated for a class."""
    grade: str | None = log.value("SELECT grade FROM cohorts WHERE name = ?", cohort)
    return grade


def set_grade(log: Log, cohort: str, grade: str | None) -> None:
    with log.writing():
        log.db.execute(
            "INSERT INTO cohorts (name, grade) VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET grade = excluded.grade",
            [cohort, grade],
        )


def set_due(log: Log, id: int, kind: Kind | None) -> None:
    with log.writing():
        log.db.execute(
            "INSERT INTO enrolments (student, due) VALUES (?, ?) "
            "ON CONFLICT (student) DO UPDATE SET due = excluded.due",
            [id, kind],
        )
