"""What a model believes about one student, answer by answer."""

import copy
from abc import ABC, abstractmethod
from typing import Protocol, Self

import numpy as np

from kst.answers import Answer, answer_code
from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled
from kst.inference.belief import Belief
from kst.inference.lanes import load, spread, total
from kst.inference.passes import best_state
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


class BasePosterior(ABC):
    """Items go by their position here, and results are arrays in the order of the items."""

    def __init__(self, model: Assumptions) -> None:
        self.model = model
        self._rates = model.rates
        self._notion_of = model.structure.notion_of
        self._sizes = np.bincount(self._notion_of).astype(float)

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
        return float(self._sizes @ abs(state - self.by_notion()))

    def fewest_errors(self) -> float:
        """The same for the set of the items above one half, which no state can beat."""
        return _fewest_errors(self.by_notion(), self._sizes)

    def best_notions(self, bonus: Floats | None = None) -> Bools:
        """The state with the fewest misclassified items to be expected, by notion."""
        points = self._sizes * (self.by_notion() - HALF)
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
        self._answering = self._notion_of, model.rates.floor, model.rates.slope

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
        return _over_answers(self.belief.flow(), self.belief.circuit.root, items, *self._answering)

    def information(self, items: Ints) -> Floats:
        """Score a state by its items, each weighted by the square of its present variance.

        This is the variance of the score that the answer would explain. A small fitted model can
        afford a score for each notion, which gives the exact fall in the items' summed variance.
        """
        sizes = self._sizes
        if self.model.fitted and len(sizes) * self.belief.flow().size <= _LOOK_AHEAD_WORK:
            falls: Floats = sizes @ [self._explained(one, items) for one in np.eye(len(sizes))]
            return falls
        return self._explained(_doubts(self.belief.probabilities(), sizes), items)

    def _explained(self, points: Floats, items: Ints) -> Floats:
        """The score's covariance with each answer, squared, over the answer's variance."""
        moments, root = self.belief.covariances(points), self.belief.circuit.root
        return _explained(moments, self.belief.flow(), root, items, *self._answering)


def best_notions(model: Assumptions, points: Floats) -> Bools:
    """The state of the whole structure whose notions have the most points in all."""
    whole = model.structure.family
    circuit = (whole if isinstance(whole, Listing) else model.prior_belief).circuit
    best = best_state(circuit.operands, circuit.is_sum, circuit.leaves, circuit.root, points)
    is_state = model.is_exact or isinstance(whole, Listing)
    return best if is_state else into_state(whole.span, best, points)


@compiled
def _fewest_errors(mastered: Floats, sizes: Floats) -> float:
    return float((sizes * np.minimum(mastered, 1 - mastered)).sum())


@compiled
def _doubts(mastered: Floats, sizes: Floats) -> Floats:
    return sizes * (mastered * (1 - mastered)) ** 2


@compiled
def _explained(
    moments: Floats,
    flow: Floats,
    root: int,
    items: Ints,
    notion_of: Ints,
    floor: Floats,
    slope: Floats,
) -> Floats:
    covariance = _over_answers(moments, 0, items, notion_of, floor, slope)
    success = _over_answers(flow, root, items, notion_of, floor, slope)
    return covariance**2 / (success * (1 - success) + 1e-15)


@compiled
def _over_answers(
    by_node: Floats, whole: int, items: Ints, notion_of: Ints, floor: Floats, slope: Floats
) -> Floats:
    """Turn what is linear in mastery, by class, into the same for a right answer."""
    blocks, nodes, _ = by_node.shape
    result = np.empty(len(items))
    for index, item in enumerate(items):
        right = spread(0.0)
        for block in range(blocks):
            rate, node = block * len(notion_of) + item, block * nodes
            right = right + load(floor, rate) * load(by_node, node + whole)
            right = right + load(slope, rate) * load(by_node, node + 1 + notion_of[item])
        result[index] = total(right)
    return result
