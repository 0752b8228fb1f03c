"""From a log of practice to its evaluation, and to its whole study."""

from functools import partial
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.practice import curves
from engine.analysis.practice.baseline import logistic_predictions
from engine.analysis.practice.results import PracticeEvaluation, PracticeStudy
from engine.analysis.practice.review import questions_to_review
from engine.analysis.prediction.scores import by_person, losses, scores
from engine.analysis.rates import calibration
from engine.workers import Workers, spread
from kst.bits import Bools
from kst.errors import KstError, warn
from kst.fitting.fit import fit
from kst.models.model import Model
from kst.models.rates import CARELESS, GUESS
from kst.models.tracing.histories import assessed_among, practice_among
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.structures.structure import Structure

_ONE_STUDENT_IN = 5


def held_out_students(responses: Responses) -> Bools:
    is_tested: Bools = np.arange(len(responses)) % _ONE_STUDENT_IN == 0
    return is_tested


def without_its_fit(given: Structure | Model | None) -> Structure | Model | None:
    """A model does not know whom it was fitted to, so it may have seen the held-out students."""
    if not (isinstance(given, Model) and given.fitted):
        return given
    warn(
        "The model may have seen the students who are held out, so its structure is fitted anew. "
        "If it was fitted to other students, say `as_is=True`."
    )
    careless, guess = (min(median(own.values()), 0.45) for own in (given.careless, given.guess))
    return Model(given.structure, max(careless, CARELESS), max(guess, GUESS), prior="depth")


def evaluate_practice(
    responses: Responses, given: Structure | Model | None, seed: int, workers: Workers = 1
) -> PracticeEvaluation:
    """Fit to four students in five, and predict each practice answer of the others."""
    structure = given.structure if isinstance(given, Model) else given
    responses = responses.on(structure.items) if structure else responses
    is_tested = held_out_students(responses)
    training, tested = responses.of_people(~is_tested), responses.of_people(is_tested)
    own = ~assessed_among(tested)
    if not own.any() or assessed_among(training).all():
        raise KstError(
            "There is too little practice to evaluate. One student in five is held out, and both "
            "they and the others need some."
        )
    options: dict[str, Any] = {"seed": seed, "practice": True}
    if isinstance(given, Model):
        options |= {"careless": given.careless, "guess": given.guess}
    models: dict[str, Model] = {}
    unfitted: dict[str, Structure | None] = {}
    if isinstance(given, Model) and given.fitted:
        models["model"] = given
    else:
        unfitted["model"] = structure
    if structure and structure != (plain := Structure.from_prerequisites([], structure.items)):
        unfitted["no_prerequisites"] = plain
    fits = spread(partial(fit, responses=training, **options), [*unfitted.values()], workers)
    models |= {name: own.model for name, own in zip(unfitted, fits, strict=True)}
    found = {name: model.predict_next(tested)[own] for name, model in models.items()}
    found["logistic"] = logistic_predictions(responses, is_tested[responses.person])[own]

    right, person = tested.correct[own], tested.person[own]
    table = scores(np.array([*found.values()]), right).set_axis(
        pd.Index([*found], name="predictor")
    )
    calibrations = {name: calibration(right, chances) for name, chances in found.items()}
    table["calibration_error"] = [
        np.average(abs(own.right - own.predicted), weights=own.answers)
        for own in calibrations.values()
    ]
    saved = {
        name: by_person(losses(chances, right) - losses(found["model"], right), person)
        for name, chances in found.items()
    }
    return PracticeEvaluation(
        models["model"],
        table,
        calibrations["model"],
        calibrations["logistic"],
        benefit=saved.get("no_prerequisites"),
        over_logistic=saved["logistic"],
        training_students=len(np.unique(training.person)),
        test_students=len(np.unique(person)),
        predicted_answers=len(right),
    )


def analyze_practice(
    responses: ResponsesLike,
    structure: Structure | Model | None = None,
    seed: int = 0,
    *,
    as_is: bool = False,
) -> PracticeStudy:
    """What a log of practice shows of prediction, learning, retention and bad questions.

    A model is fitted to four students in five, and judged on the others. The curves and the
    review list use everybody.

    Parameters
    ----------
    responses : Responses or DataFrame
        In order within each student.
    structure : Structure or Model, optional
        By default there are no prerequisites.
    seed : int, default 0
    as_is : bool, default False
        Take a fitted model as it is. That is fair only if it was fitted to other students.

    Returns
    -------
    PracticeStudy

    Examples
    --------
    >>> log = pd.DataFrame({"student": sorted("abcde" * 3), "item": "x", "correct": [0, 1, 1] * 5})
    >>> analyze_practice(log).learning_curve["right"].tolist()
    [0.0, 1.0, 1.0]
    """
    responses = as_responses(responses)
    if not practice_among(responses).any():
        raise KstError(
            "These answers are not practice: students seldom come back to an item. To study them "
            "as assessments, import them into a log first."
        )
    evaluation = evaluate_practice(
        responses, structure if as_is else without_its_fit(structure), seed
    )
    model = evaluation.model
    responses = responses.on(model.structure.items)
    is_practice = ~assessed_among(responses)
    predicted, _, mastered = model.tracing.follow(responses, model.questions, is_practice)
    _, on_average, _ = model.tracing.follow(
        responses, model.changed(questions=()).questions, is_practice
    )
    returns = curves.Returns(responses, predicted)
    practice = responses.where(is_practice)
    return PracticeStudy(
        evaluation,
        curves.learning_curve(practice, predicted[is_practice], mastered[is_practice]),
        returns.by_gap(),
        returns.by_layer(model.structure),
        questions_to_review(responses, on_average),
        students=len(np.unique(practice.person)),
        answers=len(practice.answer),
    )
