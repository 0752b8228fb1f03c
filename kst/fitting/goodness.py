"""How well a BLIM or an SLM fits: G2, residuals, and tests by chi-square or by bootstrap."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kst import statistics
from kst.answers import NOT_ASKED
from kst.bits import Floats
from kst.fitting.estimation import Estimator, Solution
from kst.fitting.patterns import Patterns
from kst.inference.belief import log
from kst.results import Grid, Part, Result
from kst.statistics import Map

_FEW_CELLS = 4096
_SAMPLES_A_JOB = 10


@dataclass(frozen=True)
class Goodness(Result):
    """A test of a fitted BLIM or SLM. Small p-values speak against the model.

    Attributes
    ----------
    g2 : float
    df : int or None
    test : "chi-square", "bootstrap" or None
    p_value : float or None
    why_not_chi_square, why_not_bootstrap : str or None
    samples : int
        Those of the bootstrap, which alone gives the remaining attributes.
    pairs, pairs_p_value : float or None
        Pearson's statistic, summed over the 2 x 2 tables of all pairs of items. It keeps its power
        where most patterns occur once and G2 has little.
    standard_errors : dict
        By parameter.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> kst.fit(chain, answers, "blim").goodness_of_fit(bootstrap=9).p_value > 0.05
    True
    """

    g2: float
    df: int | None
    test: str | None = None
    p_value: float | None = None
    why_not_chi_square: str | None = None
    why_not_bootstrap: str | None = None
    samples: int = 0
    pairs: float | None = None
    pairs_p_value: float | None = None
    standard_errors: dict[str, float] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {key: own for key, own in super().to_dict().items() if key != "standard_errors"}

    def parts(self) -> Iterator[Part]:
        facts: dict[str, float | None] = {"G2": self.g2}
        if self.test == "chi-square":
            facts[f"p of G2 (chi-square, {self.df:,} df)"] = self.p_value
        elif self.test:
            facts[f"p of G2 (bootstrap, {self.samples:,} samples)"] = self.p_value
            facts["p of the item pairs' misfit (bootstrap)"] = self.pairs_p_value
        yield Grid.of_facts(facts)
        if self.why_not_bootstrap:
            yield f"There is no p-value: {self.why_not_bootstrap}. AIC and BIC still hold."
        elif self.why_not_chi_square:
            advice = "" if self.test else " For a p-value, give `bootstrap=199`."
            yield f"Chi-square does not hold: {self.why_not_chi_square}.{advice}"


def g_squared(solution: Solution) -> float:
    """Against the saturated model within each group of people who answered the same items."""
    counts = solution.patterns.counts
    return float(
        2 * counts @ (np.log(counts / solution.patterns.asked_alike) - solution.log_probabilities)
    )


def pattern_table(solution: Solution) -> tuple[Patterns, Floats]:
    """Patterns and their expected counts. Where all possible ones are few, it has them all."""
    patterns = solution.patterns
    asked = np.flatnonzero(patterns.answered)
    cells = 1 << len(asked)
    if not patterns.is_complete or cells > max(_FEW_CELLS, patterns.people):
        return patterns, patterns.asked_alike * np.exp(solution.log_probabilities)
    places = np.arange(len(asked))[::-1]
    codes = np.full((cells, len(patterns.answered)), NOT_ASKED, np.int8)
    codes[:, asked] = np.arange(cells)[:, None] >> places & 1
    counts = np.zeros(cells, np.int64)
    counts[patterns.codes[:, asked] @ (1 << places)] = patterns.counts
    every = Estimator(solution.parameters, Patterns(codes, np.ones_like(counts)))
    logs = every.log_probabilities(solution.maximum.at)
    return Patterns(codes, counts), patterns.people * np.exp(logs)


def has_large_cells(solution: Solution) -> bool:
    """Cochran's rule: every pattern is expected at least once, and four in five five times."""
    _, expected = pattern_table(solution)
    is_whole = len(expected) == 1 << int(solution.patterns.answered.sum())
    return bool(is_whole and expected.min() >= 1 and (expected >= 5).mean() >= 0.8)


def pair_tables(solution: Solution) -> tuple[Floats, Floats]:
    """Observed and expected people, as [both right, only i, only j, neither][i, j]."""
    careless, guess = solution.rates
    success = solution.success(solution.mastery())
    after_right = solution.success(solution.mastery_given(np.diag(log(1 - careless) - log(guess))))
    both = success[:, None] * after_right
    first, second = success[:, None] - both, success - both
    shares = np.stack([both, first, second, 1 - both - first - second]).clip(1e-12)
    together, right, only_second = solution.patterns.pairs
    cells = [right, only_second.T, only_second]
    return np.stack([*cells, together - sum(cells)]).astype(float), together * shares


def pearson_by_pair(observed: Floats, expected: Floats) -> Floats:
    by_cell: Floats = (observed - expected) ** 2 / np.maximum(expected, 1e-12)
    return np.triu(np.sum(by_cell, axis=0, dtype=np.float64), 1)


def bootstrap(solution: Solution, samples: int, seed: int, map: Map) -> dict[str, Any]:
    """Simulate the same people's answers to the same items, and fit each sample as the data."""
    rows = statistics.bootstrap(partial(_resample, solution), samples, _SAMPLES_A_JOB, [seed], map)
    observed = _statistics(solution)
    p_values = (1 + (rows[:, :2] >= observed[:2] - 1e-6).sum(axis=0)) / (1 + samples)
    spread = rows[:, 2:].std(axis=0, ddof=1) if samples > 1 else observed[2:] * np.nan
    return {
        "p_value": float(p_values[0]),
        "pairs": float(observed[1]),
        "pairs_p_value": float(p_values[1]),
        "standard_errors": dict(zip(solution.parameters.names(), spread.tolist(), strict=True)),
    }


def _statistics(solution: Solution) -> Floats:
    pairs = pearson_by_pair(*pair_tables(solution)).sum()
    return np.concatenate([[g_squared(solution), pairs], solution.maximum.at])


def _resample(solution: Solution, rng: np.random.Generator, samples: int) -> Floats:
    patterns, rows = solution.patterns, []
    asked = np.repeat(patterns.codes != NOT_ASKED, patterns.counts, axis=0)
    for _ in range(samples):
        codes = np.where(asked, solution.draw(len(asked), rng), np.int8(NOT_ASKED))
        rows.append(_statistics(solution.procedure.run(Patterns.count(codes), rng)))
    return np.array(rows)
