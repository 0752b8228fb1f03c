"""Other people's logs: a table of answers, replayed through a model and logged."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from engine.log.importing.answers import file_answers
from engine.log.importing.overlap import Overlap
from engine.log.importing.plan import Request, imports_of, plan_import
from engine.log.importing.sittings import mostly_repeats
from engine.log.importing.sources import read_for_log
from engine.log.importing.students import in_cohort, in_known_classes, refuse_merging, save_student
from engine.log.importing.writing import SETTINGS, replayed, write
from engine.log.store import Log, Run
from engine.practice.walk import WalkRule
from engine.workers import Progress, Workers
from kst.errors import KstError, quoted, warn
from kst.files import PathLike, clean, naming
from kst.models.model import Model
from kst.responses import Responses, ResponsesLike
from kst.results import Grid, Part, Result
from kst.structures.structure import Structure


@dataclass(frozen=True)
class Imported(Result):
    """What `import_responses` did.

    Attributes
    ----------
    rows, rows_left_out, answers_read : int
        The table's rows, those that gave no answer, and the answers in the others.
    answers, already_logged : int
        Those that were new and those that were not. They add up to `answers_read`.
    run : int or None
        The log's new run, if anything was new.
    assessments, extended, items : int
        The new assessments, the earlier ones that gained answers, and the model's items.
    practice, ordered : bool
        Whether attempts were read as mastery walks, and whether they have an order in time.
    """

    run: int | None
    assessments: int
    extended: int
    answers: int
    already_logged: int
    items: int
    practice: bool
    ordered: bool
    rows: int
    rows_left_out: int
    answers_read: int

    def parts(self) -> Iterator[Part]:
        facts = {
            "Rows read": self.rows,
            "Rows left out": self.rows_left_out,
            "Answers in the other rows": self.answers_read,
            "New answers": self.answers,
            "Answers already logged": self.already_logged,
        }
        added = {
            "Run": self.run,
            "New assessments": self.assessments,
            "Extended assessments": self.extended,
            "Items": self.items,
            "Ordered in time": self.ordered,
            "Read as practice": self.practice,
        }
        yield Grid.of_facts(facts | (added if self.run else {}))


def import_responses(
    source: "PathLike | ResponsesLike",
    db: PathLike,
    model: Model | Structure | None = None,
    *,
    title: str | None = None,
    cohort: str | None = None,
    occasion_name: str | None = None,
    overlap: Overlap | None = None,
    renamed: bool = False,
    practice: bool | None = None,
    walk_rule: WalkRule | None = None,
    workers: Workers = None,
    progress: Progress | None = None,
    **columns: Any,
) -> Imported:
    """Add a table of answers to a log, all or nothing.

    An answer is already in the log if its time or its occasion says so, or if the whole file was
    imported before. Where that cannot be told, or a mark has changed, a `KstError` says so.

    Parameters
    ----------
    source : path, DataFrame or Responses
    db : path
        The log, which is started if there is none.
    model : Model or Structure, optional
        Without one, no item has prerequisites.
    title : str, optional
        Of the run. By default, the file's name.
    cohort : str, optional
        The class of all of the students. One of the log's may be spelled in other capitals.
    occasion_name : str, optional
        A name for the sitting that the file holds, such as "june".
    overlap : {"same", "new"}, optional
        Whether answers that look like logged ones, with no time or occasion to tell, are those.
    renamed : bool, default False
        Whether an id that the log has under another name is the same student.
    practice : bool, optional
        Whether attempts are also read as mastery walks. By default, if most repeat an item.
    walk_rule : WalkRule, optional
    workers, progress : optional
        As for `engine.simulate`.
    **columns
        The options of `kst.read_responses`.

    Returns
    -------
    Imported

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> test = pd.DataFrame({"add": [1, 0], "multiply": [1, 0]}, ["ann", "bo"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in "sept", "june", "june":
    ...         found = import_responses(test, f"{folder}/class.db", occasion_name=name)
    ...         print(found.answers, found.already_logged)
    4 0
    4 0
    0 4
    """
    if overlap not in (None, *get_args(Overlap)):
        raise KstError(f'Say `overlap="same"` or `overlap="new"`, not {overlap!r}.')
    responses = read_for_log(source, columns)
    name = Path(source).name if isinstance(source, str | os.PathLike) else "Imported responses"
    model = Model(model) if isinstance(model, Structure) else model
    with naming(name):
        request = _request(responses, model, cohort, occasion_name, overlap, renamed, practice)
    read, reading = len(request.answers), responses.reading
    rows = (reading.rows, reading.rows_left_out) if reading else (read, 0)

    with Log(db, create=True) as log:
        with log.reading(), naming(name):
            request = replace(request, people=in_known_classes(log, request.people))
            earlier, plan = len(imports_of(log)), plan_import(log, request)
        if plan is None:
            logging.getLogger("kst").info(
                "The log already has all of these answers. Nothing was added. If they have no "
                "times and are another sitting's, name it with `occasion_name=`."
            )
            if practice is None:
                repeats = mostly_repeats(request.answers, request.answers.sitting)
                practice = repeats and not request.details["adaptive"]
            ordered = responses.ordered or practice
            return Imported(None, 0, 0, 0, read, len(request.items), practice, ordered, *rows, read)
        # The replay is slow, so the log is locked only after it.
        draft = Run(0, "imported", "", 0, SETTINGS, walk_rule or WalkRule(), plan.details, {})
        runs = {run.id: run for run in [draft, *imports_of(log), *plan.stale_runs]}
        records = list(replayed(plan.model, plan.rewrite, runs, workers, progress))
        with log.writing():
            if len(imports_of(log)) != earlier:
                raise KstError(f"{db}: Another import ran at the same time. Run this one again.")
            title = title or name
            run = log.add_run("imported", title, plan.model, SETTINGS, walk_rule, plan.details)
            ids = {id: save_student(log, id, *own) for id, own in plan.students.items()}
            write(log, run, plan.stale_runs, plan.rewrite, records, ids)
    sittings = plan.rewrite.sittings
    added = int(sittings.added.sum())
    return Imported(
        run.id,
        int((sittings.id == 0).sum()),
        int(((sittings.added > 0) & (sittings.added < sittings.answers)).sum()),
        added,
        read - added,
        len(run.item_ids),
        plan.details["practice"],
        plan.details["ordered"],
        *rows,
        read,
    )


def _request(
    responses: Responses,
    model: Model | None,
    cohort: str | None,
    occasion_name: str | None,
    overlap: Overlap | None,
    renamed: bool,
    practice: bool | None,
) -> Request:
    if not len(responses.answer):
        raise KstError("There are no answers to import.")
    if model:
        responses = responses.on(model.structure.items)
    has_answers = responses.starts[1:] > responses.starts[:-1]
    if silent := int((~has_answers).sum()):
        warn(f"Students without any answer were left out: {silent:,}.")
        responses = responses.of_people(has_answers)
    occasion_name = occasion_name and clean(occasion_name)
    if cohort and not renamed:
        refuse_merging(responses.students, cohort)
    answers, people = file_answers(responses, occasion_name), in_cohort(responses.students, cohort)
    extras = answers[answers.extra]
    if several := [
        people[own].name for own in extras.student[extras.sitting.duplicated()].unique()
    ]:
        raise KstError(
            f"An assessment has at most one extra problem, but {quoted(several, 3)} had more. "
            "Mend the column 'extra', or remove it."
        )
    flags = {name: bool(responses.flag(name).any()) for name in ("live", "simulated")}
    details = flags | {
        "adaptive": any(flags.values()) or bool((answers.extra | answers.progress).any()),
        "ordered": responses.ordered,
        "has_model": model is not None,
        "practice_stated": practice,
        "unkept": dict(responses.reading.unkept) if responses.reading else {},
    }
    said = overlap, bool(occasion_name), renamed
    return Request(answers, people, model, responses.items, *said, details)
