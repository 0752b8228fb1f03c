import json
import sqlite3
from contextlib import closing

import pytest
from classroom_kit import COURSE, PRODUCT, finish, solve

import engine
import kst
from engine.assessment import DONT_KNOW, Assessment
from engine.classroom import answering, overview, records
from engine.classroom.needs import failed_topics
from engine.log import erasure, history, roster
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.replay import replay
from kst.errors import KstError, KstWarning
from kst.formats.model_file import write_model
from kst.formats.structure_files import read_as_course


def count(room, table):
    return room.log.value(f"SELECT count(*) FROM {table}")


def value(room, question):
    return solve(room.instance(question).prompt.text)[1]


@pytest.mark.parametrize("seed", range(4))
def test_an_assessment_is_that_of_the_engine_alone_across_restarts(open_room, room, ada, seed):
    run = room.course.run
    alone = Assessment(room.log.model(run), seed, **run.settings)
    room.begin_assessment(ada, seed=seed)
    while (item := alone.next_item()) is not None:
        restarted = open_room()
        question = restarted.work(ada).question
        assert question.item == item
        assert restarted.instance(question) == room.instance(question)
        alone.answer(answer := item == "Add" or DONT_KNOW)
        assert restarted.answer(ada, question.number, answer).status == "recorded"
    logged = replay(room.log, 1).trials
    assert [t[:3] for t in logged] == [t[:3] for t in alone.trials]
    assert [t[3] for t in logged] == pytest.approx([t[3] for t in alone.trials])
    standing = room.work(ada).standing
    assert (standing.state, standing.ready) == ({"Add"}, {"Subtract"})


def test_a_retry_gets_the_same_reply_however_late(room, ada):
    room.begin_assessment(ada)
    replies = []
    while question := room.work(ada).question:
        replies.append(room.answer(ada, question.number, question.item == "Add"))
    room.begin_walk(ada, "Subtract")
    for first in replies:
        again = room.answer(ada, first.question.number, first.question.item == "Add")
        assert (again.status, again.next and again.next[:11]) == (
            first.status,
            first.next and first.next[:11],
        )
    assert (count(room, "answers"), count(room, "steps")) == (len(replies), 0)
    with pytest.raises(OutOfTurnError, match="stands"):
        room.answer(ada, 1, DONT_KNOW)
    with pytest.raises(NotFoundError):
        room.answer(ada, 99, True)


def test_two_workers_that_both_worked_out_an_answer_log_it_once(open_room, room, ada):
    room.begin_assessment(ada)
    commits = [answering.prepare(own, ada, 1, True) for own in (room, open_room())]
    replies = [commit() for commit in commits]
    assert replies[0] == replies[1]
    assert (count(room, "answers"), count(room, "questions")) == (1, 2)


def test_an_answer_that_cannot_be_written_leaves_no_trace(room, ada):
    room.begin_assessment(ada)
    room.log.db.execute(
        "CREATE TEMP TRIGGER full BEFORE INSERT ON questions BEGIN SELECT RAISE(ABORT, 'x'); END"
    )
    with pytest.raises(sqlite3.Error):
        room.answer(ada, 1, True)
    assert (count(room, "answers"), room.work(ada).question.number) == (0, 1)


@pytest.mark.parametrize("typed", ["", "9^9^9^9", "1/0", "7" * 10**6, "\0"], ids=range(5))
def test_what_cannot_be_read_is_not_an_answer(room, ada, typed):
    question = room.begin_assessment(ada, items=["Add"]).question
    reply = room.answer(ada, 1, typed)
    assert (reply.status, reply.next, count(room, "answers")) == ("retype", question, 0)


