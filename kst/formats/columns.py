"""What a table of responses calls its columns, and what their cells mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from kst.answers import NOT_ASKED, RIGHT, UNKNOWN, WRONG
from kst.bits import Ints
from kst.errors import quoted, warn
from kst.formats.table import Table, as_number, keyword
from kst.responses import Codes


def _with_ids(*words: str) -> list[str]:
    return [word + ending for word in words for ending in ("", "id", "name")]


# In each list, the first name that occurs is the one used.
STUDENT = [
    *_with_ids("student", "anonstudent", "user", "person", "learner", "pupil"),
    *_with_ids("participant", "respondent", "examinee"),
    *["subjectid", "id", "uid", "name", "fullname", "email", "emailaddress"],
    "subject",  # last, since in a school it is mathematics
]
ITEM = _with_ids("item", "question", "problem", "exercise", "exer", "topic", "skill", "kc")
CORRECT = ["correct", "iscorrect", "right", "resp", "score", "outcome", "result"]
CORRECT += ["response", "answer"]
COUNTER = ["order", "orderid", "trial", "position", "step"]
CLOCK = ["timestamp", "datetime", "date", "time"]
ORDER = COUNTER + CLOCK

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "."}
_DONT_KNOW = {"idontknow", "dontknow", "idk", "dk"}

_ROUNDED = re.compile(r"\d([.,]\d{1,5})?E\+\d\d")  # as Excel saves a number of 12 digits or more
_MOST_NOTES = 5


class AnswerReader:
    def __init__(self, table: Table, dont_know: str | int | None) -> None:
        self.table = table
        self.dont_know = None if dont_know is None else str(dont_know)

    def code(self, cell: str) -> int | None:
        value, special = as_number(cell), self.dont_know
        if special and (cell == special or (value is not None and value == as_number(special))):
            return UNKNOWN
        if cell.casefold() in MISSING:
            return NOT_ASKED
        if keyword(cell) in _DONT_KNOW:
            return UNKNOWN
        return RIGHT if value == 1 else WRONG if value == 0 else None

    def holds_answers(self, column: int) -> bool:
        return None not in map(self.code, set(self.table.column(column)))

    def holds_names(self, column: int) -> bool:
        """Whether a column is of names or ids, not of answers to an item that is called so."""
        are_ids = all_differ(self.table, column) and "" not in self.table.column(column)
        return are_ids or not self.holds_answers(column)

    def codes(self, column: int) -> Codes:
        cells = self.table.column(column)
        codes = {cell: self.code(cell) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, code in codes.items() if code is None):
            fix = (
                "Round partial credit to 0 or 1"
                if 0 < (as_number(cell) or 0) < 1
                else 'If it stands for "I don\'t know", say so with --dont-know; if the column '
                "holds ids, name it with --student; remove any other column"
            )
            problem = f"{cell!r} is not an answer: expected 1, 0 or an empty cell. {fix}."
            raise self.table.error(cells.index(cell), column, problem)
        return np.fromiter(map(codes.__getitem__, cells), np.int8, len(cells))


def all_differ(table: Table, column: int) -> bool:
    return len(set(table.column(column))) == len(table.rows)


def distinct_names(table: Table, column: int) -> tuple[tuple[str, ...], Ints]:
    """A column's names in order of appearance, and each row's position among them."""
    cells = table.column(column)
    positions = {name: position for position, name in enumerate(dict.fromkeys(cells))}
    if "" in positions:
        raise table.error(cells.index(""), column, "The cell is empty. Fill it, or remove the row.")
    for name in filter(_ROUNDED.fullmatch, positions):
        problem = "is a long id that a spreadsheet has rounded, so several may now be one."
        fix = "Use the file as it was before, or open that with this column as text."
        raise table.error(cells.index(name), column, f"{name!r} {problem} {fix}")
    return tuple(positions), np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))


def note_near_twins(names: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold()
        spellings[" ".join(plain.split()).rstrip(".")].append(name)
    for twins in [own for own in spellings.values() if len(own) > 1][:_MOST_NOTES]:
        warn(f"These are spelled almost alike, but count as different: {quoted(twins)}.")
