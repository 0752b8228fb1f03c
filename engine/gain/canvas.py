"""Canvas's student analysis report, of a classic quiz or of a New Quiz."""

import re
from collections import Counter

import numpy as np

from engine.gain.rows import Columns, by_time, marks_in, not_students
from engine.gain.scores import BLANK, NOT_ASKED, Attempts, LeftOut
from kst.bits import Floats
from kst.errors import KstError
from kst.formats.gradebook import ids_in
from kst.formats.table import Table, as_number, keyword

CLASSIC = {"ncorrect"}, {"nincorrect"}
NEW = {"itemtype"}, {"earnedpoints"}

# Question numbers differ from quiz to quiz, so a question goes by its text.
_CLASSIC_QUESTION = re.compile(r"\d+:\s*(.*)", re.DOTALL)
_ALL_OR_NOTHING = {"choice", "truefalse", "numeric", "formula", "hotspot"}


def read_canvas(table: Table, given: Columns) -> Attempts | None:
    """None if the table has another layout. Each answer's column is followed by its points."""
    header, keywords = table.header, [keyword(name) for name in table.header]
    matches = [_CLASSIC_QUESTION.fullmatch(name) for name in header[:-1]]
    texts = {column: match[1] for column, match in enumerate(matches) if match}
    is_classic = any(re.fullmatch(r"\d+([.,]\d+)?", header[column + 1]) for column in texts)
    if not is_classic:
        texts = {c - 1: header[c - 1] for c, word in enumerate(keywords) if word == "earnedpoints"}
        if not texts or "itemtype" not in keywords:
            return None
    student = table.named(given.student) if given.student else table.find(["id", "sisid", "name"])
    if student is None:
        raise KstError("The report names no students. An anonymous survey cannot be matched.")
    ids = ids_in(table, [student])
    unused = not_students(table, ids)
    points = {column: _points(table, column, list(unused)) for column in texts}
    if is_classic:
        maxima = {column: as_number(header[column + 1]) for column in texts}
    else:
        maxima = _highest_points(table, points)
    questions, marks, left_out, seen = [], [], [], Counter[str]()
    for column, text in texts.items():
        text = " ".join(text.split()) or "Question"
        seen[text] += 1
        name = text if seen[text] == 1 else f"{text} ({seen[text]})"
        if most := maxima[column]:
            questions.append(name)
            marks.append(points[column] / most)
        else:
            reason = "it carries no marks" if most == 0 else "the file does not give its full marks"
            left_out.append(LeftOut("question", name, reason))
    matrix = np.reshape(marks, (len(questions), len(ids))).T
    in_order = by_time(table, table.find(["attempt", "submitted"]))
    return Attempts("Canvas", ids, questions, matrix, in_order, unused, left_out)


def _points(table: Table, answers: int, unused: list[int]) -> Floats:
    """A question that was not drawn for a student has no points; one left blank has 0."""
    problem = "is not a number of points."
    points = marks_in(
        table, answers + 1, lambda cell: as_number(cell) if cell else NOT_ASKED, problem, unused
    )
    points[(points == 0) & [not cell for cell in table.column(answers)]] = BLANK
    return points


def _highest_points(table: Table, points: dict[int, Floats]) -> dict[int, float | None]:
    """New Quizzes give full marks only as a total. The best score is full marks if the best
    scores add up to that total, or if the question has no partial credit."""
    best = {column: float(np.nanmax([0, *earned])) for column, earned in points.items()}
    totals = table.column(table.require(["pointspossible"]))
    is_whole = all(abs((as_number(cell) or 0) - sum(best.values())) < 0.01 for cell in set(totals))
    maxima: dict[int, float | None] = {}
    for column, most in best.items():
        kinds = {keyword(cell) for cell in set(table.column(column - 1)) if cell}
        maxima[column] = most if is_whole else (most or 1) if kinds <= _ALL_OR_NOTHING else None
    return maxima
