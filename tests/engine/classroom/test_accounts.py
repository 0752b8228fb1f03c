"""The trace as the one account of a student: stored, rebuilt, and fed from everywhere."""

import random
import sqlite3
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from classroom_kit import COURSE, PRODUCT, finish, rebuilt, stored

import engine
import kst
from engine.classroom import answering, overview
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import erasure, roster, timeline
from engine.log.errors import OutOfTurnError
from engine.log.practice import Practice
from items import BUNDLED_COURSE
from kst.formats.model_file import write_model
from kst.formats.structure_files import read_as_course

DAY = timedelta(days=1)


def assessed(room, student, knows, kind=None, **settings):
    room.begin_assessment(student, kind, seed=1, **settings)
    finish(room, student, knows)


def walk(room, student, item, is_mastered=True):
    room.begin_walk(student, item)
    return finish(room, student, [item] * is_mastered).outcome


def at_random(room, student, rng, steps):
    items = list(room.course.area_of)
    for _ in range(steps):
        work, draw = room.work(student), rng.random()
        if draw < 0.25:
            time = rng.choice([None, None, datetime.now(UTC) + rng.uniform(-9, 0.5) * DAY])
            room.practice(student, [Practice(rng.choice(items), rng.random() < 0.6, "q", time)])
        elif work.question:
            room.answer(student, work.question.number, rng.choice([True, False, engine.DONT_KNOW]))
        elif draw < 0.4 or not (work.standing and work.standing.choices):
            kind = rng.choice(["initial", "progress"]) if work.standing else None
            room.begin_assessment(student, kind, seed=rng.randrange(99), max_questions=3)
        else:
            room.begin_walk(student, rng.choice(sorted(work.standing.choices)), True)


@pytest.mark.filterwarnings("ignore:These topics have no questions")
@pytest.mark.parametrize("seed", range(3))
def test_a_rebuilt_trace_equals_the_stored_one_through_edits_and_models(
    open_room, course, room, ada, tmp_path, seed
):
    renamed = COURSE.replace('"Add"', '"Plus"').replace('"Plus"', '"Plus"\nformerly = ["Add"]', 1)
    rng, read = random.Random(seed), read_as_course(course)
    other = kst.Model(read.structure, 0.3, dynamics=kst.Dynamics(learning=0.4), fitted=True)
    write_model(other, tmp_path / "model.json", read)
    course.write_text(renamed + '[[topic]]\nname = "Draw"\nneeds = ["Plus"]\n')
    for edit in None, tmp_path / "model.json", course:
        room = open_room(edit) if edit else room
        for _ in range(8):
            at_random(room, ada, rng, 6)
            assert stored(room, ada) == rebuilt(room, ada)
    assert room.log.db["steps"].count and room.log.db["practice"].count
    for row in room.log.db["assessments"].rows_where("stopped IS NOT NULL"):
        logged = room.log.db["states"].rows_where("mastered AND assessment = ?", [row["id"]])
        assert engine.replay(room.log, row["id"]).result().state == {own["item"] for own in logged}


def test_practice_that_comes_while_a_walks_end_is_worked_out_is_kept(room, ada):
    assessed(room, ada, ["Add"])
    question = room.begin_walk(ada, "Subtract").question
    question = room.answer(ada, room.answer(ada, question.number, True).next.number, True).next
    commit = answering.prepare(room, ada, question.number, True)
    room.practice(ada, [Practice(PRODUCT, True)])
    assert commit().outcome == "mastered"
    assert stored(room, ada) == rebuilt(room, ada)


def test_the_classroom_and_a_learner_agree(room, ada):
    assessed(room, ada, ["Add"])
    walk(room, ada, "Subtract")
    walk(room, ada, PRODUCT, False)
    sitting, *steps = timeline.events(room.log, ada, [room.published])
    learner = engine.Learner(engine.replay(room.log, 1), time=sitting.time)
    for step in steps:
        if step.is_first:
            learner.start(step.item)
        learner.answer(step.answer, step.question, step.time)
    result = overview.result(room, ada)
    assert (result["probabilities"], set(result["state"])) == (learner.probabilities, learner.state)
    assert result["go_back"]["item"] == learner.go_back().item == "Subtract"


def test_an_answer_reads_no_history_and_is_one_transaction_with_its_trace(room, ada, monkeypatch):
    assessed(room, ada, ["Add"])
    question = room.begin_walk(ada, "Subtract").question
    question = room.answer(ada, room.answer(ada, question.number, True).next.number, True).next
    before = stored(room, ada)
    assert room.log.db["waiting_steps"].count == 2
    monkeypatch.delattr(timeline, "events")
    room.log.db.execute(
        "CREATE TEMP TRIGGER full BEFORE INSERT ON traces BEGIN SELECT RAISE(ABORT, 'x'); END"
    )
    with pytest.raises(sqlite3.Error):
        room.answer(ada, question.number, True)
    assert (room.log.db["steps"].count, stored(room, ada)) == (2, before)
    room.log.db.execute("DROP TRIGGER full")
    assert finish(room, ada, ["Subtract"]).outcome == "mastered"
    assert room.log.db["waiting_steps"].count == 0
    room.practice(ada, [Practice("Add", True)])
    assessed(room, ada, ["Add", "Subtract"])
    assert overview.result(room, ada)["state"] == ["Add", "Subtract"]


