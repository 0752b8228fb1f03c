"""A distribution over classes and states that can be reweighed and queried exactly."""

import copy
import threading
from typing import Self

import numpy as np

from kst.bits import Bools, Floats
from kst.inference import passes, sweeps
from kst.inference.circuit import Circuit
from kst.inference.lanes import WIDTH, aligned
from kst.inference.schedule import Steps
from kst.inference.sweeps import Kept, Room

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


class _Memory(threading.local):
    """All of a thread's beliefs are swept in one room, which so stays in the processor's cache."""

    def __init__(self) -> None:
        self.room = Room(aligned(0), aligned(0), aligned(0), aligned(0), 0)
        self.kept = aligned(0)
        # The results with which the room's shares and doubts were made.
        self.totals: Floats | None = None
        self.flow: Floats | None = None

    def room_for(self, slots: int, blocks: int, sums: int) -> Room:
        room = self.room
        if sums != room.sums or slots > len(room.slots) or blocks * sums > len(room.share):
            sizes = zip(room[:-1], (slots, blocks * sums, blocks * sums, sums), strict=True)
            own, share, doubt, gain = (x if len(x) >= size else aligned(size) for x, size in sizes)
            self.room = Room(own, share, doubt, gain, sums)
        return self.room


_memory = _Memory()


class Belief:
    """Within a class, a state's probability is proportional to the product of its leaves.

    `log_leaves` is [class, leaf], without the leaf ONE. Where they are known to be `normalised`,
    so that each class's states add up to 1, a pass is saved. Passes run when a result is asked for.
    """

    def __init__(
        self, circuit: Circuit, log_leaves: Floats, class_weights: Floats, normalised: bool = False
    ) -> None:
        self.circuit = circuit
        exponents = in_blocks(log_leaves / np.log(2))
        self.leaves = aligned(len(exponents), circuit.leaves, 2)  # see `sweeps`
        self.leaves[:, 0, 0], self.leaves[:, 0, 1] = 1, 0
        self.leaves[:, 1:, 1] = whole = np.floor(exponents)
        self.leaves[:, 1:, 0] = np.exp2(exponents - whole)
        self.log_weights: Floats = np.zeros(len(class_weights))
        self._forget_results()
        self.log_weights = log(class_weights) - (0 if normalised else self._class_totals())
        self._forget_results()

    @classmethod
    def uniform(cls, circuit: Circuit) -> Self:
        return cls(circuit, np.zeros((1, circuit.leaves - 1)), np.ones(1))

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.leaves, twin.log_weights = aligned(*self.leaves.shape[:-1]), self.log_weights.copy()
        twin.leaves[:] = self.leaves
        return twin

    def weigh(self, notion: int, log_ratio: Floats, log_without: Floats) -> None:
        """Multiply, by class, all states by `without`, and those with the notion by `ratio`.

        Numbers past the last notion stand for the ready leaves.
        """
        sweeps.weigh(self.leaves, self.log_weights, 1 + notion, log_ratio, log_without)
        self._forget_results()

    def _forget_results(self) -> None:
        self._totals: Floats | None = None
        self._descended: tuple[Floats, Floats] | None = None

    def _room(self, down: Steps | None = None) -> Room:
        up = self.circuit.steps_up.slots
        slots = up + max(up, down.slots if down else 0)
        return _memory.room_for(slots, len(self.leaves), 1 + self.circuit.sums)

    def _ascend(self) -> Floats:
        """See that the room holds this belief's shares."""
        if (totals := self._totals) is None or totals is not _memory.totals:
            totals = np.empty(len(self.log_weights))
            sweeps.ascend(
                self.circuit.steps_up, self._room(), self.leaves, self.log_weights, totals
            )
            self._totals, _memory.totals, _memory.flow = totals, totals, None
        return totals

    def _descend(self, down: Steps) -> tuple[Floats, Floats]:
        totals, width = self._ascend(), len(down.outputs)
        flow, chances = aligned(len(self.leaves), width), np.empty(width - 1)
        sweeps.descend(down, self._room(down), totals, flow, chances)
        _memory.flow = flow
        return flow, chances

    def _class_totals(self) -> Floats:
        return self._ascend() if self._totals is None else self._totals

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
        value = self.leaves[:, leaves]
        logs = (np.log(value[:, :, 0]) + value[:, :, 1] * np.log(2)).sum(axis=1).ravel()
        joint: Floats = logs[: len(self.log_weights)] + self.log_weights - self.log_total()
        return joint

    def _results(self) -> tuple[Floats, Floats]:
        if self._descended is None:
            self._descended = self._descend(self.circuit.steps_to_mastered)
        return self._descended

    def probabilities(self) -> Floats:
        """Each notion's probability of being mastered."""
        return self._results()[1]

    def flow(self) -> Floats:
        """See `sweeps`. It has ONE and the mastered leaves."""
        return self._results()[0]

    def by_class(self) -> Floats:
        """[class, leaf]: the joint probability of the class and of each leaf but ONE."""
        leaves = self._descend(self.circuit.steps_to_leaves)[0][:, 1:].transpose(0, 2, 1)
        return leaves.reshape(-1, self.circuit.leaves - 1)[: len(self.log_weights)].copy()

    def room_after_descent(self) -> Room:
        """What `sweeps.covary` needs. It lasts until this thread sweeps another belief."""
        down = self.circuit.steps_to_mastered
        if self._descended is None or self._descended[0] is not _memory.flow:
            self._descended = self._descend(down)
        return self._room(down)

    def lend(self) -> Room:
        """A room for a kernel that will weigh and sweep this belief by itself."""
        self._forget_results()
        _memory.totals = _memory.flow = None
        return self._room(self.circuit.steps_to_mastered)

    def nothing_kept(self) -> Kept:
        """For that kernel's `sweeps.ascend_again`."""
        steps, blocks = self.circuit.upward.keeping, len(self.leaves)
        if len(_memory.kept) < (size := 2 * blocks * steps.slots):
            _memory.kept = aligned(size)
        slots, stale = (
            _memory.kept[:size].reshape(blocks, -1, WIDTH),
            np.ones(steps.slots, np.bool_),
        )
        return Kept(steps, slots, stale, np.empty(len(steps.rows), np.uint32))

    def take_back(self, totals: Floats, flow: Floats, chances: Floats) -> None:
        """That kernel's last results."""
        self._totals, self._descended = totals, (flow, chances)

    def best_state(self, points: Floats) -> Bools:
        """The state whose notions have the most points in all."""
        state = np.empty(len(points), np.bool_)
        passes.search(*self.circuit.flat, points, state)
        return state

    def sample(self, count: int, rng: np.random.Generator, of_class: int | None = None) -> Bools:
        """States, as [draw, notion]."""
        circuit, classes = self.circuit, np.full(count, of_class)
        if of_class is None:
            weights = self.class_probabilities()
            classes = rng.choice(len(weights), count, p=weights / weights.sum())
        states = np.empty((count, circuit.notions), np.bool_)
        self._ascend()
        room = self._room()
        for drawn in np.unique(classes):
            rows = np.flatnonzero(classes == drawn)
            shares = room.share[drawn // WIDTH * room.sums + circuit.upward.sum_of, drawn % WIDTH]
            uniforms = rng.random((len(rows), 2 * circuit.notions))
            states[rows] = passes.trace(*circuit.flat, shares, uniforms)
        return states
