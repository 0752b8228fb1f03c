"""The extra problems of a log, with the predictions that were logged for them."""

import numpy as np

from engine.analysis.layers import layers
from engine.analysis.observations import Pairs, Predictions
from engine.analysis.reading import Logged
from engine.analysis.vincent import vincent_trials
from engine.log.states import decode_states
from kst.answers import RIGHT
from kst.bits import Ints

_CHUNK = 8_192  # states decoded at a time


class ExtraProblems:
    """One that also came up as an ordinary question gives a pair; the others are `unseen`."""

    def __init__(self, logged: Logged) -> None:
        self._logged, answers = logged, logged.answers
        count = len(logged.assessments)
        (extras,), ordinary = answers["extra"].nonzero(), answers[~answers["extra"]]
        self.count = len(extras)
        self._after = ordinary["after"]
        self._starts = np.searchsorted(ordinary["assessment"], np.arange(count + 1))

        row = np.full(count, -1)  # of each assessment's extra problem
        row[answers["assessment"][extras]] = extras
        item = np.where(row < 0, -1, np.append(answers["item"], -1)[row])
        (again,) = (ordinary["item"] == item[ordinary["assessment"]]).nonzero()
        paired, first = np.unique(ordinary["assessment"][again], return_index=True)
        self.pairs = Pairs(
            logged.items,
            logged.assessments["student"][paired],
            item[paired],
            answers["code"][row[paired]] == RIGHT,
            ordinary["code"][again[first]] == RIGHT,
            again[first] - self._starts[paired] + 1,
        )
        self.unseen: Ints = np.setdiff1d(extras, row[paired])  # rows of the answers

    def logged_predictions(self) -> Predictions:
        logged = self._logged
        extras = logged.answers[self.unseen]
        own, item = extras["assessment"], extras["item"].astype(np.int64)
        assessments = logged.assessments[own]
        answered = vincent_trials(np.diff(self._starts)[own] + 1) - 1
        after = np.append(self._after, np.nan)[self._starts[own, None] + answered - 1]
        course = np.where(answered == 0, assessments["before"][:, None], after)

        layer = np.zeros(len(own), np.int64)
        for model, members in logged.by_model():
            structure, (rows,) = model.structure, np.isin(own, members).nonzero()
            notion = structure.notion_of[logged.positions_in(model)]
            _, one_of_each = np.unique(structure.notion_of, return_index=True)
            for some in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
                states = decode_states(assessments["state"][some].tolist(), len(structure.items))
                found = layers(structure.family, states[:, one_of_each])
                layer[some] = found[np.arange(len(some)), notion[item[some]]]
        correct = extras["code"] == RIGHT
        return Predictions(logged.items, assessments["student"], item, correct, course, layer)
