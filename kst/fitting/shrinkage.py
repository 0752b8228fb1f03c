"""Estimates that are shrunk by as much as the data call for, by stochastic variational Bayes.

Parameters come in groups. Each has a normal prior around zero, whose width is learned with them:
a group that explains nothing shrinks away. See Kucukelbir and others, "Automatic Differentiation
Variational Inference" (2017), and Kingma and Ba, "Adam" (2015).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kst.bits import Floats

Values = dict[str, Floats]

_FIRST_SPREAD = 0.1  # of the prior's width; more would drown weak factors before they can grow
_MOMENTUM, _MEMORY = 0.9, 0.98


@dataclass(frozen=True)
class Block:
    """A matrix of parameters, of which each column is a group."""

    rows: int
    widths: Sequence[float]  # of each column's prior, before any data
    doubt: float = 1.0  # the standard deviation of the logarithm of each width
    scatter: float = 0.0  # of the starting values, where equal ones would stay equal


class ShrunkValues:
    """A normal distribution for each parameter, in units of its group's width."""

    def __init__(self, blocks: Mapping[str, Block], rng: np.random.Generator) -> None:
        self._rng = rng
        self._places: dict[str, tuple[slice, tuple[int, int]]] = {}
        groups: list[int] = []
        widths: list[float] = []
        doubts: list[float] = []
        for name, block in blocks.items():
            own = block.widths
            place = slice(len(groups), len(groups) + block.rows * len(own))
            self._places[name] = place, (block.rows, len(own))
            groups += [*range(len(widths), len(widths) + len(own))] * block.rows
            widths += own
            doubts += [block.doubt] * len(own)
        self._group, self._widths, self._doubts = map(np.array, (groups, widths, doubts))
        size = len(groups)
        self._all = np.zeros(2 * size + len(widths))
        self._mean, self._log_spread, self._stretch = np.split(self._all, [size, 2 * size])
        self._log_spread[:] = np.log(_FIRST_SPREAD)
        for name, start in self._named(self._mean).items():
            start[:] = rng.normal(0, blocks[name].scatter, start.shape)
        self._velocity, self._power = np.zeros((2, len(self._all)))
        self._steps = 0

    def _named(self, flat: Floats) -> Values:
        return {name: flat[place].reshape(shape) for name, (place, shape) in self._places.items()}

    def means(self) -> Values:
        scale = (self._widths * np.exp(self._doubts * self._stretch))[self._group]
        return self._named(scale * self._mean)

    def draw(self) -> Values:
        """Values at which to take the gradient for the next `climb`."""
        self._scale = (self._widths * np.exp(self._doubts * self._stretch))[self._group]
        self._spread = np.exp(self._log_spread)
        self._noise = self._spread * self._rng.standard_normal(len(self._mean))
        return self._named(self._scale * (self._mean + self._noise))

    def climb(self, gradient: Values, times: float, pace: float) -> None:
        """One step up the evidence bound, given a batch's gradient at the last draw.

        The data are so many `times` the size of the batch.
        """
        pull = np.concatenate([gradient[name].ravel() for name in self._places])
        pull *= times * self._scale
        on_widths = np.bincount(self._group, pull * (self._mean + self._noise), len(self._widths))
        slope = np.concatenate(
            [
                pull - self._mean,
                pull * self._noise + 1 - self._spread**2,
                on_widths * self._doubts - self._stretch,
            ]
        )
        self._steps += 1
        self._velocity += (1 - _MOMENTUM) * (slope - self._velocity)
        self._power += max(1 - _MEMORY, 1 / self._steps) * (slope**2 - self._power)
        self._all += pace * self._velocity / (np.sqrt(self._power) + 1e-8)

    def divergence(self) -> float:
        """From the prior: what the evidence bound charges for the values."""
        each = (self._mean**2 + np.exp(2 * self._log_spread) - 1) / 2 - self._log_spread
        return float(each.sum() + self._stretch @ self._stretch / 2)
