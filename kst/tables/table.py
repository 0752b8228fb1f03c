"""A table whose cells are all text, and what a cell or a header says."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Ints
from kst.errors import KstError, quoted, suggestion

Row = tuple[str, ...]

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "."}
AS_DECIMAL = re.compile(r"\d+\.0")  # as pandas saves a column of numbers with a gap
ROUNDED = re.compile(r"\d([.,]\d{1,5})?E\+\d\d")  # as Excel saves a number of 12 digits or more

# Excel saves TRUE and FALSE in its user's language.
_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "right", "correct"], 1.0),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "✓", "✔"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "wrong", "incorrect"], 0.0),
    **dict.fromkeys(["falsch", "faux", "falso", "✗", "✘"], 0.0),
}


def as_number(cell: str) -> float | None:
    """A cell's value, with yes and no as 1 and 0 and a comma as the decimal point."""
    if (word := cell.casefold()) in _WORDS:
        return _WORDS[word]
    if re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", word):
        return float(word.replace(",", "."))
    return None


@lru_cache(maxsize=65_536)
def keyword(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


@dataclass
class Table:
    """Each distinct text is kept once, so work on a column is done once for each of its values."""

    header: list[str]
    cells: NDArray[np.int32]  # [row, column]: positions in `texts`, whose first is the empty one
    texts: NDArray[np.object_]
    numbers: Ints  # of the rows, as an editor or a spreadsheet shows them
    # Those of the rows that were nothing but separators, which are not among the others.
    empty_rows: tuple[int, ...] = ()

    @cached_property
    def rows(self) -> list[Row]:
        return list(map(tuple, self.texts[self.cells].tolist()))

    def find(self, names: Iterable[str]) -> int | None:
        """The column that has the first of these keywords to occur."""
        keywords = [keyword(cell) for cell in self.header]
        for name in names:
            if keywords.count(name) > 1:
                raise KstError(f"Two columns are named {self.header[keywords.index(name)]!r}.")
            if name in keywords:
                return keywords.index(name)
        return None

    def require(self, names: Sequence[str]) -> int:
        if (column := self.find(names)) is None:
            raise KstError(f"No column is named {names[0]!r}.")
        return column

    def named(self, name: str) -> int:
        """The column that a user asks for."""
        if name in self.header:
            return self.header.index(name)
        if (column := self.find([keyword(name)])) is None:
            hint = suggestion(name, self.header) or f" The columns are {quoted(self.header, 30)}."
            raise KstError(f"No column is named {name!r}.{hint}")
        return column

    def only_rows(self, kept: Bools | Ints | slice) -> "Table":
        return replace(self, cells=self.cells[kept], numbers=self.numbers[kept])

    def only_columns(self, kept: Sequence[int]) -> "Table":
        return replace(self, header=[self.header[c] for c in kept], cells=self.cells[:, kept])

    def column(self, index: int) -> list[str]:
        cells: list[str] = self.texts[self.cells[:, index]].tolist()
        return cells

    def values(self, column: int) -> list[str]:
        """A column's distinct cells."""
        used = np.flatnonzero(np.bincount(self.cells[:, column]))  # far quicker than np.unique
        values: list[str] = self.texts[used].tolist()
        return values

    def count(self, *columns: int) -> int:
        """How many different rows some columns have."""
        return len(numbered(*self.cells[:, columns].T)[0])

    def distinct(
        self, columns: Sequence[int], combine: Callable[[Row], str] | None = None
    ) -> tuple[list[str], Ints]:
        """The texts that some columns make together, in order of appearance, and each row's."""
        first, position = numbered(*(self.cells[:, c] for c in columns), length=len(self.numbers))
        parts = self.texts[self.cells[np.ix_(first, np.array(columns, int))]]
        if len(columns) == 1 and combine is None:
            return parts[:, 0].tolist(), position
        combine = combine or (lambda cells: " ".join(cells).strip())
        texts = np.array([combine(tuple(own)) for own in parts.tolist()], object)
        first, merged = numbered(texts)
        return texts[first].tolist(), merged[position]

    def each(self, column: int, meaning: Callable[[str], Any], dtype: Any = bool) -> NDArray[Any]:
        """By row: what the cell in a column means."""
        texts, position = self.distinct([column])
        return np.array(list(map(meaning, texts)), dtype)[position]

    def error(self, row: SupportsIndex, column: int, problem: str) -> KstError:
        name = repr(self.header[column]) if self.header[column] else column + 1
        return KstError(f"Row {self.numbers[int(row)]}, column {name}: {problem}")


def numbered(*keys: Any, length: int = 0) -> tuple[Ints, Ints]:
    """Number the combinations of some keys as they appear: where each is first, and each entry's.

    >>> numbered(np.array([7, 3, 7, 7]), np.array([0, 0, 0, 1]))
    (array([0, 1, 3]), array([0, 1, 0, 2]))
    """
    from pandas import factorize  # slow to import

    position = np.zeros(len(keys[0]) if keys else length, np.int64)
    for index, key in enumerate(keys):
        own, values = factorize(key, use_na_sentinel=False)
        position = factorize(position * len(values) + own)[0] if index else own
    return np.flatnonzero(np.diff(np.maximum.accumulate(position), prepend=-1)), position
