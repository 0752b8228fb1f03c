"""Correlations, each for many items at once. What is undefined is NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, owens_t

from kst.bits import Bools, Floats, Ints
from kst.statistics import ratio

_FLAT = 1e-18  # a variance below this is rounding
_ROUNDING = 1e-12  # and so is one below this share of the mean square


def percentile(values: ArrayLike, percent: float = 50) -> float:
    """Of the values that are defined."""
    defined = np.asarray(values, float)[~np.isnan(values)]
    return float(np.percentile(defined, percent)) if len(defined) else np.nan


def bisect(is_past: Callable[[Floats], Bools], low: ArrayLike, high: ArrayLike) -> Floats:
    """Where a condition starts to hold on the way from `low` to `high`, or the nearer end."""
    before, after = np.asarray(low, float), np.asarray(high, float)
    for _ in range(36):
        past = is_past(middle := (before + after) / 2)
        before, after = np.where(past, before, middle), np.where(past, middle, after)
    return np.where(before == low, before, after)


def point_biserial(
    score: Floats, correct: Bools, group: Ints, groups: int, weights: Floats | None = None
) -> Floats:
    """By group. A score that never varies predicts nothing, so its correlation is 0."""
    weights = np.ones(len(score)) if weights is None else weights
    terms = biserial_terms(score, correct, group)
    return biserial_of_sums(*(np.bincount(group, weights * own, groups) for own in terms))


def biserial_terms(score: Floats, correct: Bools, group: Ints) -> list[NDArray[Any]]:
    """What is summed for each group. Scores count from its mean, so that rounding stays small."""
    centred = score - ratio(np.bincount(group, score), np.bincount(group))[group]
    return [np.ones(len(score)), correct, centred, centred**2, centred * correct]


def biserial_of_sums(size: ArrayLike, *sums: ArrayLike) -> Floats:
    right, score, square, product = (ratio(own, size) for own in sums)
    variance = square - score**2
    is_flat = variance < _FLAT + _ROUNDING * square
    covariance = np.where(is_flat, 0, product - score * right)
    return ratio(covariance, np.sqrt(np.maximum(variance, _FLAT) * right * (1 - right)))


def phi(table: ArrayLike) -> Floats:
    """From the cells 00, 01, 10 and 11."""
    a, b, c, d = np.asarray(table, float)
    return ratio(a * d - b * c, np.sqrt((a + b) * (c + d) * (a + c) * (b + d)))


def tetrachoric(table: ArrayLike) -> Floats:
    """The correlation of the normal pair which, cut in two each way, gives the cells 00 to 11.

    An empty cell counts as one half: left empty, it would give 1 or -1 whatever the others hold.

    >>> float(tetrachoric([40, 20, 20, 40]).round(6))
    0.5
    """
    a, b, c, d = np.where(np.equal(table, 0), 0.5, table)
    total = a + b + c + d
    # Owen's formula for the normal quadrant divides by the cuts.
    h, k = (np.where(share == 0.5, 1e-12, ndtri(share)) for share in np.add(a, [b, c]) / total)
    rest = (ndtr(h) + ndtr(k) - (h * k < 0)) / 2 - a / total

    def is_too_high(rho: Floats) -> Bools:
        root = np.sqrt(1 - rho**2)
        high: Bools = rest > owens_t(h, (k / h - rho) / root) + owens_t(k, (h / k - rho) / root)
        return high

    return np.where(np.isnan(phi(table)), np.nan, bisect(is_too_high, -1.0, 1.0))
