"""Which column of a plain table is what, and what is asked where two readings fit."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
import kst

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("name,id,item,correct|A,1,a,1|A,1,b,1|A,2,a,0|B,3,a,1|C,4,a,1", ["1", "2", "3", "4"]),
        ("id,student,item,correct|1,A,a,1|2,A,b,0|3,B,a,1", ["A", "B"]),
        ("name,student id,a|A,1,1|A,2,0|B,,1", ["1", "2", "B"]),
        ("student id,a|101.0,1|102.0,0", ["101", "102"]),
        ("class,name,a|5A,A,1|5B,A,0|5B,B,0", ["A (5A)", "A (5B)", "B"]),
        (
            "class,student id,a|5A,1,1|5A,2,1|5B,1,0|5B,2,0",
            ["1 (5A)", "2 (5A)", "1 (5B)", "2 (5B)"],
        ),
        ("class,student id,name,item,correct|5A,1,A,a,1|5B,1,A,a,0", ["1"]),
        ("class,email,item,correct|5A,a@x.org,a,1|5B,a@x.org,a,0", ["a@x.org"]),
        ("student,section,item,correct|A,One,a,1|A,Two,b,0|B,One,a,1|B,Two,b,1", ["A", "B"]),
    ],
)
def test_a_student_is_an_id(read, text, people):
    assert list(read(text).people) == people


@pytest.mark.parametrize(
    ("text", "options", "scores", "right"),
    [
        ("student,item,answer,correct|A,a,True,0|A,b,False,1", {}, [0, 1], [0, 1]),
        ("student,item,answer,correct answer|A,a,True,False|A,b,b,B", {}, [0, 1], [0, 1]),
        ("student,item,response|A,a,0|A,b,1", {}, [0, 1], [0, 1]),
        ("student,item,answer|A,a,yes|A,b,no", {"correct": "answer"}, [1, 0], [1, 0]),
        ("student,item,points,max|A,a,1,2|A,b,3,3", {}, [0.5, 1], [0, 1]),
        ("student,item,points,max|A,a,1,2|A,b,1,4", {"credit": 0.5}, [0.5, 0.25], [1, 0]),
        ("student,item,correct,score|A,a,1,0.8|A,b,0,0.2", {}, [0.8, 0.2], [1, 0]),
        ("student,item,correct,score|A,a,1,17|A,b,0,17", {}, [1, 0], [1, 0]),
        ("id,item,resp|A,a,2|A,b,1", {"out_of": 2}, [1, 0.5], [1, 0]),
        ("student,a (2 pts),b [4 marks],Total /6|A,1,4,5", {}, [0.5, 1], [0, 1]),
        ("student,a,b|Points possible,2,4|A,1,4", {}, [0.5, 1], [0, 1]),
        ("student,Q1/2,Add 1/2|A,2,1", {}, [1, 1], [1, 1]),
        ("student,a,b,c|A,50%,-99,100%", {"missing": [9, -99]}, [0.5, 1], [0, 1]),
        ("student,Q1,Q2,Q3,cov_x,time,iep|A,1,0,1,1,1,1", {"ignore": "iep"}, [1, 0, 1], [1, 0, 1]),
        ("student,Q1 answer,Q1 score,Q2,Q2 score|A,True,0,False,1", {}, [0, 1], [0, 1]),
        ("student,Decimal,Decimal points|A,1,0", {}, [1, 0], [1, 0]),
        ("student,case,gender|A,1,0", {"keep": "gender"}, [1, 0], [1, 0]),
    ],
)
def test_marks(read, text, options, scores, right):
    responses = read(text, **options)
    assert (responses.score.tolist(), responses.correct.tolist()) == (scores, right)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("student,item,answer|A,a,True|A,b,False", {}, "`key=`.*`correct=`"),
        ("student,item,correct,points|A,a,True,0|A,b,False,1", {}, "'correct', 'points' disagree"),
        ("student,a,b,Total|A,TRUE,TRUE,1|B,TRUE,FALSE,2", {}, "'Total'.*`key=`"),
        ("Ora,Punteggio,a,b|14/03/2026 9:00:00,1 / 2,1,1", {}, "'Punteggio'.*`key=`"),
        ("student,item,score,out of|A,a,3,2", {}, "'3' is not a mark from 0 to 2"),
        ("student,item,score,out of|A,a,1,", {}, "Expected the full marks"),
        ("student,Q1,Q2,Q3,retained|A,1,0,1,1", {}, "'retained'.*`keep=`.*`ignore=`"),
        ("name,a|A,1|A,0", {}, "'A' has a second row.*`occasion="),
        ("user id,email,item,correct|1,a@x,a,1|1,b@x,a,1", {}, "'user id', 'email' holds"),
        ("who,what,ok|A,a,1|A,b,0|B,a,1", {}, "'who', 'what', 'ok'.*`student=`, `item=`"),
        ("who,what,ok,hint,new|Anna,sums,1,0,1|Anna,area,0,0,1|Bert,sums,1,1,0", {}, "`item=`"),
        ("pid,qid,ok|7,11,1|7,12,0|8,11,1|8,12,1|9,13,0", {}, "'pid', 'qid', 'ok'"),
        ("student,task,ok,date|A,a,1,2026-01-01|A,b,0,2026-01-02|B,a,1,2026-01-02", {}, "`item=`"),
        ("student,item,ok|A,a,1|A,b,0", {}, "'student', 'item', 'ok'.*`correct=`"),
        *[
            (text, {option: "absent"}, "No column is named 'absent'")
            for text in ("student,item,correct|A,a,1", "student,a|A,1")
            for option in "student item correct question time order occasion out_of ignore".split()  # noqa: SIM905
        ],
    ],
)
def test_where_two_readings_fit_the_message_names_what_decides(read, text, options, message):
    with pytest.raises(kst.KstError, match=message):
        read(text, **options)


@pytest.mark.parametrize("labels", ["10 9", "post pre", "T2 T1", "2026-06-01 2025-09-01"])
def test_occasions_are_put_in_order(read, labels):
    late, early = labels.split()
    for header, rest in ("item,correct", "a,"), ("a", ""):
        responses = read(f"student,wave,{header}|A,{late},{rest}1|A,{early},{rest}0")
        assert responses.to_frame().occasion.tolist() == [early, late]
        assert responses.correct.tolist() == [False, True]


def test_a_stated_order_decides_for_both_kinds_of_table(read):
    for text in ("student,turn,a|A,2,1|A,1,0", "student,turn,item,correct|A,2,a,1|A,1,a,0"):
        assert read(text, order="turn").correct.tolist() == [False, True]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14T20:05:30Z",
        "2026-03-14 21:05:30 +0100",
        "14.03.2026 20:05:30",
        "3/14/26 8:05:30 PM",
        "14/03/2026 20:05:30",
        '"March 14, 2026 3:05:30 pm EST"',
        "1773518730",
        "1773518730000",
        "20260314200530",
        "46095.837152778",
    ],
)
def test_times(read, cell):
    (time,) = read(f"student,item,correct,time|A,a,1,{cell}").time
    assert time == datetime(2026, 3, 14, 20, 5, 30, tzinfo=UTC).timestamp()


def test_dates_that_do_not_show_the_day_give_no_guessed_times(read):
    text = "student,item,correct,date|A,a,1,01/02/2026"
    assert read(text).time is None and read(text).reading.unclear_times
    months = [read(text, day_first=first).to_frame().time[0].month for first in (True, False)]
    assert months == [2, 1]


def test_questions_lie_within_items(read):
    responses = read("user_id,item_id,skill_id,correct|A,q1,add,1|A,q2,add,0")
    assert (responses.items, responses.questions) == (("add",), ("q1", "q2"))
    assert responses.on(["q2", "q1"]).pairs(0) == [("q1", True), ("q2", False)]
    assert read("student,item,topic,correct|A,q1,add,1|A,q2,add,0").items == ("q1", "q2")


def test_long_frames_and_logs_are_taken(tmp_path):
    model = kst.Model(structure := kst.Structure.from_prerequisites([("a", "b")]))
    frame = pd.DataFrame({"student": ["x", "x"], "item": ["a", "b"], "correct": [True, False]})
    assert model.posterior(frame).loc["x"].to_dict() == model.posterior({"a": 1, "b": 0})
    engine.simulate(structure, 3, tmp_path / "study.db", workers=1)
    assert len(kst.read_responses(tmp_path / "study.db")) == 3


ANSWER = st.tuples(
    st.sampled_from(["007", "7", "NA", "é"]),
    st.sampled_from(["3.10", "3.1", "time"]),
    st.sampled_from([None, "q1", "q2"]),
    st.sampled_from([0, 0.25, 1]),
    st.integers(1_700_000_000_000_000, 1_800_000_000_000_000),
)


@given(st.lists(ANSWER, min_size=1, max_size=12, unique_by=lambda answer: answer[-1]))
def test_a_long_frame_comes_back_in_order_of_time(answers):
    frame = pd.DataFrame(answers, columns=["student", "item", "question", "score", "time"])
    frame["time"] = pd.to_datetime(frame.time, unit="us", utc=True)
    found = kst.read_responses(frame).to_frame()[frame.columns].replace({np.nan: None})
    for student, own in frame.replace({np.nan: None}).groupby("student"):
        expected = own.sort_values("time").to_numpy().tolist()
        assert found[found.student == student].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("header", "ids"),
    [("student_id", "111"), ("user id", "011"), ("id", "111"), ("student", "000")],
)
def test_ids_that_look_like_marks_are_no_item(read, header, ids):
    rows = [f"{id},{attempt},1,0" for attempt, id in enumerate(ids, 1)]
    found = read("|".join([f"{header},attempt,a,b", *rows]))
    assert (found.people, found.items) == (tuple(sorted({*ids})), ("a", "b"))


def test_a_test_may_ask_about_email(read):
    assert read("name,email,browser|A,1,0|B,1,1|C,1,0").items == ("email", "browser")
