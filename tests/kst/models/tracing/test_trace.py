import pickle
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from learners import ExactFilter, layered, log_loss, one_class, practise, predictions, traced
from small_structures import random_structure

import engine
import kst
from kst.formats.model_file import with_item_names

DAY = 86_400
CHAIN = kst.Structure.from_prerequisites([("a", "b"), ("b", "c")], items=["a", "b", "c", "d"])
FLAT = kst.Structure.from_prerequisites([], ["a", "b", "c"])


def after(model, item, answers, **options):
    trace = model.trace()
    for answer in answers:
        trace.observe(item, answer, **options)
    return trace


def random_answers(structure, seed, count=60):
    rng, time = np.random.default_rng(seed), 0.0
    for _ in range(count):
        time += rng.choice([10, 3_600, 40 * DAY], p=[0.8, 0.1, 0.1])
        item = structure.items[rng.integers(len(structure.items))]
        yield item, [True, True, False, kst.DONT_KNOW][rng.integers(4)], f"q{rng.integers(3)}", time


def test_one_item_follows_knowledge_tracing_worked_by_hand():
    trace = one_class(FLAT, 0.4, 0.1, 0.2, learning=0.3, forgetting=0).trace()
    assert trace.predict("a") == pytest.approx(0.4 * 0.9 + 0.6 * 0.2, abs=1e-5)
    trace.observe("a", True)
    assert trace.probabilities["a"] == pytest.approx(0.75 + 0.25 * 0.3, abs=1e-5)


