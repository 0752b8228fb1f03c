"""Sessions that a launch from a learning management system began. The log holds only digests."""

import secrets
from typing import NamedTuple

from engine.log import access, lms_platforms
from engine.log.links import tidy_code
from engine.log.lms_platforms import Platform
from engine.log.store import Log, digest_of


class StudentSession(NamedTuple):
    student: int
    platform: Platform
    area: str | None  # of the activity
    has_ended: bool


def begin_student(log: Log, student: int, platform: int, activity: int) -> str:
    """A code that opens the student's pages for some hours. Their printed link stays as it is."""
    code, now = tidy_code(secrets.token_hex(16)), log.clock()
    log.db.execute("DELETE FROM lms_sessions WHERE student = ? AND expires < ?", [student, now])
    row = {"student": student, "platform": platform, "activity": activity}
    log.insert("lms_sessions", digest=digest_of(code), expires=now + access.SESSION_SECONDS, **row)
    return code


def of_student(log: Log, code: str) -> StudentSession | None:
    row = log.db.execute(
        "SELECT student, lms_sessions.platform, area, expires <= ? FROM lms_sessions "
        "JOIN lms_activities ON id = activity WHERE digest = ?",
        [log.clock(), digest_of(tidy_code(code))],
    ).fetchone()
    return StudentSession(row[0], lms_platforms.platform(log, row[1]), *row[2:]) if row else None


def begin_teacher(log: Log, teacher: int, platform: int) -> str:
    """The session begins with its platform's id, which is of use once it has ended."""
    with log.writing():
        session = f"{platform}.{(issued := access.new_session(log, teacher))}"
        sql = "UPDATE teacher_keys SET digest = ?, platform = ? WHERE digest = ?"
        log.db.execute(sql, [digest_of(session), platform, digest_of(issued)])
    return session


def platform_named_in(log: Log, session: str) -> Platform | None:
    """The one that launched a teacher's session, if the session is real."""
    id, dot, _ = session.partition(".")
    return next((p for p in lms_platforms.platforms(log) if str(p.id) == id), None) if dot else None
