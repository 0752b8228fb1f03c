"""The one table of answers: who answered what, on which occasion, when, and how well."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kst.answers import ANSWERS, NOT_ASKED, RIGHT, UNKNOWN, Answer
from kst.bits import Bools, Floats, Ints
from kst.errors import TooLargeError, UnknownItemError, quoted, suggestion, warn
from kst.reading import Reading
from kst.spelling import alike, as_saved_again, folded
from kst.structures.names import Domain

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 250_000_000

Codes = NDArray[np.int8]
ResponsesLike: TypeAlias = "Responses | pd.DataFrame"

_BY_ANSWER = "person", "item", "answer", "question", "occasion", "time", "score"


class Student(NamedTuple):
    """A person's `id` in the source. `name` and `cohort` are empty where it does not say.

    Examples
    --------
    >>> Student("007", "Ann").name
    'Ann'
    """

    id: str
    name: str = ""
    cohort: str = ""


@dataclass(frozen=True, eq=False)
class Responses:
    """Many people's answers, with one entry of each array for each answer.

    The answers are sorted by person. A person's answers keep their order, which is the order in
    time if `ordered`. An array is None where the source does not have it.

    Attributes
    ----------
    people, items, questions, occasions : tuple of str
        The names, each once. A person's name is the id, with the class where two share an id.
    person, item, question, occasion : array of int
        Positions among those names. A question or an occasion that is not known is -1.
    answer : array of int
        0 for wrong, 1 for right, and 2 for "I don't know".
    score : array of float
        The share of full marks.
    time : array of float
        Seconds since 1970 in UTC, or NaN. A time that states no zone is taken as UTC.
    details : mapping of str to array
        What else the source says of each answer: `given` is the typed text, `assessment` is the
        id in a log, and the flags are `blank` (asked, and left unanswered), `extra` (an extra
        problem), `assessed` (part of an assessment, and so no practice), `progress` (in a progress
        assessment), `live` and `simulated`.
    students : tuple of Student
        By person: the id, name and class.
    reading : Reading or None
        How the file or frame was read, and what was left out.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> frame = pd.DataFrame({"student": ["a", "a"], "item": ["add", "add"], "score": [0.5, 1]})
    >>> responses = kst.read_responses(frame)
    >>> responses.answer.tolist(), responses.first_attempts().score.tolist()
    ([0, 1], [0.5])
    """

    people: tuple[str, ...]
    items: tuple[str, ...]
    person: Ints
    item: Ints
    answer: Codes
    ordered: bool = False
    questions: tuple[str, ...] = ()
    question: Ints | None = None
    occasions: tuple[str, ...] = ()
    occasion: Ints | None = None
    time: Floats | None = None
    score: Floats | None = None
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    students: tuple[Student, ...] = ()
    reading: Reading | None = None

    def __post_init__(self) -> None:
        if len(self.students) != len(self.people):
            object.__setattr__(self, "students", tuple(map(Student, self.people)))

    @classmethod
    def from_codes(cls, people: Sequence[str], items: Sequence[str], codes: Codes) -> Self:
        """From `codes`, a matrix by `people` and `items`, which may hold NOT_ASKED."""
        person, item = np.nonzero(codes != NOT_ASKED)
        return cls(tuple(people), Domain(items).items, person, item, codes[person, item])

    def __len__(self) -> int:
        return len(self.people)

    def __repr__(self) -> str:
        return f"<{len(self.answer):,} answers of {len(self):,} people to {len(self.items)} items>"

    def _repr_html_(self) -> str:
        """For a notebook: the size, and the first answers."""
        first = self.where(slice(10)).to_frame().dropna(axis=1, how="all")
        return f"<p>{escape(repr(self)[1:-1])}</p>{first.to_html(index=False)}"

    @property
    def correct(self) -> Bools:
        """By answer: whether it is right."""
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
        """The answers that are `kept`, by flags or positions, with the same people and items."""
        arrays = {
            name: own[kept] for name in _BY_ANSWER if (own := getattr(self, name)) is not None
        }
        details = {name: own[kept] for name, own in self.details.items()}
        return replace(self, **arrays, details=details)

    def flag(self, name: str) -> Bools:
        """By answer: the flag `name` among the `details`, or False where there is none."""
        return self.details.get(name, np.zeros(len(self.answer), np.bool_))

    def of_people(self, kept: Bools) -> Self:
        """The people who are `kept`, with all of their answers."""
        some = self.where(kept[self.person])
        people, students = tuple(compress(self.people, kept)), tuple(compress(self.students, kept))
        person = (np.cumsum(kept) - 1)[some.person]
        return replace(some, people=people, students=students, person=person)

    def batches(self, size: int) -> Iterator[tuple[slice, Self]]:
        """`size` people at a time, each time with the slice of the answers that are theirs."""
        starts = self.starts
        for first in range(0, len(self), size):
            own = slice(starts[first], starts[min(first + size, len(self))])
            some, who = self.where(own), slice(first, first + size)
            people, students = self.people[who], self.students[who]
            yield own, replace(some, people=people, students=students, person=some.person - first)

    def first_attempts(self) -> Self:
        """Each person's first answer to each item.

        Returns
        -------
        Responses

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> table = {"student": ["x", "x", "x"], "item": ["a", "a", "b"], "correct": [0, 1, 1]}
        >>> responses = kst.read_responses(pd.DataFrame(table))
        >>> responses.first_attempts().pairs(0)
        [('a', False), ('b', True)]
        """
        _, first = np.unique(self.person * len(self.items) + self.item, return_index=True)
        return self.where(np.sort(first))

    def by_question(self) -> Self:
        """The same answers with each question as an item, where the question is known."""
        if self.question is None:
            return self
        names = np.array([*self.questions, *self.items], object)
        own = np.where(self.question >= 0, self.question, len(self.questions) + self.item)
        used, own = np.unique(own, return_inverse=True)
        items = {name: position for position, name in enumerate(dict.fromkeys(names[used]))}
        item = np.array([items[name] for name in names[used]], np.int64)[own]
        return replace(self, items=tuple(items), item=item, questions=(), question=None)

    def on(self, items: Sequence[str]) -> Self:
        """The same answers by position in `items`. An answer to any other item is refused.

        A name that is not among `items` may differ from one in letter case and spaces, unless that
        leaves a doubt. Where `items` names the questions instead, the answers go by those.
        """
        positions = {name: position for position, name in enumerate(items)}
        if positions.keys().isdisjoint(self.items) and positions.keys() & set(self.questions):
            return self.by_question().on(items)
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
            for name, meant in alike(unknown, theirs, as_saved_again).items():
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
        """A row for each person and a column for each item.

        Returns
        -------
        DataFrame
            The first answer as 1 or 0, and NaN where there is none.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> table = {"student": ["x", "x", "x"], "item": ["a", "a", "b"], "correct": [0, 1, 1]}
        >>> responses = kst.read_responses(pd.DataFrame(table))
        >>> responses.wide().to_dict("index")
        {'x': {'a': 0.0, 'b': 1.0}}
        """
        import pandas as pd

        return pd.DataFrame(self.matrix(), list(self.people), list(self.items))

    def to_frame(self) -> "pd.DataFrame":
        """A long table with a row for each answer, which is taken wherever responses are.

        Returns
        -------
        DataFrame
            It always has `student`, `item`, `question`, `occasion`, `time`, `score` and `correct`,
            and further columns where there is something to put in them.

        Examples
        --------
        >>> import pandas as pd
        >>> import kst
        >>> table = {"student": ["x", "x", "x"], "item": ["a", "a", "b"], "correct": [0, 1, 1]}
        >>> responses = kst.read_responses(pd.DataFrame(table))
        >>> responses.to_frame().score.tolist()
        [0.0, 1.0, 1.0]
        """
        import pandas as pd

        def named(names: Sequence[str], positions: Ints | None) -> NDArray[Any] | None:
            return None if positions is None else np.array([*names, None], object)[positions]

        ids, names, cohorts = zip(*self.students, strict=True) if self.students else ((), (), ())
        seconds = np.full(len(self.answer), np.nan) if self.time is None else self.time
        columns: dict[str, Any] = {"student": named(ids, self.person)}
        for header, own in ("name", names), ("cohort", cohorts):
            columns |= {header: named(own, self.person)} if any(own) else {}
        columns |= {
            "item": named(self.items, self.item),
            "question": named(self.questions, self.question),
            "occasion": named(self.occasions, self.occasion),
            "time": pd.to_datetime(np.round(seconds * 1e6), unit="us", utc=True),
            "score": self.correct.astype(float) if self.score is None else self.score,
            "correct": self.correct.astype(int),
        }
        if (self.answer == UNKNOWN).any():
            columns["dont_know"] = self.answer == UNKNOWN
        if self.ordered and np.isnan(seconds).any():
            columns["order"] = np.arange(len(self.answer)) - self.starts[self.person] + 1
        return pd.DataFrame(columns | dict(self.details))


def is_right(score: Floats, credit: float) -> Bools:
    """Whether shares of full marks reach the pass mark, but for rounding."""
    return np.isfinite(score) & (score >= credit - 1e-9)
