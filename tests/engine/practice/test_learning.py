import random

import numpy as np
import pytest
from brute import cases, quietly
from hypothesis import given
from random_graphs import random_graph

import engine
import kst
from engine.practice.walk import Walk


def learner_of(model, truth=(), **settings):
    assessment = engine.Assessment(model, 1, **settings)
    while (item := assessment.next_item()) is not None:
        assessment.answer(item in truth)
    return engine.Learner(assessment)


def finish(learner, item, answer):
    learner.start(item)
    while not learner.answer(answer):
        pass


@pytest.mark.parametrize(("lower", "upper", "chance"), [(-3, 3, 0.7), (-2, 4, 0.6), (-5, 1, 0.4)])
def test_the_papers_walk_follows_the_gamblers_ruin(lower, upper, chance):
    rng, rule, mastered = random.Random(0), engine.WalkRule("paper", lower, upper), 0
    for _ in range(10_000):
        walk = Walk("a", rule)
        while not walk.step(rng.random() < chance):
            pass
        mastered += walk.outcome == "mastered"
    odds = (1 - chance) / chance
    assert mastered / 10_000 == pytest.approx(
        (1 - odds**-lower) / (1 - odds ** (upper - lower)), abs=0.015
    )


@pytest.mark.parametrize(
    ("answers", "uncertain", "scores", "outcome"),
    [
        ("111", False, [1, 3, 5], "mastered"),
        ("11", True, [1, 3], "mastered"),
        ("0101101", False, [0, 1, 0, 1, 3, 2, 3], None),
        ("0000100000", False, [0, 0, 0, 0, 1, 0, 0, 0, 0, 0], "failed"),
    ],
)
def test_the_later_scoring_rule(answers, uncertain, scores, outcome):
    walk = Walk("a", engine.WalkRule("aleks"), uncertain)
    for answer, score in zip(answers, scores, strict=True):
        walk.step(answer == "1")
        assert walk.score == score
    assert walk.outcome == outcome


def learn_everything(structure, rng):
    learner = learner_of(
        quietly(kst.Model, structure), max_questions=0, start=dict.fromkeys(structure.items, 0)
    )
    while choices := learner.offered:
        finish(learner, rng.choice(choices), len(learner.walks) > 40 or rng.random() < 0.9)
        # On a large structure, checking every step would take most of the time.
        assert len(learner.walks) % (1 + len(structure.items) // 50) or learner.state in structure
    return learner.state


@given(cases())
def test_learning_goes_through_states_and_ends_at_a_largest_one(case):
    state = learn_everything(case.structure, random.Random(0))
    assert not any(state < other for other in case.states)


def test_learning_reaches_the_full_state_on_every_shared_structure(shared):
    paths = [*shared.glob("data/structures/*/[sb][ta][as]*.csv"), *shared.glob("data/graphs/*.csv")]
    assert len(paths) >= 32
    for path in paths:
        structure = quietly(kst.read_structure, path)
        assert learn_everything(structure, random.Random(0)) == set(structure.items), path


def test_mastery_moves_the_state_and_failure_postpones():
    structure = kst.Structure.from_prerequisites([("a", "b"), ("a", "c")])
    learner = learner_of(kst.Model(structure))
    with pytest.raises(kst.KstError, match="not among"):
        learner.start("b")
    finish(learner, "a", True)
    assert (learner.state, learner.outer_fringe, learner.inner_fringe) == ({"a"}, {"b", "c"}, {"a"})
    finish(learner, "b", False)
    assert (learner.state, learner.choices()) == ({"a"}, ["c"])
    finish(learner, "c", True)
    assert learner.choices() == ["b"]


def test_failure_withdraws_a_prerequisite_that_was_only_presumed():
    model = kst.Model(kst.Structure.from_prerequisites([("a", "b")]), prior="uniform")
    learner = learner_of(model, max_questions=0, extra_problem=False)
    assert learner.state == {"a"}
    finish(learner, "b", False)
    assert (learner.state, learner.choices()) == (set(), ["a"])
    assert learner.go_back() == ("a", "b", learner.trace.probabilities["a"])


MODEL = kst.Model(random_graph(80, 2, seed=2, reach=10))


def test_a_progress_assessment_starts_from_the_result_and_the_mastery_since():
    learner = learner_of(MODEL, {f"q{n}" for n in range(30)})
    for _ in range(8):
        finish(learner, learner.choices()[0], True)
    assert len(learner.progress_assessment(1).result().state ^ learner.state) <= 1


@pytest.mark.parametrize("now_known", [10, 65])
def test_a_progress_assessment_notices_a_large_change(now_known):
    later = learner_of(MODEL, {f"q{n}" for n in range(35)}).progress_assessment(1)
    while (item := later.next_item()) is not None:
        later.answer(int(item[1:]) < now_known)
    assert len(later.result().state) == pytest.approx(now_known, abs=5)


def test_progress_assessments_need_fewer_questions():
    progress, afresh = (
        engine.simulate(MODEL, 150, learn=8, forget=0.1, follow_up=kind, workers=1).follow_up
        for kind in ("progress", "initial")
    )
    assert progress.mean_questions < 0.75 * afresh.mean_questions
    assert (
        progress.misclassified[-1] < np.array(afresh.misclassified)[round(progress.mean_questions)]
    )


def test_a_progress_assessment_fits_an_edited_course_and_stated_lengths():
    learner = learner_of(MODEL, items=["q1", "q70"])
    smaller = kst.Model(MODEL.structure.project(["q1", "q2"]))
    assert learner.progress_assessment(model=smaller).settings.items == ("q1",)
    assert learner.progress_assessment(min_questions=20).settings.max_questions == 20
    assert learner.progress_assessment(max_questions=2).settings.min_questions == 2


def test_a_copy_goes_on_with_a_walk_of_its_own():
    learner = learner_of(kst.Model(kst.Structure.from_prerequisites([("add", "multiply")])))
    learner.start("add")
    finish(twin := learner.copy(), "add", True)
    assert (twin.state, [walk.outcome for walk in twin.walks]) == ({"add"}, ["mastered"])
    assert (learner.state, list(learner.walk.answers)) == (set(), [])
    finish(learner, "add", True)
    assert learner.state == {"add"}
