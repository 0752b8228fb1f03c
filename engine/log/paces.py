"""Each class's fitted pace, kept so that a student's page need not wait for a fit."""

import json
from typing import Any

from engine.log.store import Log, as_json

_THEIRS = "student IN (SELECT student FROM members WHERE cohort = :cohort)"


def work_done(log: Log, cohort: str) -> tuple[str, int]:
    """A stamp of the class's finished assessments, and the number of its walks and practice."""
    assessed, ids, practiced = log.db.execute(
        "SELECT count(*), total(id), (SELECT count(*) FROM walks WHERE outcome IS NOT NULL AND "
        f"assessment IN (SELECT id FROM assessments WHERE {_THEIRS})) "
        f"+ (SELECT count(*) FROM practice WHERE {_THEIRS}) "
        f"FROM assessments WHERE stopped IS NOT NULL AND {_THEIRS}",
        {"cohort": cohort},
    ).fetchone()
    return f"{assessed}/{ids}", practiced


def load(log: Log, cohort: str) -> Any:
    return json.loads(log.value("SELECT pace FROM cohorts WHERE name = ?", cohort) or "null")


def save(log: Log, cohort: str, pace: Any) -> None:
    with log.writing():
        log.db.execute("UPDATE cohorts SET pace = ? WHERE name = ?", [as_json(pace), cohort])
