"""The columns of a plain table with a row for each answer."""

import re
from collections.abc import Sequence

import numpy as np

from kst.errors import KstError, quoted
from kst.response_reader import words
from kst.response_reader.columns import NOT_NEEDED, TOTALS, Columns, Marks
from kst.response_reader.marking import Marker
from kst.response_reader.students import find_students, refuse_likely_namesakes
from kst.tables.table import MISSING, Table, as_number, keyword

# What `Responses.to_frame` and `kst export` say of each answer.
FLAGS = "dont_know", "blank", "extra", "assessed", "progress", "live", "simulated"

_DATE = re.compile(r"\d[/.-]\d\d?[/.-]\d|\d{4}")
_LABEL = re.compile(r"[^\W\d][^\d:]*\d?")  # "pre" or "T1"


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
    roles["attempt"] = _called(columns, words.ATTEMPT)[:1]
    is_numbered = any(keyword(table.header[column]) == "orderid" for column in roles["order"])
    if is_numbered and roles["item"] and roles["question"]:  # a row for each of an answer's skills
        roles["same_answer"] = roles["order"] + roles["question"] + roles["occasion"]
    for flag in (*FLAGS, "ordered"):
        roles[flag] = [c for c in _called(columns, [keyword(flag)]) if marker.holds_marks(table, c)]
    refuse_likely_namesakes(columns, _called(columns, words.PERHAPS_COHORT))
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
        return [c for c in _called(columns, names) if c in usable and _may_order(table, c)]

    for column in [] if roles["occasion"] else called(["time"]):
        if all(_LABEL.fullmatch(cell) for cell in table.values(column) if cell):
            roles["occasion"] = called(words.OCCASION)[:1] or [column]
    if not roles["time"]:
        roles["time"] = called(words.CLOCK)[:1]
        if roles["time"] and keyword(table.header[roles["time"][0]]) == "date":
            roles["time"] += [c for c in called(["time"]) if ":" in table.values(c)[-1]]
    roles["order"] = roles["order"] or called(words.COUNTER)[:1]
    others = [] if roles["time"] else words.UNTIMED_OCCASION
    roles["occasion"] = roles["occasion"] or called(words.OCCASION + others)[:1]


def _may_order(table: Table, column: int) -> bool:
    cells, word = table.values(column), keyword(table.header[column])
    if word not in words.ALSO_OTHERWISE:
        return any(cell.casefold() not in MISSING for cell in cells)
    if word in words.COUNTER:
        return any(cell[:1].isdigit() for cell in cells)
    return any(map(_DATE.search, cells))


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
    if roles["question"]:
        return
    roles["question"] = _called(columns, fine)[:1]
    steps = [c for c in _called(columns, ["step"]) if not _may_order(columns.table, c)]
    steps += _called(columns, ["stepname"])
    if steps and keyword(columns.table.header[roles["item"][0]]) in words.QUESTION:
        roles["question"] = roles.pop("item")  # a problem's steps are no repeats of it
    roles["question"] += steps[:1]


def _find_marks(columns: Columns, marker: Marker) -> None:
    table, roles = columns.table, columns.roles
    typed, stated = _called(columns, words.TYPED)[:1], roles.pop("correct", [])
    verdicts, scores = _called(columns, words.VERDICT), _called(columns, words.SCORE)
    roles["out_of"] = roles["out_of"] or _full_marks(columns)[:1]
    if not stated and columns.key:
        stated = typed
    if not (found := stated or verdicts + scores or typed):
        raise unknown_layout(columns, "No column is known to hold the marks.")
    if found is typed and not stated:
        roles["key"] = _called(columns, words.KEY)[:1]
        if not roles["key"] and any(map(_may_be_typed, table.values(typed[0]))):
            roles["unmarked"] = typed
    roles["given"] = typed if found != typed or columns.key or roles["key"] else []
    columns.marks = [Marks(found[0])]
    first = table.each(found[0], marker.points, float)
    for other in found[1:]:
        own = table.each(other, marker.points, float)
        known = own[np.isfinite(own)]
        if not roles["out_of"] and ((known < 0) | (known > 1)).any():
            continue  # a total, or points on an unknown scale
        is_at_odds = (first == 1) & (own == 0)
        if not roles["out_of"]:
            is_at_odds |= (first == 0) & (own == 1)
        if is_at_odds.any():
            both = quoted(table.header[column] for column in (found[0], other))
            raise KstError(f"The columns {both} disagree. Say with `correct=` which has the marks.")
        if found[0] in verdicts and other in scores and len(known):
            columns.marks, roles["verdict"] = [Marks(other)], found[:1]
    if not roles["out_of"] and columns.marks[0].column in scores:
        roles["out_of"] = _weights(columns, marker)
    if columns.marks[0].column in verdicts:
        del roles["out_of"][:]  # a verdict is 0 or 1, whatever the question was worth


def _full_marks(columns: Columns) -> list[int]:
    """A total is the full marks if it goes with the question, and not with the student."""
    table, question = columns.table, (columns.roles["question"] or columns.roles["item"])[0]
    return _called(columns, words.OUT_OF) + [
        column
        for column in _called(columns, ["total", "totalpoints", "totalmarks"])
        if table.count(column) > 1
        and table.count(question, column) == table.count(question) < len(table.numbers)
    ]


def _weights(columns: Columns, marker: Marker) -> list[int]:
    """A question's weight is its full marks if the scores are points, and not if shares."""
    table, question = columns.table, (columns.roles["question"] or columns.roles["item"])[0]
    for column in _called(columns, words.WEIGHT):
        points = table.each(columns.marks[0].column, marker.points, float)
        points[~np.isfinite(points)] = 0
        most = table.each(column, as_number, float)
        fits = table.count(question, column) == table.count(question) and (points <= most).all()
        if fits and (points > 1).any():
            return [column]
        if fits and (most != 1).any():
            raise KstError(
                f"Does the column {table.header[column]!r} hold the full marks? Name it with "
                "`out_of=` if it does, and otherwise with `ignore=`."
            )
    return []


def _may_be_typed(cell: str) -> bool:
    """Whether a cell that reads as a mark is also a usual answer, as "True" is."""
    is_verdict = cell.casefold() in ("right", "wrong", "correct", "incorrect")
    return cell.isalpha() and as_number(cell) in (0, 1) and not is_verdict
