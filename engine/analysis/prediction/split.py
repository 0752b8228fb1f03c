"""Which people are held out from the fit, and which of their answers are hidden."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.analysis.held_out import HeldOut
from kst.bits import Ints
from kst.errors import KstError
from kst.responses import Responses

_ONE_PERSON_IN = 5
_ONE_ANSWER_IN = 4


@dataclass(frozen=True)
class Split:
    """Every fifth person is for testing, with every fourth item hidden, starting by turns."""

    training: Responses
    visible: Responses
    hidden: Responses  # of the same people as `visible`

    @classmethod
    def of(cls, responses: Responses) -> Self:
        people, items = _numbers(responses.people), _numbers(responses.items)
        if responses.reading:  # an empty row is a person who answered nothing, as in a DataFrame
            people = people + np.searchsorted(responses.reading.empty_rows, people, side="right")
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

    def on(self, items: Sequence[str]) -> HeldOut:
        return HeldOut(self.visible.on(items), self.hidden.on(items))


def _numbers(names: Sequence[str]) -> Ints:
    """From 0, by value if all names are whole numbers, and otherwise as they stand."""
    if not all(re.fullmatch(r"[0-9]{1,18}", name) for name in names):
        return np.arange(len(names))
    return np.array(list(map(int, names))).argsort(kind="stable").argsort()
