"""The steps that take a model to the one that best predicts each student's next answer."""

from typing import Any

import numpy as np
from scipy.special import logit, softmax

from kst.answers import RIGHT
from kst.bits import Floats
from kst.fitting.practice.form import fit_form
from kst.fitting.practice.gradient import add_slopes, no_slopes
from kst.fitting.practice.parameters import Parameters, Point
from kst.fitting.practice.questions import all_shifts, held_out_shifts, no_notes
from kst.fitting.shrinkage import ShrunkValues
from kst.inference.lanes import WIDTH
from kst.models.model import Model
from kst.models.priors import ClassPrior
from kst.models.questions import Question
from kst.models.rates import shifted
from kst.models.tracing import form
from kst.models.tracing.dynamics import RATES, Dynamics, Gap
from kst.models.tracing.graph import Graph, without_prerequisites, work_of
from kst.models.tracing.histories import Histories
from kst.models.tracing.prerequisites import g_for
from kst.models.tracing.recursion import new_student
from kst.models.tracing.setup import question_keys
from kst.models.tracing.steps import answer_by_answer

STEPS = 400
_PASSES = 8  # over the students; a large log needs fewer
_FEWEST_PASSES = 2
_ENOUGH_ANSWERS = 3_000_000  # in all passes
_SMALLEST_BATCH = 1_000  # answers
_PACE = 0.08
_TREE_WORK = 3e9  # answers times steps times blocks of classes: about twenty seconds
_FORM_ANSWERS = 600_000
_DIGITS = 6
_EVIDENCE = 2.0  # independent normals overcharge for their doubt, and would shrink too much


