"""A log as tidy tables, streamed row by row."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from engine.log import cohorts
from engine.log.selection import Selection, labels, select
from engine.log.store import IN_COHORT, QUESTION_NAME, Log, joining_names
from kst.bits import mask_of
from kst.errors import KstError
from kst.files import PathLike
from kst.tables.workbook_output import check_fits
from kst.tables.writing import TableFormat, names_workbook, write_rows, write_table

_WHO = "assessments.id AS assessment, students.name AS student, cohort"
# One id and name in two classes is read as one student who moved, so namesakes get their number.
_ID = (
    "coalesce(nullif(outside_id, students.name), students.name || iif(students.name IN "
    "(SELECT name FROM students WHERE ifnull(outside_id, name) = name GROUP BY name "
    "HAVING count(*) > 1), ' (#' || students.id || ')', '')) AS student_id"
)
# Simulated and live answers stay so when they are exported and imported.
_WHENCE = (
    "kind, assessments.run, CASE WHEN json_extract(runs.details, '$.simulated') THEN 'simulated' "
    "WHEN json_extract(runs.details, '$.live') THEN 'live' ELSE source END AS source"
)
_ANSWERS = f"JOIN answers ON assessment = assessments.id {joining_names('answers')}"
_SHOWN = (
    "count_bits(state, (SELECT group_concat(position) FROM model_items WHERE model = runs.model "
    "AND item IN (SELECT item FROM answers "
    "WHERE assessment = assessments.id AND correct AND NOT extra)))"
)
_OF_WALK = "FROM steps WHERE steps.assessment = walks.assessment AND steps.walk = walks.walk"

# Each table's columns, its joins, and its order within an assessment.
TABLES = {
    "answers": (
        f"{_WHO}, trial, items.name AS item, correct, dont_know, extra, given, answered, "
        f"{_WHENCE}, ifnull(json_extract(runs.details, '$.ordered'), 1) AS ordered, {_ID}, "
        "question_names.name AS question, ifnull(score, correct) AS score, occasion",
        f"{_ANSWERS} LEFT JOIN question_names ON question_names.id = question",
        ", trial",
    ),
    "assessments": (
        f"{_WHO}, started, stopped, (SELECT count(*) FROM answers "
        "WHERE assessment = assessments.id AND NOT extra) AS questions, "
        f"count_bits(state) AS mastered, {_WHENCE}, {_ID}, occasion, expected_errors, "
        f"{_SHOWN} AS shown, count_bits(state) - {_SHOWN} AS presumed",
        "",
        "",
    ),
    "states": (
        f"{_WHO}, states.item, mastered, truly_mastered, {_ID}, "
        "shown, mastered - shown AS presumed",
        "JOIN states ON assessment = assessments.id",
        "",
    ),
    "walks": (
        f"{_WHO}, walk, items.name AS item, ifnull(outcome, 'unfinished') AS outcome, "
        f"(SELECT nullif(count(*), 0) {_OF_WALK}) AS steps, "
        f"(SELECT sum(correct) {_OF_WALK}) AS right_steps, {_ID}",
        f"JOIN walks ON assessment = assessments.id {joining_names('walks')}",
        ", walk",
    ),
    "irw": ("assessments.id AS id, items.name AS item, correct AS resp", _ANSWERS, ", trial"),
}

_PRACTICE = (
    """FROM (
    SELECT student, run, item, walk, question, correct, dont_know, given, answered,
        assessment AS first, step AS second, NULL AS answer_id, instance
    FROM assessments JOIN walks ON assessment = id JOIN steps USING (assessment, walk)
    UNION ALL
    SELECT student, run, item, NULL, question, correct, dont_know, given,
        ifnull(answered, received), NULL, id, outside_id, NULL
    FROM practice
) AS own
JOIN students ON students.id = student
LEFT JOIN renames ON renames.run = own.run AND former = own.item
JOIN items ON items.id = ifnull(renames.item, own.item)
WHERE own.run IN ({runs}) AND """
    + IN_COHORT
)
_PRACTICE_COLUMNS = (
    f"students.name AS student, cohort, items.name AS item, {QUESTION_NAME} AS question, correct, "
    f"dont_know, given, answered, iif(walk, 'walk', 'elsewhere') AS origin, answer_id, {_ID}"
)


def export_table(
    log: Log,
    file: PathLike | TextIO,
    table: str = "answers",
    selection: Selection | None = None,
    cohort: str | None = None,
) -> int:
    """Write one of a log's tables.

    Parameters
    ----------
    log : Log
    file : path or open text file
        A name that ends in .xlsx gives a workbook, and anything else CSV.
    table : {"answers", "assessments", "states", "walks", "practice", "irw"}
        "practice" has the answers in walks and from elsewhere, whichever assessment they follow.
        "irw" is the Item Response Warehouse's layout, in which each assessment counts as a person.
    selection : Selection, optional
        By default, the initial assessments of the latest run and of runs like it.
    cohort : str, optional
        Only the students of this class.

    Returns
    -------
    int
        The number of rows under the header.

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> import engine
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = engine.import_responses(pd.DataFrame({"add": [1, 0]}), f"{folder}/class.db")
    ...     with Log(f"{folder}/class.db") as log:
    ...         engine.export_table(log, f"{folder}/answers.xlsx")
    2
    """
    written = 0

    def counted(rows: Iterable[Any]) -> Iterator[Any]:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    with log.reading():
        if cohort is not None and not cohorts.is_taken(log, cohort):
            raise KstError(f"{log.path}: There is no class {cohort!r}.")
        selection = selection or select(log, cohort=cohort)
        if isinstance(file, str | os.PathLike):
            format: TableFormat = "xlsx" if names_workbook(file) else "csv"
            header, rows = table_rows(log, table, selection, cohort, format)
            write_table(file, header, counted(rows))
        else:
            header, rows = table_rows(log, table, selection, cohort, "csv")
            write_rows(file, header, counted(rows))
    return written


def table_rows(
    log: Log,
    table: str,
    selection: Selection,
    cohort: str | None,
    format: TableFormat,
    instances: bool = False,
) -> tuple[list[str], Iterable[Any]]:
    """The header and the rows of a table, to be used up inside `log.reading`.

    With `instances`, an answer's row ends in the ids of its student and assessment, and its seed.
    """
    if table == "practice":
        source = _PRACTICE.format(runs=", ".join(str(run.id) for run in selection.runs))
        columns, order = _PRACTICE_COLUMNS, "students.id, answered, first, walk, second"
    elif table in TABLES:
        source = _source(table, selection)
        columns, order = TABLES[table][0], f"assessments.id{TABLES[table][2]}"
    else:
        raise KstError(f"The table is one of {', '.join(TABLES)}, practice, not {table!r}.")
    if instances:
        columns += f", students.id, {'first' if table == 'practice' else 'assessment'}, instance"
    log.db.conn.create_function("count_bits", -1, _count_bits)
    if format == "xlsx":  # counting takes far less time than filling a sheet
        check_fits(log.value(f"SELECT count(*) {source}", cohort), 0)
    sql = f"SELECT {columns} {source} ORDER BY {order}"
    cursor = log.db.execute(sql, [cohort])
    header = [column[0] for column in cursor.description]
    if table != "irw":
        return header, cursor
    people = labels(log, selection)
    return header, ((people[id], item, resp) for id, item, resp in cursor)


def _count_bits(state: str | None, *positions: str | None) -> int | None:
    """The items of a state, or those of them at some positions, which are listed with commas."""
    if state is None:
        return None
    bits = int(state, 16)
    for listed in positions:
        bits &= mask_of(map(int, listed.split(","))) if listed else 0
    return bits.bit_count()


def _source(table: str, selection: Selection) -> str:
    """A query from FROM up to its conditions. Its one parameter is the class, or None."""
    # The plus signs keep SQLite on the order of the ids, so that it has nothing to sort.
    where = selection.where.replace("assessments.", "+assessments.")
    return (
        "FROM assessments CROSS JOIN students ON students.id = assessments.student "
        f"CROSS JOIN runs ON runs.id = assessments.run {TABLES[table][1]} "
        f"WHERE {where} AND {IN_COHORT}"
    )
