"""Predictions for hidden answers, with a model that was fitted on other students."""

from functools import partial
from typing import Any

import numpy as np

from engine.analysis.held_out import HeldOut, Predictor, predict_hidden
from engine.analysis.validity.assessments import StudiedAssessments
from engine.analysis.validity.layers import layers
from engine.analysis.validity.observations import POINTS, Predictions
from engine.analysis.validity.vincent import vincent_trials
from engine.workers import Progress, Workers, spread
from kst.bits import Bools, Floats, Ints
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.models.replay import replay
from kst.responses import Responses

STUDENT_FOLDS = 3
ANSWER_FOLDS = 4
MIN_TO_FIT = 20  # students

_VISIBLE = -1  # the fold of an answer that is never hidden
_PEOPLE_A_JOB = 2_000


def held_out_predictions(
    studied: StudiedAssessments,
    extras: Ints | None,
    fit: bool,
    seed: int,
    workers: Workers = None,
    progress: Progress | None = None,
) -> tuple[Predictions, bool]:
    """Predict the answers in the rows `extras` or, without any, every first answer to an item.

    The second result says whether a model was fitted, which takes `fit` and enough students.
    """
    rng = np.random.default_rng([seed, 0])
    usable, fold = _folds(studied, extras, rng)
    student_fold = rng.permutation(studied.students) % STUDENT_FOLDS
    fits = []
    groups: list[tuple[Model | None, Responses]] = []  # the model is None if it is to be fitted
    for model, members in studied.by_model():
        responses, students = _on_model(studied, model, members, usable), studied.student[members]
        if not fit or len(np.unique(students[responses.person])) < MIN_TO_FIT:
            groups.append((model, responses))
            continue
        for is_tested in (student_fold[students] == k for k in range(STUDENT_FOLDS)):
            fits.append((model, responses.of_people(~is_tested), seed))
            groups.append((None, responses.of_people(is_tested)))

    fitted: list[Model] = []
    for model in spread(_fit, fits, workers, compiled=True):
        fitted.append(model)
        if progress:
            progress(len(fitted), 2 * len(fits))
    if progress and fits:
        progress = partial(_second_half, progress)

    ordered = all(run.details.get("ordered", True) for run in studied.runs)
    tasks: list[tuple[Predictor, HeldOut]] = []
    for logged, responses in groups:
        predictor = partial(_in_recorded_order, logged or fitted.pop(0), ordered)
        own = fold[responses.details["row"]]
        for turn in np.unique(own[own != _VISIBLE]):
            hidden = responses.where(own == turn).first_attempts()
            tasks.append((predictor, HeldOut(responses.where(own != turn), hidden)))

    parts = [Predictions.none(studied.items)]
    found = predict_hidden(tasks, workers, progress, _PEOPLE_A_JOB, compiled=True)
    for (_, held_out), rows in zip(tasks, found, strict=True):
        hidden = studied.responses.where(held_out.hidden.details["row"])
        answers = studied.student[hidden.person], hidden.item, hidden.correct
        parts.append(Predictions(studied.items, *answers, rows[:, :-1], rows[:, -1].astype(int)))
    return Predictions.joined(parts), bool(fits)


def _second_half(progress: Progress, done: int, total: int) -> None:
    progress(total + done, 2 * total)


def _folds(
    studied: StudiedAssessments, extras: Ints | None, rng: np.random.Generator
) -> tuple[Bools, Ints]:
    """By answer: whether it is used at all, and the fold that hides it."""
    answers = studied.responses
    fold = np.full(len(answers.answer), _VISIBLE)
    if extras is not None:
        fold[extras] = 0
        return ~answers.flag("extra") | (fold == 0), fold
    pairs = answers.person * len(studied.items) + answers.item
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    shuffled = np.lexsort([rng.random(len(first)), answers.person[first]])
    fold = (np.argsort(shuffled) % ANSWER_FOLDS)[pair]
    # In practice the student learns between attempts, so the later ones count only as walks.
    by_run = np.array([run.details.get("practice", False) for run in studied.runs], np.bool_)
    is_practice = by_run[studied.assessments.run][answers.person]
    return ~is_practice | (first[pair] == np.arange(len(pair))), fold


def _on_model(studied: StudiedAssessments, model: Model, members: Ints, usable: Bools) -> Responses:
    """Some assessments' answers, on the model's items. The detail "row" leads back to the log's."""
    answers = studied.responses
    (rows,) = (usable & np.isin(answers.person, members)).nonzero()
    return Responses(
        tuple(map(str, members)),
        model.structure.items,
        np.searchsorted(members, answers.person[rows]),
        studied.positions_in(model)[answers.item[rows]],
        answers.answer[rows],
        details={"row": rows},
    )


def _fit(job: tuple[Model, Responses, int]) -> Model:
    centre, responses, seed = job
    if not len(responses.answer):
        return centre
    rates: dict[str, Any] = {"careless": centre.careless, "guess": centre.guess}
    # More starts would multiply the cost of every fit and prediction, for a slight gain.
    return fit_classes(centre.structure, responses, seed=seed, starts=1, **rates).model


def _in_recorded_order(model: Model, ordered: bool, held_out: HeldOut) -> Floats:
    """P(right) at the Vincent points, and then the item's layer around the final state.

    Answers that have no order give only the first point and the last.
    """
    structure, visible, hidden = model.structure, held_out.visible, held_out.hidden
    has_hidden = np.diff(hidden.starts) > 0
    visible, hidden = visible.of_people(has_hidden), hidden.of_people(has_hidden)
    points = np.arange(POINTS) if ordered else np.array([0, POINTS - 1])
    stops = vincent_trials(np.diff(visible.starts) + 1)[:, points] - 1
    found = replay(model, visible, hidden, stops)
    rows = np.full((len(hidden.answer), POINTS + 1), np.nan)
    rows[:, points] = found.success
    by_notion = layers(structure.family, found.states)
    rows[:, -1] = by_notion[hidden.person, structure.notion_of[hidden.item]]
    return rows
