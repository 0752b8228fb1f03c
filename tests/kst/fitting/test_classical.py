"""The BLIM and the SLM, against sums over all states and general-purpose optimisers."""

from itertools import compress, product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

from kst import KstError, KstWarning, Model, Structure, from_skills
from kst.fitting.agreement import agreement
from kst.fitting.fit import fit

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

# Neither forward nor backward graded, so that every parameter is identifiable.
BLOCKS = Structure.from_states(map(set, ["", "abc", "def", "abcdef"]))
ORDER = Structure.from_prerequisites([("a", "b"), ("a", "c"), ("c", "d")])
ODD = Structure.from_states(map(set, ["", "a", "b", "abc", "acd", "bcd", "abcd"]))


def answers(structure, people=600, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    states = structure.state_matrix()
    known = states[rng.integers(len(states), size=people)]
    table = (rng.random(known.shape) < np.where(known, 0.85, 0.15)).astype(float)
    table[rng.random(table.shape) < missing] = np.nan
    return pd.DataFrame(table, columns=list(structure.items)).dropna(how="all")


def joint(states, table, careless, guess, prior):
    """[person, state]"""
    right, cells = np.where(states, 1 - careless, guess), np.asarray(table, float)[:, None]
    return np.where(cells == 1, right, np.where(cells == 0, 1 - right, 1)).prod(axis=2) * prior


def slm_prior(structure, g):
    fringes = [
        [q in structure.outer_fringe(s) for q in structure.items] for s in structure.states()
    ]
    weights = np.where(structure.state_matrix(), g, np.where(fringes, 1 - g, 1)).prod(axis=1)
    return weights / weights.sum()


def probabilities(structure, kind, table, values):
    """By person, from all rates and then g, or the probabilities of all states but the last."""
    careless, guess, own = np.split(values, [len(structure.items), 2 * len(structure.items)])
    prior = slm_prior(structure, own) if kind == "slm" else np.append(own, 1 - own.sum())
    return joint(structure.state_matrix(), table, careless, guess, prior).sum(axis=1)


def values_of(result, structure):
    own = (
        list(result.g.values())
        if result.kind == "slm"
        else [result.state_probabilities[state] for state in structure.states()][:-1]
    )
    return np.array([*result.careless.values(), *result.guess.values(), *own])


def derivatives(function, at, step=1e-5):
    return (
        np.array([function(at + d) - function(at - d) for d in step * np.eye(len(at))]) / step / 2
    )


@pytest.mark.parametrize(("structure", "kind"), [(BLOCKS, "blim"), (ORDER, "slm"), (ODD, "slm")])
def test_ml_with_missing_answers_is_a_maximum(structure, kind):
    table = answers(structure, 200, missing=0.3)
    result = fit(structure, table, kind)

    def loss(values):
        return -np.log(probabilities(structure, kind, table, values).clip(1e-300)).sum()

    at = values_of(result, structure)
    assert result.converged
    assert result.log_likelihood == pytest.approx(-loss(at))
    assert result.model.log_likelihood(table) == pytest.approx(result.log_likelihood)
    assert minimize(loss, at, bounds=[(1e-6, 1 - 1e-6)] * len(at)).fun > loss(at) - 1e-5


@pytest.mark.parametrize("guess", [None, {"d": 0.0}])
def test_md_shares_each_pattern_among_its_nearest_states(guess):
    table = answers(ODD, 100, missing=0.3)
    states, cells = ODD.state_matrix(), table.to_numpy()[:, None]
    distance = np.nansum(np.abs(cells - states), axis=2)
    if guess:
        distance[(cells[:, :, 3] == 1) & ~states[:, 3]] = np.inf
    shares = distance == distance.min(axis=1, keepdims=True)
    shares = shares / shares.sum(axis=1, keepdims=True)
    result = fit(ODD, table, "blim", method="md", guess=guess)
    assert [result.state_probabilities[s] for s in ODD.states()] == pytest.approx(shares.mean(0))
    masters = shares @ states
    careless = (masters * (table == 0)).sum() / (masters * table.notna()).sum()
    assert result.careless == pytest.approx(careless.to_dict(), abs=2e-6)


def test_fixed_and_equal_rates():
    table = answers(BLOCKS)
    options = {"careless": {"a": 0.2}, "equal_careless": [["a", "b"], ["c", "d"], ["d", "e"]]}
    result = fit(BLOCKS, table, "blim", equal_guess=True, **options)
    assert result.careless["a"] == result.careless["b"] == 0.2
    assert result.careless["c"] == result.careless["e"] != result.careless["f"]
    assert len(set(result.guess.values())) == 1
    assert result.parameters == 2 + 1 + 3
    slopes = derivatives(
        lambda v: np.log(probabilities(BLOCKS, "blim", table, v)).sum(), values_of(result, BLOCKS)
    )
    assert [slopes[2:5].sum(), slopes[6:12].sum()] == pytest.approx([0, 0], abs=1e-2)
    assert "careless(c, d, e)" in result.standard_errors


def test_standard_errors_are_those_of_the_observed_information(monkeypatch):
    monkeypatch.setattr("kst.fitting.precision._CELLS_AT_ONCE", 100)
    table = answers(BLOCKS, missing=0.2)
    result = fit(BLOCKS, table, "blim")

    def slopes(at):
        return derivatives(lambda v: np.log(probabilities(BLOCKS, "blim", table, v)).sum(), at)

    wanted = np.linalg.inv(-derivatives(slopes, values_of(result, BLOCKS))).diagonal() ** 0.5
    found = result.standard_errors
    names = [f"P({{{', '.join(sorted(state))}}})" for state in BLOCKS.states()][:-1]
    assert [*list(found.values())[:12], *map(found.get, names)] == pytest.approx(wanted, rel=1e-3)
    by_bootstrap = result.goodness_of_fit(60).standard_errors
    assert by_bootstrap == pytest.approx(found, rel=0.35)


def test_standard_errors_do_not_depend_on_how_the_structure_was_made():
    needs = ["x", "x", "y", "y", "z", "z", "xy", "xz", "yz"]
    skills = from_skills({f"q{n}": [[*own]] for n, own in enumerate(needs)})
    rng = np.random.default_rng(0)
    known = skills.state_matrix()[rng.integers(8, size=600)]
    table = pd.DataFrame(known ^ (rng.random(known.shape) < 0.1), columns=skills.items, dtype=int)
    listed = Structure.from_states(skills.states(), skills.items)
    ours, theirs = (fit(own, table, "blim").standard_errors for own in (skills, listed))
    assert ours == pytest.approx(theirs, rel=1e-2)
    assert 0.01 < ours["careless(q0)"] < 0.04


def test_an_unidentified_parameter_has_no_standard_error():
    result = fit(ORDER, answers(ORDER), "blim")
    assert "guess(a)" in result.identifiability.unidentified
    assert np.isnan(result.standard_errors["guess(a)"])
    assert 0 < result.standard_errors["careless(a)"] < 0.1


def test_items_that_are_never_seen_together_leave_the_rates_undetermined():
    table = answers(BLOCKS)
    table = table.where(np.arange(len(table))[:, None] % 6 == np.arange(6))
    assert np.isnan(list(fit(BLOCKS, table, "blim").standard_errors.values())).all()


@pytest.mark.parametrize("kind", ["blim", "slm"])
@pytest.mark.parametrize("seed", range(8))
def test_identifiability_is_that_of_the_full_jacobian(kind, seed):
    rng = np.random.default_rng(seed)
    rows = rng.random((rng.integers(6, 20), 5)) < 0.5
    structure = Structure.from_states(
        [np.array(list("abcde"))[r].tolist() for r in rows], list("abcde")
    )
    if len(structure.notions) < 5:
        structure = ORDER
    size, count = len(structure.items), structure.count_states()
    own = rng.uniform(0.3, 0.7, size) if kind == "slm" else rng.uniform(0.5, 1, count - 1) / count
    every = list(product([0, 1], repeat=size))
    at = np.append(rng.uniform(0.05, 0.3, 2 * size), own)
    _, values, rest = np.linalg.svd(
        derivatives(lambda v: probabilities(structure, kind, every, v), at).T
    )
    rank = (values > 1e-8).sum()
    found = fit(structure, answers(structure, 20), kind, method="MD").identifiability
    assert found.rank == rank
    rates = [f"{rate}({item})" for rate in ("careless", "guess") for item in structure.items]
    affected = np.linalg.norm(rest[rank:], axis=0)[: 2 * size] > 1e-5
    assert [rate in found.unidentified for rate in rates] == affected.tolist()


def test_rates_that_one_state_in_many_shows_are_identifiable():
    basics, rest = [f"x{number}" for number in range(12)], list("abcdefg")
    states = [[*basics, *compress(rest, chosen)] for chosen in product([0, 1], repeat=7)]
    structure = Structure.from_states([[], *states], basics + rest)
    found = fit(structure, answers(structure, 10), "blim", method="MD").identifiability
    assert not [name for name in found.unidentified if name.startswith("guess(x")]


def test_chi_square_is_used_only_where_it_holds():
    result = fit(BLOCKS, answers(BLOCKS, 5000), "blim")
    tested = result.goodness_of_fit()
    assert (tested.test, result.df) == ("chi-square", 63 - 15)
    assert tested.p_value == pytest.approx(chi2.sf(result.g2, 48))
    for table, reason in (answers(BLOCKS, 80), "too few"), (answers(BLOCKS, 5000, 0.1), "missing"):
        untested = fit(BLOCKS, table, "blim").goodness_of_fit(bootstrap=0)
        assert untested.p_value is None
        assert reason in untested.why_not_chi_square


def test_the_bootstrap_tells_a_wrong_structure_from_the_right_one():
    table = answers(BLOCKS, 300, missing=0.2)
    chain = Structure.from_states([set(), set("abc"), set("abcdef")])
    right, wrong = (fit(s, table, "blim").goodness_of_fit(19, seed=1) for s in (BLOCKS, chain))
    assert min(right.p_value, right.pairs_p_value) > 0.05
    assert wrong.pairs_p_value == 0.05

    def backwards(function, jobs):
        return [function(job) for job in jobs[::-1]][::-1]

    assert fit(BLOCKS, table, "blim").goodness_of_fit(19, seed=1, map=backwards) == right


def test_adaptively_chosen_items_get_no_p_value():
    table = answers(BLOCKS)
    table.loc[table["a"] == 0, "b"] = np.nan
    tested = fit(BLOCKS, table, "blim").goodness_of_fit(19)
    assert (tested.p_value, tested.pairs_p_value) == (None, None)
    assert "depends on their answers" in tested.why_not_bootstrap
    for seed in range(10):
        assert not agreement(BLOCKS, answers(BLOCKS, missing=0.5, seed=seed)).is_adaptive


def test_residuals():
    table = answers(BLOCKS, 100)
    result = fit(BLOCKS, table, "blim")
    residuals, every = result.residuals(), np.array(list(product([0, 1], repeat=6)))
    expected = 100 * probabilities(BLOCKS, "blim", every, values_of(result, BLOCKS))
    assert residuals["expected"].tolist() == pytest.approx(expected)
    assert residuals.loc["111000", "observed"] == (table == [1, 1, 1, 0, 0, 0]).all(axis=1).sum()
    assert (residuals["deviance"] ** 2).sum() == pytest.approx(result.g2)
    pair = result.pair_residuals().set_index(["first", "second"]).loc["a", "c"]
    assert pair["both_right"] == (table["a"] * table["c"]).sum()
    assert pair["expected"] == pytest.approx(expected @ (every[:, 0] * every[:, 2]))


def test_simulated_answers_follow_the_estimates():
    result = fit(ODD, answers(ODD), "slm")
    simulated = result.simulate(20_000, seed=1)
    shares = simulated.value_counts(normalize=True)
    wanted = probabilities(ODD, "slm", list(shares.index), values_of(result, ODD))
    assert shares.tolist() == pytest.approx(wanted, abs=0.01)
    assert simulated.equals(result.simulate(20_000, seed=1))


def test_only_nested_fits_get_a_likelihood_ratio_test():
    table = answers(BLOCKS)
    free, equal = fit(BLOCKS, table, "blim"), fit(BLOCKS, table, "blim", equal_guess=True)
    other = fit(BLOCKS, table, "blim", careless={"a": 0.1})
    rows = equal.compare(free, other)
    assert rows["ratio"][1] == pytest.approx(equal.g2 - free.g2)
    assert rows["p_value"][1] == pytest.approx(chi2.sf(equal.g2 - free.g2, 5))
    assert rows["p_value"].isna().tolist() == [True, False, True]
    assert rows["bic"][1] == pytest.approx(15 * np.log(600) - 2 * free.log_likelihood)
    with pytest.raises(KstError, match="same answers"):
        free.compare(fit(BLOCKS, table[1:], "blim"))


def test_a_reversed_item_is_named_and_cannot_lower_mastery():
    table = answers(BLOCKS)
    table["f"] = 1 - table["f"]
    with pytest.warns(KstWarning, match="rates of 'f' add up to 1 or more"):
        result = fit(BLOCKS, table, "blim")
    assert result.uninformative_items == ["f"]
    assert result.careless["f"] + result.guess["f"] > 1.5
    model = Model.from_dict(result.model.to_dict())
    assert model.posterior([("f", True)])["f"] >= model.posterior()["f"]
    assert model.posterior([("f", True)]) == pytest.approx(model.posterior())
    assert model.predict()["f"] == pytest.approx(table["f"].mean(), abs=1e-4)


def test_an_unfinished_fit_says_so():
    with pytest.warns(KstWarning, match="not converged after 3 iterations"):
        assert not fit(BLOCKS, answers(BLOCKS), "blim", max_iterations=3).converged


def test_restarts_leave_a_local_maximum():
    rng = np.random.default_rng(0)
    structure, gains = Structure.from_states(map(set, ["", "ab", "bcd", "aef", "cf", "abcdef"])), []
    for _ in range(4):
        table = pd.DataFrame(rng.integers(2, size=(40, 6)), columns=list("abcdef"))
        once, often = (fit(structure, table, "blim", restarts=count) for count in (0, 5))
        gains.append(often.log_likelihood - once.log_likelihood)
    assert min(gains) >= 0
    assert max(gains) > 0.1


def test_an_slm_needs_no_list_of_states():
    structure = Structure.from_prerequisites([(f"p{i}", f"q{i}") for i in range(40)])
    truth = Model(structure, prior="uniform").sample(500, seed=0)
    table = pd.DataFrame([[q in s for q in structure.items] for s in truth], None, structure.items)
    result = fit(structure, table, "slm", careless=0, guess=0)
    assert result.g["q7"] == pytest.approx(table["q7"].sum() / table["p7"].sum())
    with pytest.raises(KstError, match="default kind"):
        fit(structure, table, "blim")


def test_hundreds_of_answers_do_not_underflow():
    items = [f"i{number}" for number in range(1500)]
    structure = Structure.from_states([[], items[:700], items], items)
    table = pd.DataFrame(np.eye(2)[:, np.arange(1500) % 2], columns=items)
    result = fit(structure, table, "blim", careless=0.01, guess=0.01)
    assert result.log_likelihood == pytest.approx(1500 * np.log(0.01 * 0.99))


def test_an_unanswered_item_adds_no_parameters():
    with pytest.warns(KstWarning, match="Nobody answered 'f'"):
        result = fit(BLOCKS, answers(BLOCKS).drop(columns="f"), "blim")
    assert (result.parameters, result.df) == (13, 31 - 13)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "irt"}, "The kind is one of"),
        ({"method": "EM"}, "The method is one of"),
        ({"restart": 2}, "Did you mean 'restarts'"),
        ({"kind": "classes", "method": "ML"}, "has no option 'method'"),
        ({"careless": 1.5}, "from 0 to below 1"),
        ({"careless": {"z": 0.1}}, "'z'"),
        ({"careless": 0.6, "guess": {"b": 0.5}}, "less than 1: see 'b'"),
        ({"careless": 0, "guess": 0}, "no state explains"),
        ({"guess": {"a": 0.1, "b": 0.2}, "equal_guess": True}, "fixed apart"),
        ({"equal_guess": ["a", "b"]}, "groups of items"),
        ({"equal_guess": 3}, "groups of items"),
        ({"tolerance": 0}, "tolerance"),
        ({"restarts": -1}, "restarts"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(KstError, match=message):
        fit(BLOCKS, answers(BLOCKS, 50), **{"kind": "blim"} | options)
