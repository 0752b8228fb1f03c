"""Adaptive tests that choose among a person's visible answers, and predict the hidden ones.

Each gives [hidden answer, column]: P(right) after 0, 1, ... `questions`, and last given all the
visible answers. A person with fewer of those keeps the prediction after the last of them.
"""

import numpy as np

from engine.analysis.held_out import HeldOut
from engine.analysis.prediction.irt import ABILITIES, IrtModel
from engine.assessment import Assessment
from kst.bits import Floats
from kst.models.model import Model


def by_assessment(model: Model, questions: int, method: str, seed: int, batch: HeldOut) -> Floats:
    people = batch.first + len(batch.visible)
    seeds = np.random.default_rng(seed).integers(2**63, size=people)[batch.first :]
    rows = []
    for person, visible, items in batch.by_person():
        answers, own = dict(visible), np.empty((questions + 2, len(items)))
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
        own[:] = assessment.estimate.success(items)
        while (item := assessment.next_item()) is not None:
            assessment.answer(answers.pop(item))
            own[assessment.questions :] = assessment.estimate.success(items)
        for item, answer in answers.items():
            assessment.tell(item, answer)
        own[-1] = assessment.estimate.success(items)
        rows.append(own.T)
    return np.vstack(rows)


def by_irt(model: IrtModel, questions: int, batch: HeldOut) -> Floats:
    """Each question is the one with the most Fisher information at the posterior mean ability."""
    visible, hidden = batch.visible, batch.hidden
    success, is_asked = model.success(), np.zeros(len(visible.answer), np.bool_)

    def prediction(posterior: Floats) -> Floats:
        return np.asarray(np.sum(posterior[hidden.person] * success[hidden.item], axis=1))

    _, starts = np.unique(visible.person, return_index=True)
    columns = []
    for _ in range(questions + 1):
        posterior = model.posterior(visible.where(is_asked))
        columns.append(prediction(posterior))
        information = model.information(visible.item, (posterior @ ABILITIES)[visible.person])
        information[is_asked] = -1
        # Sorted so, each person's answers start with the most informative.
        is_asked[np.lexsort([-information, visible.person])[starts]] = True
    return np.column_stack([*columns, prediction(model.posterior(visible))])
