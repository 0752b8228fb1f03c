"""Students' links. The log holds only their digests."""

import re
import secrets
from urllib.parse import unquote

from engine.log.store import Log, digest_of

_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that a child could take for another
_CODE_LENGTH = 20  # 99 bits


def issue_link(log: Log, student: int, renew: bool = True) -> str | None:
    """The code of a new link, which ends the old one. Without `renew`, None if there is one."""
    code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
    with log.writing():
        # An imported student is enrolled by the first link.
        log.db.execute("INSERT OR IGNORE INTO enrolments (student) VALUES (?)", [student])
        changed = log.db.execute(
            "UPDATE enrolments SET link = :link "
            "WHERE student = :student AND (:renew OR link IS NULL)",
            {"link": digest_of(code), "student": student, "renew": renew},
        ).rowcount
    return tidy_code(code) if changed else None


def holders(log: Log, cohort: str) -> set[int]:
    """The students of a class who have a link."""
    sql = "SELECT student FROM members JOIN enrolments USING (student) WHERE cohort = ?"
    return {id for (id,) in log.db.execute(f"{sql} AND link IS NOT NULL", [cohort])}


def tidy_code(typed: str) -> str:
    """A code as links have it, from one as it was typed.

    >>> tidy_code(" K7MQ 2xwp9hfd ")
    'k7mq-2xwp-9hfd'
    """
    return "-".join(re.findall(".{1,4}", re.sub("[^a-z0-9]", "", typed.lower())))


def code_in(pasted: str) -> str:
    """The code in a whole link, in a message, or by itself.

    >>> code_in("Yours: https://school.example/s/k7mq-2xwp-9hfd-3abc-4def/topics?from=mail")
    'k7mq-2xwp-9hfd-3abc-4def'
    """
    text = unquote(pasted).lower()
    found = re.search("/s/([^/?#]+)", text) or re.search("((?:[a-z0-9]{4}-){4}[a-z0-9]{4})", text)
    return tidy_code(tidy_code(found[1] if found else text).replace("-", "")[:_CODE_LENGTH])


def student_of(log: Log, code: str) -> int | None:
    """Whose link this is."""
    digest = digest_of(tidy_code(code).replace("-", ""))
    student: int | None = log.value("SELECT student FROM enrolments WHERE link = ?", digest)
    return student
