"""Practice on paper: some questions on a topic, with their answers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.classroom.editions import Edition
from engine.classroom.room import Classroom
from items.bank import Content, Instance
from kst.checks import whole_number
from kst.errors import KstError, UnknownItemError, suggestion

QUESTIONS, MOST_QUESTIONS = 6, 30
LAST_VERSION = 9_999
MOST_SHEETS = 30

_DRAWS = 5 * MOST_QUESTIONS  # seeds that belong to one version


@dataclass(frozen=True)
class WorkedQuestion:
    prompt: Content
    choices: tuple[Content, ...]
    right_choice: int | None  # its place, from 0
    answer: Content
    explanation: Content


@dataclass(frozen=True)
class Worksheet:
    item: str
    lesson: Content | None
    questions: list[WorkedQuestion]  # all different, so fewer where the topic has no more


def worksheets(
    room: Classroom, items: Sequence[str], questions: int = QUESTIONS, version: int = 1
) -> list[Worksheet]:
    """The same version always has the same questions, so that a lost key can be printed again."""
    wanted = whole_number(questions, "The number of questions", 1, MOST_QUESTIONS)
    first_seed = whole_number(version, "The version", 1, LAST_VERSION) * _DRAWS
    return [_sheet(room.course, item, wanted, first_seed) for item in items]


def _sheet(course: Edition, item: str, wanted: int, first_seed: int) -> Worksheet:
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
    return Worksheet(item, course.lesson(item), list(map(_worked, drawn.values())))


def _worked(own: Instance) -> WorkedQuestion:
    right = (at for at, choice in enumerate(own.choices) if own.check(choice.text).kind == "right")
    return WorkedQuestion(own.prompt, own.choices, next(right, None), own.answer, own.explanation)
