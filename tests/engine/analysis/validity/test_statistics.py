import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

from engine.analysis.validity.final_state import corrected_point_biserial
from engine.analysis.validity.headline import HeadlineFigures
from engine.analysis.validity.layers import DEEPEST, layers
from engine.analysis.validity.mastery import mastery_rates
from engine.analysis.validity.observations import Predictions, RepeatedProblems, Walks
from engine.analysis.validity.statistics import phi, point_biserial, tetrachoric
from engine.analysis.validity.vincent import vincent_trials
from engine.practice.walk import Walk, WalkRule
from kst.bits import members, to_matrix
from kst.statistics import auroc, ranks, wilson
from kst.structures.structure import Structure


def test_vincent_trials():
    assert vincent_trials([17, 40, 1]).tolist() == [
        [1, 2, 4, 6, 7, 9, 11, 12, 14, 16, 17],
        [1, *range(4, 41, 4)],
        [1] * 11,
    ]


@pytest.mark.parametrize(
    "table",
    [
        (40, 10, 12, 38),
        (25, 25, 25, 25),
        (30, 20, 5, 45),
        (5, 60, 30, 9),
        (900, 3, 40, 11),
        (40, 0, 10, 50),
        (0, 14, 9, 30),
        (7, 0, 0, 9),
    ],
)
def test_tetrachoric_against_numerical_integration(table):
    a, b, c, d = (cell or 0.5 for cell in table)
    total, rho = a + b + c + d, float(tetrachoric(table))
    h, k = stats.norm.ppf([(a + b) / total, (a + c) / total])
    quadrant, _ = integrate.quad(
        lambda x: stats.norm.pdf(x) * stats.norm.cdf((k - rho * x) / math.sqrt(1 - rho**2)), -9, h
    )
    assert quadrant == pytest.approx(a / total, abs=1e-8)


def test_an_empty_row_has_no_correlation():
    assert np.isnan(tetrachoric((0, 0, 4, 9))) and np.isnan(phi((0, 0, 4, 9)))


def test_weighted_statistics_equal_those_of_repeated_rows():
    rng = np.random.default_rng(0)
    score, group, times = rng.random(300).round(1), rng.integers(2, size=300), rng.poisson(1, 300)
    correct = rng.random(300) < score
    x, y, g = (np.repeat(column, times) for column in (score, correct, group))
    assert auroc(ranks(x), y) == pytest.approx(roc_auc_score(y, x))
    assert point_biserial(score, correct, group, 2, times) == pytest.approx(
        [stats.pointbiserialr(y[g == n], x[g == n])[0] for n in (0, 1)]
    )
    assert phi(np.bincount(2 * (x > 0.5) + y)) == pytest.approx(np.corrcoef(x > 0.5, y)[0, 1])


def test_a_constant_prediction_scores_zero_and_a_constant_answer_nothing():
    correct = np.array([True, False, True, True, True, True])
    score = np.array([0.1, 0.1, 0.1, 0.2, 0.5, 0.9])
    found = point_biserial(score, correct, np.repeat([0, 1], 3), 3)
    assert found[0] == 0 and np.isnan(found[1:]).all()


def test_corrected_point_biserial():
    tables, epsilon = np.array([[9, 2, 3, 8], [5, 1, 6, 7], [1, 9, 9, 1]]).T, [0.1, 0.4, np.nan]
    score = np.repeat([0, 0, 0.9, 0.9, 0, 0, 0.6, 0.6], tables[:, :2].T.ravel())
    correct = np.repeat([0, 1] * 4, tables[:, :2].T.ravel())
    assert corrected_point_biserial(tables, np.array(epsilon)) == pytest.approx(
        np.corrcoef(score, correct)[0, 1]
    )


def test_wilson():
    expected = stats.binomtest(7, 30).proportion_ci(method="wilson")
    assert wilson(7, 30) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("lower", "upper"), [(-3, 3), (-2, 5)])
