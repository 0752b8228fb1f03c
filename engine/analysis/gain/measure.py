"""The whole study of two tests: estimates, intervals, verdicts and advice."""

import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.gain import tables
from engine.analysis.gain.attempts import counted_attempt, first_and_last
from engine.analysis.gain.estimators.guide import Advice, advise
from engine.analysis.gain.pairing import BY_POSITION, Pairs, pair
from engine.analysis.gain.statistics.guessing import check_stated, guessing_rate
from engine.analysis.gain.wording import headline, notes_on
from engine.workers import Workers
from kst.bits import Floats
from kst.checks import proportion, whole_number
from kst.errors import KstError
from kst.reading import LeftOut
from kst.response_reader.lookups import Lookup, as_lookup, for_questions
from kst.response_reader.reader import Source, read_responses
from kst.responses import Responses
from kst.tables.table import as_number


@dataclass(frozen=True, eq=False)
class LearningGain:
    """What `measure_gain` found. An undefined value is NaN, and `undefined` gives its cause."""

    summary: str
    overall: "pd.Series[Any]"
    advice: Advice
    notes: list[str]
    questions: pd.DataFrame
    students: pd.DataFrame
    groups: pd.DataFrame
    differences: pd.DataFrame  # between each two groups
    sensitivity: pd.DataFrame  # gamma and the gain, were the guessing rate another
    left_out: pd.DataFrame
    level: float

    def __repr__(self) -> str:
        return f"<LearningGain: {self.summary}>"

    def write_report(self, path: str | os.PathLike[str]) -> None:
        from engine.analysis.gain.report import write_gain_report

        write_gain_report(self, path)


def measure_gain(
    pre: Source,
    post: "Source | None",
    options: "int | str | Lookup | None" = None,
    *,
    guess: "float | Lookup | None" = None,
    key: "Lookup | None" = None,
    post_key: "Lookup | None" = None,
    question_map: "Lookup | None" = None,
    by_position: bool = False,
    groups: "Lookup | None" = None,
    group_column: str | None = None,
    attempt: str = "first",
    guess_error: float | None = None,
    forgetting: float | None = None,
    level: float = 0.05,
    seed: int = 0,
    workers: Workers = None,
    **columns: Any,
) -> LearningGain:
    """How much was learned between two tests, corrected for guessing (Smith and White 2021).

    A test is whatever `kst.read_responses` takes, and `columns` are its keywords. With None for
    `post`, each student's first and last attempts in `pre` are compared. State either `options`
    (a number, or "open") or `guess`, for all questions or by question. Whatever goes by question
    or by student is a dict, a Series or a file.

    >>> pre = pd.DataFrame({"a": [0, 0, 0, 1, 0, 0], "b": [0, 1, 0, 0, 0, 0]})
    >>> post = pd.DataFrame({"a": [1, 1, 1, 1, 0, 1], "b": [1, 1, 0, 1, 1, 1]})
    >>> found = measure_gain(pre, post, options=4)
    >>> round(found.overall.gain, 3), found.overall.verdict
    (0.733, 'learning')
    """
    check_stated(options, guess)
    proportion(level, "The significance level", 0.001, 0.5)
    whole_number(seed, "The seed")
    for name, belief in (
        ("The error in the guessing rate", guess_error),
        ("Forgetting", forgetting),
    ):
        proportion(belief or 0, name, most=0.45)
    if question_map is not None and by_position:
        raise KstError("Give `question_map=` or `by_position=True`, not both.")
    if groups is not None and group_column:
        raise KstError("Give `groups=` or `group_column=`, not both.")
    columns["group"] = group_column
    first = _read_test(pre, key=key, **columns)
    if post is None:
        before, after = first_and_last(second := first)
    else:
        second = _read_test(post, key=key if post_key is None else post_key, **columns)
        before, after = counted_attempt(first, attempt), counted_attempt(second, attempt)
    names = None if question_map is None else as_lookup(question_map, "post")
    pairs = pair(before, after, BY_POSITION if by_position else names)
    membership = _groups(second, groups) | _groups(first, groups)
    members = tables.members(pairs.students, membership)
    if not members and (groups is not None or group_column):
        where = f"in a column named {group_column!r}" if group_column else "among those given"
        raise KstError(f"No student who took both tests has a group {where}.")
    ungrouped = [name for name in pairs.students if members and name not in membership]
    left_out = pairs.left_out + [
        LeftOut("group member", name, "no group is given, so only the whole class counts them")
        for name in ungrouped
    ]
    study = tables.Study(pairs, _rates(pairs, options, guess), members, level, seed, workers)
    overall = study.overall()
    advice = advise(overall, guess_error, forgetting, seed)
    return LearningGain(
        headline(overall, advice, level),
        pd.Series(overall, dtype=object),
        advice,
        notes_on(pairs, overall, advice, columns, (first, second)),
        study.by_question(),
        study.by_student(),
        study.by_group(),
        study.differences(),
        study.sensitivity(),
        tables.listed(left_out),
        level,
    )


def _read_test(source: Source, **options: Any) -> Responses:
    if isinstance(source, pd.DataFrame) and not source.index.is_unique:
        options.setdefault("occasion", "row")
    responses = read_responses(source, **options)
    if (
        responses.reading
        and not {"student", "name", "last name"} & responses.reading.columns.keys()
    ):
        raise KstError(
            f"{responses.reading.source}: No column of student ids was found, and the two tests "
            "are matched by id. Add one with the header 'student', or name it with `student=`."
        )
    return responses


def _groups(responses: Responses, groups: "Lookup | None") -> dict[str, str]:
    """By person, from the table's own column or from a list by id or by name."""
    if groups is None:
        own = zip(responses.person.tolist(), responses.details.get("group", ()), strict=False)
        return {responses.people[person]: group for person, group in own if group}
    listed, people = (
        as_lookup(groups, "group"),
        zip(responses.people, responses.students, strict=True),
    )
    return {
        label: listed[own] for label, s in people for own in (s.name, s.id, label) if own in listed
    }


def _rates(pairs: Pairs, options: Any, guess: Any) -> Floats:
    kind, stated = ("options", options) if guess is None else ("guess", guess)
    if isinstance(stated, Real) or (isinstance(stated, str) and stated.casefold() == "open"):
        return np.full(len(pairs.questions), guessing_rate(options, guess))
    what = "The table of " + ("options" if guess is None else "guessing rates")
    cells = for_questions(as_lookup(stated, kind), pairs.questions, what)
    rates = []
    for question, cell in zip(pairs.questions, cells, strict=True):
        try:
            value = None if cell.isalpha() else as_number(cell)
            rates.append(guessing_rate(**{kind: cell if value is None else value}))
        except KstError as error:
            raise KstError(f"Question {question!r}: {error}") from None
    return np.array(rates)
