import numpy as np
import pandas as pd
import pytest

import kst
from engine.simulation.population import Population
from kst.answers import UNKNOWN
from kst.fitting.classes import fit_classes

NAMES = [f"q{i}" for i in range(24)]
LADDERS = kst.Structure.from_prerequisites(list(zip(NAMES, NAMES[3:], strict=False)), NAMES)
QUICK = {"starts": 1, "max_iterations": 150}


@pytest.fixture(scope="module")
def population():
    return Population(kst.Model(LADDERS), seed=1)


def students(population, count, seed, asked=0.5):
    rng = np.random.default_rng(seed)
    states = population.draw(rng.spawn(count))[1]
    right = rng.random(states.shape) < np.where(states, 1 - population.careless, population.guess)
    codes = np.where(rng.random(states.shape) < asked, right, -1).astype(np.int8)
    return states, kst.Responses.from_codes(list(map(str, range(count))), NAMES, codes)


def state_error(model, states, answers):
    return ((model.posterior(answers).to_numpy() - states) ** 2).mean()


def test_a_fit_recovers_true_states_and_rates(population):
    fit = fit_classes(LADDERS, students(population, 2000, 0)[1], starts=1)
    states, others = students(population, 600, 1)
    assert fit.converged
    assert state_error(fit.model, states, others) < 0.9 * state_error(
        kst.Model(LADDERS, prior="depth"), states, others
    )
    assert state_error(fit.model, states, others) < state_error(kst.Model(LADDERS), states, others)
    assert fit.model.posterior(others).to_numpy().mean() == pytest.approx(states.mean(), abs=0.02)
    often = states.mean(axis=0) > 0.3
    errors = np.array([*fit.model.careless.values()]) - population.careless[0]
    assert abs(errors[often]).mean() < 0.035
    assert fit.to_dict()["median_guess"] == pytest.approx(0.02, abs=0.015)


def test_fifty_students_are_better_than_none(population):
    states, others = students(population, 600, 1)
    default = kst.Model(LADDERS)
    models = [
        fit_classes(LADDERS, students(population, 50, s)[1], starts=1).model for s in (2, 3, 4)
    ]
    assert np.mean([m.log_likelihood(others) for m in models]) > default.log_likelihood(others)
    errors = [state_error(model, states, others) for model in models]
    assert np.mean(errors) < state_error(default, states, others)


def test_dont_know_is_weighed_as_the_data_have_it(population):
    states, answers = students(population, 1500, 5, asked=1)
    admits = np.random.default_rng(0).random(states.size) < np.where(states.ravel(), 0.15, 0.45)
    answers.answer[admits & ~answers.correct] = UNKNOWN
    fit = fit_classes(LADDERS, answers, starts=1)
    assert fit.model.rates.dont_know.mean() == pytest.approx(3, rel=0.25)
    assert fit.model.posterior(answers).to_numpy().mean() == pytest.approx(states.mean(), abs=0.04)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(answers))


nan = np.nan
AWKWARD = {
    "one answer": {"a": [1]},
    "three students": {"a": [1, 0, 1], "b": [0, 1, 1], "c": [0, 0, 1], "d": [1, 1, 0]},
    "everyone solves": {"a": [1] * 60, "b": [1] * 60, "c": [0] * 60, "d": [1, 0] * 30},
    "never together": {"a": [1, 0, nan, nan] * 9, "b": [nan, nan, 0, 1] * 9, "c": [nan] * 36},
    "against the order": {"a": [0] * 80, "b": [1] * 80, "c": [1, 0] * 40, "d": [0, 1] * 40},
}
KINDS = [
    kst.Structure.from_prerequisites([("a", "b"), ("b", "c")], list("abcd")),
    kst.Structure.from_base([set("ab"), set("bc"), set("d")]),
    kst.Structure.from_states([set(), set("ab"), set("abc"), set("cd")]),
]


@pytest.mark.parametrize("structure", KINDS)
@pytest.mark.parametrize("columns", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data_give_a_sound_model(structure, columns):
    frame = pd.DataFrame(columns)
    fit = fit_classes(structure, frame, starts=2, max_iterations=120)
    model = fit.model
    assert model.fitted
    assert fit.log_likelihood == pytest.approx(model.log_likelihood(frame))
    # With this, a right answer raises its item's probability whatever came before.
    assert (model.rates.guess.max(axis=0) < 1 - model.rates.careless.max(axis=0)).all()
    for item in "abcd":
        assert model.posterior([(item, True)])[item] > model.posterior()[item]


def test_stated_rates_stay_where_the_data_are_silent():
    frame = pd.DataFrame(AWKWARD["three students"]).drop(columns="d")
    rates = {"careless": {"d": 0.4, "a": 0}, "guess": {"d": 0.25}}
    model = fit_classes(KINDS[0], frame, **rates, starts=2).model
    assert model.guess["d"] == pytest.approx(0.25, abs=0.1)
    assert model.careless["d"] == pytest.approx(0.4, abs=0.08)
    assert 0 < model.careless["a"] < 0.01


@pytest.mark.parametrize("classes", [1, 3])
def test_any_number_of_classes_can_be_had(population, classes):
    answers = students(population, 40, 6)[1]
    fit = fit_classes(LADDERS, answers, classes=classes, max_iterations=60)
    assert fit.to_dict()["classes"] == classes
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(answers))


def test_the_seed_decides_the_result_and_the_model_can_be_stored(population):
    answers = students(population, 40, 6)[1]
    first, again, other = (fit_classes(LADDERS, answers, seed=s, **QUICK) for s in (1, 1, 2))
    assert first.log_likelihood == again.log_likelihood != other.log_likelihood
    assert (first.iterations, first.converged) == (150, False)
    stored = kst.Model.from_dict(first.model.to_dict())
    assert stored.log_likelihood(answers) == pytest.approx(first.log_likelihood)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"q0": [nan]}, {}, "no answers"),
        ({"other": [1]}, {}, "structure lacks"),
        ({"q0": [1]}, {"classes": 0}, "classes must be"),
        ({"q0": [1]}, {"starts": 0}, "starts must be"),
        ({"q0": [1]}, {"seed": -1}, "seed must be"),
    ],
)
def test_mistakes_are_named(columns, options, message):
    with pytest.raises(kst.KstError, match=message):
        fit_classes(LADDERS, pd.DataFrame(columns), **options)
