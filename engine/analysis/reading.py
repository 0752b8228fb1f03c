"""The rows of a log that the study needs, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.analysis.observations import Walks
from engine.log.selection import Selection, integers
from engine.log.store import ANSWER_CODE, Log, Run
from kst.bits import Ints
from kst.models.model import Model

# `before` and `after` are P(right) for the extra problem, and NaN where there is none.
_ASSESSMENT = [("id", "i8"), ("student", "i8"), ("run", "i8"), ("before", "f8"), ("state", "O")]
_ANSWER = [("assessment", "i8"), ("item", "i4"), ("code", "i1"), ("extra", "?"), ("after", "f8")]


@dataclass(frozen=True, eq=False)
class Logged:
    """Finished assessments. Students, items, assessments and runs go by their position here."""

    runs: tuple[Run, ...]
    models: tuple[Model, ...]  # by run
    items: tuple[str, ...]  # of all the models, the latest first
    students: int
    unfinished: int
    assessments: NDArray[Any]
    answers: NDArray[Any]  # by assessment, and then in the order asked
    walks: Walks

    def by_model(self) -> list[tuple[Model, Ints]]:
        """Each model with its assessments."""
        ids = np.array([run.model_id for run in self.runs], np.int64)
        own = ids[self.assessments["run"]]
        models = dict(zip(ids.tolist(), self.models, strict=True))
        return [(models[id], np.flatnonzero(own == id)) for id in np.unique(own)]

    def positions_in(self, model: Model) -> Ints:
        """By item: its position in a model, or -1."""
        positions = model.structure.domain.positions
        return np.array([positions.get(name, -1) for name in self.items], np.int64)


def read_log(log: Log, selection: Selection, cohort: str | None = None) -> Logged:
    """Call it inside `log.reading()`."""
    chosen = f"FROM assessments WHERE {selection.where}"
    if cohort is not None:
        sql = "SELECT id FROM students WHERE cohort = ?"
        ids = ",".join(str(id) for (id,) in log.db.execute(sql, [cohort]))
        chosen += f" AND student IN ({ids})"
    finished = f"{chosen} AND state IS NOT NULL"
    own = f"WHERE assessment IN (SELECT id {finished})"
    assessments = _records(
        log, f"SELECT id, student, run, extra_success, state {finished} ORDER BY id", _ASSESSMENT
    )
    answers = _records(
        log,
        f"SELECT assessment, item, {ANSWER_CODE}, extra, extra_success "
        f"FROM answers {own} ORDER BY assessment, trial",
        _ANSWER,
    )
    walked, item, outcome = integers(
        log, f"SELECT assessment, item, ifnull(outcome = 'mastered', -1) FROM walks {own}", 3
    )

    run_ids, assessments["run"] = np.unique(assessments["run"], return_inverse=True)
    runs = tuple(map(log.run, run_ids.tolist()))
    students, assessments["student"] = np.unique(assessments["student"], return_inverse=True)
    item_ids = {name: id for run in reversed(runs) for name, id in run.item_ids.items()}
    position = np.zeros(max(item_ids.values(), default=0) + 1, np.int64)
    position[list(item_ids.values())] = np.arange(len(item_ids))
    answers["item"] = position[answers["item"]]
    answers["assessment"] = np.searchsorted(assessments["id"], answers["assessment"])
    walker = assessments["student"][np.searchsorted(assessments["id"], walked)]
    return Logged(
        runs,
        tuple(map(log.model, runs)),
        tuple(item_ids),
        len(students),
        log.value(f"SELECT count(*) {chosen} AND state IS NULL"),
        assessments,
        answers,
        Walks(tuple(item_ids), walker, position[item], outcome >= 0, outcome > 0),
    )


def _records(log: Log, sql: str, columns: Sequence[tuple[str, str]]) -> NDArray[Any]:
    return np.fromiter(log.db.execute(sql), np.dtype(list(columns)))
