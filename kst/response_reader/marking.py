"""From cells to marks. A mark is the share of full marks, or one of three special values."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np

from kst.bits import Floats
from kst.errors import KstError
from kst.reading import LeftOut
from kst.response_reader.columns import Columns, Marks
from kst.response_reader.lookups import for_questions
from kst.response_reader.options import Options, listed
from kst.tables.table import MISSING, Table, as_number, keyword

NO_MARK = np.nan  # not asked, or not marked yet
BLANK = -np.inf  # asked, and left unanswered
DONT_KNOW = np.inf

POINTS = r"\d+(?:[.,]\d+)?"
FRACTION = r"([\d.,-]+) / ([\d.,]+)"  # points and full marks in one cell

_DONT_KNOW_WORDS = {"idontknow", "dontknow", "idk", "dk"}
_SPELLINGS = {"true": "t", "false": "f", "yes": "y", "no": "n"}
_FIXES = (
    'If it means not asked, give it as `missing=`, or as `dont_know=` for "I don\'t know". For '
    "points, give `out_of=` or headers like 'Q1 /5', and for chosen answers a `key=`. Name a "
    "column of ids with `student=`, and leave any other out with `ignore=`."
)


class Marker:
    """What cells mean, given the user's codes and a layout's own words."""

    def __init__(self, options: Options, words: Mapping[str, float] | None = None) -> None:
        self._codes = dict.fromkeys(map(_choice, listed(options.missing)), NO_MARK)
        self._codes |= dict.fromkeys(map(_choice, listed(options.dont_know)), DONT_KNOW)
        self._words = words or {}
        self.points = cache(self._points)

    def special(self, cell: str) -> float | None:
        if self._codes and _choice(cell) in self._codes:
            return self._codes[_choice(cell)]
        if cell.casefold() in MISSING:
            return NO_MARK
        return DONT_KNOW if keyword(cell) in _DONT_KNOW_WORDS else None

    def _points(self, cell: str) -> float | None:
        for pattern, value in self._words.items():
            if re.fullmatch(pattern, cell, re.IGNORECASE):
                return value
        if (special := self.special(cell)) is not None:
            return special
        if cell.endswith("%") and (percent := as_number(cell[:-1].strip())) is not None:
            return percent / 100
        return as_number(re.sub(f"^{FRACTION}$", r"\1", cell))

    def is_mark(self, cell: str) -> bool:
        """Whether a cell is right, wrong or special. Partial credit could be any other number."""
        return (value := self.points(cell)) is not None and (
            value in (0, 1) or not np.isfinite(value)
        )

    def holds_marks(self, table: Table, column: int) -> bool:
        return all(map(self.is_mark, table.values(column)))

    def against_key(self, right: str, cell: str) -> float:
        if not right or _choice(cell) == _choice(right):
            return 1.0 if right else NO_MARK
        return 0.0 if (value := self.special(cell)) is None else value


def _choice(cell: str) -> str | float:
    """One spelling for an answer: `b`, `B` and `(B)` are the same, as are `2` and `2.0`."""
    word = re.sub(r"^\(?(\w)[).]$", r"\1", cell.casefold())
    number = None if word.isalpha() else as_number(word)
    return _SPELLINGS.get(word, word) if number is None else number


def mark_table(columns: Columns, options: Options) -> Floats:
    """[row, column of marks]. Questions that carry no marks are left out first."""
    table, roles, marker = columns.table, columns.roles, Marker(options, columns.words)
    if columns.is_long:
        own = "item", "place", "given", "out_of", "manual", "key"
        columns.marks[0].beside |= {role: roles[role][0] for role in own if roles[role]}
    if columns.key and columns.is_export:
        raise KstError("The questions are already marked with points, so they take no key.")
    if columns.key or roles["key"]:
        marks = _against_key(columns, marker)
    elif roles["unmarked"]:
        raise KstError(
            "The cells are what students answered, not marks, as the column "
            f"{table.header[roles['unmarked'][0]]!r} suggests. Give the right answers with `key=`"
            + (", or name it with `correct=` if it does hold marks." if columns.is_long else ".")
        )
    else:
        for question in list(columns.marks):
            if question.out_of is None and not isinstance(options.out_of, str):
                question.out_of = options.out_of
            if question.item and not _full_marks(table, question).any():
                columns.marks.remove(question)
                columns.left_out.append(LeftOut("question", question.item, "it carries no marks"))
        if not columns.marks:
            raise KstError(f"This is {columns.layout}, but none of its questions carries marks.")
        marks = np.column_stack([_shares(columns, own, marker) for own in columns.marks])
    if options.empty == "wrong" and not columns.is_export:
        is_empty = table.cells[:, [own.column for own in columns.marks]] == 0
        if not columns.is_long:  # an empty row or column was never given
            is_empty &= ~is_empty.all(axis=1, keepdims=True) & ~is_empty.all(axis=0)
        marks[is_empty] = BLANK
    return marks


def _shares(columns: Columns, marks: Marks, marker: Marker) -> Floats:
    """By row: the marks of one column."""
    table, beside = columns.table, marks.beside
    points = _points(table, marks.column, marker)
    if "manual" in beside:
        manual = _points(table, beside["manual"], marker)
        points = np.where(np.isnan(manual), points, manual)
    most = _full_marks(table, marks)
    is_counted = np.isfinite(points)
    for row in np.flatnonzero(is_counted & np.isnan(most)):
        raise table.error(row, marks.beside["out_of"], "Expected the full marks, as a number.")
    if columns.is_export:  # penalties and bonuses
        points = np.where(is_counted, points.clip(0, most), points)
    for row in np.flatnonzero(is_counted & ((points < 0) | (points > most))):
        problem = f"{table.column(marks.column)[row]!r} is not a mark from 0 to {most[row]:g}."
        raise table.error(row, marks.column, f"{problem} {_FIXES}")
    found = np.divide(points, most, out=points.copy(), where=is_counted & (most > 0))
    if columns.is_export and "given" in beside:
        is_empty = table.each(beside["given"], lambda cell: cell in ("", "<Unanswered>"))
        found[is_empty & (found == 0)] = BLANK
    return np.where(most > 0, found, NO_MARK)


def _full_marks(table: Table, marks: Marks) -> Floats:
    """By row: from a column, the header or the cell itself, and otherwise 1."""
    if "out_of" in marks.beside:
        return table.each(marks.beside["out_of"], as_number, float)
    if marks.out_of is not None:
        return np.full(len(table.numbers), marks.out_of)

    def stated(cell: str) -> float | None:
        return as_number(match[2]) if (match := re.fullmatch(FRACTION, cell)) else 1

    return table.each(marks.column, stated, float)


def _points(table: Table, column: int, marker: Marker) -> Floats:
    texts, position = table.distinct([column])
    points = list(map(marker.points, texts))
    if None in points:
        odd = points.index(None)
        row = int(np.argmax(position == odd))
        raise table.error(row, column, f"{texts[odd]!r} is not a mark. {_FIXES}")
    return np.array(points, float)[position]


def _against_key(columns: Columns, marker: Marker) -> Floats:
    table, questions = columns.table, columns.marks
    if not columns.is_long:
        key = for_questions(columns.key, [own.item or "" for own in questions], "The key")
        rights = [[right] * len(table.numbers) for right in key]
    elif columns.key:
        names, name = table.distinct(columns.roles["question"] or columns.roles["item"])
        key = for_questions(columns.key, names, "The key")
        rights = [np.array(key, object)[name].tolist()]
    else:
        rights = [key := table.column(questions[0].beside["key"])]
    # Marks held against a key would all be wrong.
    cells = {cell for own in questions for cell in table.values(own.column)}
    answers = {_choice(cell) for cell in cells if marker.special(cell) is None}
    choices = set(map(_choice, set(key)))
    is_marked = all(isinstance(answer, float) and 0 <= answer <= 1 for answer in answers)
    if answers and (not answers & choices or (is_marked and not choices <= {0, 1})):
        raise KstError(
            f"The answers are not of the same kind as the key's, such as {key[0]!r}. If the "
            "table is already marked with 1 and 0, leave the key out."
        )
    mark = cache(marker.against_key)
    own = zip(rights, (table.column(question.column) for question in questions), strict=True)
    return np.column_stack([np.fromiter(map(mark, *pair), float) for pair in own])
