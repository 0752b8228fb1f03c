"""Registered learning management systems, and the secrets that last for one launch or step."""

import json
import secrets
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from engine.log.errors import NotFoundError
from engine.log.store import Log, as_json, digest_of
from kst.errors import KstError

TicketKind = Literal["registration", "choice", "entry"]

_MOST_REFUSED = 20  # deployments that are remembered for a platform


class Platform(NamedTuple):
    """One registration."""

    name: str
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    audience: str  # of requests for a token
    sites: tuple[str, ...]  # all that may be called, or frame a page
    realm: str  # the same for all registrations of one LMS
    id: int = 0  # until it is saved


class Ticket(NamedTuple):
    platform: Platform | None
    content: dict[str, Any]
    is_good: bool  # neither used nor expired


def _platforms(log: Log, where: str, *parameters: object) -> list[Platform]:
    sql = f"SELECT {', '.join(Platform._fields)} FROM lms_platforms WHERE {where} ORDER BY id"
    rows = log.db.execute(sql, parameters)
    return [Platform._make([*row[:7], tuple(row[7].split()), *row[8:]]) for row in rows]


def platforms(log: Log, issuer: str | None = None) -> list[Platform]:
    return _platforms(log, "issuer = ifnull(?, issuer)", issuer)


def platform(log: Log, id: int) -> Platform:
    if found := _platforms(log, "id = ?", id):
        return found[0]
    raise NotFoundError("This LMS is not registered here, or no longer.")


def save(log: Log, own: Platform, deployments: Iterable[str]) -> int:
    """Add a registration, or change the one with its id, whose users stay who they are."""
    row: dict[str, Any] = own._asdict() | {"sites": " ".join(own.sites)}
    with log.writing():
        if any(o.client_id == own.client_id and o.id != own.id for o in platforms(log, own.issuer)):
            raise KstError("This issuer is registered with this client id already.")
        if id := row.pop("id"):
            row["realm"] = platform(log, id).realm
            columns = ", ".join(f"{column} = ?" for column in row)
            sql = f"UPDATE lms_platforms SET {columns}, paused_until = 0 WHERE id = ?"
            log.db.execute(sql, [*row.values(), id])
            log.db.execute("DELETE FROM lms_deployments WHERE platform = ?", [id])
        else:
            id = log.insert("lms_platforms", **row)
        for deployment in deployments:
            accept_deployment(log, id, deployment)
    return int(id)


def add_or_renew(log: Log, own: Platform, new_deployments: Iterable[str]) -> None:
    """An LMS may register again under its client id. What was added here by hand stays."""
    with log.writing():
        for old in platforms(log, own.issuer):
            if (old.client_id, old.realm) == (own.client_id, own.realm):
                own = own._replace(id=old.id, sites=tuple(dict.fromkeys(old.sites + own.sites)))
        save(log, own, [*deployments(log, own.id), *new_deployments])


def remove(log: Log, id: int) -> None:
    """Its sessions end. Classes and work stay, and owed grades wait for a new registration."""
    with log.writing():
        log.db.execute("DELETE FROM lms_platforms WHERE id = ?", [platform(log, id).id])


def deployments(log: Log, id: int, accepted: bool = True) -> list[str]:
    """A platform's accepted ones, or those from which a launch was refused."""
    sql = "SELECT deployment FROM lms_deployments WHERE platform = ? AND is_accepted = ?"
    return [deployment for (deployment,) in log.db.execute(sql, [id, accepted])]


def accept_deployment(log: Log, id: int, deployment: str) -> None:
    with log.writing():
        sql = "REPLACE INTO lms_deployments VALUES (?, ?, 1)"
        log.db.execute(sql, [platform(log, id).id, deployment])


def note_refused(log: Log, id: int, deployment: str) -> None:
    """So that the administrator can accept it."""
    with log.writing():
        if len(deployments(log, id, accepted=False)) < _MOST_REFUSED:
            sql = "INSERT OR IGNORE INTO lms_deployments VALUES (?, ?, 0)"
            log.db.execute(sql, [id, deployment])


def is_used(log: Log, nonce: str) -> bool:
    return bool(log.value("SELECT 1 FROM lms_nonces WHERE nonce = ?", nonce))


def use_nonce(log: Log, nonce: str, expires: float) -> None:
    with log.writing():
        log.db.execute("DELETE FROM lms_nonces WHERE expires < ?", [log.clock()])
        log.insert("lms_nonces", nonce=nonce, expires=expires)


def issue_ticket(
    log: Log, kind: TicketKind, platform: int | None, content: dict[str, Any], seconds: float
) -> str:
    code, now = secrets.token_hex(20), log.clock()
    with log.writing():
        # For a day it is still known, so that a page in a frame can say that it has run out.
        log.db.execute("DELETE FROM lms_tickets WHERE expires < ?", [now - 86_400])
        row = {"platform": platform, "content": as_json(content), "expires": now + seconds}
        log.insert("lms_tickets", digest=digest_of(code), kind=kind, **row)
    return code


def ticket(log: Log, kind: TicketKind, code: str) -> Ticket | None:
    sql = "SELECT platform, content, expires FROM lms_tickets WHERE digest = ? AND kind = ?"
    if row := log.db.execute(sql, [digest_of(code), kind]).fetchone():
        return Ticket(row[0] and platform(log, row[0]), json.loads(row[1]), row[2] > log.clock())
    return None


def use_ticket(log: Log, code: str) -> None:
    with log.writing():
        sql = "UPDATE lms_tickets SET expires = ?1 - 3600 WHERE digest = ?2 AND expires > ?1"
        if not log.db.execute(sql, [log.clock(), digest_of(code)]).rowcount:
            raise NotFoundError("This address was used already.")