def test_mastery_rates_follow_the_gamblers_ruin(lower, upper):
    rng, chances, each = np.random.default_rng(0), (0.4, 0.6, 0.75), 2_000
    outcomes = []
    for chance in np.repeat(chances, each):
        walk = Walk("", WalkRule("paper", lower, upper))
        while not walk.step(bool(rng.random() < chance)):
            pass
        outcomes.append(walk.outcome == "mastered")
    rows = np.arange(3 * each)
    finished = rows % 10 > 0
    table = mastery_rates(Walks(("a", "b", "c"), rows, rows // each, finished, finished & outcomes))
    odds = (1 - np.array(chances)) / chances
    ruin = (1 - odds**-lower) / (1 - odds ** (upper - lower))
    assert table.rate.tolist() == pytest.approx(ruin, abs=0.025)
    assert table.unfinished.tolist() == [each // 10] * 3


def test_a_resample_has_the_figures_of_its_repeated_students():
    rng, none = np.random.default_rng(0), np.zeros(0, int)
    student, item, times = rng.integers(50, size=400), rng.integers(3, size=400), rng.poisson(1, 50)
    curve = np.column_stack([item / 4, rng.random(400).round(2)])  # both have ties
    correct, layer = rng.random(400) < curve[:, 1], np.where(curve[:, 1] > 0.5, -1, 1)
    predictions = Predictions(tuple("abc"), student, item, correct, curve, layer)
    others = RepeatedProblems(tuple("abc"), *[none] * 5), Walks(tuple("abc"), *[none] * 4)
    masks = np.repeat([[True], [True], [False], [False]], 3, axis=1)
    headline = HeadlineFigures(50, predictions, *others, np.zeros(3), "chi-square", *masks)
    found, own = (
        headline.figures(1.0 * times),
        predictions.where(np.repeat(range(400), times[student])),
    )
    by_item = [own.where(own.item == n) for n in range(3)]
    wanted = {
        "auroc": roc_auc_score(own.correct, own.probability),
        "auroc_before": roc_auc_score(own.correct, own.curve[:, 0]),
        "accuracy": np.mean(own.correct == own.in_state),
        "point_biserial": np.median([np.corrcoef(p.correct, p.probability)[0, 1] for p in by_item]),
        "phi": np.median([np.corrcoef(p.correct, p.in_state)[0, 1] for p in by_item]),
    }
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)


def test_the_bootstrap_resamples_students_and_not_walks():
    student = np.repeat(np.arange(100), 9)  # nine walks each, which end alike
    walks = Walks(("a",), student, 0 * student, student >= 0, student % 2 == 0)
    nothing = Predictions.none(("a",)), RepeatedProblems(("a",), *[np.zeros(0, int)] * 5)
    masks = np.array([[False], [False], [False], [True]])
    found = HeadlineFigures(100, *nothing, walks, np.zeros(1), "chi-square", *masks).table(
        100, 0, 1
    )
    assert found.loc["mastery"].tolist() == pytest.approx([0.5, 0.402, 0.598], abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_layers_are_the_fringes_taken_in_turn(seed):
    rng, names = np.random.default_rng(seed), list("abcdefghij")
    edges = [pair for pair in itertools.combinations(names, 2) if rng.random() < 0.45]
    family = Structure.from_prerequisites(edges, names).family
    states = [state for state in range(1 << 10) if state in family]
    for state, found in zip(states, layers(family, to_matrix(states, 10)), strict=True):
        expected, grown, shrunk = {}, state, state
        for step in range(1, 11):
            outer, inner = family.outer_fringe(grown), family.inner_fringe(shrunk)
            expected |= dict.fromkeys(members(outer), min(step, DEEPEST))
            expected |= dict.fromkeys(members(inner), -min(step, DEEPEST))
            grown, shrunk = grown | outer, shrunk ^ inner
        assert dict(enumerate(found)) == expected


def test_layers_with_alternative_prerequisites():
    structure = Structure.from_clauses({"a": [[]], "b": [[]], "c": [["a"], ["b"]]})
    states = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 1], [1, 1, 1]], bool)
    assert layers(structure.family, states).tolist() == [
        [1, 1, 2],
        [-1, 1, 1],
        [-2, 1, -1],
        [-1, -1, -1],
    ]
