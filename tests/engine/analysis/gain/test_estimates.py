from itertools import product

import numpy as np
import pandas as pd
import pytest
from gain_checks import coverage, false_findings, simulated_tests
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.analysis.gain.measure import measure_gain
from engine.analysis.gain.statistics import significance
from engine.analysis.gain.statistics.estimates import estimate, tally
from kst.errors import KstError
from kst.response_reader.reader import as_responses


@given(st.lists(st.integers(1, 200), min_size=4, max_size=4), st.sampled_from([0, 0.2, 0.37]))
def test_estimates_are_the_papers_equations(counts, p):
    pl, nl, rl, _ = np.array(counts) / sum(counts)
    delta, implied = 0.05, nl / (1 - pl - rl)
    with np.errstate(all="ignore"):
        below = (p - 1) * ((nl + rl - 1) * p + pl)
        expected = {
            "gamma": (p * (nl + rl - 1) + pl) / (p - 1) ** 2,
            "alpha": (p * (pl + rl - 1) + nl) / (p - 1) ** 2,
            "mu": (nl + rl - p) / (1 - p),
            "flow": (pl - nl) / (1 - p),
            "implied_guess": implied,
            "mu_zero": (nl + rl - implied) / (1 - implied),
            "gamma_zero": (implied * (nl + rl - 1) + pl) / (implied - 1) ** 2,
            "gain": (p * (nl + rl - 1) + pl) / ((p - 1) * (nl + rl - 1)),
            "hake": (pl - nl) / (1 - nl - rl),
            "elasticity_gain": -delta * (nl + pl + rl - 1) / below,
            "elasticity_gamma": -delta * (nl * (p + 1) + 2 * pl + (rl - 1) * (p + 1)) / below,
            "r": (nl + pl + rl - 1) / (2 * pl + (nl + rl - 1) * (p + 1)),
            "r_zero": (pl + rl - 1) / (2 * pl + rl - nl - 1),
        }
    found = estimate(tally(counts, p))
    for name, value in expected.items():
        wanted = value if abs(value) < 1e9 else np.nan
        assert found[name] == pytest.approx(wanted, abs=1e-9, nan_ok=True), name


def test_r_is_computed_where_the_papers_shortcut_fails():
    assert abs(estimate(tally([30, 5, 35, 30], 0.25))["r_zero"]) == pytest.approx(3.5)


def test_known_values_are_recovered_with_a_guessing_rate_for_each_question():
    guess = np.array([0, 0.2, 0.25, 0.5] * 3)
    pre, post = simulated_tests(np.random.default_rng(1), 20_000, 12, 0.4, 0.25, 0.03, guess)
    found = measure_gain(pre, post, guess=dict(zip(pre.columns, guess, strict=True)), workers=1)
    values = found.overall[["mu", "gamma", "alpha", "gain"]].tolist()
    assert values == pytest.approx([0.4, 0.25, 0.03, 0.25 / 0.6], abs=0.007)
    assert found.questions.gamma.tolist() == pytest.approx([0.25] * 12, abs=0.03)
    assert found.students.gamma.mean() == pytest.approx(found.overall.gamma)


def test_without_forgetting_the_guessing_rate_is_recovered_and_a_wrong_one_is_noticed():
    pre, post = simulated_tests(np.random.default_rng(2), 3_000, 20, 0.3, 0.2, 0, 0.37)
    advice = {}
    for rate in (0.25, 0.37, 0.45):
        found = measure_gain(pre, post, guess=rate)
        advice[rate] = found.advice.assumption
        values = found.overall[["implied_guess", "gamma_zero", "hake"]].tolist()
        assert values == pytest.approx([0.37, 0.2, 0.2 / 0.7], abs=0.015)
    assert advice == {0.25: "zero", 0.37: "chance", 0.45: "zero"}


def test_beliefs_lead_where_the_papers_tree_does():
    pre, post = simulated_tests(np.random.default_rng(3), 50, 30, 0.3, 0.1, 0.01, 0.25)
    sure = measure_gain(pre, post, 4, guess_error=0.02, forgetting=0.04).advice
    unsure = measure_gain(pre, post, 4, guess_error=0.1, forgetting=0.01).advice
    assert (sure.assumption, unsure.assumption) == ("chance", "zero")


@pytest.mark.parametrize(("mu", "gamma", "estimator"), [(0.1, 0.1, "gamma"), (0.4, 0.5, "gain")])
def test_r_chooses_the_estimator_that_moves_less(mu, gamma, estimator):
    pre, post = simulated_tests(np.random.default_rng(4), 400, 20, mu, gamma, 0, 0.25)
    found = measure_gain(pre, post, 4)
    curve = found.sensitivity.set_index("guess")[["gamma", "gain"]]
    assert (curve.loc[0.26] / curve.loc[0.24] - 1).abs().idxmin() == estimator
    assert found.advice.estimator == estimator


def test_intervals_cover():
    covered = coverage(students=30, classes=150)
    assert all(0.89 <= share < 1 for share in covered.values()), covered


