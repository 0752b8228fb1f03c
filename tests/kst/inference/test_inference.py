import json

import numpy as np
import pandas as pd
import pytest
from brute import cases, subsets
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import random_graph
from scipy.special import logsumexp, softmax

import engine
import kst
from kst.models.priors import ClassPrior

ANSWERS = st.sampled_from([True, False, kst.DONT_KNOW])


class ByHand:
    """A model with random rates and class prior, and the same worked out state by state."""

    def __init__(self, case, seed, classes):
        rng, structure = np.random.default_rng(seed), case.structure
        self.case, self.mastered = case, case.matrix()
        self.careless, self.guess = rng.uniform(0.01, 0.4, (2, classes, len(case.items)))
        weights = rng.dirichlet(np.ones(classes))
        g = rng.uniform(0.05, 0.95, (classes, len(structure.notions)))
        firsts = [notion[0] for notion in structure.notions]
        inside = np.array([[q in state for q in firsts] for state in case.states])
        ready = np.array([[q in case.outer(state) for q in firsts] for state in case.states])
        terms = np.log(g) @ inside.T + np.log(1 - g) @ ready.T
        self.log_prior = terms - logsumexp(terms, 1, keepdims=True) + np.log(weights)[:, None]
        self.model = kst.Model(structure, self.careless, self.guess, prior=ClassPrior(weights, g))
        # [class, state, item]
        self.right = np.where(self.mastered, 1 - self.careless[:, None], self.guess[:, None])

    def log_joint(self, answers):
        joint = self.log_prior.copy()
        for item, answer in answers:
            q = self.case.items.index(item)
            joint += np.log(self.right[:, :, q] if answer else 1 - self.right[:, :, q])
            if answer is kst.DONT_KNOW:
                joint -= np.log(10) * self.mastered[:, q]
        return joint


@st.composite
def situations(draw):
    case = draw(cases())
    answers = draw(st.lists(st.tuples(st.sampled_from(case.items), ANSWERS), max_size=12))
    return ByHand(case, draw(st.integers(0, 999)), draw(st.sampled_from([1, 3, 11]))), answers


def values(by_item):
    return np.array(list(by_item.values()))


@settings(max_examples=250)
@given(situations())
def test_posterior_prediction_and_likelihood(situation):
    hand, answers = situation
    joint, model = softmax(hand.log_joint(answers)), hand.model
    assert values(model.posterior(answers)) == pytest.approx(joint.sum(0) @ hand.mastered, abs=1e-9)
    assert values(model.predict(answers)) == pytest.approx(
        np.tensordot(joint, hand.right, 2), abs=1e-9
    )
    assert model.log_likelihood(answers) == pytest.approx(
        logsumexp(hand.log_joint(answers)), abs=1e-9
    )
    assert model.state_probability(hand.case.states[-1], answers) == pytest.approx(
        joint[:, -1].sum()
    )


@settings(max_examples=120)
@given(situations())
def test_the_result_is_the_state_with_fewest_expected_errors(situation):
    hand, answers = situation
    assessment = engine.Assessment(hand.model, 0)
    for item, answer in answers:
        assessment.tell(item, answer)
    mastery = softmax(hand.log_joint(answers)).sum(0) @ hand.mastered
    errors = abs(hand.mastered - mastery).sum(axis=1)
    result = assessment.result()
    assert errors[hand.case.states.index(result.state)] == pytest.approx(errors.min(), abs=1e-9)
    assert result.outer_fringe == hand.case.outer(result.state)
    assert result.inner_fringe == hand.case.inner(result.state)


@settings(max_examples=120)
@given(situations())
def test_information_is_the_variance_that_an_answer_explains(situation):
    hand, answers = situation
    joint = softmax(hand.log_joint(answers))
    mastery, success = joint.sum(0) @ hand.mastered, np.tensordot(joint, hand.right, 2)
    score = hand.mastered @ (mastery * (1 - mastery)) ** 2
    covariance = np.tensordot(joint * (score - joint.sum(0) @ score), hand.right, 2)
    found = hand.model.given(answers).information(np.arange(len(mastery)))
    assert found == pytest.approx(covariance**2 / (success * (1 - success)), abs=1e-9)


@settings(max_examples=12)
@given(cases(), st.integers(0, 999))
def test_two_thousand_contradictory_answers(case, seed):
    hand, rng = ByHand(case, seed, 3), np.random.default_rng(seed)
    answers = [(str(q), bool(rng.random() < 0.5)) for q in rng.choice(case.items, 2_000)]
    expected = softmax(hand.log_joint(answers)).sum(0) @ hand.mastered
    assert values(hand.model.posterior(answers)) == pytest.approx(expected, abs=1e-6)


