"""What a model believes about one student, answer by answer."""

import copy
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, Self

import numpy as np

from kst.answers import Answer, answer_code
from kst.bits import Bools, Floats, Ints
from kst.compiled import in_place, inlined
from kst.inference.belief import Belief
from kst.inference.lanes import WIDTH, aligned, load, spread, total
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
    looks_ahead: bool


class BasePosterior(ABC):
    """Items go by their position here, and results are arrays in the order of the items."""

    def __init__(self, model: Assumptions) -> None:
        self.model = model
        self._rates = model.rates
        self._notion_of = model.structure.notion_of
        self.sizes = np.bincount(self._notion_of).astype(float)  # items by notion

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
        points = np.empty(len(self.sizes))
        fill_points(self.by_notion(), self.sizes, points)
        if bonus is not None:
            points += bonus
        return best_notions(self.model, points)

    def best_without(self, notions: Bools) -> Bools:
        """The best state that lacks these notions, as far as any does."""
        return self.best_notions(np.where(notions, -2.0 * len(self._notion_of), 0))


class Posterior(BasePosterior):
    """The posterior on the tree of projections."""

    def __init__(self, model: Assumptions) -> None:
        super().__init__(model)
        self.belief = model.prior_belief.copy()
        work = len(self.sizes) * len(self.belief.leaves) * len(self.belief.circuit.operands) * WIDTH
        looks_ahead = bool(model.fitted) and work <= _LOOK_AHEAD_WORK
        rates = model.rates.floor, model.rates.slope
        self.answering = Answering(self._notion_of, self.sizes, *rates, looks_ahead)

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
        return np.empty(len(self.sizes)), aligned(len(self.belief.leaves), 1 + len(self.sizes))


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
def over_answer(answering: Answering, by_leaf: Floats, item: int) -> float:
    """Turn what is linear in mastery, by class, into the same for a right answer."""
    right, leaf, width = spread(0.0), 1 + answering.notion_of[item], by_leaf.shape[1]
    for block in range(len(by_leaf)):
        rate = block * len(answering.notion_of) + item
        right = right + load(answering.floor, rate) * load(by_leaf, block * width)
        right = right + load(answering.slope, rate) * load(by_leaf, block * width + leaf)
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
    """Each score's covariance with an answer, squared, over the answer's variance."""
    (points, moments), sizes = scratch, answering.sizes
    scores = len(sizes) if answering.looks_ahead else 1
    for scored in range(scores):
        mean = 0.0
        for notion in range(len(sizes)):
            doubt = sizes[notion] * (mastered[notion] * (1 - mastered[notion])) ** 2
            points[notion] = 1.0 * (notion == scored) if answering.looks_ahead else doubt
            mean += points[notion] * mastered[notion]
        covary(up, down, room, flow, points, mean, moments)
        worth = sizes[scored] if answering.looks_ahead else 1.0
        for index in range(len(items)):
            explained = worth * over_answer(answering, moments, items[index]) ** 2
            explained += into[index] if scored else 0.0
            if scored == scores - 1:
                success = over_answer(answering, flow, items[index])
                explained /= success * (1 - success) + 1e-15
            into[index] = explained
