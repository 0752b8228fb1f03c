"""Rates of right answers beside their predictions."""

import numpy as np
import pandas as pd

from kst.bits import Bools, Floats, Ints
from kst.statistics import wilson

_BINS = 10


def rates(keys: Ints, name: str, right: Bools, predicted: Floats) -> pd.DataFrame:
    """By key: the answers, their mean prediction, and the share right with its interval."""
    index, group, answers = np.unique(keys, return_inverse=True, return_counts=True)
    rights, mean = np.bincount(group, right), np.bincount(group, predicted) / answers
    low, high = wilson(rights, answers)
    columns = {"answers": answers, "predicted": mean, "right": rights / answers}
    return pd.DataFrame(columns | {"low": low, "high": high}, pd.Index(index, name=name))


def calibration(right: Bools, predicted: Floats) -> pd.DataFrame:
    """By tenth of the predicted probability: how often the answer was right."""
    tenth = np.minimum(predicted * _BINS, _BINS - 1).astype(np.int64)
    return rates(tenth + 1, "tenth", right, predicted)
