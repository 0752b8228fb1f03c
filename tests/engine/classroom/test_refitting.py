import random
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from classroom_kit import finish
from fastapi.testclient import TestClient

import engine
import kst
from engine.classroom import overview, refitting
from engine.log import access, refits, roster
from engine.log.practice import Practice
from engine.server.app import create_app
from engine.server.site import Site

START = datetime.now(UTC) - timedelta(hours=9)


def practise(room, chance, students=30, answers=25):
    """`chance(trace, student, item, question)` is that of a right answer."""
    rng, items = random.Random(0), list(room.course.area_of)
    for student in roster.enrol(room.log, [f"s{n}" for n in range(students)]):
        trace, own = room.log.model(room.course.run).trace(), []
        for turn in range(answers):
            item, question = rng.choice(items), rng.choice(["easy", "hard"])
            is_right = rng.random() < chance(trace, student.id, item, question)
            own.append(Practice(item, is_right, question, START + timedelta(minutes=turn)))
            trace.observe(*own[-1][:4])
        room.practice(student.id, own)


def by_question(trace, student, item, question):
    return 0.9 if question == "easy" else 0.2


def refit(room):
    refitting.refit(room, refitting.claim(room.log, room.published))
    return refits.of_course(room.log, room.published)[0]


def test_a_better_model_is_adopted_for_good_and_disturbs_no_assessment(open_room, room, ada):
    practise(room, by_question)
    run = room.course.run
    alone = engine.Assessment(room.log.model(run), 1, **run.settings)
    room.begin_assessment(ada, seed=1)
    before = overview.result(room, 2)["probabilities"]

    done = refit(open_room())
    assert done.adopted and done.loss_after < done.loss_before - 0.1 and done.students == 10
    room.take_up_refit()
    assert room.course.run.id == open_room().course.run.id == done.adopted
    assert overview.result(room, 2)["probabilities"] != before
    while (item := alone.next_item()) is not None:
        question = room.work(ada).question
        assert question.item == item
        alone.answer(item == "Add")
        room.answer(ada, question.number, item == "Add")
    assert engine.replay(room.log, 1).probabilities == alone.probabilities
    room.begin_walk(ada, "Subtract")
    assert finish(room, ada, ["Subtract"]).outcome == "mastered"
    room.begin_assessment(ada)
    assert len(engine.replay(room.log, 2).model.questions) >= 6
    assert len(engine.read_log(room.log.path, practice=True)) == 31


@pytest.mark.parametrize(
    "chance",
    [
        lambda trace, student, item, question: trace.predict(item),
        lambda trace, student, *asked: (
            by_question(trace, student, *asked) if student % 3 else trace.predict(asked[0])
        ),
    ],
    ids=["the model in use is true", "what was learned does not carry over"],
)
def test_a_model_that_is_no_better_is_refused(room, chance):
    practise(room, chance)
    done = refit(room)
    assert (done.students, done.adopted, room.course.run.id) == (10, None, room.published)


@pytest.mark.parametrize("is_hard_assessed", [False, True])
def test_a_gain_on_practice_does_not_excuse_worse_assessments(is_hard_assessed):
    structure = kst.Structure.from_prerequisites([], ["a"])
    questions = [kst.Question("easy", "a", -4, guess=0.9), kst.Question("hard", "a", -1, guess=0.5)]
    rows = [
        (f"s{n}", "a", question, int(question == "easy"))
        for n in range(20)
        for question in ["hard", *["easy"] * (10 + n)]
    ]
    answers = kst.read_responses(
        pd.DataFrame(rows, None, ["student", "item", "question", "correct"])
    )
    answers = replace(answers, details={"assessed": ~answers.correct & is_hard_assessed})
    found = refitting.compare(
        kst.Model(structure), kst.Model(structure, questions=questions), answers
    )
    assert found.p_value < 0.001
    assert refitting.is_better(found) != is_hard_assessed


def test_fits_come_at_growing_counts_and_one_at_a_time(open_room, room):
    other, answers = open_room(), [Practice("Add", True)]
    practise(room, by_question, 1, 499)
    assert refitting.claim(room.log, room.published) is None
    room.practice(1, answers)
    id = refitting.claim(room.log, room.published)
    room.practice(1, answers * 249)
    assert refitting.next_at(room.log, room.published) == 750
    room.practice(1, answers)
    assert refitting.claim(other.log, other.published) is None
    refitting.refit(room, id)
    assert refits.of_course(room.log, room.published)[0].students is None
    assert refitting.claim(other.log, other.published)


def test_the_server_refits_in_another_process_unless_told_not_to(room):
    practise(room, by_question)
    secret = {"secret": access.new_secret(room.log)}
    with TestClient(create_app(Site(room))) as web:
        assert "turned off" in web.post("/teacher/sign-in", data=secret).text
    assert not room.log.db["refits"].count
    with TestClient(create_app(Site(room, refits=True))) as web:
        web.post("/teacher/sign-in", data=secret)
        deadline = time.monotonic() + 300
        while "fell by" not in (page := web.get("/teacher").text):
            assert time.monotonic() < deadline and "No change" not in page
            time.sleep(0.3)
        web.get("/teacher/class/settings?name=Students")  # each class's page takes it up
    assert room.course.run.id != room.published
