"""Responses as the classical methods see them: distinct patterns of first answers, with counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kst.answers import NOT_ASKED, RIGHT, WRONG
from kst.bits import Bools, Floats, Ints
from kst.errors import KstError, TooLargeError, warn
from kst.response_reader.reader import as_responses
from kst.responses import MAX_CELLS, Codes, ResponsesLike

_FALSE_ALARMS = 0.005  # over all pairs together
_CELLS_AT_ONCE = 4_000_000


class PairCounts(NamedTuple):
    """[i, j]: the people who answered both items, who solved both, and who solved only j."""

    together: Ints
    both: Ints
    only_second: Ints


@dataclass(frozen=True, eq=False)
class Patterns:
    """`codes` is [pattern, item], of RIGHT, WRONG and NOT_ASKED. No pattern is empty."""

    codes: Codes
    counts: Ints

    @classmethod
    def of(cls, responses: ResponsesLike, items: Sequence[str]) -> Self:
        """Each person's first answers to `items`. "I don't know" is a wrong answer here."""
        given = as_responses(responses).on(items)
        if len(given) * len(items) > MAX_CELLS:
            raise TooLargeError(f"People times items is above the limit of {MAX_CELLS:,}.")
        if not len(given.answer):
            raise KstError("There are no answers.")
        first = given.first_attempts()
        if repeats := len(given.answer) - len(first.answer):
            warn(f"Only first answers count here: {repeats:,} repeated answer(s) are left out.")
        codes = np.full((len(given), len(items)), NOT_ASKED, np.int8)
        codes[first.person, first.item] = first.correct
        codes = codes[(codes != NOT_ASKED).any(axis=1)]
        if silent := len(given) - len(codes):
            warn(f"People without any answer are left out: {silent:,} of {len(given):,}.")
        return cls.count(codes)

    @classmethod
    def count(cls, codes: Codes) -> Self:
        """From a row for each person."""
        _, first, counts = np.unique(_as_keys(codes), return_index=True, return_counts=True)
        return cls(codes[first], counts)

    @cached_property
    def people(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def answered(self) -> Bools:
        """The items that somebody answered."""
        return np.asarray((self.codes != NOT_ASKED).any(axis=0))

    @cached_property
    def is_complete(self) -> bool:
        """Whether everybody answered the same items."""
        return bool(((self.codes != NOT_ASKED) == self.answered).all())

    @cached_property
    def asked_alike(self) -> Floats:
        """For each pattern, the people who answered exactly its items."""
        _, group = np.unique(_as_keys(self.codes == NOT_ASKED), return_inverse=True)
        return np.bincount(group, self.counts)[group].astype(float)

    def names(self) -> list[str]:
        """Such as `10.1`, in the items' order, with a dot for no answer."""
        return [row.tobytes().decode() for row in np.frombuffer(b"01.", np.uint8)[self.codes]]

    @cached_property
    def is_adaptive(self) -> bool:
        """Whether an answer to one item tells, beyond chance, if another was answered at all."""
        if self.is_complete:
            return False
        together, both, only_second = self.pairs
        people, right = together.diagonal()[:, None], both.diagonal()[:, None]
        success, asked = right / np.maximum(people, 1), together / np.maximum(people, 1)
        variance = people * success * (1 - success) * asked * (1 - asked)
        if not (tested := variance >= 2).any():
            return False
        surplus = np.abs(both + only_second.T - together * success)[tested] - 0.5
        limit = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / tested.sum())
        return bool((surplus > limit * np.sqrt(variance[tested])).any())

    @cached_property
    def pairs(self) -> PairCounts:
        size = self.codes.shape[1]
        both, neither, only_second = np.zeros((3, size, size))
        step = max(1, _CELLS_AT_ONCE // size)
        for start in range(0, len(self.codes), step):
            codes, counts = self.codes[start : start + step], self.counts[start : start + step]
            right, wrong = ((codes == code) * np.sqrt(counts)[:, None] for code in (RIGHT, WRONG))
            both += right.T @ right
            neither += wrong.T @ wrong
            only_second += wrong.T @ right
        tables = both + neither + only_second + only_second.T, both, only_second
        return PairCounts(*(np.rint(table).astype(np.int64) for table in tables))


def _as_keys(rows: Codes | Bools) -> NDArray[np.void]:
    """Each row as one value, which sorts many times faster than rows do."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
