"""Forms that have been acted on. One that comes again gets the same reply, and does nothing.

A `form` is all that was sent, with a random token in it. A reply may lead to names and codes, so
the log has it encrypted, and only the form gives the key.
"""

import hashlib
import json
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet

from engine.log.access import SESSION_SECONDS
from engine.log.store import Log, digest_of


def _cipher(form: str) -> Fernet:
    return Fernet(urlsafe_b64encode(hashlib.sha256(f"key/{form}".encode()).digest()))


def reply_to(log: Log, form: str) -> dict[str, str] | None:
    """The headers of the first reply, or None for a form that is new."""
    reply = log.value("SELECT reply FROM sent_forms WHERE digest = ?", digest_of(form))
    return reply and dict(json.loads(_cipher(form).decrypt(reply)))


def record(log: Log, form: str, headers: dict[str, str]) -> None:
    """It is kept for as long as the session that the form belongs to can last."""
    reply, now = _cipher(form).encrypt(json.dumps(headers).encode()), log.clock()
    with log.writing():
        log.db.execute("DELETE FROM sent_forms WHERE expires < ?", [now])
        log.insert("sent_forms", digest=digest_of(form), reply=reply, expires=now + SESSION_SECONDS)
