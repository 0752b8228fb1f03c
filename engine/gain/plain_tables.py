"""Plain tables, wide or long, of marks from 0 to 1 or of the answers that students chose."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.gain.lookups import for_questions, matched
from engine.gain.marking import check_is_unmarked, key_marker, plain_marker
from engine.gain.rows import (
    Columns,
    averages_row,
    by_time,
    marks_in,
    not_students,
)
from engine.gain.scores import (
    PLAIN,
    Attempts,
    LeftOut,
    Rules,
    Scores,
    from_answers,
)
from kst.errors import KstError
from kst.formats.columns import CORRECT, ITEM, ORDER, STUDENT, AnswerReader, distinct_names
from kst.formats.gradebook import GROUPING, id_columns, ids_in, is_beside_items, remark_columns
from kst.formats.table import Table, keyword
from kst.formats.times import Times

Key = Mapping[str, str]

_NO_QUESTION = "it is not a question"

_NO_MARK = (
    "is not a mark from 0 to 1. For answers such as letters give --key, and for points write "
    "full marks in each header, as in 'Q1 /5'. Name a column of ids with --student, and remove "
    "any other column."
)


def long_columns(given: Columns) -> list[list[str]]:
    """The keywords by which a long table is known."""
    stated = (given.item, ITEM), (given.correct, CORRECT)
    return [[keyword(name)] if name else usual for name, usual in stated]


def read_long(table: Table, given: Columns, key: Key | None, rules: Rules) -> Scores | None:
    """None if the table has no column of students, of questions or of answers."""
    student = table.named(given.student) if given.student else table.find(STUDENT)
    question, answer = map(table.find, long_columns(given))
    if student is None or question is None or answer is None:
        if given.item or given.correct:
            raise KstError("A long table needs --student, --item and --correct columns.")
        return None
    unused = not_students(table, table.column(student))
    table = table.without(unused)
    people, person = distinct_names(table, student)
    questions, item = distinct_names(table, question)
    reader = AnswerReader(table, given.dont_know)
    if key is None:
        marks = marks_in(table, answer, plain_marker(reader), _NO_MARK)
    else:
        cells, chosen = table.column(answer), for_questions(key, questions, "The key")
        check_is_unmarked(reader, set(cells), chosen)
        markers = [key_marker(reader, right) for right in chosen]
        marks = np.array([markers[q](cell) for q, cell in zip(item, cells, strict=True)])
    when = table.named(given.order) if given.order else table.find(["attempt", *ORDER])
    rows = np.arange(len(marks))
    if when is not None and len(np.unique(person * len(questions) + item)) < len(marks):
        rows = Times(table, when).in_order(rows, item, person)  # only repeats need an order
    scores = from_answers((people, questions), person[rows], item[rows], marks[rows], rules)
    scores.groups = groups_in(table, given, table.column(student))
    scores.left_out += unused.values()
    return scores


def read_wide(table: Table, given: Columns, key: Key | None) -> Attempts:
    reader = AnswerReader(table, given.dont_know)
    if not (naming := id_columns(reader, given.student)):
        raise KstError(
            "No column of student ids was found, and the two tests are matched by id. Add one "
            "with the header 'student', or name it with --student."
        )
    ids = ids_in(table, naming)
    unused = not_students(table, ids)
    key_rows = [row for row, name in enumerate(ids) if keyword(name) in ("key", "answerkey")]
    for row in key_rows:
        unused[row] = LeftOut("row", f"row {table.numbers[row]}", "it is the answer key")
    others = _beside_questions(reader, given, naming)
    columns = [c for c in range(len(table.header)) if c not in others and c not in naming]
    if key is None and key_rows:
        key = {table.header[c]: cell for c in columns if (cell := table.rows[key_rows[0]][c])}
    if key is None:
        others |= dict.fromkeys(remark_columns(reader, columns), _NO_QUESTION)
    elif in_key := matched([table.header[column] for column in columns], key, numbers=True):
        others |= {c: "the key lacks it" for c in columns if table.header[c] not in in_key}
    columns = [column for column in columns if column not in others]
    questions = [table.header[column] for column in columns]
    if key is None:
        markers = [plain_marker(reader)] * len(columns)
    else:
        chosen = for_questions(key, questions, "The key")
        cells = {cell for c in columns for cell in table.column(c)}
        check_is_unmarked(reader, cells, chosen)
        markers = [key_marker(reader, right) for right in chosen]
    marks = [
        marks_in(table, column, marker, _NO_MARK, list(unused))
        for column, marker in zip(columns, markers, strict=True)
    ]
    matrix = np.reshape(marks, (len(columns), len(ids))).T
    times = [c for c in others if keyword(table.header[c]) in ("attempt", *ORDER)]
    when = table.named(given.order) if given.order else next(iter(times), None)
    left_out = [
        LeftOut("column", table.header[c], why) for c, why in others.items() if table.header[c]
    ]
    unused |= averages_row(table, matrix, unused)
    return Attempts(PLAIN, ids, questions, matrix, by_time(table, when), unused, left_out)


def _beside_questions(reader: AnswerReader, given: Columns, ids: list[int]) -> dict[int, str]:
    never = GROUPING | {keyword(name) for name in (given.group, given.order) if name}
    return {
        column: _NO_QUESTION
        for column, word in enumerate(map(keyword, reader.table.header))
        if column not in ids and (word in never or is_beside_items(reader, column))
    }


def groups_in(table: Table, given: Columns, ids: Sequence[str]) -> dict[str, str]:
    if given.group is None or (column := table.find([keyword(given.group)])) is None:
        return {}
    return {name: group for name, group in zip(ids, table.column(column), strict=True) if group}
