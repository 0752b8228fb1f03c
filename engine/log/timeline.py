"""All of a student's answers in order of time: assessments, walks and practice together."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from engine.log.states import decode_items
from engine.log.store import ANSWER_CODE, IS_SIMULATED, QUESTION_NAME, Log, Run, as_json
from engine.practice.walk import Outcome
from kst.answers import ANSWERS, Answer
from kst.models.outline import Grade
from kst.structures.structure import State

UNTIMED = -math.inf  # such answers come before all others

OF_RUNS = "run IN (SELECT value FROM json_each(?))"


class Attempt(NamedTuple):
    """One answer. As an event of its own, it is practice."""

    time: float
    item: str
    answer: Answer
    question: str | None
    extra: bool = False


class Step(NamedTuple):
    """An answer in a walk."""

    time: float
    item: str
    answer: Answer
    question: str | None
    is_first: bool
    outcome: Outcome | None = None  # if it ended the walk
    state: State | None = None  # after it, where a log of format 1 says so


class Sitting(NamedTuple):
    """An assessment, at the time of its end."""

    time: float
    id: int
    answers: list[Attempt]
    is_finished: bool
    is_full: bool
    grade: Grade | None
    counts_extra: bool
    state: State | None  # None unless it is live


Event = Attempt | Step | Sitting
_Place = tuple[int, int, int]  # of a step: its assessment, its walk, and its number there


def seconds(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else UNTIMED


def real_runs(log: Log, course: int | None) -> list[int]:
    """A course's live runs, and the imported ones whose students are not simulated."""
    sql = f"SELECT id FROM runs WHERE ifnull(course = ?, NOT {IS_SIMULATED})"
    return [id for (id,) in log.db.execute(sql, [course])]


def count(log: Log, runs: Sequence[int], student: int | None = None) -> int:
    """The answers of one student or of all, but those of unfinished assessments."""
    own = OF_RUNS + ("" if student is None else f" AND student = {student:d}")
    finished = f"IN (SELECT id FROM assessments WHERE stopped IS NOT NULL AND {own})"
    sql = (
        f"SELECT (SELECT count(*) FROM answers WHERE assessment {finished}) "
        f"+ (SELECT count(*) FROM steps WHERE assessment {finished}) "
        f"+ (SELECT count(*) FROM practice WHERE {own})"
    )
    return int(log.value(sql, *[as_json(runs)] * 3))


def has_events(log: Log, student: int) -> bool:
    sql = (
        "SELECT EXISTS (SELECT 1 FROM practice WHERE student = ?) "
        "OR EXISTS (SELECT 1 FROM assessments WHERE student = ? AND stopped IS NOT NULL)"
    )
    return bool(log.value(sql, student, student))


def events(log: Log, student: int, runs: Sequence[int]) -> list[Event]:
    """In order. Items have today's names. Call it inside a transaction."""
    sql = f"SELECT id, run FROM assessments WHERE student = ? AND {OF_RUNS} ORDER BY id"
    imported: list[Event] = []
    own: list[tuple[tuple[int, ...], Event]] = []
    turns = _turns(log, student)
    for id, run_id in log.db.execute(sql, [student, as_json(runs)]).fetchall():
        run, taken = log.run(run_id), sitting(log, id)
        if run.source != "imported":
            own.append(((id,), taken))
            for place, step in _steps(log, run, id):
                own.append((turns.get(place, (id, 0)), step))
        else:
            imported += taken.answers if run.details.get("practice") else [taken]
    logged = [event for _, event in sorted(own, key=itemgetter(0))]
    found = [*_never_earlier(imported, only_untimed=True), *_never_earlier(logged)]
    return sorted([*found, *_practice(log, student, runs)], key=lambda event: event.time)


def _turns(log: Log, student: int) -> dict[_Place, tuple[int, int]]:
    """When each live step was taken: after which assessment, and at which question.

    A student may leave a walk and come back to it, so the walks' own order does not tell.
    """
    rows = log.db.execute(
        "SELECT assessment, walk, number FROM questions WHERE student = ? AND walk IS NOT NULL "
        "AND verdict IN ('right', 'wrong', 'dont-know') ORDER BY number",
        [student],
    )
    turns, latest, steps = {}, 0, Counter[tuple[int, int]]()
    for assessment, walk, number in rows:
        latest = max(latest, assessment)
        steps[assessment, walk] += 1
        turns[assessment, walk, steps[assessment, walk]] = latest, number
    return turns


def _never_earlier(chain: list[Event], only_untimed: bool = False) -> Iterator[Event]:
    """The order of logging stands where a time is missing, or a clock was set back."""
    latest = UNTIMED
    for event in chain:
        is_kept = event.time >= latest or (only_untimed and event.time > UNTIMED)
        latest = event.time if is_kept else latest
        yield event if is_kept else event._replace(time=latest)


def sitting(log: Log, id: int) -> Sitting:
    run_id, kind, own, started, stopped, state, finished = log.db.execute(
        "SELECT run, kind, settings, started, stopped, "
        "iif(walks > 0, assessments.state, standings.state), finished "
        "FROM assessments LEFT JOIN standings ON assessment = id WHERE id = ?",
        [id],
    ).fetchone()
    run = log.run(run_id)
    rows = log.db.execute(
        f"SELECT answered, item, {ANSWER_CODE}, {QUESTION_NAME}, extra FROM answers "
        "WHERE assessment = ? ORDER BY trial",
        [id],
    )
    answers = [
        Attempt(seconds(time), run.item_names[item], ANSWERS[code], question, bool(extra))
        for time, item, code, question, extra in rows
    ]
    settings = run.settings | json.loads(own or "{}")
    return Sitting(
        max([seconds(finished or started), *(answer.time for answer in answers)]),
        id,
        answers,
        (state if run.source == "live" else stopped) is not None,
        kind == "initial",
        settings.get("grade"),
        settings.get("count_extra", False),
        None if state is None else decode_items(run, state),
    )


def _steps(log: Log, run: Run, id: int) -> Iterator[tuple[_Place, Step]]:
    rows = log.db.execute(
        "SELECT walk, item, outcome, "
        "(SELECT state FROM standings WHERE assessment = ? AND standings.walks = walk), "
        f"answered, {ANSWER_CODE}, {QUESTION_NAME} FROM walks JOIN steps USING (assessment, walk) "
        "WHERE assessment = ? ORDER BY walk, step",
        [id, id],
    )
    for (walk, item, outcome, state), own in groupby(rows.fetchall(), key=lambda row: row[:4]):
        steps = [
            Step(seconds(time), run.item_names[item], ANSWERS[code], question, place == 0)
            for place, (*_, time, code, question) in enumerate(own)
        ]
        steps[-1] = steps[-1]._replace(outcome=outcome, state=state and decode_items(run, state))
        yield from (((id, walk, number), step) for number, step in enumerate(steps, 1))


def _practice(log: Log, student: int, runs: Sequence[int]) -> Iterator[Attempt]:
    rows = log.db.execute(
        f"SELECT answered, received, run, item, {ANSWER_CODE}, {QUESTION_NAME} FROM practice "
        f"WHERE student = ? AND {OF_RUNS} ORDER BY id",
        [student, as_json(runs)],
    )
    for answered, received, run, item, code, question in rows.fetchall():
        time = practice_time(answered, received)
        yield Attempt(time, log.run(run).item_names[item], ANSWERS[code], question)


def practice_time(answered: str | None, received: str | None) -> float:
    """A sender's clock that runs ahead must not put its answers after those still to come."""
    return min((seconds(text) for text in (answered, received) if text), default=UNTIMED)
