"""Sittings replayed through a model, and written as assessments in order of time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.assessment import MAX_QUESTIONS, Assessment, Settings
from engine.log.importing.answers import iso_texts, rows_of
from engine.log.records import Record, append_rows, record_of
from engine.log.states import encode_state
from engine.log.store import Log, Run, as_json
from engine.practice.walk import Walk, WalkRule
from engine.workers import Progress, Workers, spread
from kst.answers import ANSWERS, RIGHT, UNKNOWN, Answer
from kst.models.model import Model
from kst.models.replay import replay
from kst.response_reader.ordering import occasion_rank
from kst.responses import Responses

SETTINGS = asdict(Settings(max_questions=MAX_QUESTIONS, settled=None, extra_problem=False))

_BATCH = 1_000  # sittings
_ROWS_AT_ONCE = 500


@dataclass
class Rewrite:
    """What the log must take: each of `sittings` has the `id` of its assessment, or 0 if new."""

    answers: pd.DataFrame  # sorted by `group`, which is a position among the sittings
    sittings: pd.DataFrame  # in the order of writing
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
    group = sittings.index.get_indexer(pd.Index(answers.group))
    order = np.argsort(group, kind="stable")[np.count_nonzero(group < 0) :]
    return Rewrite(
        answers.assign(group=group).take(order), sittings.reset_index(drop=True), obsolete
    )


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
    rows, items = rewrite.answers, model.structure.items
    question, questions = pd.factorize(rows.question)
    answers = Responses(
        tuple(map(str, rewrite.sittings.index)),
        items,
        rows.group.to_numpy(),
        pd.Index(items).get_indexer(pd.Index(rows["item"])),
        rows.code.to_numpy(np.int8),
        questions=tuple(questions),
        question=question,
        details={"extra": rows.extra.to_numpy()},
    )
    by_run = {id: run.walk_rule if run.details["practice"] else None for id, run in runs.items()}
    rules = [by_run[id] for id in rewrite.sittings.run.tolist()]
    run = replace(runs[0], item_ids=dict(model.structure.domain.positions))
    jobs = [
        (model, run, batch, rules[number * _BATCH : (number + 1) * _BATCH])
        for number, (_, batch) in enumerate(answers.batches(_BATCH))
    ]
    for done, record in enumerate(chain.from_iterable(spread(_records, jobs, workers)), 1):
        yield record
        if progress:
            progress(done, len(rules))


def _records(job: tuple[Model, Run, Responses, list[WalkRule | None]]) -> list[Record]:
    """A sitting has a rule only if it is practice."""
    model, run, answers, rules = job
    has_extra = np.isin(range(len(answers)), answers.person[answers.flag("extra")])
    # With no extra problem to predict, only the result is wanted.
    states, errors, _ = replay(model, answers.where(~has_extra[answers.person]))
    states, starts = states.take(model.structure.notion_of, axis=1), answers.starts
    plain = record_of(run, "", Assessment(model, 0, **run.settings)).head
    records = []
    for sitting, rule in enumerate(rules):
        if has_extra[sitting]:
            own = answers.where(slice(starts[sitting], starts[sitting + 1]))
            record = record_of(run, "", _with_extra_problem(model, run, own))
        else:
            result = {
                "state": encode_state(states[sitting]),
                "expected_errors": round(errors.item(sitting), 3),
            }
            record = Record("", plain | result)
        walks = enumerate(_walks(answers.pairs(sitting), rule) if rule else [], 1)
        record.rows["walks"] = [(n, run.item_ids[walk.item], walk.outcome) for n, walk in walks]
        records.append(record)
    return records


def _with_extra_problem(model: Model, run: Run, answers: Responses) -> Assessment:
    assert answers.question is not None
    is_extra = answers.flag("extra")
    # An extra problem is drawn from the askable items, so it is the only askable one.
    askable = [answers.items[item] for item in answers.item[is_extra]]
    settings: dict[str, Any] = {"extra_problem": True, "items": askable}
    assessment = Assessment(model, 0, **run.settings | settings)
    columns = answers.item, answers.answer, is_extra, answers.question
    for item, code, extra, question in zip(*(own.tolist() for own in columns), strict=True):
        assessment.tell(answers.items[item], ANSWERS[code], extra, answers.questions[question])
    return assessment


def _walks(answers: Sequence[tuple[str, Answer]], rule: WalkRule) -> list[Walk]:
    """Attempts after a failure begin a new walk, and those after mastery belong to none."""
    walks: list[Walk] = []
    latest: dict[str, Walk] = {}
    for item, answer in answers:
        if item not in latest or latest[item].outcome == "failed":
            walks.append(Walk(item, rule))
            latest[item] = walks[-1]
        if not latest[item].outcome:
            latest[item].step(answer is True)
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

    item_ids, sittings = list(run.item_ids.values()), rewrite.sittings
    heads = rows_of(sittings, "id", "student", "run", "occasion", "progress")
    ids = []
    for record, started, head in zip(records, iso_texts(sittings.started), heads, strict=True):
        id, student, run_id, occasion, is_progress = head
        record.head |= {
            "id": id or None,
            "student": student_ids.get(student, student),
            "run": run_id or run.id,
            "kind": "progress" if is_progress else "initial",
            "started": started,
            "occasion": occasion or None,
        }
        ids.append(log.insert("assessments", **record.head))
        walks = [(walk, item_ids[item], outcome) for walk, item, outcome in record.rows["walks"]]
        append_rows(log, ids[-1], {"walks": walks})

    sizes = sittings.answers.to_numpy()
    starts = np.cumsum(sizes) - sizes
    columns = _columns(log, run, rewrite.answers)
    columns["assessment"] = np.repeat(ids, sizes)
    columns["trial"] = np.arange(sizes.sum()) - np.repeat(starts, sizes) + 1
    if columns["extra"].any():
        predictions = np.full((2, sizes.sum()), np.nan)  # SQLite stores NaN as NULL
        for start, record in zip(starts, records, strict=True):
            if rows := record.rows.get("answers"):
                predictions[:, start : start + len(rows)] = np.transpose([r[-2:] for r in rows])
        columns["extra_mastery"], columns["extra_success"] = predictions
    _insert_answers(log, columns)


def _columns(log: Log, run: Run, answers: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Those of the table `answers` that the file gives, but for any that is empty throughout."""
    names = [(name,) for name in answers.question.unique().tolist() if name]
    log.db.conn.executemany("INSERT OR IGNORE INTO question_names (name) VALUES (?)", names)
    is_right = answers.code == RIGHT
    flags = {"correct": is_right, "dont_know": answers.code == UNKNOWN, "extra": answers.extra}
    columns = {name: flag.to_numpy(np.int8) for name, flag in flags.items()}
    item, items = pd.factorize(answers["item"])
    columns["item"] = np.array([run.item_ids[name] for name in items], np.int64)[item]
    if names:
        questions = dict(log.db.execute("SELECT name, id FROM question_names"))
        columns["question"] = np.array(list(map(questions.get, answers.question.tolist())))
    given, texts = pd.factorize(answers.given)
    if any(texts):
        columns["given"] = np.array([*(text or None for text in texts), None], object)[given]
    if answers.time.notna().any():
        columns["answered"] = np.array(iso_texts(answers.time), object)
    if (is_partial := answers.score != is_right).any():
        columns["score"] = answers.score.where(is_partial).to_numpy()
    return columns


def _insert_answers(log: Log, columns: Mapping[str, NDArray[Any]]) -> None:
    """Many rows in one statement take half as long as one row in each."""
    row = f"({', '.join('?' * len(columns))})"
    for start in range(0, len(columns["trial"]), _ROWS_AT_ONCE):
        some = [own[start : start + _ROWS_AT_ONCE].tolist() for own in columns.values()]
        values = ", ".join([row] * len(some[0]))
        sql = f"INSERT INTO answers ({', '.join(columns)}) VALUES {values}"
        log.db.conn.execute(sql, list(chain.from_iterable(zip(*some, strict=True))))
