"""Adaptive tests that choose among a person's visible answers, and predict the hidden ones.

Each gives [hidden answer, column]: P(right) after 0, 1, ... `questions`, and last given all the
visible answers. A person with fewer of those keeps the prediction after the last of them.
"""

from collections.abc import Callable

import numpy as np

from engine.analysis.held_out import HeldOut
from engine.analysis.prediction.irt import ABILITIES, IrtModel
from engine.assessment import Assessment
from kst.answers import Answer
from kst.bits import Floats, Ints
from kst.models.model import Model
from kst.models.posterior import Posterior
from kst.models.rates import AVERAGE, Shifts

_MOST_SHARED = 16  # answers; hardly two people have more in common

_Told = frozenset[tuple[int, Answer]]
_Findings = dict[str, Floats]


class _SharedPosterior(Posterior):
    """For people who answer each item once. Those with the same answers share the work."""

    def __init__(self, model: Model, known: dict[_Told, _Findings]) -> None:
        super().__init__(model)
        self._known, self._all = known, np.arange(len(model.structure.items))
        self._told: _Told = frozenset()

    def observe(self, item: int, answer: Answer, shifts: Shifts = AVERAGE) -> None:
        super().observe(item, answer, shifts)
        self._told |= {(item, answer)}

    def _shared(self, name: str, find: Callable[..., Floats], *arguments: Ints) -> Floats:
        is_shared = len(self._told) <= _MOST_SHARED
        findings = self._known.setdefault(self._told, {}) if is_shared else {}
        if name not in findings:
            findings[name] = find(*arguments)
        return findings[name]

    def by_notion(self) -> Floats:
        return self._shared("by_notion", super().by_notion)

    def success(self, items: Ints) -> Floats:
        return self._shared("success", super().success, self._all)[items]

    def information(self, items: Ints) -> Floats:
        if len(items) == 1:
            return np.ones(1)
        return self._shared("information", super().information, self._all)[items]


def by_assessment(model: Model, questions: int, method: str, seed: int, batch: HeldOut) -> Floats:
    people = batch.first + len(batch.visible)
    seeds = np.random.default_rng(seed).integers(2**63, size=people)[batch.first :]
    rows: list[Floats] = []
    known: dict[_Told, _Findings] = {}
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
        # Only a model that looks ahead chooses slowly enough for sharing to pay.
        if isinstance(first := assessment.estimate, Posterior) and first.looks_ahead:
            assessment.estimate = _SharedPosterior(model, known)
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