@pytest.mark.parametrize(("off_by", "correct"), [(0, 1), (1, 0)])
def test_a_slip_is_checked_once_and_a_double_click_does_not_use_that_up(room, ada, off_by, correct):
    question = room.begin_assessment(ada, items=["Add"]).question
    right = value(room, question)
    for _ in range(2):
        reply = room.answer(ada, 1, str(right + 1))
        assert (reply.status, reply.solution, count(room, "answers")) == ("check-again", None, 0)
    assert room.instance(reply.next) == room.instance(question)
    assert room.answer(ada, reply.next.number, str(right + off_by)).status == "recorded"
    assert room.log.db.execute("SELECT correct FROM answers").fetchall() == [(correct,)]


def test_learning_moves_the_state_and_a_progress_assessment_starts_from_it(room, ada):
    room.begin_assessment(ada, seed=1)
    with pytest.raises(OutOfTurnError):
        room.begin_walk(ada, "Subtract")
    finish(room, ada)
    with pytest.raises(OutOfTurnError):
        room.begin_walk(ada, PRODUCT)
    question = room.begin_walk(ada, "Subtract").question
    assert room.begin_walk(ada, "Subtract").question == question
    for outcome in None, None, "mastered":
        reply = room.answer(ada, question.number, str(value(room, question)))
        assert (reply.status, reply.outcome) == ("right", outcome)
        assert answering.reply(room, ada, question.number) == reply
        question = reply.next
    assert overview.result(room, ada)["state"] == ["Add", "Subtract"]
    room.begin_walk(ada, PRODUCT)
    assert finish(room, ada).outcome == "failed"
    progress = overview.progress(room, ada)
    assert (progress.learned, failed_topics(progress)) == (["Subtract"], {PRODUCT: 1})
    left = room.begin_walk(ada, PRODUCT).question
    room.assign(ada, "progress")
    room.begin_if_due(ada)
    with pytest.raises(OutOfTurnError, match="left"):
        room.answer(ada, left.number, True)
    assert replay(room.log, 2).start[1] > 0.9
    finish(room, ada, ("Add", "Subtract"))
    assert [(own["kind"], own["can_do"]) for own in history.outline(room.log, ada)] == [
        ("initial", 1),
        ("progress", 2),
    ]


def test_an_edited_course_leaves_an_assessment_under_way_as_it_was(open_room, course, room, ada):
    room.begin_assessment(ada, seed=1)
    room.answer(ada, 1, room.work(ada).question.item == "Add")
    renamed = COURSE.replace('"Add"', '"Plus"').replace('"Plus"', '"Plus"\nformerly = ["Add"]', 1)
    course.write_text(renamed.replace("What is", "Now: What is"))
    edited = open_room()
    while question := edited.work(ada).question:
        assert edited.instance(question).prompt.text.startswith("What is")
        edited.answer(ada, question.number, question.item == "Plus")
    assert edited.work(ada).standing.state == {"Plus"}
    assert edited.instance(edited.begin_walk(ada, "Subtract").question).prompt.text[:4] == "Now:"
    edited.begin_assessment(ada, seed=1)
    finish(edited, ada, ["Plus"])
    assert overview.result(edited, ada)["state"] == ["Plus"]


def test_another_course_or_a_faulty_question_is_refused_at_the_start(open_room, course, room, ada):
    room.begin_assessment(ada)
    course.write_text('[[topic]]\nname = "Spelling"')
    with pytest.raises(KstError, match="no topics in common"):
        open_room()
    course.write_text(COURSE.replace("{a - b}", "{a - c}"))
    with pytest.raises(KstError, match="Subtract"):
        open_room()


def test_choices_set_the_guess_rate_unless_it_is_stated_or_fitted(open_room, course, tmp_path):
    def rates(room):
        return room.log.model(room.course.run).guess

    assert rates(open_room()) == {"Add": 0.02, "Subtract": 0.02, PRODUCT: 0.25}
    read = read_as_course(course)
    write_model(kst.Model(read.structure, fitted=True), tmp_path / "fitted.json", read)
    fitted = open_room(tmp_path / "fitted.json")
    assert (rates(fitted)[PRODUCT], len(fitted.course.with_questions)) == (0.02, 3)
    course.write_text("guess = 0.02\n" + COURSE)
    assert rates(open_room())[PRODUCT] == 0.02


