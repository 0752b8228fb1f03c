"""What a student knew at each time, in the light of all answers, earlier and later.

Each notion is a chain through three conditions: unknown, taught by practice, and known otherwise.
The chain turns all of the notion's answers into one likelihood for any one time, and the model's
prior then joins the notions. Every time has the same prior and the same answers, so where nothing
can change, all times come out alike, however ill the prior fits.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.classroom.growth.evidence import Evidence
from kst.bits import Floats, Ints
from kst.compiled import compiled
from kst.inference.belief import Belief
from kst.models.model import Model

_UNKNOWN, _TAUGHT, _KNOWN = range(3)
_TINY = 1e-30
_NUDGE = 1e-5  # for derivatives


class Pace(NamedTuple):
    pickup: float  # the daily rate of learning away from the site, which only assessments show
    forgetting: float  # the daily rate
    teaching: float  # the chance that a walk teaches its item


class Hindsight:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self._model, self.evidence = model, evidence
        self._sizes = np.bincount(model.structure.notion_of)
        self._met, notion = np.unique(evidence.notion, return_inverse=True)
        self._chains = notion, *evidence[1:5], len(self._met)

    def _belief(self, ratios: Floats) -> Belief:
        belief, classes = self._model.prior_belief.copy(), len(self._model.prior.weights)
        nothing, logs = np.zeros(classes), np.repeat(np.log(ratios)[:, None], classes, axis=1)
        for notion, log_ratio in zip(self._met.tolist(), logs, strict=True):
            belief.weigh(notion, log_ratio, nothing)
        return belief

    def _at_first(self, pace: Pace) -> Floats:
        """[notion, condition]: the log likelihood of its answers, given how it began."""
        return _backward(*self._chains, *pace)[0]

    def _likelihood(self, logs: Floats) -> tuple[float, Belief]:
        belief = self._belief(np.exp(logs[:, _KNOWN] - logs[:, _UNKNOWN]))
        return belief.log_total() + logs[:, _UNKNOWN].sum(), belief

    @cached_property
    def _standing_still(self) -> float:
        return self._likelihood(self._at_first(Pace(0.0, 0.0, 0.0)))[0]

    def support(self, pace: Pace) -> tuple[float, Floats]:
        """The log likelihood ratio for a pace against standing still, and its derivatives."""
        likelihood, belief = self._likelihood(logs := self._at_first(pace))
        known = belief.probabilities()[self._met]
        slopes = []
        for nudged in pace + _NUDGE * np.eye(len(pace)):
            rise = (self._at_first(Pace(*nudged)) - logs) / _NUDGE
            slopes.append(known @ rise[:, _KNOWN] + (1 - known) @ rise[:, _UNKNOWN])
        return likelihood - self._standing_still, np.array(slopes)

    def gained(self, pace: Pace, only_last: bool = False) -> Floats:
        """By period: the expected number of items known at its end, less that at the first."""
        both = _forward(*self._chains, *pace) * _backward(*self._chains, *pace)[1]
        otherwise = both[:, :, _UNKNOWN] + both[:, :, _TAUGHT]
        ratios, taught = both[:, :, _KNOWN] / otherwise, both[:, :, _TAUGHT] / otherwise
        # Between two assessments only teaching changes anything, so they share one pass.
        stretch = np.cumsum(self.evidence.days > 0) * bool(pace.pickup or pace.forgetting)
        periods = np.array([0, len(stretch) - 1]) if only_last else np.arange(len(stretch))
        counts = np.empty(len(periods))
        for number in np.unique(stretch[periods]):
            own = periods[is_in := stretch[periods] == number]
            known = self._belief(ratios[own[0]]).probabilities()
            teachable = (self._sizes * (1 - known))[self._met]
            counts[is_in] = self._sizes @ known + taught[own] @ teachable
        gained: Floats = counts - counts[0]
        return gained


@compiled
def _backward(
    notion: Ints,
    ratio: Floats,
    lessons: Floats,
    end: Ints,
    days: Floats,
    notions: int,
    pickup: float,
    forgetting: float,
    teaching: float,
) -> tuple[Floats, Floats]:
    """The log likelihood of all answers by the first condition, and by period that of the later."""
    later, scale = np.ones((notions, 3)), np.zeros((notions, 1))
    by_period = np.empty((len(end), notions, 3))
    for period in range(len(end) - 1, -1, -1):
        by_period[period] = later
        for at in range(end[period] - 1, (end[period - 1] if period else 0) - 1, -1):
            q, chance = notion[at], 1 - (1 - teaching) ** lessons[at]
            later[q, 1:] *= ratio[at]
            later[q, _UNKNOWN] += chance * (later[q, _TAUGHT] - later[q, _UNKNOWN])
            largest = later[q].max()
            later[q] = np.maximum(later[q] / largest, _TINY)
            scale[q] += np.log(largest)
        if days[period]:
            up, down = -np.expm1(-pickup * days[period]), -np.expm1(-forgetting * days[period])
            for q in range(notions):
                unknown, taught, known = later[q]
                later[q, _UNKNOWN] = (1 - up) * unknown + up * known
                later[q, _TAUGHT] = (1 - down) * taught + down * unknown
                later[q, _KNOWN] = (1 - down) * known + down * unknown
    return np.log(np.maximum(later, _TINY)) + scale, np.maximum(by_period, _TINY)


@compiled
def _forward(
    notion: Ints,
    ratio: Floats,
    lessons: Floats,
    end: Ints,
    days: Floats,
    notions: int,
    pickup: float,
    forgetting: float,
    teaching: float,
) -> Floats:
    """By period: the likelihood of the answers so far. It mirrors `_backward` in time.

    What is known now was unknown before with the chance of a pickup, and the other way round.
    """
    earlier, by_period = np.ones((notions, 3)), np.empty((len(end), notions, 3))
    earlier[:, _TAUGHT] = 0
    for period in range(len(end)):
        if days[period]:
            up, down = -np.expm1(-pickup * days[period]), -np.expm1(-forgetting * days[period])
            for q in range(notions):
                unknown, taught, known = earlier[q]
                earlier[q, _UNKNOWN] = (1 - down) * (unknown + down * taught) + down * known
                earlier[q, _TAUGHT] = (1 - down) ** 2 * taught
                earlier[q, _KNOWN] = (1 - up) * known + up * (unknown + taught)
        for at in range(end[period - 1] if period else 0, end[period]):
            q = notion[at]
            moved = (1 - (1 - teaching) ** lessons[at]) * earlier[q, _UNKNOWN]
            earlier[q, _UNKNOWN] -= moved
            earlier[q, _TAUGHT] += moved
            earlier[q, 1:] *= ratio[at]
            earlier[q] /= earlier[q].max()
            earlier[q, ::2] = np.maximum(earlier[q, ::2], _TINY)
        by_period[period] = earlier
    return by_period
