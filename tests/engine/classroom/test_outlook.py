"""What to do next, what has changed, and walks that are left and taken up again."""

import random

import pytest
from classroom_kit import COURSE, PRODUCT, SIDE_TOPICS, finish, rebuilt, stored

import engine
from engine.classroom import overview
from engine.classroom.outlook import outlook
from engine.log import timeline
from engine.log.errors import OutOfTurnError
from engine.log.practice import Practice

DAY = 86_400
EVERYTHING = ["Add", "Subtract", PRODUCT, "Coins", "Miles", "Pages", "Votes"]


@pytest.fixture
def course(course):
    course.write_text(COURSE + SIDE_TOPICS, encoding="utf-8")
    return course


def assess(room, student, knows, kind=None):
    room.begin_assessment(student, kind, seed=1, min_questions=14, max_questions=14)
    finish(room, student, knows)


def step(room, student, item, *answers):
    question = room.begin_walk(student, item).question
    for answer in answers:
        question = (reply := room.answer(student, question.number, answer)).next
    return reply if answers else question


def offered(room, student):
    return [(own.item, own.kind) for own in outlook(room, student).steps]


def test_three_steps_lead_and_one_of_them_is_a_review_that_is_due(room, ada, monkeypatch):
    assess(room, ada, ["Add"])
    result = overview.result(room, ada)
    assert (len(result["choices"]), result["change"]) == (5, None)
    assert [own["item"] for own in result["next"]] == result["choices"][:3]
    assert {own["kind"] for own in result["next"]} == {"new"}
    step(room, ada, "Coins", True, True, True)
    later = room.log.clock() + 90 * DAY
    monkeypatch.setattr(room.log, "clock", lambda: later)
    assert [kind for _, kind in offered(room, ada)[:4]] == ["new", "new", "review", "new"]
    assert ("Coins", "review") in offered(room, ada)


def test_a_student_who_knows_everything_reviews_each_topic_in_turn(room, ada):
    assess(room, ada, EVERYTHING)
    reviewed = set()
    for _ in range(4):
        first, *others = overview.result(room, ada)["next"]
        assert (first["kind"], len(others)) == ("learned", 2)
        assert step(room, ada, first["item"], True, True, True).outcome == "mastered"
        reviewed.add(first["item"])
    assert len(reviewed) == 4


def test_a_failure_says_what_was_lost_and_leads_with_the_way_back(room, ada):
    assess(room, ada, ["Add", "Subtract"])
    step(room, ada, PRODUCT, False, False, False)
    result = overview.result(room, ada)
    assert result["change"] == {
        "cause": "failed",
        "item": PRODUCT,
        "gained": [],
        "lost": sorted({"Add", "Subtract"} - set(result["state"])),
        "go_back": "Subtract",
    }
    assert offered(room, ada)[0] == ("Subtract", "go-back")
    assert PRODUCT not in dict(offered(room, ada))
    assert stored(room, ada) == rebuilt(room, ada)
    step(room, ada, "Subtract", True)
    assert overview.result(room, ada)["change"] is None


def test_what_is_set_aside_is_offered_only_when_nothing_else_is(room, ada):
    assess(room, ada, [])
    step(room, ada, "Add", False, False, False)
    assert overview.result(room, ada)["set_aside"] == ["Add"]
    assert offered(room, ada) == [("Add", "retry")]


@pytest.mark.parametrize("kind", ["progress", "initial"])
def test_a_later_assessment_says_what_was_gained_and_lost(room, ada, kind):
    assess(room, ada, ["Add", "Subtract", PRODUCT])
    room.begin_assessment(ada, kind, seed=1, min_questions=25, max_questions=25)
    finish(room, ada, ["Add", "Coins"])
    change = overview.result(room, ada)["change"]
    assert (change["gained"], change["lost"]) == (["Coins"], ["Subtract", PRODUCT])
    assert offered(room, ada)[0] == ("Subtract", "go-back")
    assert stored(room, ada) == rebuilt(room, ada)


