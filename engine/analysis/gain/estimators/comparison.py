"""Which assumption errs less, p = 1/n or alpha = 0? Smith and White's comparative simulations."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from math import prod
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, expit

from engine.analysis.gain.statistics.estimates import estimate, ratio, tally
from engine.analysis.gain.statistics.guessing import MAX_GUESS
from engine.workers import Progress, Workers, spread
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number
from kst.errors import KstError, TooLargeError

MAX_SETTINGS = 1_000_000
ERRORS = ("gamma_error_chance", "gamma_error_zero", "gain_error_chance", "gain_error_zero")

_TENTHS = (0.1, 0.2, 0.3, 0.4, 0.5)
_RATES = tuple(n / 100 for n in range(15, 36))
_STEEPNESS = 5  # of the logistic link between ability and learning, as in the paper's Appendix D
_CLASSES_A_JOB = 400_000
_CLASSES_AT_ONCE = 10_000


class Setting(NamedTuple):
    students: int
    mu: float
    gamma: float
    alpha: float
    p: float  # the true guessing rate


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
) -> pd.DataFrame:
    """Mean absolute errors of gamma and the gain against each simulated class's own true value.

    There is a row for each combination with mu + gamma + alpha <= 1, and the defaults are the
    paper's grid. `p` is the true guessing rate. The `_chance` errors come from taking it to be
    `assumed`, and the `_zero` errors from taking alpha as 0. An error is NaN if the estimate was
    undefined in any class. With `ability`, who knows more learns more and forgets less.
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
    grid = map(Setting._make, product(sizes, *truths))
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
    return pd.DataFrame(rows, columns=["assumed", *Setting._fields, *ERRORS])


def prefers_chance(errors: pd.DataFrame, estimator: str) -> "pd.Series[bool]":
    """As in the paper, an assumption that can leave the estimate undefined has lost."""
    return ~(errors[f"{estimator}_error_zero"] <= errors[f"{estimator}_error_chance"])


def _listed(values: Iterable[float] | float) -> list[float]:
    is_one = isinstance(values, Real | str) or not isinstance(values, Iterable)
    return [values] if is_one else list(dict.fromkeys(values))  # type: ignore[arg-type, list-item]


def _job(
    rates: Sequence[float],
    questions: int,
    classes: int,
    ability: bool,
    seed: int,
    settings: Sequence[tuple[int, Setting]],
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
    setting: Setting, questions: int, classes: int, ability: bool, random: np.random.Generator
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
