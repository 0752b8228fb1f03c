"""The prior of a later assessment: the last result, and what may have changed since."""

import numpy as np

from kst.bits import Floats, members, union
from kst.models.model import Model
from kst.models.priors import ClassPrior
from kst.structures.family import Family

# Each row is a class of student: its weight, the chance of having learned an item that was within
# reach, that of having forgotten a high point, and that of having lost any item at all.
_CHANGES = np.array(
    [
        [0.35, 0.01, 0.02, 0.0002],
        [0.20, 0.03, 0.20, 0.0005],
        [0.15, 0.15, 0.05, 0.0005],
        [0.10, 0.35, 0.05, 0.0005],
        [0.05, 0.60, 0.02, 0.0005],
        [0.03, 0.90, 0.02, 0.0005],
        [0.09, 0.03, 0.50, 0.01],
        [0.03, 0.03, 0.70, 0.10],
    ]
)
_NEVER_SURE = 1e-4
_REFINEMENTS = 3


def progress_model(model: Model, mastered: Floats) -> Model:
    """The model for a student who had these probabilities, by notion, some time ago."""
    family, rates = model.family, model.rates
    mastered = mastered.clip(_NEVER_SURE, 1 - _NEVER_SURE)
    needs = [union(own) & family.span.necessary[q] for q, own in enumerate(family.span.clauses)]
    user, needed = (
        np.array([(q, r) for q, own in enumerate(needs) for r in members(own)], int)
        .reshape(-1, 2)
        .T
    )
    within_reach, built_on = np.ones(family.size), np.zeros(family.size)
    np.minimum.at(within_reach, user, mastered[needed])
    np.maximum.at(built_on, needed, mastered[user])
    # Far from the state, both are tiny and their ratio says nothing; such items stay unlikely.
    g = _refined(family, mastered, mastered / np.maximum(within_reach, 0.01))
    weights, learned, forgotten, lost = _CHANGES.T[:, :, None]
    kept = g * (1 - forgotten * (1 - built_on)) * (1 - lost)
    return Model(
        model.structure,
        rates.mean_careless,
        rates.mean_guess,
        prior=ClassPrior(weights.ravel(), kept + (1 - g) * learned),
        dont_know=rates.dont_know.mean(axis=0),
        tree=family,
    )


def _refined(family: Family, wanted: Floats, g: Floats) -> Floats:
    """Chances given the prerequisites, such that the notions have the wanted probabilities."""
    for _ in range(_REFINEMENTS):
        g = g.clip(_NEVER_SURE, 1 - _NEVER_SURE)
        found = ClassPrior(np.ones(1), g[None]).belief(family).probabilities()
        g = g * (wanted + 0.01) / (found + 0.01)
    return g.clip(_NEVER_SURE, 1 - _NEVER_SURE)
