"""The replay: hold out people and some of their answers, ask the others, and predict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from engine.assessment import Assessment
from engine.workers import Workers, spread
from kst.bits import Floats, Ints
from kst.errors import KstError
from kst.models.model import Model
from kst.responses import Responses

_ONE_PERSON_IN = 5
_ONE_ANSWER_IN = 4
_PEOPLE_A_JOB = 250


@dataclass(frozen=True)
class Split:
    """Every fifth person is for testing, with every fourth item hidden, starting by turns."""

    training: Responses
    visible: Responses
    hidden: Responses  # of the same people as `visible`

    @classmethod
    def of(cls, responses: Responses) -> Self:
        people, items = _numbers(responses.people), _numbers(responses.items)
        is_tested = people % _ONE_PERSON_IN == 0
        tested = responses.of_people(is_tested).first_attempts()
        turn = people[is_tested][tested.person] // _ONE_PERSON_IN
        is_hidden = (turn + items[tested.item]) % _ONE_ANSWER_IN == 0
        split = cls(responses.of_people(~is_tested), *map(tested.where, (~is_hidden, is_hidden)))
        if not all(len(part.answer) for part in (split.training, split.visible, split.hidden)):
            raise KstError(
                "There are too few answers to evaluate. One person in five is held out, and needs "
                "some answers to be asked for and some to be predicted."
            )
        return split


def _numbers(names: Sequence[str]) -> Ints:
    """From 0, by value if all names are whole numbers, and otherwise as they stand."""
    if not all(re.fullmatch(r"[0-9]{1,18}", name) for name in names):
        return np.arange(len(names))
    return np.array(list(map(int, names))).argsort(kind="stable").argsort()


def replay(
    model: Model,
    split: Split,
    questions: int,
    method: str = "exact",
    seed: int = 0,
    workers: Workers = None,
) -> Floats:
    """[row, hidden answer]: P(right) after 0, 1, ... `questions`, and given all visible answers.

    A person with fewer visible answers keeps the prediction after the last of them.
    """
    visible, hidden = (part.on(model.structure.items) for part in (split.visible, split.hidden))
    seeds = np.random.default_rng(seed).integers(2**63, size=len(visible))
    batches = zip(visible.batches(_PEOPLE_A_JOB), hidden.batches(_PEOPLE_A_JOB), strict=True)
    jobs = [
        (asked, held, seeds[n * _PEOPLE_A_JOB :][:_PEOPLE_A_JOB])
        for n, ((_, asked), (_, held)) in enumerate(batches)
    ]
    return np.hstack(list(spread(partial(_replay_some, model, questions, method), jobs, workers)))


def _replay_some(
    model: Model, questions: int, method: str, job: tuple[Responses, Responses, Ints]
) -> Floats:
    visible, hidden, seeds = job
    predictions, starts = np.empty((questions + 2, len(hidden.answer))), hidden.starts
    for person in np.unique(hidden.person).tolist():
        own = slice(starts[person], starts[person + 1])
        answers, targets = dict(visible.pairs(person)), hidden.item[own]
        assessment = Assessment(
            model,
            int(seeds[person]),
            max_questions=questions,
            items=answers,
            repeats=False,
            extra_problem=False,
            settled=None,
            method=method,
        )
        predictions[:, own] = assessment.estimate.success(targets)
        while (item := assessment.next_item()) is not None:
            assessment.answer(answers.pop(item))
            predictions[assessment.questions :, own] = assessment.estimate.success(targets)
        for item, answer in answers.items():
            assessment.tell(item, answer)
        predictions[-1, own] = assessment.estimate.success(targets)
    return predictions
