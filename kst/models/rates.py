"""How students answer: careless errors, lucky guesses and "I don't know"."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kst.bits import Floats
from kst.errors import KstError, quoted
from kst.inference.belief import in_blocks, log
from kst.structures.names import Domain

CARELESS = 0.15
GUESS = 0.02
DONT_KNOW_STRENGTH = 10.0
SURE = 1e-6  # how near to 0 and 1 a chance may come where its odds are needed

ByItem = float | Mapping[str, float] | ArrayLike

# A question's shifts of the log odds of a right answer, with its item mastered and without.
Shifts = tuple[float, float]
AVERAGE = 0.0, 0.0


def by_item(domain: Domain, given: ByItem, default: float, name: str) -> Floats:
    """One row with a value for each item, or one such row for each class."""
    values: Any = given
    if isinstance(values, dict) and tuple(values) == domain.items:
        values = [*values.values()]
    elif hasattr(values, "items"):
        listed = [default] * len(domain.items)
        for item, value in values.items():
            listed[domain.position(item)] = value
        values = listed
    try:
        array = np.atleast_2d(np.array(values, float))
        return np.broadcast_to(array, (len(array), len(domain.items)))
    except (TypeError, ValueError):
        raise KstError(f"Give {name} as one number, or as a number for each item.") from None


def require(domain: Domain, holds: Any, problem: str) -> None:
    """Refuse the items for which some class fails a condition."""
    failing = [domain.items[i] for i in np.flatnonzero(~holds.all(axis=0))]
    if failing:
        everywhere = len(failing) == len(domain.items)
        raise KstError(problem + ("." if everywhere else f": see {quoted(failing)}."))


def odds(chance: Floats) -> Floats:
    chance = np.clip(chance, SURE, 1 - SURE)
    return chance / (1 - chance)


def shifted(chance: Floats, shift: Floats | float) -> Floats:
    """A chance whose log odds are moved."""
    moved: Floats = odds(chance) * np.exp(shift)
    return moved / (1 + moved)


class Rates:
    """The rates by class and item, and the likelihood of each answer that follows from them."""

    def __init__(
        self, domain: Domain, weights: Floats, careless: ByItem, guess: ByItem, dont_know: ByItem
    ) -> None:
        classes = len(weights)
        self.careless = by_item(domain, careless, CARELESS, "careless")
        self.guess = by_item(domain, guess, GUESS, "guess")
        self.dont_know = by_item(domain, dont_know, DONT_KNOW_STRENGTH, "dont_know")
        given = self.careless, self.guess, self.dont_know
        if any(len(rows) not in (1, classes) for rows in given):
            raise KstError(f"Rates by class need one row for each of the {classes} classes.")
        slip, luck, strength = (np.broadcast_to(x, (classes, len(domain.items))) for x in given)
        require(domain, (slip >= 0) & (luck >= 0), "Careless and guess rates must be from 0 to 1")
        require(
            domain,
            slip + luck < 1,
            "The careless and guess rates must add up to less than 1, or a right answer "
            "would count against mastery",
        )
        require(
            domain,
            (strength >= 1) & np.isfinite(strength),
            '"I don\'t know" must be at least as strong as a wrong answer',
        )
        self.mean_careless, self.mean_guess, mean_strength = (
            rows[0] if len(rows) == 1 else weights @ rows for rows in given
        )
        # [answer, item]: the log likelihood ratio in favour of mastery, whatever the class.
        self.evidence = np.subtract(*_logs(self.mean_careless, self.mean_guess, mean_strength))
        mastered, without = _logs(slip, luck, strength)
        # Both are [answer, item, class].
        self.log_ratio = np.ascontiguousarray((mastered - without).transpose(0, 2, 1))
        self.log_without = np.ascontiguousarray(without.transpose(0, 2, 1))
        # P(right) = floor + slope * mastered
        self.floor, self.slope = in_blocks(luck), in_blocks(1 - slip - luck)

    def likelihoods(self, answer: int, item: int, shifts: Shifts) -> tuple[Floats, Floats]:
        """`log_ratio` and `log_without` for an answer to one question."""
        if shifts == AVERAGE:
            return self.log_ratio[answer, item], self.log_without[answer, item]
        luck = shifted(self.guess[:, item], shifts[1]) + np.zeros(self.log_ratio.shape[2])
        slip = np.minimum(shifted(self.careless[:, item], -shifts[0]), 1 - luck)
        mastered, without = _logs(slip, luck, self.dont_know[:, item])
        return mastered[answer] - without[answer], without[answer]

    def to_dict(self) -> dict[str, Any]:
        rates = {"careless": self.careless, "guess": self.guess, "dont_know": self.dont_know}
        return {name: values.tolist() for name, values in rates.items()}


def _logs(slip: Floats, luck: Floats, strength: Floats) -> tuple[Floats, Floats]:
    """Each answer's log likelihood, with the item mastered and without."""
    mastered = np.stack([log(slip), log(1 - slip), log(slip) - np.log(strength)])
    return mastered, np.stack([log(1 - luck), log(luck), log(1 - luck)])
