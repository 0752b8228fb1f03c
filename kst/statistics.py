"""Rates, their intervals, the AUROC and the bootstrap. What is undefined is NaN."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kst.bits import Bools, Floats, Ints

# `map`, or something like it that spreads the jobs over processes.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
# Draws so many samples, and gives a row of statistics for each.
Draw = Callable[[np.random.Generator, int], ArrayLike]

Z_95 = NormalDist().inv_cdf(0.975)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    result: Floats = np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))
    return result


def wilson(hits: ArrayLike, trials: ArrayLike, z: float = Z_95) -> tuple[Floats, Floats]:
    """The score interval of a rate."""
    rate, pull = ratio(hits, trials), ratio(z**2, trials)
    centre, reach = rate + pull / 2, np.sqrt(pull * (rate * (1 - rate) + pull / 4))
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return np.maximum(low, 0), np.minimum(high, 1)


def ranks(score: Floats) -> Ints:
    """From 0 without gaps. Scores that differ only by rounding share a rank."""
    return np.unique(score.round(12), return_inverse=True)[1]


def auroc(rank: Ints, correct: Bools) -> float:
    """The chance that a right answer outranks a wrong one. A tie counts half."""
    cells = np.bincount(2 * rank + correct, minlength=2 * (rank.max(initial=0) + 1))
    return auroc_of_counts(*cells.reshape(-1, 2).T)


def auroc_of_counts(wrong: NDArray[Any], right: NDArray[Any]) -> float:
    """The same from the answers at each rank."""
    return float(ratio(right @ wrong.cumsum() - right @ wrong / 2, right.sum() * wrong.sum()))


def bootstrap(draw: Draw, samples: int, batch: int, seed: Sequence[int], map: Map = map) -> Floats:
    """[sample, statistic]. Each batch has its own seed, so `map` cannot change the result."""
    jobs = [([*seed, start], min(batch, samples - start)) for start in range(0, samples, batch)]
    run = partial(_draw_batch, draw)
    return np.concatenate(list(map(run, jobs)) if len(jobs) > 1 else [run(jobs[0])])


def _draw_batch(draw: Draw, job: tuple[list[int], int]) -> Floats:
    seed, size = job
    return np.asarray(draw(np.random.default_rng(seed), size), float)
