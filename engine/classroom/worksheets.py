"""Practice on paper: some questions on one topic, with their answers."""

from contextlib import suppress
from typing import NamedTuple

from engine.classroom.editions import Edition
from items.bank import Content, Instance
from kst.checks import whole_number
from kst.errors import KstError, UnknownItemError, suggestion

QUESTIONS, MOST_QUESTIONS = 6, 30
LAST_VERSION = 9_999
MOST_SHEETS = 30

_DRAWS = 5 * MOST_QUESTIONS  # seeds that belong to one version


class Worksheet(NamedTuple):
    item: str
    lesson: Content | None
    instances: list[Instance]  # all different, so fewer than asked for if the topic has no more


def worksheet(
    course: Edition, item: str, questions: int = QUESTIONS, version: int = 1
) -> Worksheet:
    """The same version always has the same questions, so that a lost key can be printed again."""
    wanted = whole_number(questions, "The number of questions", 1, MOST_QUESTIONS)
    first_seed = whole_number(version, "The version", 1, LAST_VERSION) * _DRAWS
    if item not in course.area_of:
        hint = suggestion(item, list(course.area_of))
        raise UnknownItemError(f"The course has no topic {item!r}.{hint}")
    drawn: dict[tuple[str, ...], Instance] = {}
    for seed in range(first_seed, first_seed + _DRAWS) if item in course.with_questions else ():
        with suppress(KstError):  # an author's rare division by zero
            own = course.instance(item, seed)
            drawn.setdefault((own.prompt.html, *sorted(c.html for c in own.choices)), own)
        if len(drawn) == wanted:
            break
    return Worksheet(item, course.lesson(item), list(drawn.values()))
