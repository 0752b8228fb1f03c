"""Learning between two tests: `python -m benchmarks.gain [speed | grid | accuracy | edits]`."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import engine
import kst
from benchmarks.common import SHARED, best_time, print_rows
from engine.analysis.gain.change import mastery_change
from engine.analysis.gain.estimators.comparison import ERRORS, compare_estimators, decision_trees
from engine.analysis.gain.measure import measure_gain
from engine.analysis.gain.statistics import critical
from engine.log.records import record_of, write_records
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from items import BUNDLED_COURSE
from items.model import course_model, measured
from tests.gain_checks import (
    beside_printed_errors,
    coverage,
    distance_from_table,
    false_findings,
    simulated_tests,
)


def _uncached(students: int) -> None:
    critical._critical_values.cache_clear()
    critical._mu_range.cache_clear()
    critical.critical_values(students, 0.6, 4)


def speed() -> None:
    from SmithWagnerCV import RunSimulation

    rows: list[list[Any]] = []
    for students in (30, 300, 100_000):
        ours = best_time(lambda n=students: _uncached(n), 20)
        peer = best_time(lambda n=students: RunSimulation(n, 0.6, 4), 1) if students == 30 else None
        rows.append([students, 1000 * ours, peer, peer and round(peer / ours)])
    print_rows(
        ["Students", "Ours, ms", "SmithWagnerCV, s", "Times faster"], rows, "Critical values"
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "pre.csv"), Path(folder, "post.csv")
        for size in ((30, 20), (1_000, 50), (100_000, 50)):
            tests = simulated_tests(np.random.default_rng(0), *size, 0.4, 0.25, 0.03, 0.25)
            for test, path in zip(tests, paths, strict=True):
                test.to_csv(path)
            rows.append([*size, best_time(lambda: measure_gain(*paths, 4), 2)])
    print_rows(["Students", "Questions", "Seconds"], rows, "The whole study, from two files")


def grid() -> None:
    rows = []
    for ability, classes in ((False, 10_000), (True, 1_000)):  # as in the paper
        start = time.perf_counter()
        found = compare_estimators(ability=ability, classes=classes)
        root = next(tree.root for tree in decision_trees(found) if tree.estimator == "gain")
        splits = [f"{node.feature} > {node.threshold}" for node in (root, root.no) if node]
        rows.append([ability, len(found.errors), classes, time.perf_counter() - start, splits])
    header = ["Ability", "Settings", "Classes", "Seconds", "Splits for the gain, 4 options"]
    print_rows(header, rows, "The paper's grid")


def accuracy() -> None:
    table, both = (
        pd.read_csv(SHARED / "reference/gain_critical_values.csv"),
        beside_printed_errors(SHARED, 100_000),
    )
    rows: list[list[Any]] = [
        ["critical values, in probability", max(map(distance_from_table, table.itertuples()))]
    ]
    rows += [[name, (both[name] - both[f"{name}_printed"]).abs().max()] for name in ERRORS]
    print_rows(
        ["Figure", "Largest gap"], [[n, f"{gap:.4f}"] for n, gap in rows], "Beside the paper"
    )

    covered = pd.DataFrame({f"{n} students": coverage(n, 1_000, 10) for n in (15, 30, 100)})
    print_rows(["Interval", *covered], covered.itertuples(), "Coverage of 95% intervals, simulated")

    cases = [(guess, careless) for guess in (0.25, 0) for careless in (0, 0.19)]
    rates = pd.DataFrame({f"p {g}, careless {c}": false_findings(g, c, 10_000) for g, c in cases})
    print_rows(["Test", *rates], rates.itertuples(), "Rejections at 5% without learning, simulated")

    model, rows = kst.Model(kst.read_structure(SHARED / "data/graphs/khan_2012.csv")), []
    with tempfile.TemporaryDirectory() as folder:
        for learn in (0, 20):
            engine.simulate(
                model, 2_000, db := Path(folder, f"{learn}.db"), learn=learn, follow_up="initial"
            )
            with engine.Log(db) as log:
                states = log.db.execute("SELECT state FROM truths ORDER BY assessment").fetchall()
            sizes = np.reshape([int(state, 16).bit_count() for (state,) in states], (-1, 2))
            found = mastery_change(db).overall
            rows.append(
                [learn, np.diff(sizes).mean(), found.change, found.change_low, found.change_high]
            )
    print_rows(["Walks", "True change", "Measured", "Low", "High"], rows, "From a simulated log")


def _unchanged_class(db: Path, models: list[kst.Model], population: Population) -> None:
    """400 students take each version of a course, and learn nothing in between."""
    random, positions = np.random.default_rng(0), population.structure.domain.positions
    students = [
        SimulatedStudent(population, of_class, state, number)
        for number, (of_class, state) in enumerate(
            zip(*population.draw(random.spawn(400)), strict=True)
        )
    ]
    with engine.Log(db, create=True) as log:
        for model in models:
            run, records = log.add_run("live", "Edited", model, {}), []
            for number, student in enumerate(students):
                assessment = engine.Assessment(model, int(random.integers(2**63)))
                while (item := assessment.next_item()) is not None:
                    assessment.answer(student.answer(positions[item]))
                records.append(record_of(run, f"s{number}", assessment))
            write_records(log, records, "class")


def edits() -> None:
    """Both assessments are scored alike, so removing the same topics only turns the sign."""
    course, rows = measured(kst.read_course(BUNDLED_COURSE)), []
    whole = course_model(course)
    for field, value in ("area", "Decimals"), ("area", "Fractions"), ("grade", 6):
        kept = [name for name, topic in course.topics.items() if topic[field] != value]
        part = course_model(course.with_structure(course.structure.project(kept)))
        for kind in "independent", "grades":
            with tempfile.TemporaryDirectory() as folder:
                _unchanged_class(
                    db := Path(folder, "log.db"), [part, whole], Population(whole, 0, kind)
                )
                found = mastery_change(db, runs=[1, 2], workers=1).overall
            added = f"{len(course.topics) - len(kept)} ({field} {value})"
            rows.append([added, kind, found.change, found.change_low, found.change_high])
            print(*rows[-1], file=sys.stderr)
    print_rows(
        ["Topics added", "Population", "Change", "Low", "High"], rows, "Without learning, simulated"
    )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (speed, grid, accuracy, edits)}
    studies[sys.argv[1] if sys.argv[1:] else "speed"]()
