"""The state that a live assessment leaves a student in, from which learning goes on."""

from engine.log.states import encode_items
from engine.log.store import Log, Run
from kst.structures.structure import State


def save(log: Log, run: Run, assessment_id: int, state: State) -> None:
    encoded = encode_items(run, state)
    log.insert("standings", assessment=assessment_id, state=encoded, finished=log.exact_now())


def last_assessment(log: Log, student: int) -> int | None:
    """The id of the last live one that the student has finished."""
    id: int | None = log.value(
        "SELECT max(id) FROM standings JOIN assessments ON id = assessment WHERE student = ?",
        student,
    )
    return id
