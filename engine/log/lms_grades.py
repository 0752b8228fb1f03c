"""The queue of grades for learning management systems.

Triggers mark a grade as owed, in the transaction of the work. A sender holds a row for a while,
sends what the grade is by then, and settles the row. If it dies, the hold runs out.
"""

from datetime import datetime
from typing import NamedTuple

from engine.log.history import IS_ASKED
from engine.log.states import decode_items
from engine.log.store import Log

_SENDABLE = (
    "lms_grades INDEXED BY lms_grades_owed "
    "CROSS JOIN lms_activities ON lms_activities.id = activity "
    "CROSS JOIN lms_platforms ON lms_platforms.id = platform "
    "WHERE due <= :now AND held_until <= :now AND paused_until <= :now AND line_item IS NOT NULL"
)
_IN_CLASS = "activity IN (SELECT id FROM lms_activities WHERE cohort = ? AND line_item IS NOT NULL)"
_ROW = "(student, activity) = (:student, :activity)"


class Owed(NamedTuple):
    student: int
    activity: int
    since: int
    changes: int
    stamp: float
    failures: int
    score: str | None  # that the LMS is known to have
    delivered: float | None
    kind: str
    area: str | None
    line_item: str
    sub: str
    course: int


class Sat(NamedTuple):
    """The assessment that counts for an activity."""

    can_do: int
    topics: int
    finished: datetime


class Failure(NamedTuple):
    student: int
    name: str
    activity: int
    problem: str
    has_left: bool  # the LMS's course


def begin(log: Log, student: int, activity: int, since: int) -> int:
    """Note that a student has opened an activity. Gives the `since` of the first time."""
    with log.writing():
        log.db.execute(
            "INSERT OR IGNORE INTO lms_grades (student, activity, since, due) "
            "SELECT ?, id, ?, iif(line_item IS NULL, NULL, 0) FROM lms_activities WHERE id = ?",
            [student, since, activity],
        )
        sql = "SELECT since FROM lms_grades WHERE student = ? AND activity = ?"
        return int(log.value(sql, student, activity))


def first_assessment(log: Log, student: int, since: int, full_only: bool) -> Sat | None:
    """The first that a student finished here after the assessment `since`."""
    row = log.db.execute(
        "SELECT run, standings.state, finished FROM assessments JOIN standings ON assessment = id "
        f"WHERE student = ? AND id > ? AND {IS_ASKED} AND (kind = 'initial' OR NOT ?) "
        "ORDER BY id LIMIT 1",
        [student, since, full_only],
    ).fetchone()
    if row is None:
        return None
    run = log.run(row[0])
    return Sat(len(decode_items(run, row[1])), len(run.item_ids), datetime.fromisoformat(row[2]))


def is_full(log: Log, assessment: int) -> bool:
    return bool(log.value("SELECT kind = 'initial' FROM assessments WHERE id = ?", assessment))


def has_opened(log: Log, student: int, cohort: str) -> bool:
    """Any activity of the class."""
    sql = "SELECT 1 FROM lms_grades JOIN lms_activities ON id = activity"
    return bool(log.value(f"{sql} WHERE student = ? AND cohort = ?", student, cohort))


def owe_all(log: Log, activity: int, student: int | None = None) -> None:
    """Where the LMS may lack an activity's grades, or one student's. That takes a column."""
    log.db.execute(
        "UPDATE lms_grades SET changes = changes + 1, score = NULL, failures = 0, problem = NULL, "
        "due = (SELECT 0 FROM lms_activities WHERE id = ?1 AND line_item IS NOT NULL) "
        "WHERE activity = ?1 AND student = ifnull(?2, student)",
        [activity, student],
    )


def platforms_owed(log: Log) -> list[int]:
    """Those to which something can be sent now."""
    rows = log.db.execute(f"SELECT DISTINCT platform FROM {_SENDABLE}", {"now": log.clock()})
    return [id for (id,) in rows]


def owed(log: Log, platform: int, most: int) -> list[Owed]:
    """What can be sent now, with what has never failed first."""
    rows = log.db.execute(
        f"SELECT {', '.join(Owed._fields)} FROM (SELECT * FROM {_SENDABLE} "
        "AND platform = :platform ORDER BY due LIMIT :most) JOIN lms_students USING (student)",
        {"now": log.clock(), "platform": platform, "most": most},
    )
    return list(map(Owed._make, rows))


