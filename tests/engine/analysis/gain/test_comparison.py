import numpy as np
import pandas as pd
import pytest
from gain_checks import beside_printed_errors
from sklearn.tree import DecisionTreeClassifier

from engine.analysis.gain.estimators.comparison import (
    SimulatedClass,
    compare_estimators,
    decision_trees,
    simulate_classes,
)
from engine.analysis.gain.statistics.estimates import estimate, tally


def test_the_printed_errors_under_chance(shared):
    both = beside_printed_errors(shared)
    assert len(both) == 96
    for name in ("gamma_error_chance", "gain_error_chance"):
        assert (both[name] - both[f"{name}_printed"]).abs().max() < 0.0015  # 0.001 once rounded


def test_hakes_gain_has_the_bias_that_theory_gives():
    errors = compare_estimators(students=5_000, mu=[0.1, 0.5], gamma=0.3, p=0.3, classes=500).errors
    assert errors.gain_error_zero.tolist() == pytest.approx(
        errors.alpha / (1 - errors.mu), abs=3e-4
    )


@pytest.mark.parametrize("ability", [False, True])
def test_against_simulating_every_student(ability):
    random, shape = np.random.default_rng(0), (6_000, 10, 8)
    known = random.random(shape) < 0.3
    lead = known.mean(axis=2, keepdims=True) - 0.3 if ability else 0
    learning = 0.2 / 0.7 * 2 / (1 + np.exp(-5 * lead))
    forgetting = 0.05 / 0.3 * 2 / (1 + np.exp(5 * lead))
    later = np.where(known, random.random(shape) >= forgetting, random.random(shape) < learning)
    pre, post = (knows | (random.random(shape) < 0.35) for knows in (known, later))
    types = ~pre & post, pre & ~post, pre & post, ~pre & ~post
    expected = np.stack([cells.sum(axis=(1, 2)) for cells in types], axis=-1)
    true_gamma = (~known & later).mean(axis=(1, 2))

    counts, gamma, _ = simulate_classes(
        SimulatedClass(10, 0.3, 0.2, 0.05, 0.35), 8, 6_000, ability, random
    )
    assert counts.mean(axis=0) == pytest.approx(expected.mean(axis=0), abs=0.25)
    assert counts.std(axis=0) == pytest.approx(expected.std(axis=0), rel=0.05)
    errors = [
        np.abs(estimate(tally(cells, 0.25))["gamma"] - truth).mean()
        for cells, truth in ((counts, gamma), (expected, true_gamma))
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_the_papers_grid_and_its_tree():
    errors = compare_estimators(classes=60, workers=1).errors
    assert len(errors) == 15_120
    (tree,) = (t for t in decision_trees(errors) if (t.estimator, t.assumed) == ("gain", 0.25))
    assert tree.root.feature == "deviation"
    assert 0.035 <= tree.root.threshold <= 0.065
    assert (tree.root.yes.choice, tree.root.no.choice) == ("zero", "chance")
    assert tree.root.no.feature == "alpha"


def choice_for(node, setting):
    while node.feature:
        node = node.yes if setting[node.feature] > node.threshold else node.no
    return node.choice


@pytest.mark.parametrize("seed", range(4))
def test_the_trees_choose_as_scikit_learns_do(seed):
    random, features = np.random.default_rng(seed), ["deviation", "mu", "alpha", "students"]
    rows = pd.DataFrame(random.integers(20, size=(3_000, 4)) / 20, columns=features)
    wins = rows @ random.normal(size=4) + rows.mu * rows.alpha + random.normal(0, 0.2, len(rows))
    wins = wins > wins.median()
    errors = rows.assign(assumed=0.0, p=rows.deviation)
    for name in "gamma", "gain":
        errors[f"{name}_error_chance"], errors[f"{name}_error_zero"] = 0.5, 1.0 * wins
    found = decision_trees(errors)
    theirs = DecisionTreeClassifier(max_depth=4, ccp_alpha=0.004, random_state=0).fit(rows, wins)
    ours = [choice_for(found.trees[0].root, row) == "chance" for row in rows.to_dict("records")]
    assert ours == theirs.predict(rows).tolist()
    assert found.rules.groupby("estimator").share.sum().tolist() == pytest.approx([1, 1])


def test_an_undefined_estimate_leaves_its_error_undefined():
    errors = compare_estimators(
        students=2, mu=0.4, gamma=0.5, alpha=0.05, p=0.3, classes=500
    ).errors
    assert errors.gamma_error_zero.isna().all()
    assert errors.gamma_error_chance.notna().all()


def test_the_command(cli):
    grid = "--students", 25, "--mu", 0.3, "--gamma", 0.2, "--alpha", 0.02, "--p", "0.25,0.4"
    found = cli.json("estimators", *grid, "--assumed", 0.25, "--csv", "errors.csv")
    assert found["settings"] == 2
    written = pd.read_csv("errors.csv").gain_error_chance.tolist()
    assert written == pytest.approx([row["gain_error_chance"] for row in found["errors"]])
    assert "alpha = 0  " in cli("estimators", *grid, "--ability").stdout
    assert "No setting" in cli.error("estimators", "--mu", 0.9, "--gamma", 0.5)
    assert "commas" in cli.error("estimators", "--p", "x")
