"""Vincent curves: how the prediction improves during an assessment (sections 2.3.5 and 2.4.2)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.analysis.validity.observations import POINTS, Predictions
from engine.analysis.validity.statistics import percentile, point_biserial
from kst.bits import Bools, Floats, Ints
from kst.statistics import ratio

MIN_ANSWERS = 10
MIN_OF_EACH = 2  # right and wrong answers; also answers inside and outside the state

_EASY, _HARD = 0.33, 0.66


def vincent_trials(length: ArrayLike) -> Ints:
    """The eleven trials kept of `length`. Trial n is the prediction after n - 1 answers.

    >>> vincent_trials(17).tolist()
    [1, 2, 4, 6, 7, 9, 11, 12, 14, 16, 17]
    """
    trials: Ints = np.maximum(-(-np.multiply.outer(length, np.arange(POINTS)) // 10), 1)
    return trials


def has_enough(predictions: Predictions) -> Bools:
    """By item: whether it is not too sparse for a correlation."""
    answers, right = predictions.totals(), predictions.totals(predictions.correct)
    enough: Bools = (answers >= MIN_ANSWERS) & (np.minimum(right, answers - right) >= MIN_OF_EACH)
    return enough


def correlations_at(predictions: Predictions, point: int) -> Floats:
    """By item: the point biserial between the prediction at a point and the answer."""
    score, items = predictions.curve[:, point], len(predictions.items)
    return point_biserial(score, predictions.correct, predictions.item, items)


def item_curves(predictions: Predictions) -> pd.DataFrame:
    """By item, in the columns 0 to 10: the point biserial. Sparse items have NaN."""
    curves = np.array([correlations_at(predictions, point) for point in range(POINTS)]).T
    curves[~has_enough(predictions)] = np.nan
    return pd.DataFrame(curves, pd.Index(predictions.items, name="item"))


def vincent_curve(predictions: Predictions) -> pd.DataFrame:
    """By point: the median and quartiles over items, and the correlation of all answers pooled."""
    together = np.zeros(len(predictions), np.int64)
    pooled = [point_biserial(at, predictions.correct, together, 1)[0] for at in predictions.curve.T]
    return _quartiles(item_curves(predictions)).assign(pooled=pooled)


def vincent_by_careless(predictions: Predictions, epsilon: ArrayLike) -> pd.DataFrame:
    """The curves of the items below the median careless rate, and of those at or above it."""
    rates, median = np.asarray(epsilon), percentile(epsilon)
    groups = {"lower": rates < median, "higher": rates >= median}
    return _by_group(item_curves(predictions), groups)


def vincent_by_difficulty(predictions: Predictions) -> pd.DataFrame:
    """The curves of the items with under 33%, 33% to 66%, and over 66% of wrong answers."""
    wrong = ratio(predictions.totals(~predictions.correct), predictions.totals())
    medium = (wrong >= _EASY) & (wrong <= _HARD)
    groups = {"easy": wrong < _EASY, "medium": medium, "hard": wrong > _HARD}
    return _by_group(item_curves(predictions), groups)


def _by_group(curves: pd.DataFrame, groups: dict[str, Bools]) -> pd.DataFrame:
    tables = {name: _quartiles(curves[members]) for name, members in groups.items()}
    return pd.concat(tables, names=["group"]).reset_index()


def _quartiles(curves: pd.DataFrame) -> pd.DataFrame:
    percents = {"median": 50, "lower_quartile": 25, "upper_quartile": 75}
    columns = {
        name: [percentile(at, percent) for at in curves.to_numpy().T]
        for name, percent in percents.items()
    }
    table = pd.DataFrame(columns, pd.RangeIndex(POINTS, name="point"))
    return table.assign(items=int(curves.iloc[:, -1].count()))
