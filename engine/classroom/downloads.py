"""A class's tables, as files for a teacher."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from engine.classroom.growth.measure import Point, class_growth
from engine.classroom.overview import results_table
from engine.classroom.room import Classroom
from engine.log import courses, questions, roster
from engine.log.exporting import table_rows
from engine.log.selection import Selection, select
from kst.tables.writing import TableFormat, table_bytes


def live_selection(room: Classroom) -> Selection:
    """All assessments that were taken here, in any version of the course."""
    versions = courses.versions(room.log, room.course.run.course)
    return select(room.log, [run.id for run in versions], "all")


def answers_table(
    room: Classroom, cohort: str | None, format: TableFormat, table: str = "answers"
) -> bytes:
    """The log's "answers" or "practice", each with its question as it was shown, and the key."""
    roster.students(room.log, cohort)  # refuses an unknown class
    with room.log.reading():
        selection = live_selection(room)
        header, rows = table_rows(room.log, table, selection, cohort, format, instances=True)
        if cohort is not None:  # a student may have been enrolled in another teacher's class
            at = header.index("cohort")
            rows = ((*row[:at], cohort, *row[at + 1 :]) for row in rows)
        shown = _with_questions(room, rows, header.index("item"))
        return table_bytes(format, [*header[:-3], "prompt", "choices", "right_answer"], shown)


def _with_questions(room: Classroom, rows: Iterable[Any], item: int) -> Iterator[list[Any]]:
    @lru_cache(1)
    def asked(student: int) -> dict[tuple[int, str, int | None], questions.Question]:
        return {(q.assessment, q.item, q.seed): q for q in questions.of_student(room.log, student)}

    for *cells, student, assessment, seed in rows:
        question = None if seed is None else asked(student).get((assessment, cells[item], seed))
        if own := question and room.instance(question):
            choices = " | ".join(choice.text for choice in own.choices)
            yield [*cells, own.prompt.text, choices or None, own.answer.text]
        else:
            yield [*cells, None, None, None]


def results_with_growth(room: Classroom, cohort: str, format: TableFormat) -> bytes:
    students = class_growth(room, cohort).students
    first, change = {s.id: s.first for s in students}, {s.id: s.change for s in students}
    return results_table(room, cohort, format, {"first result": first, "growth": change})


def growth_table(room: Classroom, cohort: str, format: TableFormat) -> bytes:
    """A row for each student and one for the class, with the growth so far on each day of work."""
    growth = class_growth(room, cohort)
    days = [point.date for point in growth.points]

    def so_far(points: list[Point]) -> Iterator[float | None]:
        by_day, change = {point.date: point.change for point in points}, None
        return (change := by_day.get(day, change) for day in days)

    rows = []
    for own in growth.students:
        note = own.left_out or (None if own.is_clear else "not yet clear from own answers")
        figures = own.first, own.change, own.correction, own.now
        rows.append([cohort, own.name, *figures, note, *so_far(own.points)])
    if growth.compared:
        note = f"mean of {growth.compared}"
        if growth.verdict:
            note += f"; 95% interval of the growth: {growth.change_low} to {growth.change_high}"
        means = growth.first, growth.change, growth.correction, growth.now
        rows.append([cohort, None, *means, note, *so_far(growth.points)])
    header = ["class", "student", "first result", "growth", "correction", "can do", "note"]
    return table_bytes(format, [*header, *map(str, days)], rows)
