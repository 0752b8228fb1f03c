"""Sittings replayed through a model, and written as assessments in order of time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, count
from typing import Any

import pandas as pd

from engine.assessment import MAX_QUESTIONS, Assessment, Settings
from engine.log.importing.answers import iso_texts, rows_of
from engine.log.records import Particulars, Record, append_rows, record_of
from engine.log.store import Log, Run, as_json
from engine.practice.walk import Walk, WalkRule
from engine.workers import Progress, Workers, spread
from kst.answers import ANSWERS, RIGHT, UNKNOWN
from kst.models.model import Model
from kst.response_reader.ordering import occasion_rank

SETTINGS = asdict(Settings(max_questions=MAX_QUESTIONS, settled=None, extra_problem=False))

_BATCH = 250  # sittings

_Answer = tuple[str, int, bool, str]  # the item, the code, whether it is extra, and the question
_Job = tuple[list[_Answer], WalkRule | None]  # a rule only for practice


@dataclass
class Rewrite:
    """What the log must take: each of `sittings` has the `id` of its assessment, or 0 if new."""

    answers: pd.DataFrame  # sorted by `group`
    sittings: pd.DataFrame  # by group, in the order of writing
    obsolete: list[int]  # assessments that are replaced


def rewrite_of(answers: pd.DataFrame, stale_runs: Sequence[int]) -> Rewrite:
    """Give each student's assessment ids to their sittings anew, so that the ids follow time.

    The answers are in order within each `group`, which is one sitting. A sitting that the file has
    anything of goes to the new run, which is 0 until it is written.
    """
    is_logged = answers.run > 0
    logged = answers.sitting.where(is_logged)
    sittings = (
        answers.assign(
            logged=logged,
            logged_size=logged.map(logged.value_counts()),
            is_added=~is_logged,
            in_order=-answers.sitting,
            run=answers.run.where(~answers.in_file, 0),
        )
        .groupby("group")
        .agg(
            student=("student", "first"),
            run=("run", "min"),
            occasion=("occasion", "first"),
            progress=("progress", "any"),
            started=("time", "min"),
            answers=("code", "size"),
            added=("is_added", "sum"),
            was=("logged", "min"),
            parts=("logged", "nunique"),
            logged_size=("logged_size", "max"),
            in_order=("in_order", "min"),
        )
        .sort_values(["was", "in_order"], kind="stable")
    )
    sittings = _in_order_of_time(sittings)
    free = defaultdict(list)
    known = answers[is_logged].drop_duplicates("sitting").sort_values("sitting", ascending=False)
    for student, id in rows_of(known, "student", "sitting"):
        free[student].append(id)
    sittings["id"] = [free[own].pop() if free[own] else 0 for own in sittings.student.tolist()]
    is_kept = (sittings.id == sittings.was) & (sittings.parts == 1)
    is_kept &= (sittings.answers == sittings.logged_size) & ~sittings.run.isin([0, *stale_runs])
    obsolete = sorted(set(known.sitting) - set(sittings.id[is_kept]))
    sittings = sittings[~is_kept]
    return Rewrite(answers[answers.group.isin(sittings.index)], sittings, obsolete)


def _in_order_of_time(sittings: pd.DataFrame) -> pd.DataFrame:
    """A student's timed sittings change places among themselves, as do those whose occasions show
    an order, such as "pre" and "post". The others stay as they were imported.
    """
    ranks = {occasion: occasion_rank(occasion) for occasion in sittings.occasion.unique()}
    comparable = defaultdict(list)
    for place, row in enumerate(rows_of(sittings, "student", "occasion", "started")):
        student, occasion, started = row
        kind, rank = ranks[occasion] if math.isnan(started) else (None, [started])
        comparable[student, kind].append((rank, place))
    order = list(range(len(sittings)))
    for own in comparable.values():
        for (_, place), (_, taker) in zip(own, sorted(own), strict=True):
            order[place] = taker
    return sittings.iloc[order]


def _spans(rewrite: Rewrite) -> list[slice]:
    starts = rewrite.answers.group.searchsorted(rewrite.sittings.index).tolist()
    return [slice(a, a + n) for a, n in zip(starts, rewrite.sittings.answers.tolist(), strict=True)]


def replayed(
    model: Model,
    rewrite: Rewrite,
    runs: Mapping[int, Run],
    workers: Workers,
    progress: Progress | None,
) -> Iterator[Record]:
    """By sitting: a record whose items are positions in the model.

    It has `answers` only where there is an extra problem, for the predictions.
    """
    rows = list(rows_of(rewrite.answers, "item", "code", "extra", "question"))
    rules = {id: run.walk_rule if run.details["practice"] else None for id, run in runs.items()}
    each: list[Any] = [
        (rows[span], rules[run])
        for span, run in zip(_spans(rewrite), rewrite.sittings.run.tolist(), strict=True)
    ]
    run = replace(runs[0], item_ids=dict(model.structure.domain.positions))
    jobs = [(model, run, each[start : start + _BATCH]) for start in range(0, len(each), _BATCH)]
    for done, record in enumerate(chain.from_iterable(spread(_records, jobs, workers)), 1):
        yield record
        if progress:
            progress(done, len(each))


def _records(batch: tuple[Model, Run, list[_Job]]) -> list[Record]:
    model, run, jobs = batch
    records = []
    for answers, rule in jobs:
        # An extra problem is drawn from the askable items, so it is the only askable one.
        extra = [item for item, _, is_extra, _ in answers if is_extra]
        own: dict[str, Any] = {"extra_problem": True, "items": extra} if extra else {}
        assessment = Assessment(model, 0, **run.settings | own)
        if extra:
            for item, code, is_extra, question in answers:
                assessment.tell(item, ANSWERS[code], is_extra, question)
        else:  # with nothing to predict, only the result is wanted, which takes half the time
            for item, code, _, question in answers:
                shifts = model.questions.shifts_of(item, question)
                assessment.estimate.observe(run.item_ids[item], ANSWERS[code], shifts)
            assessment.questions = len(answers)
        record = record_of(run, "", assessment, _walks(answers, rule) if rule else [])
        del record.rows["steps"]  # they are among the answers
        records.append(record)
    return records


def _walks(answers: Sequence[_Answer], rule: WalkRule) -> list[Walk]:
    """Attempts after a failure begin a new walk, and those after mastery belong to none."""
    walks: list[Walk] = []
    latest: dict[str, Walk] = {}
    for item, code, *_ in answers:
        if item not in latest or latest[item].outcome == "failed":
            walks.append(Walk(item, rule))
            latest[item] = walks[-1]
        if not latest[item].outcome:
            latest[item].step(code == RIGHT)
    return walks


def write(
    log: Log,
    run: Run,
    stale_runs: Sequence[Run],
    rewrite: Rewrite,
    records: Sequence[Record],
    student_ids: Mapping[int, int],
) -> None:
    """Call it inside `log.writing()`. The stale runs take the new run's model."""
    execute = log.db.conn.executemany
    execute("DELETE FROM assessments WHERE id = ?", [(id,) for id in rewrite.obsolete])
    changes = [(run.model_id, as_json(own.details), own.id) for own in stale_runs]
    execute("UPDATE runs SET model = ?, details = ? WHERE id = ?", changes)

    item_ids, columns = list(run.item_ids.values()), _columns(log, run, rewrite.answers)
    sittings = rewrite.sittings
    heads = rows_of(sittings, "id", "student", "run", "occasion", "progress")
    each = zip(records, _spans(rewrite), iso_texts(sittings.started), heads, strict=True)
    for record, span, started, head in each:
        id, student, run_id, occasion, is_progress = head
        record.head |= {
            "id": id or None,
            "student": student_ids.get(student, student),
            "run": run_id or run.id,
            "kind": "progress" if is_progress else "initial",
            "started": started,
            "occasion": occasion or None,
        }
        own = [column[span] for column in columns]
        if predicted := record.rows["answers"]:
            own[4:6] = [row[-2] for row in predicted], [row[-1] for row in predicted]
        walks = [(walk, item_ids[item], outcome) for walk, item, outcome in record.rows["walks"]]
        rows = {"answers": list(zip(count(1), *own)), "walks": walks}
        append_rows(log, log.insert("assessments", **record.head), rows)


def _columns(log: Log, run: Run, answers: pd.DataFrame) -> list[list[Any]]:
    """Those of the table `answers` from `item` on, with the two predictions still empty."""
    names = [(name,) for name in answers.question.unique().tolist() if name]
    log.db.conn.executemany("INSERT OR IGNORE INTO question_names (name) VALUES (?)", names)
    questions = dict(log.db.execute("SELECT name, id FROM question_names"))
    is_right, empty = answers.code == RIGHT, [None] * len(answers)
    particulars: dict[str, list[Any]] = {
        "given": [text or None for text in answers.given.fillna("").tolist()],
        "answered": iso_texts(answers.time),
        "question": list(map(questions.get, answers.question.tolist())),
        "score": answers.score.astype(object).where(answers.score != is_right, None).tolist(),
    }
    flags = is_right, answers.code == UNKNOWN, answers.extra
    columns: list[list[Any]] = [[run.item_ids[item] for item in answers["item"].tolist()]]
    columns += [flag.astype(int).tolist() for flag in flags]
    columns += [empty, empty, *(particulars.get(name, empty) for name in Particulars._fields)]
    while columns[-1] == empty:  # SQLite binds None slowly
        columns.pop()
    return columns