def hold(log: Log, grade: Owed, seconds: float) -> Owed:
    """Keep other senders off a grade, and give it a timestamp later than all before.

    Moodle compares whole seconds. From now on the LMS may have either score.
    """
    now = log.clock()
    held = grade._replace(stamp=max(now, grade.stamp + 1))
    log.db.execute(
        f"UPDATE lms_grades SET stamp = :stamp, held_until = :until, score = NULL WHERE {_ROW}",
        held._asdict() | {"until": now + seconds},
    )
    return held


def settle(log: Log, grade: Owed, score: str | None) -> None:
    """The LMS has this score. The grade stays owed if the student has worked meanwhile."""
    log.db.execute(
        "UPDATE lms_grades SET held_until = 0, failures = 0, problem = NULL, "
        "due = iif(changes = :changes, NULL, :now), "
        "score = (SELECT :sent FROM lms_activities WHERE (id, line_item) = (activity, :line_item)),"
        " delivered = iif(:sent IS :score, delivered, :now) "
        f"WHERE {_ROW} AND stamp = :stamp",
        grade._asdict() | {"sent": score, "now": log.clock()},
    )


def put_off(log: Log, grade: Owed, problem: str, seconds: float) -> None:
    log.db.execute(
        "UPDATE lms_grades SET held_until = 0, failures = failures + 1, problem = :problem, "
        f"due = :due WHERE {_ROW} AND stamp = :stamp",
        grade._asdict() | {"problem": problem, "due": log.clock() + seconds},
    )


def pause(log: Log, platform: int, seconds: float, problem: str) -> None:
    """No process sends to the platform for this long. Teachers see why grades wait."""
    sql = "UPDATE lms_platforms SET paused_until = max(paused_until, ?) WHERE id = ?"
    log.db.execute(sql, [log.clock() + seconds, platform])
    log.db.execute(
        "UPDATE lms_grades INDEXED BY lms_grades_owed SET problem = ? "
        "WHERE due IS NOT NULL AND problem IS NULL "
        "AND activity IN (SELECT id FROM lms_activities WHERE platform = ?)",
        [problem, platform],
    )


def are_any_held(log: Log) -> bool:
    return bool(log.value("SELECT 1 FROM lms_grades WHERE due IS NOT NULL AND held_until > 0"))


def release_all(log: Log) -> None:
    """At a start, so that what a killed server held does not wait."""
    with log.writing():
        log.db.execute("UPDATE lms_grades SET held_until = 0 WHERE due IS NOT NULL")


def retry(log: Log, cohort: str) -> None:
    """Try a class's owed grades now, or as soon as the LMS allows."""
    with log.writing():
        sql = f"UPDATE lms_grades SET due = 0, failures = 0 WHERE due IS NOT NULL AND {_IN_CLASS}"
        log.db.execute(sql, [cohort])


def failures(log: Log, cohort: str) -> list[Failure]:
    """The grades of a class that are owed and could not be sent."""
    rows = log.db.execute(
        "SELECT student, students.name, activity, ifnull(problem, ?2), EXISTS (SELECT 1 FROM "
        "lms_leavers WHERE (student, cohort) = (lms_grades.student, ?1)) FROM lms_activities "
        "JOIN lms_grades ON activity = lms_activities.id JOIN students ON students.id = student "
        "WHERE lms_activities.cohort = ?1 AND line_item IS NOT NULL AND due IS NOT NULL "
        "AND (problem IS NOT NULL OR platform IS NULL) ORDER BY activity, students.name",
        [cohort, "The LMS is no longer registered here."],
    )
    return list(map(Failure._make, rows))


def counts(log: Log, activity: int) -> tuple[int, int]:
    """How many students have opened it, and how many of them have their grade in the LMS."""
    sql = "SELECT count(*), count(score) FROM lms_grades WHERE activity = ?"
    opened, delivered = log.db.execute(sql, [activity]).fetchone()
    return opened, delivered
