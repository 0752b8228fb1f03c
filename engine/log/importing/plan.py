"""What an import changes in a log, worked out before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from engine.log.cohorts import NO_COHORT
from engine.log.importing.answers import (
    DAY,
    EARLIEST_MOMENT,
    content_digest,
    has_one_bare_date,
    logged_answers,
)
from engine.log.importing.overlap import (
    Overlap,
    earlier_versions,
    on_the_logs_clock,
    pair_within_versions,
    twins_by_time,
)
from engine.log.importing.sittings import cut, merged, mostly_repeats, with_moments
from engine.log.importing.students import find_students, refuse_other_names
from engine.log.importing.writing import Rewrite, rewrite_of
from engine.log.reading import microseconds
from engine.log.store import Log, Run
from kst.bits import Ints
from kst.errors import quoted, warn
from kst.models.model import Model
from kst.responses import Student
from kst.spelling import alike, folded
from kst.structures.structure import Structure
from kst.tables.table import numbered


@dataclass(frozen=True)
class Request:
    """A file's answers, and what the user and the file say of them."""

    answers: pd.DataFrame
    people: Sequence[Student]
    model: Model | None
    items: Sequence[str]
    overlap: Overlap | None
    is_named: bool  # the user named the occasion
    is_renamed: bool  # an id under another name is the same student
    details: dict[str, Any]  # for the run; `practice_stated` is True, False or None


@dataclass(frozen=True)
class Plan:
    model: Model
    details: dict[str, Any]  # of the new run
    stale_runs: list[Run]  # earlier ones whose model or details change, with the new details
    rewrite: Rewrite
    students: dict[int, tuple[Student, bool]]  # by id; whether the file has their latest answer


def imports_of(log: Log) -> list[Run]:
    return [run for run in log.runs() if run.source == "imported"]


def plan_import(log: Log, request: Request) -> Plan | None:
    """None if the log has all of the answers. Call it inside `log.reading()`."""
    imports = imports_of(log)
    created = dict(log.db.execute("SELECT id, created FROM runs").fetchall())
    imported_at = dict(zip(created, microseconds(list(created.values())).tolist(), strict=True))
    format_1 = [run for run in imports if "practice_stated" not in run.details]
    content = _content(request)
    same = [run for run in imports if content and _is_same_file(run, content, request)]
    if same := same or _format_1_imports_of(request, format_1, imported_at):
        _warn_of_another_structure(log, same[0], request)
        return None

    ids = find_students(log, request.people, [run.id for run in format_1])
    if not request.is_renamed:
        refuse_other_names(log, ids, request.people)
    names = {id: person.name for id, person in zip(ids, request.people, strict=True)}
    new = request.answers.assign(student=np.array(ids)[request.answers.student])
    model, family, spellings = _family(log, imports, request)
    new["item"] = new["item"].replace(spellings) if spellings else new["item"]
    old = logged_answers(log, ids, (run.id for run in family))
    new = on_the_logs_clock(new, old, request.overlap, names)
    twin = twins_by_time(new, old, request.overlap, names, request.is_named)
    versions = earlier_versions(
        new, old, twin, imported_at, request.overlap, names, request.is_named
    )
    pair_within_versions(new, old, twin, versions)
    if (twin >= 0).all():
        _warn_of_another_structure(log, log.run(int(old.run[twin[0]])), request)
        return None

    latest = new.student.map(old.groupby("student").time.max())
    is_latest = ~(new.time.fillna(np.inf) < latest)
    newest = new.loc[is_latest, ["student", "time"]].sort_values("time", kind="stable")
    students = {id: (person, False) for id, person in zip(ids, request.people, strict=True)}
    newest = newest.drop_duplicates("student", keep="last")
    for id, person in zip(newest.student, request.answers.student[newest.index], strict=True):
        students[id] = request.people[person], True

    if request.details["adaptive"]:  # such an assessment goes on where its first answers are
        versions |= zip(new.sitting[twin >= 0], old.sitting[twin[twin >= 0]], strict=True)
    old = _rebuilt(old, twin, versions, model, family, imports)
    answers = _joined(new, old, twin, versions)
    answers, details, flipped = _in_sittings(answers, family, request.details)
    details |= {"content": content, "number": len(imports) + 1}
    stale = [
        flipped.get(run.id, run)
        for run in family
        if run.id in flipped or len(run.item_ids) < len(model.structure.items)
    ]
    return Plan(model, details, stale, rewrite_of(answers, [run.id for run in stale]), students)


