"""A student's map: the course's topics, joined to those that they build on."""

from engine.classroom.room import Classroom
from engine.drawing.diagrams import graph_scene
from engine.drawing.scene import as_svg
from engine.log.errors import NotFoundError


def student_map(room: Classroom, student: int, area: str | None = None) -> str:
    """As an <svg> element, of the whole course or of one area."""
    if (standing := room.work(student).standing) is None:
        raise NotFoundError("The map is drawn once an assessment is finished.")
    structure = room.log.model(room.course.run).structure
    if area is not None:
        if area not in room.course.areas:
            raise NotFoundError(f"The course has no area {area!r}.")
        structure = structure.project(room.course.areas[area])
    return as_svg(graph_scene(structure, standing.state, standing.ready))
