"""The courses that a log serves, and their versions."""

import json
from typing import Any

from engine.log.store import Log, Run, as_json, digest_of


def content(log: Log, run: Run) -> dict[str, Any]:
    """A live run's version: the title and the `topics`, under the names that they had then."""
    sql = "SELECT content FROM course_versions WHERE digest = ?"
    return dict(json.loads(log.value(sql, run.details["course"])))


def add_version(log: Log, course: int, content: dict[str, Any]) -> str:
    """Store a version if it is new, and give its digest."""
    digest = digest_of(text := as_json(content))
    log.find_or_insert("course_versions", {"digest": digest}, course=course, content=text)
    return digest


def last_asked_from(log: Log) -> Run | None:
    """The latest run that a student has been asked a question from."""
    run = log.value("SELECT max(run) FROM questions")
    return log.run(run) if run else None


def only(log: Log) -> int:
    return log.find_or_insert("courses", {"id": 1})
