"""What a model believes about one student, answer by answer."""

import numpy as np

from kst.answers import Answer, answer_code
from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled
from kst.inference.belief import Belief
from kst.inference.lanes import load, spread, total
from kst.models.rates import Rates
from kst.structures.structure import Structure

_HALF = 0.5 + 1e-12  # an item at one half is not mastered, whichever way it was rounded


class Posterior:
    """Items go by their position here, and results are arrays in the order of the items."""

    def __init__(self, structure: Structure, rates: Rates, belief: Belief) -> None:
        self.belief = belief
        self._rates = rates
        self._notion_of = structure.notion_of
        self._sizes = np.bincount(structure.notion_of).astype(float)

    def observe(self, item: int, answer: Answer) -> None:
        """Bayes' rule: multiply each state by the answer's likelihood in it."""
        at = answer_code(answer), item
        rates = self._rates
        self.belief.weigh(self._notion_of[item], rates.log_ratio[at], rates.log_without[at])

    def mastery(self) -> Floats:
        """P(mastered)."""
        return self.belief.probabilities()[self._notion_of]

    def success(self, items: Ints) -> Floats:
        """P(a right answer) for some items."""
        return self._over_answers(self.belief.flow(), self.belief.circuit.root, items)

    def information(self, items: Ints) -> Floats:
        """How much an answer to each of some items is expected to say about the whole state.

        Score a state by its items, each weighted by its present variance. This is the variance
        of the score that the answer would explain: their covariance squared, over its variance.
        """
        mastered = self.belief.probabilities()
        moments = self.belief.covariances(self._sizes * mastered * (1 - mastered))
        covariance, success = self._over_answers(moments, 0, items), self.success(items)
        return covariance**2 / (success * (1 - success) + 1e-15)

    def _over_answers(self, by_node: Floats, whole: int, items: Ints) -> Floats:
        rates = self._rates
        return _over_answers(by_node, whole, items, self._notion_of, rates.floor, rates.slope)

    def best_notions(self) -> Bools:
        """The state with the fewest misclassified items to be expected, by notion."""
        return self.belief.best_state(self._sizes * (self.belief.probabilities() - _HALF))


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
