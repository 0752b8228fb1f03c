"""Each student's trace, kept so that neither an answer nor a class's page needs a replay."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.log.states import decode_items, encode_items
from engine.log.store import Log, Run, as_json
from engine.log.timeline import Step
from kst.answers import ANSWERS, answer_code
from kst.structures.structure import State


@dataclass(frozen=True)
class Standing:
    """What a student can do and is ready to learn, after all answers so far."""

    state: State
    ready: State
    choices: State  # what is ready, without what was failed a short while ago


class Key(NamedTuple):
    """Whose trace it is, and what it depends on beside the answers."""

    student: int
    run: Run
    grade: str | None


def _row(log: Log, key: Key, columns: str) -> tuple[Any, ...] | None:
    sql = f"SELECT {columns} FROM traces WHERE student = ? AND run = ? AND grade IS ?"
    row: tuple[Any, ...] | None = log.db.execute(
        sql, [key.student, key.run.id, key.grade]
    ).fetchone()
    return row


def is_stored(log: Log, key: Key) -> bool:
    return _row(log, key, "1") is not None


def standing(log: Log, key: Key) -> Standing | None:
    row = _row(log, key, "state, ready, choices")
    if row is None or row[0] is None:
        return None
    return Standing(*(decode_items(key.run, own) for own in row))


def notes(log: Log, key: Key) -> dict[str, Any] | None:
    """What is held beside the trace, which is not read."""
    row = _row(log, key, "notes")
    return json.loads(row[0]) if row else None


def load(log: Log, key: Key) -> tuple[dict[str, Any], bytes] | None:
    """The notes and the trace."""
    row = _row(log, key, "notes, trace")
    return (json.loads(row[0]), row[1]) if row else None


def save(log: Log, key: Key, own: Standing | None, notes: dict[str, Any], trace: bytes) -> None:
    sets = [encode_items(key.run, items) for items in vars(own).values()] if own else [None] * 3
    row = key.student, key.run.id, key.grade, *sets, as_json(notes), trace
    log.db.execute("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def put_off(log: Log, student: int, step: Step) -> None:
    """Keep a step beside the stored trace, until that is saved again."""
    text = as_json([step.time, step.item, answer_code(step.answer), step.question, step.is_first])
    sql = "INSERT INTO waiting_steps SELECT ?1, count(*), ?2 FROM waiting_steps WHERE student = ?1"
    log.db.execute(sql, [student, text])


def waiting_steps(log: Log, student: int) -> list[Step]:
    sql = "SELECT step FROM waiting_steps WHERE student = ? ORDER BY place"
    rows = (json.loads(text) for (text,) in log.db.execute(sql, [student]))
    return [Step(time, item, ANSWERS[code], *rest) for time, item, code, *rest in rows]


def outdated(log: Log, run: Run) -> list[int]:
    """Students whose trace is of another version or model of the course, the most recent first."""
    sql = (
        "SELECT student FROM traces WHERE run IN (SELECT id FROM runs WHERE course = ? "
        "AND id != ?) ORDER BY json_extract(notes, '$.latest') DESC"
    )
    return [id for (id,) in log.db.execute(sql, [run.course, run.id])]


def drop(log: Log, student: int) -> None:
    log.db.execute("DELETE FROM traces WHERE student = ?", [student])
