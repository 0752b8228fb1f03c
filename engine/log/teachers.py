"""Teachers, and the classes that they teach."""

from typing import NamedTuple

from engine.log import cohorts
from engine.log.errors import NotFoundError
from engine.log.roster import alphabetical, tidy_name
from engine.log.store import Log


class Teacher(NamedTuple):
    id: int
    name: str
    outside_id: str | None  # what an LMS calls the teacher
    is_invited: bool  # and has not joined since


_TEACHERS = (
    "SELECT id, name, outside_id, EXISTS (SELECT 1 FROM teacher_keys "
    "WHERE teacher = teachers.id AND kind = 'invitation') FROM teachers"
)


def add(log: Log, name: str, outside_id: str | None = None) -> int:
    """The id of a new teacher, or of the one who has this outside id."""
    name = tidy_name(name)
    with log.writing():
        if outside_id is None:
            return log.insert("teachers", name=name)
        return log.find_or_insert("teachers", {"outside_id": outside_id}, name=name)


def teacher(log: Log, id: int) -> Teacher:
    if row := log.db.execute(f"{_TEACHERS} WHERE id = ?", [id]).fetchone():
        return Teacher(*row)
    raise NotFoundError(f"There is no teacher {id}.")


def teachers(log: Log, cohort: str | None = None) -> list[Teacher]:
    """Those of one class, or all, by name."""
    where = "WHERE ?1 IS NULL OR id IN (SELECT teacher FROM teaching WHERE cohort = ?1)"
    rows = log.db.execute(f"{_TEACHERS} {where}", [cohort])
    return sorted(map(Teacher._make, rows), key=lambda own: alphabetical(own.name))


def remove(log: Log, id: int) -> None:
    """Their secret, sessions and API keys end. Their classes stay, for the administrator."""
    with log.writing():
        log.db.execute("DELETE FROM teachers WHERE id = ?", [teacher(log, id).id])


def classes_of(log: Log, id: int) -> frozenset[str]:
    rows = log.db.execute("SELECT cohort FROM teaching WHERE teacher = ?", [id])
    return frozenset(name for (name,) in rows)


def share(log: Log, cohort: str, id: int) -> None:
    with log.writing():
        cohorts.add(log, cohort)
        sql = "INSERT OR IGNORE INTO teaching VALUES (?, ?)"
        log.db.execute(sql, [teacher(log, id).id, cohort])


def unshare(log: Log, cohort: str, id: int) -> None:
    with log.writing():
        log.db.execute("DELETE FROM teaching WHERE teacher = ? AND cohort = ?", [id, cohort])
