"""How well the final state predicts an answer that it did not see (sections 2.4.4 and 2.4.5)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.analysis.rates import rates
from engine.analysis.validity.observations import Predictions
from engine.analysis.validity.statistics import phi, point_biserial, tetrachoric
from engine.analysis.validity.vincent import MIN_OF_EACH, correlations_at, has_enough
from kst.bits import Floats
from kst.statistics import ratio


def state_tables(predictions: Predictions) -> NDArray[Any]:
    """[cell, item]: outside the state and wrong, outside and right, inside and wrong, and right."""
    return predictions.cross(predictions.in_state, predictions.correct)


def final_state(predictions: Predictions) -> pd.DataFrame:
    """By item: its 2 x 2 table and correlations, which are NaN where it is too sparse."""
    out_wrong, out_right, in_wrong, in_right = table = state_tables(predictions)
    outside, inside = out_wrong + out_right, in_wrong + in_right
    enough = has_enough(predictions)
    both_sides = enough & (np.minimum(outside, inside) >= MIN_OF_EACH)
    expected_inside = predictions.probability * predictions.in_state
    return predictions.by_item(
        answers=outside + inside,
        difficulty=ratio(out_wrong + in_wrong, outside + inside),
        in_right=in_right,
        in_wrong=in_wrong,
        out_right=out_right,
        out_wrong=out_wrong,
        in_expected=ratio(predictions.totals(expected_inside), inside),
        out_expected=ratio(predictions.totals(predictions.probability - expected_inside), outside),
        point_biserial=np.where(enough, correlations_at(predictions, -1), np.nan),
        tetrachoric=np.where(both_sides, tetrachoric(table), np.nan),
        phi=np.where(both_sides, phi(table), np.nan),
    )


def corrected_point_biserial(table: NDArray[Any], epsilon: Floats) -> float:
    """From `state_tables`, over the items that have a careless rate.

    The prediction is 1 - epsilon inside the state, and 0 outside it.
    """
    known = ~np.isnan(epsilon)
    score = np.outer([0, 0, 1, 1], 1 - epsilon[known]).ravel()
    correct = np.repeat([False, True, False, True], known.sum())
    together = np.zeros(len(score), np.int64)
    return float(point_biserial(score, correct, together, 1, table[:, known].ravel())[0])


def by_layer(predictions: Predictions) -> pd.DataFrame:
    """By layer, negative inside the state and positive outside: how often the answer was right."""
    return rates(predictions.layer, "layer", predictions.correct, predictions.probability)
