"""Simulated classes and published tables to check the gain against, here and in the benchmarks."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from engine.analysis.gain.estimators.comparison import compare_estimators
from engine.analysis.gain.measure import measure_gain
from engine.analysis.gain.statistics import significance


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
    found = compare_estimators(students=50, assumed=0.25, classes=classes, workers=1, **grid)
    return found.errors.merge(printed, on=names, suffixes=("", "_printed"))
