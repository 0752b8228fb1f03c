"""The finished assessments that a study rests on."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.validity.observations import Walks
from engine.log.reading import Assessments
from engine.log.selection import Selection
from engine.log.store import Log, Run
from kst.bits import Ints
from kst.models.model import Model
from kst.responses import Responses


@dataclass(frozen=True, eq=False)
class StudiedAssessments:
    """Students, items, assessments and runs go by their position here."""

    assessments: Assessments
    responses: Responses  # whose people are the assessments
    models: tuple[Model, ...]  # by run
    student: Ints  # by assessment
    students: int
    unfinished: int
    walks: Walks

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.assessments.runs

    @property
    def items(self) -> tuple[str, ...]:
        return self.responses.items

    def by_model(self) -> list[tuple[Model, Ints]]:
        """Each model with its assessments."""
        first: dict[object, int] = {}  # the first run with each model and names
        alike = [first.setdefault((r.model_id, *r.item_ids), n) for n, r in enumerate(self.runs)]
        own = np.array(alike, np.int64)[self.assessments.run]
        return [(self.models[run], np.flatnonzero(own == run)) for run in first.values()]

    def positions_in(self, model: Model) -> Ints:
        """By item: its position in a model, or -1."""
        positions = model.structure.domain.positions
        return np.array([positions.get(name, -1) for name in self.items], np.int64)


def read_assessments(
    log: Log, selection: Selection, cohort: str | None = None
) -> StudiedAssessments:
    """Call it inside `log.reading()`."""
    begun = Assessments.read(log, selection, cohort)
    finished = begun.where(begun.rows["finished"])
    responses = finished.marks(predictions=True)
    ids, student = np.unique(finished.rows["student"], return_inverse=True)
    walked, item, is_over, is_mastered = finished.walks()
    return StudiedAssessments(
        finished,
        responses,
        tuple(map(log.model, finished.runs)),
        student,
        len(ids),
        len(begun) - len(finished),
        Walks(finished.items, student[walked], item, is_over, is_mastered),
    )
