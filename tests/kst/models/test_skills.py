"""From a Q-matrix to each person's skills and state."""

from itertools import product
from warnings import catch_warnings

import numpy as np
import pandas as pd
import pytest

import kst

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

Q = pd.DataFrame(
    [[0, 1, 0], [1, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 1]],
    index=["007", "q2", "q3", "q4", "q5"],
    columns=["carry", "add", "borrow"],
)


def every_profile(skills):
    return np.array(list(product([0, 1], repeat=skills)))


def answers(people=12):
    cells = np.random.default_rng(0).choice([0, 1, np.nan], (people, len(Q)), p=[0.4, 0.4, 0.2])
    return pd.DataFrame(cells, [f"p{n}" for n in range(people)], Q.index)


@pytest.mark.parametrize(
    "frame",
    [
        Q,
        Q.astype(bool),
        Q.astype(float).rename_axis("Task no."),
        Q.rename_axis("item"),
        Q.rename_axis("item").reset_index()[["carry", "item", "add", "borrow"]],
        Q.rename_axis("name").reset_index().set_axis(range(3, 8)),
    ],
)
def test_a_q_matrix_has_its_items_in_the_index_or_in_a_column(frame):
    structure = kst.from_skills(frame)
    assert (structure.items, structure.skills) == (tuple(Q.index), tuple(Q.columns))
    solved = every_profile(3) @ Q.to_numpy().T == Q.sum(axis=1).to_numpy()
    assert set(structure.states()) == {frozenset(Q.index[row]) for row in solved}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Q.reset_index(drop=True), "items' names"),
        (Q * 2, "Expected 0 or 1"),
        (Q.to_numpy(), "not a ndarray"),
        (Q[[]], "column for each skill"),
    ],
)
def test_a_wrong_q_matrix_is_named(given, message):
    with pytest.raises(kst.KstError, match=message):
        kst.from_skills(given)


@pytest.mark.parametrize("any_skill", [False, True])
@pytest.mark.parametrize("kind", ["classes", "blim", "slm"])
def test_skills_and_best_states_agree_with_a_sum_over_all_profiles(kind, any_skill):
    structure, table = kst.from_skills(Q, any_skill=any_skill), answers()
    model = kst.fit(structure, table, kind, careless=0.1, guess=0.2, max_iterations=20).model
    found, best = kst.skill_mastery(model, table), model.best_state(table)
    profiles = every_profile(3)
    needed = 1 if any_skill else Q.sum(axis=1).to_numpy()
    states = [frozenset(Q.index[row]) for row in profiles @ Q.to_numpy().T >= needed]
    for person, row in table.iterrows():
        chances = {state: model.state_probability(state, row) for state in states}
        wanted = np.array([chances[state] / states.count(state) for state in states])
        names = ["".join(map(str, profile)) for profile in profiles]
        assert found.profiles.loc[person, names].tolist() == pytest.approx(wanted)
        assert found.probabilities.loc[person].tolist() == pytest.approx(wanted @ profiles)
        chosen = states[profiles.tolist().index(found.best.loc[person].tolist())]
        errors = {own: sum(p * len(own ^ state) for state, p in chances.items()) for own in states}
        state = frozenset(best.columns[best.loc[person]])
        assert errors[state] == pytest.approx(min(errors.values()))
        assert state == model.best_state(row) == chosen
        assert found.best.loc[person].sum() == min(profiles[np.equal(states, state)].sum(axis=1))


def test_a_complete_q_matrix_needs_no_figure_for_each_person_and_state(monkeypatch):
    complete = pd.concat([Q, pd.DataFrame([[1, 0, 0]], ["q6"], Q.columns)])
    model = kst.Model(kst.from_skills(complete))
    profiles = kst.skill_mastery(model, answers()).profiles
    monkeypatch.setattr("kst.models.skills.MAX_CELLS", 1)
    found = kst.skill_mastery(model, answers(), kst.from_skills(complete[::-1]))
    assert np.allclose(found.probabilities, profiles @ np.array([[*map(int, p)] for p in profiles]))
    assert "carry" in str(found) and found.to_dict()["states"] == 8
    with pytest.raises(kst.KstError, match="fewer people"):
        _ = found.profiles


@pytest.mark.parametrize(
    ("first", "second", "warnings"),
    [
        ("Whole Number", "Whole Numbers", 1),
        ("Geometric shapes", "Geomteric Shapes", 1),
        ("Equations/ Formulas", "Equations/Formulas", 1),
        ("skill12", "skill21", 0),
        ("Fractions to decimals", "Decimals to fractions", 0),
        ("a+b", "a-b", 0),
    ],
)
def test_a_skill_that_is_spelled_in_two_ways_is_named(first, second, warnings):
    with catch_warnings(record=True, action="always") as caught:
        kst.from_skills(Q.set_axis([first, second, "other"], axis=1))
    assert len(caught) == warnings
    assert all(second in str(own.message) and own.filename == __file__ for own in caught)


def test_a_competence_structure_rules_profiles_out():
    competence = kst.Structure.from_prerequisites([("add", "carry"), ("carry", "borrow")])
    found = kst.skill_mastery(kst.Model(kst.from_skills(Q, competence)), answers())
    assert list(found.profiles) == ["000", "100", "110", "111"]
    assert found.profiles.sum(axis=1).tolist() == pytest.approx([1] * 12)


def test_a_saved_model_needs_its_skills_again(tmp_path):
    structure = kst.from_skills(Q)
    kst.write_model(model := kst.Model(structure), tmp_path / "model.json")
    saved = kst.read_model(tmp_path / "model.json")
    with pytest.raises(kst.KstError, match="`structure=`"):
        kst.skill_mastery(saved, answers())
    with pytest.raises(kst.KstError, match="other items or states"):
        kst.skill_mastery(saved, answers(), kst.from_skills(Q, any_skill=True))
    found = kst.skill_mastery(saved, answers(), kst.from_skills(Q[::-1]))
    assert np.allclose(found.probabilities, kst.skill_mastery(model, answers()).probabilities)


def test_the_blim_on_a_q_matrix_is_the_dina_model(shared):
    folder = shared / "data/responses/fraction_subtraction"
    q_matrix = pd.read_csv(folder / "skills.csv", index_col=0)
    table = pd.read_csv(folder / "responses.csv")
    right, profiles = table.to_numpy(), every_profile(8)
    solves = profiles @ q_matrix.to_numpy().T == q_matrix.sum(axis=1).to_numpy()
    prior, slip, guess = np.full(256, 1 / 256), 0.1, 0.1
    for _ in range(300):  # the textbook EM, over all profiles
        chance = np.where(solves, 1 - slip, guess).clip(1e-9, 1 - 1e-9)
        joint = prior * np.exp(right @ np.log(chance).T + (1 - right) @ np.log(1 - chance).T)
        posterior = joint / joint.sum(axis=1, keepdims=True)
        prior, able = posterior.mean(axis=0), posterior @ solves
        slip = (able * (1 - right)).sum(axis=0) / able.sum(axis=0)
        guess = ((1 - able) * right).sum(axis=0) / (1 - able).sum(axis=0)

    fit = kst.fit(kst.from_skills(q_matrix), table, "blim")
    assert fit.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum(), abs=0.05)
    assert fit.rates["careless"].to_numpy() == pytest.approx(slip, abs=0.003)
    assert fit.rates["guess"].to_numpy() == pytest.approx(guess, abs=0.003)
    gaps = abs(kst.skill_mastery(fit.model, table).probabilities - posterior @ profiles)
    assert gaps.to_numpy().max() < 0.02
