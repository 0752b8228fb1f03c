"""A distribution over classes and states that can be reweighed and queried exactly."""

import copy
from typing import Self

import numpy as np

from kst.bits import Bools, Floats
from kst.inference import passes
from kst.inference.circuit import Circuit
from kst.inference.lanes import WIDTH, aligned

# Stands for log 0. Being finite, it lets impossible answers outvote each other instead of
# giving NaN, and no run of possible ones comes near it.
LOG_ZERO = -1e5


def log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(probabilities), LOG_ZERO)


def in_blocks(by_class: Floats) -> Floats:
    """From [class, column] to the [block, column, lane] of the passes, padded with zeros."""
    classes, columns = by_class.shape
    blocks = aligned(-(-classes // WIDTH), columns)
    padded = np.zeros((len(blocks) * WIDTH, columns))
    padded[:classes] = by_class
    blocks[:] = padded.reshape(-1, WIDTH, columns).transpose(0, 2, 1)
    return blocks


class Belief:
    """Within a class, a state's probability is proportional to the product of its leaves.

    `log_leaves` is [class, leaf], without the leaf ONE. Passes run when a result is asked for,
    and then only above the leaves that changed.
    """

    def __init__(self, circuit: Circuit, log_leaves: Floats, class_weights: Floats) -> None:
        self.circuit = circuit
        self._shape = circuit.operands, circuit.is_sum, circuit.leaves
        exponents = in_blocks(np.pad(log_leaves / np.log(2), ((0, 0), (1, 0))))
        self._allocate(len(exponents))
        self._value[:, : circuit.leaves, 0] = np.exp2(exponents % 1)
        self._value[:, : circuit.leaves, 1] = np.floor(exponents)
        self._stale = np.ones(len(circuit.operands), np.bool_)
        self._log_weights: Floats = np.zeros(len(class_weights))
        self._totals: Floats | None = None
        self._log_weights = log(class_weights) - self._class_totals()  # divides by each Z
        self._totals = log(class_weights)

    def _allocate(self, blocks: int) -> None:
        # In two pieces, which the allocator then reuses. It gives many small ones back to the
        # kernel each time, and so it does with one of over 32 MB.
        nodes = len(self.circuit.operands)
        self._value = aligned(2 * blocks, nodes).reshape(blocks, -1, 2, WIDTH)
        room = aligned(2 * blocks + 2, nodes)
        self._share, self._flow, self._scratch = np.split(room, [blocks, 2 * blocks])
        self._moments = aligned(blocks, 1 + self.circuit.notions)
        self._probabilities: Floats | None = None

    @classmethod
    def uniform(cls, circuit: Circuit) -> Self:
        return cls(circuit, np.zeros((1, circuit.leaves - 1)), np.ones(1))

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._allocate(len(self._share))
        # Gates are worked out again when first needed, which takes no longer than copying them.
        twin._value[:, : self.circuit.leaves] = self._value[:, : self.circuit.leaves]
        twin._stale, twin._totals = np.ones_like(self._stale), None
        twin._log_weights = self._log_weights.copy()
        return twin

    def weigh(self, notion: int, log_ratio: Floats, log_without: Floats) -> None:
        """Multiply, by class, all states by `without`, and those with the notion by `ratio`.

        Numbers past the last notion stand for the ready leaves.
        """
        passes.scale_leaf(self._value, 1 + notion, log_ratio)
        self._log_weights += log_without
        self._stale[1 + notion] = True
        self._totals = self._probabilities = None

    def _class_totals(self) -> Floats:
        if self._totals is None:
            passes.ascend(*self._shape, self._stale, self._value, self._share)
            self._totals = passes.class_totals(self._value, self.circuit.root, self._log_weights)
        return self._totals

    def log_total(self) -> float:
        """The log of the probability of all the evidence."""
        return float(np.logaddexp.reduce(self._class_totals()))

    def class_probabilities(self) -> Floats:
        return np.exp(self._class_totals() - self.log_total())

    def log_probability(self, leaves: list[int]) -> float:
        """The log of the probability of the state whose term has these leaves."""
        return float(np.logaddexp.reduce(self.log_probability_by_class(leaves)))

    def log_probability_by_class(self, leaves: list[int]) -> Floats:
        """The same for the state together with each class."""
        value = self._value[:, leaves]
        logs = (np.log(value[:, :, 0]) + value[:, :, 1] * np.log(2)).sum(axis=1).ravel()
        joint: Floats = logs[: len(self._log_weights)] + self._log_weights - self.log_total()
        return joint

    def probabilities(self) -> Floats:
        """Each notion's probability of being mastered."""
        if self._probabilities is None:
            totals, circuit = self._class_totals(), self.circuit
            self._probabilities = passes.descend(
                *self._shape, circuit.root, totals, self._share, self._flow, circuit.notions
            )
        return self._probabilities

    def flow(self) -> Floats:
        """See `passes`. It is overwritten after the next change."""
        self.probabilities()
        return self._flow

    def by_class(self) -> Floats:
        """[class, leaf]: the joint probability of the class and of each leaf but ONE."""
        leaves = self.flow()[:, 1 : self.circuit.leaves].transpose(0, 2, 1)
        return leaves.reshape(-1, self.circuit.leaves - 1)[: len(self._log_weights)].copy()

    def covariances(self, points: Floats) -> Floats:
        """See `passes.covary`. It is overwritten by the next call."""
        root, flow = self.circuit.root, self.flow()
        passes.covary(*self._shape, root, self._share, flow, points, self._scratch, self._moments)
        return self._moments

    def best_state(self, points: Floats) -> Bools:
        """The state whose notions have the most points in all."""
        return passes.best_state(*self._shape, self.circuit.root, points)

    def sample(self, count: int, rng: np.random.Generator, of_class: int | None = None) -> Bools:
        """States, as [draw, notion]."""
        weights = self.class_probabilities()
        classes = np.full(count, of_class)
        if of_class is None:
            classes = rng.choice(len(weights), count, p=weights / weights.sum())
        states = np.empty((count, self.circuit.notions), np.bool_)
        for drawn in np.unique(classes):
            rows = np.flatnonzero(classes == drawn)
            shares = self._share[drawn // WIDTH, :, drawn % WIDTH].copy()
            uniforms = rng.random((len(rows), 2 * self.circuit.notions))
            states[rows] = passes.trace(*self._shape, self.circuit.root, shares, uniforms)
        return states
