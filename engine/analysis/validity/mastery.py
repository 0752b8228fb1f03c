"""How often an item that a student is ready for is then learned (section 2.4.6)."""

import numpy as np
import pandas as pd

from engine.analysis.validity.observations import Walks
from kst.statistics import ratio, wilson

MIN_WALKS = 10


def mastery_rates(walks: Walks) -> pd.DataFrame:
    """By item: its walks, and the share of the finished ones that ended in mastery.

    One student's walks on an item tend to end alike, so the 95% interval counts students.
    """
    unfinished, _, failed, mastered = walks.cross(walks.finished, walks.mastered)
    size, finished = len(walks.items), failed + mastered
    tried = pd.unique((walks.student * size + walks.item)[walks.finished])
    students = np.bincount(tried % size, minlength=size)
    rate = np.where(finished >= MIN_WALKS, ratio(mastered, finished), np.nan)
    low, high = wilson(rate * students, students)
    return walks.by_item(
        students=students,
        mastered=mastered,
        failed=failed,
        unfinished=unfinished,
        rate=rate,
        low=low,
        high=high,
    )
