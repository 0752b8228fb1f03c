"""Erasing students, so that nothing of them is left in the log's files."""

from collections.abc import Iterable

from engine.log import roster
from engine.log.database import explaining
from engine.log.store import Log


def erase(log: Log, students: Iterable[int]) -> bool:
    """Delete students, and rewrite the file without them.

    Every table that refers to a student cascades. False if old pages are still to be wiped.
    """
    with log.writing():
        log.db.execute("PRAGMA secure_delete = ON")
        for id in students:
            log.db.execute("DELETE FROM students WHERE id = ?", [roster.student(log, id).id])
        # A later class of the same name must not inherit the grade.
        emptied = "name NOT IN (SELECT cohort FROM students)"
        log.db.execute(f"UPDATE cohorts SET grade = NULL WHERE {emptied}")
        log.db.execute(
            f"DELETE FROM cohorts WHERE {emptied} AND course IS NULL AND outside_id IS NULL "
            "AND name NOT IN (SELECT cohort FROM teaching UNION SELECT cohort FROM memberships)"
        )
    with explaining(log.path):
        log.db.vacuum()  # rows that once moved between pages may have left copies behind
    return wipe_old_pages(log)


def wipe_old_pages(log: Log) -> bool:
    """Empty the write-ahead file, which holds old pages, without waiting for anyone.

    False if another program is reading the log just now: then call it again later.
    """
    patience = log.value("PRAGMA busy_timeout")
    log.db.execute("PRAGMA busy_timeout = 50")
    try:
        return not log.value("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        log.db.execute(f"PRAGMA busy_timeout = {patience}")
