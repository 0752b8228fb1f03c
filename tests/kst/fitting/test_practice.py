from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from learners import layered, log_loss, one_class, practise
from scipy.special import expit
from small_structures import random_structure

import kst
from kst.fitting.practice.gradient import add_slopes, no_slopes
from kst.fitting.practice.parameters import Parameters
from kst.fitting.practice.questions import no_notes
from kst.models.tracing.histories import histories_of, practice_among
from kst.models.tracing.recursion import new_student

FLAT = kst.Structure.from_prerequisites([], [*"abcd"])


def with_questions(students=300, seed=0):
    """Twenty questions an item, a minute or a week between runs, and form that drifts and fades."""
    rng, rows = np.random.default_rng(seed), []
    difficulty = rng.normal(0, 1, (4, 20))
    for student in range(students):
        known, form, time = rng.random(4) < 0.3, 0.0, 0.0
        for turn in range(40):
            if turn % 4 == 0:
                item, time = rng.integers(4), time + rng.choice([60, 604_800])
            question, form, time = rng.integers(20), 0.8 * form + rng.normal(0, 0.5), time + 30
            chance = expit(
                (2 if known[item] else -2) - difficulty[item, question] + form - 2 * (turn > 32)
            )
            rows.append(
                (f"s{student}", "abcd"[item], f"q{question}", time, int(rng.random() < chance))
            )
            known[item] |= rng.random() < 0.2
    frame = pd.DataFrame(rows, columns=["student", "item", "question", "timestamp", "correct"])
    return kst.read_responses(frame), difficulty


@pytest.fixture(scope="module")
def fitted():
    responses, difficulty = with_questions()
    return kst.fit(None, responses), responses, difficulty


@pytest.mark.parametrize("has_prerequisites", [False, True])
def test_true_rates_are_recovered(has_prerequisites):
    structure = layered(3, 12, alternatives=True) if has_prerequisites else FLAT
    frame = practise(one_class(structure), 600, 48, 1, careless=0.1, guess=0.02, learning=0.25)
    rates = kst.fit(structure, frame.drop(columns="known")).rates.median()
    assert rates[["careless", "guess", "learning"]].tolist() == pytest.approx(
        [0.1, 0.02, 0.25], abs=0.03
    )


def test_prerequisites_help_where_learners_obey_them():
    structure = layered(0, 14)
    seen, unseen = (practise(one_class(structure), 200, 40, seed) for seed in (1, 2))
    losses = [
        log_loss(unseen["correct"], kst.fit(own, seen).model.predict_next(unseen))
        for own in (structure, None)
    ]
    assert losses[0] < losses[1] - 0.003


def test_difficulties_are_recovered(fitted):
    result, _, difficulty = fitted
    found = result.model.questions.to_frame()
    true = [difficulty["abcd".index(item), int(name[1:])] for name, item in found.values[:, :2]]
    assert len(found) == 80
    assert np.corrcoef(found["difficulty"], true)[0, 1] > 0.8
    assert "12,000 answers as practice" in str(result)


def test_a_replay_is_what_a_saved_models_trace_predicts(fitted, tmp_path):
    result, responses, _ = fitted
    assert len(result.model.dynamics.form)
    kst.write_model(result.model, tmp_path / "model.json")
    trace, found = kst.read_model(tmp_path / "model.json").trace(), []
    for row in responses.to_frame().head(40).itertuples():
        found.append(trace.predict(row.item, row.question, row.time))
        trace.observe(row.item, row.correct, row.question, row.time)
    assert found == pytest.approx(result.model.predict_next(responses)[:40], abs=1e-9)


def test_no_prediction_depends_on_its_own_answer_or_a_later_one(fitted):
    result, responses, _ = fitted
    before, turn = result.model.predict_next(responses), np.arange(12_000) % 40
    for cut in 0, 1, 17, 38:
        flipped = np.where(turn >= cut, 1 - responses.answer, responses.answer).astype(np.int8)
        later = {
            "time": responses.time + 1e6 * (turn > cut),
            "question": np.where(turn > cut, 0, responses.question),
        }
        after = result.model.predict_next(replace(responses, answer=flipped, **later))
        assert (after == before)[turn <= cut].all()
        assert (after != before)[turn == cut + 1].all()


def test_form_moves_predictions_and_not_the_state(fitted):
    model = fitted[0].model
    plain = model.changed(dynamics=replace(model.dynamics, form=()))
    traces = model.trace(), plain.trace()
    for trace in traces:
        for _ in range(6):
            trace.observe("a", False)
    assert traces[0].probabilities == traces[1].probabilities
    assert traces[0].predict("b") != traces[1].predict("b")


def test_the_gradient_is_that_of_the_replay():
    responses, _ = with_questions(students=6)
    responses = replace(responses, question=None).on(FLAT.items)
    start, rng = kst.Model(FLAT, prior="depth"), np.random.default_rng(0)
    is_practice, setup = np.arange(240) % 40 > 5, start.tracing
    parameters = Parameters(start, 2, has_times=True)
    blocks = parameters.blocks()
    values = {name: rng.normal(0, 0.3, (b.rows, len(b.widths))) for name, b in blocks.items()}

    def log_likelihood(name, change):
        point = parameters.at(values | {name: values[name] + change})
        setup.tables, setup.g = point.tables, point.g
        return -240 * log_loss(
            responses.correct, setup.follow(responses, start.questions, is_practice)[1]
        )

    point, (histories, _) = parameters.at(values), histories_of(responses, is_practice)
    slopes, new = no_slopes(point.tables, point.g), new_student(setup.graph, point.g)
    add_slopes(point.tables, setup.graph, new, histories, np.arange(6), no_notes(0, 0), slopes)
    for name, slope in parameters.gradient(point, slopes).items():
        change = rng.normal(0, 0.01, values[name].shape)
        rise = (log_likelihood(name, change) - log_likelihood(name, -change)) / 2
        assert slope.ravel() @ change.ravel() == pytest.approx(rise, rel=0.02, abs=2e-4), name


