"""Plain tables, wide or long, of marks from 0 to 1 or of the answers that students chose."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.gain.lookups import for_questions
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
    BLANK,
    NOT_ASKED,
    PLAIN,
    Attempts,
    LeftOut,
    Rules,
    Scores,
    from_answers,
)
from kst.answers import RIGHT, UNKNOWN, WRONG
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

_MARKS = {RIGHT: 1.0, WRONG: 0.0, UNKNOWN: BLANK}
_SPELLINGS = {"true": "t", "false": "f", "yes": "y", "no": "n"}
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
    (people, person), (questions, item) = (
        distinct_names(table, student),
        distinct_names(table, question),
    )
    reader = _reader(table, given)
    if key is None:
        marks = marks_in(table, answer, _marker(reader), _NO_MARK)
    else:
        cells, chosen = table.column(answer), for_questions(key, questions, "The key")
        _check_is_unmarked(reader, set(cells), chosen)
        markers = [_key_marker(reader, right) for right in chosen]
        marks = np.array([markers[q](cell) for q, cell in zip(item, cells, strict=True)])
    when = named(table, given.order) if given.order else table.find(["attempt", *ORDER])
    rows = np.arange(len(marks)) if when is None else moments(table, when).argsort(kind="stable")
    scores = from_answers((people, questions), person[rows], item[rows], marks[rows], rules)
    scores.groups = groups_in(table, given, table.column(student))
    return scores


def read_wide(table: Table, given: Columns, key: Key | None) -> Attempts:
    reader = _reader(table, given)
    id_columns = _id_columns(reader, given)
    ids = ids_in(table, id_columns)
    unused = not_students(table, ids)
    key_rows = [row for row, name in enumerate(ids) if keyword(name) in ("key", "answerkey")]
    for row in key_rows:
        unused[row] = LeftOut("row", f"row {table.numbers[row]}", "it is the answer key")
    stated = {keyword(name) for name in (given.group, given.order) if name}
    others = [
        column
        for column, word in enumerate(map(keyword, table.header))
        if word in _NEVER_QUESTIONS | stated
        or (word in _BESIDE_QUESTIONS and not _holds_answers(reader, column))
        or (word in _UNNAMED and column == 0)
    ]
    columns = [c for c in range(len(table.header)) if c not in others + id_columns]
    questions = [table.header[column] for column in columns]
    if key is None and key_rows:
        key = {table.header[c]: cell for c in columns if (cell := table.rows[key_rows[0]][c])}
    if key is None:
        markers = [_marker(reader)] * len(columns)
    else:
        chosen = for_questions(key, questions, "The key")
        _check_is_unmarked(reader, {cell for c in columns for cell in table.column(c)}, chosen)
        markers = [_key_marker(reader, right) for right in chosen]
    marks = [
        marks_in(table, column, marker, _NO_MARK, list(unused))
        for column, marker in zip(columns, markers, strict=True)
    ]
    matrix = np.reshape(marks, (len(columns), len(ids))).T
    times = [c for c in others if keyword(table.header[c]) in ("attempt", *ORDER)]
    when = named(table, given.order) if given.order else next(iter(times), None)
    left_out = [
        LeftOut("column", table.header[column], "it is not a question")
        for column in others
        if column not in id_columns and table.header[column]
    ]
    unused |= averages_row(table, matrix, unused)
    return Attempts(PLAIN, ids, questions, matrix, by_time(table, when), unused, left_out)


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


def _marker(reader: AnswerReader) -> Callable[[str], float | None]:
    def mark(cell: str) -> float | None:
        if (code := reader.code(cell)) is not None:
            return _MARKS.get(code, NOT_ASKED)
        value = as_number(cell)
        return value if value is not None and 0 < value < 1 else None

    return mark


def _holds_answers(reader: AnswerReader, column: int) -> bool:
    return None not in map(reader.code, set(reader.table.column(column)))


def _key_marker(reader: AnswerReader, right: str) -> Callable[[str], float]:
    def mark(cell: str) -> float:
        if _choice(cell) == wanted:
            return 1.0
        code = reader.code(cell)
        return 0.0 if code in (None, RIGHT, WRONG) else _MARKS.get(code, NOT_ASKED)

    wanted = _choice(right)
    return mark


def _choice(cell: str) -> str | float:
    """One spelling for an answer: `b`, `B` and `(B)` are the same, as are `2` and `2.0`."""
    word = re.sub(r"^\(?(\w)[).]$", r"\1", cell.casefold())
    number = None if word.isalpha() else as_number(word)
    return _SPELLINGS.get(word, word) if number is None else number


def _check_is_unmarked(reader: AnswerReader, cells: set[str], key: Sequence[str]) -> None:
    """Marks held against a key would all be wrong."""
    answers = {_choice(cell) for cell in cells if _key_marker(reader, "?")(cell) == 0}
    rights = set(map(_choice, key))
    is_marked = all(isinstance(answer, float) and 0 <= answer <= 1 for answer in answers)
    if answers and (not answers & rights or (is_marked and not rights <= {0, 1})):
        raise KstError(
            f"The answers are not of the same kind as the key's, such as {key[0]!r}. If the "
            "table is already marked with 1 and 0, leave the key out."
        )
