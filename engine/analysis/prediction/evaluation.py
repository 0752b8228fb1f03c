"""Does the structure help, and how long should the test be?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.held_out import Predictor, predict_hidden
from engine.analysis.practice.results import PracticeEvaluation
from engine.analysis.practice.study import evaluate_practice, held_out_students, without_its_fit
from engine.analysis.prediction.irt import IrtModel
from engine.analysis.prediction.predictors import by_assessment, by_irt
from engine.analysis.prediction.results import Evaluation
from engine.analysis.prediction.scores import by_person, losses, scores
from engine.analysis.prediction.split import Split
from engine.assessment import Settings
from engine.workers import Workers, spread
from kst.building.learning import learn_structure
from kst.checks import whole_number
from kst.errors import KstError
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.models.tracing.histories import practice_among
from kst.response_reader.reader import as_responses
from kst.responses import ResponsesLike
from kst.structures.structure import Structure

QUESTIONS = 30
_MOST_QUESTIONS = 1000


def evaluate(
    responses: ResponsesLike,
    structure: Structure | Model | None = None,
    *,
    start: Structure | None = None,
    questions: int = QUESTIONS,
    method: str = "exact",
    practice: bool | None = None,
    as_is: bool = False,
    seed: int = 0,
    workers: Workers = None,
) -> Evaluation | PracticeEvaluation:
    """Does a structure help to predict these students, and how long should the test be?

    A model is fitted to four people in five. A quarter of the others' answers are hidden. An
    assessment chooses among the rest, and predicts the hidden ones after each question. Two
    baselines do the same: a model without prerequisites, and a two-parameter IRT model that asks
    the most informative question.

    In a log of practice, each answer of the others is predicted from their earlier ones instead,
    and a logistic regression takes the place of IRT.

    Parameters
    ----------
    responses : Responses or DataFrame
    structure : Structure or Model, optional
        By default one is learned from the same four fifths. A model gives its structure, and the
        rates that the fit starts from.
    start : Structure, optional
        In place of `structure`: the prerequisites that learning starts from.
    questions : int, default 30
        The longest test.
    method : {"exact", "published"}
        As for `Assessment`.
    practice : bool, optional
        Whether the answers are practice in order. By default, as `kst.fit` decides.
    as_is : bool, default False
        Take a fitted model as it is. That is fair only if it was fitted to other students.
    seed : int, default 0
    workers : int or str, optional
        A number of processes, or a Dask scheduler's address. By default, all cores for a long job.

    Returns
    -------
    Evaluation or PracticeEvaluation

    Examples
    --------
    >>> import kst
    >>> answers = pd.DataFrame([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]] * 25, columns=[*"abc"])
    >>> evaluation = evaluate(answers, kst.Structure.from_prerequisites([("a", "b"), ("b", "c")]))
    >>> evaluation.training_students, evaluation.table.index.tolist()
    (80, [0, 1, 2, 3, 'all'])
    """
    Settings(max_questions=whole_number(questions, "questions", 1, _MOST_QUESTIONS), method=method)
    if structure is not None and start is not None:
        raise KstError("Give a structure to evaluate, or one to start learning from, not both.")
    responses = as_responses(responses)
    in_parallel = partial(spread, workers=workers, compiled=True)
    structure = structure if as_is else without_its_fit(structure)
    if practice_among(responses, practice).any():
        if structure is None:
            structure = learn_structure(
                responses.of_people(~held_out_students(responses)), start, seed, in_parallel
            )
        return evaluate_practice(responses, structure, seed, workers)
    split = Split.of(responses)
    if structure is None:
        structure = learn_structure(split.training, start, seed, in_parallel)
    model = structure if isinstance(structure, Model) else Model(structure)
    held_out = split.on(model.structure.items)  # an unknown item is refused before the fits
    plain = Structure.from_prerequisites([], model.structure.items)
    rates: dict[str, Any] = {}
    if not model.fitted:
        rates = {"careless": model.careless, "guess": model.guess}
        model = fit_classes(
            model.structure, split.training, seed=seed, map=in_parallel, **rates
        ).model

    questions = min(questions, int(np.bincount(split.visible.person).max()))
    irt = IrtModel.fit(split.training.on(model.structure.items))
    predictors: list[Predictor] = [
        partial(by_irt, irt, questions),
        partial(by_assessment, model, questions, method, seed),
    ]
    if not rates or model.structure != plain:  # else the model is its own baseline
        baseline = fit_classes(plain, split.training, seed=seed, map=in_parallel, **rates).model
        predictors.append(partial(by_assessment, baseline, questions, method, seed))
    found = predict_hidden([(predictor, held_out) for predictor in predictors], workers)

    right = split.hidden.correct
    by_suffix = {"": found[1].T, "_no_prerequisites": found[-1].T, "_irt": found[0].T}
    table = pd.concat([scores(own, right).add_suffix(s) for s, own in by_suffix.items()], axis=1)
    table.index = pd.Index([*range(questions + 1), "all"], name="questions")
    ours, without_edges, with_irt = (losses(own, right) for own in by_suffix.values())
    return Evaluation(
        model,
        table,
        benefit=by_person((without_edges - ours)[1:-1].mean(axis=0), split.hidden.person),
        over_irt=by_person((with_irt - ours)[1:-1].mean(axis=0), split.hidden.person),
        from_answers=by_person(ours[0] - ours[-1], split.hidden.person),
        training_students=len(np.unique(split.training.person)),
        test_students=len(np.unique(split.hidden.person)),
        hidden_answers=len(right),
    )
