"""Trying out a course's questions before students meet them."""

from dataclasses import dataclass
from typing import NamedTuple

from items.bank import Bank
from items.guessing import Guess, best_guesses
from kst.errors import KstError
from kst.formats.course import Course

SEEDS = 50
GUESSABLE = 0.1
FEWEST_DISTINCT = 10  # a topic is asked several times, and a repeat should be fresh


class Problem(NamedTuple):
    topic: str
    cause: str


@dataclass(frozen=True)
class CourseCheck:
    topics: int
    questions: int
    instances: int
    distinct: dict[str, int]  # different instances seen, for each topic whose questions work
    without_questions: list[str]
    problems: list[Problem]
    guessable: list[Guess]  # the questions where a guess is right 10% of the time, the worst first


def check_course(course: Course, seeds: int = SEEDS) -> CourseCheck:
    """Make each question from many seeds, and check that it accepts its own answer.

    A topic without questions is listed apart, and is no problem: it is just never asked.
    """
    bank = Bank(course.topics)
    problems, distinct, questions, instances = [], {}, 0, 0
    for topic in bank.items:
        pool = course.topics[topic]["question"]
        questions += len(pool)
        seen: set[object] = set()
        causes = []
        for position, table in enumerate(pool):
            try:
                for seed in range(seeds):
                    seen.add(_try(bank, topic, seed, position))
                    instances += 1
                    if "let" not in table and "{" not in str(list(table.values())):
                        break  # a fixed question
            except KstError as error:
                causes.append(str(error).removeprefix(f"Topic {topic!r}, q"))
        problems += [Problem(topic, f"Q{cause}") for cause in causes]
        if not causes:
            distinct[topic] = len(seen)
            if len(seen) < min(FEWEST_DISTINCT, seeds):
                cause = (
                    f"Its questions have only {len(seen)} distinct "
                    f"instance{'s' * (len(seen) > 1)}, so students will meet repeats. "
                    f"Widen the variables or add questions, to reach {FEWEST_DISTINCT}."
                )
                problems.append(Problem(topic, cause))
    without = [topic for topic, table in course.topics.items() if not table.get("question")]
    guessable = [guess for guess in best_guesses(bank) if guess.rate >= GUESSABLE]
    guessable.sort(key=lambda guess: -guess.rate)
    return CourseCheck(
        len(course.topics), questions, instances, distinct, without, problems, guessable
    )


def _try(bank: Bank, topic: str, seed: int, position: int) -> object:
    """What tells this instance from others. Shuffling the choices does not make a new one."""
    instance = bank.instance(topic, seed, position)
    if instance.check(instance.answer.text).kind != "right":
        raise KstError(
            f"Topic {topic!r}, question {position + 1}: It does not accept its own answer, "
            f"{instance.answer.text!r}. Check 'form' and 'unit'."
        )
    return instance.prompt.html, frozenset(instance.choices)
