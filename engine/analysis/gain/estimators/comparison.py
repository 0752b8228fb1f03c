"""Which assumption errs less, p = 1/n or alpha = 0? Smith and White's comparative simulations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, expit

from engine.analysis.gain.estimators.trees import DecisionTrees, grow_trees
from engine.analysis.gain.statistics.estimates import estimate, ratio, tally
from engine.analysis.gain.statistics.guessing import MAX_GUESS
from engine.analysis.results import AnalysisResult
from engine.workers import Progress, Workers, spread
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number
from kst.errors import KstError, TooLargeError, counted
from kst.files import PathLike
from kst.plain import plain
from kst.results import Grid, Part
from kst.tables.writing import write_table

MAX_SETTINGS = 1_000_000
ERRORS = ("gamma_error_chance", "gamma_error_zero", "gain_error_chance", "gain_error_zero")

_TENTHS = (0.1, 0.2, 0.3, 0.4, 0.5)
_RATES = tuple(n / 100 for n in range(15, 36))
_STEEPNESS = 5  # of the logistic link between ability and learning, as in the paper's Appendix D
_CLASSES_A_JOB = 400_000
_CLASSES_AT_ONCE = 10_000
_MOST_SHOWN = 40  # settings; a larger grid is summed up by its trees


class SimulatedClass(NamedTuple):
    students: int
    mu: float
    gamma: float
    alpha: float
    p: float  # the true guessing rate


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorComparison(AnalysisResult):
    """What `compare_estimators` gives. Its text and its plain data include the `decision_trees`.

    Attributes
    ----------
    errors : DataFrame
        A row for each setting, with the mean absolute errors of gamma and of the gain. The
        `_chance` errors come from taking the guessing rate to be `assumed`, and the `_zero` errors
        from taking alpha as 0. An error is NaN if the estimate was undefined in any class.
    classes : int
        How many were simulated for each setting.
    """

    errors: pd.DataFrame
    classes: int

    @cached_property
    def _trees(self) -> DecisionTrees:
        return grow_trees(self.errors)

    @property
    def summary(self) -> str:
        size = f"{counted(len(self.errors), 'setting')}, with {self.classes:,} classes for each"
        return f"Simulated: {size}. {self._trees.summary}"

    def parts(self) -> Iterator[Part]:
        yield self.summary
        if len(self.errors) <= _MOST_SHOWN:
            yield Grid.of(self.errors, "Mean absolute errors (- if ever undefined)")
        yield self._trees.grid()

    def to_dict(self) -> dict[str, Any]:
        trees = plain(self._trees.trees)
        return super().to_dict() | {"settings": len(self.errors), "trees": trees}

    def write_table(self, path: PathLike) -> None:
        """Save `errors` at `path`, as .xlsx or else as CSV."""
        write_table(path, list(self.errors.columns), [row.values() for row in plain(self.errors)])


def compare_estimators(
    *,
    students: Iterable[int] | int = (30, 50, 100),
    mu: Iterable[float] | float = _TENTHS,
    gamma: Iterable[float] | float = _TENTHS,
    alpha: Iterable[float] | float = (0.01, 0.02, 0.03, 0.04, 0.05),
    p: Iterable[float] | float = _RATES,
    assumed: Iterable[float] | float = (0.25, 0.2),
    questions: int = 30,
    classes: int = 10_000,
    ability: bool = False,
    seed: int = 0,
    workers: Workers = None,
    progress: Progress | None = None,
) -> EstimatorComparison:
    """Simulate which assumption errs less: a guessing rate of 1/n, or no forgetting (alpha = 0).

    Each estimate is compared with its own simulated class's true value. There is a setting for each
    combination with mu + gamma + alpha <= 1 and alpha <= mu. The defaults are the published grid
    of 15,120 settings, which takes minutes.

    Parameters
    ----------
    students : int or iterable of int
        Class sizes.
    mu, gamma, alpha : float or iterable of float
        The shares known at the start, learned and forgotten.
    p, assumed : float or iterable of float
        The true guessing rates, and those that are assumed.
    questions : int, default 30
    classes : int, default 10,000
        For each setting.
    ability : bool, default False
        Whether students who know more also learn more and forget less.
    seed : int, default 0
    workers : int or str, optional
        A number of processes, or a Dask scheduler's address. By default, all cores for a long job.
    progress : callable, optional
        Is told how many settings are done, and how many there are.

    Returns
    -------
    EstimatorComparison

    References
    ----------
    B. O. Smith and D. R. White (2021), "On Guessing".

    Examples
    --------
    >>> found = compare_estimators(students=30, mu=0.3, gamma=0.2, alpha=0.04, p=0.25, assumed=0.25)
    >>> found.errors[["gain_error_chance", "gain_error_zero"]].round(2).to_numpy().tolist()
    [[0.02, 0.06]]
    """
    sizes = [whole_number(n, "The number of students", 1, 1_000_000) for n in _listed(students)]
    shares = [
        [proportion(value, name, most=most) for value in _listed(values)]
        for name, values, most in (
            *(("mu", mu, 1), ("gamma", gamma, 1), ("alpha", alpha, 1)),
            *(("p", p, MAX_GUESS), ("The assumed rate", assumed, MAX_GUESS)),
        )
    ]
    whole_number(questions, "The number of questions", 1, 5_000)
    whole_number(classes, "The number of classes", 1, 10_000_000)
    whole_number(seed, "The seed")
    if (count := len(sizes) * prod(map(len, shares))) > MAX_SETTINGS:
        raise TooLargeError(f"The grid has {count:,} settings; the limit is {MAX_SETTINGS:,}.")
    *truths, rates = shares
    grid = map(SimulatedClass._make, product(sizes, *truths))
    settings = [s for s in grid if s.mu + s.gamma + s.alpha <= 1 + 1e-9 and s.alpha <= s.mu]
    if not settings or not rates:
        raise KstError("No setting has mu + gamma + alpha <= 1 and alpha <= mu.")
    numbered, batch = list(enumerate(settings)), max(1, _CLASSES_A_JOB // classes)
    jobs = [numbered[start : start + batch] for start in range(0, len(settings), batch)]
    errors: list[Floats] = []
    for found in spread(partial(_job, rates, questions, classes, ability, seed), jobs, workers):
        errors += found
        if progress:
            progress(len(errors) * len(rates), len(settings) * len(rates))
    rows = [
        (rate, *setting, *by_rate[number])
        for number, rate in enumerate(rates)
        for setting, by_rate in zip(settings, errors, strict=True)
    ]
    columns = ["assumed", *SimulatedClass._fields, *ERRORS]
    return EstimatorComparison(pd.DataFrame(rows, columns=columns), classes)


def decision_trees(comparison: EstimatorComparison | pd.DataFrame) -> DecisionTrees:
    """Sum up a comparison as a few questions that lead to the assumption which errs less.

    There is a tree for each estimator and assumed rate. It splits the settings on |assumed - p|,
    mu, alpha and the class size, by Gini impurity and at most four deep, and is pruned by cost
    complexity.

    Parameters
    ----------
    comparison : EstimatorComparison or DataFrame
        What `compare_estimators` gave, or some rows of its `errors`.

    Returns
    -------
    DecisionTrees

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone (1984), "Classification and Regression Trees".

    Examples
    --------
    >>> found = compare_estimators(mu=0.3, gamma=0.2, alpha=0.02, p=[0.25, 0.45], assumed=0.25)
    >>> decision_trees(found).rules.query("estimator == 'gain'")[["assume", "where"]].values
    array([['alpha = 0', '|assumed - p| > 0.1'],
           ['p = 1/n', '|assumed - p| <= 0.1']], dtype=object)
    """
    return grow_trees(comparison if isinstance(comparison, pd.DataFrame) else comparison.errors)


def _listed(values: Iterable[float] | float) -> list[float]:
    is_one = isinstance(values, Real | str) or not isinstance(values, Iterable)
    return [values] if is_one else list(dict.fromkeys(values))  # type: ignore[arg-type, list-item]


def _job(
    rates: Sequence[float],
    questions: int,
    classes: int,
    ability: bool,
    seed: int,
    settings: Sequence[tuple[int, SimulatedClass]],
) -> list[Floats]:
    """For each setting, [assumed rate, error]. One set of classes serves all assumed rates."""
    found = []
    for number, setting in settings:
        random = np.random.default_rng([seed, number])
        total = np.zeros((len(rates), len(ERRORS)))
        for size in np.diff([*range(0, classes, _CLASSES_AT_ONCE), classes]).tolist():
            counts, gamma, gain = simulate_classes(setting, questions, size, ability, random)
            for errors, rate in zip(total, rates, strict=True):
                seen = estimate(tally(counts, rate))
                truths = {"gamma": gamma, "gamma_zero": gamma, "gain": gain, "hake": gain}
                errors += [np.abs(seen[name] - truth).sum() for name, truth in truths.items()]
        found.append(total / classes)
    return found


def simulate_classes(
    setting: SimulatedClass,
    questions: int,
    classes: int,
    ability: bool,
    random: np.random.Generator,
) -> tuple[Ints, Floats, Floats]:
    """Each class's counts of the four learning types, and its true gamma and gain."""
    students, mu, gamma, alpha, p = setting
    pairs = students * questions
    learning = min(1, gamma / (1 - mu)) if gamma else 0
    forgetting = alpha / mu if alpha else 0
    if ability:  # students who know equally much are drawn together
        scores = np.arange(questions + 1)
        chances = np.diff(bdtr(scores, questions, mu), prepend=0)
        scores, chances = scores[chances > 1e-12], chances[chances > 1e-12]
        alike, lead = random.multinomial(students, chances, classes), scores / questions - mu
        known = alike @ scores
        learned = random.binomial(alike * (questions - scores), _tilted(learning, lead)).sum(axis=1)
        forgot = random.binomial(alike * scores, _tilted(forgetting, -lead)).sum(axis=1)
    else:
        known = random.binomial(pairs, mu, classes)
        learned = random.binomial(pairs - known, learning)
        forgot = random.binomial(known, forgetting)
    never = pairs - known - learned
    lucky_before = random.binomial(never, p)
    lucky_twice = random.binomial(lucky_before, p)
    lucky_after = random.binomial(never - lucky_before, p)
    pl = random.binomial(learned, 1 - p) + lucky_after
    nl = random.binomial(forgot, 1 - p) + lucky_before - lucky_twice
    zl = never - lucky_before - lucky_after
    counts = np.stack([pl, nl, pairs - pl - nl - zl, zl], axis=-1)
    return counts, learned / pairs, ratio(learned / pairs, 1 - known / pairs)


def _tilted(rate: float, lead: Floats) -> Floats:
    """The widest logistic curve inside [0, 1] that gives an average student `rate`."""
    tilted: Floats = rate + min(rate, 1 - rate) * (2 * expit(_STEEPNESS * lead) - 1)
    return tilted
