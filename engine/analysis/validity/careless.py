"""Careless errors, from two answers to the same item (the paper's section 2.3.3 and appendix)."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from engine.analysis.results import AnalysisResult
from engine.analysis.validity.observations import RepeatedProblems
from engine.analysis.validity.statistics import bisect
from kst.bits import Bools, Floats
from kst.errors import KstError
from kst.results import Grid, Part
from kst.statistics import Z_95, ratio

Method = Literal["chi-square", "likelihood"]

MIN_PAIRS = 30
MIN_SOLVED = 10  # pairs with a right answer: the others say nothing about slipping

_TINY = 1e-100


@dataclass(frozen=True)
class CarelessError(AnalysisResult):
    """What `careless_error` gives.

    Attributes
    ----------
    pairs : int
    epsilon, low, high : float
        P(a wrong answer | mastered), and its 95% interval.
    gamma : float
        P(mastered) among these pairs.
    chi_square, p_value : float
        The test of the model's fit, with one degree of freedom.
    cause : str or None
        Why the rate is not estimable, in which case the figures are NaN.
    """

    pairs: int
    epsilon: float
    low: float
    high: float
    gamma: float
    chi_square: float
    p_value: float
    cause: str | None

    @property
    def summary(self) -> str:
        if self.cause:
            return f"The careless rate is {self.cause}."
        return (
            f"Students who have mastered an item slip on {self.epsilon:.1%} of their answers to it "
            f"(95% interval {self.low:.1%} to {self.high:.1%})."
        )

    def parts(self) -> list[Part]:
        facts = {"Pairs": self.pairs, "Share who have mastered it (gamma)": self.gamma}
        facts |= {"Chi-square": self.chi_square, "p": self.p_value}
        return [self.summary, Grid.of_facts(facts)]


def careless_error(
    n00: int, n01: int, n10: int, n11: int, guess: float = 0.0, method: Method = "chi-square"
) -> CarelessError:
    """Estimate an item's careless rate from students who answered it twice.

    A share gamma of the students has mastered the item and slips at the rate epsilon. The others
    guess at a known rate.

    Parameters
    ----------
    n00, n01, n10, n11 : int
        How many were wrong twice, wrong then right, right then wrong, and right twice.
    guess : float, default 0
        The chance of a right answer without mastery.
    method : {"chi-square", "likelihood"}
        The measure of misfit that the estimate minimises and its interval profiles.

    Returns
    -------
    CarelessError

    References
    ----------
    Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in a
    Learning Space", section 2.3.3.

    Examples
    --------
    >>> found = careless_error(400, 90, 60, 450)
    >>> round(found.epsilon, 4), round(found.gamma, 4), round(found.chi_square, 2)
    (0.1453, 0.6141, 5.95)
    """
    counts = n00, n01, n10, n11
    if not all(isinstance(n, Real) and 0 <= float(n) < 1e15 for n in counts):
        raise KstError(f"The four counts must be numbers of 0 or more, not {counts}.")
    return CarelessModel(np.array(counts)[:, None], guess, method).results()[0]


def careless_errors(
    pairs: RepeatedProblems,
    guess: ArrayLike = 0.0,
    method: Method = "chi-square",
    min_pairs: int = MIN_PAIRS,
) -> pd.DataFrame:
    """By item: the four counts and the fields of `CarelessError`. `guess` may be by item."""
    counts = pairs.cross(pairs.extra, pairs.ordinary)
    results = CarelessModel(counts, guess, method).results(min_pairs)
    columns = {name: [vars(r)[name] for r in results] for name in CarelessError.__annotations__}
    return pairs.by_item(**dict(zip(["n00", "n01", "n10", "n11"], counts, strict=True)), **columns)


class CarelessModel:
    """The model for some tables at once; `counts` is [cell, table]."""

    def __init__(self, counts: NDArray[Any], guess: ArrayLike, method: Method) -> None:
        if method not in ("chi-square", "likelihood"):
            raise KstError(f"The method is chi-square or likelihood, not {method!r}.")
        self._counts, self._method = counts.astype(float), method
        self._guess = np.asarray(guess, float) + np.zeros(counts.shape[1])
        if not np.all((self._guess >= 0) & (self._guess < 1)):
            raise KstError("A guess rate must be at least 0, and below 1.")
        self._total = self._counts.sum(axis=0)
        # Pearson sums n^2 / p and the likelihood n log p, so slopes go as (n / p)^power.
        self._power = 2 if method == "chi-square" else 1

    def pooled(self) -> "CarelessModel":
        """All tables as one."""
        guess = np.nan_to_num(ratio(self._guess @ self._total, self._total.sum()))
        return CarelessModel(self._counts.sum(axis=1, keepdims=True), guess, self._method)

    def _cells(self, epsilon: ArrayLike, gamma: ArrayLike) -> Floats:
        masters, others = _twice(1 - np.add(epsilon, 0 * self._guess)), _twice(self._guess)
        cells: Floats = np.maximum(others + np.multiply(gamma, masters - others), _TINY)
        return cells

    def _pearson(self, cells: Floats) -> Floats:
        expected = self._total * cells
        return np.asarray(ratio((self._counts - expected) ** 2, expected).sum(axis=0))

    def _misfit(self, epsilon: ArrayLike, gamma: ArrayLike) -> Floats:
        cells = self._cells(epsilon, gamma)
        if self._method == "chi-square":
            return self._pearson(cells)
        return np.asarray(-2 * (self._counts * np.log(cells)).sum(axis=0))

    def _worsens(self, cells: Floats, direction: Floats) -> Bools:
        return np.asarray(((self._counts / cells) ** self._power * direction).sum(axis=0) <= 0)

    def _best_gamma(self, epsilon: Floats) -> Floats:
        others = self._cells(epsilon, 0.0)
        direction = self._cells(epsilon, 1.0) - others
        return bisect(lambda gamma: self._worsens(others + gamma * direction, direction), 0.0, 1.0)

    def _best_epsilon_of_masters(self) -> Floats:
        def is_past(epsilon: Floats) -> Bools:
            epsilon = epsilon + 0 * self._guess
            direction = np.array([epsilon, 0.5 - epsilon, 0.5 - epsilon, epsilon - 1])
            return self._worsens(self._cells(epsilon, 1.0), direction)

        return bisect(is_past, 0.0, 1 - self._guess)

    def _best_on_boundary(self) -> Floats:
        zero = np.zeros_like(self._guess)
        all_masters = np.array([self._best_epsilon_of_masters(), zero + 1])
        no_slips = np.array([zero, self._best_gamma(zero)])
        return np.where(self._misfit(*all_masters) < self._misfit(*no_slips), all_masters, no_slips)

    def estimates(self) -> tuple[Floats, Floats]:
        """Epsilon and gamma: in closed form or, if that is out of range, on the boundary."""
        n00, n01, n10, n11 = self._counts
        mixed = ((n01**self._power + n10**self._power) / 2) ** (1 / self._power)
        guess, (one, both) = self._guess, ratio([n11 + mixed, n11], n00 + 2 * mixed + n11)
        lead = ratio(both - 2 * guess * one + guess**2, one - guess)  # of masters over guessers
        inside = np.array([1 - guess - lead, ratio(one - guess, lead)])
        is_inside = (lead > 0) & np.all((inside >= 0) & (inside <= 1), axis=0)
        edge = inside if np.all(is_inside | (n11 == 0)) else self._best_on_boundary()
        epsilon, gamma = np.where(is_inside, inside, edge)
        is_seen = (n11 > 0) & (gamma * (1 - epsilon - guess) > 1e-9)
        return np.where(is_seen, epsilon, np.nan), gamma

    def results(self, min_pairs: int = 0) -> list[CarelessError]:
        epsilon, gamma = self.estimates()
        limit = self._misfit(epsilon, gamma) + Z_95**2

        def is_rejected(rate: Floats) -> Bools:
            return self._misfit(rate, self._best_gamma(rate)) > limit

        low, high = (bisect(is_rejected, epsilon, end) for end in (0.0, 1 - self._guess))
        statistic = self._pearson(self._cells(epsilon, gamma))
        figures = np.array([epsilon, low, high, gamma, statistic, chdtrc(1, statistic)]).T
        results = []
        for total, n00, own in zip(self._total, self._counts[0], figures, strict=True):
            cause = _cause(int(total), int(total - n00), own[0], min_pairs)
            shown: list[Any] = [*([math.nan] * len(own) if cause else own.tolist()), cause]
            results.append(CarelessError(int(total), *shown))
        return results


def _twice(right: Floats) -> Floats:
    wrong = 1 - right
    return np.array([wrong * wrong, wrong * right, right * wrong, right * right])


def _cause(pairs: int, solved: int, epsilon: float, min_pairs: int) -> str | None:
    if pairs < max(min_pairs, 1):
        return f"not estimable: {pairs} of the {min_pairs or MIN_PAIRS} pairs needed"
    if math.isnan(epsilon) or solved < min(MIN_SOLVED, min_pairs):
        return "not estimable: too few of these students have mastered the item"
    return None
