"""The published method for large structures, which keeps a distribution on each of some parts.

See Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in a
Learning Space" (2013). How an answer reaches the other parts is our reading of it.
"""

import numpy as np
from scipy.sparse import csr_array

from kst.answers import Answer, answer_code
from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled
from kst.models.posterior import Assumptions, BasePosterior
from kst.models.rates import AVERAGE, Shifts

PART_SIZE = 20
COUNTED_STATES = 100_000
MAX_CELLS = 100_000_000  # notions times states, counted or listed

_FLOOR = 1e-200  # no state dies out, so that contradictory answers stay finite


class Parts:
    """Disjoint parts, each spread over all difficulties, with priors counted from some states."""

    def __init__(self, states: Bools) -> None:
        members, traces = _listable_parts(states)
        self.notions = np.full((len(members), PART_SIZE), -1)
        codes, priors, conditionals = [], [], []
        numbers = states.astype(np.float32)
        for part, own in enumerate(members):
            self.notions[part, : len(own)] = own
            seen, index, times = np.unique(traces[part], return_inverse=True, return_counts=True)
            shares = (1 / times[index]).astype(np.float32)
            averaging = csr_array((shares, (index, np.arange(len(index)))))
            codes.append(seen)
            priors.append(times / len(states))
            conditionals.append(np.clip(averaging @ numbers, 0, 1).T)
        # The parts' states stand side by side: part p has those from starts[p] to starts[p + 1].
        self.starts = np.cumsum([0, *map(len, codes)])
        self.codes, self.prior = np.concatenate(codes), np.concatenate(priors)
        self.mastered_given = np.ascontiguousarray(np.hstack(conditionals))  # [notion, state]


def _listable_parts(states: Bools) -> tuple[list[Ints], list[Ints]]:
    """Each part's notions, and the states' traces on it. Loose structures need smaller parts."""
    notions = states.shape[1]
    by_difficulty = np.argsort(-states.mean(axis=0), kind="stable")
    for size in PART_SIZE, 16, 12, 8, 4:
        count = -(-notions // size)
        members = [by_difficulty[part::count] for part in range(count)]
        traces = [states[:, own] @ (1 << np.arange(len(own))) for own in members]
        if sum(len(np.unique(own)) for own in traces) * notions <= MAX_CELLS:
            break
    return members, traces


class PartsPosterior(BasePosterior):
    def __init__(self, model: Assumptions, parts: Parts) -> None:
        super().__init__(model)
        self._parts = parts
        self._weights = parts.prior.copy()
        self._probabilities = self._reweighed(0, 1.0)

    def _reweighed(self, notion: int, ratio: float) -> Floats:
        parts = self._parts
        given = parts.mastered_given[notion]
        self._weights = np.maximum(
            self._weights * (1 - given + ratio * given.astype(float)), _FLOOR
        )
        probabilities = np.zeros(len(parts.mastered_given))
        _normalise(self._weights, parts.starts, parts.codes, parts.notions, probabilities)
        return probabilities

    def observe(self, item: int, answer: Answer, shifts: Shifts = AVERAGE) -> None:
        evidence = self._rates.evidence[answer_code(answer), item]
        if shifts != AVERAGE:
            by_class, _ = self._rates.likelihoods(answer_code(answer), item, shifts)
            evidence = self.model.prior.weights @ by_class
        ratio = float(np.exp(evidence.clip(-200, 200)))
        self._probabilities = self._reweighed(self._notion_of[item], ratio)

    def by_notion(self) -> Floats:
        return self._probabilities

    def success(self, items: Ints) -> Floats:
        mastered, rates = self._probabilities[self._notion_of[items]], self._rates
        return (
            mastered * (1 - rates.mean_careless[items]) + (1 - mastered) * rates.mean_guess[items]
        )

    def information(self, items: Ints) -> Floats:
        """The method knows no better rule than the item nearest one half."""
        return self.evenness(items)


@compiled
def _normalise(weights: Floats, starts: Ints, codes: Ints, notions: Ints, into: Floats) -> None:
    """Make each part's weights add up to 1, and sum them into the notions' probabilities."""
    for part in range(len(notions)):
        own = weights[starts[part] : starts[part + 1]]
        scale = 1 / own.sum()
        for state in range(len(own)):
            own[state] *= scale
        for bit, notion in enumerate(notions[part]):
            if notion >= 0:
                mass = 0.0
                for state in range(len(own)):
                    mass += own[state] * (codes[starts[part] + state] >> bit & 1)
                into[notion] = min(mass, 1.0)
