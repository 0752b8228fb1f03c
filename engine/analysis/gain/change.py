"""The net change in mastered items between two adaptive assessments of the same students.

The two assessments ask different questions, so there are no pairs of answers and no learning
types. Each is scored alone from the same prior, and the numbers mastered are compared.
Where the course changed in between, only the items that every version has are counted.

A progress assessment cannot be scored so. Its questions were chosen from an earlier result, and
without that result they make a student who learned nothing look many items better.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.gain.results import MasteryChange
from engine.analysis.gain.sittings import Pair, first_and_last, require_one_class
from engine.analysis.gain.statistics import intervals, significance
from engine.analysis.gain.tables import left_out_table
from engine.log.reading import Assessments, require_cohort
from engine.log.selection import Selection, select
from engine.log.sittings import Outline
from engine.log.states import decode_items
from engine.log.store import Log, Run
from engine.log.timeline import seconds
from engine.workers import Workers, spread
from kst.bits import Floats, Ints
from kst.checks import proportion, whole_number
from kst.errors import KstError, counted, quoted
from kst.files import PathLike
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.reading import LeftOut
from kst.responses import Responses

_STUDENTS_A_JOB = 200
_STEPS = 100  # the sign-flip test counts in whole steps, this many to the largest change
_QUICK_FIT: dict[str, Any] = {"classes": 8, "max_iterations": 40}


def mastery_change(
    db: PathLike,
    *,
    runs: Sequence[int] = (),
    cohort: str | None = None,
    pool: bool = False,
    level: float = 0.05,
    seed: int = 0,
    workers: Workers = None,
) -> MasteryChange:
    """The net change in items mastered, from each student's first full assessment to their last.

    Each assessment is scored alone from the same prior, as the expected number of items mastered.
    Live ones that were scored alike at the time keep the results that the pages showed.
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
    pool : bool, default False
        Take several classes as one. Without this or `cohort`, a log of several is refused.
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
        selection = select(log, runs, "all", cohort)
        require_cohort(log, selection, cohort)
        pairs, left_out = first_and_last(log, selection, cohort)
        require_one_class(log, pairs, left_out, may_mix=pool or cohort is not None)
        return change_of(log, selection, cohort, pairs, left_out, level, seed, workers)


def change_of(
    log: Log,
    selection: Selection,
    cohort: str | None,
    pairs: Sequence[Pair],
    left_out: Sequence[LeftOut],
    level: float = 0.05,
    seed: int = 0,
    workers: Workers = 1,
) -> MasteryChange:
    """From what `first_and_last` gave, inside the same `log.reading()`."""
    sittings = [own for pair in pairs for own in (pair.first, pair.last)]
    compared = Assessments.read(log, selection, cohort)
    compared = compared.where(np.isin(compared.rows["id"], [own.id for own in sittings]))
    shared = [q for q in compared.items if all(q in own.item_ids for own in compared.runs)]
    if not shared:
        raise KstError(f"{log.path}: The runs have no item in common. Choose some with `runs=`.")
    notes = []
    if others := sorted(set(compared.items).difference(shared)):
        notes.append(
            f"Not compared: {counted(len(others), 'item')} that only some versions of the course "
            f"have ({quoted(others, 5)})."
        )
    shown = _as_shown(log, sittings, shared)
    if shown is not None and all(_are_scored_alike(log, pair) for pair in pairs):
        by_student, by_item = shown.sum(axis=2), shown.sum(axis=0)
    else:
        by_student, by_item = _scored_again(compared, shared, notes, seed, workers)
        if shown is not None:
            notes.append(
                "The course, its model or the class's grade changed between the assessments, so "
                "both were scored again in one way. At the time, their results averaged "
                "{:.1f} and {:.1f}.".format(*shown.sum(axis=2).mean(axis=0))
            )
    table = _changes(by_student, [pair.student.name for pair in pairs], "student")
    table.insert(0, "cohort", [cohort or pair.student.cohort for pair in pairs])
    titles = {run.course or run.title: run.title for run in selection.runs}  # each one's latest
    used = {run.course or run.title for run in compared.runs}
    overall = {
        "classes": sorted(set(table.cohort)),
        "course": ", ".join(title for key, title in titles.items() if key in used),
        "first_dates": _dates(sittings[::2]),
        "last_dates": _dates(sittings[1::2]),
        "students": len(pairs),
        "items": len(shared),
        "simulated": any(run.is_simulated for run in selection.runs),
        **_tested(table, level, seed, workers),
    }
    return MasteryChange(
        overall=pd.Series(overall, dtype=object),
        notes=notes,
        items=_changes(by_item.T / len(pairs), shared, "item"),
        students=table,
        left_out=left_out_table(left_out),
        level=level,
    )


def _dates(sittings: Sequence[Outline]) -> list[str]:
    """The first and the last day, or nothing where the log has no times."""
    days = sorted(date.fromtimestamp(seconds(own.time)) for own in sittings if own.time)
    return [days[0].isoformat(), days[-1].isoformat()] if days else []


def _as_shown(log: Log, sittings: Sequence[Outline], items: list[str]) -> Floats | None:
    """[student, time, item]: the results that the pages gave, if all the assessments were live."""
    rows = []
    for own in sittings:
        if own.shown_state is None:
            return None
        state = decode_items(log.run(own.run), own.shown_state)
        rows.append([item in state for item in items])
    return np.array(rows, float).reshape(-1, 2, len(items))


def _are_scored_alike(log: Log, pair: Pair) -> bool:
    def scoring(own: Outline) -> tuple[int, str]:
        run = log.run(own.run)
        return run.model_id, str(run.settings.get("grade") if own.grade is None else own.grade)

    return scoring(pair.first) == scoring(pair.last)


def _scored_again(
    compared: Assessments, shared: list[str], notes: list[str], seed: int, workers: Workers
) -> tuple[Floats, Floats]:
    """Expected mastery under one model, as `_expected_mastery` gives it. It may add a note."""
    answers = compared.marks()
    answers = answers.where(~answers.flag("extra"))
    run = _run_with_most_answers(compared.runs, answers)
    model, responses = compared.log.model(run), _in_pairs(answers, compared.rows["student"], run)
    if dropped := len(answers.answer) - len(responses.answer):
        notes.append(f"Not used: {counted(dropped, 'answer')} to such items.")
    if len(shared) < len(compared.items):
        model = _fitted_to(responses, model, seed)
    jobs = [some for _, some in responses.batches(2 * _STUDENTS_A_JOB)]
    by_student, by_item = zip(
        *spread(partial(_expected_mastery, model, shared), jobs, workers), strict=True
    )
    return np.concatenate(by_student), np.sum(by_item, axis=0)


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
