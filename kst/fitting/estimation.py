"""Estimating the BLIM and the SLM by ML, MD and MDML (Heller and Wickelmaier 2013)."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kst.answers import NOT_ASKED
from kst.bits import Bools, Floats
from kst.fitting.acceleration import Maximum, Step, maximise
from kst.fitting.parameters import Parameters
from kst.fitting.pattern_passes import Expected, PatternPasses, posterior_leaves
from kst.fitting.patterns import Patterns
from kst.inference.belief import Belief, log
from kst.responses import Codes
from kst.statistics import Map

METHODS = ("ML", "MD", "MDML")

_AT_BOUND = 1e-5
_SAME_HEIGHT = 1e-4
_NOBODY = 1e-9  # fewer expected people than this say nothing about a rate


@dataclass(frozen=True)
class Procedure:
    """All that decides an estimate besides the data, so that a bootstrap can repeat it."""

    parameters: Parameters
    method: str
    restarts: int
    tolerance: float
    max_iterations: int

    def run(self, patterns: Patterns, rng: np.random.Generator, map: Map = map) -> "Solution":
        starts = [self.parameters.start(source) for source in [None] + [rng] * self.restarts]
        maxima = list(map(partial(self._climb, patterns), starts))
        top = max(maximum.objective for maximum in maxima)
        # Of starts that tie, the first is kept: on a ridge, the others only wander along it.
        tied = [maximum for maximum in maxima if maximum.objective >= top - _SAME_HEIGHT]
        best = max(tied, key=lambda maximum: maximum.converged)
        logs = Estimator(self.parameters, patterns).log_probabilities(best.at)
        return Solution(self, patterns, best, len(tied), logs)

    def _climb(self, patterns: Patterns, start: Floats) -> Maximum:
        estimator = Estimator(self.parameters, patterns, self.method)
        return maximise(estimator, start, self.tolerance, self.max_iterations)


@dataclass(frozen=True, eq=False)
class Solution:
    """Where a procedure ended on some patterns of answers."""

    procedure: Procedure
    patterns: Patterns
    maximum: Maximum
    starts_at_maximum: int
    log_probabilities: Floats  # by pattern

    @property
    def parameters(self) -> Parameters:
        return self.procedure.parameters

    @property
    def rates(self) -> Floats:
        return self.parameters.rates(self.maximum.at)

    @property
    def leaves(self) -> Floats:
        return self.parameters.leaves(self.maximum.at)

    @property
    def at_bound(self) -> Bools:
        """The parameters that ended at 0 or 1."""
        return np.minimum(self.maximum.at, 1 - self.maximum.at) < _AT_BOUND

    @property
    def step_work(self) -> int:
        return step_work(self.parameters.circuit.gates, self.patterns)

    def mastery(self) -> Floats:
        """For each item, the share of people who have mastered it."""
        return self.mastery_given(np.zeros((1, self.rates.shape[1]))).ravel()

    def mastery_given(self, log_ratios: Floats) -> Floats:
        circuit, notion_of = self.parameters.circuit, self.parameters.structure.notion_of
        return posterior_leaves(circuit, notion_of, self.leaves, log_ratios)[:, notion_of]

    def success(self, mastery: Floats) -> Floats:
        careless, guess = self.rates
        chances: Floats = guess + (1 - careless - guess) * mastery
        return chances

    def draw(self, people: int, rng: np.random.Generator) -> Codes:
        """Simulated answers to every item."""
        belief = Belief(self.parameters.circuit, log(self.leaves)[None], np.ones(1))
        mastered = belief.sample(people, rng)[:, self.parameters.structure.notion_of]
        return (rng.random(mastered.shape) < self.success(mastered.astype(float))).astype(np.int8)


def step_work(gates: int, patterns: Patterns) -> int:
    """An EM step's cost in gates times patterns. A core does about 500 million a second.

    What is done unasked is decided by this and not by a clock, so it is the same everywhere.
    """
    return 100_000 + gates * len(patterns.codes) + 4 * patterns.codes.size


class Estimator:
    """The EM step of one model on one set of patterns."""

    def __init__(self, parameters: Parameters, patterns: Patterns, method: str = "ML") -> None:
        self._parameters, self._people, self._method = parameters, patterns.people, method
        self._passes = self._passes_for(patterns)
        self.feasible = parameters.feasible

    def _passes_for(self, patterns: Patterns) -> PatternPasses:
        parameters = self._parameters
        return PatternPasses(parameters.circuit, parameters.structure.notion_of, patterns)

    @cached_property
    def _unasked(self) -> PatternPasses:
        """One person without answers, whose likelihood is the prior's normaliser Z."""
        codes = np.full((1, len(self._parameters.structure.items)), NOT_ASKED, np.int8)
        return self._passes_for(Patterns(codes, np.ones(1, np.int64)))

    @cached_property
    def _equal_shares(self) -> Expected:
        uniform = np.ones(self._parameters.circuit.leaves - 1)
        return self._passes.expect(self._parameters.fixed, uniform, "MD")

    def log_probabilities(self, at: Floats) -> Floats:
        """Of each pattern."""
        model = self._parameters.rates(at), self._parameters.leaves(at)
        return self._passes.expect(*model).by_pattern - self._unasked.expect(*model).log_likelihood

    def step(self, at: Floats) -> Step:
        parameters = self._parameters
        rates, leaves = parameters.rates(at), parameters.leaves(at)
        if self._method == "MD":
            _, _, errors, chances, at_leaves = self._equal_shares
            by_rate = errors * log(rates + (rates == 0)) + (chances - errors) * log(1 - rates)
            objective = float(by_rate.sum() + at_leaves @ log(leaves))
        else:
            expected = self._passes.expect(rates, leaves, self._method)
            objective, _, errors, chances, at_leaves = expected
        own, notions = at[parameters.free_rates :], parameters.structure.family.size
        if parameters.is_blim:
            # Stated for any total of the probabilities, as rounding leaves it slightly off 1.
            objective -= self._people * np.log(own.sum())
            weights = self._people * (1 - own)
            gradient = (at_leaves[2 * notions :] - self._people * own) * (1 - own)
        else:
            # On a learning space Z is 1, the prior's part vanishes, and this is the exact M-step.
            prior = self._unasked.expect(rates, leaves)
            objective -= self._people * prior.log_likelihood
            mastered, ready = (at_leaves - self._people * prior.leaves).reshape(2, -1)
            weights = at_leaves[:notions] + at_leaves[notions:]
            gradient = mastered * (1 - own) - ready * own
        weights = np.concatenate([parameters.by_slot(chances), weights])
        gradient = np.concatenate([parameters.by_slot(errors - chances * rates), gradient])
        to = at + gradient / np.maximum(weights, _NOBODY)
        return Step(at, objective, self.feasible(to), weights)
