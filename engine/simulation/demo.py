"""The demo's school: its course and its students."""

from dataclasses import replace
from typing import Any

from engine.simulation.study import simulate
from engine.simulation.summary import Simulation
from items import BUNDLED_COURSE
from items.model import course_model, measured
from kst.files import PathLike
from kst.formats.course import Course, read_course

# An item's careless rate needs 30 students who meet it twice. With all its topics, that would take
# many times as many students, each several times slower.
_AREAS = "Fractions", "Decimals"
_WALKS = 8


def demo_course() -> Course:
    """Two areas of the bundled course, in all of its grades."""
    whole = read_course(BUNDLED_COURSE)
    topics = [name for name, topic in whole.topics.items() if topic["area"] in _AREAS]
    part = whole.with_structure(whole.structure.project(topics))
    return measured(replace(part, title="Fractions and decimals, grades 3 to 6"))


def simulate_school(
    course: Course, students: int, db: PathLike, seed: int, **options: Any
) -> Simulation:
    """Students of all grades, some with habits that the model ignores, who go on to learn."""
    return simulate(
        course_model(course),
        students,
        db,
        seed,
        population="grades",
        true_guess=course.guess,
        rushing=0.1,
        guessing=0.1,
        skipping=0.05,
        learn=_WALKS,
        title=course.title,
        **options,
    )
