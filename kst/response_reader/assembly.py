"""From a table whose columns have their roles to `Responses`. All layouts take this one way."""

from collections import defaultdict
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kst.answers import UNKNOWN
from kst.bits import Floats, Ints
from kst.errors import KstError, TooLargeError
from kst.reading import Reading
from kst.response_reader.columns import Columns
from kst.response_reader.long_tables import FLAGS
from kst.response_reader.marking import BLANK, DONT_KNOW, mark_table
from kst.response_reader.options import Options
from kst.response_reader.ordering import Order, order_rows
from kst.response_reader.students import clear_placeholders, identify, ids_of, refuse_shared_ids
from kst.responses import Codes, Responses, is_right
from kst.spelling import note_near_twins
from kst.structures.names import MAX_ITEMS
from kst.tables.table import MISSING, Row, as_number, keyword, numbered

_SEVERAL_ITEMS = "~~"  # between the skills of one question, as in DataShop


def assemble(columns: Columns, options: Options, source: str) -> Responses:
    """Rows are marked, named and ordered, and then each of their marks becomes an answer."""
    clear_placeholders(columns)
    refuse_shared_ids(columns)
    _drop_unnamed(columns)
    marks = _drop_unanswered(columns, mark_table(columns, options))
    people, students, person = identify(columns)
    items, item = _items(columns, person)
    if columns.roles["same_answer"]:
        items, item, first = _merged(columns, person, items, item)
        marks, person = marks[first], person[first]
    if len(items) > MAX_ITEMS:
        raise TooLargeError(
            f"There are {len(items):,} items; the limit is {MAX_ITEMS:,}. If these are questions, "
            "name their column with `question=`, and that of their topics with `item=`."
        )
    order = order_rows(columns, options, person, item[:, 0])
    if columns.is_long:
        note_near_twins(people)
        note_near_twins(items)
    else:
        _refuse_second_rows(columns, options, order, people, person)
    place, slot = np.nonzero(~np.isnan(marks[order.rows]))
    row = order.rows[place]
    mark = marks[row, slot]
    details = _details(columns, options, mark, row, slot)
    questions, question = columns.labels(
        columns.roles["question"] if columns.roles["item"] else [], _path
    )
    return Responses(
        people=people,
        students=students,
        person=person[row],
        items=tuple(items),
        item=item[row, slot],
        answer=_answers(columns, options, mark, row, details.pop("dont_know", False)),
        score=np.where(np.isfinite(mark), mark, 0),
        ordered=order.is_in_time,
        questions=questions,
        question=question[row] if questions else None,
        occasions=order.occasions,
        occasion=order.occasion[row] if order.occasions else None,
        time=None if order.time is None else order.time[row],
        details=details,
        reading=_reading(columns, order, source, len(row)),
    )


def _reading(columns: Columns, order: Order, source: str, answers: int) -> Reading:
    table, roles = columns.table, columns.roles
    # Without times, two files may differ in nothing but a count or an unknown column.
    unkept = roles["ignored"] + roles["attempt"] + roles["order"]
    if order.time is None:
        unkept += roles["time"]
    elif not np.isnan(order.time).any():
        unkept = []
    empty_rows = () if columns.has_students else table.empty_rows
    return Reading(
        source=source,
        layout=columns.layout,
        columns=columns.shown(),
        rows=columns.rows,
        answers=answers,
        left_out=tuple(columns.left_out),
        unclear_times=order.unclear_times,
        unkept={keyword(table.header[c]): _digest(table.values(c)) for c in unkept},
        empty_rows=tuple(np.searchsorted(table.numbers, empty_rows).tolist()),
    )


def _digest(cells: list[str]) -> str:
    return sha256("\n".join(sorted(cells)).encode(errors="replace")).hexdigest()


def _path(cells: Row) -> str:
    return " / ".join(filter(None, cells))


def _skills(cells: Row) -> str:
    """One name for a question's skills, in whatever order they stand."""
    skills = {skill for cell in cells for skill in cell.split(_SEVERAL_ITEMS) if skill}
    return _SEVERAL_ITEMS.join(sorted(skills))


def _drop_unnamed(columns: Columns) -> None:
    """In a plain long table these may be cells that were merged, so there they are refused."""
    ids, person = ids_of(columns, columns.table)
    if any(ids) and (columns.is_export or not columns.is_long):
        columns.drop_rows(np.equal(ids, "")[person], "it has no student id")
    if columns.is_long:
        table, named = columns.table, columns.item_columns
        if columns.is_export and not columns.roles["place"]:
            is_none = [table.each(c, lambda cell: cell.casefold() in MISSING) for c in named]
            columns.drop_rows(np.all(is_none, axis=0), "it has no item")
        elif not columns.is_export:
            for row in np.flatnonzero(~table.cells[:, named].any(axis=1)):
                raise table.error(row, named[0], "The cell is empty. Fill it, or remove the row.")


def _drop_unanswered(columns: Columns, marks: Floats) -> Floats:
    """An export's row of blanks is a quiz that was opened and closed."""
    is_unanswered = np.isnan(marks) if columns.is_long else np.isnan(marks) | (marks == BLANK)
    is_empty = np.count_nonzero(~is_unanswered, axis=1) == 0
    if is_empty.all() and columns.is_export:
        raise KstError(f"This is {columns.layout}, but it has no finished, marked answer.")
    ids, person = ids_of(columns, columns.table.only_rows(is_empty))
    names = [ids[p] for p in person] if all(ids) and not columns.is_long else None
    if columns.is_long or columns.is_export:
        columns.drop_rows(is_empty, "no question was answered", names)
        return np.compress(~is_empty, marks, axis=0)
    columns.leave_rows(is_empty, "no question was answered", names)  # the person stays
    return marks


