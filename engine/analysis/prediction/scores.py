"""How good some predictions are, and how sure a difference between two sets of them is."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from engine.analysis.prediction.results import Difference
from kst.bits import Bools, Floats, Ints
from kst.statistics import auroc

_SUREST = 1e-12


def losses(predictions: Floats, right: Bools) -> Floats:
    each: Floats = -np.log(np.where(right, predictions, 1 - predictions).clip(_SUREST))
    return each


def scores(predictions: Floats, right: Bools) -> pd.DataFrame:
    """Pooled log loss, AUROC and accuracy, for each row of predictions."""
    return pd.DataFrame(
        {
            "log_loss": losses(predictions, right).mean(axis=1),
            "auroc": [auroc(np.unique(row, return_inverse=True)[1], right) for row in predictions],
            "accuracy": ((predictions > 0.5) == right).mean(axis=1),
        }
    )


def by_person(values: Floats, person: Ints) -> Difference:
    mean, people = float(values.mean()), len(np.unique(person))
    if people < 2:
        return Difference(mean, -np.inf, np.inf)
    excess = np.bincount(person, values - mean)
    error = np.sqrt(excess @ excess * people / (people - 1)) / len(values)
    margin = float(stdtrit(people - 1, 0.975) * error)
    return Difference(mean, mean - margin, mean + margin)
