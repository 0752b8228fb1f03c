"""Misclassified items on simulated students: python -m benchmarks.accuracy [fitted|dense|progress]

All methods meet the same students of the independent population. None of those was fitted on.
"""

import resource
import sys
import time
import warnings

import numpy as np

import engine
import kst
from benchmarks.common import SHARED, print_rows
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from kst.models.published import COUNTED_STATES, Parts
from tests.random_graphs import random_graph

SEED = 1
QUESTIONS = [10, 15, 20, 22, 25, 30]
DEPTH = {"prior": "depth", "areas": {}}
TRAINING, TESTED, COUNTED = range(3)


def graph(name):
    return kst.read_structure(SHARED / f"data/graphs/{name}.csv")


def true_states(population, count, purpose):
    rng = np.random.default_rng([SEED, purpose])
    return np.vstack(
        [population.draw([rng] * min(5_000, count - n))[1] for n in range(0, count, 5_000)]
    )


def assess(model, population, count, purpose, **settings):
    for number, state in enumerate(true_states(population, count, purpose)):
        assessment = engine.Assessment(model, number, **settings)
        yield (
            assessment,
            SimulatedStudent(population, 0, state, 3 * number + purpose).take(assessment),
        )


def errors(model, population, count, **settings):
    """The mean number misclassified after each of QUESTIONS, and milliseconds a question."""
    start = time.process_time()
    fixed = {"max_questions": 30, "settled": None, "extra_problem": False}
    curves = [curve for _, curve in assess(model, population, count, TESTED, **fixed, **settings)]
    each = (time.process_time() - start) / count / 30 * 1_000
    return [*(f"{mean:.1f}" for mean in np.mean(curves, axis=0)[QUESTIONS]), each]


def published(model, population, count):
    """At its strongest: with the true rates, and priors counted from true states."""
    model = model.with_rates(population.careless, population.guess)
    model.parts = Parts(true_states(population, COUNTED_STATES, COUNTED))
    return errors(model, population, count, method="published")


def fitted(model, population, students=5_000, refit_after=None):
    """Fitted to what assessments with the default settings would have logged.

    They use the unfitted model or, after `refit_after` students, the one fitted to those.
    """
    trials = []
    for number, state in enumerate(true_states(population, students, TRAINING)):
        if number == refit_after:
            model = _fit(model.structure, trials)
        assessment = engine.Assessment(model, number)
        SimulatedStudent(population, 0, state, 3 * number + TRAINING).take(assessment)
        trials.append(assessment.trials)
    return _fit(model.structure, trials)


def _fit(structure, trials):
    position = structure.domain.position
    person, item, answer = np.array(
        [(p, position(t.item), t.answer) for p, own in enumerate(trials) for t in own]
    ).T
    people = tuple(map(str, range(len(trials))))
    responses = kst.Responses(people, structure.items, person, item, answer.astype(np.int8))
    return kst.fit(structure, responses).model


def fitted_to_every_item(model, population, students=5_000):
    """Fitted to one answer from each student on each item."""
    mastered = true_states(population, students, TRAINING)[:, population.notion_of]
    chances = np.where(mastered, 1 - population.careless, population.guess)
    codes = (np.random.default_rng(SEED).random(chances.shape) < chances).astype(np.int8)
    people = list(map(str, range(students)))
    responses = kst.Responses.from_codes(people, model.structure.items, codes)
    return kst.fit(model.structure, responses).model


def show(title, rows):
    print_rows(["Graph", "Method", *map(str, QUESTIONS), "ms a question"], rows, title)


def against_published(count=1_000):
    for name in "khan_2012", "junyi", "common_core":
        population = Population(model := kst.Model(graph(name)), SEED)
        staged = fitted(model, population, refit_after=1_000)
        complete = fitted_to_every_item(model, population)
        rows = [
            [name, "published", *published(model, population, count)],
            [name, "default model", *errors(model, population, count)],
            [name, "fitted to assessments", *errors(fitted(model, population), population, count)],
            [name, "the same, refitted on the way", *errors(staged, population, count)],
            [name, "fitted to every item", *errors(complete, population, count)],
        ]
        show(f"Misclassified items, {count:,} simulated students", rows)


def dense(count=200):
    engine.Assessment(model := kst.Model(graph("metacademy"), **DEPTH)).next_item()
    print(f"metacademy: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB at the peak")
    population = Population(model, SEED)
    exact = kst.Model(model.structure, tree="exact", **DEPTH)
    rows = [
        ["metacademy", "published", *published(model, population, count)],
        ["metacademy", "exact tree", *errors(exact, population, count)],
        ["metacademy", "thinned", *errors(model, population, count)],
        ["metacademy", "thinned, fitted", *errors(fitted(model, population), population, count)],
    ]
    start = time.process_time()
    model = kst.Model(random_graph(400, 4, seed=SEED), **DEPTH)
    print(f"Random graph: {time.process_time() - start:.0f} s to make the model")
    population = Population(model, SEED)
    rows += [
        ["random, 400 x 4", "published", *published(model, population, count)],
        ["random, 400 x 4", "thinned", *errors(model, population, count)],
        [
            "random, 400 x 4",
            "thinned, fitted",
            *errors(fitted(model, population), population, count),
        ],
    ]
    show(f"Misclassified items, {count:,} simulated students", rows)


def progress(count=500):
    rows = []
    for name in "khan_2012", "junyi":
        model = kst.Model(graph(name))
        for kind in "initial", "progress":
            later = engine.simulate(
                model, count, seed=SEED, learn=15, forget=0.1, follow_up=kind
            ).follow_up
            curve = later.misclassified
            rows.append(
                [name, kind, later.mean_questions, curve[0], curve[10], curve[18], curve[-1]]
            )
    header = ["Graph", "Second assessment", "Questions", "At 0", "At 10", "At 18", "At the end"]
    print_rows(header, rows, f"Misclassified items, {count:,} simulated students")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    studies = {"fitted": against_published, "dense": dense, "progress": progress}
    for study in sys.argv[1:] or studies:
        studies[study]()
