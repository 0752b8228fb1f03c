"""A log's assessments as arrays, and their answers as responses. Items have today's names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.log.histories import has_practice, histories, named_students, students_of
from engine.log.selection import Selection, labels, select, select_runs
from engine.log.store import ANSWER_CODE, IN_COHORT, Log, Run, as_json
from kst.bits import Bools, Floats, Ints
from kst.errors import KstError, quoted, suggestion
from kst.files import PathLike
from kst.responses import Responses, Student

if TYPE_CHECKING:
    from kst.formats.course import Course

_LISTED = "IN (SELECT value FROM json_each(?))"

# Each field's SQL and type. `extra_success` is NaN where there is no extra problem.
_Fields = dict[str, tuple[str, str]]
_ASSESSMENT: _Fields = {
    "id": ("assessments.id", "i8"),
    "student": ("student", "i8"),
    "run": ("run", "i8"),
    "progress": ("kind = 'progress'", "?"),
    "finished": ("stopped IS NOT NULL", "?"),
    "extra_success": ("extra_success", "f8"),  # before any answer
    "state": ("state", "O"),
}
_PLACE: _Fields = {"assessment": ("assessment", "i8"), "item": ("item", "i4")}
_ANSWER: _Fields = _PLACE | {"code": (ANSWER_CODE, "i1"), "extra": ("extra", "?")}
_PREDICTION: _Fields = {"extra_success": ("extra_success", "f8")}  # after this answer
_PARTICULARS: _Fields = {
    "question": ("ifnull(question, 0)", "i8"),
    "score": ("ifnull(score, correct)", "f8"),
    "answered": ("answered", "O"),
    "given": ("ifnull(given, '')", "O"),
}
_OUTCOME: _Fields = {
    "finished": ("outcome IS NOT NULL", "?"),
    "mastered": ("outcome IS 'mastered'", "?"),
}


@dataclass(frozen=True, eq=False)
class Assessments:
    """Some of a log's assessments in the order logged. `rows` has the fields of `_ASSESSMENT`."""

    log: Log
    rows: NDArray[Any]

    @classmethod
    def read(cls, log: Log, selection: Selection, cohort: str | None = None) -> Self:
        """Call it, and the methods that read on, inside one `log.reading()`."""
        source = (
            f"assessments JOIN students ON students.id = student WHERE {selection.where} "
            f"AND {IN_COHORT} ORDER BY assessments.id"
        )
        return cls(log, _records(log, _ASSESSMENT, source, cohort))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Bools | Ints) -> Self:
        return replace(self, rows=self.rows[kept])

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(map(self.log.run, np.unique(self.rows["run"]).tolist()))

    @cached_property
    def run(self) -> Ints:
        """By assessment: the position of its run."""
        return np.searchsorted([run.id for run in self.runs], self.rows["run"])

    @cached_property
    def items(self) -> tuple[str, ...]:
        """Those of all the runs, the latest run's first."""
        return tuple(dict.fromkeys(name for run in reversed(self.runs) for name in run.item_ids))

    def students(self) -> list[Student]:
        """By assessment."""
        by_id = named_students(self.log)
        return [by_id[id] for id in self.rows["student"].tolist()]

    def marks(self, predictions: bool = False) -> Responses:
        """The answers with only the flag `extra`, which is all that a replay needs.

        Each assessment is a person, named by its id. `predictions` adds the detail `extra_success`.
        """
        fields = _ANSWER | (_PREDICTION if predictions else {})
        rows, person, item = self._of_items("answers", fields, "trial")
        details = {name: rows[name].copy() for name in fields if name.startswith("extra")}
        people = tuple(map(str, self.rows["id"].tolist()))
        ordered = all(run.details.get("ordered", True) for run in self.runs)
        codes = rows["code"].copy()
        return Responses(people, self.items, person, item, codes, ordered, details=details)

    def responses(self, people: Sequence[str]) -> Responses:
        """The answers with all that the log says of them. Each assessment is one of `people`."""
        marks = self.marks()
        flags = {
            "progress": self.rows["progress"],
            "live": np.array([run.source == "live" for run in self.runs])[self.run],
            "simulated": np.array([run.is_simulated for run in self.runs])[self.run],
        }
        details = {name: own[marks.person] for name, own in flags.items() if own.any()}
        occasions, occasion = self._occasions()
        found = self._particulars()
        if "given" in found:
            details["given"] = found["given"]
        questions, question = self._questions(found.get("question"))
        return replace(
            marks,
            people=tuple(people),
            students=tuple(self.students()),
            questions=questions,
            question=question,
            occasions=occasions,
            occasion=occasion[marks.person],
            time=microseconds(found["answered"]) / 1e6 if "answered" in found else None,
            score=found.get("score"),
            details={**marks.details, **details},
        )

    def walks(self) -> tuple[Ints, Ints, Bools, Bools]:
        """By walk: its assessment's and its item's position, whether it ended, and in mastery."""
        rows, assessment, item = self._of_items("walks", _PLACE | _OUTCOME, "walk")
        return assessment, item, rows["finished"].copy(), rows["mastered"].copy()

    @cached_property
    def _ids(self) -> str:
        return as_json(self.rows["id"].tolist())

    def _of_items(self, table: str, fields: _Fields, order: str) -> tuple[NDArray[Any], Ints, Ints]:
        """The rows of a table, with the positions of their assessments and of their items."""
        source = f"{table} WHERE assessment {_LISTED} ORDER BY assessment, {order}"
        rows = _records(self.log, fields, source, self._ids)
        assessment = np.searchsorted(self.rows["id"], rows["assessment"])
        # A run with renamed items needs a row of its own: after a swap, an id is another topic.
        positions = {name: position for position, name in enumerate(self.items)}
        has_own = np.array([bool(run.renamed) for run in self.runs], np.bool_)
        row = np.cumsum(has_own) * has_own
        most = max((max(run.item_names) for run in self.runs), default=0)
        by_id = np.zeros((has_own.sum() + 1, most + 1), np.int64)
        for own, run in zip(row, self.runs, strict=True):
            by_id[own, list(run.item_names)] = [positions[name] for name in run.item_ids]
        return rows, assessment, by_id[row[self.run][assessment], rows["item"]]

    def _particulars(self) -> dict[str, NDArray[Any]]:
        """By answer: those of `_PARTICULARS` that any answer has."""
        source = f"answers WHERE assessment {_LISTED}"
        counts = ", ".join(f"count({name})" for name in _PARTICULARS)
        filled = self.log.db.execute(f"SELECT {counts} FROM {source}", [self._ids]).fetchone()
        fields = {
            name: own for (name, own), n in zip(_PARTICULARS.items(), filled, strict=True) if n
        }
        if not fields:
            return {}
        rows = _records(self.log, fields, f"{source} ORDER BY assessment, trial", self._ids)
        return {name: rows[name].copy() for name in fields}

    def _questions(self, ids: Ints | None) -> tuple[tuple[str, ...], Ints | None]:
        if ids is None:
            return (), None
        used = np.unique(ids[ids > 0])
        sql = f"SELECT name FROM question_names WHERE id {_LISTED} ORDER BY id"
        names = tuple(name for (name,) in self.log.db.execute(sql, [as_json(used.tolist())]))
        return names, np.where(ids > 0, np.searchsorted(used, ids), -1)

    def _occasions(self) -> tuple[tuple[str, ...], Ints]:
        """A sitting that its source did not label is numbered among the student's own."""
        rows = self.log.db.execute(
            "SELECT label FROM (SELECT id, ifnull(occasion, CAST(row_number() OVER "
            "(PARTITION BY student ORDER BY id) AS TEXT)) AS label FROM assessments) "
            f"WHERE id {_LISTED} ORDER BY id",
            [self._ids],
        )
        positions: dict[str, int] = {}
        occasion = [positions.setdefault(label, len(positions)) for (label,) in rows]
        return tuple(positions), np.array(occasion, np.int64)


