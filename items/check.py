"""Trying out a course's questions before students meet them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from items.bank import Bank, Instance
from items.guessing import Guess, best_guesses
from items.language.expression import blaming
from kst.errors import KstError
from kst.formats.course import Course

SEEDS = 50
GUESSABLE = 0.1
FEWEST_DISTINCT = 10  # a topic is asked several times, and a repeat should be fresh

# A coefficient of 1 or 0, or two signs in a row, beside a variable.
_MINUS = "\N{MINUS SIGN}"
_UNTIDY = re.compile(
    rf"(?<![\w.,/^])[01][abcknptxyz]\b|\b\d*[abcknptxyz](?:\^\d)? [-+{_MINUS}] ?{_MINUS}\d+"
    rf"|[-+{_MINUS}] ?{_MINUS}\d+[abcknptxyz]\b"
)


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
                    instance = bank.instance(topic, seed, position)
                    with blaming(f"Topic {topic!r}, question {position + 1}"):
                        _check_marks(instance)
                        if "tidy" not in table and "let" in table:
                            _check_signs(instance)
                    # Shuffling the choices does not make a new instance.
                    seen.add((instance.prompt.html, frozenset(instance.choices)))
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
    for topic in course.topics:
        try:
            bank.hint(topic)
            bank.lesson(topic)
        except KstError as error:
            problems.append(Problem(topic, "Its " + str(error).removeprefix(f"Topic {topic!r}, ")))
    without = [topic for topic, table in course.topics.items() if not table.get("question")]
    guessable = [guess for guess in best_guesses(bank) if guess.rate >= GUESSABLE]
    guessable.sort(key=lambda guess: -guess.rate)
    return CourseCheck(
        len(course.topics), questions, instances, distinct, without, problems, guessable
    )


def _check_marks(instance: Instance) -> None:
    if instance.check(instance.answer.text).kind != "right":
        raise KstError(
            f"It does not accept its own answer, {instance.answer.text!r}. Check 'form' and 'unit'."
        )
    for typed, is_right in instance.examples:
        if (instance.check(typed).kind == "right") != is_right:
            listed, verb = ("right", "is not") if is_right else ("wrong", "is")
            raise KstError(
                f"{typed!r} is listed in {listed!r}, but {verb} marked right where the answer is "
                f"{instance.answer.text!r}. The question was: {instance.prompt.text[:200]}"
            )
    for error, _ in instance.known_errors:
        with blaming("'feedback'"):
            instance.feedback(error)


def _check_signs(instance: Instance) -> None:
    for content in (instance.prompt, instance.answer, *instance.choices):
        if untidy := _UNTIDY.search(content.text):
            raise KstError(
                f"It shows {untidy[0]!r}. Add tidy = true to tidy its signs, or tidy = false if "
                "that is meant."
            )
