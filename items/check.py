"""Trying out a course's questions before students meet them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from items.bank import Bank, Instance
from items.guessing import Guess, best_guesses
from items.language.expression import blaming
from kst.errors import KstError, counted, quoted
from kst.formats.course import Course
from kst.results import Grid, Part, Result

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
class CourseCheck(Result):
    topics: int
    questions: int
    instances: int
    distinct: dict[str, int]  # different instances seen, for each topic whose questions work
    without_questions: list[str]
    problems: list[Problem]
    guessable: list[Guess]  # the questions where a guess is right 10% of the time, the worst first

    def parts(self) -> Iterator[Part]:
        facts = {
            "Questions": self.questions,
            "Instances tried": self.instances,
            "Topics without questions": len(self.without_questions),
            "Questions open to guessing": len(self.guessable),
            "Problems": len(self.problems),
        }
        yield Grid.of_facts(facts, "Question bank")
        if self.without_questions:
            yield f"Never asked, for want of questions: {quoted(self.without_questions, 5)}"
        if rows := [
            [topic, question, f"{rate:.0%}", "at random" if answer is None else answer]
            for topic, question, rate, answer in self.guessable
        ]:
            title = "Questions open to guessing, which the model allows for"
            yield Grid(["Topic", "Question", "Right", "By answering"], rows, title)
        if self.problems:
            yield Grid(["Topic", "Problem"], self.problems, "Problems")


@dataclass(frozen=True)
class TopicCheck:
    instances: int
    distinct: int | None  # None if it has no questions, or one that fails
    causes: list[str]


def check_course(course: Course, seeds: int = SEEDS) -> CourseCheck:
    """Make each question from many seeds, and find what would go wrong for a student.

    A problem is a question that fails, rejects its own answer, marks one of its examples
    otherwise than they are listed or shows untidy signs; a hint or lesson that fails; or a topic
    with fewer than 10 distinct instances. A topic without questions is just never asked.

    Parameters
    ----------
    course : Course
        From `kst.read_course`.
    seeds : int
        How many instances to make of each question.

    Returns
    -------
    CourseCheck
        Its `problems` are pairs of a topic and a cause.

    Examples
    --------
    >>> from kst.formats.course import course_from_dict
    >>> question = {"let": "a = between(1, 99)", "text": "Double {a}.", "answer": "{2 * a}"}
    >>> topic = {"name": "Doubles", "question": [question | {"right": ["{3 * a}"]}]}
    >>> course = course_from_dict({"topic": [topic]}, "Sums")
    >>> [problem.topic for problem in check_course(course).problems]
    ['Doubles']
    """
    bank = Bank(course.topics)
    checks = {topic: check_topic(topic, table, seeds) for topic, table in course.topics.items()}
    guessable = [guess for guess in best_guesses(bank) if guess.rate >= GUESSABLE]
    return CourseCheck(
        topics=len(course.topics),
        questions=sum(map(bank.pool_size, bank.items)),
        instances=sum(own.instances for own in checks.values()),
        distinct={topic: own.distinct for topic, own in checks.items() if own.distinct},
        without_questions=[topic for topic in checks if not course.topics[topic].get("question")],
        problems=[Problem(topic, cause) for topic, own in checks.items() for cause in own.causes],
        guessable=sorted(guessable, key=lambda guess: -guess.rate),
    )


def check_topic(topic: str, table: Mapping[str, Any], seeds: int = SEEDS) -> TopicCheck:
    """What `check_course` finds in one topic."""
    bank, causes, instances = Bank({topic: table}), [], 0
    seen: set[object] = set()
    for position, question in enumerate(table.get("question", ())):
        try:
            for seed in range(seeds):
                instance = bank.instance(topic, seed, position)
                with blaming(f"Topic {topic!r}, question {position + 1}"):
                    _check_marks(instance)
                    if "tidy" not in question and "let" in question:
                        _check_signs(instance)
                # Shuffling the choices does not make a new instance.
                seen.add((instance.prompt.html, frozenset(instance.choices)))
                instances += 1
                if bank.is_fixed(topic, position):
                    break
        except KstError as error:
            causes.append("Q" + str(error).removeprefix(f"Topic {topic!r}, q"))
    distinct = None if causes else len(seen) or None
    if distinct and distinct < min(FEWEST_DISTINCT, seeds):
        causes.append(
            f"Its questions have only {counted(distinct, 'distinct instance')}, so students will "
            f"meet repeats. Widen the variables or add questions, to reach {FEWEST_DISTINCT}."
        )
    for read in bank.hint, bank.lesson:
        try:
            read(topic)
        except KstError as error:
            causes.append("Its " + str(error).removeprefix(f"Topic {topic!r}, "))
    return TopicCheck(instances, distinct, causes)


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
            if instance.choices and error not in [choice.text for choice in instance.choices]:
                raise KstError(f"{error!r} is not one of the choices.")
            instance.feedback(error)


def _check_signs(instance: Instance) -> None:
    for content in (instance.prompt, instance.answer, *instance.choices):
        if untidy := _UNTIDY.search(content.text):
            raise KstError(
                f"It shows {untidy[0]!r}. Add tidy = true to tidy its signs, or tidy = false if "
                "that is meant."
            )
