"""The class model's tables as functions of a few traits, and the gradient that leads back.

Each class is a point in a space of traits, the first of which is ability. The logits of g, of the
guess rate and of the careless rate are linear in the traits, with an intercept and loadings for
each notion or item. With all parameters at zero, they give the depth prior and the stated rates.

Each item has a pivot, midway between its stated chances of a right answer with and without
mastery. In every class the one stays above it and the other below. So whatever else is known of
a student, a right answer speaks for mastery.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.special import logit

from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.bits import Floats, to_matrix, union
from kst.fitting.expectation import Counts, Tables
from kst.fitting.shrinkage import Block, Values
from kst.models.model import Model
from kst.models.priors import CLASSES, depth_prior
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family

_RATES = "guess", "careless"
_LIMIT = 12.0  # on logits, which keeps every probability clear of 0 and 1
_LEAST_RATE = 1e-3  # stands for a stated rate of 0, which no data could move
# Where neither prerequisites nor repeats tell a rate from g, the likelihood would take it to 0 for
# a trifling gain. So each answer brings this much of an imagined one, given at the stated rates.
_ANCHOR = 0.01
_INHERITED = 0.9  # of its prerequisites' parameters, by a notion
_FAINT = 0.03  # a smaller inheritance is left out
# Independent normals overcharge for where the classes lie, and then prune traits that predict well.
_TRAIT_EVIDENCE = 6.0


@dataclass(frozen=True)
class Point:
    """The tables at some values of the parameters, with what the gradient there needs."""

    tables: Tables
    traits: Floats  # [class, trait], after a column of ones
    loadings: Values  # [notion or item, trait], for g and each rate
    chances: Values  # [notion or item, class]: g, and each rate as a share of its bound
    # The share of failures that are "I don't know" without mastery, and the factor on it with.
    dont_know_shares: Floats


class TraitModel:
    def __init__(
        self, centre: Model, classes: int, traits: int, has_dont_know: bool, anchor: float = 0
    ) -> None:
        self._anchor = _ANCHOR + anchor
        self._classes, self._traits, self._has_dont_know = classes, traits, has_dont_know
        fine = logit(depth_prior(centre.family, max(classes, CLASSES)).g.clip(1e-15, 1 - 1e-15))
        g = np.array([own.mean(axis=0) for own in np.array_split(fine, classes)])
        ability, ease = g.mean(axis=1), g.mean(axis=0)
        slope = ability.std() + 1e-9
        self._ability = (ability - ability.mean()) / slope
        depth = (ease - ease.mean()) / (ease.std() + 0.1)
        self._features = np.column_stack([np.ones(len(ease)), depth])
        self._inheritance = _inheritance(centre.structure.family)
        self._inheritance_transposed = self._inheritance.T.tocsr()

        guess, careless = (
            np.array([*rates.values()])[:, None] * (1 - 2 * _LEAST_RATE) + _LEAST_RATE
            for rates in (centre.guess, centre.careless)
        )
        pivot = (guess + 1 - careless) / 2
        self._stated = {"guess": guess, "careless": careless}
        self._bounds = {"guess": pivot, "careless": 1 - pivot}
        self._dont_know_logits = np.array([0, logit(min(1 / centre.rates.dont_know.mean(), 0.99))])
        centres = {rate: logit(self._stated[rate] / self._bounds[rate]) for rate in _RATES}
        centres["g"] = np.column_stack([ease, np.full(len(ease), slope)])
        self._centres = {
            name: np.pad(own, ((0, 0), (0, 1 + traits - own.shape[1])))
            for name, own in centres.items()
        }

    def blocks(self) -> dict[str, Block]:
        """The parameters, with the first widths of their priors, in logits."""
        notions, items = len(self._features), len(self._bounds["guess"])

        def widths(intercept: float, ability: float, other: float) -> list[float]:
            return [intercept, ability, *[other] * (self._traits - 1)]

        blocks = {
            "weights": Block(self._classes, [0.3]),
            "ability": Block(self._classes, [0.3]),
            "traits": Block(self._classes, [1.0] * (self._traits - 1), doubt=0, scatter=1),
            "g": Block(notions, widths(1.5, 0.3, 0.5)),
            "inherited g": Block(notions, widths(1.0, 0.3, 0.3)),
            "shared g": Block(2, widths(2.0, 1.0, 0.3), doubt=0.5),
            "dont know": Block(1, [2.0, 1.0], doubt=0),
        }
        for rate in _RATES:
            blocks[rate] = Block(items, widths(0.5, 0.15, 0.1))
            blocks[f"shared {rate}"] = Block(1, widths(1.0, 0.2, 0.1), doubt=0.5)
        return blocks

    def at(self, values: Values) -> Point:
        ability = self._ability + values["ability"][:, 0]
        traits = np.column_stack([np.ones(self._classes), ability, values["traits"]])
        shared = {rate: values[f"shared {rate}"] for rate in _RATES}
        shared["g"] = self._features @ values["shared g"]
        shared["g"] += np.asarray(self._inheritance @ values["inherited g"])
        loadings = {name: self._centres[name] + shared[name] + values[name] for name in shared}
        chances = {name: _sigmoid(own @ traits.T) for name, own in loadings.items()}

        guess, careless = (self._bounds[rate] * chances[rate] for rate in _RATES)
        mastered, missing = [careless, 1 - careless], [1 - guess, guess]
        dont_know_shares = _sigmoid(self._dont_know_logits + values["dont know"][0])
        if self._has_dont_know:
            for answers, share in (
                (missing, dont_know_shares[0]),
                (mastered, dont_know_shares.prod()),
            ):
                answers.append(answers[WRONG] * share)
                answers[WRONG] = answers[WRONG] * (1 - share)
        weights = np.exp(values["weights"][:, 0])
        tables = Tables(weights / weights.sum(), chances["g"], *map(np.array, (mastered, missing)))
        return Point(tables, traits, loadings, chances, dont_know_shares)

    def gradient(self, point: Point, counts: Counts) -> Values:
        """Of the log-likelihood, which by Fisher's identity follows from the expected counts."""
        with_mastery, without_mastery = counts.mastered.sum(axis=0), counts.missing.sum(axis=0)
        imagined = self._anchor * (with_mastery + without_mastery)
        on_logits = {"g": counts.surplus[0] - counts.surplus.sum(axis=0) * point.tables.g}
        for rate, errors, chances in (
            ("guess", counts.missing[RIGHT], without_mastery),
            ("careless", with_mastery - counts.mastered[RIGHT], with_mastery),
        ):
            now = self._bounds[rate] * point.chances[rate]
            excess = errors + imagined * self._stated[rate] - (chances + imagined) * now
            on_logits[rate] = excess * (1 - point.chances[rate]) / (1 - now)

        gradient = {name: pull @ point.traits for name, pull in on_logits.items()}
        on_traits = np.sum([pull.T @ point.loadings[name] for name, pull in on_logits.items()], 0)
        students = counts.classes.sum(axis=0)
        return gradient | {
            **{f"shared {rate}": gradient[rate].sum(axis=0) for rate in _RATES},
            "shared g": self._features.T @ gradient["g"],
            "inherited g": self._inheritance_transposed @ gradient["g"],
            "ability": on_traits[:, 1],
            "traits": on_traits[:, 2:] * _TRAIT_EVIDENCE,
            "weights": students - students.sum() * point.tables.weights,
            "dont know": self._dont_know_gradient(point.dont_know_shares, counts),
        }

    def _dont_know_gradient(self, dont_know_shares: Floats, counts: Counts) -> Floats:
        if not self._has_dont_know:
            return np.zeros(2)
        with_mastery, without_mastery = (
            answers[UNKNOWN].sum() - answers[WRONG].sum() * share / (1 - share)
            for answers, share in [
                (counts.mastered, dont_know_shares.prod()),
                (counts.missing, dont_know_shares[0]),
            ]
        )
        pull: Floats = np.array([with_mastery + without_mastery, with_mastery]) * (
            1 - dont_know_shares
        )
        return pull


def _sigmoid(x: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-x.clip(-_LIMIT, _LIMIT)))
    return chances


def _inheritance(family: Family) -> "csr_array[np.float64]":
    """[notion, source]: what each takes over from those that it needs, so neighbours are alike."""
    taken = step = csr_array(eye_array(family.size))
    if isinstance(family, ClauseFamily):
        needs = to_matrix([union(own) for own in family.clauses], family.size)
        parents = csr_array(needs).multiply(_INHERITED / needs.sum(axis=1).clip(1)[:, None]).tocsr()
        while step.nnz:
            step = step @ parents
            step.data[step.data < _FAINT] = 0
            step.eliminate_zeros()
            taken = taken + step
    return csr_array(taken.multiply(taken.power(2).sum(axis=1)[:, None] ** -0.5))
