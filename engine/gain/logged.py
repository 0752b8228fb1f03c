"""The net change in mastered items between two adaptive assessments of the same students.

The two assessments ask different questions, so there are no pairs of answers and no learning
types. Each is replayed alone from the same prior, and the expected numbers mastered are compared.

A progress assessment cannot be replayed so. Its questions were chosen from an earlier result, and
without that result they make a student who learned nothing look many items better.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from engine.gain import intervals, significance
from engine.gain.guessing import proportion
from engine.gain.scores import LeftOut
from engine.gain.tables import listed
from engine.gain.wording import change_headline
from engine.log.selection import Selection, integers, select
from engine.log.store import ANSWER_CODE, Log
from engine.workers import Workers, spread
from kst.bits import Floats
from kst.checks import whole_number
from kst.errors import KstError, counted, suggestion
from kst.formats.files import PathLike
from kst.models.model import Model
from kst.responses import Responses

_STUDENTS_A_JOB = 200
_STEPS = 100  # the sign-flip test counts in whole steps, this many to the largest change

_PROGRESS_ONLY = "only progress assessments follow the first"
_WHY_NOT_PROGRESS = (
    " A progress assessment builds on the earlier result, so the two cannot be compared fairly. "
    "Have the class take a second initial assessment; in a simulation, --follow-up initial."
)


@dataclass(frozen=True, eq=False)
class MasteryChange:
    """`before`, `after` and `change` count items or, in `items`, are shares of the students."""

    summary: str
    overall: "pd.Series[Any]"
    notes: list[str]
    items: pd.DataFrame
    students: pd.DataFrame
    left_out: pd.DataFrame
    level: float

    def __repr__(self) -> str:
        return f"<MasteryChange: {self.summary}>"

    def write_report(self, path: str | os.PathLike[str]) -> None:
        from engine.report.gain import write_change_report

        write_change_report(self, path)


class _Student(NamedTuple):
    name: str
    cohort: str
    first: int  # ids of assessments
    last: int


def mastery_change(
    db: PathLike,
    *,
    runs: Sequence[int] = (),
    cohort: str | None = None,
    level: float = 0.05,
    seed: int = 0,
    workers: Workers = None,
) -> MasteryChange:
    """From each student's first finished full assessment in a log to their last."""
    proportion(level, "The significance level", 0.001, 0.5)
    whole_number(seed, "The seed")
    with Log(db) as log, log.reading():
        selection = select(log, runs, "all")
        students, left_out = _students(log, selection, cohort)
        run = selection.runs[-1]
        model = log.model(run)
        responses, dropped = _answers(log, selection, students)
    jobs = [some for _, some in responses.batches(2 * _STUDENTS_A_JOB)]
    by_student, by_item = zip(*spread(partial(_replay, model), jobs, workers), strict=True)
    table = _changes(np.concatenate(by_student), [s.name for s in students], "student")
    table.insert(0, "cohort", [student.cohort for student in students])
    overall = {
        "students": len(students),
        "items": len(model.structure.items),
        "simulated": any(run.is_simulated for run in selection.runs),
        **_tested(table, level, seed, workers),
    }
    notes = []
    if dropped:
        notes.append(
            f"Not used: {counted(dropped, 'answer')} to items that the course no longer has."
        )
    items = _changes(np.sum(by_item, axis=0).T / len(students), model.structure.items, "item")
    summary = change_headline(overall, level)
    return MasteryChange(
        summary, pd.Series(overall, dtype=object), notes, items, table, listed(left_out), level
    )


def _students(
    log: Log, selection: Selection, cohort: str | None
) -> tuple[list[_Student], list[LeftOut]]:
    rows = log.db.execute(
        "SELECT name, cohort, assessments.id, kind, stopped FROM assessments "
        f"JOIN students ON students.id = student WHERE {selection.where} "
        "ORDER BY student, assessments.id"
    ).fetchall()
    if cohort is not None and cohort not in (cohorts := {row[1] for row in rows}):
        raise KstError(f"{log.path}: There is no class {cohort!r}.{suggestion(cohort, cohorts)}")
    rows = [row for row in rows if cohort in (None, row[1])]
    students, left_out = [], []
    for (name, own_cohort), own in groupby(rows, key=lambda row: row[:2]):
        finished = [(id, kind) for _, _, id, kind, stopped in own if stopped]
        if len(full := [id for id, kind in finished if kind == "initial"]) > 1:
            students.append(_Student(name, own_cohort, full[0], full[-1]))
        elif len(finished) > 1:
            left_out.append(LeftOut("student", name, _PROGRESS_ONLY))
        else:
            reason = f"{'only one' if finished else 'no'} finished assessment"
            left_out.append(LeftOut("student", name, reason))
    if not students:
        has_progress = any(entry.reason == _PROGRESS_ONLY for entry in left_out)
        raise KstError(
            f"{log.path}: No student has finished two full assessments."
            + (_WHY_NOT_PROGRESS if has_progress else "")
        )
    return students, left_out


def _answers(log: Log, selection: Selection, students: list[_Student]) -> tuple[Responses, int]:
    """Student s's assessments are the people 2s and 2s + 1. Also, the answers to unknown items."""
    assessment, item, answer = integers(
        log,
        f"SELECT assessment, item, {ANSWER_CODE} FROM answers WHERE NOT extra AND "
        f"assessment IN (SELECT id FROM assessments WHERE {selection.where})",
        3,
    )
    ids = [id for student in students for id in (student.first, student.last)]
    run = selection.runs[-1]
    items = log.model(run).structure.items
    person = pd.Index(ids).get_indexer(assessment)
    position = pd.Index([run.item_ids[name] for name in items]).get_indexer(item)
    kept = np.flatnonzero((person >= 0) & (position >= 0))
    everything = Responses(tuple(map(str, ids)), items, person, position, answer.astype(np.int8))
    kept = kept[np.argsort(person[kept], kind="stable")]
    return everything.where(kept), int((person >= 0).sum()) - len(kept)


def _replay(model: Model, responses: Responses) -> tuple[Floats, Floats]:
    """Expected mastery summed by student as [student, time], and by item as [time, item]."""
    mastery = model.posterior(responses).to_numpy().reshape(len(responses) // 2, 2, -1)
    return mastery.sum(axis=2), mastery.sum(axis=0)


def _changes(both: Floats, names: Sequence[str], kind: str) -> pd.DataFrame:
    table = pd.DataFrame(both, pd.Index(names, name=kind), ["before", "after"])
    return table.assign(change=table.after - table.before)


def _tested(table: pd.DataFrame, level: float, seed: int, workers: Workers) -> dict[str, Any]:
    changes = table.change.to_numpy().round(9)
    step = np.abs(changes).max() / _STEPS or 1
    p_value = significance.sign_flip(np.rint(changes / step).astype(np.int64))
    (totals,) = intervals.resample([intervals.Urn.of_students(changes[:, None])], seed, workers)
    means = {name: float(table[name].mean()) for name in ("before", "after", "change")}
    row = intervals.with_bounds(means, {"change": totals[:, 0] / len(table)}, len(table), level)
    return row | {
        "p_value": p_value,
        "verdict": significance.verdict(row["change"], p_value, level),
    }
