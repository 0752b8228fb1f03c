"""Classes that stand for a course in a learning management system: who is in them, and links."""

import re
from collections.abc import Collection
from typing import NamedTuple

from engine.log import cohorts, lms_grades, roster, teachers
from engine.log.access import SESSION_SECONDS
from engine.log.errors import NotFoundError
from engine.log.store import Log, digest_of


class LinkedClass(NamedTuple):
    cohort: str
    course: int
    platform: int | None  # that launched it last; None once that is no longer registered
    roster_url: str | None
    roster_asked: float | None
    roster_problem: str | None


class Activity(NamedTuple):
    """A link in the LMS's course."""

    id: int
    cohort: str
    title: str
    kind: str
    area: str | None
    line_item: str | None


_CLASSES = f"SELECT {', '.join(LinkedClass._fields)} FROM lms_classes JOIN cohorts ON name = cohort"
_ACTIVITIES = f"SELECT {', '.join(Activity._fields)} FROM lms_activities"
_KNOWN = "SELECT student, name FROM lms_students WHERE realm = ? AND sub = ? AND course = ?"


def of_context(log: Log, context: str) -> list[LinkedClass]:
    """The classes of one course in the LMS: one for each of our courses that it links to."""
    rows = log.db.execute(f"{_CLASSES} WHERE context = ? ORDER BY course", [context])
    return list(map(LinkedClass._make, rows))


def named(log: Log, cohort: str) -> LinkedClass | None:
    row = log.db.execute(f"{_CLASSES} WHERE cohort = ?", [cohort]).fetchone()
    return LinkedClass(*row) if row else None


def require(log: Log, cohort: str) -> LinkedClass:
    if linked := named(log, cohort):
        return linked
    raise NotFoundError("This class does not come from an LMS.")


def find_or_add(log: Log, context: str, course: int, title: str) -> str:
    """The name of the class. A new one never takes over a class that has the same title."""
    for own in of_context(log, context):
        if own.course == course:
            return own.cohort
    name = cohorts.free_name(log, roster.tidy_name(title))
    cohorts.add(log, name, course, f"lms:{context}:{course}")
    log.insert("lms_classes", cohort=name, context=context)
    return name


def note_launch(log: Log, cohort: str, platform: int, roster_url: str | None) -> None:
    """A launch without a roster's address leaves the one that is known."""
    log.db.execute(
        "UPDATE lms_classes SET platform = ?1, roster_url = ?2 "
        "WHERE cohort = ?3 AND (?2 IS NOT NULL OR roster_url IS NULL)",
        [platform, roster_url, cohort],
    )


def note_roster(log: Log, cohort: str, problem: str | None) -> None:
    sql = "UPDATE lms_classes SET roster_asked = ?, roster_problem = ? WHERE cohort = ?"
    log.db.execute(sql, [log.clock(), problem, cohort])


def person_id(realm: str, sub: str) -> str:
    return digest_of(f"{realm}\n{sub}")


def enrol(log: Log, linked: LinkedClass, realm: str, sub: str, name: str) -> int:
    """The student who is this user of the LMS. `name` is empty where the LMS gives none.

    Only this table decides who that is, and no id that a teacher or a program could type.
    """
    if known := log.db.execute(_KNOWN, [realm, sub, linked.course]).fetchone():
        student: int = known[0]
        roster.join(log, student, linked.cohort)
        if name and _words(name) != _words(known[1]):
            roster.rename(log, student, name)
            log.db.execute("UPDATE lms_students SET name = ? WHERE student = ?", [name, student])
    else:
        short = person_id(realm, sub)[:12]
        shown, label = name or f"Student {short[:6]}", f"lms-{short}"
        others = roster.with_outside_id(log, label)
        is_taken = any(linked.cohort in roster.classes_of(log, id) for id in others)
        student = roster.add(log, shown, linked.cohort, None if is_taken else label)
        row = {"realm": realm, "sub": sub, "course": linked.course, "name": name}
        log.insert("lms_students", student=student, **row)
    sql = "DELETE FROM lms_leavers WHERE student = ? AND cohort = ?"
    if log.db.execute(sql, [student, linked.cohort]).rowcount:
        # Moodle deletes the grades of whoever is unenrolled.
        for activity in activities(log, linked.cohort):
            lms_grades.owe_all(log, activity.id, student)
    return student


def _words(name: str) -> list[str]:
    """Moodle may say "Lee, Ann" in a launch and "Ann Lee" in the roster. That is no new name."""
    return sorted(re.findall(r"[^\s,]+", name))


def withdraw_if_idle(log: Log, linked: LinkedClass, realm: str, sub: str) -> None:
    """Take a user off a class's students, unless they have worked in it."""
    student = log.value(_KNOWN, realm, sub, linked.course)
    if linked.cohort not in (classes := roster.classes_of(log, student) if student else []):
        return
    has_worked = log.value(
        "SELECT 1 FROM assessments WHERE student = ?1 "
        "UNION SELECT 1 FROM practice WHERE student = ?1",
        student,
    )
    if len(classes) == 1 and not has_worked:
        log.db.execute("DELETE FROM students WHERE id = ?", [student])
    elif len(classes) > 1 and not (
        has_worked and lms_grades.has_opened(log, student, linked.cohort)
    ):
        roster.leave(log, student, linked.cohort)


