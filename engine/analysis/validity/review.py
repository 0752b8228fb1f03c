"""The items to review, each with its reason and a likely cure (the paper's section 2.5).

A figure past its threshold is not enough: the item must also have the answers to show it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from engine.analysis.validity.statistics import percentile
from kst.statistics import ratio, wilson

LOW_PHI = 0.2
LOW_MASTERY = 0.8
HIGH_CARELESS = 0.35

_MIN_ANSWERS = 20
_SURPRISE = 0.25  # between the predicted and the observed rate of right answers
_CHANCE = 0.001  # of a sign on a sound item: small, since a course has hundreds of them
_STRICT = -float(ndtri(_CHANCE))

_INSTANCES = "Check that its instances are equally hard and clearly worded"
CURES = {
    "careless": f"{_INSTANCES}. If it takes many steps, prompt students to check their answer.",
    "phi": f"It may be misplaced: reconsider its prerequisites. {_INSTANCES}.",
    "mastery": "It may lack a prerequisite. Otherwise rewrite its explanation, or add an easier "
    "item as a step towards it.",
    "solved outside": "It may be placed too late: drop a prerequisite. Check that it cannot be "
    "guessed.",
    "missed inside": f"It may be placed too early: add a prerequisite. {_INSTANCES}.",
}

Finding = tuple[str, str, float, str]


def review_list(
    final: pd.DataFrame, careless: pd.DataFrame, mastery: pd.DataFrame, pooled_careless: float
) -> pd.DataFrame:
    """A row for each finding, from the three tables by item. Items with the most come first."""
    findings = [
        *_low_phi(final),
        *_low_mastery(mastery),
        *_high_careless(careless, pooled_careless),
        *_surprises(final),
    ]
    table = pd.DataFrame(findings, columns=["item", "sign", "value", "reason"])
    table["cure"] = table["sign"].map(CURES)
    place = pd.factorize(table["item"])[0]
    return table.iloc[np.lexsort([place, -np.bincount(place)[place]])].reset_index(drop=True)


def _rows(table: pd.DataFrame, flagged: Any, by: str, ascending: bool = True) -> Iterator[Any]:
    yield from table[flagged].sort_values(by, ascending=ascending, kind="stable").itertuples()


def _low_phi(final: pd.DataFrame) -> Iterator[Finding]:
    """The state must clearly make less of a difference than it does for the median item."""
    inside, outside = final.in_right + final.in_wrong, final.out_right + final.out_wrong
    right_in, right_out = ratio(final.in_right, inside), ratio(final.out_right, outside)
    above = wilson(final.in_right, inside, _STRICT)[1] - right_in
    below = right_out - wilson(final.out_right, outside, _STRICT)[0]
    gap = right_in - right_out
    usual = np.fmax(percentile(gap[final.phi.notna()]), LOW_PHI)
    is_clear = gap + np.hypot(above, below) < usual  # Newcombe's bound for a difference
    is_clear &= final.answers >= _MIN_ANSWERS
    for row in _rows(final, (final.phi < LOW_PHI) & is_clear, "phi"):
        reason = (
            f"The state says little about it: phi is {row.phi:z.2f} in {row.answers:,} answers."
        )
        yield row.Index, "phi", row.phi, reason


def mastery_limit(mastery: pd.DataFrame) -> float:
    """0.8 or, where so many items are below it that they do not stand out, Tukey's lower fence.

    Assessments that overrate students offer them sound items too early, and those fail too.
    """
    lower, upper = mastery.rate.quantile([0.25, 0.75], interpolation="higher")
    return float(np.fmin(LOW_MASTERY, lower - 1.5 * (upper - lower)))


def _low_mastery(mastery: pd.DataFrame) -> Iterator[Finding]:
    _, highest = wilson(mastery.mastered, mastery.mastered + mastery.failed, _STRICT)
    for row in _rows(mastery, (highest < mastery_limit(mastery)) & mastery.rate.notna(), "rate"):
        reason = f"Only {row.rate:.0%} of {row.mastered + row.failed:,} walks ended in mastery."
        yield row.Index, "mastery", row.rate, reason


def _high_careless(careless: pd.DataFrame, pooled: float) -> Iterator[Finding]:
    """Being above the pooled rate is not enough, since half of all sound items are."""
    is_clear = careless.low > (np.fmin(pooled, HIGH_CARELESS) + HIGH_CARELESS) / 2
    for row in _rows(careless, (careless.epsilon >= HIGH_CARELESS) & is_clear, "epsilon", False):
        reason = f"Students who know it slip {row.epsilon:.0%} of the time ({row.pairs:,} pairs)."
        yield row.Index, "careless", row.epsilon, reason


def _surprises(final: pd.DataFrame) -> Iterator[Finding]:
    """These need no pairs, and show an item that is nearly always on one side of the state."""
    for sign, side, direction in ("solved outside", "out", 1), ("missed inside", "in", -1):
        right, expected = final[f"{side}_right"], final[f"{side}_expected"]
        count = right + final[f"{side}_wrong"]
        own = pd.DataFrame({"answers": count, "rate": right / count, "expected": expected})
        tail = np.minimum(bdtr(right, count, expected), bdtr(count - right, count, 1 - expected))
        is_clear = (tail < _CHANCE) & (count >= _MIN_ANSWERS)
        is_large = direction * (own.rate - expected) > _SURPRISE
        for row in _rows(own, is_clear & is_large, "rate", direction < 0):
            reason = (
                f"{side.title()}side the state, {row.rate:.0%} of {row.answers:,} answers were "
                f"right, where {row.expected:.0%} was predicted."
            )
            yield row.Index, sign, row.rate, reason
