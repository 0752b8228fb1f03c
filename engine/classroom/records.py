"""A student's records, all of them, to take away."""

from typing import Any

from engine.classroom.room import Classroom
from engine.log import history, questions, roster

FORMAT = 1


def export(room: Classroom, student: int, cohort: str | None = None) -> dict[str, Any]:
    """Everything that the log says about a student, as plain data, without seeds or links."""
    with room.log.reading():
        own = roster.student(room.log, student)
        return {
            "format": FORMAT,
            "student": {
                "id": own.id,
                "name": own.name,
                "class": cohort or own.cohort,
                "external_id": own.outside_id,
            },
            "assessments": history.assessments(room.log, own.id),
            "practice": history.practice(room.log, own.id),
            "questions": [_question(room, q) for q in questions.of_student(room.log, own.id)],
        }


def _question(room: Classroom, question: questions.Question) -> dict[str, Any]:
    instance = room.instance(question)
    fields = "number", "assessment", "walk", "item", "given", "verdict"
    shown = {"prompt": instance.prompt.text if instance else None}
    return {field: getattr(question, field) for field in fields} | shown
