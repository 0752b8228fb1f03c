"""The versions of a course. Each is kept in the log, so editing the file disturbs nobody."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from engine.assessment import Settings
from engine.log import courses
from engine.log.store import Log, Run
from engine.mastery.walk import WalkRule
from items.bank import Bank
from kst.errors import KstError, quoted, warn
from kst.formats.course import Course
from kst.models.model import Model
from kst.models.rates import GUESS

_NO_AREA = "Topics"
_KEPT = 4096  # instances


class Edition:
    """The course as one live run has it."""

    def __init__(self, log: Log, run_id: int) -> None:
        self.run = log.run(run_id)
        stored = courses.content(log, self.run)
        self.title: str = stored["title"]
        bank = Bank(stored["topics"])
        self.instance = lru_cache(_KEPT)(bank.instance)  # each is drawn, shown, and then judged
        self.question_name = bank.question_name
        self.with_questions = frozenset(bank.items)
        self.area_of: dict[str, str] = {
            item: topic.get("area", _NO_AREA) for item, topic in stored["topics"].items()
        }
        self.areas: dict[str, list[str]] = {}
        for item, area in self.area_of.items():
            self.areas.setdefault(area, []).append(item)

    def in_order(self, items: Iterable[str]) -> list[str]:
        wanted = set(items)
        return [item for item in self.area_of if item in wanted]

    def by_area(self, items: Iterable[str]) -> dict[str, list[str]]:
        """Some items in the course's order, under their areas."""
        wanted = set(items)
        areas = {area: [q for q in own if q in wanted] for area, own in self.areas.items()}
        return {area: own for area, own in areas.items() if own}


def publish(
    log: Log,
    course: Course,
    settings: Mapping[str, Any] | None = None,
    walk_rule: WalkRule | None = None,
) -> Run:
    """The live run of this version of the course, which is added to the log if it is new."""
    topics = {item: course.about(item) for item in course.structure.items}
    bank = Bank(topics)
    for item in bank.items:  # a faulty question is found now, and not by a student
        for position in range(len(topics[item]["question"])):
            bank.instance(item, 0, position)
    unasked = [item for item in topics if not topics[item].get("question")] if bank.items else []
    if unasked:
        warn(f"These topics have no questions, and are never asked: {quoted(unasked, 5)}.")
    checked = Settings(**{"items": bank.items if unasked else None, **(settings or {})})
    model = _with_guess_rates(course, bank)
    with log.writing():
        _refuse_another_course(log, topics)
        id = courses.only(log)
        details = {
            "course": courses.add_version(log, id, {"title": course.title, "topics": topics})
        }
        return log.add_run("live", course.title, model, asdict(checked), walk_rule, details, id)


def _with_guess_rates(course: Course, bank: Bank) -> Model:
    model = course.model()
    stated = model.guess
    rates = {
        item: rate
        for item, rate in bank.guess_rates.items()
        if item not in course.guess and stated[item] == GUESS < rate
    }
    return model.with_rates(guess=stated | rates) if rates and not model.fitted else model


def _refuse_another_course(log: Log, items: Iterable[str]) -> None:
    last = courses.last_asked_from(log)
    if last and last.item_ids.keys().isdisjoint(items):
        raise KstError(
            f"{log.path}: Its students take {last.title!r}, which has no topic in common "
            "with this course. Give this course a log of its own."
        )
