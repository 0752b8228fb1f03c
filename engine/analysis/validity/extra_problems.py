"""The extra problems of a log, with the predictions that were logged for them."""

import numpy as np

from engine.analysis.validity.assessments import StudiedAssessments
from engine.analysis.validity.layers import layers
from engine.analysis.validity.observations import Predictions, RepeatedProblems
from engine.analysis.validity.vincent import vincent_trials
from engine.log.states import decode_states
from kst.bits import Ints

_CHUNK = 8_192  # states decoded at a time


class ExtraProblems:
    """One that also came up as an ordinary question gives a pair; the others are `unseen`."""

    def __init__(self, studied: StudiedAssessments) -> None:
        self._studied, answers = studied, studied.responses
        count, is_extra = len(answers), answers.flag("extra")
        (extras,), ordinary = is_extra.nonzero(), answers.where(~is_extra)
        self.count = len(extras)
        self._starts = ordinary.starts

        row = np.full(count, -1)  # of each assessment's extra problem
        row[answers.person[extras]] = extras
        item = np.full(count, -1)
        item[answers.person[extras]] = answers.item[extras]
        (again,) = (ordinary.item == item[ordinary.person]).nonzero()
        paired, first = np.unique(ordinary.person[again], return_index=True)
        self.pairs = RepeatedProblems(
            studied.items,
            studied.student[paired],
            item[paired],
            answers.correct[row[paired]],
            ordinary.correct[again[first]],
            again[first] - self._starts[paired] + 1,
        )
        self.unseen: Ints = np.setdiff1d(extras, row[paired])  # rows of the answers

    def logged_predictions(self) -> Predictions:
        studied = self._studied
        extras = studied.responses.where(self.unseen)
        own, item = extras.person, extras.item
        assessments = studied.assessments.rows[own]
        answered = vincent_trials(np.diff(self._starts)[own] + 1) - 1
        ordinary = studied.responses.details["extra_success"][~studied.responses.flag("extra")]
        after = np.append(ordinary, np.nan)[self._starts[own, None] + answered - 1]
        curve = np.where(answered == 0, assessments["extra_success"][:, None], after)

        layer = np.zeros(len(own), np.int64)
        for model, members in studied.by_model():
            structure, (rows,) = model.structure, np.isin(own, members).nonzero()
            notion = structure.notion_of[studied.positions_in(model)]
            _, one_of_each = np.unique(structure.notion_of, return_index=True)
            for some in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
                states = decode_states(assessments["state"][some].tolist(), len(structure.items))
                found = layers(structure.family, states[:, one_of_each])
                layer[some] = found[np.arange(len(some)), notion[item[some]]]
        return Predictions(studied.items, studied.student[own], item, extras.correct, curve, layer)
