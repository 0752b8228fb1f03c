"""Other people's logs: a table of answers, replayed through a model and logged."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from engine.assessment import MAX_QUESTIONS, Assessment, Settings
from engine.log.records import Record, append_rows, record_of, write_records
from engine.log.sittings import Given, Sitting, content_digest, logged_before, sittings_of
from engine.log.store import Log, Run
from engine.mastery.walk import Walk, WalkRule
from engine.workers import Progress, Workers, spread
from kst.answers import ANSWERS, RIGHT
from kst.errors import KstError, warn
from kst.formats.files import PathLike, naming
from kst.models.model import Model
from kst.response_reader.reader import as_responses, read_responses
from kst.responses import ResponsesLike
from kst.structures.structure import Structure

_SETTINGS = asdict(Settings(max_questions=MAX_QUESTIONS, settled=None, extra_problem=False))
_BATCH = 250  # sittings


@dataclass(frozen=True)
class Imported:
    run: int | None  # None if nothing was new
    assessments: int  # new ones
    extended: int  # assessments that gained answers
    answers: int  # new ones
    already_logged: int  # answers
    items: int
    practice: bool
    ordered: bool


def import_responses(
    source: "PathLike | ResponsesLike",
    db: PathLike,
    model: Model | Structure | None = None,
    *,
    title: str | None = None,
    cohort: str | None = None,
    practice: bool | None = None,
    walk_rule: WalkRule | None = None,
    workers: Workers = None,
    progress: Progress | None = None,
    **columns: Any,
) -> Imported:
    """Log a file of answers, read with `kst.read_responses(source, **columns)`, or responses.

    Without a model, no item has prerequisites. A `practice` log also gives mastery walks; unless
    told, it is one in which most answers repeat a student's item. Answers that an earlier import
    logged are not added again. It is all or nothing.
    """
    if isinstance(source, str | os.PathLike):
        responses, beside = read_responses(source, **columns), dict[str, list[str]]()
        name = Path(source).name
    else:
        responses, beside, name = as_responses(source), {}, "Imported responses"
    model = model or Structure.from_prerequisites([], sorted(responses.items))
    model = Model(model) if isinstance(model, Structure) else model
    with naming(name):
        responses = responses.on(model.structure.items)
        if not (sittings := sittings_of(responses, beside, cohort)):
            raise KstError("There are no answers to import.")
    if silent := len(responses) - len({sitting.student for sitting in sittings}):
        warn(f"Students without any answer were left out: {silent:,}.")
    answers = len(responses.answer)
    sources = set(beside.get("source", ()))  # our own export says where its answers came from
    if practice is None:
        firsts = sum(len({given.item for given in sitting.answers}) for sitting in sittings)
        practice = 2 * firsts < answers and not {"live", "simulated"} & sources
    ordered = responses.ordered or practice  # attempts are taken to stand in the order made
    details = {"content": content_digest(sittings), "ordered": ordered, "practice": practice}
    if "simulated" in sources:
        details["simulated"] = True
    nothing = Imported(None, 0, 0, 0, answers, len(model.structure.items), practice, ordered)

    with Log(db, create=True) as log:
        with log.reading(), naming(name):
            imports = _imports(log)
            if same := [run for run in imports if run.details.get("content") == details["content"]]:
                if log.model(same[0]).structure != model.structure:
                    warn(f"Run {same[0].id} has these answers on another structure. To use this "
                         "one, import them into a new log.")  # fmt: skip
                return nothing
            jobs = _jobs(sittings, logged_before(log, sittings), model)
        if not (added := sum(len(sitting.answers) - known for sitting, known in jobs)):
            return nothing
        # The replay is slow, so the log is locked only after it, and items go by name until then.
        draft = Run(0, "imported", "", 0, _SETTINGS, walk_rule or WalkRule(), details, {})
        records = list(_replayed(model, draft, [sitting for sitting, _ in jobs], workers, progress))
        with log.writing():
            if len(_imports(log)) != len(imports):
                raise KstError(f"{db}: Another import ran at the same time. Run this one again.")
            run = log.add_run("imported", title or name, model, _SETTINGS, walk_rule, details)
            for (sitting, known), record in zip(jobs, records, strict=True):
                _write(log, run, sitting, known, record)
    return replace(
        nothing,
        run=run.id,
        assessments=sum(not known for _, known in jobs),
        extended=sum(0 < known < len(sitting.answers) for sitting, known in jobs),
        answers=added,
        already_logged=answers - added,
    )


def _imports(log: Log) -> list[Run]:
    return [run for run in log.runs() if run.source == "imported"]


def _jobs(
    sittings: Sequence[Sitting], earlier: dict[int, Sitting], model: Model
) -> list[tuple[Sitting, int]]:
    """What the new run will hold: sittings, each with how many of its answers are logged."""
    jobs, items = [], set(model.structure.items)
    for position, sitting in enumerate(sittings):
        if (old := earlier.get(position)) is None:
            jobs.append((sitting, 0))
        elif all(given.item in items for given in old.answers):
            jobs.append((replace(old, answers=old.answers + sitting.beyond(old)), len(old.answers)))
    return jobs


def _replayed(
    model: Model, run: Run, sittings: list[Sitting], workers: Workers, progress: Progress | None
) -> Iterator[Record]:
    """Records whose items are positions in the model."""
    run = replace(run, item_ids=dict(model.structure.domain.positions))
    starts = range(0, len(sittings), _BATCH)
    jobs = [(model, run, sittings[start : start + _BATCH]) for start in starts]
    for done, record in enumerate(chain.from_iterable(spread(_records, jobs, workers)), 1):
        yield record
        if progress:
            progress(done, len(sittings))


def _records(job: tuple[Model, Run, list[Sitting]]) -> list[Record]:
    model, run, sittings = job
    records = []
    for sitting in sittings:
        # An extra problem is drawn from the askable items, so it is the only askable one.
        extra = [given.item for given in sitting.answers if given.extra]
        own: dict[str, Any] = {"extra_problem": True, "items": extra} if extra else {}
        assessment = Assessment(model, 0, **run.settings | own)
        for item, code, is_extra in sitting.answers:
            assessment.tell(item, ANSWERS[code], is_extra)
        walks = _walks(sitting.answers, run.walk_rule) if run.details["practice"] else []
        record = record_of(run, sitting.student, assessment, walks)
        del record.rows["steps"]  # they are among the answers
        record.head["kind"] = "progress" if sitting.progress else "initial"
        records.append(record)
    return records


def _walks(answers: Sequence[Given], rule: WalkRule) -> list[Walk]:
    """Attempts after a failure begin a new walk, and those after mastery belong to none."""
    walks: list[Walk] = []
    latest: dict[str, Walk] = {}
    for item, code, _ in answers:
        if item not in latest or latest[item].outcome == "failed":
            walks.append(Walk(item, rule))
            latest[item] = walks[-1]
        if not latest[item].outcome:
            latest[item].step(code == RIGHT)
    return walks


def _write(log: Log, run: Run, sitting: Sitting, known: int, record: Record) -> None:
    """An assessment logged from an earlier version of the file moves to the new run."""
    ids = list(run.item_ids.values())
    record.head["run"] = run.id
    record.rows["answers"] = record.rows["answers"][known:]
    for table, rows in record.rows.items():
        record.rows[table] = [(number, ids[item], *rest) for number, item, *rest in rows]
    if sitting.id is None:
        write_records(log, [record], sitting.cohort)
        return
    changes = ", ".join(f"{column} = :{column}" for column in record.head)
    log.db.execute(f"UPDATE assessments SET {changes} WHERE id = {sitting.id:d}", record.head)
    log.db.execute("DELETE FROM walks WHERE assessment = ?", [sitting.id])
    append_rows(log, sitting.id, record.rows)
