"""What all traces of one model share."""

import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kst.bits import Bools, Floats, Ints, to_matrix, transpose
from kst.inference.belief import Belief, log
from kst.inference.lanes import WIDTH
from kst.models.priors import ClassPrior
from kst.models.questions import Questions
from kst.models.rates import AVERAGE, odds
from kst.models.tracing import form
from kst.models.tracing.dynamics import RATES
from kst.models.tracing.graph import (
    Graph,
    graph_of,
    learning_space,
    region_of,
    with_regions,
)
from kst.models.tracing.histories import histories_of
from kst.models.tracing.prerequisites import as_g, as_table, g_for
from kst.models.tracing.recursion import LEARNING, Student, Tables, new_student
from kst.models.tracing.steps import answer_by_answer
from kst.responses import Responses

if TYPE_CHECKING:
    from kst.models.model import Model

_TRIES = 5  # practice answers, for `Ready.success`


class Setup:
    """`family` is the learning space that the traces run on, and `g` a new student's table."""

    def __init__(self, model: "Model") -> None:
        rates, dynamics, weights = model.rates, model.dynamics, model.prior.weights
        self.classes, notion_of = len(weights), model.structure.notion_of
        self.family = learning_space(model.family)
        self.is_relaxed = self.family is not model.family
        self.graph = graph_of(self.family)
        self.has_prerequisites = len(self.graph.dependents) > 0
        # Whether every set of notions is a state.
        self.is_free = model.is_exact and not (self.is_relaxed or self.has_prerequisites)
        self.item_of = np.unique(notion_of, return_index=True)[1]
        chances = [1 - rates.careless, rates.guess, *(getattr(dynamics, name) for name in RATES)]
        shape = self.classes, len(notion_of)
        self.tables = Tables(
            notion_of,
            np.stack([as_table(np.broadcast_to(odds(own), shape)) for own in chances], axis=1),
            1 / rates.dont_know.mean(axis=0),
            log(np.pad(weights, (0, -self.classes % WIDTH))),
            np.array([dynamics.forgetting_gap, dynamics.pickup_gap]),
            dynamics.fading,
            dynamics.tempering,
            np.asarray(dynamics.form),
        )
        if isinstance(model.prior, ClassPrior) and not self.is_relaxed:
            self.g = as_g(as_table(model.prior.g))
        else:
            self.g = self.nearest_g(within_classes(model.prior_belief), not self.is_relaxed)
        parts = self.g, self.tables.odds, weights
        self.stamp = zlib.crc32(b"".join(own.astype(np.float32).tobytes() for own in parts))
        self._needs = model.structure.family.necessary
        self._builds_on = transpose(self._needs, self.family.size)
        self.new_student = self.student(self.g)
        traced = self.new_student.mastered[:, : self.classes] @ weights
        self.excess = model.prior_belief.probabilities() - traced  # see `Trace`
        self._graphs: dict[int, Graph] = {}
        self._related: dict[int, tuple[Bools, Bools]] = {}

    def student(self, g: Floats) -> Student:
        return new_student(self.graph, g)

    @cached_property
    def unlearned(self) -> Floats:
        """[item, class]: the chance of not learning an item by a few practice answers."""
        chances: Floats = (1 + self.tables.odds[:, LEARNING]) ** -_TRIES
        return chances

    @cached_property
    def leads_to(self) -> Ints:
        """By notion: how many other items need it."""
        size, sizes = self.family.size, np.bincount(self.tables.notion_of)
        needing = to_matrix(self._builds_on, size) & ~np.eye(size, dtype=np.bool_)
        return np.array([sizes[row].sum() for row in needing])

    def graph_for(self, notion: int) -> Graph:
        """One that can take an answer on this notion. Its circuit is built when first needed."""
        if notion not in self._graphs:
            self._graphs[notion] = self._with_regions([notion])
        return self._graphs[notion]

    @cached_property
    def graph_for_all(self) -> Graph:
        return self._with_regions(range(self.family.size))

    def _with_regions(self, notions: Iterable[int]) -> Graph:
        if not self.graph.has_other_way.any():
            return self.graph
        return with_regions(
            self.graph, self.family, {q: region_of(self.family, q) for q in notions}
        )

    def follow(self, responses: Responses, questions: Questions, is_practice: Bools) -> Floats:
        """Before each answer: P(right), the same without form, and P(mastered)."""
        histories, named = histories_of(responses, is_practice)
        shifts = [questions.shifts_of(responses.items[item], name) for item, name in named]
        return answer_by_answer(
            self.tables,
            self.graph_for_all,
            self.student(self.g),
            form.no_answers(len(responses.items)),
            histories,
            np.arange(len(responses)),
            np.array([*shifts, AVERAGE])[histories.question],
            question_keys(named),
            np.zeros((0, form.FEATURES), np.float32),
        ).T

    def nearest_g(self, leaves: Floats, is_on_family: bool = True) -> Floats:
        """From [class, leaf]: the chances of being mastered, and of being in the outer fringe."""
        size = self.family.size
        mastered, ready = as_table(leaves[:, :size]), as_table(leaves[:, size : 2 * size])
        if not is_on_family:
            return g_for(self.graph, mastered)
        return as_g((mastered + 1e-15) / (mastered + ready + 2e-15))

    def relatives(self, notion: int) -> tuple[Bools, Bools]:
        """The notions that it needs, and those that neither need it nor are needed by it."""
        if notion not in self._related:
            masks = [self._needs[notion], self._needs[notion] | self._builds_on[notion]]
            needed, related = to_matrix(masks, self.family.size)
            self._related[notion] = needed, ~related
        return self._related[notion]


def within_classes(belief: Belief) -> Floats:
    """[class, leaf]: each leaf's probability, given the class."""
    leaves: Floats = belief.by_class() / belief.class_probabilities().clip(1e-300)[:, None]
    return leaves


def question_key(item: int, question: str | None) -> float:
    return 0.0 if question is None else 1.0 + zlib.crc32(question.encode(errors="replace"), item)


def question_keys(questions: list[tuple[int, str]]) -> Floats:
    return np.array([question_key(item, name) for item, name in questions], float)
