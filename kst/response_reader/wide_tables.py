"""The columns of a plain table with a column for each item, and a gradebook's other cells."""

import re

import numpy as np

from kst.bits import Floats
from kst.errors import KstError, quoted
from kst.response_reader import words
from kst.response_reader.columns import TOTALS, Columns, Marks
from kst.response_reader.long_tables import find_order, unknown_layout
from kst.response_reader.lookups import matched
from kst.response_reader.marking import POINTS, Marker
from kst.response_reader.students import find_students, ids_of
from kst.structures.names import Domain
from kst.tables.table import MISSING, Table, as_number, keyword

_FULL_MARKS = re.compile(
    rf"(.+?)(?: /({POINTS})| out of ({POINTS})| ?[(\[] ?(?:/|out of |max\.? )({POINTS})[)\]]"
    rf"| ?[(\[]({POINTS}) ?(?:pts?|points?|marks?)\.?[)\]])",
    re.IGNORECASE,
)
_FULL_MARKS_OR_FRACTION = re.compile(rf"(.*[^\W\d].*?) ?/ ?({POINTS})")  # "Q1/5", or "Add 1/2"
_NUMBERED = re.compile(r"(\D*)\d.*")
_FLAG = re.compile(r"(?i:is|has|was)[_.]|(?:is|has|was)[A-Z]")
_NO_QUESTION = "it is not a question"


def find_wide_columns(columns: Columns, marker: Marker) -> None:
    table, roles = columns.table, columns.roles
    columns.layout = columns.layout or "a wide table"
    free = [column for column in columns.free() if column not in columns.kept]
    if len(table.header) == 1 and not marker.holds_marks(table, 0):
        raise KstError(
            f"There is only one column, {table.header[0][:60]!r}, and it holds no answers. Columns "
            "are separated by commas, semicolons or tabs, and a whole row must not stand in quotes."
        )
    odd = _unnumbered(table, free)
    beside = [c for c in free if _is_beside_items(table, c, marker, c in odd)]
    find_students(columns, beside)
    if not columns.has_students and 0 in columns.free() and _has_labels(table, marker):
        roles["student"] = [0]
    find_order(columns, beside)
    attempts = [c for c in beside if keyword(table.header[c]) in words.ATTEMPT]
    roles["occasion"] = roles["occasion"] or attempts
    columns.leave_columns([c for c in columns.free() if c in beside], _NO_QUESTION)
    columns.leave_columns(_typed_beside_marks(table, columns.free()), "it holds what was typed")
    key, most = (_labelled_row(columns, *own) for own in _SPECIAL_ROWS)
    columns.key = columns.key or {table.header[c]: key[c] for c in columns.free() if c in key}
    if columns.key:
        _leave_unkeyed(columns)
    elif not roles["unmarked"]:
        _leave_remarks(columns, marker)
    columns.marks = [_marks(columns.table, column, most) for column in columns.free()]
    if not columns.marks:
        raise KstError("No column holds answers to an item.")
    items = [marks.item or "" for marks in columns.marks]
    if len(items) > len(set(items)) and all(map(marker.is_mark, items)):
        raise KstError("The first row must name the items.")
    Domain(items)
    _drop_summaries(columns, marker)
    if columns.key:
        return
    _leave_sum(columns, marker)
    plain = [marks.column for marks in columns.marks if marks.out_of is None]
    if doubtful := [table.header[c] for c in plain if c in odd and table.cells[:, c].any()]:
        raise KstError(
            f"The items are numbered, but not {quoted(doubtful)}. Name each such column with "
            "`keep=` if it is an item, and with `ignore=` if it is not."
        )
    totals = [c for c in beside if keyword(table.header[c]) in words.TOTAL]
    _refuse_likely_covariates(columns, marker, beside, totals)
    _check_total(columns, marker, totals)


def _refuse_likely_covariates(
    columns: Columns, marker: Marker, beside: list[int], totals: list[int]
) -> None:
    """Columns that are named as flags, lie beyond a known covariate, or are not in the total."""
    table, own = columns.table, np.array([marks.column for marks in columns.marks])
    is_doubtful = np.array([bool(_FLAG.match(table.header[column])) for column in own])
    is_doubtful &= 2 * is_doubtful.sum() < len(own)
    for column in beside:
        if keyword(table.header[column]) in (*words.COVARIATE, "age", "school", "teacher"):
            is_doubtful |= min(own < column, own > column, key=np.count_nonzero)
    for total in totals[:1] if len(table.numbers) > 3 else ():
        points = np.nan_to_num(_points(columns, marker))
        beyond = points.sum(axis=1) - table.each(total, marker.points, float)
        is_doubtful |= (points == beyond[:, None]).all(axis=0) & beyond.any()
    names = [
        table.header[marks.column]
        for marks, doubt in zip(columns.marks, is_doubtful, strict=True)
        if doubt and marks.out_of is None and marks.column not in columns.kept
    ]
    if names := [name for name in names if not _NUMBERED.fullmatch(name)]:
        raise KstError(
            f"{quoted(names)} may describe the students. Name each such column with `keep=` if it "
            "is an item, and with `ignore=` if it is not."
        )


