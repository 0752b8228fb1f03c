"""The unfitted model on simulated students: python -m benchmarks.unfitted [PART]

The parts are served, algebra, habits, fitted and graphs.
"Depth" is `prior="depth"` with `settled=0.8`. Both models meet the same students.
"""

import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import engine
import items
import kst
from benchmarks.common import SHARED, print_rows
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import roster
from engine.simulation.habits import Habits
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from items.bank import Bank
from items.bundled import BUNDLED_COURSES
from kst.answers import answer_code
from kst.bits import to_matrix
from kst.formats.structure_files import read_as_course
from kst.models.thinning import largest_states

SEED = 2027  # no choice was made on it
POPULATIONS = "grades", "gaps", "independent"
HEADER = ["Misclassified", "Expected", "Unknown, over 0.9", "Whole area", "Questions", "ms"]


def depth_model(course):
    guess = Bank(course.topics).guess_rates
    return kst.Model(course.structure, guess=guess, prior="depth")


def students_of(population, count, seed=SEED):
    _, states = population.draw([np.random.default_rng([seed, n]) for n in range(count)])
    return [SimulatedStudent(population, 0, state, seed + n) for n, state in enumerate(states)]


def in_ten_draws(model, kind, count):
    """The independent population's figures depend on its draw of durations and careless rates."""
    each = count // 10
    return [
        student
        for seed in range(SEED, SEED + count, each)
        for student in students_of(Population(model, seed, kind), each, seed)
    ]


def in_python(model, **settings):
    def assess(student, seed):
        assessment = engine.Assessment(model, seed, **settings)
        while (item := assessment.next_item()) is not None:
            assessment.answer(student.answer(model.structure.domain.position(item)))
        return assessment.result()

    return assess


def in_classroom(room):
    position = room.log.model(room.course.run).structure.domain.position

    def assess(student, seed):
        (own,) = roster.enrol(room.log, [str(seed)])
        question = room.begin_assessment(own.id, seed=seed).question
        id = question.assessment
        while question:
            given = student.answer(position(question.item))
            question = room.answer(own.id, question.number, given).next
        return engine.replay(room.log, id).result()

    return assess


def figures(assess, students, areas):
    """`areas` is [area, item], or one such matrix for each student."""
    start = time.process_time()
    results = [assess(student, seed) for seed, student in enumerate(students)]
    questions = np.mean([result.questions for result in results])
    each = (time.process_time() - start) / len(results) / questions * 1_000
    known = np.array([student.mastered for student in students])
    found = np.array([[q in result.state for q in result.probabilities] for result in results])
    is_sure = np.array([[*result.probabilities.values()] for result in results]) > 0.9
    lacking = ~(areas & known[:, None]).any(axis=2)
    told = (lacking & ~(areas & ~found[:, None]).any(axis=2)).any(axis=1)
    return [
        f"{(known != found).sum(axis=1).mean():.1f}",
        f"{np.mean([result.expected_errors for result in results]):.1f}",
        f"{1 - known[is_sure].mean():.1%}",
        f"{told.sum()} of {lacking.any(axis=1).sum()}",
        f"{questions:.1f}",
        f"{each:.2f}",
    ]


def compare(label, course, model, students, areas=None, assess=None):
    if areas is None:
        areas = model.outline.in_area[:, model.structure.notion_of]
    return [
        [label, "depth", *figures(in_python(depth_model(course), settled=0.8), students, areas)],
        [label, "default", *figures(assess or in_python(model), students, areas)],
    ]


def show(title, rows):
    print_rows(["Students", "Model", *HEADER], rows, title)


def served(count=500, name=items.BUNDLED_NAME):
    """The default model's students go through a classroom and its log, as those of a server do."""
    course, rows = kst.read_course(BUNDLED_COURSES[name]), []
    model = items.course_model(course)
    for kind in POPULATIONS:
        students = in_ten_draws(model, kind, count)
        with tempfile.TemporaryDirectory() as folder, engine.Log(Path(folder, "log"), True) as log:
            assess = in_classroom(Classroom(log, publish(log, course).id))
            rows += compare(kind, course, model, students, assess=assess)
    show(f"{name}, {count} simulated students each", rows)


def algebra():
    served(name="algebra")


