"""The columns of a plain table with a row for each answer."""

from collections.abc import Sequence

import numpy as np

from kst.errors import KstError, quoted
from kst.response_reader import words
from kst.response_reader.columns import NOT_NEEDED, TOTALS, Columns, Marks
from kst.response_reader.marking import Marker
from kst.response_reader.students import find_students
from kst.tables.table import as_number, keyword

# What `Responses.to_frame` and `kst export` say of each answer.
FLAGS = "dont_know", "blank", "extra", "progress", "live", "simulated"


def is_long(columns: Columns, marker: Marker) -> bool:
    """Or else it is wide, perhaps with items that happen to be called "topic" and "result"."""
    if columns.is_long or columns.roles["correct"]:
        return True
    table, items = columns.table, _called(columns, words.ITEM)
    if not items or not _called(columns, words.MARK):
        return False
    ids = columns.roles["student"] or _called(columns, words.STUDENT)
    has_repeats = bool(ids) and len(table.values(ids[0])) < len(table.numbers)
    return has_repeats or not marker.holds_marks(table, items[0])


def find_long_columns(columns: Columns, marker: Marker) -> None:
    table, roles = columns.table, columns.roles
    columns.layout = columns.layout or "a long table"
    _find_items(columns)
    _find_marks(columns, marker)
    find_students(columns, columns.free())
    if not columns.has_students:
        raise unknown_layout(columns, "No column is known to hold the students.")
    find_order(columns, columns.free())
    roles["attempt"] = _called(columns, ["attempt"])
    for flag in (*FLAGS, "ordered"):
        roles[flag] = [c for c in _called(columns, [keyword(flag)]) if marker.holds_marks(table, c)]
    columns.leave_columns(columns.free(), NOT_NEEDED)
    # With an item, it is a student called Sum or a topic called "average".
    is_total = table.cells[:, columns.item_columns[0]] == 0
    for row in np.flatnonzero(is_total):
        is_total[row] = keyword(next(filter(None, table.texts[table.cells[row]]))) in words.SUMMARY
    columns.drop_rows(is_total, TOTALS)


def find_order(columns: Columns, usable: Sequence[int]) -> None:
    """Give the roles of time, order and occasion."""
    table, roles = columns.table, columns.roles

    def called(names: list[str]) -> list[int]:
        return [c for c in _called(columns, names) if c in usable and table.cells[:, c].any()]

    if not roles["time"]:
        roles["time"] = called(words.CLOCK)[:1]
        if roles["time"] and keyword(table.header[roles["time"][0]]) == "date":
            roles["time"] += [c for c in called(["time"]) if ":" in table.values(c)[-1]]
    roles["order"] = roles["order"] or called(words.COUNTER)[:1]
    others = [] if roles["time"] else words.UNTIMED_OCCASION
    roles["occasion"] = roles["occasion"] or called(words.OCCASION + others)[:1]


def unknown_layout(columns: Columns, problem: str) -> KstError:
    return KstError(
        f"{problem} The columns are {quoted(filter(None, columns.table.header), 30)}. In a table "
        "with a row for each answer, name them with `student=`, `item=` and `correct=`, and "
        "perhaps `question=` and `time=`. A column for each item needs marks from 0 to 1, or a "
        "`key=`; leave other columns out with `ignore=`."
    )


def _called(columns: Columns, names: Sequence[str]) -> list[int]:
    free = set(columns.free())
    return [c for name in names if (c := columns.table.find([name])) in free and c is not None]


def _find_items(columns: Columns) -> None:
    """Beside a column of items, topics or skills, the finer one is that of the questions."""
    roles, fine = columns.roles, ["itemid", "itemname", *words.QUESTION]
    roles["item"] = roles["item"] or _called(columns, ["item", *words.SKILL, *fine])[:1]
    if not columns.is_long:
        raise unknown_layout(columns, "No column is known to hold the items.")
    roles["question"] = roles["question"] or _called(columns, fine)[:1]


def _find_marks(columns: Columns, marker: Marker) -> None:
    table, roles = columns.table, columns.roles
    typed, stated = _called(columns, words.TYPED)[:1], roles.pop("correct", [])
    verdicts, scores = _called(columns, words.VERDICT), _called(columns, words.SCORE)
    roles["out_of"] = roles["out_of"] or _called(columns, words.OUT_OF)[:1]
    if not stated and columns.key:
        stated = typed
    if not (found := stated or verdicts + scores or typed):
        raise unknown_layout(columns, "No column is known to hold the marks.")
    if found is typed and not stated:
        roles["key"] = _called(columns, words.KEY)[:1]
        if not roles["key"] and any(
            c.isalpha() and as_number(c) in (0, 1) for c in _plain(columns, typed[0])
        ):
            roles["unmarked"] = typed
    roles["given"] = typed if found != typed or columns.key or roles["key"] else []
    columns.marks = [Marks(found[0])]
    points = [table.each(column, marker.points, float) for column in found]
    for other, own in zip(found[1:], points[1:], strict=True):
        is_share = roles["out_of"] or not (np.isfinite(own) & ((own < 0) | (own > 1))).any()
        if (
            is_share
            and (
                (points[0] == 1) & (own == 0)
                | (points[0] == 0) & (own == 1) & (not roles["out_of"])
            ).any()
        ):
            both = quoted(table.header[column] for column in (found[0], other))
            raise KstError(f"The columns {both} disagree. Say with `correct=` which has the marks.")
        if is_share and found[0] in verdicts and other in scores and np.isfinite(own).any():
            columns.marks, roles["verdict"] = [Marks(other)], found[:1]
    if columns.marks[0].column in verdicts:
        del roles["out_of"][:]  # a verdict is 0 or 1, whatever the question was worth


def _plain(columns: Columns, column: int) -> set[str]:
    """The cells, but for words that nobody would type as an answer."""
    cells = set(map(str.casefold, columns.table.values(column)))
    return cells - {"right", "wrong", "correct", "incorrect"}
