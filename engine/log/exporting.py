"""A log as tidy CSV tables, streamed row by row."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from engine.log.selection import Selection, labels, select
from engine.log.store import Log
from kst.errors import KstError
from kst.formats.csv_output import write_rows

_WHO = "assessments.id AS assessment, students.name AS student, cohort"
_WHENCE = "kind, run, iif(json_extract(runs.details, '$.simulated'), 'simulated', source) AS source"
_ANSWERS = "JOIN answers ON assessment = assessments.id JOIN items ON items.id = answers.item"
_OF_WALK = "FROM steps WHERE steps.assessment = walks.assessment AND steps.walk = walks.walk"

# Each table's columns, its joins, and its order within an assessment.
TABLES = {
    "answers": (
        f"{_WHO}, trial, items.name AS item, correct, dont_know, extra, given, answered, "
        f"{_WHENCE}, ifnull(json_extract(runs.details, '$.ordered'), 1) AS ordered",
        _ANSWERS,
        ", trial",
    ),
    "assessments": (
        f"{_WHO}, started, stopped, (SELECT count(*) FROM answers "
        "WHERE assessment = assessments.id AND NOT extra) AS questions, "
        f"count_bits(state) AS mastered, {_WHENCE}",
        "",
        "",
    ),
    "states": (
        f"{_WHO}, states.item, mastered, truly_mastered",
        "JOIN states ON assessment = assessments.id",
        "",
    ),
    "walks": (
        f"{_WHO}, walk, items.name AS item, ifnull(outcome, 'unfinished') AS outcome, "
        f"(SELECT nullif(count(*), 0) {_OF_WALK}) AS steps, "
        f"(SELECT sum(correct) {_OF_WALK}) AS right_steps",
        "JOIN walks ON assessment = assessments.id JOIN items ON items.id = walks.item",
        ", walk",
    ),
    "irw": ("assessments.id AS id, items.name AS item, correct AS resp", _ANSWERS, ", trial"),
}


def export_table(
    log: Log,
    file: TextIO,
    table: str = "answers",
    selection: Selection | None = None,
    cohort: str | None = None,
) -> int:
    """Write one of `TABLES` to an open text file, and give the number of rows.

    "irw" is the Item Response Warehouse's layout, in which each assessment counts as a person.
    """
    if table not in TABLES:
        raise KstError(f"The table is one of {', '.join(TABLES)}, not {table!r}.")
    columns, joins, order = TABLES[table]
    written = 0

    def counted(rows: Iterable[Any]) -> Iterator[Any]:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    log.db.conn.create_function("count_bits", 1, lambda text: text and int(text, 16).bit_count())
    with log.reading():
        selection = selection or select(log)
        # The plus signs keep SQLite on the order of the ids, so that it has nothing to sort.
        where = selection.where.replace("assessments.", "+assessments.")
        cursor = log.db.execute(
            f"SELECT {columns} FROM assessments "
            "CROSS JOIN students ON students.id = assessments.student "
            f"CROSS JOIN runs ON runs.id = run {joins} "
            f"WHERE {where} AND cohort = ifnull(?, cohort) ORDER BY assessments.id{order}",
            [cohort],
        )
        rows: Iterable[Any] = cursor
        if table == "irw":
            people = labels(log, selection)
            rows = ((people[id], item, resp) for id, item, resp in cursor)
        write_rows(file, [column[0] for column in cursor.description], counted(rows))
    return written
