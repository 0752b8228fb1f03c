"""Teachers' secrets, invitations and signed-in browsers, and API keys. The log holds only digests.

All are long and random, so a plain SHA-256 is as hard to invert as they are to guess.
"""

import secrets
from collections.abc import Collection
from typing import Literal, NamedTuple

from engine.log import cohorts, teachers
from engine.log.errors import NotFoundError
from engine.log.roster import tidy_name
from engine.log.store import Log, digest_of

SESSION_SECONDS = 12 * 3600
INVITATION_DAYS = 7

_Kind = Literal["secret", "session", "invitation"]


class Actor(NamedTuple):
    """Who asks: the administrator or a teacher, in person or through an API key."""

    teacher: int | None = None  # None for the administrator
    cohorts: frozenset[str] | None = None  # those that may be seen; None for all
    is_key: bool = False
    is_limited: bool = False  # to the classes that it has, so that it may add none

    def sees(self, cohort: str) -> bool:
        return self.cohorts is None or cohort in self.cohorts

    @property
    def is_administrator(self) -> bool:
        return self.teacher is None and not self.is_key


class ApiKey(NamedTuple):
    id: int
    name: str
    owner: str | None  # the teacher's name; None for the administrator
    cohorts: list[str] | None  # None unless it is limited
    created: str


def _actor(log: Log, teacher: int | None) -> Actor:
    return Actor(teacher, None if teacher is None else teachers.classes_of(log, teacher))


def _issue(log: Log, kind: _Kind, teacher: int | None, seconds: float | None = None) -> str:
    secret, now = secrets.token_hex(20), log.clock()
    with log.writing():
        log.db.execute("DELETE FROM teacher_keys WHERE kind = 'session' AND expires < ?", [now])
        row = {"kind": kind, "teacher": teacher, "expires": seconds and now + seconds}
        log.insert("teacher_keys", digest=digest_of(secret), **row)
    return secret


def _holder(log: Log, kind: _Kind, secret: str) -> Actor | None:
    sql = (
        "SELECT teacher FROM teacher_keys WHERE digest = ? AND kind = ? AND ifnull(expires > ?, 1)"
    )
    row = log.db.execute(sql, [digest_of(secret.strip()), kind, log.clock()]).fetchone()
    return _actor(log, row[0]) if row else None


def has_secret(log: Log) -> bool:
    return bool(log.value("SELECT 1 FROM teacher_keys WHERE kind = 'secret' AND teacher IS NULL"))


def new_secret(log: Log) -> str:
    """Replace the administrator's secret, and sign every browser out."""
    with log.writing():
        log.db.execute("DELETE FROM teacher_keys WHERE teacher IS NULL OR kind = 'session'")
        return _issue(log, "secret", None)


def invite(log: Log, teacher: int) -> str:
    """The code of an invitation. The teacher's earlier secret, sessions and invitation end."""
    with log.writing():
        id = teachers.teacher(log, teacher).id
        log.db.execute("DELETE FROM teacher_keys WHERE teacher = ?", [id])
        return _issue(log, "invitation", id, INVITATION_DAYS * 86_400)


def is_invitation(log: Log, code: str) -> bool:
    """Whether it can still be accepted."""
    return _holder(log, "invitation", code) is not None


def invited(log: Log, code: str) -> teachers.Teacher:
    if (actor := _holder(log, "invitation", code)) is None or actor.teacher is None:
        raise NotFoundError("This invitation was used, or has run out. Ask for a new one.")
    return teachers.teacher(log, actor.teacher)


def accept(log: Log, code: str) -> str:
    """Use up an invitation, and give the teacher's own secret."""
    with log.writing():
        id = invited(log, code).id
        log.db.execute("DELETE FROM teacher_keys WHERE teacher = ?", [id])
        return _issue(log, "secret", id)


def with_secret(log: Log, secret: str) -> Actor | None:
    return _holder(log, "secret", secret)


def new_session(log: Log, teacher: int | None) -> str:
    return _issue(log, "session", teacher, SESSION_SECONDS)


def with_session(log: Log, session: str) -> Actor | None:
    return _holder(log, "session", session)


def sign_out(log: Log, session: str) -> None:
    with log.writing():
        sql = "DELETE FROM teacher_keys WHERE digest = ? AND kind = 'session'"
        log.db.execute(sql, [digest_of(session)])


def add_key(log: Log, owner: Actor, name: str, limit: Collection[str] | None) -> tuple[int, str]:
    """The id and the text of a new API key, for all of its owner's classes or only some."""
    key, name = secrets.token_hex(20), tidy_name(name, "A key's name")
    with log.writing():
        row = {"teacher": owner.teacher, "is_limited": limit is not None, "created": log.now()}
        id = log.insert("api_keys", digest=digest_of(key), name=name, **row)
        for cohort in set(limit or ()):
            cohorts.add(log, cohort)
            log.insert("key_cohorts", key=id, cohort=cohort)
    return id, key


def _limit_of(log: Log, key: int) -> list[str]:
    rows = log.db.execute("SELECT cohort FROM key_cohorts WHERE key = ?", [key])
    return [name for (name,) in rows]


def with_key(log: Log, key: str) -> Actor | None:
    sql = "SELECT id, teacher, is_limited FROM api_keys WHERE digest = ?"
    if (row := log.db.execute(sql, [digest_of(key.strip())]).fetchone()) is None:
        return None
    id, teacher, is_limited = row
    owner = _actor(log, teacher)
    seen = frozenset(filter(owner.sees, _limit_of(log, id))) if is_limited else owner.cohorts
    return Actor(teacher, seen, True, bool(is_limited))


def keys(log: Log, owner: Actor) -> list[ApiKey]:
    """A teacher's own. The administrator gets everybody's."""
    rows = log.db.execute(
        "SELECT api_keys.id, api_keys.name, teachers.name, is_limited, created FROM api_keys "
        "LEFT JOIN teachers ON teachers.id = teacher WHERE ?1 IS NULL OR teacher = ?1 ORDER BY 1",
        [owner.teacher],
    )
    return [
        ApiKey(id, name, whose, _limit_of(log, id) if is_limited else None, created)
        for id, name, whose, is_limited, created in rows.fetchall()
    ]


def revoke_key(log: Log, owner: Actor, id: int) -> None:
    with log.writing():
        if id not in (key.id for key in keys(log, owner)):
            raise NotFoundError(f"There is no key {id}.")
        log.db.execute("DELETE FROM api_keys WHERE id = ?", [id])
