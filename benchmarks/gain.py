"""Learning between two tests: `python -m benchmarks.gain [speed | grid | accuracy]`."""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

import engine
import kst
from benchmarks.common import SHARED, best_time, print_rows
from engine.analysis.gain.change import mastery_change
from engine.analysis.gain.estimators.comparison import ERRORS, compare_estimators
from engine.analysis.gain.estimators.trees import decision_trees
from engine.analysis.gain.measure import measure_gain
from engine.analysis.gain.statistics import critical, significance


def simulated_tests(
    random: np.random.Generator,
    students: int,
    questions: int,
    mu: float,
    gamma: float,
    alpha: float,
    guess: ArrayLike,
    careless: float = 0,
) -> list[pd.DataFrame]:
    """A pre-test and a post-test. Students differ in what they know and in how well they learn."""
    shape = students, questions

    def by_student(mean: float) -> Any:
        return random.beta(5 * mean, 5 * (1 - mean), (students, 1)) if mean else 0

    known = random.random(shape) < by_student(mu)
    learned = random.random(shape) < by_student(gamma / (1 - mu))
    later = np.where(known, random.random(shape) >= alpha / mu, learned)
    chances = (np.where(knows, 1 - careless, guess) for knows in (known, later))
    names = [f"Q{number + 1}" for number in range(questions)]
    return [pd.DataFrame((random.random(shape) < c).astype(int), columns=names) for c in chances]


def coverage(students: int, classes: int, questions: int = 4) -> dict[str, float]:
    """How often the 95% intervals hold the truth."""
    random, covered = np.random.default_rng(0), Counter[str]()
    truths = {"mu": 0.4, "gamma": 0.25, "alpha": 0.03, "gain": 0.25 / 0.6, "hake": 0.22 / 0.6}
    for _ in range(classes):
        tests = simulated_tests(random, students, questions, 0.4, 0.25, 0.03, 0.25)
        found = measure_gain(*tests, 4, groups={n: n % 2 for n in range(students)}, workers=1)
        for kind, row in (("", found.overall), ("question's ", found.questions.iloc[0])):
            for name, truth in truths.items():
                covered[kind + name] += row[f"{name}_low"] <= truth <= row[f"{name}_high"]
        gap = found.differences.set_index("measure").loc["gain"]
        covered["difference in gain"] += gap.difference_low <= 0 <= gap.difference_high
    return {name: count / classes for name, count in covered.items()}


def false_findings(guess: float, careless: float, classes: int) -> dict[str, float]:
    """How often each 5% test rejects when 30 students learn nothing of 20 questions."""
    random, found = np.random.default_rng(0), Counter[str]()
    for _ in range(classes):
        tests = simulated_tests(random, 30, 20, 0.5, 0, 0, guess, careless)
        pre, post = (test.to_numpy() for test in tests)
        gained, wrong = (post > pre).sum(axis=0), (pre == 0).sum(axis=0)
        by_question = significance.mcnemar(gained, (post < pre).sum(axis=0))
        p_values = {
            "verdict": significance.sign_flip((post - pre).sum(axis=1)),
            "one question": by_question[0],
            "any question": significance.holm(by_question).min(),
            "paper, one question": significance.guessing_test(gained, wrong, np.array(guess))[0],
            "paper, overall": significance.pooled_guessing_test(gained, wrong, np.full(20, guess)),
        }
        found.update({name: int(p_value <= 0.05) for name, p_value in p_values.items()})
    return {name: count / classes for name, count in found.items()}


def distance_from_table(row: Any) -> float:
    """How far, in probability, a printed critical value is from being a quantile."""
    p = 1 / row.options
    wrong, lucky = np.ogrid[: row.students + 1, : row.students + 1]
    chance = stats.binom.pmf(wrong, row.students, (1 - row.mu) * (1 - p))
    chance = chance * stats.binom.pmf(lucky, wrong, p)
    gain = np.where(wrong > 0, (lucky / np.maximum(wrong, 1) - p) / (1 - p), 1)
    return max(
        max(
            chance[gain < value - 0.00051].sum() - level,
            level - chance[gain <= value + 0.00051].sum(),
        )
        for value, level in ((row.cv90, 0.9), (row.cv95, 0.95))
    )


def beside_printed_errors(shared: Path, classes: int = 10_000) -> pd.DataFrame:
    printed, names = (
        pd.read_csv(shared / "reference/estimator_errors.csv"),
        ["alpha", "p", "gamma", "mu"],
    )
    grid: dict[str, Any] = {name: printed[name].unique() for name in names}
    errors = compare_estimators(students=50, assumed=0.25, classes=classes, workers=1, **grid)
    return errors.merge(printed, on=names, suffixes=("", "_printed"))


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
        errors = compare_estimators(ability=ability, classes=classes)
        root = next(tree.root for tree in decision_trees(errors) if tree.estimator == "gain")
        splits = [f"{node.feature} > {node.threshold}" for node in (root, root.no) if node]
        rows.append([ability, len(errors), classes, time.perf_counter() - start, splits])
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


if __name__ == "__main__":
    {"speed": speed, "grid": grid, "accuracy": accuracy}[sys.argv[1] if sys.argv[1:] else "speed"]()