@pytest.mark.parametrize(("guess", "papers"), [(0.25, 0.24), (0, 0.94)])
def test_careless_errors_fool_the_papers_test_but_not_the_verdict(guess, papers):
    rates = false_findings(guess, careless=0.19, classes=1_000)
    assert max(rates["verdict"], rates["one question"], rates["any question"]) <= 0.055
    assert rates["paper, one question"] > papers / 2


@given(st.lists(st.integers(-9, 9), max_size=9))
def test_sign_flip_against_every_sign(changes):
    totals = [abs(np.dot(signs, changes)) for signs in product([-1, 1], repeat=len(changes))]
    expected = np.mean(np.array(totals) >= abs(sum(changes)))
    assert significance.sign_flip(np.array(changes, int)) == pytest.approx(expected)


def test_tests_against_scipy():
    two_sided = stats.binomtest(50_300, 100_000).pvalue
    assert significance.sign_flip(np.repeat([3, -3], [50_300, 49_700])) == pytest.approx(two_sided)
    p_values = significance.mcnemar(np.array([9, 0]), np.array([2, 0]))
    assert p_values == pytest.approx([stats.binomtest(9, 11).pvalue, 1])
    gained, wrong, guess = np.array([6, 4, 0]), np.array([12, 9, 3]), np.array([0.25, 0.5, 0])
    alone = significance.guessing_test(gained, wrong, guess)
    assert alone == pytest.approx(stats.binom.sf(gained - 1, wrong, guess))
    total = np.convolve(stats.binom.pmf(range(13), 12, 0.25), stats.binom.pmf(range(10), 9, 0.5))
    assert significance.pooled_guessing_test(gained, wrong, guess) == pytest.approx(
        total[10:].sum()
    )


def test_groups_differ_as_welchs_test_says():
    random = np.random.default_rng(5)
    sizes = [(40, 0.3), (25, 0.2)]
    classes = [simulated_tests(random, n, 20, 0.3, gamma, 0, 0.25) for n, gamma in sizes]
    pre, post = (pd.concat(tests, ignore_index=True) for tests in zip(*classes, strict=True))
    found = measure_gain(pre, post, 4, groups=pd.Series(["a"] * 40 + ["b"] * 25))
    welch = stats.ttest_ind(*((b - a).mean(axis=1) for a, b in classes), equal_var=False)
    net = found.differences.set_index("measure").loc["net"]
    expected = list(welch.confidence_interval())
    assert [net.difference_low, net.difference_high] == pytest.approx(expected, abs=0.004)
    assert found.groups.students.to_dict() == {"a": 40, "b": 25}
    assert found.groups.gain["b"] == pytest.approx(measure_gain(*classes[1], 4).overall.gain)


def test_undefined_values_have_a_cause():
    pre = pd.DataFrame({"known": [1, 1, 1], "learned": [0, 0, 1]})
    post = pd.DataFrame({"known": [1, 0, 1], "learned": [1, 1, 1]})
    found = measure_gain(pre, post, 4)
    assert "nothing was left to learn" in found.questions.undefined["known"]["gain"]
    assert "post-test" in found.questions.undefined["learned"]["implied_guess"]
    assert "5 students" in found.overall.undefined["intervals"]
    for table in (found.questions, found.students):
        for _, row in table.iterrows():
            empty = {n for n in row.index[row.isna()] if not n.endswith(("_low", "_high"))}
            assert empty == set(row.undefined) - {"intervals"}


def test_a_fall_is_told_from_learning():
    pre, post = simulated_tests(np.random.default_rng(6), 30, 10, 0.3, 0.3, 0, 0.25)
    assert measure_gain(pre, post, 4).overall.verdict == "learning"
    assert measure_gain(post, pre, 4).overall.verdict == "decline"
    assert measure_gain(pre, pre, 4).overall.verdict == "no clear change"


def test_neither_the_order_of_rows_nor_responses_nor_workers_change_a_result():
    pre, post = simulated_tests(np.random.default_rng(7), 30, 3, 0.3, 0.3, 0, 0.25)
    found = measure_gain(pre, post, 4, workers=1)
    other = measure_gain(pre[::-1], as_responses(post), 4, workers=2)
    pd.testing.assert_series_equal(found.overall, other.overall)
    pd.testing.assert_frame_equal(found.questions, other.questions)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({}, "`options=4`"),
        ({"options": 4, "guess": 0.2}, "not both"),
        ({"options": 1}, "from 2 up"),
        ({"options": 0.25}, "from 2 up"),
        ({"guess": 1}, "from 0 to 0.99"),
        ({"guess": float("nan")}, "from 0 to 0.99"),
        ({"options": {"a": 4}}, "lacks 'b'"),
        ({"options": {"a": 4, "b": "y"}}, "Question 'b'"),
        ({"options": 4, "attempt": "best"}, "'first' or 'last'"),
        ({"options": 4, "groups": {"nobody": "x"}}, "has a group"),
    ],
)
def test_mistakes_are_named(stated, message):
    test = pd.DataFrame({"a": [0, 1], "b": [1, 0]})
    with pytest.raises(KstError, match=message):
        measure_gain(test, test, **stated)