def test_a_loss_through_practice_elsewhere_is_told_too(room, ada):
    assess(room, ada, ["Add", "Coins"])
    room.practice(ada, [Practice("Coins", engine.DONT_KNOW)] * 6)
    change = overview.result(room, ada)["change"]
    assert (change["cause"], change["lost"], change["go_back"]) == ("practice", ["Coins"], "Coins")


def test_switching_keeps_the_steps_the_question_and_the_one_chance_to_check(room, ada):
    assess(room, ada, ["Add"])
    left = step(room, ada, "Coins", True, True).next
    value = int(room.instance(left).answer.text.replace(",", ""))
    left = room.answer(ada, left.number, str(value + 1)).next
    assert left.first_try
    step(room, ada, "Miles", False, False)
    assert [own[1:] for own in outlook(room, ada).steps[:2]] == [
        ("continue", -2, 3),
        ("continue", 2, 3),
    ]
    again = step(room, ada, "Coins")
    assert again._replace(number=left.number) == left
    with pytest.raises(OutOfTurnError):
        room.answer(ada, left.number, True)
    assert room.answer(ada, again.number, True).outcome == "mastered"
    assert step(room, ada, "Miles", False).outcome == "failed"
    assert step(room, ada, "Miles").reached == 0
    assert stored(room, ada) == rebuilt(room, ada)


def test_steps_outlast_own_questions_and_a_new_topic_but_not_an_assessment(
    open_room, course, room, ada
):
    assess(room, ada, ["Add"])
    step(room, ada, "Coins", True)
    assert room.begin_walk(ada, "Coins", own_questions=True).question.reached == 1
    course.write_text(COURSE + SIDE_TOPICS + SIDE_TOPICS.split("\n\n")[0].replace("Coins", "Eggs"))
    room = open_room()
    step(room, ada, "Eggs", True)
    assert step(room, ada, "Coins", True).next.reached == 2
    assert stored(room, ada) == rebuilt(room, ada)
    assess(room, ada, ["Add"])
    assert step(room, ada, "Coins").reached == 0


def test_a_review_can_be_finished_though_its_first_step_made_it_no_longer_due(
    room, ada, monkeypatch
):
    assess(room, ada, ["Add"])
    step(room, ada, "Coins", True, True, True)
    later = room.log.clock() + 90 * DAY
    monkeypatch.setattr(room.log, "clock", lambda: later)
    step(room, ada, "Coins", True, True)
    step(room, ada, "Miles")
    assert "Coins" not in overview.result(room, ada)["review"]
    assert step(room, ada, "Coins", True).outcome == "mastered"


@pytest.mark.parametrize("seed", range(4))
def test_a_student_who_flits_about_is_the_same_in_the_log_and_as_a_learner(
    room, ada, monkeypatch, seed
):
    rng, now = random.Random(seed), [room.log.clock()]
    monkeypatch.setattr(room.log, "clock", lambda: now[0])
    assess(room, ada, ["Add"])
    (sitting,) = timeline.events(room.log, ada, [room.published])
    learner = engine.Learner(engine.replay(room.log, 1), time=sitting.time)
    for _ in range(40):
        now[0] += rng.choice([-30, 20, 20])  # the order must not hang on the clock
        assert outlook(room, ada).steps == learner.next_steps()
        item, answer = rng.choice(learner.next_steps()).item, rng.random() < 0.6
        assert step(room, ada, item).reached == learner.start(item).score
        reply = step(room, ada, item, answer)
        last = timeline.events(room.log, ada, [room.published])[-1]
        assert (last.item, last.answer) == (item, answer)
        assert reply.outcome == learner.answer(answer, last.question, last.time)
        assert room.accounts.today(ada).change == learner.change
    assert overview.result(room, ada)["probabilities"] == learner.probabilities
    assert stored(room, ada) == rebuilt(room, ada)