def _content(request: Request) -> str | None:
    """What shows that a file is the same as an earlier one. Times alone show it too."""
    answers = request.answers
    if (answers.time >= EARLIEST_MOMENT).all() and not has_one_bare_date(answers):
        return None
    who = [(person.cohort, person.id) for person in request.people]
    marks = answers[["item", "code", "score", "question", "occasion", "time"]].fillna({"time": 0.0})
    return content_digest(who, answers.student.to_numpy(), answers.sitting.to_numpy(), marks)


def _is_same_file(run: Run, content: str, request: Request) -> bool:
    """The answers agree, and so do those other columns, such as `attempt`, that both files have."""
    ours, theirs = request.details["unkept"], run.details.get("unkept", {})
    return run.details.get("content") == content and all(
        ours[header] == theirs[header] for header in ours.keys() & theirs.keys()
    )


def _format_1_imports_of(
    request: Request, runs: Sequence[Run], imported_at: dict[int, float]
) -> list[Run]:
    """Format 1 kept only marks, under the id or the name, with or without class and occasion."""
    answers = request.answers
    runs = [run for run in runs if not answers.time.max() > imported_at[run.id] + DAY]
    if request.is_named or not runs:
        return []
    spellings = {
        tuple((p.cohort if has_class else NO_COHORT, p[word]) for p in request.people)
        for has_class, word in product((True, False), (0, 1))
    }
    person, sitting = answers.student.to_numpy(), answers.sitting.to_numpy()
    digests = {
        content_digest(who, person, sitting * parted, answers[["item", "code"]])
        for who, parted in product(spellings, (True, False))
    }
    return [run for run in runs if run.details.get("content") in digests]


def _warn_of_another_structure(log: Log, run: Run, request: Request) -> None:
    if request.model and log.model(run).structure != request.model.structure:
        warn(
            f"Run {run.id} has these answers on another structure. To use this one, import them "
            "into a new log."
        )


def _without_prerequisites(items: Sequence[str] | set[str]) -> Structure:
    return Structure.from_prerequisites([], sorted(items))


def _family(
    log: Log, imports: Sequence[Run], request: Request
) -> tuple[Model, list[Run], dict[str, str]]:
    """The model, the earlier imports that form one history with this one, and their spellings.

    Imports without a model share one that has all of their items, so that they are analyzed as one.
    """
    runs = [run for run in imports if run.is_simulated == request.details["simulated"]]
    if model := request.model:
        stated = model.to_dict()
        by_model = {run.model_id: run for run in runs}
        ids = {id for id, run in by_model.items() if log.model(run).to_dict() == stated}
        return model, [run for run in runs if run.model_id in ids], {}

    def had_no_model(run: Run) -> bool:
        if "has_model" in run.details:
            return not run.details["has_model"]
        return log.model(run).structure == _without_prerequisites(set(run.item_ids))

    family = list(filter(had_no_model, runs))
    ours, theirs = set(request.items), {item for run in family for item in run.item_ids}
    if spellings := alike(sorted(ours - theirs), sorted(theirs - ours), folded):
        warn(f"Apart from letter case or spaces, these are items of the log: {quoted(spellings)}.")
    return Model(_without_prerequisites(ours - spellings.keys() | theirs)), family, spellings


