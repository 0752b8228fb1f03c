"""Smith and White's estimators, for any set of answer pairs.

A pair is one student's two answers to one question. Every estimate is a ratio of sums over pairs,
so one `tally` serves a question, a student, a group or a resampled class, and each pair can
carry the guessing rate of its own question.
"""

import numpy as np
from numpy.typing import ArrayLike

from kst.bits import Floats

# The learning types: wrong then right, right then wrong, right twice, wrong twice.
TYPES = ("pl", "nl", "rl", "zl")

# An elasticity needs a size for the error in the guessing rate. Their ratio R does not.
ELASTICITY_AT = 0.05

_ALL_RIGHT_BEFORE = "no answer on the pre-test was wrong, so nothing was left to learn"
_ALL_RIGHT_AFTER = "no answer on the post-test was wrong, so no guessing rate is implied"
_NONE_WRONG_TWICE = "no answer was wrong both times, so no guessing rate below 1 is implied"
_FLAT = "gamma does not move with the guessing rate here, and R divides by that slope"
_NO_LEARNING = "an elasticity is relative to the estimate, and gamma is 0"
CAUSES = {
    "gain": _ALL_RIGHT_BEFORE,
    "hake": _ALL_RIGHT_BEFORE,
    "implied_guess": _ALL_RIGHT_AFTER,
    "gamma_zero": _NONE_WRONG_TWICE,
    "mu_zero": _NONE_WRONG_TWICE,
    "elasticity_gamma": _NO_LEARNING,
    "elasticity_gain": _NO_LEARNING,
    "r": _FLAT,
    "r_zero": _FLAT,
}


def tally(counts: ArrayLike, guess: ArrayLike) -> Floats:
    """From [..., type] counts to sums that may be added up before `estimate` divides them."""
    pl, nl, rl, zl = np.moveaxis(np.asarray(counts, float), -1, 0)
    p = np.asarray(guess, float)
    miss, wrong = 1 - p, pl + zl
    learned = (pl - p * wrong) / miss**2  # equation 1
    forgot = (nl - p * (nl + zl)) / miss**2  # equation 2
    unknown = wrong / miss  # one minus equation 3
    slopes = (2 * pl - wrong * (1 + p)) / miss**3, unknown / miss  # of learned and unknown, in p
    sums = pl, nl, rl, zl, p * (pl + nl + rl + zl), learned, forgot, unknown, *slopes
    return np.stack(np.broadcast_arrays(*sums), axis=-1)


def estimate(sums: Floats) -> dict[str, Floats]:
    """Every estimate, as NaN where it is undefined. Those ending in `_zero` take alpha as 0.

    >>> found = estimate(tally([20, 5, 50, 25], guess=0.25))
    >>> print(*(found[name].round(3) for name in ("mu", "gamma", "gain", "hake")))
    0.4 0.156 0.259 0.333
    """
    means = ratio(np.moveaxis(sums, -1, 0), sums[..., :4].sum(axis=-1))
    pl, nl, rl, zl, guess, gamma, alpha, unknown, gamma_slope, unknown_slope = means
    gain = ratio(gamma, unknown)
    scaled_gain_slope = gamma_slope - gain * unknown_slope  # the gain's slope times `unknown`
    return {
        "pre": nl + rl,
        "post": pl + rl,
        "net": pl - nl,
        **dict(zip(TYPES, (pl, nl, rl, zl), strict=True)),
        "guess": guess,
        "mu": 1 - unknown,
        "gamma": gamma,
        "alpha": alpha,
        "flow": gamma - alpha,
        "gain": gain,
        "implied_guess": ratio(nl, nl + zl),  # equation 4
        "mu_zero": 1 - ratio((pl + zl) * (nl + zl), zl),
        "gamma_zero": ratio((pl - nl) * (nl + zl), zl),  # equation 5
        "hake": ratio(pl - nl, pl + zl),  # equation 7
        "elasticity_gamma": ELASTICITY_AT * ratio(gamma_slope, gamma),  # equation 9
        "elasticity_gain": ELASTICITY_AT * ratio(scaled_gain_slope, gamma),
        "r": ratio(scaled_gain_slope, gamma_slope),  # equation 10
        "r_zero": ratio(nl + zl, 2 * nl + zl - pl),  # equation 11
    }


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the bottom is zero but for rounding."""
    return top / np.where(np.abs(bottom) > 1e-12, bottom, np.nan)
