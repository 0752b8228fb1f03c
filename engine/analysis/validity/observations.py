"""What the analyses are computed from. Students and items go by their position."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kst.bits import Bools, Floats, Ints

POINTS = 11  # of a Vincent curve


@dataclass(frozen=True, eq=False)
class Observations:
    """Every field but `items` has an entry for each observation."""

    items: tuple[str, ...]
    student: Ints
    item: Ints

    def __len__(self) -> int:
        return len(self.item)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)[1:]]
        columns = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(parts[0].items, *columns)

    def where(self, kept: Bools | Ints) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[kept] for f in fields(self)[1:]})

    def totals(self, values: NDArray[Any] | None = None) -> NDArray[Any]:
        """By item: the sum of some values, or the number of observations."""
        return np.bincount(self.item, values, len(self.items))

    def cross(self, row: Bools, column: Bools, weights: Floats | None = None) -> NDArray[Any]:
        """[cell, item]: each item's 2 x 2 table, in the order 00, 01, 10, 11."""
        cells = 4 * self.item + 2 * row + column
        return np.bincount(cells, weights, 4 * len(self.items)).reshape(-1, 4).T

    def by_item(self, **columns: Any) -> pd.DataFrame:
        return pd.DataFrame(columns, pd.Index(self.items, name="item"))


@dataclass(frozen=True, eq=False)
class Predictions(Observations):
    """Answers that were not used, each with what the other answers said about it."""

    correct: Bools
    curve: Floats  # [answer, point]: P(right) at the Vincent points; NaN where there is no order
    layer: Ints  # -1 is the state's inner fringe, 1 its outer fringe, and so on from there

    @classmethod
    def none(cls, items: tuple[str, ...]) -> Self:
        empty = np.zeros(0, np.int64)
        return cls(items, empty, empty, empty > 0, np.zeros((0, POINTS)), empty)

    @property
    def probability(self) -> Floats:
        """P(right) at the end."""
        return self.curve[:, -1]

    @property
    def in_state(self) -> Bools:
        return self.layer < 0


@dataclass(frozen=True, eq=False)
class RepeatedProblems(Observations):
    """Extra problems that also came up as an ordinary question, and whether each was right."""

    extra: Bools
    ordinary: Bools  # the first such question
    question: Ints  # its number among the ordinary ones, from 1


@dataclass(frozen=True, eq=False)
class Walks(Observations):
    finished: Bools
    mastered: Bools