@pytest.mark.parametrize("alternatives", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_it_predicts_as_well_as_the_exact_filter(seed, alternatives):
    model = one_class(layered(seed, 10, alternatives))
    frame = practise(model, 50, 80, seed, forgetting=0.002)
    exact = predictions(frame, ExactFilter(model).predictions)
    ours = predictions(frame, lambda pairs: traced(model, pairs))
    # The exact chances stand for the answers, which takes the luck out of the comparison.
    assert log_loss(exact, ours) < log_loss(exact, exact) + 0.005


@pytest.mark.parametrize("structure", [CHAIN, FLAT])
def test_the_order_of_answers_matters(structure):
    model, answers = kst.Model(structure), [False] * 8 + [True] * 10
    assert after(model, "b", answers).probabilities["b"] > 0.95
    assert after(model, "b", answers[::-1]).probabilities["b"] < 0.3


def test_right_answers_add_up_though_several_prerequisites_seemed_missing():
    structure = kst.Structure.from_prerequisites([(need, "goal") for need in "abc"])
    trace = after(one_class(structure, g=0.02, guess=0.02), "goal", [True] * 6)
    assert trace.state == {"a", "b", "c", "goal"}


@pytest.mark.parametrize("seed", range(15))
def test_what_an_answer_may_change_on_every_kind_of_structure(seed):
    structure = random_structure(seed)
    trace, states = kst.Model(structure).trace(), list(structure.states())

    def needs(item, other):
        return all(other in state for state in states if item in state)

    for item, answer, question, time in random_answers(structure, seed):
        before, state = trace.probabilities, trace.state
        assert 0 < trace.predict(item, question, time) < 1
        trace.observe(item, answer, question, time)
        assert trace.state in structure
        assert trace.outer_fringe == structure.outer_fringe(trace.state)
        assert not trace.state & {ready.item for ready in trace.ready()}
        if answer:
            assert trace.probabilities[item] >= before[item]
        else:
            assert all(needs(item, lost) or needs(lost, item) for lost in state - trace.state)


@pytest.mark.parametrize("seed", range(5))
def test_a_stored_trace_goes_on_exactly_and_keeps_its_size(seed):
    model = kst.Model(random_structure(seed))
    trace, stored = model.trace(), model.trace().to_bytes()
    for turn, answer in enumerate(random_answers(model.structure, seed, 90)):
        loaded = kst.Trace.from_bytes(model, stored)
        assert loaded.predict(answer[0]) == trace.predict(answer[0])
        assert loaded.probabilities == trace.probabilities
        for own in trace, loaded:
            own.assess([answer[:3]], answer[3]) if turn % 30 == 7 else own.observe(*answer)
        stored = loaded.to_bytes()
        assert stored == trace.to_bytes()
    assert len(stored) == len(model.trace().to_bytes())
    assert pickle.loads(pickle.dumps(trace)).to_bytes() == stored


def test_damaged_bytes_and_those_of_another_model_are_refused():
    model = kst.Model(CHAIN)
    data = model.trace().to_bytes()
    for other, own in (model.with_rates(0.3), data), (model, data[:-1]), (model, b""):
        with pytest.raises(kst.KstError, match="not a whole trace"):
            kst.Trace.from_bytes(other, own)


def test_looking_and_copies_change_nothing():
    trace = after(kst.Model(CHAIN), "a", [True, False], time=0)
    before = trace.to_bytes()
    trace.predict("b", time=DAY), trace.ready(), trace.due_for_review(99 * DAY), trace.state
    trace.copy().observe("a", False, time=DAY)
    trace.copy().assess([("b", False)], DAY)
    with pytest.raises(kst.KstError):
        trace.assess([("a", True), ("nothing", True)], DAY)
    assert trace.to_bytes() == before


def test_time_wears_down_only_what_nothing_builds_on_and_in_any_steps():
    trace = after(kst.Model(CHAIN), "b", [True] * 4, time=0)
    trace.observe("c", kst.DONT_KNOW, time=0)
    assert trace.due_for_review(DAY) == []
    assert [review.item for review in trace.due_for_review(60 * DAY)] == ["b"]
    stepwise = trace.copy()
    for day in range(201):
        stepwise.advance(day * DAY)
    trace.advance(200 * DAY)
    assert trace.probabilities == stepwise.probabilities
    assert trace.probabilities["b"] < 0.8 < trace.probabilities["a"]


def test_times_are_datetimes_or_seconds_and_never_run_backward():
    model, moment = kst.Model(FLAT), datetime(2026, 5, 1, 12, tzinfo=UTC)
    zoned = moment.astimezone(timezone(timedelta(hours=5)))
    for time in moment, moment.replace(tzinfo=None), zoned, moment.timestamp():
        trace = after(model, "a", [True], time=time)
        trace.observe("a", True, time=0)
        assert trace.time == moment.timestamp()
    with pytest.raises(kst.KstError, match="datetime or a number"):
        trace.predict("a", time="yesterday")


@pytest.mark.parametrize("seed", range(10))
def test_an_assessment_is_taken_in_exactly(seed):
    model = kst.Model(random_structure(seed), prior=["school", "uniform"][seed % 2])
    trace, pairs = model.trace(), [own[:2] for own in random_answers(model.structure, seed, 6)]
    assert trace.probabilities == pytest.approx(model.posterior(), abs=1e-9)
    trace.assess(pairs, 0)
    assert trace.probabilities == pytest.approx(model.posterior(pairs), abs=1e-9)

    trace.advance(30 * DAY)
    progress = engine.Assessment(model, seed, start=trace, extra_problem=False)
    for item, answer in pairs[::-2]:
        progress.tell(item, not answer)
    trace.assess([trial[:2] for trial in progress.trials])
    assert trace.probabilities == pytest.approx(progress.probabilities, abs=1e-9)
    assert progress.result().state in model.structure


def test_ready_items_are_ranked_by_success_and_by_what_they_open():
    trace = one_class(CHAIN, g=0.01).trace()
    assert [own[::2] for own in trace.ready()] == [("a", 1), ("d", 0)]
    assert trace.ready()[0].success == pytest.approx(1 - 0.99 * 0.8**5, abs=1e-4)
    hard = one_class(CHAIN, g=0.01, learning={"a": 0.01}).trace()
    assert [own.item for own in hard.ready()] == ["d", "a"]


def test_after_failures_the_unseen_prerequisite_is_the_suspect():
    structure = kst.Structure.from_prerequisites([("seen", "goal"), ("unseen", "goal")])
    trace = after(kst.Model(structure), "seen", [True, True])
    before = trace.probabilities["unseen"]
    for _ in range(8):
        trace.observe("goal", False)
    assert trace.probabilities["unseen"] < before
    assert (trace.likely_missing("goal"), trace.likely_missing("seen")) == ("unseen", None)


def test_one_slip_in_a_progress_assessment_gets_a_second_question():
    model = kst.Model(layered(1, 12))
    trace = model.trace()
    trace.assess([(item, at < 7) for at, item in enumerate(model.structure.items)], 0)
    trace.advance(30 * DAY)
    known = trace.state
    for slip in sorted(known):
        for most in 1, 2, 8:
            check, has_slipped = engine.Assessment(model, 1, start=trace, max_questions=most), False
            while (item := check.next_item()) is not None:
                slips = item == slip and not has_slipped
                has_slipped |= slips
                check.answer(item in known and not slips)
            assert slip in check.result().state


def test_questions_count_and_the_most_telling_is_chosen():
    questions = [
        kst.Question("true or false", "a", guess=0.5),
        kst.Question("open", "a", guess=0.01),
        kst.Question("tricky", "a", difficulty=3),
    ]
    model = one_class(FLAT, g=0.5, careless=0.1).changed(questions=questions)
    assert model.trace().predict("a", "true or false") == pytest.approx(0.7, abs=0.002)
    assert model.trace().predict("a", "unheard of") == model.trace().predict("a")
    assessment = engine.Assessment(model, 1, items=["a"], extra_problem=False, settled=None)
    assert assessment.next_question() == "open"
    assessment.answer(True, "true or false")
    assert assessment.probabilities["a"] == pytest.approx(0.9 / 1.4)
    assessment.tell("a", True, question="open")
    assert assessment.next_question() == "tricky"


def test_questions_and_dynamics_are_saved_as_format_2_and_follow_renamed_items(tmp_path):
    assert kst.Model(CHAIN).to_dict()["format"] == 1
    dynamics = kst.Dynamics(learning={"b": 0.4})
    model = kst.Model(CHAIN, questions=[kst.Question("q", "b", 1.5)], dynamics=dynamics)
    kst.write_model(model, tmp_path / "model.json")
    assert '"format": 2' in (tmp_path / "model.json").read_text()
    again = kst.read_model(tmp_path / "model.json")
    traces = [after(own, "b", [True], question="q").to_bytes() for own in (model, again)]
    assert traces[0] == traces[1]
    renamed = kst.Model.from_dict(with_item_names(model.to_dict(), {"b": "new"}))
    assert renamed.trace().predict("new", "q") == model.trace().predict("b", "q")
    assert renamed.learning["new"] == 0.4


def test_a_lesson_raises_its_item_alone():
    structure = kst.Structure.from_prerequisites([("a", "b"), ("b", "c")])
    trace = kst.Model(structure).trace()
    before = trace.probabilities
    trace.teach("b", 0.5)
    ready = before["a"] - before["b"]
    assert trace.probabilities == pytest.approx(before | {"b": before["b"] + ready / 2}, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_each_way_to_the_chances_agrees_with_the_circuit(seed):
    structure = [layered(seed, 12), layered(seed, 12, True), random_structure(5 * seed)][seed % 3]
    g = np.random.default_rng(seed).uniform(0.2, 0.95, structure.family.size)
    model = one_class(structure, g, learning=0, forgetting=0)
    found = model.tracing.student(model.tracing.g).mastered[:, 0]
    assert found == pytest.approx(model.prior_belief.probabilities(), abs=1e-5)
    item = structure.items[-1]
    assert after(model, item, [False]).probabilities == pytest.approx(
        model.posterior([(item, False)]), abs=0.03
    )