def test_a_damaged_trace_is_rebuilt_and_an_erased_one_is_gone(room, ada):
    assessed(room, ada, ["Add"])
    result = overview.result(room, ada)
    with room.log.writing():
        room.log.db.execute("UPDATE traces SET trace = x'00'")
    assert overview.result(room, ada) == result
    room.practice(ada, [Practice("Add", True)])
    erasure.delete(room.log, [ada])
    assert room.log.db["traces"].count == room.log.db["practice"].count == 0


def test_practice_in_any_order_is_the_trace_of_it_in_order(room):
    rng, items, start = random.Random(0), list(room.course.area_of), datetime.now(UTC) - DAY / 2
    answers = [
        Practice(rng.choice(items), rng.random() < 0.6, f"q{n % 3}", start + n * DAY / 1000)
        for n in range(300)
    ]
    trace = room.log.model(room.course.run).trace()
    for own in answers:
        trace.observe(*own[:4])
    for name, size in ("whole", 300), ("in parts", 20):
        student = roster.enrol(room.log, [name])[0].id
        rng.shuffle(answers)
        assert (
            sum(room.practice(student, answers[n : n + size]) for n in range(0, 300, size)) == 300
        )
        assert room.practice(student, answers) == 0
        result = overview.result(room, student)
        assert (result["probabilities"], set(result["state"])) == (trace.probabilities, trace.state)


def test_time_makes_a_review_due_and_takes_nothing_away(room, ada, monkeypatch):
    assessed(room, ada, ["Add"])
    walk(room, ada, "Subtract")
    with pytest.raises(OutOfTurnError):
        room.begin_walk(ada, "Subtract")
    fresh, later = overview.result(room, ada), datetime.now(UTC) + 90 * DAY
    monkeypatch.setattr(room.log, "clock", later.timestamp)
    faded = overview.result(room, ada)
    assert (fresh["review"], faded["review"], faded["state"]) == ([], ["Subtract"], fresh["state"])
    assert faded["probabilities"]["Subtract"] < 0.9 * fresh["probabilities"]["Subtract"]
    assert walk(room, ada, "Subtract", False) == "failed"
    assert room.work(ada).standing.state == {"Add"}


def test_a_topic_that_is_added_can_be_learned_at_once(open_room, course, room, ada):
    assessed(room, ada, ["Add"])
    question = '[[topic.question]]\ntext = "Say 1."\nanswer = "1"\n'
    course.write_text(f'{COURSE}[[topic]]\nname = "Say"\nneeds = ["Add"]\n{question}')
    room = open_room()
    assert walk(room, ada, "Say") == "mastered"
    result = overview.result(room, ada)
    assert (result["state"], result["assessment"], result["kind"]) == (["Add", "Say"], 1, "initial")


def test_imported_students_are_served_and_a_later_import_counts(room):
    def load(rows, occasion):
        table = pd.DataFrame(rows, ["ann", "bo"], ["Add", "Subtract", "Unknown here"])
        engine.import_responses(
            table, room.log.path, cohort="4b", occasion_name=occasion, workers=1
        )

    load([[1, 1, 1], [0, 0, 0]], "pre")
    ann, bo = (student.id for student in roster.students(room.log, "4b"))
    assert "Subtract" in room.work(ann).standing.state and not room.work(bo).standing.state
    load([[1, 1, 1], [1, 0, 0]], "post")
    assert room.work(bo).standing.state == {"Add"}
    assert walk(room, bo, "Subtract") == "mastered"
    assert room.work(bo).standing.state == {"Add", "Subtract"}
    assessed(room, ann, ["Add", "Subtract"])
    assert overview.result(room, ann)["kind"] == "progress"


def test_an_assessment_asks_the_most_telling_question_and_replays(open_room, course, tmp_path, ada):
    pool = "".join(
        f'[[topic.question]]\nlet = "a = between(1, 999)"\ntext = "{n}: {{a}}."\nanswer = "{{a}}"\n'
        for n in range(4)
    )
    course.write_text('[[topic]]\nname = "Add"\n' + pool)
    read, edition = read_as_course(course), open_room().course
    names = {
        edition.instance("Add", n).prompt.text[0]: edition.question_name("Add", n)
        for n in range(40)
    }
    guesses = {"0": 0.6, "1": 0.3, "2": 0.01, "3": 0.5}
    questions = [kst.Question(names[n], "Add", guess=guess) for n, guess in guesses.items()]
    write_model(
        kst.Model(read.structure, questions=questions, fitted=True), tmp_path / "m.json", read
    )
    room = open_room(tmp_path / "m.json", max_questions=4, min_questions=4, extra_problem=False)
    assessed(room, ada, ["Add"])
    replayed = engine.replay(room.log, 1)
    assert [trial.question for trial in replayed.trials] == [names[n] for n in "2130"]
    assert replayed.probabilities == pytest.approx(overview.result(room, ada)["probabilities"])
    question = room.begin_assessment(ada, own_questions=True).question
    assert room.suggested(question) == names["2"]
    room.answer(ada, question.number, True, "mine")
    assert engine.replay(room.log, 2).trials[0].question == "mine"