def test_a_topic_without_questions_is_asked_only_by_a_caller_with_its_own(open_room, course):
    course.write_text(COURSE + '[[topic]]\nname = "Draw"\n')
    with pytest.warns(KstWarning, match="Draw"):
        room = open_room()
    asked = []
    for own in False, True:
        (student,) = roster.enrol(room.log, [str(own)])
        room.begin_assessment(student.id, own_questions=own, seed=1)
        finish(room, student.id)
        asked.append({q["item"] for q in records.export(room, student.id)["questions"]})
    assert ["Draw" in items for items in asked] == [False, True]
    with pytest.raises(KstError, match="no questions"):
        room.begin_walk(student.id, "Draw", own_questions=False)


def test_a_fixed_pool_is_used_up_before_it_repeats(open_room, course):
    pool = "".join(f'[[topic.question]]\ntext = "Say {n}."\nanswer = "{n}"\n' for n in range(3))
    course.write_text('[[topic]]\nname = "Add"\n' + pool)
    room = open_room(max_questions=6, extra_problem=False)
    room.begin_assessment(roster.enrol(room.log, ["Ada"])[0].id, seed=1)
    finish(room, 1)
    prompts = [question["prompt"] for question in records.export(room, 1)["questions"]]
    assert len(set(prompts[:3])) == 3
    assert prompts[3:] == prompts[:3]


def test_an_assessment_of_no_questions_is_finished_at_once(open_room, ada):
    room = open_room(min_questions=0, max_questions=0, extra_problem=False)
    assert room.begin_assessment(ada).stage == "choosing"


def test_names_stay_text_and_a_list_is_added_whole_or_not_at_all(room):
    names = ["007", "NA", "a,b", "=1+1", "Zoe\u0308\tRoy "]
    assert [s.name for s in roster.enrol(room.log, names, "4b")] == [*names[:4], "Zo\xeb Roy"]
    for faulty in ["New", "Sam", " Sam"], ["New", "x" * 101], ["New", "\x1b[2J"], []:
        with pytest.raises(KstError):
            roster.enrol(room.log, faulty, "4b")
    assert len(roster.students(room.log)) == 5


def test_erasure_leaves_nothing_in_the_files_once_readers_let_go(room, ada, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("class.db*"))

    (gone,) = roster.enrol(room.log, ["Zebedee Quux"])
    for student in ada, gone.id:
        room.begin_assessment(student, items=["Add"])
        room.answer(student, 1, "918273645" if student == gone.id else "5")
        finish(room, student)
    assert "918273645" in json.dumps(records.export(room, gone.id))
    kept = records.export(room, ada)
    with closing(sqlite3.connect(room.log.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM students").fetchall()
        erasure.delete(room.log, [gone.id])
        assert not erasure.finish(room.log)
        assert b"Zebedee" in on_disk()
    assert erasure.finish(room.log)
    assert b"Zebedee" not in on_disk()
    assert b"918273645" not in on_disk()
    assert records.export(room, ada) == kept
    assert room.log.path.stat().st_mode & 0o077 == 0


def test_two_students_of_one_name_stay_apart(room):
    for id, later in ("7", ["Add"]), ("8", ["Add", "Subtract", PRODUCT]):
        student = roster.enrol_by_id(room.log, id, "Sam").id
        for knows in ["Add"], later:
            room.begin_assessment(student, "initial", seed=1)
            finish(room, student, knows)
    change = engine.mastery_change(room.log.path, workers=1).students.change
    assert change.round().to_dict() == {"Sam (7)": 0, "Sam (8)": 2}
    assert [own.label for own in roster.students(room.log)] == ["Sam (7)", "Sam (8)"]
    rows = overview.results_table(room, None, "csv").decode().splitlines()[1:]
    assert [row.split(",")[2:5:2] for row in rows] == [['"7"', "1"], ['"8"', "3"]]
