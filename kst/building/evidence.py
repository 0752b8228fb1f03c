"""What is left between two items once ability is accounted for.

A class model without prerequisites makes items independent within a class. Put "b needs a" into
it, changing nothing else but to cap b's mastery at a's, and a student's likelihood is multiplied
by some 1 + t. Easy and hard items that are linked by ability alone give t = 0 on average.
"""

import math
from dataclasses import dataclass

import numpy as np

from kst.answers import RIGHT
from kst.bits import Floats, Ints
from kst.compiled import compiled
from kst.fitting.classes import expected_counts, tables_of
from kst.inference.lanes import WIDTH, load, maximum, spread, store, total
from kst.models.model import Model
from kst.models.priors import ClassPrior
from kst.responses import Responses
from kst.structures.structure import Structure


@dataclass(frozen=True)
class PairEvidence:
    """Each array is [prerequisite, item]."""

    students: Floats  # who answered both
    gain: Floats  # in log-likelihood, from the prerequisite
    strength: Floats  # 0 if ability explains the pair, and 1 if a strict prerequisite does
    error: Floats  # the standard error of the strength
    right_without: Floats  # the share who got the item right, of those who failed the prerequisite
    expected_without: Floats  # the share that ability alone would give


def pair_evidence(model: Model, answers: Responses) -> PairEvidence:
    """For all pairs, from first answers and the classes and rates of a fitted model."""
    model, first = _unlinked(model), answers.first_attempts()
    tables, classes = tables_of(model), expected_counts(model, first).classes
    assert not len(tables.weights) % WIDTH
    chance = tables.missing + tables.g * (tables.mastered - tables.missing)
    sums = np.zeros((len(answers.items), len(answers.items), 7))
    correct, tilt = first.correct.astype(np.int64), (tables.mastered - tables.missing) / chance
    _sum_over_pairs(first.starts, first.item, correct, classes, tables.g, chance, tilt, sums)
    students, gain, score, information, failed, right, expected = np.moveaxis(sums, 2, 0)
    information, failed = information + 1e-12, np.where(failed > 0, failed, np.nan)
    return PairEvidence(
        students, gain, score / information, information**-0.5, right / failed, expected / failed
    )


@compiled
def _sum_over_pairs(
    starts: Ints,
    item: Ints,
    correct: Ints,
    classes: Floats,
    g: Floats,
    chance: Floats,
    tilt: Floats,
    sums: Floats,
) -> None:
    """An answer's likelihood, over its mean in the class, is 1 + tilt * (mastered - g)."""
    items, blocks = len(g), g.shape[1] // WIDTH
    weighted = np.empty(g.shape[1])
    for student in range(len(starts) - 1):
        for second in range(starts[student], starts[student + 1]):
            b, mass, right = item[second], spread(0.0), spread(0.0)
            for block in range(blocks):
                row = (correct[second] * items + b) * blocks + block
                likely = load(classes, student * blocks + block)
                store(weighted, block, load(tilt, row) * likely)
                but_for_b = likely / load(chance, row)
                mass = mass + but_for_b
                right = right + but_for_b * load(chance, (RIGHT * items + b) * blocks + block)
            expected = total(right) / total(mass)
            for first in range(starts[student], starts[student + 1]):
                a, change = item[first], spread(0.0)
                if a == b:
                    continue
                for block in range(blocks):
                    g_a, g_b = load(g, a * blocks + block), load(g, b * blocks + block)
                    capped = maximum(g_b - g_a, spread(0.0))
                    other = load(tilt, (correct[first] * items + a) * blocks + block)
                    together = (g_b - capped) * (spread(1.0) - g_a) * other
                    change = change + load(weighted, block) * (together - capped)
                t = total(change)
                sums[a, b, 0] += 1
                sums[a, b, 1] += math.log(max(1 + t, 1e-12))
                sums[a, b, 2] += t
                sums[a, b, 3] += t * t
                failed = 1 - correct[first]
                sums[a, b, 4] += failed
                sums[a, b, 5] += failed * correct[second]
                sums[a, b, 6] += failed * expected


def _unlinked(model: Model) -> Model:
    """The same classes and rates, with each item mastered as often in a class, but on its own."""
    structure, weights = model.structure, model.prior.weights
    mastery = model.prior_belief.by_class()[:, structure.notion_of] / weights[:, None]
    return Model(
        Structure.from_prerequisites([], structure.items),
        model.rates.careless,
        model.rates.guess,
        prior=ClassPrior(weights, mastery.clip(1e-9, 1 - 1e-9)),
        dont_know=model.rates.dont_know,
    )
