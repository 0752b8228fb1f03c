"""The class model's tables as functions of a few traits, and the gradient that leads back.

Each class is a point in a space of traits, the first of which is ability. The logits of g, of the
guess rate and of the careless rate are each linear in the traits, with an intercept and loadings
for every notion or item. With all parameters at zero, the tables are those of the unfitted model.

Each item has a pivot that no class's guess rate exceeds, and below which no class's chance of a
right answer falls under mastery. So whatever is known of a student, a right answer favours mastery.
"""

import numpy as np
from scipy.special import logit

from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.bits import Floats
from kst.fitting.expectation import Counts, Tables
from kst.fitting.shrinkage import Block, Values
from kst.models.model import Model
from kst.models.priors import depth_prior

_LIMIT = 12.0  # on logits, which keeps every probability clear of 0 and 1
_LEAST_RATE = 1e-3  # stands for a stated rate of 0, which no data could move
_RATES = "guess", "careless"
P = dict(
    gw=(1.5, 0.3, 0.5),
    rw=(0.5, 0.15, 0.1),
    mean=(1.0, 0.2, 0.1),
    doubt=1.0,
    pivot=0.5,
    pos=0.3,
    wt=0.3,
)


def _sigmoid(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(x, -_LIMIT, _LIMIT)))


class TraitModel:
    def __init__(self, centre: Model, classes: int, traits: int, has_dont_know: bool) -> None:
        self._classes, self._traits, self._has_dont_know = classes, traits, has_dont_know
        g = logit(depth_prior(centre.family, classes).g.clip(1e-15, 1 - 1e-15))
        ability, ease = g.mean(axis=1), g.mean(axis=0)
        self._slope = float(ability.std()) or 1.0
        self._ability = (ability - ability.mean()) / self._slope
        self._ease = ease
        # What notions have in common: a constant, and how far depth is taken for difficulty.
        self._features = np.column_stack(
            [np.ones(len(ease)), (ease - ease.mean()) / (ease.std() + 0.1)]
        )
        guess, careless = (
            np.array([*rates.values()]) * (1 - 2 * _LEAST_RATE) + _LEAST_RATE / 2
            for rates in (centre.guess, centre.careless)
        )
        pivot = (guess + 1 - careless) / 2
        self._offsets = {
            "pivot": logit(pivot)[:, None],
            "guess": logit(guess / pivot)[:, None],
            "careless": logit(careless / (1 - pivot))[:, None],
        }
        self._stated_strength = float(centre.rates.dont_know.mean())

    def blocks(self) -> dict[str, Block]:
        notions, items = len(self._ease), len(self._offsets["pivot"])

        def widths(intercept: float, ability: float, other: float) -> list[float]:
            return [intercept, ability, *[other] * (self._traits - 1)]

        blocks = {
            "weights": Block(self._classes, P["wt"]),
            "ability": Block(self._classes, P["pos"]),
            "traits": Block(self._classes, [1.0] * (self._traits - 1), doubt=0),
            "g": Block(notions, widths(*P["gw"]), P["doubt"]),
            "shared g": Block(2, widths(2.0, 1.0, 0.3), doubt=0.5),
            "pivot": Block(items, P["pivot"]),
            "dont_know": Block(1, [2.0, 1.0], doubt=0),
        }
        for rate in _RATES:
            blocks[rate] = Block(items, widths(*P["rw"]), P["doubt"])
            blocks[f"shared {rate}"] = Block(1, widths(*P["mean"]), doubt=0.5)
        return blocks

    def tables(self, values: Values) -> Tables:
        """The tables at some values. `gradient` then refers to these."""
        ability = self._ability + values["ability"][:, 0]
        self._points = np.column_stack([np.ones(self._classes), ability, values["traits"]])
        self._loadings = {rate: values[rate] + values[f"shared {rate}"] for rate in _RATES}
        self._loadings["g"] = values["g"] + self._features @ values["shared g"]
        self._loadings["g"][:, 0] += self._ease
        self._loadings["g"][:, 1] += self._slope
        for rate in _RATES:
            self._loadings[rate][:, :1] += self._offsets[rate]
        self._chances = {name: _sigmoid(w @ self._points.T) for name, w in self._loadings.items()}
        self._pivot = _sigmoid(self._offsets["pivot"] + values["pivot"])
        guess = self._pivot * self._chances["guess"]
        careless = (1 - self._pivot) * self._chances["careless"]
        mastered, missing = [careless, 1 - careless], [1 - guess, guess]
        # How often a failure is "I don't know" without mastery, and relative to that with it.
        stated = logit(min(1 / self._stated_strength, 0.99))
        self._admits = _sigmoid(values["dont_know"][0] + [0, stated])
        if self._has_dont_know:
            for answers, share in (missing, self._admits[0]), (mastered, self._admits.prod()):
                answers.append(answers[WRONG] * share)
                answers[WRONG] = answers[WRONG] * (1 - share)
        weights = np.exp(values["weights"][:, 0])
        return Tables(
            weights / weights.sum(), self._chances["g"], np.array(mastered), np.array(missing)
        )

    def gradient(self, tables: Tables, counts: Counts) -> Values:
        """Of the log-likelihood, which by Fisher's identity follows from the expected counts."""
        # First with respect to the logarithm of each rate.
        on_log = {}
        failed_with, failed_without = (
            n[::2].sum(axis=0) for n in (counts.mastered, counts.missing)
        )
        guess, success = tables.missing[RIGHT], tables.mastered[RIGHT]
        on_log["guess"] = counts.missing[RIGHT] - failed_without * guess / (1 - guess)
        on_log["careless"] = failed_with - counts.mastered[RIGHT] * (1 - success) / success
        on_logit = {rate: on_log[rate] * (1 - self._chances[rate]) for rate in _RATES}
        on_logit["g"] = counts.surplus[0] - (counts.surplus[0] + counts.surplus[1]) * tables.g

        gradient = {name: pull @ self._points for name, pull in on_logit.items()}
        on_points = sum(pull.T @ self._loadings[name] for name, pull in on_logit.items())
        gradient["ability"], gradient["traits"] = on_points[:, 1], on_points[:, 2:]
        gradient["shared g"] = self._features.T @ gradient["g"]
        for rate in _RATES:
            gradient[f"shared {rate}"] = gradient[rate].sum(axis=0)
        pivot = self._pivot[:, 0]
        gradient["pivot"] = (
            on_log["guess"].sum(axis=1) * (1 - pivot) - on_log["careless"].sum(axis=1) * pivot
        )
        gradient["weights"] = counts.classes.sum(axis=0) - len(counts.classes) * tables.weights
        gradient["dont_know"] = np.zeros(2)
        if self._has_dont_know:
            on_with, on_without = (
                n[UNKNOWN].sum() - n[WRONG].sum() * share / (1 - share)
                for n, share in (
                    (counts.mastered, self._admits.prod()),
                    (counts.missing, self._admits[0]),
                )
            )
            gradient["dont_know"] = np.array([on_with + on_without, on_with]) * (1 - self._admits)
        return gradient

    @property
    def dont_know_strength(self) -> float:
        return 1 / float(self._admits[1]) if self._has_dont_know else self._stated_strength
