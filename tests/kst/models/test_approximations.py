import numpy as np
import pytest
from brute import cases, quietly, subsets
from hypothesis import given
from hypothesis import strategies as st
from random_graphs import random_graph

import engine
import kst
from kst.bits import from_matrix, to_matrix
from kst.models.published import Parts
from kst.models.thinning import into_state, largest_states, thinned


def take(assessment, truth):
    while (item := assessment.next_item()) is not None:
        assessment.answer(item in truth)
    return assessment.result()


def test_a_dense_graph_is_assessed_and_the_user_is_told():
    structure = random_graph(400, 4, seed=0)
    with pytest.warns(kst.KstWarning, match="approximate"):
        model = kst.Model(structure)
    again = kst.Model.from_dict(model.to_dict())
    assert not model.is_exact and not again.is_exact
    assert again.posterior([("q90", True)]) == pytest.approx(model.posterior([("q90", True)]))
    errors = []
    for seed, truth in enumerate(model.sample(10, seed=0)):
        state = take(engine.Assessment(model, seed), truth).state
        assert truth in structure and state in structure
        errors.append(len(state ^ truth))
    assert np.mean(errors) < 25


def test_thinning_only_adds_states():
    structure = random_graph(14, 3, seed=1)
    family = thinned(structure.family, rows=16)
    assert family.count() > structure.count_states()
    assert all(structure.state_mask(state) in family for state in structure.states())


@given(cases(kinds=("prerequisites", "clauses", "base")), st.integers(0, 999))
def test_any_set_is_brought_to_a_state(case, seed):
    structure, rules = case.structure, case.structure.family
    points = np.random.default_rng(seed).normal(size=rules.size)
    (inside,) = largest_states(rules, (points > 0)[None])
    wanted, largest, grown = structure.named_rows(
        np.array([points > 0, inside, into_state(rules, points > 0, points)])
    )
    assert largest == max((state for state in case.states if state <= wanted), key=len)
    assert grown in case.states
    assert points @ into_state(rules, points > 0, points) >= points @ inside


def test_the_published_method_is_exact_on_one_part():
    structure = random_graph(9, 1, seed=4)
    model = kst.Model(structure, prior="uniform")
    states = [structure.state_mask(s) for s in subsets(structure.items) if s in structure]
    model.parts = Parts(to_matrix(states, 9))
    assessment = engine.Assessment(model, method="published")
    answers = [("q3", True), ("q7", False), ("q3", kst.DONT_KNOW), ("q8", True)]
    for item, answer in answers:
        assessment.tell(item, answer)
    assert assessment.probabilities == pytest.approx(model.posterior(answers), abs=1e-6)
    assert assessment.predictions == pytest.approx(model.predict(answers), abs=1e-6)


def test_the_published_method_carries_one_answer_to_all_parts_exactly():
    model = quietly(kst.Model, random_graph(50, 1, seed=5, reach=6), 0.1, 0.05)
    states = model.draw(3_000, np.random.default_rng(0))
    model.parts = Parts(states)
    assert len(model.parts.notions) == 3
    assessment = engine.Assessment(model, method="published")
    assessment.tell("q20", True)
    weights = np.where(states[:, 20], 0.9, 0.05)
    expected = weights @ states / weights.sum()
    assert list(assessment.probabilities.values()) == pytest.approx(expected, abs=1e-5)
    assert from_matrix(assessment.estimate.best_notions()[None])[0] in model.structure.family


def test_the_published_method_takes_smaller_parts_where_they_would_not_fit(monkeypatch):
    monkeypatch.setattr("kst.models.published.MAX_CELLS", 60_000)
    states = np.random.default_rng(0).random((2_000, 40)) < 0.5
    parts = Parts(states)
    assert parts.mastered_given.size <= 60_000
    assert sorted(parts.notions[parts.notions >= 0]) == list(range(40))
