"""The questions inside the items, each with its own difficulty and guess rate."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kst.bits import Floats, Ints
from kst.errors import KstError
from kst.models.rates import AVERAGE, Shifts, odds, shifted
from kst.structures.names import Domain

if TYPE_CHECKING:
    import pandas as pd

_HARDEST = 30.0


class Question(NamedTuple):
    """One of an item's questions. Names need to differ only within an item.

    Parameters
    ----------
    name, item : str
    difficulty : float
        By how much the log odds of a right answer are lower than on the item's average question.
    guess : float, optional
        P(right | not mastered). By default it is the item's, moved by the difficulty.
    answers : int
        How many answers it was fitted to.

    Examples
    --------
    >>> import kst
    >>> hard = kst.Question("q17", "add", difficulty=2)
    >>> model = kst.Model(kst.Structure.from_prerequisites([], ["add"]), questions=[hard])
    >>> model.trace().predict("add", "q17") < model.trace().predict("add")
    True
    """

    name: str
    item: str
    difficulty: float = 0.0
    guess: float | None = None
    answers: int = 0


class Questions:
    """A model's questions. Iterating gives each as a `Question`."""

    def __init__(self, domain: Domain, item_guess: Floats, given: Iterable[Question]) -> None:
        try:
            rows = [own if isinstance(own, Question) else Question(*own) for own in given]
            names, items, *numbers = zip(*rows, strict=True) if rows else [()] * 5
            self.difficulty, guess, answers = (np.array(own, float) for own in numbers)
        except (TypeError, ValueError):
            raise KstError("Give `questions=` as a list of kst.Question.") from None
        self._domain = domain
        self.names: tuple[str, ...] = names
        self.item: Ints = np.array([domain.position(item) for item in items], np.int64)
        self.answers: Ints = answers.astype(np.int64)
        self.positions = {key: at for at, key in enumerate(zip(items, names, strict=True))}
        self._require([isinstance(name, str) for name in names], "needs text as its name")
        is_once = [
            self.positions[key] == at for at, key in enumerate(zip(items, names, strict=True))
        ]
        self._require(is_once, "is listed twice")
        self._require(abs(self.difficulty) <= _HARDEST, "needs a difficulty from -30 to 30")
        self._require(~((guess < 0) | (guess >= 1)), "needs a guess rate from 0 to below 1")
        usual = item_guess[self.item]
        self.guess: Floats = np.where(np.isnan(guess), shifted(usual, -self.difficulty), guess)
        # [question, 2]: on the log odds of a right answer, with mastery and without.
        self.shifts = np.column_stack([-self.difficulty, np.log(odds(self.guess) / odds(usual))])

    def _require(self, holds: Any, problem: str) -> None:
        if not np.all(holds):
            raise KstError(f"The question {self.names[int(np.argmin(holds))]!r} {problem}.")

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Question]:
        columns = self.to_dict()
        columns["item"] = [self._domain.items[item] for item in columns["item"]]
        return map(Question, *columns.values())

    def __repr__(self) -> str:
        return f"<{len(self):,} questions>"

    def shifts_of(self, item: str, question: str | None) -> Shifts:
        """A question that is not known is an average one."""
        if question is not None and not isinstance(question, str):
            raise KstError(f"A question's name must be a string, not {question!r}.")
        if (at := self.positions.get((item, question))) is None:
            return AVERAGE
        return self.shifts.item(at, 0), self.shifts.item(at, 1)

    def of_item(self, item: str) -> list[str]:
        """The names of an item's questions."""
        (order, starts), position = self._by_item, self._domain.position(item)
        return [self.names[at] for at in order[starts[position] : starts[position + 1]]]

    def most_telling(
        self, names: Sequence[str], item: str, careless: float, guess: float, mastered: float
    ) -> str:
        """The question whose answer is most closely correlated with mastery of the item."""
        shifts = np.array([self.shifts_of(item, name) for name in names])
        with_it, without = shifted(np.array([1 - careless, guess]), shifts).T
        slope = np.maximum(with_it - without, 0)
        right = without + slope * mastered
        return names[int(np.argmax(slope**2 / (right * (1 - right))))]

    @cached_property
    def _by_item(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.item, kind="stable")
        return order, np.searchsorted(self.item[order], np.arange(len(self._domain.items) + 1))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each question: its `name`, `item`, `difficulty`, `guess` and `answers`."""
        import pandas as pd

        return pd.DataFrame(list(self), columns=list(Question._fields))

    def to_dict(self) -> dict[str, list[Any]]:
        """By column. Items go by position, so that they can be renamed."""
        numbers = {name: getattr(self, name).tolist() for name in Question._fields[1:]}
        return {"name": list(self.names), **numbers}


def questions_from_dict(domain: Domain, data: Mapping[str, list[Any]]) -> list[Question]:
    rows = zip(*(data[name] for name in Question._fields), strict=True)
    return [Question(name, domain.items[item], *numbers) for name, item, *numbers in rows]
