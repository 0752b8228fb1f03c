"""A student's records: all of them to take away, or none left behind."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

from engine.classroom import questions, roster
from engine.classroom.room import Classroom
from engine.log.database import explaining
from engine.log.states import decode_states
from engine.log.store import Log

FORMAT = 1

_ANSWER = "correct, dont_know, given, answered"
_FLAGS = "correct", "dont_know", "extra"


def export(room: Classroom, student: int) -> dict[str, Any]:
    """Everything that the log says about a student, as plain data, without seeds or links."""
    with room.log.reading():
        own = roster.student(room.log, student)
        sql = "SELECT id, run, kind, started, stopped, state FROM assessments WHERE student = ?"
        return {
            "format": FORMAT,
            "student": {"id": own.id, "name": own.name, "class": own.cohort},
            "assessments": [
                _assessment(room.log, row) for row in _rows(room.log, f"{sql} ORDER BY id", student)
            ],
            "questions": [_question(room, q) for q in questions.of_student(room.log, student)],
        }


def _rows(log: Log, sql: str, *parameters: int) -> list[dict[str, Any]]:
    return [
        {key: bool(value) if key in _FLAGS else value for key, value in row.items()}
        for row in log.db.query(sql, parameters)
    ]


def _assessment(log: Log, row: dict[str, Any]) -> dict[str, Any]:
    run, id, state = log.run(row.pop("run")), row["id"], row["state"]
    if state is not None:
        state = list(compress(run.item_ids, decode_states([state], len(run.item_ids))[0]))
    own = "JOIN items ON id = item WHERE assessment = ? ORDER BY 1"
    answers = _rows(log, f"SELECT trial, name AS item, extra, {_ANSWER} FROM answers {own}", id)
    walks = _rows(log, f"SELECT walk, name AS item, outcome FROM walks {own}", id)
    for walk in walks:
        sql = f"SELECT step, {_ANSWER} FROM steps WHERE assessment = ? AND walk = ? ORDER BY step"
        walk["steps"] = _rows(log, sql, id, walk["walk"])
    return row | {"course": run.title, "state": state, "answers": answers, "walks": walks}


def _question(room: Classroom, question: questions.Question) -> dict[str, Any]:
    instance = room.instance(question)
    fields = "number", "assessment", "walk", "item", "given", "verdict"
    shown = {"prompt": instance.prompt.text if instance else None}
    return {field: getattr(question, field) for field in fields} | shown


def erase(log: Log, students: Iterable[int]) -> bool:
    """Delete students, and rewrite the file without them. Gives what `scrub` gives."""
    with log.writing():
        log.db.execute("PRAGMA secure_delete = ON")
        for id in students:
            log.db.execute("DELETE FROM students WHERE id = ?", [roster.student(log, id).id])
    with explaining(log.path):
        log.db.vacuum()  # rows that once moved between pages may have left copies behind
    return scrub(log)


def scrub(log: Log) -> bool:
    """Empty the write-ahead file, which holds old pages, without waiting for anyone.

    False if another program is reading the log just now: then call it again later.
    """
    patience = log.value("PRAGMA busy_timeout")
    log.db.execute("PRAGMA busy_timeout = 50")
    try:
        return not log.value("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        log.db.execute(f"PRAGMA busy_timeout = {patience}")
