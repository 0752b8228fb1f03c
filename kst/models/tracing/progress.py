"""The prior of a progress assessment: the trace, and some doubt that it has seen everything."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kst.bits import Floats, Ints
from kst.inference.lanes import WIDTH
from kst.models.priors import ClassPrior
from kst.models.tracing.dynamics import Dynamics
from kst.models.tracing.recursion import Student, drift

if TYPE_CHECKING:
    from kst.models.model import Model

# Students also learn and forget unseen, at any pace. So beside the trace's own classes stand some
# in which that many more days of forgetting, and of learning elsewhere, have passed.
_UNSEEN_DAYS = (1, 7), (60, 7), (3, 100), (3, 1000), (1000, 7), (1, 20_000), (50_000, 1)
_USUAL_GAPS = np.array([Dynamics.forgetting_gap, Dynamics.pickup_gap])
_AS_TRACED = 0.3
_RARER = 0.7  # each of those than the one before
_NEGLIGIBLE = 1e-6


class Progress(NamedTuple):
    """The first classes of the `model` are the trace's `own`."""

    model: "Model"
    own: Ints


def progress_prior(model: "Model", student: Student, weights: Floats) -> Progress:
    """For a student whose gaps have been applied, and whose classes have these weights."""
    setup, rates = model.tracing, model.rates
    own = np.flatnonzero(weights > _NEGLIGIBLE)
    if (student.g == student.g[:, :1]).all() and len(rates.careless) == len(rates.guess) == 1:
        own = own[:0]  # they are all alike
    usual = setup.tables._replace(gaps=_USUAL_GAPS)
    mean = (student.mastered @ weights) / ((student.mastered / student.g) @ weights)
    g = list(student.g.T[own])
    same = setup.student(np.repeat(mean[:, None], WIDTH, axis=1))
    for days in _UNSEEN_DAYS:
        changed = same._replace(g=same.g.copy(), mastered=same.mastered.copy())
        drift(
            usual,
            setup.graph,
            changed,
            setup.item_of,
            setup.graph.order,
            (float(days[0]), float(days[1])),
        )
        g.append(changed.g[:, 0])
    shares = _RARER ** np.arange(len(_UNSEEN_DAYS))
    shares = np.concatenate([_AS_TRACED * weights[own], (1 - _AS_TRACED) * shares / shares.sum()])

    def by_class(rows: Floats) -> Floats:
        if len(rows) == 1:
            return rows
        return np.vstack([rows[own], *[weights[: len(rows)] @ rows] * len(_UNSEEN_DAYS)])

    later = type(model)(
        model.structure,
        by_class(rates.careless),
        by_class(rates.guess),
        prior=ClassPrior(shares / shares.sum(), np.array(g)),
        dont_know=by_class(rates.dont_know),
        tree=setup.family,
    )
    return Progress(later, own)


def in_own_classes(joint: Floats, own: Ints, weights: Floats) -> Floats:
    """Share out the rows of a progress prior's added classes among the trace's, by weight."""
    shared: Floats = np.multiply.outer(weights, joint[len(own) :].sum(axis=0))
    shared[own] += joint[: len(own)]
    return shared
