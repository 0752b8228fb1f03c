"""Many people's answers: sparse or complete, repeated or not."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kst.answers import ANSWERS, NOT_ASKED, RIGHT, Answer, answer_code, as_answer
from kst.bits import Bools, Floats, Ints
from kst.errors import KstError, TooLargeError, UnknownItemError, quoted, suggestion, warn
from kst.structures.names import Domain

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 250_000_000

Codes = NDArray[np.int8]
ResponsesLike: TypeAlias = "Responses | pd.DataFrame"


@dataclass(frozen=True, eq=False)
class Responses:
    """One entry of `person`, `item` and `answer` for each answer, sorted by person.

    `person` and `item` are positions in `people` and `items`, and `answer` is WRONG, RIGHT or
    UNKNOWN. A person's answers keep their order, which is the order in time if `ordered`.
    """

    people: tuple[str, ...]
    items: tuple[str, ...]
    person: Ints
    item: Ints
    answer: Codes
    ordered: bool = False

    @classmethod
    def from_codes(cls, people: Sequence[str], items: Sequence[str], codes: Codes) -> Self:
        """From a [person, item] matrix of answer codes, which may hold NOT_ASKED."""
        person, item = np.nonzero(codes != NOT_ASKED)
        return cls(tuple(people), Domain(items).items, person, item, codes[person, item])

    def __len__(self) -> int:
        return len(self.people)

    def __repr__(self) -> str:
        return f"<{len(self.answer):,} answers of {len(self):,} people to {len(self.items)} items>"

    @property
    def correct(self) -> Bools:
        right: Bools = self.answer == RIGHT
        return right

    @property
    def starts(self) -> Ints:
        """Person p's answers are the entries from starts[p] up to starts[p + 1]."""
        return np.searchsorted(self.person, np.arange(len(self) + 1))

    def pairs(self, person: int) -> list[tuple[str, Answer]]:
        """One person's answers, as `Model.posterior` takes them."""
        own = slice(*np.searchsorted(self.person, [person, person + 1]))
        return [
            (self.items[item], ANSWERS[code])
            for item, code in zip(self.item[own].tolist(), self.answer[own].tolist(), strict=True)
        ]

    def where(self, kept: Bools | Ints | slice) -> Self:
        """Some of the answers, with the same people and items."""
        return replace(
            self, person=self.person[kept], item=self.item[kept], answer=self.answer[kept]
        )

    def of_people(self, kept: Bools) -> Self:
        """Some of the people, with all of their answers."""
        some = self.where(kept[self.person])
        people = tuple(self.people[p] for p in np.flatnonzero(kept))
        return replace(some, people=people, person=(np.cumsum(kept) - 1)[some.person])

    def batches(self, size: int) -> Iterator[tuple[slice, Self]]:
        """So many people at a time, each time with the slice of the answers that are theirs."""
        starts = self.starts
        for first in range(0, len(self), size):
            own = slice(starts[first], starts[min(first + size, len(self))])
            some, people = self.where(own), self.people[first : first + size]
            yield own, replace(some, people=people, person=some.person - first)

    def first_attempts(self) -> Self:
        """Each person's first answer to each item."""
        _, first = np.unique(self.person * len(self.items) + self.item, return_index=True)
        return self.where(np.sort(first))

    def on(self, items: Sequence[str]) -> Self:
        """The same answers by position in `items`. An answer to any other item is refused.

        A name that is not among `items` may differ from one in letter case and spaces, unless that
        leaves a doubt.
        """
        positions = {name: position for position, name in enumerate(items)}
        ours = [name for name in self.items if name not in positions]
        theirs = sorted(positions.keys() - set(self.items)) if ours else []
        if twins := alike(ours, theirs, folded):
            first = next(iter(twins))
            warn(
                f"{len(twins):,} of the responses' items differ from the structure's only in "
                f"letter case or spaces, and count as those: {first!r} is {twins[first]!r}."
            )
        own = [positions.get(twins.get(name, name), -1) for name in self.items]
        item = np.array(own, np.int64)[self.item]
        if unknown := [self.items[q] for q in np.unique(self.item[item < 0])]:
            hint = suggestion(unknown[0], items)
            for name, meant in alike(unknown, theirs, _as_saved_again).items():
                hint = f" A spreadsheet may have turned {meant!r} into {name!r}: open it as text."
            raise UnknownItemError(
                f"The responses have items that the structure lacks: {quoted(unknown)}.{hint}"
            )
        return replace(self, items=tuple(items), item=item)

    def matrix(self) -> Floats:
        """[person, item]: the first answer as 1 or 0, and NaN where there is none."""
        if len(self) * len(self.items) > MAX_CELLS:
            raise TooLargeError(f"People times items is above the limit of {MAX_CELLS:,}.")
        cells, first = np.full((len(self), len(self.items)), np.nan), self.first_attempts()
        cells[first.person, first.item] = first.correct
        return cells

    def wide(self) -> "pd.DataFrame":
        """`matrix` with the people's and the items' names."""
        import pandas as pd

        return pd.DataFrame(self.matrix(), list(self.people), list(self.items))


def alike(
    names: Sequence[str], others: Sequence[str], form: Callable[[str], Hashable]
) -> dict[str, str]:
    """The pairs of a name and an other that are alone in having their form."""
    ours, theirs = Counter(map(form, names)), Counter(map(form, others))
    by_form = {form(other): other for other in others}
    return {name: by_form[own] for name in names if ours[own := form(name)] == theirs[own] == 1}


def folded(name: str) -> str:
    return "".join(name.casefold().split())


def _as_saved_again(name: str) -> Hashable:
    """A spreadsheet saves 007 as 7, and 3.10 as 3.1 or 3,1."""
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return name


def as_responses(given: ResponsesLike) -> Responses:
    """Take a wide DataFrame of 1, 0 and NaN wherever responses are taken."""
    if isinstance(given, Responses):
        return given
    if not hasattr(given, "columns"):
        raise KstError(
            f"Expected a wide DataFrame or kst.read_responses(...), not a {type(given).__name__}."
        )
    import pandas as pd

    codes = np.empty(given.shape, np.int8)
    for position, (item, column) in enumerate(given.items()):
        index, values = pd.factorize(column)
        codes[:, position] = np.array([*(_code(item, v) for v in values), NOT_ASKED], np.int8)[
            index
        ]
    return Responses.from_codes(list(map(str, given.index)), list(map(str, given.columns)), codes)


def _code(item: Any, value: object) -> int:
    try:
        return answer_code(as_answer(value.item() if isinstance(value, np.generic) else value))
    except KstError as error:
        raise KstError(f"Column {item!r}: {error} Ids belong in the index.") from None