def note_leavers(log: Log, cohort: str, present: Collection[int]) -> None:
    sql = "SELECT student FROM members JOIN lms_students USING (student) WHERE cohort = ?"
    absent = [(id, cohort) for (id,) in log.db.execute(sql, [cohort]) if id not in present]
    log.db.conn.executemany("INSERT OR IGNORE INTO lms_leavers VALUES (?, ?)", absent)


def leavers(log: Log, cohort: str) -> list[roster.Student]:
    rows = log.db.execute("SELECT student FROM lms_leavers WHERE cohort = ?", [cohort])
    ids = {id for (id,) in rows}
    return [own for own in roster.students(log, cohort) if own.id in ids] if ids else []


def confirm_teacher(log: Log, cohort: str, teacher: int, is_listed: bool = False) -> None:
    """The LMS says that this is a teacher of the class: in a launch, or else in its roster."""
    teachers.share(log, cohort, teacher)
    log.db.execute(
        "INSERT INTO lms_teachers VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET confirmed = excluded.confirmed, is_listed = is_listed OR excluded.is_listed",
        [cohort, teacher, log.clock(), is_listed],
    )


def teachers_of(log: Log, cohort: str) -> dict[str, tuple[int, bool]]:
    """By outside id: the teacher's id, and whether the last roster had them as a teacher."""
    rows = log.db.execute(
        "SELECT outside_id, id, is_listed FROM lms_teachers JOIN teachers ON id = teacher "
        "WHERE cohort = ?",
        [cohort],
    )
    return {outside_id: (id, bool(is_listed)) for outside_id, id, is_listed in rows}


def dismiss_teacher(log: Log, cohort: str, teacher: int) -> None:
    teachers.unshare(log, cohort, teacher)
    log.db.execute("DELETE FROM lms_teachers WHERE cohort = ? AND teacher = ?", [cohort, teacher])


def unconfirmed_teachers(log: Log) -> list[tuple[str, int]]:
    """Classes, and teachers of whom the LMS has said nothing for as long as a session lasts."""
    sql = "SELECT cohort, teacher FROM lms_teachers WHERE confirmed < ?"
    return list(log.db.execute(sql, [log.clock() - SESSION_SECONDS]))


def suspend_unconfirmed(log: Log) -> None:
    """Not every LMS tells when a role is taken away. A launch gives the class back."""
    for cohort, teacher in unconfirmed_teachers(log):
        teachers.unshare(log, cohort, teacher)
        sql = "UPDATE lms_teachers SET confirmed = NULL WHERE cohort = ? AND teacher = ?"
        log.db.execute(sql, [cohort, teacher])


def activities(log: Log, cohort: str) -> list[Activity]:
    rows = log.db.execute(f"{_ACTIVITIES} WHERE cohort = ? ORDER BY id", [cohort])
    return list(map(Activity._make, rows))


def activity_of(log: Log, cohort: str, link: str) -> Activity | None:
    row = log.db.execute(f"{_ACTIVITIES} WHERE cohort = ? AND link = ?", [cohort, link]).fetchone()
    return Activity(*row) if row else None


def save_activity(log: Log, own: Activity, platform: int, link: str) -> int:
    """Add the link or bring it up to date, and give its id. It keeps a column that it had."""
    old = activity_of(log, own.cohort, link)
    line_item = own.line_item or (old.line_item if old else None)
    id: int = log.value(
        "INSERT INTO lms_activities (cohort, link, platform, title, kind, area, line_item) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE "
        "SET (platform, title, kind, area, line_item) = (?3, ?4, ?5, ?6, ?7) RETURNING id",
        *(own.cohort, link, platform, own.title, own.kind, own.area, line_item),
    )
    if old and (old.kind, old.area, old.line_item) != (own.kind, own.area, line_item):
        lms_grades.owe_all(log, id)
    if line_item and not (old and old.line_item == line_item):
        # A link that now leads to another course must not go on sending the old one's grades.
        sql = "SELECT cohort, id FROM lms_activities WHERE line_item = ? AND id != ?"
        for other in log.db.execute(sql, [line_item, id]).fetchall():
            stop_grading(log, *other)
    return id


def stop_grading(log: Log, cohort: str, activity: int) -> None:
    """Until the link is opened again, when all of its grades are sent."""
    with log.writing():
        sql = "UPDATE lms_activities SET line_item = NULL WHERE id = ? AND cohort = ?"
        if not log.db.execute(sql, [activity, cohort]).rowcount:
            raise NotFoundError("This class has no such activity.")
        lms_grades.owe_all(log, activity)


def send_grades_again(log: Log, cohort: str, activity: int) -> None:
    """Also those that the LMS once took."""
    with log.writing():
        if activity not in [own.id for own in activities(log, cohort)]:
            raise NotFoundError("This class has no such activity.")
        lms_grades.owe_all(log, activity)