def _rebuilt(
    old: pd.DataFrame,
    twin: Ints,
    versions: dict[int, int],
    model: Model,
    family: Sequence[Run],
    imports: Sequence[Run],
) -> pd.DataFrame:
    """The family's answers, and those of other imports that the file goes on with."""
    in_file = old.index.isin(twin) | old.sitting.isin(versions.values())
    is_movable = old.run.isin([run.id for run in imports]) & old["item"].isin(model.structure.items)
    moves = is_movable.groupby(old.sitting).transform("all")
    moves &= old.sitting.isin(old.sitting[in_file])
    return old.assign(in_file=in_file)[moves | old.run.isin([run.id for run in family])]


def _joined(
    new: pd.DataFrame, old: pd.DataFrame, twin: Ints, versions: dict[int, int]
) -> pd.DataFrame:
    """One frame, in which a sitting that has grown has the id of its assessment."""
    is_elsewhere = (twin >= 0) & ~np.isin(twin, old.index)  # in a live assessment, say
    new = new.drop(columns="exported_as")[~is_elsewhere].reset_index(drop=True)
    twin = twin[~is_elsewhere]
    # What the log kept without times learns them, and whatever else the file adds to them.
    fuller = new[twin >= 0].set_axis(twin[twin >= 0])
    fuller = fuller[fuller.time.notna() & old.time[fuller.index].isna()]
    old.loc[fuller.index, ["time", "question", "score"]] = fuller[["time", "question", "score"]]

    known = set(old.sitting)
    versions = {sitting: id for sitting, id in versions.items() if id in known}
    new = with_moments(new).assign(in_file=True)
    new["sitting"] = new.sitting.map(versions).fillna(new.sitting).astype(int)
    answers = merged(new, with_moments(old), twin)
    labels = pd.concat([own.loc[own.occasion != "", ["sitting", "occasion"]] for own in (new, old)])
    last = answers.groupby("sitting").moment.transform("max")
    return answers.assign(
        occasion=labels.groupby("sitting")
        .occasion.last()
        .reindex(answers.sitting, fill_value="")
        .array,
        moment=answers.moment.fillna(last),
    )


def _in_sittings(
    answers: pd.DataFrame, family: Sequence[Run], details: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any], dict[int, Run]]:
    """The answers in order within `group`s, the new run's details, and the runs whose own change.

    Timed answers are cut anew from the whole history, which also says whether they are practice.
    Untimed sittings, and the adaptive assessments of an export, stay as they came.
    """
    stated = details["practice_stated"]
    if stated is None and answers.moment[answers.in_file].notna().any():
        said = [run.details.get("practice_stated") for run in family]
        stated = next((own for own in reversed(said) if own is not None), None)
    apart = [0] * details["adaptive"] + [
        run.id
        for run in family
        if run.details.get("adaptive") or run.details.get("practice_stated") not in (None, stated)
    ]
    is_pooled = answers.moment.notna() & ~answers.run.isin(apart)
    is_pooled = is_pooled.groupby(answers.sitting).transform("all")
    is_pooled &= bool((is_pooled & answers.in_file).any())
    keys = answers.student, answers.occasion, answers.sitting.where(~is_pooled, 0)
    history = numbered(*(key.array for key in keys))[1]
    order = np.lexsort([answers.place.to_numpy(), answers.moment.to_numpy(), history])
    pooled = answers[["moment", "item", "question", "run"]].assign(history=history)
    pooled = pooled.take(pooled_rows := order[is_pooled.to_numpy()[order]])

    group = -1 - history
    group[pooled_rows], practice = cut(pooled, stated)
    if pooled.empty and stated is None:
        own = answers.loc[answers.in_file, ["item"]]
        practice = not details["adaptive"] and mostly_repeats(own, history[answers.in_file])
    answers = answers.drop(columns=["moment", "place"]).assign(group=group).take(order)

    def as_read(own: dict[str, Any]) -> dict[str, Any]:
        # Attempts at practice are taken to stand in the order made.
        return own | {"practice": practice, "ordered": own["ordered"] or practice}

    ids = set(pooled.run.unique())
    flipped = {
        run.id: replace(run, details=as_read(run.details))
        for run in family
        if run.id in ids and run.details["practice"] != practice
    }
    return answers, as_read(details), flipped