def test_a_long_run_of_answers_can_be_undone():
    model = kst.Model(kst.Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
    posterior = model.posterior([("b", True)] * 1_000 + [("b", False)] * 1_000)
    assert posterior == pytest.approx({"a": 2 / 3, "b": 1 / 3})


def test_impossible_answers_leave_probabilities():
    model = kst.Model(kst.Structure.from_prerequisites([("a", "b")]), 0, 0)
    assert np.isfinite(values(model.posterior([("b", True), ("a", False)]))).all()


@given(cases(), st.sampled_from(["depth", "uniform"]))
def test_priors_sum_to_one_and_survive_as_plain_data(case, prior):
    model = kst.Model(case.structure, prior=prior)
    again = kst.Model.from_dict(json.loads(json.dumps(model.to_dict())))
    chances = [model.state_probability(state) for state in case.states]
    assert sum(chances) == pytest.approx(1)
    assert [again.state_probability(state) for state in case.states] == pytest.approx(chances)
    if prior == "uniform":
        assert chances == pytest.approx([1 / len(chances)] * len(chances))


def test_a_probability_for_each_state():
    prior = {frozenset(): 0.2, frozenset("a"): 0.5, frozenset("ab"): 0.3}
    model = kst.Model(kst.Structure.from_states(prior), 0.1, 0.2, prior=prior)
    assert model.posterior([("b", True)])["b"] == pytest.approx(0.27 / (0.27 + 0.7 * 0.2))


def test_draws_follow_the_prior():
    model = kst.Model(random_graph(6, 1, seed=2))
    drawn = model.sample(20_000, seed=0)
    for state in (s for s in subsets(model.structure.items) if s in model.structure):
        assert drawn.count(state) / 20_000 == pytest.approx(
            model.state_probability(state), abs=0.01
        )


def test_the_default_prior_finds_any_amount_of_knowledge_plausible():
    sizes = [len(state) for state in kst.Model(random_graph(120, 1, 3, reach=15)).sample(4_000, 0)]
    assert np.histogram(sizes, 4, (0, 120))[0].min() > 600


def test_factors_multiply_the_states_that_agree():
    structure = kst.Structure.from_prerequisites([("a", "b")])
    model = kst.Model.from_factors(structure, 35, 5, 50, prior="uniform")
    weights = np.array([5 * 50, 35 * 5 * 50, 35])  # of {}, {a} and {a, b}
    posterior = model.posterior([("a", True), ("b", False), ("b", kst.DONT_KNOW)])
    assert posterior["a"] == pytest.approx(weights[1:].sum() / weights.sum())
    assert posterior["b"] == pytest.approx(weights[2] / weights.sum())


def test_a_wide_table_is_taken_row_by_row():
    model = kst.Model(kst.Structure.from_prerequisites([("a", "b")]))
    table = pd.DataFrame({"b": [1, np.nan], "a": [0, 1]}, ["x", "y"])
    assert model.posterior(table).loc["y"].to_dict() == model.posterior([("a", True)])
    assert model.predict(table).loc["x"].to_dict() == model.predict([("b", True), ("a", False)])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda s: kst.Model(s, 0.6, 0.5), "add up to less than 1"),
        (lambda s: kst.Model(s, {"b": -0.1}), "'b'"),
        (lambda s: kst.Model(s, float("nan")), "from 0 to 1"),
        (lambda s: kst.Model(s).posterior([("c", True)]), "'c' is not one of the items"),
        (lambda s: kst.Model(s).posterior([("a", "0")]), "not '0'"),
        (lambda s: kst.Model(s).posterior(pd.DataFrame({"a": [1.9]})), "1.9. is not a mark"),
        (lambda s: kst.Model(s).predict(pd.DataFrame({"c": [1]})), "lacks: 'c'"),
    ],
)
def test_mistakes_are_named(use, message):
    with pytest.raises(kst.KstError, match=message):
        use(kst.Structure.from_prerequisites([("a", "b")]))


def test_every_shared_structure_is_counted_and_assessed_exactly(shared):
    reference = json.loads((shared / "reference/r_packages.json").read_text())["structures"]
    paths = [
        p for p in shared.glob("data/structures/*/*.csv") if p.name.startswith(("states", "basis"))
    ]
    assert len(paths) >= 26
    for path in paths:
        (facts,) = (
            v for k, v in reference.items() if k.endswith(f"{path.parent.name}/{path.name}")
        )
        model = kst.Model(structure := kst.read_structure(path))
        assert model.is_exact
        assert structure.count_states() == facts["n_states"]
        if facts["n_states"] < 2_000:
            assert sum(map(model.state_probability, structure.states())) == pytest.approx(1)
        (truth,) = model.sample(1, seed=1)
        assessment = engine.Assessment(model.with_rates(0, 0), 1, settled=0.999, max_questions=99)
        while (item := assessment.next_item()) is not None:
            assessment.answer(item in truth)
        assert assessment.result().state == truth


def test_a_circuit_knows_its_independent_parts():
    edges = [("a", "b"), ("c", "d"), ("c", "e")]
    structure = kst.Structure.from_prerequisites(edges, list("abcdef"))
    turns, part_of = structure.family.circuit.independent_parts
    assert turns.tolist() == [[0, 2, 5], [1, 3, -1], [-1, 4, -1]]
    assert part_of.tolist() == [0, 0, 1, 1, 1, 2]


@given(situations())
def test_a_small_fitted_model_looks_one_answer_ahead(situation):
    hand, answers = situation
    hand.model.fitted = True

    def doubt(*more):
        mastery = softmax(hand.log_joint([*answers, *more])).sum(0) @ hand.mastered
        return (mastery * (1 - mastery)).sum()

    success = hand.model.predict(answers)
    falls = [
        doubt() - p * doubt((q, True)) - (1 - p) * doubt((q, False)) for q, p in success.items()
    ]
    found = hand.model.given(answers).information(np.arange(len(falls)))
    assert found == pytest.approx(falls, abs=1e-9)
