"""The teacher's secret, signed-in browsers and students' links. The log holds only digests.

All are long and random, so a plain SHA-256 is as hard to invert as they are to guess.
"""

import hashlib
import re
import secrets

from engine.log.store import Log, digest_of

SESSION_SECONDS = 12 * 3600

_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that a child could take for another
_CODE_LENGTH = 20  # 99 bits


def has_secret(log: Log) -> bool:
    return bool(log.value("SELECT 1 FROM teacher_keys WHERE expires IS NULL"))


def new_secret(log: Log) -> str:
    """Replace the teacher's secret, and sign every browser out."""
    secret = secrets.token_hex(20)
    with log.writing():
        log.db.execute("DELETE FROM teacher_keys")
        log.insert("teacher_keys", digest=digest_of(secret))
    return secret


def is_secret(log: Log, secret: str) -> bool:
    sql = "SELECT 1 FROM teacher_keys WHERE digest = ? AND expires IS NULL"
    return bool(log.value(sql, digest_of(secret.strip())))


def sign_in(log: Log, secret: str) -> str | None:
    """A session for a browser, if this is the teacher's secret."""
    if not is_secret(log, secret):
        return None
    session = secrets.token_hex(20)
    with log.writing():
        log.db.execute("DELETE FROM teacher_keys WHERE expires < ?", [log.clock()])
        log.insert("teacher_keys", digest=digest_of(session), expires=log.clock() + SESSION_SECONDS)
    return session


def is_signed_in(log: Log, session: str) -> bool:
    sql = "SELECT 1 FROM teacher_keys WHERE digest = ? AND expires > ?"
    return bool(log.value(sql, digest_of(session), log.clock()))


def sign_out(log: Log, session: str) -> None:
    with log.writing():
        sql = "DELETE FROM teacher_keys WHERE digest = ? AND expires IS NOT NULL"
        log.db.execute(sql, [digest_of(session)])


def issue_link(log: Log, student: int, source: str | None = None, renew: bool = True) -> str | None:
    """The code of a new link, which ends the old one. Without `renew`, None if there is one.

    The same secret `source` gives the same code, so a request that comes twice shows one link.
    """
    drawn = hashlib.sha256(f"{source or secrets.token_hex()}/{student}".encode()).digest()
    number, base = int.from_bytes(drawn), len(_LETTERS)
    code = "".join(_LETTERS[number // base**place % base] for place in range(_CODE_LENGTH))
    with log.writing():
        # An imported student is enrolled by the first link.
        log.db.execute("INSERT OR IGNORE INTO enrolments (student) VALUES (?)", [student])
        changed = log.db.execute(
            "UPDATE enrolments SET link = :link "
            "WHERE student = :student AND (:renew OR link IS NULL OR link = :link)",
            {"link": digest_of(code), "student": student, "renew": renew},
        ).rowcount
    return tidy_code(code) if changed else None


def tidy_code(typed: str) -> str:
    """A code as links have it, from one as it was typed.

    >>> tidy_code(" K7MQ 2xwp9hfd ")
    'k7mq-2xwp-9hfd'
    """
    return "-".join(re.findall(".{1,4}", re.sub("[^a-z0-9]", "", typed.lower())))


def student_of(log: Log, code: str) -> int | None:
    """Whose link this is."""
    digest = digest_of(tidy_code(code).replace("-", ""))
    student: int | None = log.value("SELECT student FROM enrolments WHERE link = ?", digest)
    return student
