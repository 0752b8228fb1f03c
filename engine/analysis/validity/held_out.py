"""Predictions for answers that are hidden from a replay, with a model fitted on other students."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.analysis.validity.layers import layers
from engine.analysis.validity.observations import POINTS, Predictions
from engine.analysis.validity.sample import Sample
from engine.analysis.validity.vincent import vincent_trials
from engine.workers import Progress, Workers, spread
from kst.answers import ANSWERS
from kst.bits import Bools, Floats, Ints
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.responses import Responses

STUDENT_FOLDS = 3
ANSWER_FOLDS = 4
MIN_TO_FIT = 20  # students

_BATCH = 250  # assessments
_VISIBLE = -1  # the fold of an answer that is never hidden


@dataclass(frozen=True)
class _Part:
    """Some assessments, as the people of `responses`, which is on the model's items."""

    model: Model
    responses: Responses
    rows: Ints  # by answer: its row in the log's answers
    fold: Ints  # by answer
    ordered: Bools  # by answer

    def of(self, kept: Bools, model: Model) -> "_Part":
        own = kept[self.responses.person]
        responses = self.responses.of_people(kept)
        return _Part(model, responses, self.rows[own], self.fold[own], self.ordered[own])


def held_out_predictions(
    sample: Sample,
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
    usable, fold = _folds(sample, extras, rng)
    student_fold = rng.permutation(sample.students) % STUDENT_FOLDS
    fits, tests = [], []
    for model, members in sample.by_model():
        whole = _part(sample, model, members, usable, fold)
        students = sample.student[members]
        if not fit or len(np.unique(students[whole.responses.person])) < MIN_TO_FIT:
            tests.append((whole, np.ones(len(members), np.bool_), False))
            continue
        for test in (student_fold[students] == k for k in range(STUDENT_FOLDS)):
            fits.append((model, whole.responses.of_people(~test), seed))
            tests.append((whole, test, True))

    done, total = 0, len(sample.assessments) * (1 + bool(fits))
    fitted = []
    for model in spread(_fit, fits, workers):
        fitted.append(model)
        if progress:
            progress(done := len(sample.assessments) * len(fitted) // len(fits), total)
    batches = [
        batch
        for whole, test, is_fitted in tests
        for batch in _batches(whole.of(test, fitted.pop(0) if is_fitted else whole.model))
    ]
    parts = [Predictions.none(sample.items)]
    for batch, (at, course, layer) in zip(batches, spread(_replay, batches, workers), strict=True):
        hidden = sample.responses.where(batch.rows[at])
        student = sample.student[hidden.person]
        parts.append(Predictions(sample.items, student, hidden.item, hidden.correct, course, layer))
        if progress:
            progress(done := done + len(batch.responses), total)
    return Predictions.joined(parts), bool(fits)


def _flag(sample: Sample, name: str, default: bool) -> Bools:
    """By answer: one of its run's details."""
    by_run = np.array([run.details.get(name, default) for run in sample.runs], np.bool_)
    flags: Bools = by_run[sample.assessments.run][sample.responses.person]
    return flags


def _folds(sample: Sample, extras: Ints | None, rng: np.random.Generator) -> tuple[Bools, Ints]:
    """By answer: whether it is used at all, and the fold that hides it."""
    answers = sample.responses
    fold = np.full(len(answers.answer), _VISIBLE)
    if extras is not None:
        fold[extras] = 0
        return ~answers.flag("extra") | (fold == 0), fold
    pairs = answers.person * len(sample.items) + answers.item
    _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
    shuffled = np.lexsort([rng.random(len(first)), answers.person[first]])
    fold = (np.argsort(shuffled) % ANSWER_FOLDS)[pair]
    # In practice the student learns between attempts, so the later ones count only as walks.
    return ~_flag(sample, "practice", False) | (first[pair] == np.arange(len(pair))), fold


def _part(sample: Sample, model: Model, members: Ints, usable: Bools, fold: Ints) -> _Part:
    (rows,) = (usable & np.isin(sample.responses.person, members)).nonzero()
    own = sample.responses.where(rows)
    responses = Responses(
        tuple(map(str, members)),
        model.structure.items,
        np.searchsorted(members, own.person),
        sample.positions_in(model)[own.item],
        own.answer,
    )
    return _Part(model, responses, rows, fold[rows], _flag(sample, "ordered", True)[rows])


def _batches(part: _Part) -> Iterator[_Part]:
    """Cut by position: a mask for each batch would read all of the answers each time."""
    responses, starts = part.responses, part.responses.starts
    for first in range(0, len(responses), _BATCH):
        people = responses.people[first : first + _BATCH]
        own = np.arange(starts[first], starts[first + len(people)])
        some = replace(responses.where(own), people=people, person=responses.person[own] - first)
        yield _Part(part.model, some, part.rows[own], part.fold[own], part.ordered[own])


def _fit(job: tuple[Model, Responses, int]) -> Model:
    centre, responses, seed = job
    if not len(responses.answer):
        return centre
    rates: dict[str, Any] = {"careless": centre.careless, "guess": centre.guess}
    # More starts would multiply the cost of every fit and replay, for a slight gain.
    return fit_classes(centre.structure, responses, seed=seed, starts=1, **rates).model


def _replay(part: _Part) -> tuple[Ints, Floats, NDArray[Any]]:
    """The hidden first answers' places in the part, their predictions and their layers."""
    responses, structure = part.responses, part.model.structure
    places, courses, states = [np.zeros(0, np.int64)], [np.zeros((0, POINTS))], []
    prior = part.model.given().success(np.arange(len(structure.items)))
    for own in np.split(np.arange(len(part.fold)), responses.starts[1:-1]):
        for fold in set(part.fold[own].tolist()) - {_VISIBLE}:
            hidden, visible = own[part.fold[own] == fold], own[part.fold[own] != fold]
            items, first = np.unique(responses.item[hidden], return_index=True)
            course, state = _course(part.model, responses, visible, items, part.ordered[own[0]])
            course[:, 0] = prior[items]
            places.append(hidden[first])
            courses.append(course)
            states.append(state)
    at = np.concatenate(places)
    found = layers(structure.family, np.array(states, np.bool_).reshape(-1, structure.family.size))
    state_of = np.repeat(np.arange(len(states)), list(map(len, places[1:])))
    return at, np.vstack(courses), found[state_of, structure.notion_of[responses.item[at]]]


def _course(
    model: Model, responses: Responses, visible: Ints, items: Ints, ordered: bool
) -> tuple[Floats, Bools]:
    """[item, point] after the first point, and the final state. With no order, only the last."""
    answers = list(zip(responses.item[visible].tolist(), responses.answer[visible], strict=True))
    course, answered = np.full((len(items), POINTS), np.nan), vincent_trials(len(answers) + 1) - 1
    posterior, told = model.given(), 0
    for point in range(1 if ordered else POINTS - 1, POINTS):
        for item, code in answers[told : (told := answered[point])]:
            posterior.observe(item, ANSWERS[code])
        course[:, point] = posterior.success(items)
    return course, posterior.best_notions()
