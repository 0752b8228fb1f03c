"""Opening the SQLite file: never a foreign one, always at this version's schema."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from engine.log.errors import LockedError, StorageError
from engine.log.migration import APPLICATION_ID, VERSION, migrate
from kst.errors import KstError

WAIT_SECONDS = 20  # for the lock

_WRITE_AHEAD_BYTES = 4 * 2**20  # beyond which that file is copied into the log

# In WAL mode only FULL syncs at each commit, and macOS flushes the drive only with `fullfsync`.
_SETTINGS = f"""
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 0;
PRAGMA journal_size_limit = {_WRITE_AHEAD_BYTES};
"""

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
    kind = LockedError if name == "SQLITE_BUSY" else StorageError
    return kind(f"{path}: {_CAUSES[name]}") if name in _CAUSES else None


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise explained(error, path) or error from None


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """All or nothing. The lock is taken at once, so that what is read inside stays true."""
    connection = db.conn
    if not connection.in_transaction:
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            yield
        return
    connection.execute("SAVEPOINT part")
    try:
        yield
    except BaseException:
        with suppress(sqlite3.OperationalError):  # SQLite has undone the whole transaction
            connection.execute("ROLLBACK TO part")
            connection.execute("RELEASE part")
        raise
    connection.execute("RELEASE part")


@contextmanager
def patience(db: Database, seconds: float) -> Iterator[None]:
    """Wait only so long for the lock."""
    (usual,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")
    try:
        yield
    finally:
        with suppress(sqlite3.ProgrammingError):  # it was closed meanwhile
            db.execute(f"PRAGMA busy_timeout = {usual}")


def checkpoint_if_due(db: Database, file: Path) -> None:
    """Copy a long write-ahead file into the log, while nobody can commit.

    SQLite's own checkpoints run beside other writers. Before 3.51.3 a commit at that instant can
    corrupt the file (https://sqlite.org/wal.html#walresetbug), so they are turned off.
    """
    with suppress(OSError, sqlite3.OperationalError):  # the next commit tries again
        if os.path.getsize(f"{file}-wal") > _WRITE_AHEAD_BYTES:  # noqa: PTH202 - at each commit
            with transaction(db), closing(sqlite3.connect(file)) as other:
                other.executescript(f"{_SETTINGS} PRAGMA wal_checkpoint(PASSIVE);")


def empty_write_ahead_file(db: Database) -> bool:
    """Then the log's own file has everything. False if another program is in the way."""
    with patience(db, 0.1):
        # Without the lock SQLite checkpoints all the same. The fault above needs a write-ahead
        # file with nothing left to copy, so this gives it a page.
        try:
            db.execute(f"PRAGMA user_version = {VERSION}")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                return False  # else the disk is full, which a checkpoint may mend
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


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
        db.conn.executescript(_SETTINGS)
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


def copy_into(path: Path, empty: Path) -> None:
    """In the format that the log has, so that a copy from before an upgrade can be gone back to."""
    if not path.is_file():
        raise KstError(f"{path}: There is no such log.")
    with closing(_open(path.resolve().as_uri())) as db:
        with explaining(path):
            _version(db, path, create=False)
        # Unlike a copy of the pages, this leaves out whatever erased students left in them.
        db.execute("VACUUM INTO ?", [str(empty)])
    with closing(_open(empty.resolve().as_uri())) as db:
        db.enable_wal()


def keep_private(path: Path) -> None:
    """Let only its owner read a log and the files beside it."""
    for suffix in "", "-wal", "-shm":
        file = Path(f"{path.resolve()}{suffix}")
        with suppress(FileNotFoundError, PermissionError):  # only its owner may decide
            file.chmod(file.stat().st_mode & 0o700)


def _open(address: str) -> Database:
    connection = sqlite3.connect(address, timeout=WAIT_SECONDS, check_same_thread=False, uri=True)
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
