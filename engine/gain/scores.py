"""One test's marks, a row for each student, and the rules that lead there from any layout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.gain.guessing import proportion
from kst.answers import UNKNOWN
from kst.bits import Floats, Ints
from kst.errors import KstError, TooLargeError
from kst.responses import Responses

MAX_CELLS = 50_000_000
PLAIN = "table"  # the layout of every table that is no known export

# A mark is the share of full marks, or one of these.
NOT_ASKED = np.nan  # says nothing of the student, so its pair is left out
BLANK = -np.inf  # asked, and not answered: wrong


@dataclass(frozen=True)
class Rules:
    """How marks become right and wrong, for both tests and every layout."""

    credit: float = 1.0  # the share of full marks that counts as right
    attempt: str = "first"  # or "last"
    empty: str = "not-asked"  # or "wrong": what an empty cell of a plain table means

    def __post_init__(self) -> None:
        proportion(self.credit, "The share of marks that counts as right", least=0.001)
        for name, allowed in (("attempt", ("first", "last")), ("empty", ("not-asked", "wrong"))):
            if (given := getattr(self, name)) not in allowed:
                raise KstError(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {given!r}.")


@dataclass(frozen=True)
class LeftOut:
    kind: str  # "student", "attempt", "row", "question" or "column"
    name: str
    reason: str


@dataclass
class Scores:
    students: list[str]
    questions: list[str]
    marks: Floats  # [student, question]
    layout: str
    left_out: list[LeftOut] = field(default_factory=list)
    groups: dict[str, str] = field(default_factory=dict)


@dataclass
class Attempts:
    """A table with a row for each attempt, as a layout's reader understands it."""

    layout: str
    ids: list[str]
    questions: list[str]
    marks: Floats  # [row, question]
    in_order: Callable[[list[int]], list[int]]  # puts one student's rows in order of time
    unused: Mapping[int, LeftOut]  # rows that are no finished attempt
    left_out: list[LeftOut]

    def scores(self, rules: Rules) -> Scores:
        """One whole attempt for each student. One without a single answer is none."""
        left_out, rows = list(self.left_out), dict[str, list[int]]()
        marks, is_plain = self.marks, self.layout == PLAIN
        if is_plain and rules.empty == "wrong":  # but an empty row or column was never given
            is_empty = np.isnan(marks)
            is_given = ~is_empty.all(axis=1, keepdims=True) & ~is_empty.all(axis=0)
            marks = np.where(is_empty & is_given, BLANK, marks)
        # "I don't know" throughout is an answer, while an export's row of blanks is a quiz that
        # was opened and closed.
        is_taken = (~np.isnan(marks) if is_plain else np.isfinite(marks)).sum(axis=1) > 0
        for row, student in enumerate(self.ids):
            if row in self.unused:
                left_out.append(self.unused[row])
            elif not is_taken[row]:
                left_out.append(LeftOut("attempt", student, "no question was answered"))
            else:
                rows.setdefault(student, []).append(row)
        for student, own in rows.items():
            if len(own) > 1:
                own[:] = self.in_order(own)[:: 1 if rules.attempt == "first" else -1]
                left_out += [_repeat(student, rules)] * (len(own) - 1)
        chosen = [own[0] for own in rows.values()]
        return Scores(list(rows), self.questions, marks[chosen], self.layout, left_out)


def _repeat(student: str, rules: Rules) -> LeftOut:
    return LeftOut("attempt", student, f"a repeat, and only the {rules.attempt} attempt counts")


def check_size(students: int, questions: int) -> None:
    if students * questions > MAX_CELLS:
        raise TooLargeError(f"Students times questions is above the limit of {MAX_CELLS:,}.")


def from_answers(
    names: tuple[Sequence[str], Sequence[str]],
    person: Ints,
    item: Ints,
    marks: Floats,
    rules: Rules,
) -> Scores:
    """From the students' and questions' names, and single answers in order of time."""
    students, questions = map(list, names)
    check_size(len(students), len(questions))
    asked = np.flatnonzero(~np.isnan(marks))[:: 1 if rules.attempt == "first" else -1]
    cells, first, repeats = np.unique(
        person[asked] * len(questions) + item[asked], return_index=True, return_counts=True
    )
    matrix = np.full((len(students), len(questions)), NOT_ASKED)
    matrix.flat[cells] = marks[asked[first]]
    chosen = Attempts(PLAIN, students, questions, matrix, list, {}, []).scores(rules)
    repeaters = np.unique(cells[repeats > 1] // len(questions))
    chosen.left_out += [_repeat(students[row], rules) for row in repeaters]
    return chosen


def from_responses(responses: Responses, rules: Rules) -> Scores:
    marks = np.where(responses.answer == UNKNOWN, BLANK, responses.correct)
    names = responses.people, responses.items
    return from_answers(names, responses.person, responses.item, marks, rules)
