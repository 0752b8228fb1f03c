"""Answers to QUERY from response data."""

import math
from collections.abc import Sequence

import numpy as np

from kst.bits import from_matrix
from kst.checks import whole_number
from kst.errors import KstError, quoted, warn
from kst.response_reader.reader import as_responses
from kst.responses import ResponsesLike

THRESHOLD = 0.2
MIN_PEOPLE = 20
_Z = 3.0  # standard errors; thousands of questions are put to the same data


class DataOracle:
    """An oracle for `query`: yes, if few of those who failed all of some items solved another.

    Each of the failed items must also matter: those who solved it, and failed the others, must do
    clearly better, by a factor of 2 with one failed item and of 4 with two. Otherwise a hard item
    would seem to need everything.

    Parameters
    ----------
    responses : Responses or DataFrame
        Only first attempts count.
    threshold : float, default 0.2
        The largest share that counts as few.
    min_people : int, default 20
        The fewest people that a yes rests on.

    Attributes
    ----------
    items : list of str
        The items of the responses, easiest first.

    Examples
    --------
    >>> import pandas as pd
    >>> oracle = DataOracle(pd.DataFrame({"a": [0, 1, 1] * 30, "b": [0, 0, 1] * 30}))
    >>> oracle(("a",), "b"), oracle(("b",), "a")
    (True, False)
    """

    def __init__(
        self, responses: ResponsesLike, threshold: float = THRESHOLD, min_people: int = MIN_PEOPLE
    ) -> None:
        if not 0 <= threshold < 1:
            raise KstError(f"The threshold must be at least 0 and below 1, not {threshold}.")
        self._threshold, self._min_people = threshold, whole_number(min_people, "min_people", 1)
        first = as_responses(responses).first_attempts()
        self._right, self._wrong = {}, {}
        for position, item in enumerate(first.items):
            own = first.item == position
            people = np.zeros((2, len(first)), np.bool_)
            people[first.correct[own].astype(int), first.person[own]] = True
            self._wrong[item], self._right[item] = from_matrix(people)
        self.items = sorted(first.items, key=lambda item: -self._share(-1, item)[0])

    def easiest_first(self, items: Sequence[str]) -> list[str]:
        """Some items in the order in which `query` asks about them. Unanswered ones are last."""
        if unseen := [item for item in items if item not in self._right]:
            warn(f"The responses have no answers to {quoted(unseen)}.")
        return [item for item in self.items if item in items] + unseen

    def _share(self, people: int, item: str) -> tuple[float, int]:
        """Of some people, the share that solved an item, and how many answered it."""
        solved = (people & self._right.get(item, 0)).bit_count()
        count = solved + (people & self._wrong.get(item, 0)).bit_count()
        return solved / (count or 1), count

    def _failing(self, items: list[str]) -> int:
        people = -1
        for item in items:
            people &= self._wrong.get(item, 0)
        return people

    def __call__(self, failed: tuple[str, ...], item: str) -> bool:
        share, count = self._share(self._failing(list(failed)), item)
        if count < self._min_people or share > self._threshold:
            return False
        for one in failed:
            people = self._failing([q for q in failed if q != one]) & self._right[one]
            other, others = self._share(people, item)
            if other <= 2 ** len(failed) * share:
                return False
            pooled = (share * count + other * others) / (count + others)
            if other - share < _Z * math.sqrt(pooled * (1 - pooled) * (1 / count + 1 / others)):
                return False
        return True
