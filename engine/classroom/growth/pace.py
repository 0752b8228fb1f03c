"""How fast a class learns. No rate is assumed: the class's own answers give it.

A student either stands still or moves at the class's `Pace`. The pace and the share who move are
fitted by maximum likelihood. A class that learns nothing has a pace near 0, and so no growth.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from engine.classroom.growth.hindsight import Hindsight, Pace
from kst.bits import Floats

# The parameters are a pace, with the usual student's whole span as its day, and the share who move.
_START = np.array([0.15, 0.03, 0.3, 0.8])
_SLOW_START = np.array([0.01, 0.002, 0.01, 0.8])
_BOUNDS = np.array([(0, 3), (0, 2), (0, 0.98), (0.05, 0.98)])
_MOVERS_IMAGINED = 2  # students added to that share, which says nothing while the pace is 0
_SEARCH: Any = {"gtol": 0.15, "ftol": 0, "maxfun": 15, "maxls": 4}
_NUDGE = 0.01
_MODEL_ERROR = 0.08  # as a share of the growth: about what simulated classes show
_CLEAR = 20  # the likelihood ratio against standing still
_FEWEST_FOR_INTERVAL = 5  # students


class ClassPace(NamedTuple):
    pace: Pace
    share: float  # of the students, who move at it
    variance: float  # that the error of these two adds to the class's mean change

    def gained(self, student: Hindsight) -> tuple[Floats, bool]:
        """A student's growth by period, and whether the student's own answers show a change."""
        odds, _ = student.support(self.pace)
        moves = expit(odds + logit(self.share))
        return moves * student.gained(self.pace), bool(odds > np.log(_CLEAR))

    def margin(self, changes: Floats) -> float | None:
        """Of the 95% interval for the mean of the students' changes."""
        if len(changes) < _FEWEST_FOR_INTERVAL:
            return None
        variance = changes.var(ddof=1) / len(changes) + self.variance
        variance += (_MODEL_ERROR * changes.mean()) ** 2
        return float(stdtrit(len(changes) - 1, 0.975) * np.sqrt(variance))


def fit_pace(students: Sequence[Hindsight]) -> ClassPace:
    """To some students who all have more than their first assessment."""
    return _Fit(students).result()


class _Fit:
    def __init__(self, students: Sequence[Hindsight]) -> None:
        self._students = students
        spans = [span for own in students if (span := own.evidence.days.sum())]
        self._unit = np.array([*[1 / np.median(spans or [np.float64(1)])] * 2, 1])
        loss, self._values = self._search(_START)
        if self._values[3] < 0.5:  # a start that is too fast for everybody leads nowhere
            slower_loss, slower = self._search(_SLOW_START)
            self._values = slower if slower_loss < loss else self._values

    def _search(self, start: Floats) -> tuple[float, Floats]:
        """The least loss that is found from a start, and its parameters."""
        from scipy.optimize import minimize  # slow to import

        # In units of each parameter's own error, the search needs few steps.
        errors = np.sqrt(np.diag(_covariance(self._fit(start)[2])))

        def loss(steps: Floats) -> tuple[float, Floats]:
            (odds, _, scores), share = self._fit(steps * errors), steps[3] * errors[3]
            total = np.logaddexp(np.log(share) + odds, np.log1p(-share)).sum()
            slopes = scores.sum(axis=0) + np.array([0, 0, 0, _MOVERS_IMAGINED / share])
            return -total - _MOVERS_IMAGINED * np.log(share), -slopes * errors

        bounds = _BOUNDS / errors[:, None]
        found = minimize(
            loss, start / errors, jac=True, method="L-BFGS-B", bounds=bounds, options=_SEARCH
        )
        return float(found.fun), found.x * errors

    def _pace(self, values: Floats) -> Pace:
        return Pace(*(values[:3] * self._unit))

    def _fit(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """By student: the log likelihood ratio for moving, the chance of it, and the score."""
        found = [own.support(self._pace(values)) for own in self._students]
        (odds, slopes), share = map(np.array, zip(*found, strict=True)), values[3]
        moves = expit(odds + logit(share))
        by_share = (moves - share) / (share * (1 - share))
        return odds, moves, np.column_stack([moves[:, None] * slopes * self._unit, by_share])

    def result(self) -> ClassPace:
        return ClassPace(self._pace(self._values), self._values[3], self._shared_variance())

    def _shared_variance(self) -> float:
        """What the parameters' error does to the mean change, by the delta method."""

        def changes(values: Floats) -> Floats:
            pace = self._pace(values)
            return np.array([own.gained(pace, only_last=True)[-1] for own in self._students])

        values, share = self._values, self._values[3]
        (_, moves, scores), fitted = self._fit(values), changes(values)
        # First through each student's chance of moving, and then through the pace itself.
        log_odds = np.column_stack([scores[:, :3], moves / (share * (1 - share))])
        slopes = (1 - moves) * fitted @ log_odds
        for at in np.flatnonzero(scores[:, :3].any(axis=0)):
            slopes[at] += moves @ (changes(values + _NUDGE * np.eye(4)[at]) - fitted) / _NUDGE
        return float(slopes @ _covariance(scores) @ slopes) / len(scores) ** 2


def _covariance(scores: Floats) -> Floats:
    """Of the parameters, from the students' scores. The bounds keep it finite."""
    centred = scores - scores.mean(axis=0)
    return np.linalg.inv(centred.T @ centred + np.diag(12 / np.ptp(_BOUNDS, axis=1) ** 2))
