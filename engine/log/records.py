"""Assessments and walks as rows. Simulated, imported and live ones are written the same way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from engine.assessment import Assessment, Trial
from engine.log.states import encode_state
from engine.log.store import Log, Run, as_json, renaming_items
from engine.practice.walk import Walk
from kst.answers import DONT_KNOW, Answer

Row = tuple[Any, ...]


class Particulars(NamedTuple):
    """What else is known of an answer. It may follow a row of `answers` or of `steps`."""

    given: str | None = None  # what was typed
    answered: str | None = None  # ISO text in UTC
    question: int | None = None  # from `Log.question_id`
    instance: int | None = None  # the seed
    score: float | None = None  # the share of full marks, where right or wrong does not say it


_PARTICULARS = " ".join(Particulars._fields)
_COLUMNS = {
    "answers": f"trial item correct dont_know extra extra_mastery extra_success {_PARTICULARS}",
    "walks": "walk item outcome",
    "steps": f"walk step correct dont_know {_PARTICULARS}",
    "truths": "state misclassified",
}
_ROWS_AT_ONCE = 32
# `correct` and `dont_know`. SQLite binds ints quicker than bools.
_FLAGS: dict[Answer, tuple[int, int]] = {False: (0, 0), True: (1, 0), DONT_KNOW: (0, 1)}


@dataclass(slots=True)
class Record:
    """One assessment with the learning after it, as plain rows that a worker can send back."""

    student: str
    head: dict[str, Any]  # columns of `assessments`, such as its `occasion`
    rows: dict[str, Sequence[Row]] = field(default_factory=dict)  # by table, without `assessment`
    outside_id: str | None = None  # of the student


def record_of(run: Run, student: str, assessment: Assessment, walks: Sequence[Walk] = ()) -> Record:
    """An assessment that is over. One that was cut short, as imported ones are, is "ended"."""
    rows = {
        "answers": _answers(run, assessment.trials),
        "walks": [(n, run.item_ids[w.item], w.outcome) for n, w in enumerate(walks, 1)],
        "steps": [
            (n, step, *_FLAGS[answer])
            for n, walk in enumerate(walks, 1)
            for step, answer in enumerate(walk.answers, 1)
        ],
    }
    # The garbage collector stops looking at tuples of plain values, but never at lists.
    frozen: dict[str, Sequence[Row]] = {table: tuple(own) for table, own in rows.items()}
    return Record(student, _start(run, assessment) | _end(assessment), frozen)


def _start(run: Run, assessment: Assessment) -> dict[str, Any]:
    own = {
        name: value
        for name, value in vars(assessment.settings).items()
        if (list(value) if isinstance(value, tuple) else value) != run.settings.get(name, ...)
    }
    start = assessment.start
    return {
        "run": run.id,
        "kind": "initial" if start is None else "progress",
        "seed": assessment.seed,
        "settings": as_json(renaming_items(own, run.logged_names)) if own else None,
        "start": None if start is None else as_json(start.tolist()),
        "extra_mastery": assessment.extra_prior[0],
        "extra_success": assessment.extra_prior[1],
    }


def _end(assessment: Assessment) -> dict[str, Any]:
    credited = assessment.credited()
    return {
        "stopped": assessment.stopped or "ended",
        "state": encode_state(credited[assessment.model.structure.notion_of]),
        "expected_errors": round(assessment.estimate.expected_errors(credited), 3),
    }


def _answers(run: Run, trials: Sequence[Trial], first: int = 1) -> list[Row]:
    ids = run.item_ids
    return [
        (number, ids[item], correct, dont_know, 1 if extra else 0, mastery, success)
        for number, (item, answer, extra, mastery, success, _) in enumerate(trials, first)
        for correct, dont_know in [_FLAGS[answer]]
    ]


def append_rows(log: Log, assessment_id: int, rows: Mapping[str, Sequence[Row]]) -> None:
    for table, own in rows.items():
        for start in range(0, len(own), _ROWS_AT_ONCE):
            some = own[start : start + _ROWS_AT_ONCE]
            sql = _insertion(table, len(some[0]), len(some))
            log.db.conn.execute(sql, [assessment_id, *chain.from_iterable(some)])


@cache
def _insertion(table: str, columns: int, rows: int) -> str:
    """One statement for many rows takes half the time of one for each."""
    names, values = ", ".join(_COLUMNS[table].split()[:columns]), f"(?1{', ?' * columns})"
    return f"INSERT INTO {table} (assessment, {names}) VALUES {', '.join([values] * rows)}"


def write_records(log: Log, records: Iterable[Record], cohort: str) -> None:
    """Add whole assessments, all or none."""
    with log.writing():
        for record in records:
            student = log.add_student(record.student, cohort, record.outside_id)
            append_rows(log, log.insert("assessments", student=student, **record.head), record.rows)


def log_start(log: Log, run: Run, student_id: int, assessment: Assessment) -> int:
    """Begin to log a live assessment that has no answers yet, and give its id."""
    head = _start(run, assessment) | (_end(assessment) if assessment.stopped else {})
    with log.writing():
        return log.insert("assessments", student=student_id, started=log.now(), **head)


def log_answer(
    log: Log, run: Run, assessment_id: int, assessment: Assessment, particulars: Particulars
) -> None:
    """Log the answer just taken and, if it was the last, the result."""
    row = *_answers(run, assessment.trials[-1:], len(assessment.trials))[0], *particulars
    with log.writing():
        append_rows(log, assessment_id, {"answers": [row]})
        if assessment.stopped:
            sql = (
                "UPDATE assessments SET stopped = :stopped, state = :state, "
                "expected_errors = :expected_errors WHERE id = :id"
            )
            log.db.execute(sql, _end(assessment) | {"id": assessment_id})


def log_walk(log: Log, run: Run, assessment_id: int, item: str) -> int:
    """Log that a walk has begun after an assessment, and give its number."""
    with log.writing():
        last = log.value("SELECT max(walk) FROM walks WHERE assessment = ?", assessment_id)
        number: int = (last or 0) + 1
        append_rows(log, assessment_id, {"walks": [(number, run.item_ids[item], None)]})
    return number


def log_step(
    log: Log, assessment_id: int, number: int, walk: Walk, particulars: Particulars
) -> None:
    """Log the step just taken in the walk of this number and, if any, its outcome."""
    row = number, len(walk.answers), *_FLAGS[walk.answers[-1]], *particulars
    with log.writing():
        append_rows(log, assessment_id, {"steps": [row]})
        if walk.outcome:
            sql = "UPDATE walks SET outcome = ? WHERE assessment = ? AND walk = ?"
            log.db.execute(sql, [walk.outcome, assessment_id, number])
