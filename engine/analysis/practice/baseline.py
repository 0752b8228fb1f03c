"""The baseline: a logistic regression on the question, the item and counts of earlier answers.

It is the "Best-LR" of Gervet, Koedinger, Schneider and Mitchell, "When is Deep Learning the Best
Approach to Knowledge Tracing?" (2020), without a term for each student.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from kst.bits import Bools, Floats, Ints
from kst.responses import Responses

_ITERATIONS = 300


def logistic_predictions(responses: Responses, is_tested: Bools) -> Floats:
    """For the tested answers, from a fit to the others."""
    from scipy.optimize import minimize  # slow to import

    features = _features(responses)
    known, right = features[np.flatnonzero(~is_tested)], responses.correct[~is_tested]
    # In units of each weight's own uncertainty, the search takes a tenth of the steps.
    scale = (1 + known.power(2).sum(axis=0) / 5) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * scale
        logits: Any = known @ weights
        total = np.logaddexp(0, np.where(right, -logits, logits)).sum() + weights @ weights / 2
        return total, scale * ((expit(logits) - right) @ known + weights)

    options = {"maxiter": _ITERATIONS, "ftol": 1e-7}
    found = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    chances: Floats = expit(features[np.flatnonzero(is_tested)] @ (found.x * scale))
    return chances


def earlier(values: Bools, *groups: Ints) -> Ints:
    """By answer: how many earlier ones of its group hold True."""
    counts: Ints = pd.Series(values).groupby(list(groups)).cumsum().to_numpy() - values
    return counts


def _features(responses: Responses) -> "csr_array[np.float64]":
    person, item, items = responses.person, responses.item, len(responses.items)
    question = item * 0 - 1 if responses.question is None else responses.question
    question = np.unique(item * (question.max() + 2) + question, return_inverse=True)[1]
    ones, same = np.ones(len(item)), 0 * item
    blocks = [(ones, same, 1), (ones, item, items), (ones, question, question.max() + 1)]
    for kind in responses.correct, ones > 0:
        on_item = np.log1p(earlier(kind, person, item))
        blocks += [(on_item, item, items), (on_item, same, 1)]
        blocks += [(np.log1p(earlier(kind, person, *own)), same, 1) for own in ([], [question])]
    values, columns, widths = zip(*blocks, strict=True)
    places = np.column_stack(columns) + np.cumsum([0, *widths[:-1]])
    rows = np.arange(len(item) + 1) * len(blocks)
    return csr_array(
        (np.column_stack(values).ravel(), places.ravel(), rows), (len(item), sum(widths))
    )