def test_walks_alone_leave_a_log_one_of_assessments(room, ada):
    assessed(room, ada, ["Add"], max_questions=2)
    walk(room, ada, "Subtract")
    counts = [len(engine.read_log(room.log.path, practice=own).answer) for own in (None, True)]
    assert counts == [3, 6]


def test_a_log_gives_each_students_work_in_order(cli, room, ada):
    room.practice(ada, [Practice("Add", False, "first", datetime(2020, 1, 1))])
    assessed(room, ada, ["Add"], max_questions=2)
    walk(room, ada, "Subtract")
    room.practice(ada, [Practice("Add", engine.DONT_KNOW, "late", datetime(2021, 1, 1), "007")])
    assessed(room, ada, ["Add"], max_questions=1, min_questions=1)
    responses = engine.read_log(room.log.path)
    assert (responses.people, responses.ordered) == (("Ada",), True)
    assert responses.occasion.tolist() == [-1, -1, 0, 0, 0, -1, -1, -1, 1, 1]
    assert (responses.details["assessed"] == (responses.occasion >= 0)).all()
    assert responses.pairs(0)[:2] == [("Add", False), ("Add", engine.DONT_KNOW)]
    assert responses.to_frame().time.is_monotonic_increasing
    assert len(engine.read_log(room.log.path, assessments="all")) == 2
    cli("export", room.log.path, "practice.csv", "--table", "practice")
    exported = pd.read_csv("practice.csv", dtype=str)
    assert list(exported.origin) == ["elsewhere"] * 2 + ["walk"] * 3
    assert list(exported.loc[1, ["question", "answer_id"]]) == ["late", "007"]
    assert kst.read_responses("practice.csv").answer.tolist() == [0, 2, 1, 1, 1]


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    with engine.Log(tmp_path_factory.mktemp("bundled") / "log.db", create=True) as log:
        yield Classroom(log, publish(log, kst.read_course(BUNDLED_COURSE)).id)


def needs_of(room, item):
    structure = room.log.model(room.course.run).structure
    notion = structure.notion_of[structure.domain.position(item)]
    return structure.named(structure.family.necessary[notion]) - {item}


def test_a_failed_walk_takes_away_only_what_its_topic_needs(bundled):
    failed, unrelated = "Find a unit rate", "Write a fraction in simplest form"
    needed, tried = needs_of(bundled, failed), 0
    assert unrelated not in needed
    knows = {q for q in bundled.course.area_of if failed not in needs_of(bundled, q) | {q}}
    for seed in range(6):
        student = roster.enrol(bundled.log, [f"rate {seed}"])[0].id
        bundled.begin_assessment(student, own_questions=True, seed=seed)
        finish(
            bundled,
            student,
            knows if seed % 2 else needed | needs_of(bundled, unrelated) | {unrelated},
        )
        before = bundled.work(student).standing
        if failed in before.ready and unrelated in before.state:
            for _ in range(3):
                if failed in bundled.work(student).standing.ready:
                    assert walk(bundled, student, failed, False) == "failed"
            result, tried = overview.result(bundled, student), tried + 1
            assert unrelated in result["state"] and before.state - set(result["state"]) <= needed
            assert result["go_back"]["item"] in needed
            assert walk(bundled, student, result["go_back"]["item"]) == "mastered"
            assert overview.result(bundled, student)["go_back"] is None
    assert tried


@pytest.mark.parametrize("days", [0, 2000])
def test_one_slip_in_a_progress_check_removes_no_learned_topic(bundled, monkeypatch, days):
    later = datetime.now(UTC) + days * DAY
    monkeypatch.setattr(bundled.log, "clock", later.timestamp)
    student = roster.enrol(bundled.log, [f"slip {days}"])[0].id
    assessed(bundled, student, list(bundled.course.area_of)[:40], own_questions=True)
    learned = []
    for _ in range(4):
        learned.append(overview.result(bundled, student)["choices"][0])
        walk(bundled, student, learned[-1])
    state = bundled.work(student).standing.state
    for slip in learned:
        question = bundled.begin_assessment(student, None, True, seed=1, items=learned).question
        asked = []
        while question:
            is_slip = question.item == slip and slip not in asked
            asked.append(question.item)
            question = bundled.answer(student, question.number, not is_slip).next
        assert state >= set(learned) <= bundled.work(student).standing.state
    assessed(bundled, student, [], own_questions=True, items=learned[-1:])
    assert learned[-1] not in bundled.work(student).standing.state