def read_log(
    path: PathLike,
    runs: Sequence[int] = (),
    assessments: str | None = None,
    cohort: str | None = None,
    course: "Course | None" = None,
    practice: bool | None = None,
) -> Responses:
    """Read a log's answers, the extra problems among them. A renamed topic has today's name.

    With `practice`, each student is one person, whose assessments, steps of walks and answers from
    elsewhere stand in order of time, and `details["assessed"]` marks the first. Without, each
    assessment is one person, since a student's state changes between two. `students` says whose
    it is, and its occasion is the source's label, or else its number among the student's.

    Parameters
    ----------
    path : str or path
    runs : sequence of int, optional
        By default the latest run, real students before simulated ones, and the runs like it.
        That is the latest of the `cohort` and the `course`, where they are given.
    assessments : {"initial", "progress", "all"}, optional
        By default the initial ones.
    cohort : str, optional
        Only the students of this class.
    course : Course, optional
        Name the items as this version of the course does, which need not have been served.
        Answers to topics that it lacks are left out, with a warning that counts them.
    practice : bool, optional
        By default True where the runs have practice from elsewhere, unless `assessments` is given.
        Walks alone do not make it so.

    Returns
    -------
    Responses

    Examples
    --------
    >>> import tempfile
    >>> import engine
    >>> import kst
    >>> structure = kst.Structure.from_prerequisites([("add", "multiply")])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = engine.simulate(structure, 2, f"{folder}/study.db")
    ...     responses = engine.read_log(f"{folder}/study.db")
    >>> responses.people, responses.items
    (('sim1-1', 'sim1-2'), ('add', 'multiply'))
    """
    with Log(path) as log:
        if practice and assessments not in (None, "all"):
            raise KstError("With `practice=True`, all of a student's assessments are read.")
        runs = [run.id for run in select_runs(log, runs, cohort, course)]
        if practice or (practice is None and assessments is None and has_practice(log, runs)):
            selection = select(log, runs, "all")
            responses = _with_practice(log, runs, cohort)
        else:
            selection = select(log, runs, assessments)
            responses = logged_responses(log, selection, cohort)
        return _for_course(log, selection, responses, course) if course else responses


