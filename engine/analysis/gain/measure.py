"""`measure_gain`, from two tests to estimates, intervals, verdicts and advice."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.gain.attempts import counted_attempt, first_and_last
from engine.analysis.gain.estimators.guide import advise
from engine.analysis.gain.pairing import BY_POSITION, MatchedTests, match_tests
from engine.analysis.gain.results import LearningGain
from engine.analysis.gain.statistics.guessing import check_stated, guessing_rate
from engine.analysis.gain.tables import GainTables, group_members, left_out_table
from engine.analysis.gain.wording import notes_on
from engine.workers import Workers
from kst.bits import Floats
from kst.checks import proportion, whole_number
from kst.errors import KstError
from kst.reading import LeftOut
from kst.response_reader.lookups import Lookup, as_lookup, for_questions
from kst.response_reader.reader import Source, read_responses
from kst.responses import Responses
from kst.tables.table import as_number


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
    """How much was learned between two tests, corrected for guessing.

    Each student's two answers to a question are of one of four types: wrong then right, right then
    wrong, right twice or wrong twice. Their shares give what was known (mu), learned (gamma) and
    forgotten (alpha), and the gain, which is gamma / (1 - mu). The verdict is from an exact
    sign-flip test over students, and the intervals from resampling them.

    Parameters
    ----------
    pre, post : path, DataFrame or Responses
        Whatever `kst.read_responses` takes. With None for `post`, each student's first and last
        sittings in `pre` are compared.
    options : int, "open" or lookup, optional
        The choices that a question has. A lookup is a dict, a Series or a file, here by question.
    guess : float or lookup, optional
        The chance that a guess is right. Give either this or `options`.
    key, post_key : lookup, optional
        The right answers, for tables of chosen answers; `post_key` if the post-test has others.
    question_map : lookup, optional
        Each question's name on the post-test, where it differs.
    by_position : bool, default False
        Match the questions by their order.
    groups : lookup, optional
        Each student's group.
    group_column : str, optional
        In place of `groups`, a column of the tests.
    attempt : {"first", "last"}
        Which of a student's attempts at a test counts.
    guess_error, forgetting : float, optional
        How far off the guessing rate may be, and the alpha that you expect. Given either, the
        advice comes from simulating classes like this one.
    level : float, default 0.05
        The significance level, which also sets the intervals.
    seed : int, default 0
    workers : int or str, optional
        A number of processes, or a Dask scheduler's address. By default, all cores for a long job.
    **columns
        Keywords of `kst.read_responses`.

    Returns
    -------
    LearningGain

    References
    ----------
    B. O. Smith and D. R. White (2021), "On Guessing: An Alternative Adjusted Positive Learning
    Estimator and Comparing Probability Misspecification with Monte Carlo Simulations".

    Examples
    --------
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
    matched = match_tests(before, after, BY_POSITION if by_position else names)
    membership = _groups(second, groups) | _groups(first, groups)
    members = group_members(matched.students, membership)
    if not members and (groups is not None or group_column):
        where = f"in a column named {group_column!r}" if group_column else "among those given"
        raise KstError(f"No student who took both tests has a group {where}.")
    ungrouped = [name for name in matched.students if members and name not in membership]
    left_out = matched.left_out + [
        LeftOut("group member", name, "no group is given, so only the whole class counts them")
        for name in ungrouped
    ]
    tables = GainTables(matched, _rates(matched, options, guess), members, level, seed, workers)
    overall = tables.overall()
    advice = advise(overall, guess_error, forgetting, seed)
    return LearningGain(
        overall=pd.Series(overall, dtype=object),
        advice=advice,
        notes=notes_on(matched, overall, advice, columns, (first, second)),
        questions=tables.by_question(),
        students=tables.by_student(),
        groups=tables.by_group(),
        differences=tables.differences(),
        sensitivity=tables.sensitivity(),
        left_out=left_out_table(left_out),
        level=level,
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


def _rates(matched: MatchedTests, options: Any, guess: Any) -> Floats:
    kind, stated = ("options", options) if guess is None else ("guess", guess)
    if isinstance(stated, Real) or (isinstance(stated, str) and stated.casefold() == "open"):
        return np.full(len(matched.questions), guessing_rate(options, guess))
    what = "The table of " + ("options" if guess is None else "guessing rates")
    cells = for_questions(as_lookup(stated, kind), matched.questions, what)
    rates = []
    for question, cell in zip(matched.questions, cells, strict=True):
        try:
            value = None if cell.isalpha() else as_number(cell)
            rates.append(guessing_rate(**{kind: cell if value is None else value}))
        except KstError as error:
            raise KstError(f"Question {question!r}: {error}") from None
    return np.array(rates)
