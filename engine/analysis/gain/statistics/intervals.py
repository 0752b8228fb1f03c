"""Intervals from resampling students, whose answers to different questions go together."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from engine.analysis.gain.statistics.estimates import tally
from engine.workers import Workers, spread
from kst.bits import Floats, Ints
from kst.statistics import bootstrap

RESAMPLES = 2_000
FEWEST_STUDENTS = 5
TOO_FEW = f"an interval needs at least {FEWEST_STUDENTS} students"
DIFFERENCE = "difference", "difference_low", "difference_high", "p_value"

_DRAWS_A_JOB = 5_000_000


def resample_students(sums: Floats, seed: Sequence[int], workers: Workers) -> Floats:
    """[resample, sum], from [student, sum], for classes of this size drawn with replacement."""
    # Equal rows are drawn together. They come out sorted, so their order in a file has no effect.
    rows, counts = np.unique(sums.round(10), axis=0, return_counts=True)
    draw = partial(_draw_classes, rows, counts / len(sums), len(sums))
    batch = max(1, _DRAWS_A_JOB // len(rows))
    return bootstrap(draw, RESAMPLES, batch, seed, partial(spread, workers=workers))


def resample_question(counts: Ints, guess: float, seed: Sequence[int]) -> Floats:
    """The same from one question's counts of the four learning types.

    Half a student is added to each type. Otherwise one that nobody showed would pass for
    impossible, and the interval could have no width.
    """
    shares = (counts + 0.5) / (counts + 0.5).sum()
    draw = partial(_draw_classes, tally(np.eye(4), guess), shares, int(counts.sum()))
    return bootstrap(draw, RESAMPLES, RESAMPLES, seed)


def _draw_classes(
    rows: Floats, shares: Floats, students: int, random: np.random.Generator, classes: int
) -> Floats:
    return random.multinomial(students, shares, classes) @ rows


def bounds(estimate: float, resampled: Floats, students: int, level: float) -> tuple[float, float]:
    """The percentile interval, widened for small classes as a t interval is."""
    defined = np.sort(resampled[np.isfinite(resampled)])
    if students < FEWEST_STUDENTS or not len(defined) or np.isnan(estimate):
        return np.nan, np.nan
    tail = ndtr(np.sqrt(students / (students - 1)) * stdtrit(students - 1, level / 2))
    outside = int(tail * len(defined))
    return float(min(defined[outside], estimate)), float(max(defined[-1 - outside], estimate))


def with_bounds(
    estimates: Mapping[str, float], resampled: Mapping[str, Floats], students: int, level: float
) -> dict[str, float]:
    """The estimates, each that was resampled followed by its `_low` and `_high`."""
    row = {}
    for name, value in estimates.items():
        row[name] = value
        if name in resampled:
            low, high = bounds(value, resampled[name], students, level)
            row |= {f"{name}_low": low, f"{name}_high": high}
    return row


def difference(
    estimates: Sequence[float], resampled: Sequence[Floats], students: Sequence[int], level: float
) -> tuple[float, ...]:
    """`DIFFERENCE` for one group minus another, by Welch's t on their resampled variances."""
    gap, sizes = estimates[0] - estimates[1], np.array(students)
    margin = p_value = np.nan
    if sizes.min() >= FEWEST_STUDENTS and np.isfinite(gap):
        variances = np.array([np.nanvar(values) for values in resampled]) * sizes / (sizes - 1)
        if (error := np.sqrt(variances.sum())) > 1e-9:
            freedom = error**4 / (variances**2 / (sizes - 1)).sum()
            margin = -stdtrit(freedom, level / 2) * error
            p_value = 2 * stdtr(freedom, -abs(gap) / error)
    return gap, gap - margin, gap + margin, p_value
