"""What a model believes about one student, answer by answer."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from kst.answers import Answer, answer_code
from kst.bits import Bools, Floats, Ints
from kst.compiled import in_place, inlined
from kst.inference.belief import Belief
from kst.inference.lanes import WIDTH, aligned, load, spread, store, total
from kst.inference.schedule import Steps
from kst.inference.sweeps import Room, covary
from kst.models.best_state import States, find_best, searchable
from kst.models.priors import Prior
from kst.models.rates import AVERAGE, Rates, Shifts
from kst.models.thinning import into_state
from kst.structures.listing import Listing
from kst.structures.structure import Structure

HALF = 0.5 + 1e-12  # an item at one half is not mastered, whichever way it was rounded
_LOOK_AHEAD_WORK = 4_000_000  # a millisecond or two
_NO_PARTS = np.zeros((0, 0), np.int64), np.zeros(0, np.int64)


class Assumptions(Protocol):
    """What a posterior takes from a `Model`."""

    structure: Structure
    prior: Prior
    rates: Rates
    is_exact: bool
    fitted: bool

    @property
    def prior_belief(self) -> Belief: ...


class Answering(NamedTuple):
    """What the kernels take from a model."""

    notion_of: Ints
    sizes: Floats
    floor: Floats  # see `Rates`
    slope: Floats
    turns: Ints  # see `Circuit.independent_parts`; empty unless the model looks ahead
    part_of: Ints  # by notion


class BasePosterior(ABC):
    """Items go by their position here, and results are arrays in the order of the items."""

    def __init__(self, model: Assumptions) -> None:
        self.model = model
        self._rates = model.rates
        self._notion_of = model.structure.notion_of
        self.sizes = np.bincount(self._notion_of).astype(float)  # items by notion
        self._best: tuple[Floats, Bools] | None = None  # with the probabilities that it is for

    @abstractmethod
    def observe(self, item: int, answer: Answer, shifts: Shifts = AVERAGE) -> None:
        """Bayes' rule: multiply each state by the answer's likelihood in it."""

    @abstractmethod
    def by_notion(self) -> Floats:
        """P(mastered) by notion."""

    @abstractmethod
    def success(self, items: Ints) -> Floats:
        """P(a right answer) for some items."""

    @abstractmethod
    def information(self, items: Ints) -> Floats:
        """How much an answer to each of some items is expected to say about the whole state."""

    def copy(self) -> Self:
        """One that takes further answers without changing this one."""
        return copy.copy(self)

    def mastery(self) -> Floats:
        """P(mastered)."""
        return self.by_notion()[self._notion_of]

    def evenness(self, items: Ints) -> Floats:
        """Largest for the item whose probability is nearest one half."""
        return 1 - abs(self.mastery()[items] - 0.5)

    def expected_errors(self, state: Bools) -> float:
        """How many items a state, given by notion, is expected to misclassify."""
        return float(self.sizes @ abs(state - self.by_notion()))

    def best_notions(self, bonus: Floats | None = None) -> Bools:
        """The state with the fewest misclassified items to be expected, by notion."""
        mastered, points = self.by_notion(), np.empty(len(self.sizes))
        if bonus is None and self._best and self._best[0] is mastered:
            return self._best[1]
        fill_points(mastered, self.sizes, points)
        if bonus is not None:
            return best_notions(self.model, points + bonus)
        self._best = mastered, best_notions(self.model, points)
        return self._best[1]

    def best_without(self, notions: Bools) -> Bools:
        """The best state that lacks these notions, as far as any does."""
        return self.best_notions(np.where(notions, -2.0 * len(self._notion_of), 0))


class Posterior(BasePosterior):
    """The posterior on the tree of projections."""

    def __init__(self, model: Assumptions) -> None:
        super().__init__(model)
        self.belief = model.prior_belief.copy()
        work = len(self.sizes) * len(self.belief.leaves) * len(self.belief.circuit.operands) * WIDTH
        self.looks_ahead = bool(model.fitted) and work <= _LOOK_AHEAD_WORK
        parts = self.belief.circuit.independent_parts if self.looks_ahead else _NO_PARTS
        rates = model.rates.floor, model.rates.slope
        self.answering = Answering(self._notion_of, self.sizes, *rates, *parts)

    def copy(self) -> Self:
        twin = super().copy()
        twin.belief = self.belief.copy()
        return twin

    def observe(self, item: int, answer: Answer, shifts: Shifts = AVERAGE) -> None:
        logs = self._rates.likelihoods(answer_code(answer), item, shifts)
        self.belief.weigh(self._notion_of[item], *logs)

    def by_notion(self) -> Floats:
        return self.belief.probabilities()

    def success(self, items: Ints) -> Floats:
        chances = np.empty(len(items))
        _fill_success(self.answering, self.belief.flow(), items, chances)
        return chances

    def information(self, items: Ints) -> Floats:
        """Score a state by its items, each weighted by the square of its present variance.

        This is the variance of the score that the answer would explain. A small fitted model can
        afford a score for each notion, which gives the exact fall in the items' summed variance.
        """
        belief, scores = self.belief, np.empty(len(items))
        steps = belief.circuit.steps_up, belief.circuit.steps_to_mastered
        room, known = belief.room_after_descent(), (belief.flow(), belief.probabilities())
        fill_information(*steps, room, self.answering, *known, items, self.scratch(), scores)
        return scores

    def scratch(self) -> tuple[Floats, Floats]:
        """For `fill_information`."""
        return np.empty(len(self.sizes)), aligned(2, len(self.belief.leaves), 1 + len(self.sizes))


def best_notions(model: Assumptions, points: Floats) -> Bools:
    """The state of the whole structure whose notions have the most points in all."""
    whole, best = model.structure.family, np.empty(len(points), np.bool_)
    is_state = (
        find_best(states_of(model), points, best) or model.is_exact or isinstance(whole, Listing)
    )
    return best if is_state else into_state(whole.span, best, points)


def states_of(model: Assumptions) -> States:
    whole = model.structure.family
    return searchable(whole, (whole if isinstance(whole, Listing) else model.prior_belief).circuit)


@in_place
def fewest_errors(mastered: Floats, sizes: Floats) -> float:
    """The expected errors of the set of the items above one half, which no state can beat."""
    errors = 0.0
    for notion in range(len(sizes)):
        errors += sizes[notion] * min(mastered[notion], 1 - mastered[notion])
    return errors


@in_place
def fill_points(mastered: Floats, sizes: Floats, points: Floats) -> None:
    """By how much crediting each notion lowers the expected errors, halved."""
    for notion in range(len(sizes)):
        points[notion] = sizes[notion] * (mastered[notion] - HALF)


@inlined
def _over_block(answering: Answering, by_leaf: Floats, item: int, block: int) -> Any:
    rate, first = block * len(answering.notion_of) + item, block * by_leaf.shape[1]
    mastered = load(by_leaf, first + 1 + answering.notion_of[item])
    return (
        load(answering.floor, rate) * load(by_leaf, first) + load(answering.slope, rate) * mastered
    )


@inlined
def over_answer(answering: Answering, by_leaf: Floats, item: int) -> float:
    """Turn what is linear in mastery, by class, into the same for a right answer."""
    right = spread(0.0)
    for block in range(len(by_leaf)):
        right = right + _over_block(answering, by_leaf, item, block)
    return total(right)  # type: ignore[no-any-return]


@in_place
def _fill_success(answering: Answering, flow: Floats, items: Ints, into: Floats) -> None:
    for index in range(len(items)):
        into[index] = over_answer(answering, flow, items[index])


@in_place
def fill_information(
    up: Steps,
    down: Steps,
    room: Room,
    answering: Answering,
    flow: Floats,
    mastered: Floats,
    items: Ints,
    scratch: tuple[Floats, Floats],
    into: Floats,
) -> None:
    """Each score's covariance with an answer, squared, over the answer's variance.

    To look ahead, one pass scores a notion of every independent part. With the answers to other
    parts, such a notion varies only through the class, which `_through_classes` takes out again.
    """
    points, moments, spare, sizes = scratch[0], scratch[1][0], scratch[1][1], answering.sizes
    turns = answering.turns
    for index in range(len(items)):
        into[index] = 0.0
    for turn in range(max(len(turns), 1)):
        for notion in range(len(sizes)):
            doubt = sizes[notion] * (mastered[notion] * (1 - mastered[notion])) ** 2
            points[notion] = 0.0 if len(turns) else doubt
        for part in range(turns.shape[1]):
            if turns[turn, part] >= 0:
                points[turns[turn, part]] = 1.0
                _by_class(flow, turns[turn, part], mastered[turns[turn, part]], spare)
        mean = 0.0
        for notion in range(len(sizes)):
            mean += points[notion] * mastered[notion]
        covary(up, down, room, flow, points, mean, moments)
        for index in range(len(items)):
            item, worth = items[index], 1.0
            covariance = over_answer(answering, moments, item)
            if turns.shape[1] > 1:
                _right_by_class(answering, flow, item, spare)
            for part in range(turns.shape[1]):
                notion = turns[turn, part]
                if part == answering.part_of[answering.notion_of[item]]:
                    worth = sizes[notion] if notion >= 0 else 0.0
                elif notion >= 0:
                    other = _through_classes(spare, notion)
                    into[index] += sizes[notion] * other**2
                    covariance -= other
            into[index] += worth * covariance**2
    for index in range(len(items)):
        success = over_answer(answering, flow, items[index])
        into[index] /= success * (1 - success) + 1e-15


@inlined
def _by_class(flow: Floats, notion: int, mastered: float, spare: Floats) -> None:
    """At the notion's leaf: how far each class's chance of it lies from everybody's."""
    for first in range(0, len(flow) * flow.shape[1], flow.shape[1]):
        chance = load(flow, first + 1 + notion) / (load(flow, first) + 1e-300)
        store(spare, first + 1 + notion, chance - mastered)


@inlined
def _right_by_class(answering: Answering, flow: Floats, item: int, spare: Floats) -> None:
    """At ONE: the chance of each class together with a right answer."""
    for block in range(len(flow)):
        store(spare, block * flow.shape[1], _over_block(answering, flow, item, block))


@inlined
def _through_classes(spare: Floats, notion: int) -> float:
    """From those two, the covariance of a notion and an answer that only the class connects."""
    by_lane = spread(0.0)
    for first in range(0, len(spare) * spare.shape[1], spare.shape[1]):
        by_lane = by_lane + load(spare, first) * load(spare, first + 1 + notion)
    return total(by_lane)  # type: ignore[no-any-return]
