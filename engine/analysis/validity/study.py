"""The whole validity study of a log."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from engine.analysis.validity import causes, final_state, vincent
from engine.analysis.validity.careless import (
    MIN_PAIRS,
    CarelessError,
    Method,
    PairModel,
    careless_errors,
)
from engine.analysis.validity.extra_problems import ExtraProblems
from engine.analysis.validity.headline import BOOTSTRAP, Headline
from engine.analysis.validity.held_out import held_out_predictions
from engine.analysis.validity.mastery import mastery_rates
from engine.analysis.validity.observations import Predictions
from engine.analysis.validity.review import review_list
from engine.analysis.validity.sample import Sample, sample_of
from engine.analysis.validity.scope import Scope, scope_of
from engine.log.selection import select
from engine.log.store import Log
from engine.workers import Progress, Workers
from kst.bits import Floats
from kst.checks import whole_number
from kst.errors import KstError
from kst.files import PathLike
from kst.plain import plain


@dataclass(frozen=True, eq=False)
class Study:
    """The tables of a validity study. What the log cannot give is NaN, and `missing` says why."""

    scope: Scope
    missing: dict[str, str]
    headline: pd.DataFrame  # by figure
    vincent: pd.DataFrame  # by point
    vincent_by_careless: pd.DataFrame
    vincent_by_difficulty: pd.DataFrame
    final_state: pd.DataFrame  # by item
    calibration: pd.DataFrame
    layers: pd.DataFrame
    careless: pd.DataFrame  # by item
    pooled_careless: CarelessError
    mastery: pd.DataFrame  # by item
    review: pd.DataFrame
    predictions: Predictions  # for analyses of your own

    def summary(self) -> dict[str, Any]:
        """Everything as plain data, as `kst analyze --json` prints it."""
        figure, missing = self.headline.estimate, self.missing

        def part(name: str, values: "pd.Series[float]", **rest: Any) -> dict[str, Any]:
            cause = missing.get(name) or missing.get("assessments")
            return rest | {"cause": cause, "items": values.count(), "sparse": values.isna().sum()}

        final = self.final_state
        result: dict[str, Any] = plain(
            vars(self.scope)
            | {
                "notes": self.scope.notes(),
                "missing": missing,
                "headline": self.headline.to_dict("index"),
                "vincent": part(
                    "vincent",
                    final.point_biserial,
                    **{name: self.vincent[name].tolist() for name in self.vincent.columns},
                    by_careless=self.vincent_by_careless,
                    by_difficulty=self.vincent_by_difficulty,
                ),
                "final_state": part("final_state", final.phi, by_item=final),
                "calibration": self.calibration,
                "layers": self.layers,
                "careless": part(
                    "careless",
                    self.careless.epsilon,
                    median=figure["careless"],
                    pooled=self.pooled_careless,
                    by_item=self.careless,
                ),
                "mastery": part(
                    "mastery",
                    self.mastery.rate,
                    median=figure["mastery"],
                    tenth_percentile=figure["mastery_tenth"],
                    by_item=self.mastery,
                ),
                "review": self.review,
            }
        )
        return result


def analyze(
    db: PathLike | Log,
    runs: Sequence[int] = (),
    assessments: str | None = None,
    seed: int = 0,
    workers: Workers = None,
    *,
    cohort: str | None = None,
    model: Literal["logged", "fitted"] | None = None,
    guess: float | None = None,
    careless_method: Method = "chi-square",
    first_questions: int | None = None,
    bootstrap: int = BOOTSTRAP,
    progress: Progress | None = None,
) -> Study:
    """Study the finished assessments that `select(log, runs, assessments)` chooses.

    Extra problems are checked against their logged predictions. Without them, answers are held
    out. Those, and imported answers, are predicted by a model fitted on other students, unless
    `model` says otherwise. Careless rates allow for the logged model's guess rates, or for `guess`,
    and use only pairs from the `first_questions` if that is given.
    """
    seed = whole_number(seed, "The seed")
    bootstrap = whole_number(bootstrap, "bootstrap", most=100_000)
    if model not in (None, "logged", "fitted"):
        raise KstError(f"The model is logged or fitted, not {model!r}.")
    with nullcontext(db) if isinstance(db, Log) else Log(db) as log, log.reading():
        selection = select(log, runs, assessments)
        sample = sample_of(log, selection, cohort)

    extras = ExtraProblems(sample)
    pairs = extras.pairs
    if first_questions is not None:
        pairs = pairs.where(pairs.question <= whole_number(first_questions, "first_questions", 1))
    guesses = _guesses(sample) if guess is None else np.full(len(sample.items), guess)
    careless = careless_errors(pairs, guesses, careless_method)
    counts = pairs.cross(pairs.extra, pairs.ordinary)
    (pooled,) = PairModel(counts, guesses, careless_method).pooled().results(MIN_PAIRS)

    held_out = 2 * extras.count < len(sample.assessments)
    is_imported = any(run.source == "imported" for run in sample.runs)
    fitted = (held_out or is_imported) if model is None else model == "fitted"
    if held_out or fitted:
        hidden = None if held_out else extras.unseen
        predictions, fitted = held_out_predictions(sample, hidden, fitted, seed, workers, progress)
    else:
        predictions = extras.logged_predictions()

    final, mastery = final_state.final_state(predictions), mastery_rates(sample.walks)
    missing = {"assessments": causes.NO_ASSESSMENTS}
    if len(sample.assessments):
        missing = {
            **dict(causes.about_predictions(predictions, final, len(extras.pairs))),
            **dict(causes.about_careless(careless, pooled, extras.count > 0)),
            **dict(causes.about_mastery(mastery)),
        }
    columns = final.point_biserial, final.phi, careless.epsilon, mastery.rate
    observed = sample.students, predictions, pairs, sample.walks, guesses, careless_method
    figures = Headline(*observed, *(column.notna().to_numpy() for column in columns))
    headline = figures.table(bootstrap, seed, workers)
    headline.loc[[name for cause in missing for name in causes.WITHHELD.get(cause, [])]] = np.nan
    curves = predictions
    if np.isnan(curves.course).any() or "prediction" in missing:
        curves = Predictions.none(sample.items)
    return Study(
        scope_of(sample, selection, extras, len(predictions), held_out, fitted),
        missing,
        headline,
        vincent.vincent_curve(curves),
        vincent.vincent_by_careless(curves, careless.epsilon),
        vincent.vincent_by_difficulty(curves),
        final,
        final_state.calibration(predictions),
        final_state.by_layer(predictions),
        careless,
        pooled,
        mastery,
        review_list(final, careless, mastery, pooled.epsilon),
        predictions,
    )


def _guesses(sample: Sample) -> Floats:
    """Each item's guess rate in the latest model that has it."""
    rates = {item: rate for model in sample.models for item, rate in model.guess.items()}
    return np.array([rates[item] for item in sample.items], float)
