"""What a form hands to the page that it leads to, such as what was typed and why it was refused.

It may hold names and codes, so the log has it encrypted, and only the page's address has the key.
"""

import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from engine.log.store import Log, digest_of

_SECONDS = 3600
_KEPT = 5_000


def put(log: Log, path: str, values: dict[str, Any]) -> str:
    """Gives the key."""
    key = Fernet.generate_key().decode()
    content = Fernet(key).encrypt_at_time(json.dumps(values).encode(), int(log.clock()))
    with log.writing():
        id = log.insert("carried", digest=digest_of(f"{path} {key}"), content=content)
        log.db.execute("DELETE FROM carried WHERE id <= ?", [id - _KEPT])
    return key


def drop(log: Log, path: str, key: str) -> None:
    with log.writing():
        log.db.execute("DELETE FROM carried WHERE digest = ?", [digest_of(f"{path} {key}")])


def get(log: Log, path: str, key: str) -> dict[str, Any]:
    """Empty for a key that is old, unknown, or another page's."""
    content = log.value("SELECT content FROM carried WHERE digest = ?", digest_of(f"{path} {key}"))
    if content is None:
        return {}
    try:
        return dict(json.loads(Fernet(key).decrypt_at_time(content, _SECONDS, int(log.clock()))))
    except InvalidToken:
        return {}
