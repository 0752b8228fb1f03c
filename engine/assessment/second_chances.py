"""In a progress assessment, one slip loses nothing: the item is asked again first."""

import copy
from typing import Self

import numpy as np

from kst.answers import Answer
from kst.bits import Bools, Floats, Ints
from kst.models.model import Model
from kst.structures.structure import State


class SecondChances:
    """For the items of the state at the start. "I don't know" is no slip."""

    def __init__(self, model: Model, state: State) -> None:
        self._notion_of = model.structure.notion_of
        self._unasked: Bools = np.array([item in state for item in model.structure.items])
        self._missed_once: Bools = np.zeros_like(self._unasked)

    def after(self, item: int, answer: Answer) -> Self:
        twin = copy.copy(self)
        twin._unasked, twin._missed_once = self._unasked.copy(), self._missed_once.copy()
        twin._unasked[item], twin._missed_once[item] = (
            False,
            self._unasked[item] and answer is False,
        )
        return twin

    def owed(self, items: Ints, mastery: Floats) -> Ints:
        """Those of the items that one wrong answer has put in doubt."""
        return items[(self._missed_once & (mastery <= 0.5))[items]]

    def could_be_owed(self, items: Ints) -> Bools:
        return self._unasked[items]

    def bonus(self) -> Floats:
        """By notion: what keeps an item in the result while it has had no second question."""
        missed: Floats = np.bincount(self._notion_of, self._missed_once).astype(float)
        return 2.0 * len(self._notion_of) * missed
