"""Which two assessments of each student are compared, and why the other students are not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from engine.log import roster
from engine.log.histories import named_students
from engine.log.selection import Selection
from engine.log.sittings import Outline, outlines
from engine.log.store import Log
from kst.errors import KstError, quoted
from kst.reading import LeftOut
from kst.responses import Student

_PROGRESS_ONLY = "only progress assessments follow the first"
_WHY_NOT_PROGRESS = (
    " A progress assessment builds on the earlier result, so the two cannot be compared fairly. "
    "Have the class take a second initial assessment; in a simulation, "
    '`follow_up="initial"`.'
)


class Pair(NamedTuple):
    student: Student
    first: Outline
    last: Outline


def first_and_last(
    log: Log, selection: Selection, cohort: str | None
) -> tuple[list[Pair], list[LeftOut]]:
    """In the order of the students' ids. Those of a class who never began are left out by name."""
    runs, by_student = {run.id for run in selection.runs}, defaultdict[int, list[Outline]](list)
    for own in outlines(log, cohort):
        by_student[own.student].append(own)
    named = named_students(log)
    ids = {id for id, own in by_student.items() if any(each.run in runs for each in own)}
    if any(run.source == "live" for run in selection.runs):
        classes = {named[id].cohort for id in ids}
        ids |= {own.id for own in roster.students(log, cohort) if cohort or own.cohort in classes}
    namesakes = Counter((named[id].name, cohort or named[id].cohort) for id in ids)
    pairs, left_out = [], []
    for id in sorted(ids):
        student, taken = named[id], [own for own in by_student[id] if own.run in runs]
        if namesakes[student.name, cohort or student.cohort] > 1:
            own_id = student.id.removeprefix(student.name + " ")
            own_id = f"#{id}" if own_id == student.name else own_id
            student = student._replace(name=f"{student.name} ({own_id})")
        if len(full := [own for own in taken if own.is_full and own.is_finished]) > 1:
            pairs.append(Pair(student, full[0], full[-1]))
        else:
            left_out.append(LeftOut("student", student.name, _reason(taken, by_student[id])))
    return pairs, left_out


def _reason(taken: Sequence[Outline], anywhere: Sequence[Outline]) -> str:
    finished = [own for own in taken if own.is_finished]
    is_unfinished = any(own.is_full and not own.is_finished for own in taken)
    if any(own.is_full and own.is_finished for own in anywhere if own not in taken):
        return "assessed in another source, such as an imported test, which is not compared"
    if not any(own.is_full for own in finished):
        if is_unfinished:
            return "the first assessment is not finished"
        return "no full assessment, only progress assessments" if taken else "no assessment begun"
    first = next(own.id for own in finished if own.is_full)
    if any(own.is_full and own.id > first for own in taken):
        return "the second full assessment is not finished"
    return _PROGRESS_ONLY if finished[-1].id > first else "only one finished assessment"


def require_one_class(
    log: Log, pairs: Sequence[Pair], left_out: Sequence[LeftOut], may_mix: bool
) -> None:
    if not pairs:
        has_progress = any(entry.reason == _PROGRESS_ONLY for entry in left_out)
        raise KstError(
            f"{log.path}: No student has finished two full assessments."
            + (_WHY_NOT_PROGRESS if has_progress else "")
        )
    if len(classes := sorted({pair.student.cohort for pair in pairs})) > 1 and not may_mix:
        raise KstError(
            f"{log.path}: It has {len(classes):,} classes, whose gains may differ: "
            f"{quoted(classes, 12)}. Choose one with `cohort=`, or give `pool=True` for their mean."
        )
