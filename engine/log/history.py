"""One student's assessments, walks and practice, as plain data."""

from itertools import compress
from typing import Any

from engine.log.states import decode_states
from engine.log.store import QUESTION_NAME, Log, Run
from engine.practice.walk import Outcome

_ANSWER = f"correct, dont_know, given, answered, score, {QUESTION_NAME} AS question"
# Walks that follow no assessment of their own hang from one without questions.
IS_ASKED = (
    "(kind = 'initial' OR stopped IS NULL OR EXISTS (SELECT 1 FROM answers "
    "WHERE assessment = assessments.id))"
)
_FLAGS = "correct", "dont_know", "extra"


def outline(log: Log, student: int) -> list[dict[str, Any]]:
    """The assessments in order. `can_do` is None for one that is unfinished."""
    rows = log.db.query(
        "SELECT kind, started, (SELECT source FROM runs WHERE runs.id = run) AS source, "
        "ifnull((SELECT state FROM standings WHERE assessment = id AND walks = 0), state) "
        "AS state, "
        "(SELECT count(*) FROM answers WHERE assessment = id) AS answers, "
        "(SELECT count(*) FROM walks WHERE assessment = id AND outcome = 'mastered') AS learned "
        f"FROM assessments WHERE student = ? AND {IS_ASKED} ORDER BY id",
        [student],
    )
    return [row | {"can_do": row["state"] and int(row["state"], 16).bit_count()} for row in rows]


def last_assessed(log: Log, student: int) -> dict[str, Any] | None:
    """The facts of the last live assessment that the student has finished."""
    rows = log.db.query(
        "SELECT id AS assessment, kind, stopped, (SELECT count(*) FROM answers "
        "WHERE assessment = id AND NOT extra) AS questions FROM assessments JOIN standings "
        f"ON standings.assessment = id WHERE student = ? AND {IS_ASKED} ORDER BY id DESC LIMIT 1",
        [student],
    )
    return next(iter(list(rows)), None)


def practice_by_item(log: Log, student: int) -> list[dict[str, Any]]:
    """How many `answers` came from elsewhere and how many were `right`, the `last` item first."""
    found: dict[str, dict[str, Any]] = {}
    for run, item, answers, right, last in log.db.execute(
        "SELECT run, item, count(*), sum(correct), max(ifnull(answered, received)) AS last "
        "FROM practice WHERE student = ? GROUP BY run, item ORDER BY last DESC",
        [student],
    ).fetchall():
        name = log.run(run).item_names[item]
        row = found.setdefault(name, {"item": name, "answers": 0, "right": 0, "last": last})
        row["answers"] += answers
        row["right"] += right
    return list(found.values())


def last_answered(log: Log, assessment: int, walk: int | None) -> str | None:
    """When an assessment, or a walk after it, was last worked on. A start counts too."""
    in_walk = "SELECT max(answered) FROM steps WHERE assessment = id AND walk = ?2"
    in_assessment = "SELECT ifnull(max(answered), started) FROM answers WHERE assessment = id"
    sql = f"SELECT iif(?2, ({in_walk}), ({in_assessment})) FROM assessments WHERE id = ?1"
    time: str | None = log.value(sql, assessment, walk)
    return time


def walk_outcome(log: Log, assessment: int, walk: int) -> Outcome | None:
    sql = "SELECT outcome FROM walks WHERE assessment = ? AND walk = ?"
    outcome: Outcome | None = log.value(sql, assessment, walk)
    return outcome


def assessments(log: Log, student: int) -> list[dict[str, Any]]:
    """Each with its result, its answers, and the walks that followed it."""
    columns = "id, run, kind, started, stopped, state, expected_errors"
    sql = f"SELECT {columns} FROM assessments WHERE student = ?"
    return [_assessment(log, row) for row in _rows(log, f"{sql} ORDER BY id", student)]


def practice(log: Log, student: int) -> list[dict[str, Any]]:
    """The answers outside any assessment or walk."""
    sql = (
        f"SELECT run, item, {_ANSWER}, received, outside_id AS id FROM practice "
        "WHERE student = ? ORDER BY practice.id"
    )
    return [_named(row, log.run(row.pop("run"))) for row in _rows(log, sql, student)]


def _assessment(log: Log, row: dict[str, Any]) -> dict[str, Any]:
    run, id, state = log.run(row.pop("run")), row["id"], row["state"]
    if state is not None:
        state = list(compress(run.item_ids, decode_states([state], len(run.item_ids))[0]))
    own = "WHERE assessment = ? ORDER BY 1"
    answers = _rows(log, f"SELECT trial, item, extra, {_ANSWER} FROM answers {own}", id)
    walks = _rows(log, f"SELECT walk, item, outcome FROM walks {own}", id)
    for walk in walks:
        sql = f"SELECT step, {_ANSWER} FROM steps WHERE assessment = ? AND walk = ? ORDER BY step"
        walk["steps"] = _rows(log, sql, id, walk["walk"])
    return row | {
        "course": run.title,
        "state": state,
        "answers": [_named(answer, run) for answer in answers],
        "walks": [_named(walk, run) for walk in walks],
    }


def _rows(log: Log, sql: str, *parameters: int) -> list[dict[str, Any]]:
    return [
        {key: bool(value) if key in _FLAGS else value for key, value in row.items()}
        for row in log.db.query(sql, parameters)
    ]


def _named(row: dict[str, Any], run: Run) -> dict[str, Any]:
    return row | {"item": run.item_names[row["item"]]}
