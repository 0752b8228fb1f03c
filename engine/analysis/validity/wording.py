"""A study's conclusion in plain words."""

import math

import pandas as pd

from engine.analysis.validity.scope import StudyScope

# By the least phi.
_GRADES = {0.5: "well", 0.3: "moderately well", 0.1: "only weakly", -math.inf: "hardly at all"}
_VAGUE = 0.15  # half the width of an interval


def conclusion(
    figures: pd.DataFrame, final: pd.DataFrame, scope: StudyScope, missing: dict[str, str]
) -> str:
    """A few sentences on how far to trust the results, or on why that cannot be said yet."""
    if cause := missing.get("assessments") or missing.get("prediction"):
        return f"There is too little to judge by. {cause}"
    if math.isnan(figures.estimate["phi_grouped"]):
        return (
            "The results cannot be judged: the predicted answers were all right, all wrong, or "
            "all on the same side of the state."
        )
    # By item where that can be had, since telling easy items from hard ones is no feat.
    name = "phi_grouped" if math.isnan(figures.estimate["phi"]) else "phi"
    phi, low = figures.estimate[name], figures.low[name]
    grade = next(words for least, words in _GRADES.items() if phi >= least)
    inside, outside = (
        final[f"{side}_right"].sum() / final[[f"{side}_right", f"{side}_wrong"]].sum().sum()
        for side in ("in", "out")
    )
    over = "for the median item" if name == "phi" else "over all items"
    sentences = [
        f"The results predict further answers {grade}: the correlation is {phi:z.2f} {over}, "
        "where 1 is perfect. Where a result said that an item was mastered, the student answered "
        f"it rightly {inside:.0%} of the time; where it said not, {outside:.0%}."
    ]
    if name != "phi":
        sentences.append("Part of that is only telling easy items from hard ones.")
    if scope.held_out and not scope.imported:
        sentences.append(
            "That understates them: these questions were asked because their answers were in doubt."
        )
    if not phi - low < _VAGUE:
        sentences.append("With so few students, this is only a first impression.")
    return " ".join(sentences)
