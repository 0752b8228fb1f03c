"""Rates of right answers: by prediction, by try, and on coming back to what was learned."""

import numpy as np
import pandas as pd

from engine.analysis.practice.baseline import earlier
from engine.analysis.rates import rates
from engine.analysis.validity.layers import layers
from kst.bits import Floats, Ints, to_matrix
from kst.responses import Responses
from kst.structures.structure import Structure

_TRIES = 10
LEARNED_AFTER = 3  # right answers in a row
_BY_TIME = {"10 minutes": 600, "day": 86_400, "week": 604_800, "month": 2_592_000}
_BY_ANSWERS = {"1": 1, "10": 10, "100": 100, "1,000": 1000}
_MOST_CELLS = 5_000_000  # answers times notions, for the layers


def learning_curve(responses: Responses, predicted: Floats, mastered: Floats) -> pd.DataFrame:
    """By the number of the try on an item. Later tries are those of the students who went on."""
    tries = 1 + earlier(np.ones(len(predicted), np.bool_), responses.person, responses.item)
    own = tries <= _TRIES
    table = rates(tries[own], "try", responses.correct[own], predicted[own])
    return table.assign(mastered=pd.Series(mastered[own]).groupby(tries[own]).mean())


class Returns:
    """The answers that follow three right ones in a row on the same item."""

    def __init__(self, responses: Responses, predicted: Floats) -> None:
        self._responses, self._predicted = responses, predicted
        by_item = pd.Series(np.arange(len(predicted))).groupby([responses.person, responses.item])
        before = [by_item.shift(back, fill_value=-1).to_numpy() for back in range(LEARNED_AFTER)]
        right = np.append(responses.correct, False)
        self._has_learned = np.all([right[own] for own in before], axis=0)
        self._answers = np.flatnonzero(np.append(self._has_learned, False)[before[1]])
        self._last = before[1][self._answers]

    def by_gap(self) -> pd.DataFrame:
        """By the time since the last of the three or, without times, by the answers since."""
        time, answers = self._responses.time, self._answers
        gaps = answers - self._last if time is None else time[answers] - time[self._last]
        bounds = _BY_ANSWERS if time is None else _BY_TIME
        answers, gaps = answers[~np.isnan(gaps)], gaps[~np.isnan(gaps)]
        name = "answers_later" if time is None else "time_later"
        table = self._rates(answers, np.searchsorted([*bounds.values()], gaps), name)
        labels = [bound if bound[0].isdigit() else f"a {bound}" for bound in bounds]
        return table.rename(index=dict(enumerate([*(f"up to {x}" for x in labels), "more"])))

    def by_layer(self, structure: Structure) -> pd.DataFrame:
        """After other work, by how deep the item lies inside all that was learned and needed."""
        responses, family = self._responses, structure.family
        answers = self._answers[self._answers > self._last + 1]
        answers = answers[:: 1 + len(answers) * family.size // _MOST_CELLS]
        if not len(answers) or not any(own.bit_count() > 1 for own in family.necessary):
            return self._rates(answers[:0], answers[:0], "layer")
        notion, (people, who) = (
            structure.notion_of[responses.item],
            np.unique(responses.person[answers], return_inverse=True),
        )
        learned_at = np.full((len(people), family.size), len(notion))
        (own,) = np.nonzero(self._has_learned & np.isin(responses.person, people))
        np.minimum.at(
            learned_at, (np.searchsorted(people, responses.person[own]), notion[own]), own
        )
        needs = to_matrix(family.necessary, family.size).astype(np.float32)
        states = (learned_at[who] < answers[:, None]) @ needs > 0
        depth = -layers(family, states)[np.arange(len(answers)), notion[answers]]
        return self._rates(answers, depth.astype(np.int64), "layer")

    def _rates(self, answers: Ints, keys: Ints, name: str) -> pd.DataFrame:
        return rates(keys, name, self._responses.correct[answers], self._predicted[answers])
