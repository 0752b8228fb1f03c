"""Opening the SQLite file: never a foreign one, always at this version's schema."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from engine.log.errors import StorageError
from engine.log.migration import APPLICATION_ID, VERSION, migrate
from kst.errors import KstError

_WAIT_SECONDS = 20

_CAUSES = {
    "SQLITE_BUSY": "Another program has locked the log. Close it and try again.",
    "SQLITE_FULL": "The disk is full. What was logged before is whole; free some space and repeat.",
    "SQLITE_IOERR": "The disk refused to read or write; it may be full. What was logged is whole.",
    "SQLITE_READONLY": "The log, or its folder, may not be written to. Work on a copy.",
    "SQLITE_CANTOPEN": "The log cannot be opened. Does its folder exist, and may you write to it?",
    "SQLITE_CORRUPT": "The log is damaged. Restore it from a backup.",
    "SQLITE_NOTADB": "This is not a kst log, and it was left as it is.",
}


def explained(error: BaseException | None, path: Path) -> StorageError | None:
    """A message for those of SQLite's errors that a user can mend."""
    name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    return StorageError(f"{path}: {_CAUSES[name]}") if name in _CAUSES else None


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise explained(error, path) or error from None


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """All or nothing. The lock is taken at once, so that what is read inside stays true."""
    if db.conn.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db.conn:
        yield


def connect(path: Path, create: bool) -> Database:
    """A new log can be read by its owner alone, and SQLite gives the files beside it its mode."""
    file = path.resolve()
    if not file.exists():
        if not create:
            raise KstError(f"{path}: There is no such log.")
        with suppress(OSError):  # another process was first, or else SQLite says what is wrong
            file.touch(0o600, exist_ok=False)
    # Only SQLite may open the file: closing it any other way drops this process's locks on it.
    # WAL mode needs files beside the log, so one in a read-only folder is opened as it stands.
    is_frozen = (
        file.exists() and not os.access(file.parent, os.W_OK) and not Path(f"{file}-wal").exists()
    )
    db = _open(file.as_uri() + ("?immutable=1" if is_frozen else ""))
    try:
        found = _version(db, path, create)
        if 0 < found < VERSION and (is_frozen or not os.access(file, os.W_OK)):
            with closing(db.conn) as original:
                db = _open("")  # a temporary file, which SQLite deletes
                original.backup(db.conn)
            _upgrade(db, path, create)
            db.execute("PRAGMA query_only = ON")  # what was written to the copy would be lost
        elif found < VERSION:
            db.enable_wal()
            _upgrade(db, path, create)
        db.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        db.close()
        raise
    return db


def keep_private(path: Path) -> None:
    """Let only its owner read a log and the files beside it."""
    for suffix in "", "-wal", "-shm":
        file = Path(f"{path.resolve()}{suffix}")
        with suppress(FileNotFoundError, PermissionError):  # only its owner may decide
            file.chmod(file.stat().st_mode & 0o700)


def _open(address: str) -> Database:
    connection = sqlite3.connect(address, timeout=_WAIT_SECONDS, check_same_thread=False, uri=True)
    return Database(connection, execute_plugins=False)


def _upgrade(db: Database, path: Path, create: bool) -> None:
    db.execute("PRAGMA foreign_keys = OFF")
    with transaction(db):
        migrate(db, _version(db, path, create))  # another process may have been first


def _version(db: Database, path: Path, create: bool) -> int:
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    is_blank = not (application or version or tables)
    if application != APPLICATION_ID and not (is_blank and create):
        raise KstError(f"{path}: {_CAUSES['SQLITE_NOTADB']}")
    if version > VERSION:
        raise KstError(f"{path}: The log has version {version}. Upgrade kst-engine to open it.")
    return int(version)
