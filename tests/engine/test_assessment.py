import random

import numpy as np
import pytest
from brute import cases
from hypothesis import given
from hypothesis import strategies as st
from random_graphs import random_graph

import engine
import kst
from engine.assessment.shared_steps import SharedSteps

MODEL = kst.Model(random_graph(60, 2, seed=1, reach=8))


def take(assessment, answer):
    while (item := assessment.next_item()) is not None:
        assessment.answer(answer(item))
    return assessment


def noisy(seed):
    rng = random.Random(seed)
    return lambda item: rng.choice([True, True, False, engine.DONT_KNOW])


@given(cases(), st.integers(0, 999), st.sampled_from(["information", "half-split"]))
def test_the_result_is_always_a_state(case, seed, select):
    assessment = take(
        engine.Assessment(kst.Model(case.structure), seed, select=select), noisy(seed)
    )
    assert assessment.result().state in case.states
    assert sum(trial.extra for trial in assessment.trials) == 1


@pytest.mark.parametrize("seed", range(8))
def test_the_extra_problem_changes_nothing_else(seed):
    (truth,) = MODEL.sample(1, seed)
    first = take(engine.Assessment(MODEL, seed), truth.__contains__)
    flipped = iter([trial.answer != trial.extra for trial in first.trials])
    second = take(engine.Assessment(MODEL, seed), lambda item: next(flipped))
    assert [t._replace(answer=t.answer != t.extra) for t in second.trials] == first.trials
    assert second.result() == first.result()


def test_the_extra_problem_is_any_item_at_any_point():
    runs = [take(engine.Assessment(MODEL, s, max_questions=3), bool) for s in range(600)]
    assert {a.extra_item for a in runs} == set(MODEL.structure.items)
    turns = np.bincount([[t.extra for t in a.trials].index(True) for a in runs])
    assert len(turns) == 4 and turns.min() > 110


def test_probabilities_are_calibrated_on_the_models_own_students():
    rng, given, mastered = random.Random(0), [], []
    for seed, truth in enumerate(MODEL.sample(1_500, seed=0)):
        assessment = engine.Assessment(MODEL, seed, max_questions=6)
        take(assessment, lambda item, truth=truth: rng.random() < (0.85 if item in truth else 0.02))
        given += assessment.probabilities.values()
        mastered += [item in truth for item in MODEL.structure.items]
    given, mastered = np.array(given), np.array(mastered)
    for centre in 0.1, 0.3, 0.5, 0.7, 0.9:
        near = abs(given - centre) < 0.1
        assert mastered[near].mean() == pytest.approx(given[near].mean(), abs=0.04)


def test_stopping():
    (truth,) = MODEL.sample(1, seed=3)

    def result(**settings):
        return take(
            engine.Assessment(MODEL, 1, settled=0.8, **settings), truth.__contains__
        ).result()

    settled = result(max_questions=200)
    assert settled.stopped == "settled" and not settled.uncertain
    assert all(abs(p - 0.5) > 0.3 for p in settled.probabilities.values())
    capped = result(max_questions=settled.questions - 1)
    assert (capped.stopped, capped.questions) == ("cap", settled.questions - 1)
    assert (
        capped.uncertain == {q for q, p in capped.probabilities.items() if 0.2 <= p <= 0.8} != set()
    )
    assert result(min_questions=90, max_questions=200).questions >= 90
    assert result(items=["q1", "q2"], repeats=False).stopped == "no items left"


def test_half_split_asks_the_item_nearest_one_half():
    assessment = engine.Assessment(MODEL, 1, select="half-split", extra_problem=False)
    while (item := assessment.next_item()) is not None:
        distances = {q: abs(p - 0.5) for q, p in assessment.probabilities.items()}
        assert distances[item] == pytest.approx(min(distances.values()))
        assessment.answer(int(item[1:]) < 25)


def test_no_item_is_shown_twice_when_repeats_are_off_and_candidates_tie():
    model = kst.Model(kst.Structure.from_prerequisites([], [f"s{n}" for n in range(40)]))
    assessment = take(
        engine.Assessment(model, 1, repeats=False, max_questions=99, settled=None), noisy(1)
    )
    assert sorted(trial.item for trial in assessment.trials) == sorted(model.structure.items)


def test_wrong_answers_lower_the_estimate_and_the_next_question_follows_the_answer():
    assessment = engine.Assessment(MODEL, 1, extra_problem=False, settled=None)
    for _ in range(5):
        before = sum(assessment.probabilities.values())
        item = assessment.next_item()
        assessment.answer(False)
        assert sum(assessment.probabilities.values()) < before
        assert assessment.next_item() != item
    right, wrong = (
        take(engine.Assessment(MODEL, 1, extra_problem=False), lambda _, a=a: a) for a in (1, 0)
    )
    assert right.trials[1].item != wrong.trials[1].item


@pytest.mark.parametrize("method", ["exact", "published"])
def test_a_resumed_assessment_equals_an_unbroken_one(method):
    model = kst.Model(kst.Structure.from_prerequisites([], [f"s{n}" for n in range(12)]))
    whole = take(engine.Assessment(model, 5, method=method), noisy(2))
    for cut in range(len(whole.trials)):
        resumed = engine.Assessment(model, 5, method=method)
        resumed.resume(whole.trials[:cut], whole.extra_prior)
        rest = iter(whole.trials[cut:])
        assert take(resumed, lambda item, rest=rest: next(rest).answer).trials == whole.trials


@pytest.mark.parametrize(
    "settings",
    [
        {"max_questions": -1},
        {"min_questions": 30},
        {"settled": 0.2},
        {"select": "random"},
        {"method": "guess"},
        {"items": ["nothing"]},
        {"seed": 1.5},
        {"start": {"q1": 2}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(kst.KstError):
        engine.Assessment(MODEL, **settings)


def test_only_a_clear_answer_to_an_open_question_is_taken():
    assessment = engine.Assessment(MODEL, 1)
    with pytest.raises(kst.KstError, match="next_item"):
        assessment.answer(True)
    item = assessment.next_item()
    for unclear in "wrong", "0", 0.9, 2, None, float("nan"):
        with pytest.raises(kst.KstError, match="An answer is"):
            assessment.answer(unclear)
    assert assessment.next_item() == item and not assessment.trials


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_questions": 0},
        {"max_questions": 3},
        {"max_questions": 9, "extra_problem": False},
        {"max_questions": 31, "settled": None},
        {"max_questions": 70, "min_questions": 40, "max_errors": 0.01},
        {"settled": 0.8, "items": MODEL.structure.items[::2]},
        {"select": "half-split", "repeats": False},
    ],
)
def test_a_simulated_student_meets_the_assessment_of_a_live_one(settings):
    items, shared = MODEL.structure.items, SharedSteps(8)
    for seed, truth in enumerate(MODEL.sample(12, seed=3)):
        chances = np.array([(0.85, 1) if item in truth else (0.05, 0.6) for item in items])
        simulated, live = (engine.Assessment(MODEL, seed, **settings) for _ in range(2))
        first, second = random.Random(seed), random.Random(seed)
        states, expected = simulated.answer_by_chance(chances, first, shared), [live.credited()]
        while (item := live.next_item()) is not None:
            (right, unknown), draw = chances[items.index(item)], second.random()
            live.answer(bool(draw < right) or (kst.DONT_KNOW if draw >= unknown else False))
            expected[live.questions :] = [live.credited()]
        assert simulated.trials == live.trials
        assert simulated.result() == live.result()
        assert np.array_equal(states, expected)
        assert first.random() == second.random()
