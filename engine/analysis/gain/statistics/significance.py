"""Exact tests of no learning.

The verdict rests on symmetry: if nothing changed, the two tests could be swapped, whatever the
rates of guessing and of careless errors. The paper's test needs the first rate to be right and
the second to be zero.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, bdtrc

from kst.bits import Floats, Ints

# The Fourier transform's rounding hides anything smaller, so such a p-value is given as this.
SMALLEST_P = 1e-9

LEARNING, DECLINE, UNCLEAR = "learning", "decline", "no clear change"


def mcnemar(gained: Ints, lost: Ints) -> Floats:
    """McNemar's exact two-sided p-value, from the numbers of answers that changed each way."""
    p_values: Floats = np.minimum(1, 2 * bdtr(np.minimum(gained, lost), gained + lost, 0.5))
    return p_values


def sign_flip(changes: Ints) -> float:
    """The exact two-sided p-value of the students' total change, if each sign were a coin toss.

    >>> round(sign_flip(np.array([3, 1, 2, 2, 4])), 4)
    0.0625
    """
    sizes, students = np.unique(np.abs(changes[changes != 0]), return_counts=True)
    larger_side = max(changes[changes > 0].sum(), -changes[changes < 0].sum())
    tail = _tail(int(larger_side), sizes, students, np.full(len(sizes), 0.5))
    return float(np.clip(2 * tail, SMALLEST_P, 1))


def guessing_test(gained: Ints, wrong_before: Ints, guess: Floats) -> Floats:
    """The paper's test, made exact: the chance of so many wrong answers turning right by luck."""
    return np.asarray(bdtrc(gained - 1, wrong_before, guess), float)


def pooled_guessing_test(gained: Ints, wrong_before: Ints, guess: Floats) -> float:
    """`guessing_test` for the sum over questions, each with its own guessing rate."""
    rates, position = np.unique(guess, return_inverse=True)
    trials = np.bincount(position, wrong_before).astype(np.int64)
    tail = _tail(int(gained.sum()), np.ones_like(trials), trials, rates)
    return float(np.clip(tail, SMALLEST_P, 1))


def _tail(least: int, steps: Ints, trials: Ints, rates: Floats) -> float:
    """P(the sum of steps[k] x Binomial(trials[k], rates[k]) is `least` or more)."""
    # By Hoeffding's inequality, less than 1e-30 of the mass lies further from the mean.
    mean, reach = float(steps * trials @ rates), 6 * float(np.sqrt(steps**2 @ trials))
    low, high = max(0, int(mean - reach)), min(int(steps @ trials), int(mean + reach) + 1)
    size = high - low + 1
    angles = -2j * np.pi * np.arange(size // 2 + 1) / size
    transform = np.ones(len(angles), complex)
    for step, count, rate in zip(steps, trials, rates, strict=True):
        transform *= (1 - rate + rate * np.exp(step * angles)) ** count
    wrapped = np.fft.irfft(transform, size)
    return float(wrapped[np.arange(max(least, low), high + 1) % size].sum())


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction, which holds the chance of any false finding to the level tested at.

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    given = np.asarray(p_values, float)
    order = np.argsort(given)[: np.isfinite(given).sum()]
    corrected = np.full(len(given), np.nan)
    corrected[order] = np.maximum.accumulate(given[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def verdict(change: float, p_value: float, level: float) -> str:
    return UNCLEAR if not p_value <= level else LEARNING if change > 0 else DECLINE
