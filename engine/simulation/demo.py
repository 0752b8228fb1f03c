"""The demo's school and its class: their courses and their students."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import roster
from engine.log.store import Log
from engine.simulation.school_class import CLASS_NAME, SimulatedClass
from engine.simulation.study import simulate
from engine.simulation.summary import Simulation
from items import BUNDLED_COURSE
from items.model import course_model, measured
from kst.files import PathLike
from kst.formats.course import Course, read_course
from kst.models.tracing.recursion import DAY

# An item's careless rate needs 30 students who meet it twice. With all its topics, that would take
# many times as many students, each several times slower.
_AREAS = "Fractions", "Decimals"
_WALKS = 8
_CHECK_EVERY = 10  # school days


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


def simulate_class(
    db: PathLike, weeks: int, seed: int, progress: Callable[[int, int], None] | None = None
) -> bool:
    """A class on the bundled course, in the weeks before this one. False if the log has it."""
    with Log(db, create=True) as log, log.writing():
        room = Classroom(log, publish(log, read_course(BUNDLED_COURSE), simulated=True).id)
        if CLASS_NAME in roster.classes(log):
            return False
        own = SimulatedClass(room, seed=seed, start=log.clock() - 7 * weeks * DAY)
        own.assess()
        while own.school_days < 5 * weeks:
            if progress:
                progress(own.school_days, 5 * weeks)
            own.work(check_every=_CHECK_EVERY)
    return True
