"""Erasing students, so that nothing of them is left in the log's files.

Deleting is quick. Rewriting the file is slow and needs room, so the log notes that it is owed.
"""

from collections.abc import Iterable

from engine.log import roster
from engine.log.database import explaining
from engine.log.store import Log


def delete(log: Log, students: Iterable[int], cohort: str | None = None) -> None:
    """Delete students, and their class if it is given. Every table that refers to them cascades."""
    with log.writing():
        for id in students:
            log.db.execute("DELETE FROM students WHERE id = ?", [roster.student(log, id).id])
        log.db.execute("DELETE FROM cohorts WHERE name = ?", [cohort])
        log.insert("unfinished_erasures", is_rewritten=False)


def is_unfinished(log: Log) -> bool:
    return bool(log.value("SELECT 1 FROM unfinished_erasures"))


def finish(log: Log) -> bool:
    """Rewrite the file, and empty the write-ahead file, which holds old pages.

    False if another program is reading the log just now: then call it again later.
    """
    if (last := log.value("SELECT max(id) FROM unfinished_erasures")) is None:
        return True
    with explaining(log.path):
        if log.value("SELECT 1 FROM unfinished_erasures WHERE NOT is_rewritten"):
            try:
                log.db.vacuum()  # rows that once moved between pages may have left copies behind
            finally:  # the deleted rows are zeroed at least, and a failed copy's room is freed
                log.gather()
            with log.writing():
                sql = "UPDATE unfinished_erasures SET is_rewritten = 1 WHERE id <= ?"
                log.db.execute(sql, [last])
        if not log.gather():
            return False
    with log.writing():
        log.db.execute("DELETE FROM unfinished_erasures WHERE id <= ?", [last])
    return True
