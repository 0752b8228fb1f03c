"""How well a BLIM or an SLM fits: G2, residuals, and tests by chi-square or by bootstrap."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kst import statistics
from kst.answers import NOT_ASKED
from kst.bits import Floats
from kst.fitting.estimation import Estimate, Estimator
from kst.fitting.patterns import Patterns
from kst.inference.belief import log
from kst.statistics import Map

_FEW_CELLS = 4096
_SAMPLES_A_JOB = 10


@dataclass(frozen=True)
class Goodness:
    """Small p-values speak against the model.

    `test` is "chi-square", "bootstrap" or None. `pairs` sums Pearson's statistic over the 2 x 2
    tables of all pairs of items, and keeps its power where most patterns occur once and G2 has
    little. It and `standard_errors`, which is by parameter, come from the bootstrap alone.
    """

    g2: float
    test: str | None = None
    p_value: float | None = None
    why_not_chi_square: str | None = None
    why_not_bootstrap: str | None = None
    samples: int = 0
    pairs: float | None = None
    pairs_p_value: float | None = None
    standard_errors: dict[str, float] = field(default_factory=dict, repr=False)


def g_squared(estimate: Estimate) -> float:
    """Against the saturated model within each group of people who answered the same items."""
    counts = estimate.patterns.counts
    return float(2 * counts @ (np.log(counts / estimate.patterns.asked_alike) - estimate.logs))


def pattern_table(estimate: Estimate) -> tuple[Patterns, Floats]:
    """Patterns and their expected counts. Where all possible ones are few, it has them all."""
    patterns = estimate.patterns
    asked = np.flatnonzero(patterns.answered)
    cells = 1 << len(asked)
    if not patterns.is_complete or cells > max(_FEW_CELLS, patterns.people):
        return patterns, patterns.asked_alike * np.exp(estimate.logs)
    places = np.arange(len(asked))[::-1]
    codes = np.full((cells, len(patterns.answered)), NOT_ASKED, np.int8)
    codes[:, asked] = np.arange(cells)[:, None] >> places & 1
    counts = np.zeros(cells, np.int64)
    counts[patterns.codes[:, asked] @ (1 << places)] = patterns.counts
    every = Estimator(estimate.parameters, Patterns(codes, np.ones_like(counts)))
    logs = every.log_probabilities(estimate.maximum.at)
    return Patterns(codes, counts), patterns.people * np.exp(logs)


def has_large_cells(estimate: Estimate) -> bool:
    """Cochran's rule: every pattern is expected at least once, and four in five five times."""
    _, expected = pattern_table(estimate)
    is_whole = len(expected) == 1 << int(estimate.patterns.answered.sum())
    return bool(is_whole and expected.min() >= 1 and (expected >= 5).mean() >= 0.8)


def pair_tables(estimate: Estimate) -> tuple[Floats, Floats]:
    """Observed and expected people, as [both right, only i, only j, neither][i, j]."""
    careless, guess = estimate.rates
    success = estimate.success(estimate.mastery())
    after_right = estimate.success(estimate.mastery_given(np.diag(log(1 - careless) - log(guess))))
    both = success[:, None] * after_right
    first, second = success[:, None] - both, success - both
    shares = np.stack([both, first, second, 1 - both - first - second]).clip(1e-12)
    together, right, only_second = estimate.patterns.pairs
    cells = [right, only_second.T, only_second]
    return np.stack([*cells, together - sum(cells)]).astype(float), together * shares


def pearson_by_pair(observed: Floats, expected: Floats) -> Floats:
    by_cell: Floats = (observed - expected) ** 2 / np.maximum(expected, 1e-12)
    return np.triu(np.sum(by_cell, axis=0, dtype=np.float64), 1)


def bootstrap(estimate: Estimate, samples: int, seed: int, map: Map) -> dict[str, Any]:
    """Simulate the same people's answers to the same items, and fit each sample as the data."""
    rows = statistics.bootstrap(partial(_resample, estimate), samples, _SAMPLES_A_JOB, [seed], map)
    observed = _statistics(estimate)
    p_values = (1 + (rows[:, :2] >= observed[:2] - 1e-6).sum(axis=0)) / (1 + samples)
    spread = rows[:, 2:].std(axis=0, ddof=1) if samples > 1 else observed[2:] * np.nan
    return {
        "p_value": float(p_values[0]),
        "pairs": float(observed[1]),
        "pairs_p_value": float(p_values[1]),
        "standard_errors": dict(zip(estimate.parameters.names(), spread.tolist(), strict=True)),
    }


def _statistics(estimate: Estimate) -> Floats:
    pairs = pearson_by_pair(*pair_tables(estimate)).sum()
    return np.concatenate([[g_squared(estimate), pairs], estimate.maximum.at])


def _resample(estimate: Estimate, rng: np.random.Generator, samples: int) -> Floats:
    patterns, rows = estimate.patterns, []
    asked = np.repeat(patterns.codes != NOT_ASKED, patterns.counts, axis=0)
    for _ in range(samples):
        codes = np.where(asked, estimate.draw(len(asked), rng), np.int8(NOT_ASKED))
        rows.append(_statistics(estimate.procedure.run(Patterns.count(codes), rng)))
    return np.array(rows)