def _leave_unkeyed(columns: Columns) -> None:
    header, free = columns.table.header, columns.free()
    if in_key := matched([header[column] for column in free], columns.key, numbers=True):
        columns.leave_columns([c for c in free if header[c] not in in_key], "the key lacks it")


def _typed_beside_marks(table: Table, columns: list[int]) -> list[int]:
    """Such as "Q1 answer" or "Q1", where there is also "Q1 score"."""
    typed = re.compile(f"(.+?)(?:{'|'.join(words.TYPED)})?")
    marked = re.compile(f"(.+?)(?:{'|'.join(words.VERDICT + words.SCORE)})")
    names = {column: keyword(table.header[column]) for column in columns}
    questions = {match[1] for name in names.values() if (match := marked.fullmatch(name))}
    found = [c for c, name in names.items() if (m := typed.fullmatch(name)) and m[1] in questions]
    return [c for c in found if names[c] not in questions or {*table.values(c)} - {"", "0", "1"}]


def _unnumbered(table: Table, columns: list[int]) -> set[int]:
    """The few columns without a number beside items such as Q1, Q2 and Q3."""
    stems = {c: m[1] for c in columns if (m := _NUMBERED.fullmatch(table.header[c]))}
    is_series = len(stems) > 2 and len({keyword(stem) for stem in stems.values()}) == 1
    others = set(columns) - stems.keys()
    return others if is_series and len(others) <= len(stems) + 3 else set()


def _is_beside_items(table: Table, column: int, marker: Marker, is_odd: bool) -> bool:
    """Whether a column is a name, a total or the like, by its header and its cells."""
    header = table.header[column]
    word = keyword(match[1] if (match := _FULL_MARKS.fullmatch(header)) else header)
    if word in words.COVARIATE or header.startswith("cov_") or (not column and _is_unnamed(header)):
        return True
    if word not in words.BESIDE_ITEMS and header not in ("%", "#"):
        return False
    cells = list(filter(None, table.column(column)))
    if is_odd or match or (word in words.REMARKS and not cells):
        return is_odd or not match or word in words.TOTAL
    if word in (*words.COHORT, *words.ATTEMPT):
        return "0" not in cells or not marker.holds_marks(table, column)
    if word in words.ID and word not in words.LOGIN:
        return True
    is_one_person = word in (*words.PERSON, *words.BARE_ID) and len(set(cells)) == 1
    if is_one_person or (word in words.STUDENT and len(set(cells)) == len(table.numbers)):
        return True
    return len(cells) - sum(map(marker.is_mark, cells)) > len(cells) // 10  # fewer are slips


def _is_unnamed(header: str) -> bool:
    """As R and pandas leave the column of row labels. A header such as "+" is a name."""
    return not header or keyword(header) == "unnamed0"


def _has_labels(table: Table, marker: Marker) -> bool:
    """Whether the first column holds ids under a header that is not known."""
    cells = table.values(0)
    # With few rows, a mistyped answer could make an item's cells all differ.
    is_text = all(as_number(cell) is None and cell.casefold() not in MISSING for cell in cells)
    is_sure = is_text or len(cells) > 4 or keyword(table.header[0]) in ("nr", "no", "")
    are_ids = is_sure and len(cells) == len(table.numbers) and not marker.holds_marks(table, 0)
    is_other = keyword(table.header[0]) in words.CLOCK or _FULL_MARKS.fullmatch(table.header[0])
    return _is_unnamed(table.header[0]) or (are_ids and not is_other)


_SPECIAL_ROWS = (words.KEY, "it is the answer key"), (words.OUT_OF, "it gives the full marks")


def _labelled_row(columns: Columns, labels: list[str], reason: str) -> dict[int, str]:
    """Take out a row that has one of the labels in place of a student. Max is a student."""
    ids, person = ids_of(columns, columns.table)
    rows = np.array([keyword(id) in labels and keyword(id) != "max" for id in ids])[person]
    cells = columns.table.only_rows(rows).rows[0] if rows.any() else ()
    columns.drop_rows(rows, reason)
    return {column: cell for column, cell in enumerate(cells) if cell}