def _with_practice(log: Log, runs: Sequence[int], cohort: str | None) -> Responses:
    with log.reading():
        students = students_of(log, runs, cohort)
        if cohort is not None and not students:
            cohorts = sorted({own.cohort for own in students_of(log, runs).values()})
            raise _no_such_class(log, cohort, cohorts)
        if not len((responses := histories(log, runs, students)).answer):
            raise KstError(f"{log.path}: The log has no answers yet.")
    return responses.of_people(np.diff(responses.starts) > 0)


def _no_such_class(log: Log, cohort: str, cohorts: Sequence[str]) -> KstError:
    return KstError(f"{log.path}: There is no class {cohort!r}.{suggestion(cohort, cohorts)}")


def _for_course(
    log: Log, selection: Selection, responses: Responses, course: "Course"
) -> Responses:
    from engine.log import courses  # the item bank is slow to import
    from items.lineage import successors_of_names, with_names

    names: dict[str, str] = {}
    if unserved := {name for run in selection.runs if not run.course for name in run.item_ids}:
        names = successors_of_names(sorted(unserved), course)
    for own in courses.served(log):
        if any(run.course == own.id for run in selection.runs):
            names |= courses.names_in(log, own, course)
    if names.keys().isdisjoint(responses.items):
        raise KstError(
            f"{log.path}: None of its topics is in {course.title!r}. "
            f"It has {quoted(responses.items, 5)}."
        )
    return with_names(responses, names)


def logged_responses(
    log: Log, selection: Selection | None = None, cohort: str | None = None
) -> Responses:
    """As `read_log`, from a log that is open."""
    with log.reading():
        selection = selection or select(log, cohort=cohort)
        require_cohort(log, selection, cohort)
        chosen, names = Assessments.read(log, selection, cohort), labels(log, selection)
        people = [names[id] for id in chosen.rows["id"].tolist()]
        if not people or not len((responses := chosen.responses(people)).answer):
            raise KstError(f"{log.path}: The log has no answers yet.")
    return responses


def require_cohort(log: Log, selection: Selection, cohort: str | None) -> None:
    """Refuse a class that has none of these assessments."""
    if cohort is None:
        return
    sql = "SELECT DISTINCT cohort FROM assessments JOIN members USING (student) WHERE "
    if cohort not in (cohorts := [name for (name,) in log.db.execute(sql + selection.where)]):
        raise _no_such_class(log, cohort, cohorts)


def _records(log: Log, fields: _Fields, source: str, *parameters: Any) -> NDArray[Any]:
    """A query's rows, without a list of them all."""
    sql = f"SELECT {', '.join(sql for sql, _ in fields.values())} FROM {source}"
    layout = np.dtype([(name, kind) for name, (_, kind) in fields.items()])
    return np.fromiter(log.db.execute(sql, parameters), layout)


def microseconds(texts: ArrayLike) -> Floats:
    """The log's times since 1970, and NaN where there is none."""
    import pandas as pd

    times = pd.to_datetime(np.asarray(texts, object), format="ISO8601", utc=True)
    whole = times.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
