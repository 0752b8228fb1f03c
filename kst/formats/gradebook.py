"""What a gradebook has around its answers: ids, totals, remarks and rows of averages."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from kst.bits import Floats
from kst.errors import quoted, warn
from kst.formats.columns import MISSING, ORDER, STUDENT, AnswerReader, all_differ
from kst.formats.table import Table, as_number, keyword

_NAME_PARTS = ["firstname", "givenname", "forename"], ["lastname", "surname", "familyname"]
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "description"}

GROUPING = {"attempt", "group", "section", "class", "treatment", "condition", "gender", "sex"}
# A topic may be named like any of these, and then its column holds nothing but answers.
_BESIDE = {*STUDENT, *ORDER, *GROUPING, *_REMARKS, *_NAME_PARTS[0], *_NAME_PARTS[1]}
_BESIDE |= {"total", "totalscore", "score", "grade", "sum", "average", "mean", "points"}
_BESIDE |= {"percent", "percentage", "track", "age", "school", "teacher", "cohort", "nr", "no"}

_SUMMARIES = {"average", "averages", "mean", "median", "total", "totals", "sum", "pointspossible"}
_SUMMARIES |= {"overallaverage", "groupaverage", "classaverage", "percentcorrect"}


def id_columns(reader: AnswerReader, student: str | None) -> list[int]:
    """The column of a wide table's ids, or the two of first and last names, or none."""
    table = reader.table
    if student:
        return [table.named(student)]
    parts = name_columns(table)
    for name in STUDENT[:-1] if parts else STUDENT:
        if (column := table.find([name])) is not None and reader.holds_names(column):
            return [column]
    if parts:
        return parts
    if _is_unnamed(table.header[0]):
        return [0]
    # With few rows, a mistyped answer could make an item's cells all differ.
    cells = table.column(0)
    is_text = all(as_number(cell) is None and cell.casefold() not in MISSING for cell in cells)
    is_sure = is_text or len(cells) > 4 or keyword(table.header[0]) in ("nr", "no", "")
    return [0] if is_sure and all_differ(table, 0) and not reader.holds_answers(0) else []


def _is_unnamed(header: str) -> bool:
    """As R and pandas leave the column of row labels. A header such as "+" is a name."""
    return not header or keyword(header) == "unnamed0"


def name_columns(table: Table) -> list[int]:
    return [column for part in _NAME_PARTS if (column := table.find(part)) is not None]


def ids_in(table: Table, columns: Sequence[int]) -> list[str]:
    return [" ".join(parts).strip() for parts in zip(*map(table.column, columns), strict=True)]


def is_beside_items(reader: AnswerReader, column: int) -> bool:
    """Whether a column is a name, a total or the like, by its header and its cells."""
    table = reader.table
    if column == 0 and _is_unnamed(table.header[0]):
        return True
    word = keyword(table.header[column])
    if word not in _BESIDE and table.header[column] not in ("%", "#"):
        return False
    codes = [(reader.code(cell), n) for cell, n in Counter(table.column(column)).items() if cell]
    filled, odd = sum(n for _, n in codes), sum(n for code, n in codes if code is None)
    if word in _REMARKS and not filled:
        return True
    return odd > (0 if word in GROUPING else filled // 10)  # fewer are slips among answers


def remark_columns(reader: AnswerReader, columns: Sequence[int]) -> list[int]:
    """Columns of words, under any header. If half are so, they are answers that want a key."""

    def holds_remarks(column: int) -> bool:
        cells = set(reader.table.column(column))
        # Beside a "yes" or a "no", an odd word is a slip to be named.
        return _lacks_numbers(cells) and any(len(c) > 3 and reader.code(c) is None for c in cells)

    found = list(filter(holds_remarks, columns))
    return found if 2 * len(found) < len(columns) else []


def without_remarks(table: Table) -> Table:
    """A table of 0 and 1 without its columns of notes."""
    remarks = [
        column
        for column, name in enumerate(table.header)
        if column and keyword(name) in _REMARKS and _lacks_numbers(table.column(column))
    ]
    if not remarks:
        return table
    warn(f"These columns were left out: {quoted(table.header[column] for column in remarks)}.")
    kept = [column for column in range(len(table.header)) if column not in remarks]
    rows = [tuple(row[column] for column in kept) for row in table.rows]
    return Table([table.header[column] for column in kept], rows, table.numbers)


def _lacks_numbers(cells: Iterable[str]) -> bool:
    return all(as_number(cell) is None for cell in set(cells))


def names_summary(label: str) -> bool:
    return keyword(label) in _SUMMARIES


def ends_in_means(marks: Floats) -> bool:
    """Whether the last row, whatever it is called, holds the rounded means of the others."""
    if len(marks) < 3 or not ((marks[-1] > 0) & (marks[-1] < 1)).any():
        return False
    others, last = marks[:-1], marks[-1]
    is_mean = np.ma.allclose(last, np.ma.masked_invalid(others).mean(axis=0), rtol=0, atol=0.0051)
    return bool(is_mean) and not (others == last).all(axis=1).any()
