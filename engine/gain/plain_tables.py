"""Plain tables, wide or long, of marks from 0 to 1 or of the answers that students chose."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.gain.lookups import for_questions, matched
from engine.gain.marking import check_is_unmarked, key_marker, plain_marker
from engine.gain.rows import (
    NAME_PARTS,
    Columns,
    averages_row,
    by_time,
    ids_in,
    marks_in,
    name_columns,
    named,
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
from kst.formats.response_files import (
    CORRECT,
    ITEM,
    ORDER,
    STUDENT,
    AnswerReader,
    all_differ,
    distinct_names,
    moments,
)
from kst.formats.table import Table, as_number, keyword

Key = Mapping[str, str]

# Columns that stand beside the questions in a gradebook. The second kind may be named like a
# topic, and is a question if it holds nothing but right and wrong.
_NEVER_QUESTIONS = {
    "attempt",
    "group",
    "section",
    "class",
    "treatment",
    "condition",
    "gender",
    "sex",
}
_BESIDE_QUESTIONS = {*STUDENT, *ORDER, *NAME_PARTS[0], *NAME_PARTS[1], "emailaddress", "age"}
_BESIDE_QUESTIONS |= {"total", "totalscore", "score", "grade", "sum", "average", "mean"}
_BESIDE_QUESTIONS |= {"percent", "percentage", "track", "notes", "comment", "comments"}
_UNNAMED = "", "unnamed0"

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
    student = named(table, given.student) if given.student else table.find(STUDENT)
    question, answer = map(table.find, long_columns(given))
    if student is None or question is None or answer is None:
        if given.item or given.correct:
            raise KstError("A long table needs --student, --item and --correct columns.")
        return None
    unused = not_students(table, table.column(student))
    kept = [row for row in range(len(table.rows)) if row not in unused]
    table = Table(table.header, [table.rows[r] for r in kept], [table.numbers[r] for r in kept])
    people, person = distinct_names(table, student)
    questions, item = distinct_names(table, question)
    reader = _reader(table, given)
    if key is None:
        marks = marks_in(table, answer, plain_marker(reader), _NO_MARK)
    else:
        cells, chosen = table.column(answer), for_questions(key, questions, "The key")
        check_is_unmarked(reader, set(cells), chosen)
        markers = [key_marker(reader, right) for right in chosen]
        marks = np.array([markers[q](cell) for q, cell in zip(item, cells, strict=True)])
    when = named(table, given.order) if given.order else table.find(["attempt", *ORDER])
    rows = np.arange(len(marks))
    if when is not None and len(np.unique(person * len(questions) + item)) < len(marks):
        rows = moments(table, when).argsort(kind="stable")  # only repeats need an order
    scores = from_answers((people, questions), person[rows], item[rows], marks[rows], rules)
    scores.groups = groups_in(table, given, table.column(student))
    scores.left_out += unused.values()
    return scores


def read_wide(table: Table, given: Columns, key: Key | None) -> Attempts:
    reader = _reader(table, given)
    id_columns = _id_columns(reader, given)
    ids = ids_in(table, id_columns)
    unused = not_students(table, ids)
    key_rows = [row for row, name in enumerate(ids) if keyword(name) in ("key", "answerkey")]
    for row in key_rows:
        unused[row] = LeftOut("row", f"row {table.numbers[row]}", "it is the answer key")
    others = _beside_questions(reader, given, id_columns)
    columns = [c for c in range(len(table.header)) if c not in others and c not in id_columns]
    if key is None and key_rows:
        key = {table.header[c]: cell for c in columns if (cell := table.rows[key_rows[0]][c])}
    if key is None:
        remarks = [column for column in columns if _holds_remarks(reader, column)]
        if 2 * len(remarks) < len(columns):  # or else they are answers, and want a key
            others |= dict.fromkeys(remarks, _NO_QUESTION)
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
    when = named(table, given.order) if given.order else next(iter(times), None)
    left_out = [
        LeftOut("column", table.header[c], why) for c, why in others.items() if table.header[c]
    ]
    unused |= averages_row(table, matrix, unused)
    return Attempts(PLAIN, ids, questions, matrix, by_time(table, when), unused, left_out)


def _beside_questions(reader: AnswerReader, given: Columns, ids: list[int]) -> dict[int, str]:
    never = _NEVER_QUESTIONS | {keyword(name) for name in (given.group, given.order) if name}
    return {
        column: _NO_QUESTION
        for column, word in enumerate(map(keyword, reader.table.header))
        if column not in ids
        and (
            word in never
            or (word in _BESIDE_QUESTIONS and not _holds_answers(reader, column))
            or (word in _UNNAMED and column == 0)
        )
    }


def _holds_remarks(reader: AnswerReader, column: int) -> bool:
    cells = set(reader.table.column(column))
    is_text = all(as_number(cell) is None for cell in cells)
    return is_text and any(len(cell) > 3 and reader.code(cell) is None for cell in cells)


def groups_in(table: Table, given: Columns, ids: Sequence[str]) -> dict[str, str]:
    if given.group is None or (column := table.find([keyword(given.group)])) is None:
        return {}
    return {name: group for name, group in zip(ids, table.column(column), strict=True) if group}


def _id_columns(reader: AnswerReader, given: Columns) -> list[int]:
    table = reader.table
    if given.student:
        return [named(table, given.student)]
    column = table.find([*STUDENT, "emailaddress"])
    if column is not None and reader.holds_names(column):
        return [column]
    if columns := name_columns(table):
        return columns
    is_unnamed = keyword(table.header[0]) in _UNNAMED
    if is_unnamed or (not _holds_answers(reader, 0) and all_differ(table)):
        return [0]
    raise KstError(
        "No column of student ids was found, and the two tests are matched by id. Add one "
        "with the header 'student', or name it with --student."
    )


def _reader(table: Table, given: Columns) -> AnswerReader:
    return AnswerReader(table, None if given.dont_know is None else str(given.dont_know))


def _holds_answers(reader: AnswerReader, column: int) -> bool:
    return None not in map(reader.code, set(reader.table.column(column)))