def _leave_remarks(columns: Columns, marker: Marker) -> None:
    """Columns of words, under any header. If half are so, they are answers that want a key."""
    table, free = columns.table, columns.free()
    values = {column: table.values(column) for column in free if column not in columns.kept}
    ids, _ = ids_of(columns, table)
    names = [  # columns that may name each row's student or item
        column
        for column, own in values.items()
        if 2 * sum(map(marker.is_mark, own)) < len(own) and _marks(table, column, {}).out_of is None
        if any(ids) or len(own) < len(table.numbers)
    ]
    is_repeated = len(ids) < len(table.numbers) and not columns.roles["occasion"]
    if is_repeated and len(names) + any(ids) > 1:
        raise unknown_layout(columns, "This layout is not known.")
    remarks = [
        column
        for column, own in values.items()
        # Beside a "yes" or a "no", an odd word is a slip to be named.
        if all(as_number(cell) is None for cell in own)
        and any(len(cell) > 3 and marker.points(cell) is None for cell in own)
    ]
    columns.leave_columns(remarks if 2 * len(remarks) < len(free) else [], _NO_QUESTION)


def _marks(table: Table, column: int, most: dict[int, str]) -> Marks:
    header = table.header[column]
    match = _FULL_MARKS.fullmatch(header)
    if not match and any((as_number(cell) or 0) > 1 for cell in table.values(column)):
        match = _FULL_MARKS_OR_FRACTION.fullmatch(header)
    if match:
        return Marks(column, match[1], as_number(next(filter(None, match.groups()[1:]))))
    return Marks(column, header, as_number(most.get(column, "")))


def _points(columns: Columns, marker: Marker) -> Floats:
    """[row, column of marks], with 0 for "I don't know"."""
    each = [columns.table.each(marks.column, marker.points, float) for marks in columns.marks]
    points = np.column_stack(each)
    points[np.isinf(points)] = 0
    return points


def _leave_sum(columns: Columns, marker: Marker) -> None:
    """A column under any header whose points and full marks are those of all others together."""
    most = np.array([marks.out_of or 1 for marks in columns.marks])
    largest = int(most.argmax())
    if (
        len(most) < 3
        or 2 * most[largest] != most.sum()
        or columns.marks[largest].column in columns.kept
    ):
        return
    points = np.nan_to_num(_points(columns, marker))
    if len(points) > 2 and np.allclose(2 * points[:, largest], points.sum(axis=1)):
        columns.leave_columns([columns.marks.pop(largest).column], TOTALS)


def _drop_summaries(columns: Columns, marker: Marker) -> None:
    """Rows called "total" or the like, and a last row of the others' means or sums."""
    table, points = columns.table, _points(columns, marker)
    most = np.array([marks.out_of or 1 for marks in columns.marks])
    is_odd = np.count_nonzero((points > most) | (points % 1 > 0), axis=1) > 0
    ids, person = ids_of(columns, table)
    labels = [keyword(id) for id in ids]
    is_summary = np.isin(labels, list(words.SUMMARY))[person]
    is_summary &= is_odd | ~np.isin(labels, list(words.ALSO_NAMES))[person]
    is_summary |= (
        table.each(0, lambda cell: keyword(cell) in words.SUMMARY) & np.equal(ids, "")[person]
    )
    if len(rest := np.flatnonzero(~is_summary)) > 2 and is_odd[last := rest[-1]]:
        others, own = np.ma.masked_invalid(points[rest[:-1]]), points[last]
        is_mean = np.ma.allclose(own, others.mean(axis=0), rtol=0, atol=0.0051)
        is_sum = len(own) > 1 and (others.sum(axis=0) == own).all() and (own > most).any()
        is_summary[last] = is_sum or (is_mean and not (others == own).all(axis=1).any())
    columns.drop_rows(is_summary, TOTALS)


def _check_total(columns: Columns, marker: Marker, totals: list[int]) -> None:
    """Cells such as TRUE and FALSE that do not add up to the total are typed answers."""
    table = columns.table
    cells = (cell for marks in columns.marks for cell in table.values(marks.column) if cell)
    if not totals or not all(map(str.isalpha, cells)):
        return
    stated = table.each(totals[0], marker.points, float)
    known = np.isfinite(stated)
    stated, counted = stated[known], (_points(columns, marker)[known] == 1).sum(axis=1)
    # The total may be on any scale, so the two need only be in proportion.
    if not np.allclose(stated * counted.sum(), counted * stated.sum(), rtol=0.03):
        columns.roles["unmarked"] = totals[:1]
