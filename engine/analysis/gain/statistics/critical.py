"""Exact critical values for one question when nobody learns, forgets or slips.

W ~ Binomial(students, (1 - mu)(1 - p)) are wrong on the pre-test, and K ~ Binomial(W, p) of them
are right on the post-test. Given W, gamma and the gain both rise in equal steps with K.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import bdtr

from engine.analysis.gain.statistics.guessing import guessing_rate
from engine.analysis.results import AnalysisResult
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number
from kst.errors import counted
from kst.plain import fields_of
from kst.results import Grid, Part

if TYPE_CHECKING:
    import pandas as pd

MAX_STUDENTS = 10_000_000
TABLE_ROWS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # the values of mu in the paper's tables

_ROUNDING = 1e-11
_WORTH_LISTING = 600  # values of a distribution; above that, halving their range is quicker
_OUTCOMES = {
    95: "significant at 95%",
    90: "significant at 90% and not at 95%",
    None: "not significant at 90%",
}


@dataclass(frozen=True)
class CriticalValues(AnalysisResult):
    """What `critical_values` gives.

    Attributes
    ----------
    students, mu, guess : number
        The class size, the share who know the answer, and the guessing rate.
    cv90, cv95 : float
        A gain above these is significant at 90% and at 95%.
    gamma_cv90, gamma_cv95 : float
        The same for gamma.
    mu_low, mu_high : float
        A class drawn with this `mu` shows one between these 95 times in 100.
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

    @property
    def summary(self) -> str:
        return (
            f"With {counted(self.students, 'student')} and mu = {self.mu:g}, a gain above "
            f"{self.cv95:.3f} or a gamma above {self.gamma_cv95:.3f} is significant at 95%."
        )

    def parts(self) -> Iterator[Part]:
        yield self.summary
        yield _grid(self)


@dataclass(frozen=True)
class CriticalTable(AnalysisResult):
    """What `critical_table` gives.

    Attributes
    ----------
    rows : tuple of CriticalValues
    table : DataFrame
        The same by `mu`.
    """

    rows: tuple[CriticalValues, ...]

    @property
    def table(self) -> "pd.DataFrame":
        """The `rows`, by `mu`."""
        import pandas as pd

        return pd.DataFrame(map(fields_of, self.rows)).set_index("mu")

    @property
    def summary(self) -> str:
        return "An estimate above the critical value for the class's true mu is significant."

    def parts(self) -> Iterator[Part]:
        yield self.summary
        yield _grid(*self.rows)


@dataclass(frozen=True)
class TableTest(CriticalTable):
    """What `table_test` gives.

    Attributes
    ----------
    rows, table
        As in `CriticalTable`, for each true mu that could have given the one seen.
    cv90, cv95, gamma_cv90, gamma_cv95 : float
        The largest of each among those rows.
    tested : dict
        The "gain" and the "gamma" that were given to be tested.
    """

    cv90: float
    cv95: float
    gamma_cv90: float
    gamma_cv95: float
    tested: dict[str, float]

    def _limits(self, of: str) -> tuple[float, float]:
        return {"gain": (self.cv90, self.cv95), "gamma": (self.gamma_cv90, self.gamma_cv95)}[of]

    def significant_at(self, estimate: float, of: str = "gain") -> int | None:
        """The highest level that an estimate passes.

        Parameters
        ----------
        estimate : float
        of : {"gain", "gamma"}

        Returns
        -------
        95, 90 or None
        """
        cv90, cv95 = self._limits(of)
        return 95 if estimate > cv95 + _ROUNDING else 90 if estimate > cv90 + _ROUNDING else None

    @property
    def summary(self) -> str:
        def sentence(name: str) -> str:
            limits = "largest critical values are {:.3f} and {:.3f}.".format(*self._limits(name))
            if (seen := self.tested.get(name)) is None:
                return f"The {name}'s {limits}"
            outcome = _OUTCOMES[self.significant_at(seen, name)]
            return f"A {name} of {seen:g} is {outcome}: the {limits}"

        return " ".join(map(sentence, self.tested or ["gain", "gamma"]))

    def to_dict(self) -> dict[str, Any]:
        passed = {name: self.significant_at(seen, name) for name, seen in self.tested.items()}
        return super().to_dict() | {"significant_at": passed}


def _grid(*rows: CriticalValues) -> Grid:
    return Grid(list(fields_of(rows[0])), [list(fields_of(row).values()) for row in rows])


def critical_values(
    students: int, mu: float, options: int | str | None = None, *, guess: float | None = None
) -> CriticalValues:
    """The exact 90% and 95% quantiles of one question's gain and gamma, if nobody learns or slips.

    As in the published tables, a class with no wrong answer on the pre-test, whose gain is
    undefined, ranks as a gain of 1.

    Parameters
    ----------
    students : int
        The size of the class.
    mu : float
        The share who know the answer.
    options : int or "open", optional
        The choices that the question has.
    guess : float, optional
        In place of `options`, the chance that a guess is right.

    Returns
    -------
    CriticalValues

    References
    ----------
    B. O. Smith and D. R. White (2021), "On Guessing", whose tables are simulated.

    Examples
    --------
    >>> found = critical_values(students=30, mu=0.6, options=4)
    >>> round(found.cv90, 3), round(found.cv95, 3)
    (0.259, 0.333)
    """
    students = whole_number(students, "The number of students", 1, MAX_STUDENTS)
    return _critical_values(students, proportion(mu, "mu"), guessing_rate(options, guess))


def critical_table(
    students: int, options: int | str | None = None, *, guess: float | None = None
) -> CriticalTable:
    """`critical_values` for mu from 0.1 to 0.8, the rows of Smith and White's (2021) tables.

    Parameters
    ----------
    students, options, guess
        As for `critical_values`.

    Returns
    -------
    CriticalTable

    Examples
    --------
    >>> print(critical_table(students=30, options=4).table.cv95[0.8].round(3))
    0.556
    """
    return CriticalTable(
        tuple(critical_values(students, mu, options, guess=guess) for mu in TABLE_ROWS)
    )


def table_test(
    students: int,
    mu: float,
    options: int | str | None = None,
    *,
    guess: float | None = None,
    gain: float | None = None,
    gamma: float | None = None,
) -> TableTest:
    """Test one question's gain or gamma when mu is only estimated.

    Of the rows of `critical_table`, it takes those whose true mu could have given the estimate, and
    uses their largest critical values. Where no row fits, as with a large class or mu near 1, it
    uses the values for `mu` itself.

    Parameters
    ----------
    students, options, guess
        As for `critical_values`.
    mu : float
        The class's estimated mu.
    gain, gamma : float, optional
        Estimates for the summary to judge.

    Returns
    -------
    TableTest

    References
    ----------
    B. O. Smith and D. R. White (2021), "On Guessing".

    Examples
    --------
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
    largest = {name: max(getattr(row, name) for row in rows) for name in names}
    tested = {name: seen for name, seen in (("gain", gain), ("gamma", gamma)) if seen is not None}
    return TableTest(rows, **largest, tested=tested)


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