def habits(count=200):
    course, rows = kst.read_course(items.BUNDLED_COURSE), []
    model = items.course_model(course)
    rng, names = np.random.default_rng(SEED), course.structure.items
    # Another school teaches a third of the topics a year earlier or later, and groups them anew.
    grades = {q: g + int(rng.choice([-1, 0, 0, 0, 0, 1])) for q, g in model.outline.grades.items()}
    elsewhere = kst.Model(course.structure, grades=grades)
    populations = {
        **{
            habit: Population(model, SEED, "grades", habits=Habits(**{habit: 1}))
            for habit in ("rushing", "guessing", "skipping")
        },
        "guess at the measured rates": Population(model, SEED, "grades", guess=model.guess),
        "taught in another order": Population(elsewhere, SEED, "grades"),
    }
    for label, population in populations.items():
        rows += compare(label, course, model, students_of(population, count))
    students = students_of(Population(model, SEED, "grades"), count)
    levels = model.outline.levels[model.structure.notion_of]
    areas, below = model.outline.in_area, np.bincount(levels.astype(int)).cumsum()
    for label, shift in ("in the stated grade", 0), ("two grades from it", 2):

        def assess(student, seed, shift=shift):
            level = min(below.searchsorted(student.mastered.sum()), len(below) - 1)
            return in_python(model, grade=3 + (int(level) + shift) % 4)(student, seed)

        rows.append([label, "default", *figures(assess, students, areas)])
    rows.append(["no stated grade", "default", *figures(in_python(model), students, areas)])
    show(f"The bundled course ({len(names)} topics), {count} simulated students each", rows)


def fitted(count=200):
    """Does a fit to one class, or to a school, keep what the grades and areas gave?"""
    course, rows = kst.read_course(items.BUNDLED_COURSE), []
    model, options = items.course_model(course), items.fitting_options(course)
    areas, position = model.outline.in_area, model.structure.domain.position
    population = Population(model, SEED, "grades")
    models = {"not fitted": model}
    for size in 30, 1_000:
        answers = []
        for number, student in enumerate(students_of(population, size, SEED + count)):
            assessment = engine.Assessment(model, number)
            while (item := assessment.next_item()) is not None:
                assessment.answer(answer := student.answer(position(item)))
                answers.append((number, position(item), answer_code(answer)))
        person, item, code = np.array(answers).T
        people = tuple(map(str, range(size)))
        responses = kst.Responses(people, model.structure.items, person, item, code.astype(np.int8))
        models[f"fitted to {size:,}"] = kst.fit(course.structure, responses, **options).model
        plain = kst.fit(course.structure, responses, guess=options["guess"]).model
        models[f"{size:,}, without grades and areas"] = plain
    for kind in "grades", "gaps":
        for name, own in models.items():
            students = students_of(Population(model, SEED, kind), count)
            rows.append([kind, name, *figures(in_python(own), students, areas)])
    show(f"Fits to students of the population grades, tried on {count} others", rows)


def graphs(count=500):
    course, rows = read_as_course(SHARED / "data/graphs/common_core.csv"), []
    topics = {}
    for item in course.structure.items:  # such as K.G.B.4 and HS.A-APR.B.2
        grade, domain, *_ = item.split(".")
        topics[item] = {"grade": grade, "area": domain.partition("-")[0]}
    model = items.course_model(course := replace(course, topics=topics))
    for kind in POPULATIONS:
        students = students_of(Population(model, SEED, kind), count)
        rows += compare(f"common_core, {kind}", course, model, students)

    course = read_as_course(SHARED / "data/graphs/khan_2012.csv")
    model, family = items.course_model(course), course.structure.family
    population = Population(model, SEED, "independent")
    rows += compare("khan_2012, independent", course, model, students_of(population, count))
    # Any item with all that needs it, if that makes 10 to 80 items.
    above = to_matrix(family.necessary, family.size).T
    branches = above[(above.sum(axis=1) >= 10) & (above.sum(axis=1) <= 80)]
    missing = np.random.default_rng(SEED).choice(branches, count)
    population = Population(model, SEED, "gaps")
    states = largest_states(family.span, ~missing)
    students = [SimulatedStudent(population, 0, state, n) for n, state in enumerate(states)]
    rows += compare("khan_2012, all but a branch", course, model, students, missing[:, None])
    show(f"Other graphs, {count} simulated students each", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    parts = {part.__name__: part for part in (served, algebra, habits, fitted, graphs)}
    for name in sys.argv[1:] or parts:
        parts[name]()
