"""Who is in which class."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

from icu import Collator, Locale

from engine.log import cohorts
from engine.log.errors import NotFoundError
from engine.log.history import IS_ASKED
from engine.log.store import IS_SIMULATED, Log, as_json
from kst.errors import KstError, TooLargeError, quoted
from kst.files import clean

Kind = Literal["initial", "progress"]

DEFAULT_CLASS = "Students"
LONGEST_NAME = 100
LONGEST_ID = 255
MOST_AT_ONCE = 2_000

_COLLATOR = Collator.createInstance(Locale("und-u-kn"))  # Unicode's own order, numbers by value

# Those who were enrolled, and the real students of imported files.
_SERVED = (
    "LEFT JOIN enrolments ON enrolments.student = students.id "
    "WHERE (enrolments.student IS NOT NULL OR EXISTS (SELECT 1 FROM assessments JOIN runs "
    f"ON runs.id = run WHERE assessments.student = students.id AND NOT {IS_SIMULATED}))"
)
_MEMBERS = f"members JOIN students ON id = members.student {_SERVED}"
_STUDENT = (
    "WITH own AS (SELECT cohort FROM members WHERE student = ?1) "
    "SELECT id, name, cohort, due, outside_id, EXISTS ("
    "SELECT 1 FROM students AS other "
    "WHERE other.cohort IN own AND other.name = students.name AND other.id != ?1 UNION ALL "
    "SELECT 1 FROM memberships JOIN students AS other ON other.id = memberships.student "
    "WHERE memberships.cohort IN own AND other.name = students.name AND other.id != ?1) "
    f"FROM students {_SERVED} AND id = ?1"
)


class Student(NamedTuple):
    id: int
    name: str
    cohort: str  # the class that the student was listed for, or else the first
    due: Kind | None  # the assessment that the student is to begin
    outside_id: str | None = None  # what a caller of the API calls the student
    has_namesake: bool = False  # in the class

    @property
    def label(self) -> str:
        """The name, with an id where that is needed to tell students of a class apart."""
        if not self.has_namesake:
            return self.name
        has_id = self.outside_id not in (None, self.name)
        return f"{self.name} ({self.outside_id if has_id else f'#{self.id}'})"


def tidy_name(name: str, what: str = "A name") -> str:
    """Columns pasted from a spreadsheet become one name.

    >>> tidy_name(" Ada\\tLovelace ")
    'Ada Lovelace'
    """
    name = " ".join(clean(name.strip("\ufeff")).split())
    check_text(name, what, LONGEST_NAME)
    return name


def alphabetical(name: str) -> bytes:
    """A key to sort names by.

    >>> sorted(["Zoe", "Émile", "10A", "9A", "eva"], key=alphabetical)
    ['9A', '10A', 'Émile', 'eva', 'Zoe']
    """
    key: bytes = _COLLATOR.getSortKey(name)
    return key


def class_key(name: str) -> str:
    """The same for two spellings of a class. A space counts only between digits.

    >>> class_key("5 B Room 12") == class_key("5b room12"), class_key("1 12") == class_key("11 2")
    (True, False)
    """
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(clean(name).casefold().split()))


def spelled_like(name: str, cohorts: Collection[str]) -> str | None:
    """Which of some classes a typed name means."""
    key = class_key(name)
    return name if name in cohorts else next((c for c in cohorts if class_key(c) == key), None)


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


def add(log: Log, name: str, cohort: str, outside_id: str | None = None) -> int:
    """The id of a new student, whoever else has the name."""
    with log.writing():
        if outside_id is not None and (id := _find(log, cohort, outside_id)):
            raise KstError(f"{student(log, id).name!r} in {cohort!r} has the id {outside_id!r}.")
        id = log.insert("students", cohort=cohort, name=tidy_name(name), outside_id=outside_id)
        set_due(log, id, "initial")
        return id


def _find(log: Log, cohort: str, outside_id: str | None) -> int | None:
    sql = "SELECT id FROM students WHERE outside_id = ? AND ? IN "
    classes = "(SELECT cohort FROM members WHERE student = students.id)"
    id: int | None = log.value(sql + classes, outside_id, cohort)
    return id


def set_outside_id(log: Log, id: int, outside_id: str) -> None:
    """Unless a classmate has it."""
    with log.writing():
        if not any(_find(log, cohort, outside_id) for cohort in classes_of(log, id)):
            log.db.execute("UPDATE students SET outside_id = ? WHERE id = ?", [outside_id, id])


def enrol_by_id(
    log: Log,
    outside_id: str,
    name: str,
    cohort: str = DEFAULT_CLASS,
    is_kin: Callable[[str], bool] = lambda _: False,
) -> Student:
    """The student with this outside id in a class, who keeps their name if not new.

    One who is in another class for which `is_kin` holds joins this one too, with the same work.
    """
    name, cohort = tidy_name(name), tidy_name(cohort, "The name of a class")
    with log.writing():
        known = {id: classes_of(log, id) for id in with_outside_id(log, outside_id)}
        for id in sorted(known, key=lambda id: cohort not in known[id]):
            if cohort in known[id] or any(map(is_kin, known[id])):
                join(log, id, cohort)
                return student(log, id)._replace(cohort=cohort)
        return _enrolled(log, log.add_student(name, cohort, outside_id))


def with_outside_id(log: Log, outside_id: str) -> list[int]:
    check_text(outside_id, "An id", LONGEST_ID)  # never tidied: another id is another student
    sql = f"SELECT id FROM students {_SERVED} AND outside_id = ?"
    return [id for (id,) in log.db.execute(sql, [outside_id])]


def _enrolled(log: Log, id: int) -> Student:
    log.db.execute("INSERT OR IGNORE INTO enrolments (student, due) VALUES (?, 'initial')", [id])
    return student(log, id)


def student(log: Log, id: int) -> Student:
    if row := log.db.execute(_STUDENT, [id]).fetchone():
        return Student(*row)
    raise NotFoundError(f"There is no student {id}.")


def students(log: Log, cohort: str | None = None) -> list[Student]:
    """Those of one class, or of all, by class and name. One who is in two classes comes twice."""
    sql = f"SELECT id, name, members.cohort, due, outside_id FROM {_MEMBERS}"
    if cohort is None:
        rows = log.db.execute(sql).fetchall()
    else:
        rows = log.db.execute(
            f"{sql} AND members.cohort = ?", [require_class(log, cohort)]
        ).fetchall()
    times = Counter(row[1:3] for row in rows)
    found = (Student._make([*row, times[row[1:3]] > 1]) for row in rows)
    return sorted(found, key=lambda s: (alphabetical(s.cohort), alphabetical(s.name), s.id))


def require_class(log: Log, cohort: str) -> str:
    sql = f"SELECT 1 FROM cohorts WHERE name = ?1 UNION ALL SELECT 1 FROM students {_SERVED}"
    if not log.value(f"{sql} AND cohort = ?1", cohort):
        raise NotFoundError(f"There is no class {cohort!r}.")
    return cohort


def classes(log: Log, among: Collection[str] | None = None) -> dict[str, tuple[int, int]]:
    """By class: how many students it has, and how many of them have finished an assessment."""
    names = [name for (name,) in log.db.execute("SELECT name FROM cohorts")]
    found = {name: (0, 0) for name in names if among is None or name in among}
    wanted = "" if among is None else "AND members.cohort IN (SELECT value FROM json_each(?))"
    rows = log.db.execute(
        "SELECT members.cohort, count(*), sum(EXISTS (SELECT 1 FROM assessments "
        f"WHERE assessments.student = students.id AND stopped IS NOT NULL AND {IS_ASKED})) "
        f"FROM {_MEMBERS} {wanted} GROUP BY 1",
        [] if among is None else [as_json(list(among))],
    )
    found |= {cohort: (students, assessed) for cohort, students, assessed in rows}
    return {name: found[name] for name in sorted(found, key=alphabetical)}


def classes_of(log: Log, id: int) -> list[str]:
    """A student's, with the first of them first."""
    return [
        name for (name,) in log.db.execute("SELECT cohort FROM members WHERE student = ?", [id])
    ]


