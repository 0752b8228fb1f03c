"""Why a figure is missing, and what would supply it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from engine.analysis.validity.careless import MIN_PAIRS, CarelessError
from engine.analysis.validity.headline import FIGURES
from engine.analysis.validity.mastery import MIN_WALKS
from engine.analysis.validity.observations import Predictions
from engine.analysis.validity.vincent import MIN_ANSWERS, MIN_OF_EACH

MIN_POOLED = 30  # answers or walks, for a figure over all items

NO_ASSESSMENTS = (
    "The log has no finished assessments to analyze, or none among those chosen. Assess some "
    "students, import their answers or simulate them."
)

# The headline figures that each cause withholds.
WITHHELD = {
    "assessments": list(FIGURES),
    "prediction": ["auroc", "auroc_before", "accuracy", "tetrachoric_grouped", "phi_grouped"],
    "correlations": ["point_biserial"],
    "final_state": ["tetrachoric", "phi"],
    "careless": ["careless", "corrected"],
    "careless_pooled": ["careless_pooled"],
    "mastery": ["mastery", "mastery_tenth"],
    "mastery_pooled": ["mastery_pooled"],
}


def about_predictions(
    predictions: Predictions, final: pd.DataFrame, paired: int
) -> Iterator[tuple[str, str]]:
    if len(predictions) < MIN_POOLED:
        yield (
            "prediction",
            f"Checking the results takes {MIN_POOLED} answers that they did not rest on, and the "
            f"log has {len(predictions)}. "
            + (f"Extra problems also asked as ordinary questions ({paired:,}) do not count. "
               if paired else "")
            + "Assess more students.",
        )  # fmt: skip
    sparse = (
        f"No item has the {MIN_ANSWERS} predicted answers, {MIN_OF_EACH} right and {MIN_OF_EACH} "
        f"wrong, that its correlations need. The most answers that one has is "
        f"{final.answers.max():,}."
    )
    if final.point_biserial.isna().all():
        yield from dict.fromkeys(["correlations", "vincent", "final_state"], sparse).items()
    elif final.phi.isna().all():
        yield "final_state", "No item with enough answers was both inside and outside the state."
    if np.isnan(predictions.curve).any():
        yield "vincent", "The answers have no order in time, so there is no Vincent curve."


def about_careless(
    careless: pd.DataFrame, pooled: CarelessError, has_extras: bool
) -> Iterator[tuple[str, str]]:
    if not has_extras:
        cause = (
            "Careless rates are not estimable: they need extra problems that were also asked as "
            "ordinary questions, and this log has no extra problems."
        )
        yield from dict.fromkeys(["careless", "careless_pooled"], cause).items()
        return
    if careless.epsilon.isna().all():
        yield (
            "careless",
            f"No single item's careless rate is estimable. It takes {MIN_PAIRS} assessments in "
            "which the item was both the extra problem and an ordinary question, enough of them "
            f"by students who know it. The most that one item has is {careless.pairs.max():,}.",
        )
    if pooled.cause:
        yield "careless_pooled", f"The careless rate of all items together is {pooled.cause}."


def about_mastery(mastery: pd.DataFrame) -> Iterator[tuple[str, str]]:
    finished = mastery.mastered + mastery.failed
    cause = (
        f"No item has the {MIN_WALKS} finished walks that a mastery rate needs; the log has "
        f"{finished.sum():,} in all. Walks come from students who go on to learn, "
        "real or simulated, or from an imported practice log."
    )
    if mastery.rate.isna().all():
        yield "mastery", cause
        if finished.sum() < MIN_POOLED:
            yield "mastery_pooled", cause
