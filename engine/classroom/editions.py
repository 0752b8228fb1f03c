"""The versions of a course. Each is kept in the log, so editing the file disturbs nobody."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from engine.assessment import Settings
from engine.classroom.revisions import revision_of
from engine.log import courses
from engine.log.store import Log, Run
from engine.practice.walk import WalkRule
from items import course_model
from items.bank import Bank, Content, Instance
from kst.errors import KstError, quoted, warn
from kst.formats.course import Course

_NO_AREA = "Topics"
_KEPT = 4096  # instances


class Edition:
    """The course as one live run has it, with today's names for its topics."""

    def __init__(self, log: Log, run_id: int) -> None:
        self.log, self.run = log, log.run(run_id)
        stored = courses.content(log, self.run)
        self.title: str = stored["title"]
        self._bank, renamed = Bank(stored["topics"], is_published=True), self.run.renamed
        self._kept = lru_cache(_KEPT)(self._instance)  # each is drawn, shown, and then judged
        self._with_images = {
            renamed.get(item, item) for item, topic in stored["topics"].items() if "images" in topic
        }
        self.with_questions = frozenset(renamed.get(item, item) for item in self._bank.items)
        self.area_of: dict[str, str] = {
            renamed.get(item, item): topic.get("area", _NO_AREA)
            for item, topic in stored["topics"].items()
        }
        self.standards_of: dict[str, list[str]] = {
            renamed.get(item, item): topic.get("standards", [])
            for item, topic in stored["topics"].items()
        }
        self.areas: dict[str, list[str]] = {}
        for item, area in self.area_of.items():
            self.areas.setdefault(area, []).append(item)

    def instance(self, item: str, seed: int) -> Instance:
        # Each instance holds its own copy of an image, and thousands would fill the memory.
        return (self._instance if item in self._with_images else self._kept)(item, seed)

    def _instance(self, item: str, seed: int) -> Instance:
        # The bank draws from the name and the seed, so it needs the name that was logged.
        return self._bank.instance(self.run.logged_names.get(item, item), seed)

    def question_name(self, item: str, seed: int) -> str:
        return self._bank.question_name(self.run.logged_names.get(item, item), seed)

    def hint(self, item: str) -> Content | None:
        return self._bank.hint(self.run.logged_names.get(item, item))

    def lesson(self, item: str) -> Content | None:
        return self._bank.lesson(self.run.logged_names.get(item, item))

    def in_order(self, items: Iterable[str]) -> list[str]:
        wanted = set(items)
        return [item for item in self.area_of if item in wanted]


def publish(
    log: Log,
    course: Course,
    settings: Mapping[str, Any] | None = None,
    walk_rule: WalkRule | None = None,
    *,
    renamed: Mapping[str, str] | None = None,
    removed: Collection[str] = (),
    beside: Sequence[Course] = (),
    simulated: bool = False,
) -> Run:
    """The live run of this version of the course, which is added to the log if it is new.

    From now on all work in the course goes by this version's names. A likely rename that the
    course does not state is refused, unless the old name is among the `renamed` or the `removed`.
    `beside` are the courses that are served with it.
    Once a log has served `simulated` students, all that it serves is marked so.
    """
    topics = {item: course.about(item) for item in course.structure.items}
    bank = Bank(topics)
    for item in bank.items:  # a faulty question is found now, and not by a student
        for position in range(len(topics[item]["question"])):
            bank.instance(item, 0, position)
    for item in topics:
        bank.hint(item)
        bank.lesson(item)
    unasked = [item for item in topics if not topics[item].get("question")] if bank.items else []
    if unasked:
        warn(f"These topics have no questions, and are never asked: {quoted(unasked, 5)}.")
    checked = Settings(**{"items": bank.items if unasked else None, **(settings or {})})
    model = course_model(course)
    if checked.grade is not None:
        model.outline.level_of(checked.grade)  # a wrong one is refused now, not at a first question
    with log.writing():
        log.read_names_again()
        if revision := revision_of(log, course, renamed, removed, beside):
            revision.refuse_likely_renames()
        id = revision.course if revision else courses.add_course(log)
        details: dict[str, Any] = {"course": courses.add_version(log, id, course)}
        if simulated and not all(own.is_simulated for own in log.runs()):
            raise KstError("This log has real students. Simulate a class in another.")
        if simulated or any(own.source == "live" and own.is_simulated for own in log.runs()):
            details["simulated"] = True
        run = log.add_run("live", course.title, model, asdict(checked), walk_rule, details, id)
        courses.make_latest(log, run, course.id, revision.names if revision else {})
        return log.run(run.id)
