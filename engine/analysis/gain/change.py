"""The net change in mastered items between two adaptive assessments of the same students.

The two assessments ask different questions, so there are no pairs of answers and no learning
types. Each is scored alone from the same prior, and the expected numbers mastered are compared.
Where the course changed in between, only the items that every version has are counted.

A progress assessment cannot be scored so. Its questions were chosen from an earlier result, and
without that result they make a student who learned nothing look many items better.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.gain.results import MasteryChange
from engine.analysis.gain.statistics import intervals, significance
from engine.analysis.gain.tables import left_out_table
from engine.log.reading import Assessments, require_cohort
from engine.log.selection import select
from engine.log.store import Log, Run
from engine.workers import Workers, spread
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number
from kst.errors import KstError, counted, quoted
from kst.files import PathLike
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.reading import LeftOut
from kst.responses import Responses, Student

_STUDENTS_A_JOB = 200
_STEPS = 100  # the sign-flip test counts in whole steps, this many to the largest change
_QUICK_FIT: dict[str, Any] = {"classes": 8, "max_iterations": 40}

_PROGRESS_ONLY = "only progress assessments follow the first"
_WHY_NOT_PROGRESS = (
    " A progress assessment builds on the earlier result, so the two cannot be compared fairly. "
    "Have the class take a second initial assessment; in a simulation, "
    '`follow_up="initial"`.'
)


def mastery_change(
    db: PathLike,
    *,
    runs: Sequence[int] = (),
    cohort: str | None = None,
    level: float = 0.05,
    seed: int = 0,
    workers: Workers = None,
) -> MasteryChange:
    """The net change in items mastered, from each student's first full assessment to their last.

    Each assessment is scored alone from the same prior, as the expected number of items mastered.
    The verdict is from an exact sign-flip test over students, and the interval from resampling
    them. If the course was edited in between, only the items that every version has are counted.

    Parameters
    ----------
    db : path
        A log.
    runs : sequence of int, optional
        The runs to use. By default, the latest and those like it.
    cohort : str, optional
        The one class to use.
    level : float, default 0.05
        The significance level, which also sets the interval.
    seed : int, default 0
    workers : int or str, optional
        A number of processes, or a Dask scheduler's address. By default, all cores for a long job.

    Returns
    -------
    MasteryChange

    Examples
    --------
    >>> import engine, kst, tempfile
    >>> model = kst.Model(kst.Structure.from_prerequisites([("a", "b"), ("b", "c"), ("c", "d")]))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = engine.simulate(model, 40, f"{folder}/log.db", learn=3, follow_up="initial")
    ...     found = engine.mastery_change(f"{folder}/log.db")
    >>> found.overall.verdict
    'learning'
    """
    proportion(level, "The significance level", 0.001, 0.5)
    whole_number(seed, "The seed")
    with Log(db) as log, log.reading():
        selection = select(log, runs, "all")
        require_cohort(log, selection, cohort)
        pairs, students, left_out = _first_and_last(Assessments.read(log, selection, cohort))
        answers = pairs.marks()
        answers = answers.where(~answers.flag("extra"))
        run = _run_with_most_answers(pairs.runs, answers)
        model = log.model(run)
    shared = [q for q in pairs.items if all(q in own.item_ids for own in pairs.runs)]
    if not shared:
        raise KstError(f"{db}: The runs have no item in common. Choose some with `runs=`.")
    responses = _in_pairs(answers, pairs.rows["student"], run)
    if len(shared) < len(pairs.items):
        model = _fitted_to(responses, model, seed)
    jobs = [some for _, some in responses.batches(2 * _STUDENTS_A_JOB)]
    by_student, by_item = zip(
        *spread(partial(_expected_mastery, model, shared), jobs, workers), strict=True
    )
    table = _changes(np.concatenate(by_student), [s.name for s in students], "student")
    table.insert(0, "cohort", [student.cohort for student in students])
    overall = {
        "students": len(students),
        "items": len(shared),
        "simulated": any(run.is_simulated for run in selection.runs),
        **_tested(table, level, seed, workers),
    }
    notes = []
    if others := sorted(set(pairs.items).difference(shared)):
        notes.append(
            f"Not compared: {counted(len(others), 'item')} that only some versions of the course "
            f"have ({quoted(others, 5)})."
        )
    if dropped := len(answers.answer) - len(responses.answer):
        notes.append(f"Not used: {counted(dropped, 'answer')} to such items.")
    return MasteryChange(
        overall=pd.Series(overall, dtype=object),
        notes=notes,
        items=_changes(np.sum(by_item, axis=0).T / len(students), shared, "item"),
        students=table,
        left_out=left_out_table(left_out),
        level=level,
    )


def _first_and_last(assessments: Assessments) -> tuple[Assessments, list[Student], list[LeftOut]]:
    """The two assessments of each student who has two, and those students in the order of ids."""
    rows, whose = assessments.rows, assessments.students()
    ids, is_finished, is_progress = (rows[f].tolist() for f in ("student", "finished", "progress"))
    namesakes = Counter((own.name, own.cohort) for own in set(whose))
    chosen: list[int] = []
    students, left_out = [], []
    for _, group in groupby(sorted(range(len(ids)), key=ids.__getitem__), key=ids.__getitem__):
        student = whose[(own := list(group))[0]]
        if namesakes[student.name, student.cohort] > 1:
            student = student._replace(
                name=f"{student.name} ({student.id.removeprefix(student.name + ' ')})"
            )
        finished = [row for row in own if is_finished[row]]
        if len(full := [row for row in finished if not is_progress[row]]) > 1:
            chosen += full[0], full[-1]
            students.append(student)
        elif len(finished) > 1:
            left_out.append(LeftOut("student", student.name, _PROGRESS_ONLY))
        else:
            reason = f"{'only one' if finished else 'no'} finished assessment"
            left_out.append(LeftOut("student", student.name, reason))
    if not students:
        has_progress = any(entry.reason == _PROGRESS_ONLY for entry in left_out)
        raise KstError(
            f"{assessments.log.path}: No student has finished two full assessments."
            + (_WHY_NOT_PROGRESS if has_progress else "")
        )
    return assessments.where(np.sort(chosen)), students, left_out


def _run_with_most_answers(runs: Sequence[Run], answers: Responses) -> Run:
    """The latest run whose model takes the most answers. Leaving some out would bias a side."""
    counts = dict(zip(answers.items, np.bincount(answers.item).tolist(), strict=False))
    return max(reversed(runs), key=lambda run: sum(counts.get(q, 0) for q in run.item_ids))


def _in_pairs(answers: Responses, student: Ints, run: Run) -> Responses:
    """On the run's items, with student s's assessments as the people 2s and 2s + 1."""
    person = np.argsort(np.argsort(student, kind="stable"))[answers.person]
    item = pd.Index(list(run.item_ids)).get_indexer(pd.Index(answers.items))[answers.item]
    moved = replace(answers, items=tuple(run.item_ids), person=person, item=item)
    kept = np.flatnonzero(item >= 0)
    return moved.where(kept[np.argsort(person[kept], kind="stable")])


def _fitted_to(responses: Responses, model: Model, seed: int) -> Model:
    """A model of these students, from both of their assessments alike.

    A prior that suits them badly pulls each result aside. That cancels only while both
    assessments can ask the same items.
    """
    rates: dict[str, Any] = {"careless": model.careless, "guess": model.guess}
    return fit_classes(model.structure, responses, seed=seed, **rates, **_QUICK_FIT).model


def _expected_mastery(
    model: Model, items: list[str], responses: Responses
) -> tuple[Floats, Floats]:
    """Expected mastery summed by student as [student, time], and by item as [time, item]."""
    mastery = model.posterior(responses)[items].to_numpy().reshape(len(responses) // 2, 2, -1)
    return mastery.sum(axis=2), mastery.sum(axis=0)


def _changes(both: Floats, names: Sequence[str], kind: str) -> pd.DataFrame:
    table = pd.DataFrame(both, pd.Index(names, name=kind), ["before", "after"])
    return table.assign(change=table.after - table.before)


def _tested(table: pd.DataFrame, level: float, seed: int, workers: Workers) -> dict[str, Any]:
    changes = table.change.to_numpy().round(9)
    step = np.abs(changes).max() / _STEPS or 1
    p_value = significance.sign_flip(np.rint(changes / step).astype(np.int64))
    totals = intervals.resample_students(changes[:, None], [seed], workers)
    means = {name: float(table[name].mean()) for name in ("before", "after", "change")}
    row = intervals.with_bounds(means, {"change": totals[:, 0] / len(table)}, len(table), level)
    return row | {
        "p_value": p_value,
        "verdict": significance.verdict(row["change"], p_value, level),
    }
