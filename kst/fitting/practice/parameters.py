"""The trace's tables as functions of a few traits, and the gradient that leads back.

Each latent class is a point in a space of traits, the first of which is ability. Six logits of
each item are linear in them: mastery at first, the guess and careless rates, learning, forgetting
and pickup. With all parameters at zero, they give the model that the fit starts from.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from kst.bits import Floats
from kst.fitting.practice.gradient import Slopes
from kst.fitting.shrinkage import Block, Values
from kst.models.model import Model
from kst.models.rates import odds
from kst.models.tracing.prerequisites import as_g
from kst.models.tracing.recursion import Tables

KINDS = "careless", "guess", "learning", "forgetting", "pickup"  # in the order of the tables
_WIDTHS = {
    "g": 1.0,
    "careless": 0.7,
    "guess": 0.7,
    "learning": 0.7,
    "forgetting": 0.7,
    "pickup": 0.7,
}
_POWERS = np.array([True, False, True, False])  # of a gap; they stay below _HIGHEST_POWER
_HIGHEST_POWER = 1.5
_FADING, _TEMPERING = 0.99, 0.6
_LIMIT = 12.0  # on logits
# So that mastery keeps its meaning: on an average question, these stay below such bounds.
_MOST_GUESS, _MOST_CARELESS = 0.5, 0.45


class Point(NamedTuple):
    """The tables at some values of the parameters, with what the gradient there needs."""

    tables: Tables
    g: Floats
    traits: Floats  # [class, trait], after a column of ones
    loadings: Values  # [notion or item, trait]
    rates: Values  # [item, class]


class Parameters:
    """`centres` holds the logits at zero, as [notion or item, class]."""

    def __init__(self, start: Model, traits: int, has_times: bool) -> None:
        setup = start.tracing
        self._tables, self._traits = setup.tables, traits
        self._classes = setup.g.shape[1]
        ability = setup.student(setup.g).mastered.mean(axis=0)
        self._ability = (ability - ability.mean()) / (ability.std() + 1e-9)
        stated = setup.tables.odds / (1 + setup.tables.odds)
        rates = dict(zip(KINDS, stated.transpose(1, 0, 2), strict=True))
        rates["careless"] = 1 - rates["careless"]
        slip, luck = (rates[name].mean(axis=1, keepdims=True) for name in ("careless", "guess"))
        most_guess = np.maximum(_MOST_GUESS, luck + (1 - slip - luck) / 3)
        most_careless = np.minimum(np.maximum(_MOST_CARELESS, 1.5 * slip), 1 - most_guess)
        self._bounds = {"careless": most_careless, "guess": most_guess}
        self.centres = {
            name: logit((own / self._bounds.get(name, 1)).clip(1e-3, 0.9))
            for name, own in rates.items()
        }
        self.centres["g"] = logit(setup.g)
        self._held: Values = {}
        self._start_rates = {name: rates[name] for name in (*self._bounds, "pickup")}
        self._weights_move = 1
        self._gaps_move = np.tile(has_times | np.array([1, 0, 0, 1], np.bool_), (2, 1))
        gaps = setup.tables.gaps
        self._gaps = np.where(_POWERS, logit(gaps.clip(max=1) / _HIGHEST_POWER), np.log(gaps))

    def blocks(self) -> dict[str, Block]:
        """The parameters, with the first widths of their priors, in logits."""
        others = self._traits - 1
        blocks = {
            "weights": Block(self._classes, [0.5], doubt=0),
            "ability": Block(self._classes, [0.5], doubt=0),
            "traits": Block(self._classes, [1.0] * others, doubt=0, scatter=1),
            "gaps": Block(2, [1.5, 2.0, 1.0, 2.0], doubt=0),
            "memory": Block(1, [1.0, 1.0], doubt=0),
        }
        for name, width in _WIDTHS.items():
            own = [width, *[0.4 * width] * self._traits]
            blocks[name] = Block(len(self.centres[name]), own, doubt=0.5)
            blocks[f"shared {name}"] = Block(1, [2.5, 1.0, *[0.5] * others], doubt=0)
        return blocks

    def offsets(self, values: Values, name: str) -> Floats:
        """What the parameters add to some logits' centres."""
        found: Floats = (values[name] + values[f"shared {name}"]) @ self._points(values).T
        return found

    def hold_error_rates(self, values: Values) -> None:
        """From now on, the careless and guess rates stay as they are at these values."""
        rates = self.at(values).rates
        self._held = {name: rates[name] for name in self._bounds}

    def hold_start(self, g: Floats) -> None:
        """From now on, all that an assessment uses stays as in the start, with this `g`.

        So does pickup, for which the teaching before an item's first answer would pass.
        """
        self._gaps_move[1] = False
        self._held, self._weights_move = self._start_rates | {"g": g}, 0

    def _points(self, values: Values) -> Floats:
        ability = self._ability + values["ability"][:, 0]
        return np.column_stack([np.ones(self._classes), ability, values["traits"]])

    def at(self, values: Values) -> Point:
        traits = self._points(values)
        loadings = {name: values[name] + values[f"shared {name}"] for name in _WIDTHS}
        rates = {}
        for name, own in loadings.items():
            logits = (self.centres[name] + own @ traits.T).clip(-_LIMIT, _LIMIT)
            rates[name] = self._bounds.get(name, 1) / (1 + np.exp(-logits))
        rates |= self._held
        chances = np.stack([1 - rates["careless"], *(rates[name] for name in KINDS[1:])], axis=1)
        gaps = self._gaps + values["gaps"] * self._gaps_move
        fading, tempering = expit(logit([_FADING, _TEMPERING]) + values["memory"][0])
        tables = self._tables._replace(
            odds=odds(chances),
            log_weights=self._tables.log_weights + self._weights_move * values["weights"][:, 0],
            gaps=np.where(_POWERS, _HIGHEST_POWER * expit(gaps), np.exp(gaps)),
            fading=float(fading),
            tempering=float(tempering),
        )
        return Point(tables, as_g(rates.pop("g")), traits, loadings, rates)

    def gradient(self, point: Point, slopes: Slopes) -> Values:
        on_logits = dict(zip(KINDS, slopes.odds.transpose(1, 0, 2), strict=True), g=slopes.g)
        for name, sign in ("careless", -1), ("guess", 1):
            rate = point.rates[name]
            on_logits[name] = sign * on_logits[name] * (1 - rate / self._bounds[name]) / (1 - rate)
        on_logits |= {name: 0 * own for name, own in self._held.items()}
        gradient = {name: pull @ point.traits for name, pull in on_logits.items()}
        on_traits = np.sum([pull.T @ point.loadings[name] for name, pull in on_logits.items()], 0)
        gaps, memory = point.tables.gaps, np.array([point.tables.fading, point.tables.tempering])
        return gradient | {
            **{f"shared {name}": own.sum(axis=0) for name, own in gradient.items()},
            "ability": on_traits[:, 1],
            "traits": on_traits[:, 2:],
            "weights": self._weights_move * slopes.log_weights,
            "gaps": slopes.gaps * np.where(_POWERS, gaps * (1 - gaps / _HIGHEST_POWER), 1),
            "memory": slopes.memory * memory * (1 - memory),
        }