def join(log: Log, id: int, cohort: str) -> None:
    """Put a student into a further class."""
    with log.writing():
        if cohort in classes_of(log, id):
            return
        if _find(log, cohort, student(log, id).outside_id):
            raise KstError(f"The class {cohort!r} already has a student with this one's id.")
        cohorts.add(log, cohort)
        log.insert("memberships", student=id, cohort=cohort)


def leave(log: Log, id: int, cohort: str) -> None:
    """Take a student out of one of several classes."""
    with log.writing():
        if not (others := [name for name in classes_of(log, id) if name != cohort]):
            raise KstError(
                f"{cohort!r} is the only class of {student(log, id).label}. Move the student to "
                "another class, or erase them on their own page."
            )
        cohorts.add(log, cohort)  # it stays when its last student goes
        sql = "DELETE FROM memberships WHERE student = ? AND cohort IN (?, ?)"
        log.db.execute(sql, [id, cohort, others[0]])
        log.db.execute("UPDATE students SET cohort = ? WHERE id = ?", [others[0], id])


def rename(log: Log, id: int, name: str) -> None:
    with log.writing():
        sql = "UPDATE students SET name = ? WHERE id = ?"
        log.db.execute(sql, [tidy_name(name), student(log, id).id])


def set_due(log: Log, id: int, kind: Kind | None) -> None:
    with log.writing():
        log.db.execute(
            "INSERT INTO enrolments (student, due) VALUES (?, ?) "
            "ON CONFLICT (student) DO UPDATE SET due = excluded.due",
            [id, kind],
        )
