"""A copy of a log that is whole, even while a server writes to it."""

import os
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.log.database import copy_into, explaining
from kst.errors import KstError
from kst.files import PathLike


def backup(db: PathLike, copy: PathLike) -> Path:
    """Copy a log as it is at one moment, into one new file that only its owner can read.

    A server may go on writing meanwhile. The copy gets its name only once it is whole and on disk.

    Parameters
    ----------
    db : str or path
    copy : str or path
        A file that does not exist yet, or a folder, where it is named for the log and the time.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> import tempfile
    >>> import engine, kst
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = engine.simulate(kst.Structure.from_prerequisites([("a", "b")]), 3, f"{folder}/a.db")
    ...     len(engine.read_log(engine.backup(f"{folder}/a.db", f"{folder}/b.db")))
    3
    """
    source, target = Path(db), Path(copy)
    if target.is_dir():
        target /= f"{source.stem}-{datetime.now(UTC):%Y-%m-%dT%H%M%S}.db"
    # SQLite would take a stray write-ahead file of that name for the copy's own.
    if taken := [own for own in (target, Path(f"{target}-wal")) if own.exists()]:
        raise KstError(f"{taken[0]} exists, and a backup replaces nothing. Give another name.")
    if not target.parent.is_dir():
        raise KstError(f"{target}: there is no folder {target.parent}.")
    with TemporaryDirectory(dir=target.parent) as folder, explaining(target):
        (draft := Path(folder, "copy.db")).touch(0o600)
        copy_into(source, draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        return draft.rename(target)
