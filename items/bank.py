"""The item bank: fresh instances of each topic's questions, from a seed."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import factorial
from typing import Any

from items.content import Content
from items.figures.images import with_images
from items.language.expression import blaming
from items.language.filling import Filling
from items.language.template import paragraphs, template
from items.marking.key import Mark
from items.question import Instance, Question, checked_source
from items.question_names import name_of
from kst.errors import UnknownItemError, suggestion

__all__ = ["Bank", "Content", "Instance", "Mark"]


class Bank:
    """The questions of `course.topics`. Each is parsed when it is first asked.

    Parameters
    ----------
    topics : mapping
        By name, each topic's table as the course file has it: `course.topics`.
    is_published : bool, default False
        Whether the course is already in a log. A key that its form would refuse is then compared
        as text, so that the course keeps serving.

    Attributes
    ----------
    items : tuple of str
        The topics that have questions.

    Examples
    --------
    >>> question = {"let": "a = between(2, 9)", "text": "Double {a}.", "answer": "{2 * a}"}
    >>> instance = Bank({"Doubles": {"question": [question]}}).instance("Doubles", seed=1)
    >>> instance.check(instance.answer.text).kind, instance.check("1/0").kind
    ('right', 'retype')
    """

    def __init__(self, topics: Mapping[str, Mapping[str, Any]], is_published: bool = False) -> None:
        self._topics, self._is_published = topics, is_published
        self._pools = {name: t["question"] for name, t in topics.items() if t.get("question")}
        self._parsed: dict[tuple[str, int], Question] = {}
        self.items: tuple[str, ...] = tuple(self._pools)

    @cached_property
    def guess_rates(self) -> dict[str, float]:
        """The chance of a blind guess, for topics with choices to pick or numbers to order."""
        rates = {
            topic: sum(self.blind_guess_rate(topic, n) for n in range(len(pool))) / len(pool)
            for topic, pool in self._pools.items()
        }
        return {topic: rate for topic, rate in rates.items() if rate}

    def pool_size(self, topic: str) -> int:
        """How many questions a topic has."""
        return len(self._pools[topic])

    def is_fixed(self, topic: str, position: int) -> bool:
        """Whether the question at `position` (from 0) in `topic` has only one instance."""
        return self._question(topic, position).is_fixed

    def blind_guess_rate(self, topic: str, position: int) -> float:
        """The chance of a random pick or order at the question at `position` (from 0) in `topic`.

        It is 0 for other kinds of answer.
        """
        match self._pools[topic][position]:
            case {"choices": [_, _, *_] as choices}:
                return 1 / len(choices)
            case {"form": "order"}:
                answer = self.instance(topic, 0, position).answer.text
                return 1 / factorial(max(2, len(re.split("[,;] ", answer))))
        return 0.0

    def answers(self, topic: str, position: int) -> Iterator[str]:
        """The answers to instances of the question at `position` (from 0) in `topic`, without end.

        A fixed question gives none.
        """
        question, filling = self._question(topic, position), Filling(topic)
        while not question.is_fixed:
            filling.begin_again()
            yield question.answer(filling)

    def _question(self, topic: str, position: int) -> Question:
        if (topic, position) not in self._parsed:
            images = self._topics[topic].get("images")
            self._parsed[topic, position] = Question(self._pools[topic][position], images)
        return self._parsed[topic, position]

    def hint(self, topic: str) -> Content | None:
        """A topic's `hint`, which a student may open in learning."""
        return self._help(topic, "hint")

    def lesson(self, topic: str) -> Content | None:
        """A topic's `lesson`, which a student may open in learning."""
        return self._help(topic, "lesson")

    def _help(self, topic: str, key: str) -> Content | None:
        about = self._topics[topic]
        if not about.get(key, "").strip():
            return None
        with blaming(f"Topic {topic!r}, {key}"):
            filled = template(checked_source(key, about[key]), [])(Filling(topic))
            return paragraphs(with_images(filled, about.get("images", {})))

    def question_name(self, topic: str, seed: int) -> str:
        """A name for the question that this seed picks from the topic's pool.

        It comes from what the question asks and its answer. So it stays when questions are moved
        or added, the topic is renamed, or a hint or an explanation is reworded.
        """
        return name_of(self._pools[topic][self._draw(topic, seed)[0]])

    def _draw(self, topic: str, seed: int) -> tuple[int, Filling]:
        """The position of the question that a seed picks, and the filling that goes on from it."""
        filling = Filling(f"{topic}\n{seed}")
        return filling.below(len(self._pools[topic])), filling

    def instance(self, topic: str, seed: int, question: int | None = None) -> Instance:
        """One filling of one of a topic's questions.

        The same topic and seed give the same instance, on every version of Python.

        Parameters
        ----------
        topic : str
        seed : int
            It picks the question from the topic's pool, and draws its variables.
        question : int, optional
            A position in the pool, from 0, in place of the one that the seed picks.

        Returns
        -------
        Instance

        Examples
        --------
        >>> pool = [{"text": "Half of 6?", "answer": "3"}, {"text": "Half of 8?", "answer": "4"}]
        >>> Bank({"Halves": {"question": pool}}).instance("Halves", 7, question=1).prompt.text
        'Half of 8?'
        """
        if topic not in self._pools:
            raise UnknownItemError(f"{topic!r} has no questions.{suggestion(topic, self.items)}")
        drawn, filling = self._draw(topic, seed)
        position = drawn if question is None else question
        with blaming(f"Topic {topic!r}, question {position + 1}"):
            return self._question(topic, position).instance(filling, self._is_published)
