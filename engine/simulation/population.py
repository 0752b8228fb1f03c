"""Who the simulated students are: their true states, and how they answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.simulation.habits import Habits
from kst.bits import Bools, Floats
from kst.errors import KstError, quoted
from kst.models.learning_order import LearningOrder
from kst.models.model import Model
from kst.models.outline import Outline, branches
from kst.models.rates import GUESS, ByItem, by_item, require
from kst.models.thinning import largest_states
from kst.structures.names import Domain
from kst.structures.structure import Structure

POPULATIONS = "independent", "model", "grades", "gaps"

# How the students of "grades" and "gaps" answer.
_SCHOOL_CARELESS = 0.1
_SCHOOL_DONT_KNOW = 0.58  # of the items that they have not mastered


class Population:
    """The "model" population comes from the model's own prior and rates.

    The "independent" one owes nothing to the model. A student learns each notion some time after
    its prerequisites, and knows the first part of the course in that order.

    In "grades" and "gaps", a student knows the largest state inside what was taught. In the first
    that is the course up to some grade, which differs from area to area. In the second it is the
    whole course, or all but its last grade, without one to three areas.

    `structure` is the one that the students follow, if not the model's; `careless` and `guess`
    replace their rates.
    """

    def __init__(
        self,
        model: Model,
        seed: int,
        kind: str | None = None,
        structure: Structure | None = None,
        careless: ByItem | None = None,
        guess: ByItem | None = None,
        habits: Habits | None = None,
    ) -> None:
        self.habits = habits or Habits()
        self.dont_know = 0.0
        self.structure = structure or model.structure
        items = model.structure.items
        if differing := set(self.structure.items) ^ set(items):
            raise KstError(f"Only one of the two structures has {quoted(sorted(differing))}.")
        self.kind = kind or _default_kind(model, self.structure)
        if self.kind not in POPULATIONS:
            raise KstError(f"The population is one of {', '.join(POPULATIONS)}, not {kind!r}.")
        # By the model's items, as the rates are.
        self.notion_of = self.structure.notion_of[list(map(self.structure.domain.position, items))]
        rng = np.random.default_rng([seed, 0])
        if self.kind == "model":
            self._model = model if structure is None else Model(structure)
            usual = model.rates.careless, model.rates.guess
            if structure is not None:
                usual = model.rates.mean_careless[None], model.rates.mean_guess[None]
        elif not self.structure.family.is_span and self.kind != "independent":
            raise KstError(f"The population {kind!r} needs a knowledge space. Use the model's.")
        elif self.kind != "independent":
            areas = model.outline.areas or branches(self.structure)
            self._outline = Outline(self.structure, model.outline.grades, areas)
            self.dont_know = _SCHOOL_DONT_KNOW
            usual = np.full((1, len(items)), _SCHOOL_CARELESS), np.full((1, len(items)), GUESS)
        elif self.structure.is_learning_space_of_notions:
            self._order = LearningOrder(self.structure.family.span.clauses)
            self._durations = rng.lognormal(0, 0.6, self.structure.family.size)
            usual = rng.beta(4, 17, (1, len(items))), np.full((1, len(items)), GUESS)
        else:
            raise KstError("The independent population needs a learning space. Use the model's.")
        # All that tells it from another population of the same kind, model and seed.
        self.stated: dict[str, Any] = {"structure": structure.to_dict()} if structure else {}
        self.stated |= self.habits.stated()
        self.careless = self._rates(model.structure.domain, careless, usual[0], "careless")
        self.guess = self._rates(model.structure.domain, guess, usual[1], "guess")

    def _rates(self, domain: Domain, given: ByItem | None, usual: Floats, name: str) -> Floats:
        if given is None:
            return usual
        stated = by_item(domain, given, np.nan, name)
        self.stated[name] = np.nan_to_num(stated, nan=-1).tolist()
        rates = np.where(np.isnan(stated), usual, stated)
        require(domain, (rates >= 0) & (rates <= 1), f"A {name} rate is from 0 to 1")
        return rates

    def draw(self, rngs: Sequence[np.random.Generator]) -> tuple[list[int], Bools]:
        """For each generator, a student's class, and a state by notion."""
        if self.kind == "model":
            weights = self._model.prior.weights
            classes = [int(rng.choice(len(weights), p=weights / weights.sum())) for rng in rngs]
            drawn = [self._model.draw(1, rng, c) for c, rng in zip(classes, rngs, strict=True)]
            return classes, np.vstack(drawn)
        if self.kind == "independent":
            return [0] * len(rngs), self._independent(rngs)
        teach = _taught_by_grade if self.kind == "grades" else _taught_with_gaps
        taught = np.array([teach(self._outline, rng) for rng in rngs])
        return [0] * len(rngs), largest_states(self.structure.family.span, taught)

    def _independent(self, rngs: Sequence[np.random.Generator]) -> Bools:
        size = len(self._durations)
        noise = np.column_stack([rng.lognormal(0, 0.8, size) for rng in rngs])
        order = self._order.times(self._durations[:, None] * noise).T.argsort(axis=1)
        items_known = np.bincount(self.notion_of)[order].cumsum(axis=1)
        shares = np.array([[rng.beta(1.5, 2.2)] for rng in rngs])
        states = np.empty(order.shape, np.bool_)
        np.put_along_axis(states, order, items_known <= (shares * len(self.notion_of)).round(), 1)
        return states

    def rates(self, of_class: int) -> tuple[Floats, Floats]:
        """Careless and guess rates by item."""
        careless, guess = (rows[of_class % len(rows)] for rows in (self.careless, self.guess))
        return careless, guess


def _taught_by_grade(outline: Outline, rng: np.random.Generator) -> Bools:
    levels, in_area = outline.levels, outline.in_area
    reached = rng.uniform(0, levels.max() + 1.3) + rng.normal(0, 0.5, len(in_area)) @ in_area
    taught: Bools = levels + rng.random(len(levels)) < reached + rng.normal(0, 0.3, len(levels))
    return taught


def _taught_with_gaps(outline: Outline, rng: np.random.Generator) -> Bools:
    levels, in_area = outline.levels, outline.in_area
    missing = rng.permutation(len(in_area))[: rng.integers(1, 4)]
    taught: Bools = levels <= levels.max() - (rng.random() < 1 / 3)
    return taught & ~in_area[missing].any(axis=0)


def _default_kind(model: Model, structure: Structure) -> str:
    return "independent" if not model.fitted and structure.is_learning_space_of_notions else "model"
