"""`analyze`, from a log to all the tables of its validity study."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Literal

import numpy as np

from engine.analysis.practice.results import PracticeStudy
from engine.analysis.practice.study import analyze_practice
from engine.analysis.rates import calibration
from engine.analysis.validity import causes, final_state, vincent
from engine.analysis.validity.assessments import StudiedAssessments, read_assessments
from engine.analysis.validity.careless import (
    MIN_PAIRS,
    CarelessModel,
    Method,
    careless_errors,
)
from engine.analysis.validity.cross_validation import held_out_predictions
from engine.analysis.validity.extra_problems import ExtraProblems
from engine.analysis.validity.headline import BOOTSTRAP, HeadlineFigures
from engine.analysis.validity.mastery import mastery_rates
from engine.analysis.validity.observations import Predictions
from engine.analysis.validity.results import ValidityStudy
from engine.analysis.validity.review import review_list
from engine.analysis.validity.scope import scope_of
from engine.log.reading import logged_responses
from engine.log.selection import select
from engine.log.store import Log
from engine.workers import Progress, Workers
from kst.bits import Floats
from kst.checks import whole_number
from kst.errors import KstError
from kst.files import PathLike
from kst.models.tracing.histories import practice_among
from kst.responses import Responses

_FEWEST_PRACTISING = 10  # students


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
) -> ValidityStudy:
    """The validity study of a log: how well its results predict answers that they did not see.

    Each assessment's extra problem is compared with what the other answers said about it. In a log
    without extra problems, answers are held out. The study also estimates careless rates and
    mastery rates, and lists the items to review.

    Parameters
    ----------
    db : path or Log
    runs : sequence of int, optional
        By default, the latest run and those like it, real students before simulated ones.
    assessments : str, optional
        The kind to study: "initial" (the default), "progress" or "all".
    seed : int, default 0
    workers : int or str, optional
        A number of processes, or a Dask scheduler's address. By default, all cores for a long job.
    cohort : str, optional
        The one class to study.
    model : {"logged", "fitted"}, optional
        Predict with the log's own model, or with one fitted on other students. By default it is
        fitted for imported and held-out answers.
    guess : float, optional
        The guess rate that careless rates allow for. By default, the logged model's.
    careless_method : {"chi-square", "likelihood"}
        As for `careless_error`.
    first_questions : int, optional
        Estimate careless rates from so many first questions only.
    bootstrap : int, default 200
        The resamples of the students, for the intervals.
    progress : callable, optional
        Is told how many steps of the predictions are done, and how many there are.

    Returns
    -------
    ValidityStudy

    References
    ----------
    Cosyn, Doble, Falmagne, Lenoble, Thiéry and Uzun, "Assessing Mathematical Knowledge in a
    Learning Space".

    Examples
    --------
    >>> import engine, kst, tempfile
    >>> model = kst.Model(kst.Structure.from_prerequisites([("a", "b"), ("b", "c"), ("c", "d")]))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = engine.simulate(model, 200, f"{folder}/log.db", max_questions=2)
    ...     study = engine.analyze(f"{folder}/log.db", bootstrap=20)
    >>> study.scope.students, list(study.headline.columns)
    (200, ['estimate', 'low', 'high'])
    """
    seed = whole_number(seed, "The seed")
    bootstrap = whole_number(bootstrap, "bootstrap", most=100_000)
    if model not in (None, "logged", "fitted"):
        raise KstError(f"The model is logged or fitted, not {model!r}.")
    with nullcontext(db) if isinstance(db, Log) else Log(db) as log, log.reading():
        selection = select(log, runs, assessments, cohort)
        studied = read_assessments(log, selection, cohort)
        is_imported = any(run.source == "imported" for run in studied.runs)
        may_be_practice = is_imported and not _is_stated_as_tests(studied)
        imported = logged_responses(log, selection, cohort) if may_be_practice else None

    extras = ExtraProblems(studied)
    pairs = extras.pairs
    if first_questions is not None:
        pairs = pairs.where(pairs.question <= whole_number(first_questions, "first_questions", 1))
    guesses = _guesses(studied) if guess is None else np.full(len(studied.items), guess)
    careless = careless_errors(pairs, guesses, careless_method)
    counts = pairs.cross(pairs.extra, pairs.ordinary)
    (pooled,) = CarelessModel(counts, guesses, careless_method).pooled().results(MIN_PAIRS)

    held_out = 2 * extras.count < len(studied.assessments)
    fitted = (held_out or is_imported) if model is None else model == "fitted"
    if held_out or fitted:
        hidden = None if held_out else extras.unseen
        predictions, fitted = held_out_predictions(studied, hidden, fitted, seed, workers, progress)
    else:
        predictions = extras.logged_predictions()

    final, mastery = final_state.final_state(predictions), mastery_rates(studied.walks)
    missing = {"assessments": causes.NO_ASSESSMENTS}
    if len(studied.assessments):
        missing = {
            **dict(causes.about_predictions(predictions, final, len(extras.pairs))),
            **dict(causes.about_careless(careless, pooled, extras.count > 0)),
            **dict(causes.about_mastery(mastery)),
        }
    columns = final.point_biserial, final.phi, careless.epsilon, mastery.rate
    observed = studied.students, predictions, pairs, studied.walks, guesses, careless_method
    figures = HeadlineFigures(*observed, *(column.notna().to_numpy() for column in columns))
    headline = figures.table(bootstrap, seed, workers)
    headline.loc[[name for cause in missing for name in causes.WITHHELD.get(cause, [])]] = np.nan
    curves = predictions
    if np.isnan(curves.curve).any() or "prediction" in missing:
        curves = Predictions.none(studied.items)
    return ValidityStudy(
        scope_of(studied, selection, extras, len(predictions), held_out, fitted),
        missing,
        headline,
        vincent.vincent_curve(curves),
        vincent.vincent_by_careless(curves, careless.epsilon),
        vincent.vincent_by_difficulty(curves),
        final,
        calibration(predictions.correct, predictions.probability),
        final_state.by_layer(predictions),
        careless,
        pooled,
        mastery,
        review_list(final, careless, mastery, pooled.epsilon),
        predictions,
        _practice_in(imported, studied, seed) if imported else None,
    )


def _is_stated_as_tests(studied: StudiedAssessments) -> bool:
    """An import was told `practice=False`, and no other was read as practice."""
    details = [run.details for run in studied.runs]
    is_stated = any(own.get("practice_stated") is False for own in details)
    return is_stated and not any(own.get("practice") for own in details)


def _practice_in(
    answers: Responses, studied: StudiedAssessments, seed: int
) -> PracticeStudy | None:
    structure = studied.models[-1].structure
    if not practice_among(answers).any() or len(answers) < _FEWEST_PRACTISING:
        return None
    return analyze_practice(answers, structure if structure.items == answers.items else None, seed)


def _guesses(studied: StudiedAssessments) -> Floats:
    """Each item's guess rate in the latest model that has it."""
    rates = {item: rate for model in studied.models for item, rate in model.guess.items()}
    return np.array([rates[item] for item in studied.items], float)