def _items(columns: Columns, person: Ints) -> tuple[list[str], Ints]:
    """The items, and by [row, column of marks] each mark's."""
    table, shape = columns.table, (len(person), len(columns.marks))
    if columns.marks[0].item:
        items = [marks.item or "" for marks in columns.marks]
        return items, np.broadcast_to(range(len(items)), shape)
    if "place" not in columns.marks[0].beside:
        items, item = table.distinct(columns.item_columns, _skills)
        return items, item[:, None]
    # A question goes by its text, and also by its place where a test has that text twice.
    named = [marks.beside["item"] for marks in columns.marks]
    text = table.cells[:, named].ravel()
    place = table.cells[:, [marks.beside["place"] for marks in columns.marks]].ravel()
    test = np.repeat(numbered(person, *table.cells[:, columns.roles["occasion"]].T)[1], shape[1])
    asked, _ = numbered(test, text, place)
    first, own = numbered(test[asked], text[asked])
    twins = np.append(text[asked[first[np.bincount(own) > 1]]], 0)
    place = np.where(np.isin(text, twins), place, 0)
    first, item = numbered(text, place)
    names = zip(table.texts[text[first]], table.texts[place[first]], strict=True)
    items = [" ".join(_path((text, place)).split()) or "Question" for text, place in names]
    return items, item.reshape(shape)


def _merged(
    columns: Columns, person: Ints, items: list[str], item: Ints
) -> tuple[list[str], Ints, Ints]:
    """Rows of one answer become their first, with all of their items. Also, those first rows."""
    first, answer = numbered(person, *columns.table.cells[:, columns.roles["same_answer"]].T)
    is_further = np.ones(len(person), np.bool_)
    is_further[first] = False
    columns.drop_rows(is_further, "another row has the same answer")
    names, others = np.array(items, object)[item[first, 0]], defaultdict(list)
    for row in np.flatnonzero(item[:, 0] != item[first[answer], 0]):
        others[answer[row]].append(items[item[row, 0]])
    for own, further in others.items():
        names[own] = _skills((names[own], *further))
    distinct, item = numbered(names)
    return names[distinct].tolist(), item[:, None], first


def _refuse_second_rows(
    columns: Columns, options: Options, order: Order, people: tuple[str, ...], person: Ints
) -> None:
    roles, repeated = columns.roles, np.flatnonzero(np.bincount(person) > 1)
    is_told = roles["student"] or roles["occasion"] or options.occasion or options.time
    # Where few names come twice, a namesake is as likely as a second attempt.
    if roles["time"] and not (is_told or options.order) and 0 < 2 * len(repeated) < len(people):
        raise KstError(
            f"{people[repeated[0]]!r} has a second row, and there are no ids. For two students of "
            "one name, add a column of ids or change one name. For repeat attempts, name the "
            f"column {columns.table.header[roles['time'][0]]!r} with `time=`."
        )
    first, own = numbered(person, order.occasion)
    for row in np.flatnonzero(first[own] != np.arange(len(own))):
        if not (columns.is_export and order.occasions):  # two attempts may start in one minute
            raise KstError(
                f"Row {columns.table.numbers[row]}: {people[person[row]]!r} has a second row. For "
                "two students of one name, add a column of ids. For repeat attempts, name their "
                'column with `occasion=`, or give `occasion="row"` if they stand in order.'
            )


def _answers(columns: Columns, options: Options, mark: Floats, row: Ints, dont_know: Any) -> Codes:
    """The table's own verdict stands beside a score, unless a pass mark is given."""
    answer = is_right(mark, options.credit).astype(np.int8)
    for column in columns.roles["verdict"] if options.credit == 1 else ():
        verdict = columns.table.each(column, as_number, float)[row]
        answer = np.where(np.isin(verdict, (0, 1)), verdict, answer).astype(np.int8)
    answer[(mark == DONT_KNOW) | (dont_know & (answer == 0))] = UNKNOWN
    return answer


def _details(
    columns: Columns, options: Options, mark: Floats, row: Ints, slot: Ints
) -> dict[str, NDArray[Any]]:
    table, roles = columns.table, columns.roles
    flags = {"blank": mark == BLANK}
    for flag in (flag for flag in FLAGS if roles[flag]):
        flags[flag] = table.each(roles[flag][0], lambda cell: as_number(cell) == 1)[row]
    for column in roles["kind"] + roles["source"]:
        word = table.each(column, keyword, object)[row]
        flags |= {flag: own for flag in FLAGS if (own := word == flag).any()}
    details: dict[str, NDArray[Any]] = {flag: own for flag, own in flags.items() if own.any()}
    if all("given" in marks.beside for marks in columns.marks):
        typed = table.cells[row, np.array([marks.beside["given"] for marks in columns.marks])[slot]]
        if typed.any():
            details["given"] = table.texts[typed]
            details["given"][typed == 0] = None
    for role in (role for role in ("group", "assessment") if roles[role]):
        details[role] = table.texts[table.cells[row, roles[role][0]]]
    return details
