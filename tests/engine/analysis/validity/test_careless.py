import math

import numpy as np
import pytest
from scipy import optimize, stats

from engine.analysis.validity.careless import CarelessModel, careless_error, careless_errors
from engine.analysis.validity.observations import RepeatedProblems
from kst.errors import KstError


def cells(epsilon, gamma, guess):
    mixed = gamma * epsilon * (1 - epsilon) + (1 - gamma) * guess * (1 - guess)
    both = gamma * (1 - epsilon) ** 2 + (1 - gamma) * guess**2
    return np.array([1 - 2 * mixed - both, mixed, mixed, both])


@pytest.mark.parametrize(
    ("counts", "epsilon", "gamma", "chi_square"),
    [
        ((400, 90, 60, 450), 0.145275, 0.614146, 5.95000),
        ((120, 30, 30, 220), 0.120000, 0.710227, 0),
        ((50, 3, 20, 60), 0.192467, 0.663842, 11.43725),
        ((2, 40, 25, 100), 0.221545, 1, 9.55503),
    ],
)
def test_reference_table(counts, epsilon, gamma, chi_square):
    found = careless_error(*counts)
    assert (found.epsilon, found.gamma) == pytest.approx((epsilon, gamma), abs=1e-6)
    assert found.chi_square == pytest.approx(chi_square, abs=1e-5)
    assert found.p_value == pytest.approx(stats.chi2.sf(chi_square, 1), abs=1e-5)
    assert found.low < found.epsilon < found.high


@pytest.mark.parametrize(
    ("counts", "epsilon"),
    [
        ((400, 90, 60, 450), 0.142857),
        ((120, 30, 30, 220), 0.120000),
        ((50, 3, 20, 60), 0.160839),
        ((2, 40, 25, 100), 69 / 334),  # equation 2.13 gives gamma > 1; this is the share wrong
    ],
)
def test_likelihood_version(counts, epsilon):
    assert careless_error(*counts, method="likelihood").epsilon == pytest.approx(epsilon, abs=1e-6)


@pytest.mark.parametrize("guess", [0, 0.02, 0.25])
def test_no_point_of_a_grid_fits_better(guess):
    tables = np.random.default_rng(1).integers([0, 0, 0, 8], [80, 12, 12, 68], (60, 4))
    grid = cells(*np.meshgrid(*np.linspace(1e-6, [0.999 - guess, 1 - 1e-6], 200).T), guess)
    for counts, found in zip(
        tables, CarelessModel(tables.T, guess, "chi-square").results(), strict=True
    ):
        expected = counts.sum() * grid.reshape(4, -1)
        least = ((counts[:, None] - expected) ** 2 / expected).sum(axis=0).min()
        assert found.chi_square <= least + 1e-6
        assert 0 <= found.epsilon <= 1 - guess and 0 <= found.gamma <= 1


def test_interval_ends_where_the_profile_rises_by_the_quantile():
    counts = np.array([50, 9, 14, 60])
    found = careless_error(*counts, guess=0.05)
    for end in found.low, found.high:
        profile = optimize.minimize_scalar(
            lambda gamma, end=end: stats.chisquare(counts, 133 * cells(end, gamma, 0.05))[0],
            bounds=(0, 1),
        )
        assert profile.fun - found.chi_square == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


@pytest.mark.parametrize("guess", [0, 0.02, 0.25])
@pytest.mark.parametrize(("epsilon", "gamma"), [(0.1, 0.6), (0.19, 0.4), (0.3, 0.8)])
def test_bias_and_coverage_with_300_pairs(epsilon, gamma, guess):
    tables = np.random.default_rng(2).multinomial(300, cells(epsilon, gamma, guess), 1_500)
    found = CarelessModel(tables.T, guess, "chi-square").results()
    assert abs(np.mean([f.epsilon for f in found]) - epsilon) < 0.01
    assert 0.93 < np.mean([f.low <= epsilon <= f.high for f in found]) < 0.975


@pytest.mark.parametrize(
    ("counts", "guess"),
    [((0, 0, 0, 0), 0), ((50, 0, 0, 0), 0), ((50, 2, 1, 0), 0), ((90, 20, 20, 1), 0.25)],
)
def test_not_estimable(counts, guess):
    found = careless_error(*counts, guess=guess)
    assert found.cause.startswith("not estimable")
    assert math.isnan(found.epsilon) and math.isnan(found.gamma) and math.isnan(found.low)


def test_nobody_slips():
    found = careless_error(0, 0, 0, 40)
    assert (found.epsilon, found.gamma, found.low) == (0, 1, 0)
    assert 0.02 < found.high < 0.06


def test_an_item_needs_thirty_pairs():
    item = np.repeat([0, 1], [30, 29])
    right = np.arange(59) % 5 > 0
    table = careless_errors(RepeatedProblems(("a", "b"), item, item, right, right, item))
    assert table.epsilon["a"] == 0 and math.isnan(table.epsilon["b"])
    assert table.cause["b"] == "not estimable: 29 of the 30 pairs needed"


@pytest.mark.parametrize(
    "arguments", [(-1, 0, 0, 1), ("3", 0, 0, 1), (math.nan, 0, 0, 1), (1, 1, 1, 1, 1.0)]
)
def test_bad_input(arguments):
    with pytest.raises(KstError):
        careless_error(*arguments)
