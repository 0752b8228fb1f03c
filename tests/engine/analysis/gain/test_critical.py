from collections import Counter
from fractions import Fraction
from math import comb

import numpy as np
import pandas as pd
import pytest
from gain_checks import distance_from_table
from scipy import stats

from engine.analysis.gain.statistics.critical import critical_values, table_test


def quantile(distribution, level):
    total = 0
    for value in sorted(distribution):
        if (total := total + distribution[value]) >= level:
            return float(value)
    raise AssertionError


@pytest.mark.parametrize("students", [1, 4, 15, 60])
@pytest.mark.parametrize("mu", ["0", "3/10", "4/5", "1"])
@pytest.mark.parametrize("guess", ["0", "1/4", "1/2"])
def test_against_exact_fractions(students, mu, guess):
    mu, p = Fraction(mu), Fraction(guess)
    rate, gains, gammas = (1 - mu) * (1 - p), Counter(), Counter()
    for w in range(students + 1):
        of_w = comb(students, w) * rate**w * (1 - rate) ** (students - w)
        for k in range(w + 1):
            chance = of_w * comb(w, k) * p**k * (1 - p) ** (w - k)
            gains[(Fraction(k, w) - p) / (1 - p) if w else 1] += chance
            gammas[(k - p * w) / students / (1 - p) ** 2] += chance
    expected = [quantile(d, Fraction(n, 100)) for d in (gains, gammas) for n in (90, 95)]
    found = critical_values(students, float(mu), guess=float(p))
    assert [found.cv90, found.cv95, found.gamma_cv90, found.gamma_cv95] == pytest.approx(expected)


def test_a_huge_class_has_the_normal_limit():
    spread = np.sqrt(0.25 / 0.75 / (1e6 * 0.5 * 0.75))
    expected = stats.norm.ppf(0.95) * spread
    assert critical_values(10**6, 0.5, 4).cv95 == pytest.approx(expected, rel=0.002)


def test_the_printed_tables_are_valid_quantiles(shared):
    table = pd.read_csv(shared / "reference/gain_critical_values.csv")
    # The tables come from 10,000 simulated classes, a standard error of 0.003 at the 90% level.
    assert max(distance_from_table(row) for row in table.itertuples()) <= 0.008
    for row in table.itertuples():
        found = critical_values(row.students, row.mu, row.options)
        step = 1 / row.students / (1 - 1 / row.options) + 0.001
        assert [found.mu_low, found.mu_high] == pytest.approx([row.mu_low, row.mu_high], abs=step)
        if row.students >= 80:
            assert [found.cv90, found.cv95] == pytest.approx([row.cv90, row.cv95], rel=0.1)


def test_gammas_published_values(shared):
    table = pd.read_csv(shared / "reference/gamma_critical_values_4_options.csv")
    for mu, students, cv90, cv95, *_ in table.itertuples(index=False):
        found = critical_values(students, mu, 4)
        step = 0.25 / students / 0.75**2 + 0.001
        assert [found.gamma_cv90, found.gamma_cv95] == pytest.approx([cv90, cv95], abs=step)


def test_the_papers_worked_example(cli):
    found = cli.json("critical", "--students", 30, "--options", 4, "--mu", 0.6, "--gain", 0.4)
    assert [row["mu"] for row in found["rows"]] == [0.4, 0.5, 0.6, 0.7, 0.8]
    assert [found["cv90"], found["cv95"]] == pytest.approx([0.333, 0.556], abs=0.001)
    assert found["significant_at"] == {"gain": 90}
    assert table_test(30, 0.6, 4).significant_at(1 / 3) is None  # equal is not above


def test_a_class_between_the_rows_gets_its_own():
    assert [row.mu for row in table_test(50_000, 0.45, 4).rows] == [0.45]


def test_the_command_prints_a_table_and_wants_the_options(cli):
    assert "0.556" in cli("critical", "--students", 30, "--options", 4).stdout
    assert "--options" in cli.error("critical", "--students", 30)
    assert "whole number" in cli.error("critical", "--students", 0, "--options", 4)
