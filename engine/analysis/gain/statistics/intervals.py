"""Intervals from resampling students, whose answers to different questions go together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from engine.analysis.gain.statistics.estimates import tally
from engine.workers import Workers, spread
from kst.bits import Floats, Ints

RESAMPLES = 2_000
FEWEST_STUDENTS = 5
TOO_FEW = f"an interval needs at least {FEWEST_STUDENTS} students"
DIFFERENCE = "difference", "difference_low", "difference_high", "p_value"

_DRAWS_A_JOB = 5_000_000


@dataclass(frozen=True)
class Urn:
    """The kinds of student in a class: each kind's row of sums, and its weight in a draw."""

    kinds: Floats
    weights: Floats
    students: int

    @classmethod
    def of_students(cls, sums: Floats) -> "Urn":
        """The kinds come out sorted, so the order of a file's rows cannot move an interval."""
        kinds, counts = np.unique(sums.round(10), axis=0, return_counts=True)
        return cls(kinds, counts.astype(float), len(sums))

    @classmethod
    def of_question(cls, counts: Ints, guess: float) -> "Urn":
        """Half a student is added to each learning type, or one that nobody showed would pass
        for impossible and the interval could have no width."""
        return cls(tally(np.eye(4), guess), np.asarray(counts + 0.5, float), int(counts.sum()))


def resample(urns: Sequence[Urn], seed: int, workers: Workers) -> Iterator[Floats]:
    """For each urn, [resample, sum] for classes of its size drawn with replacement."""
    sizes = [np.diff([*range(0, RESAMPLES, _batch(urn)), RESAMPLES]).tolist() for urn in urns]
    jobs = [
        (urn, size, (number, part))
        for number, urn in enumerate(urns)
        for part, size in enumerate(sizes[number])
    ]
    drawn = spread(partial(_draw, seed), jobs, workers)
    for parts in sizes:
        yield np.concatenate(list(islice(drawn, len(parts))))
    next(drawn, None)  # lets the workers finish


def _batch(urn: Urn) -> int:
    return max(1, _DRAWS_A_JOB // len(urn.kinds))


def _draw(seed: int, job: tuple[Urn, int, tuple[int, int]]) -> Floats:
    urn, size, place = job
    random = np.random.default_rng([seed, *place])
    return random.multinomial(urn.students, urn.weights / urn.weights.sum(), size) @ urn.kinds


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
