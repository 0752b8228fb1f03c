"""Priors: how likely each state is before any answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kst.bits import Floats, members
from kst.errors import KstError
from kst.inference.belief import Belief, log
from kst.structures.family import Family
from kst.structures.listing import Listing
from kst.structures.structure import Structure

CLASSES = 16  # 24 or more were no more accurate on simulated students
_STEEPNESS = 3.5


class UniformPrior:
    """Every state is equally likely."""

    weights = np.ones(1)

    def belief(self, family: Family) -> Belief:
        return Belief.uniform(family.circuit)

    def leaves(self, family: Family, state: int) -> list[int]:
        return list(members(state << 1))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "uniform"}


@dataclass(frozen=True, eq=False)
class ClassPrior:
    """In class c, a notion whose prerequisites are mastered is mastered with chance g[c, notion].

    P(K | c) is the product of g over K and of 1 - g over its outer fringe, normalised.
    """

    weights: Floats
    g: Floats

    def belief(self, family: Family) -> Belief:
        classes = len(self.weights)
        if self.g.shape != (classes, family.size) or not np.all((self.g >= 0) & (self.g <= 1)):
            raise KstError(f"The prior needs {classes} x {family.size} probabilities.")
        leaves, weights = log(np.hstack([self.g, 1 - self.g])), _checked(self.weights)
        is_learning_space = not isinstance(family, Listing) and family.is_accessible_space
        return Belief(family.circuit, leaves, weights, normalised=is_learning_space)

    def leaves(self, family: Family, state: int) -> list[int]:
        return list(members((state | family.outer_fringe(state) << family.size) << 1))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "classes", "weights": self.weights.tolist(), "g": self.g.tolist()}


@dataclass(frozen=True, eq=False)
class StatePrior:
    """One probability for each state of a list, in the list's order."""

    probabilities: Floats
    weights = np.ones(1)

    def belief(self, family: Family) -> Belief:
        listing = _listing(family)
        if self.probabilities.shape != (len(listing.states),):
            raise KstError(f"The prior needs {len(listing.states)} probabilities.")
        leaves = np.concatenate([np.zeros(2 * family.size), log(_checked(self.probabilities))])
        return Belief(listing.circuit_by_state, leaves[None], self.weights)

    def leaves(self, family: Family, state: int) -> list[int]:
        return [*members(state << 1), 1 + 2 * family.size + _listing(family).states.index(state)]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "states", "probabilities": self.probabilities.tolist()}


Prior = UniformPrior | ClassPrior | StatePrior
PriorLike = Prior | str | Mapping[Any, float]


def as_prior(structure: Structure, family: Family, prior: PriorLike) -> Prior:
    if isinstance(prior, Prior):
        return prior
    if isinstance(prior, Mapping):
        return _state_prior(structure, prior.items())
    if prior == "depth":
        return depth_prior(family)
    if prior == "uniform":
        return UniformPrior()
    raise KstError(
        f"A prior is 'school', 'depth', 'uniform' or a probability for each state, not {prior!r}."
    )


def prior_from_dict(data: Mapping[str, Any]) -> Prior:
    if data["kind"] == "classes":
        return ClassPrior(np.array(data["weights"], float), np.array(data["g"], float))
    if data["kind"] == "states":
        return StatePrior(np.array(data["probabilities"], float))
    if data["kind"] == "uniform":
        return UniformPrior()
    raise KstError(f"Unknown kind of prior: {data['kind']!r}.")


def depth_prior(family: Family, classes: int = CLASSES) -> ClassPrior:
    """A prior of one ability: deeper notions are harder, and any amount of knowledge is plausible.

    g is logistic in ability minus log depth. The abilities are placed so that the classes'
    expected shares of mastered notions are evenly spread between none and all.
    """
    difficulty = _STEEPNESS * np.log1p(family.depths)
    weights = np.full(classes, 1 / classes)

    def at(abilities: Floats) -> ClassPrior:
        return ClassPrior(weights, 1 / (1 + np.exp(difficulty - abilities[:, None])))

    grid = np.linspace(-5, difficulty.max() + 8, classes)
    mastered = at(grid).belief(family).by_class()[:, : family.size].sum(axis=1)
    shares = (np.arange(classes) + 0.5) / classes
    targets = mastered[0] + shares * (mastered[-1] - mastered[0])
    # Rounded, so that the same structure gives the same model on every machine.
    return at(np.interp(targets, np.maximum.accumulate(mastered), grid).round(4))


def _state_prior(structure: Structure, pairs: Iterable[tuple[Any, float]]) -> StatePrior:
    probabilities = dict.fromkeys(_listing(structure.family).states, 0.0)
    for state, probability in pairs:
        probabilities[structure.state_mask(state)] += probability
    return StatePrior(np.array(list(probabilities.values())))


def _listing(family: Family) -> Listing:
    if not isinstance(family, Listing):
        raise KstError("A probability for each state needs a structure made by from_states.")
    return family


def _checked(probabilities: Floats) -> Floats:
    if not (np.all(probabilities >= 0) and abs(probabilities.sum() - 1) < 1e-6):
        raise KstError("A prior's probabilities must not be negative, and must add up to 1.")
    return probabilities / float(probabilities.sum())
