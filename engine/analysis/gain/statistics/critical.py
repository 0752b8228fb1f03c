"""Exact critical values for one question when nobody learns, forgets or slips.

W ~ Binomial(students, (1 - mu)(1 - p)) are wrong on the pre-test, and K ~ Binomial(W, p) of them
are right on the post-test. Given W, gamma and the gain both rise in equal steps with K.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from engine.analysis.gain.statistics.guessing import guessing_rate
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number

MAX_STUDENTS = 10_000_000
TABLE_ROWS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # the values of mu in the paper's tables

_ROUNDING = 1e-11
_WORTH_LISTING = 600  # values of a distribution; above that, halving their range is quicker


@dataclass(frozen=True)
class CriticalValues:
    """An estimate above `cv95` is significant at 95%. `cv90` and `cv95` are the gain's.

    A class drawn with this `mu` shows one between `mu_low` and `mu_high` 95 times in 100.
    """

    students: int
    mu: float
    guess: float
    cv90: float
    cv95: float
    gamma_cv90: float
    gamma_cv95: float
    mu_low: float
    mu_high: float


@dataclass(frozen=True)
class TableTest:
    """The largest critical values among the rows whose true mu could have given the one seen."""

    rows: tuple[CriticalValues, ...]
    cv90: float
    cv95: float
    gamma_cv90: float
    gamma_cv95: float

    def significant_at(self, estimate: float, of: str = "gain") -> int | None:
        """95, 90 or None, for an estimate of the "gain" or of "gamma"."""
        values = {"gain": (self.cv95, self.cv90), "gamma": (self.gamma_cv95, self.gamma_cv90)}[of]
        passed = (n for n, cv in zip((95, 90), values, strict=True) if estimate > cv + _ROUNDING)
        return next(passed, None)


def critical_values(
    students: int, mu: float, options: int | str | None = None, *, guess: float | None = None
) -> CriticalValues:
    """The 90% and 95% quantiles of the gain and of gamma under no learning.

    `mu` is the share who know the answer. As in Smith and White's (2021) tables, a class with no
    wrong answer on the pre-test, whose gain is undefined, ranks as a gain of 1.

    >>> found = critical_values(students=30, mu=0.6, options=4)
    >>> round(found.cv90, 3), round(found.cv95, 3)
    (0.259, 0.333)
    """
    students = whole_number(students, "The number of students", 1, MAX_STUDENTS)
    return _critical_values(students, proportion(mu, "mu"), guessing_rate(options, guess))


def table_test(
    students: int, mu: float, options: int | str | None = None, *, guess: float | None = None
) -> TableTest:
    """The paper's table procedure for an estimated `mu`, on exact rows for this class size.

    Where no row fits, as with a large class or mu near 1, the row for `mu` itself is used.

    >>> table_test(students=30, mu=0.6, options=4).significant_at(0.4)
    90
    """
    students = whole_number(students, "The number of students", 1, MAX_STUDENTS)
    p = guessing_rate(options, guess)
    mu = proportion(mu, "mu", least=-p / (1 - p) - _ROUNDING)
    ranges = {row: _mu_range(students, row, p) for row in TABLE_ROWS}
    fitting = [r for r, (low, high) in ranges.items() if low - _ROUNDING <= mu <= high + _ROUNDING]
    rows = tuple(_critical_values(students, row, p) for row in fitting or [max(mu, 0.0)])
    names = "cv90", "cv95", "gamma_cv90", "gamma_cv95"
    return TableTest(rows, *(max(getattr(row, name) for row in rows) for name in names))


@lru_cache(maxsize=4096)
def _critical_values(students: int, mu: float, p: float) -> CriticalValues:
    wrong, chances = _wrong_before(students, mu, p)
    gain_step = 1 / ((1 - p) * np.maximum(wrong, 1))
    gamma_step = np.full(len(wrong), 1 / (students * (1 - p) ** 2))
    lattices = [
        (np.where(wrong > 0, -p / (1 - p), 1), gain_step),
        (-p * wrong * gamma_step, gamma_step),
    ]
    quantiles = [q for lattice in lattices for q in _quantiles(wrong, chances, p, *lattice)]
    return CriticalValues(students, mu, p, *quantiles, *_mu_range(students, mu, p))  # type: ignore[call-arg]


def _wrong_before(students: int, mu: float, p: float) -> tuple[Ints, Floats]:
    """The values of W that have any weight, and their probabilities."""
    rate = (1 - mu) * (1 - p)
    mean, reach = students * rate, 8 * np.sqrt(students * rate * (1 - rate)) + 20
    wrong = np.arange(max(0, int(mean - reach)), min(students, int(mean + reach)) + 1)
    return wrong, np.diff(bdtr(wrong, students, rate), prepend=0)


@lru_cache(maxsize=4096)
def _mu_range(students: int, mu: float, p: float) -> tuple[float, float]:
    wrong, chances = _wrong_before(students, mu, p)
    most, fewest = wrong[np.searchsorted(chances.cumsum(), [0.975, 0.025])].tolist()
    return 1 - most / (students * (1 - p)), 1 - fewest / (students * (1 - p))


def _quantiles(wrong: Ints, chances: Floats, p: float, start: Floats, step: Floats) -> list[float]:
    """The least x with P(start[W] + K step[W] <= x) of 0.9 or more, and the same for 0.95."""

    def last_under(x: float) -> Ints:
        lucky: Ints = np.clip(np.floor((x - start) / step), -1, wrong).astype(np.int64)
        return lucky

    def mass(lucky: Ints, rows: Ints | slice = slice(None)) -> Floats:
        below = np.where(lucky < 0, 0, bdtr(np.maximum(lucky, 0), wrong[rows], p))
        return chances[rows] * below

    found = []
    for level in (0.9 - _ROUNDING, 0.95 - _ROUNDING):
        low, high = float(start.min()) - 1, float((start + step * wrong).max()) + 1
        while (last_under(high) - last_under(low)).sum() > _WORTH_LISTING + len(wrong):
            middle = (low + high) / 2
            low, high = (middle, high) if mass(last_under(middle)).sum() < level else (low, middle)
        before = last_under(low)
        counts = last_under(high) - before
        rows = np.repeat(np.arange(len(wrong)), counts)
        lucky = np.arange(len(rows)) + (before + 1 + counts - counts.cumsum())[rows]
        values = start[rows] + lucky * step[rows]
        order = np.argsort(values)
        reached = mass(before).sum() + (mass(lucky, rows) - mass(lucky - 1, rows))[order].cumsum()
        found.append(round(float(values[order[np.searchsorted(reached, level)]]), 13) + 0.0)
    return found
