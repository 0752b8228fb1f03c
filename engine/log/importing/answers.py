"""A file's answers and a log's as long frames with the same columns, so that they can be compared.

Beside the columns of `kst.Responses`, `student` is the log's id (negative for one who is new), and
`sitting` is the assessment's id (negative in a file). `time` is in microseconds, and a question or
an occasion that is not known is "".
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.log.reading import microseconds
from engine.log.store import ANSWER_CODE, Log, as_json, digest_of, joining_names
from kst.bits import Ints
from kst.response_reader.times import EARLIEST
from kst.responses import Responses
from kst.tables.table import numbered

DAY = 86_400e6
EARLIEST_MOMENT = EARLIEST * 1e6

_SCORE_DIGITS = 12  # a spreadsheet rounds the last few


def file_answers(responses: Responses, occasion_name: str | None) -> pd.DataFrame:
    """`student` is still the position among the people."""
    size = len(responses.answer)

    def named(names: Sequence[str], positions: Ints | None) -> NDArray[Any]:
        return np.array([*names, ""], object)[np.full(size, -1) if positions is None else positions]

    occasion = named(responses.occasions, responses.occasion)
    if occasion_name:
        occasion = np.where(occasion == "", occasion_name, f"{occasion_name}: " + occasion)
    score = responses.correct * 1.0
    if responses.score is not None:
        score = np.where(np.isnan(responses.score), score, responses.score)
    answers = pd.DataFrame(
        {
            "student": responses.person,
            "item": named(responses.items, responses.item),
            "question": named(responses.questions, responses.question),
            "occasion": occasion,
            "time": np.nan if responses.time is None else np.round(responses.time * 1e6),
            "code": responses.answer,
            "score": score.round(_SCORE_DIGITS),
            "given": responses.details.get("given", ""),
            "extra": responses.flag("extra"),
            "progress": responses.flag("progress"),
            "exported_as": responses.details.get("assessment", ""),
            "run": 0,
        }
    )
    sittings = answers.groupby(["student", "occasion", "exported_as"], sort=False, dropna=False)
    answers["sitting"] = -1 - sittings.ngroup()
    if not responses.ordered:
        answers = answers.sort_values("time", kind="stable", ignore_index=True)
    return answers


def logged_answers(log: Log, students: Iterable[int], runs: Iterable[int]) -> pd.DataFrame:
    """All answers of these students and of these runs, under the items' present names."""
    cursor = log.db.execute(
        "SELECT student, items.name AS item, ifnull(question_names.name, '') AS question, "
        f"ifnull(occasion, '') AS occasion, answered AS time, {ANSWER_CODE} AS code, "
        "ifnull(score, correct) AS score, ifnull(given, '') AS given, extra, "
        "kind = 'progress' AS progress, assessments.run, assessment AS sitting "
        "FROM assessments CROSS JOIN answers ON assessment = assessments.id "
        f"{joining_names('answers')} LEFT JOIN question_names ON question_names.id = question "
        "WHERE +student IN (SELECT value FROM json_each(?)) "
        "OR +assessments.run IN (SELECT value FROM json_each(?)) ORDER BY assessments.id, trial",
        [as_json(list(students)), as_json(list(runs))],
    )
    answers = pd.DataFrame(cursor.fetchall(), columns=[own[0] for own in cursor.description])
    types = dict.fromkeys(["student", "code", "run", "sitting"], "int64")
    types |= dict.fromkeys(["item", "question", "occasion", "given"], "str")
    answers = answers.astype(types | {"score": "float", "extra": "bool", "progress": "bool"})
    return answers.assign(time=microseconds(answers.time), score=answers.score.round(_SCORE_DIGITS))


def iso_texts(times: "pd.Series[float]") -> list[str | None]:
    """As the log keeps times: in UTC, with microseconds where there are any."""
    texts = np.datetime_as_string(times.to_numpy().astype("datetime64[us]")).tolist()
    return [None if text == "NaT" else text.removesuffix(".000000") + "+00:00" for text in texts]


def has_one_bare_date(answers: pd.DataFrame) -> bool:
    """Then another file of that day may as well be a second lesson as the same one."""
    return bool((answers.time == answers.time.iloc[0] // DAY * DAY).all())


def rows_of(answers: pd.DataFrame, *columns: str) -> Iterable[tuple[Any, ...]]:
    return zip(*(answers[column].tolist() for column in columns), strict=True)


def content_digest(
    who: Sequence[tuple[str, str]], person: Ints, sitting: Ints, marks: pd.DataFrame
) -> str:
    """The same however the table was named, laid out or sorted.

    `who` has each person's class and id. The others go by answer: `sitting` is whatever parts one
    of a student's sittings from the others.
    """
    names = np.array([as_json(list(own))[:-1] for own in who], object)
    first, group = numbered(numbered(names)[1][person], sitting)
    # Each distinct mark is written out once, and sorted by its rank among them.
    firsts, kind = numbered(*(marks[column].array for column in marks))
    kinds = list(rows_of(marks.iloc[firsts], *marks))
    order = sorted(range(len(kinds)), key=kinds.__getitem__)
    texts = np.array([as_json(kinds[own]) for own in order], object)
    ranks = np.sort(group * len(kinds) + np.argsort(order)[kind]) % len(kinds)
    ordered, bounds = texts[ranks].tolist(), [0, *np.cumsum(np.bincount(group)).tolist()]
    each = (
        f"{name},[{','.join(ordered[start:end])}]]"
        for name, (start, end) in zip(names[person[first]], pairwise(bounds), strict=True)
    )
    return digest_of("".join(sorted(map(digest_of, each))))
