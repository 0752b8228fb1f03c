"""The courses that a log serves: their versions, and their topics from one to the next."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from engine.log.store import Log, Run, as_json, digest_of
from items.lineage import PastTopic, successors
from items.question_names import question_names
from kst.errors import UnknownItemError, suggestion
from kst.files import clean
from kst.formats.course import Course


class Served(NamedTuple):
    """A row of the table `courses`."""

    id: int
    key: str | None
    latest_run: int


def served(log: Log) -> list[Served]:
    return list(map(Served._make, log.db.execute("SELECT id, key, latest_run FROM courses")))


def add_course(log: Log) -> int:
    return log.insert("courses", key=None)


def title(log: Log, course: int) -> str:
    sql = "SELECT title FROM courses JOIN runs ON runs.id = latest_run WHERE courses.id = ?"
    return str(log.value(sql, course))


def versions(log: Log, course: int | None) -> list[Run]:
    return [run for run in log.runs() if run.source == "live" and run.course == course]


def names_today(log: Log, run: Run) -> dict[str, str]:
    """A run's names, also by the former ones, under which answers may have been imported."""
    today = run.item_ids
    renames = (pair for own in versions(log, run.course) for pair in own.renamed.items())
    return {was: now for was, now in renames if now in today} | {item: item for item in today}


def require_item(run: Run, item: str) -> None:
    if item not in run.item_ids:
        hint = suggestion(item, list(run.item_ids))
        raise UnknownItemError(f"The course has no item {item!r}.{hint}")


def last_asked_from(log: Log) -> Run | None:
    """The latest run that a student has been asked a question from."""
    run = log.value("SELECT max(run) FROM questions")
    return log.run(run) if run else None


def content_of(course: Course) -> dict[str, Any]:
    """What is stored of a version beside its model."""
    topics = {item: course.about(item) for item in course.structure.items}
    return ({"id": course.id} if course.id else {}) | {"title": course.title, "topics": topics}


def content(log: Log, run: Run) -> dict[str, Any]:
    """A live run's `content_of`, with the topics under the names that they had then."""
    sql = "SELECT content FROM course_versions WHERE digest = ?"
    return dict(json.loads(log.value(sql, run.details["course"])))


def add_version(log: Log, id: int, course: Course) -> str:
    """Store a version if it is new, and give its digest."""
    digest = digest_of(text := as_json(content_of(course)))
    log.find_or_insert("course_versions", {"digest": digest}, course=id, content=text)
    return digest


def past_topics(log: Log, course: Served) -> dict[str, PastTopic]:
    """Every topic that any version had, by today's name."""
    past: dict[str, PastTopic] = defaultdict(PastTopic)
    for run in sorted(versions(log, course.id), key=lambda run: run.id == course.latest_run):
        for logged, about in content(log, run)["topics"].items():
            topic = past[name := run.renamed.get(logged, logged)]
            topic.former |= {*map(clean, about.get("formerly", ())), *({logged} - {name})}
            topic.questions = question_names(about)
            topic.versions.add(run.id)
    return dict(past)


def names_in(log: Log, own: Served, course: Course) -> dict[str, str]:
    """By today's name: what a topic is called in another version, which need not be served."""
    digest = digest_of(as_json(content_of(course)))
    for run in sorted(versions(log, own.id), key=lambda run: run.id != own.latest_run):
        if run.details["course"] == digest:  # the log knows which topic is which in this version
            return {name: run.logged_names.get(name, name) for name in run.item_ids}
    return successors(past_topics(log, own), course)


def make_latest(log: Log, run: Run, key: str | None, names: Mapping[str, str]) -> None:
    """Let a run's names be today's. `names` has the changes for the course's other runs."""
    others = [own for own in versions(log, run.course) if own.id != run.id]
    rows = [
        (own.id, id, log.find_or_insert("items", {"name": names[name]}))
        for own in others
        for name, id in own.item_ids.items()
        if names.get(name, name) != name
    ]
    log.db.conn.executemany("REPLACE INTO renames VALUES (?, ?, ?)", rows)
    log.db.execute("DELETE FROM renames WHERE run = ? OR former = item", [run.id])
    sql = "UPDATE courses SET key = ifnull(?, key), latest_run = ? WHERE id = ?"
    log.db.execute(sql, [key, run.id, run.course])
    log.read_names_again()