class Training:
    """Stochastic variational Bayes on batches of students."""

    def __init__(
        self,
        start: Model,
        histories: Histories,
        questions: list[tuple[int, str]],
        traits: int,
        rng: np.random.Generator,
    ) -> None:
        self.steps, self._holds_start = 0, False
        self._start, self._histories, self._questions, self._rng = start, histories, questions, rng
        self._sizes = np.diff(histories.starts)
        self._graph = graph = start.tracing.graph_for_all
        self._chains = without_prerequisites(graph)
        self._parameters = Parameters(start, traits, bool(np.isfinite(histories.time).any()))
        self._values = ShrunkValues(self._parameters.blocks(), rng)
        self._notes = no_notes(len(histories.item), len(questions))
        self._work = work_of(graph) * (start.tracing.g.shape[1] // WIDTH)

    def run(self, steps: int, holds_start: bool) -> None:
        """First each item as a chain apart, which is quick; then through the prerequisites.

        If it `holds_start`, the prior, pickup and the items' careless and guess rates stay.
        """
        self._holds_start = holds_start
        setup, centres, answers = self._start.tracing, self._parameters.centres, self._sizes.sum()
        in_all = max(min(_PASSES * answers, _ENOUGH_ANSWERS), _FEWEST_PASSES * answers)
        chained = setup.student(setup.g).mastered.clip(0.01, 0.99)
        if holds_start:
            self._parameters.hold_start(chained if setup.has_prerequisites else setup.g)
        if not setup.has_prerequisites:
            self._climb(self._chains, in_all, steps)
            return
        centres["g"] = logit(chained)
        self._climb(self._chains, in_all, steps // 2)
        values = self._values.means()
        # Students are given what they are ready for. That would pass for lucky guesses.
        self._parameters.hold_error_rates(values)
        g = g_for(self._graph, self._parameters.at(values).g).clip(0.03, 0.995)
        # The chains do not know how prerequisites hang together, as an earlier fit does.
        centres["g"] = logit(setup.g if self._start.fitted else g)
        centres["g"] -= self._parameters.offsets(values, "g")
        if holds_start:
            self._parameters.hold_start(setup.g)
        in_all = min(_PASSES * answers, _TREE_WORK / self._work)
        self._climb(self._graph, in_all, steps - steps // 2)

    def _climb(self, graph: Graph, answers: float, steps: int) -> None:
        """Through about so many answers, in at most so many steps."""
        students, waiting = len(self._sizes), self._sizes[:0]
        size = max(answers / max(steps, 1), min(_SMALLEST_BATCH, self._sizes.sum()))
        count = int(np.clip(round(size / self._sizes.mean()), 1, students))
        if len(graph.dependents):
            steps = min(steps, 1 + int(_TREE_WORK / self._work / (count * self._sizes.mean())))
        for step in range(steps):
            if len(waiting) < count:
                waiting = np.concatenate([waiting, self._rng.permutation(students)])
            batch, waiting = waiting[:count], waiting[count:]
            point = self._parameters.at(self._values.draw())
            slopes, new = no_slopes(point.tables, point.g), new_student(graph, point.g)
            add_slopes(point.tables, graph, new, self._histories, batch, self._notes, slopes)
            pace = _PACE * min(1, 1.5 * (1 - step / steps))
            gradient = self._parameters.gradient(point, slopes)
            self._values.climb(gradient, _EVIDENCE * students / count, pace)
            self.steps += 1

    def questions_only(self, passes: int) -> list[Question]:
        """With all else held as it is, and each item as a chain apart."""
        setup = self._start.tracing
        new = new_student(self._chains, setup.student(setup.g).mastered.clip(1e-4, 1 - 1e-4))
        slopes = no_slopes(setup.tables, new.g)
        for _ in range(passes):
            students = self._rng.permutation(len(self._sizes))
            add_slopes(
                setup.tables, self._chains, new, self._histories, students, self._notes, slopes
            )
        return self._fitted_questions(self._start.rates.mean_guess)

    def result(self) -> tuple[Model, float]:
        """The model, and the mean log-likelihood of a next answer, on a sample if it is slow."""
        point, own = self._parameters.at(self._values.means()), slice(self._start.tracing.classes)
        weights, mean = self._form(point)
        tables, rates = point.tables, {name: _plain(x.T[own]) for name, x in point.rates.items()}
        prior = ClassPrior(softmax(tables.log_weights[own]), _plain(point.g.T[own]))
        dynamics = Dynamics(
            **{name: rates[name] for name in RATES},
            forgetting_gap=Gap(*tables.gaps[0]),
            pickup_gap=Gap(*tables.gaps[1]),
            fading=tables.fading,
            tempering=tables.tempering,
            form=weights,
        )
        model = self._start.changed(
            careless=rates["careless"],
            guess=rates["guess"],
            prior=prior,
            tree=self._start.tracing.family,
            questions=self._fitted_questions(prior.weights @ rates["guess"]),
            dynamics=dynamics,
            fitted=True,
        )
        return model, mean

    def _form(self, point: Point) -> tuple[Floats, float]:
        histories, graph = self._histories, self._graph
        most = min(_FORM_ANSWERS, _TREE_WORK / 3 / self._work if len(graph.dependents) else np.inf)
        students = self._rng.permutation(len(self._sizes))
        students = students[: 1 + np.searchsorted(np.cumsum(self._sizes[students]), most)]
        answers = np.concatenate([np.arange(*histories.starts[who : who + 2]) for who in students])
        features: Any = np.zeros((len(answers), form.FEATURES), np.float32)
        _, expected, _ = answer_by_answer(
            point.tables,
            graph,
            new_student(graph, point.g),
            form.no_answers(len(point.tables.notion_of)),
            histories,
            students,
            held_out_shifts(self._notes, histories, answers),
            question_keys(self._questions),
            features,
        ).T
        right, own = histories.answer[answers] == RIGHT, histories.is_practice[answers]
        items = histories.item[answers][own], len(point.tables.notion_of)
        weights = fit_form(features[own], *items, expected[own], right[own], self._rng)
        return weights, float(np.log(np.where(right, expected, 1 - expected)).mean())

    def _fitted_questions(self, item_guess: Floats) -> list[Question]:
        count, question = len(self._questions), self._histories.question
        shifts = all_shifts(self._notes, np.arange(count), np.full(count, -1))
        items, names = self._start.structure.items, self._questions
        if self._holds_start and count:  # else the questions would move their items after all
            item, answers = (
                np.array([own for own, _ in names]),
                np.bincount(question[question >= 0]),
            )
            for own in shifts.T:
                own -= np.bincount(item, own * answers)[item] / np.bincount(item, answers)[item]
        guess = shifted(item_guess[[item for item, _ in names]], shifts[:, 1])
        columns = (-shifts[:, 0]).round(4), _plain(guess), np.bincount(question[question >= 0])
        rows = zip(names, *(own.tolist() for own in columns), strict=True)
        return [Question(name, items[item], *numbers) for (item, name), *numbers in rows]


def _plain(chances: Floats) -> Floats:
    """Short in a model file."""
    return chances.round(_DIGITS).clip(10**-_DIGITS, 1 - 10**-_DIGITS)