def test_assessments_and_practice_are_fitted_together():
    structure = layered(0, 8)
    model = one_class(structure)
    practice = practise(model, 300, 24, 1, learning=0.3).assign(assessed=0)
    rng, states = np.random.default_rng(0), model.sample(300, 1)
    assessed = [
        (f"s{who}", item, 0, int(rng.random() < (0.88 if item in state else 0.08)), 1)
        for who, state in enumerate(states)
        for item in structure.items
    ]
    first = pd.DataFrame(assessed, columns=["student", "item", "order", "correct", "assessed"])
    frame = pd.concat([first, practice.drop(columns="known")]).drop(columns="order")
    result = kst.fit(structure, frame)
    assert (result.practice, result.answers) == (7200, 9600)
    assert result.rates["learning"].median() == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("students", [12, 60])
def test_teaching_in_practice_does_not_pass_for_what_students_knew(students):
    """A third know each item when assessed. Each is then taught, and answered rightly at once."""
    rng, rows = np.random.default_rng(0), []
    for who in range(students):
        known = rng.random(4) < rng.beta(0.5, 1)
        right = rng.random(4) < np.where(known, 0.85, 0.02)
        rows += [
            (who, item, f"q{who % 2}", own, 1) for item, own in zip("abcd", right, strict=True)
        ]
        for item in np.repeat([*"abcd"], 4):
            rows.append((who, item, f"q{rng.integers(2)}", rng.random() < 0.9, 0))
    frame = pd.DataFrame(rows, columns=["student", "item", "question", "correct", "assessed"])
    model = kst.fit(FLAT, frame).model
    assert max(model.guess.values()) < 0.1
    assert model.questions.to_frame()["guess"].max() < 0.15
    assert np.mean([*model.posterior([]).values()]) < 0.6
    assert np.median([*model.learning.values()]) > 0.5


def test_a_few_students_rates_are_not_laid_on_the_default_priors_classes():
    grades = dict(zip("abcd", [1, 1, 2, 2], strict=True))
    coins = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 4)), columns=[*"abcd"])
    chain = kst.Structure.from_prerequisites([("a", "b"), ("b", "c"), ("c", "d")])
    model = kst.fit(chain, coins, grades=grades, starts=1).model
    assert 0.25 < model.rates.careless.max() < 0.4  # in the fitted classes
    assert max(model.careless.values()) < 0.22


def test_what_counts_as_practice(fitted):
    responses = fitted[1]
    assert practice_among(responses).all()
    assert not practice_among(responses, stated=False).any()
    assert not practice_among(responses.first_attempts()).any()
    assert practice_among(replace(responses, ordered=False)).all()
    one_test = {"questions": tuple(map(str, range(40))), "question": np.arange(12_000) % 40}
    assert not practice_among(replace(responses, ordered=False, **one_test)).any()
    assert not practice_among(replace(responses, details={"live": np.ones(12_000, bool)})).any()
    tests = replace(
        responses, occasions=tuple(map(str, range(40))), occasion=np.arange(12_000) % 40
    )
    assert not practice_among(tests).any()


def test_questions_are_fitted_to_one_sitting_too(fitted):
    _, responses, difficulty = fitted
    result = kst.fit(FLAT, responses, practice=False, classes=8, max_iterations=60)
    found = result.model.questions.to_frame()
    true = [difficulty["abcd".index(item), int(name[1:])] for name, item in found.values[:, :2]]
    assert np.corrcoef(found["difficulty"], true)[0, 1] > 0.7
    assert "no learning or forgetting" in str(result)


def test_the_command_needs_no_structure_and_says_what_it_fitted(fitted, cli):
    fitted[1].to_frame().to_csv("log.csv", index=False)
    assert "Fitted learning and forgetting over time" in cli("fit", "log.csv").stdout
    assert cli.json("fit", "log.csv")["questions"] == 80


@pytest.mark.parametrize("seed", range(10))
def test_a_little_practice_on_any_structure_gives_a_model_that_can_be_saved_and_used(seed):
    structure, rng = random_structure(seed), np.random.default_rng(seed)
    size = [1, 30][seed % 2]
    frame = pd.DataFrame(
        {
            "student": rng.choice(["ann", "bob", "cy"], size),
            "item": rng.choice(structure.items, size),
            "correct": rng.random(size) < [1, 0.5, 0][seed % 3],
        }
    )
    result = kst.fit(structure, frame, practice=True, classes=3 + seed, max_iterations=20)
    trace = kst.Model.from_dict(result.model.to_dict()).trace()
    trace.observe(structure.items[0], True)
    trace.assess([(structure.items[-1], False)])
    assert trace.state in structure
    assert 0 < trace.predict(structure.items[0]) < 1
