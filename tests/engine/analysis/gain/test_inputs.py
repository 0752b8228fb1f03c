# ruff: noqa: E501 (the samples are as wide as the real exports)
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.analysis.gain.measure import measure_gain
from kst.answers import DONT_KNOW
from kst.errors import KstError

ALL_WRONG = "id,Q1,Q2\nann,0,0\nbo,0,0\ncy,0,0\n"

MOODLE = """\
Last name,First name,ID number,Username,Status,Started,Completed,Duration,Grade/3.00,Q. 1 /1.00,Q. 2 /2.00
A,A,,ann,Finished,2 March 2026  9:00 AM,-,-,3.00,1.00,2.00
A,A,,ann,Finished,27 February 2026  1:00 PM,-,-,2.00,1.00,1.00
B,B,7,bo,Never submitted,1 March 2026  9:00 AM,-,-,-,1.00,-
B,B,7,bo,Finished,2 March 2026  9:00 AM,-,-,2.00,-,2.00
C,C,8,cy,Finished,2 March 2026  9:00 AM,-,-,Not yet graded,1.00,Requires grading
Overall average,,,,,,,,2.33,0.75,1.67
"""
CANVAS = """\
name,id,section,section_id,submitted,attempt,11: Q1,1.0,12: Q2,2.0,13: Survey,0.0,n correct,n incorrect,score
A,ann,x,1,2026-03-02 09:00:00 UTC,2,yes,1.0,"a,b",2.0,fine,0,2,0,3.0
A,ann,x,1,2026-02-27 13:00:00 UTC,1,yes,1.0,a,1.0,fine,0,1,1,2.0
B,bo,y,2,2026-03-02 09:00:00 UTC,1,,0.0,"a,b",2.0,fine,0,1,1,2.0
C,cy,y,2,2026-03-02 09:00:00 UTC,1,yes,1.0,,,fine,0,1,0,1.0
"""
NEW_QUIZ = """\
Name,ID,Attempt,ItemID,ItemType,Q1,EarnedPoints,Status,ItemID,ItemType,Q2,EarnedPoints,Status,PointsPossible
A,ann,2,1,choice,yes,1,Graded,2,multi-answer,ab,2,Graded,3
A,ann,1,1,choice,yes,1,Graded,2,multi-answer,a,1,Graded,3
B,bo,1,1,choice,,0,Graded,2,multi-answer,ab,2,Graded,3
C,cy,1,1,choice,yes,1,Graded,,,,,,3
"""
GERMAN = """\
Nachname;Vorname;E-Mail-Adresse;Stand;Begonnen am;Beendet;Zeit;Bewertung/3,00;F 1 /1,00;F 2 /2,00
A;A;ann;Beendet;02.04.2026 09:00;-;-;3,00;1,00;2,00
A;A;ann;Beendet;01.03.2026 09:00;-;-;2,00;1,00;1,00
B;B;bo;In Bearbeitung;01.03.2026 09:00;-;-;-;1,00;-
B;B;bo;Beendet;02.03.2026 09:00;-;-;2,00;-;2,00
C;C;cy;Beendet;02.03.2026 09:00;-;-;1,00;1,00;
Gesamtdurchschnitt;;;;;;;2,33;0,75;1,67
"""
WIDE = """\
Spring class
id,Name,Attempt,q 1,Q2,Total
ann,A,2,1,1,2
ann,A,1,yes,0.5,1.5
bo,B,1,I don't know,1,1
cy,C,1,1,,1
Average,,,0.75,0.83,1.4
"""
POINTS = "student,attempt,Q1 /1,Q2 /2\nann,1,1,1\nann,2,1,2\nbo,1,0,2\ncy,1,1,\n"
LONG = "student,question,score,date\nann,Q2,1,2026-03-02\nann,Q2,0.5,2026-02-27\n" + "".join(
    f"{row},2026-03-02\n" for row in ("ann,Q1,1", "bo,Q1,0", "bo,Q2,1", "cy,Q1,1")
)


@pytest.fixture
def measure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def measured(post, pre=ALL_WRONG, **settings):
        for name, text in (("pre.csv", pre), ("post.csv", post)):
            Path(name).write_text(text, encoding="utf-8")
        return measure_gain("pre.csv", "post.csv", 4, **settings)

    return measured


def reasons(found):
    return dict(zip(found.left_out.name, found.left_out.reason, strict=True))


@pytest.mark.parametrize(
    "text",
    [MOODLE, CANVAS, NEW_QUIZ, GERMAN, WIDE, POINTS, LONG],
    ids=["moodle", "canvas", "new quiz", "german", "wide", "points", "long"],
)
def test_one_rule_for_credit_repeats_and_blanks_in_every_layout(measure, text):
    pre = ALL_WRONG
    if text is GERMAN:  # its ids are known for addresses
        pre, text = (
            t.replace("ann", "ann@").replace("bo", "bo@").replace("cy", "cy@") for t in (pre, text)
        )
    found = measure(text, pre)
    assert found.students.post.tolist() == [0.5, 0.5, 1]
    assert found.students.questions.tolist() == [2, 2, 1]
    assert found.left_out.reason.str.contains("only the first attempt").sum() == 1
    assert "student" not in set(found.left_out.kind)
    assert measure(text, pre, credit=0.5).students.post.tolist() == [1, 0.5, 1]
    assert measure(text, pre, attempt="last").students.post.tolist() == [1, 0.5, 1]


def test_a_dataframe_follows_the_same_rules():
    pre = pd.DataFrame(0, ["ann", "bo", "cy"], ["Q1", "Q2"])
    post = pd.DataFrame({"Q1": [1, 1, DONT_KNOW, True], "Q2": [0.5, 1, 1, np.nan]})
    post.index = ["ann", "ann", "bo", "cy"]
    for given in (post, post.rename_axis("who"), post.reset_index(names="student")):
        said = {"occasion": "row"} if "student" in given else {}
        assert measure_gain(pre, given, 4, **said).students.post.tolist() == [0.5, 0.5, 1]


def test_an_empty_cell_is_wrong_only_when_told_and_an_empty_row_never(measure):
    post = "id,Q1,Q2\nann,1,\nbo,1,1\ncy,,\n"
    assert measure(post).students.post.to_dict() == {"ann": 1, "bo": 1}
    assert '`empty="wrong"`' in " ".join(measure(post).notes)
    assert measure(post, empty="wrong").students.post.to_dict() == {"ann": 0.5, "bo": 1}


def test_all_that_is_left_out_is_listed_once(measure):
    pre = "id,Q1,Q2,Q3\n007,0,0,0\nbo,0,1,0\ncy,0,0,0\ndi,0,0,0\n,1,1,1\n"
    found = measure("id,Q1,Q2,Q4\n7,1,1,1\nbo,1,,1\ncy,,,\ndi,,,1\n", pre)
    assert len(found.left_out) == 8
    assert reasons(found) == {
        "007": "only on the pre-test (the other has '7'; is that the same student?)",
        "7": "only on the post-test (the other has '007'; is that the same student?)",
        "cy": "post-test: no question was answered",
        "di": "no question was answered on both tests",
        "row 6": "pre-test: it has no student id",
        "Q2": "nobody answered it on both tests",
        "Q3": "only on the pre-test",
        "Q4": "only on the post-test",
    }


def test_a_row_of_means_is_no_student_under_any_name(measure):
    text = "id,Q1,Q2\nann,1,0\nbo,1,1\ncy,0,0\nMoyenne,0.67,0.33\n"
    assert measure(text, text).overall.students == 3
    assert measure(*[text.replace("0.67", "0.5")] * 2).overall.students == 4


def test_topics_named_like_a_gradebooks_columns_are_questions(measure):
    text = "id,average,percent,name\nann,1,0,1\nbo,1,1,1\ncy,0,0,0\n"
    assert list(measure(text, text).questions.index) == ["average", "percent", "name"]


def test_remarks_and_questions_without_a_key_are_listed(measure):
    found = measure("id,Q1,Q2,Seen by\nann,1,0,the head\nbo,1,1,\n")
    assert reasons(found)["Seen by"] == "post-test: it is not a question"
    found = measure("id,Q1,Q2\nann,A,B\nbo,B,B\n", post_key={"Q1": "A"})
    assert reasons(found)["Q2"] == "post-test: the key lacks it"


def test_a_long_table_needs_an_order_only_for_repeats(measure):
    long = "student,item,correct,date\nann,Q1,1,1/2/26\nbo,Q1,0,1/2/26\nTotal,,1,\n"
    assert measure(long).students.post.to_dict() == {"ann": 1, "bo": 0}


def test_letters(measure):
    letters = "id,Q1,Q2\nann,b,TRUE\nbo,(B),F\ncy,AB,\n"
    expected = {"ann": 1, "bo": 0.5, "cy": 0}
    Path("across.csv").write_text("Q1,Q2\nB,T\n")
    Path("down.csv").write_text("Question;Correct answer\n1;B\n2;T\n")
    for key in ({"Q1": "B", "Q2": "T"}, "across.csv", "down.csv"):
        assert measure(letters, post_key=key).students.post.to_dict() == expected
    assert measure(letters + "KEY,B,T\n").students.post.to_dict() == expected
    long = "student,question,answer\nann,Q1,B\nbo,Q1,C\n"
    assert measure(long, post_key="down.csv").students.post.to_dict() == {"ann": 1, "bo": 0}


def test_questions_by_map_or_position(measure):
    post = "id,y,x\nann,1,0\nbo,1,0\n"
    Path("map.csv").write_text("post,pre\nx,Q1\ny,Q2\n")
    assert measure(post, question_map="map.csv").questions.post.tolist() == [0, 1]
    assert measure(post, by_position=True).questions.post.tolist() == [1, 0]


def test_groups_from_a_column_or_a_file(measure):
    assert measure(CANVAS, group_column="Section").groups.students.to_dict() == {"x": 1, "y": 2}
    Path("groups.csv").write_text("teacher,id\nx,ann\nx,bo\n")
    found = measure(CANVAS, groups="groups.csv")
    assert (found.overall.students, found.groups.students.to_dict()) == (3, {"x": 2})
    assert "no group" in reasons(found)["cy"]


def test_unknown_full_marks_are_not_guessed(measure):
    found = measure(NEW_QUIZ.replace(",3\n", ",4\n"))
    assert "full marks" in reasons(found)["Q2"]


@pytest.mark.parametrize(
    ("post", "settings", "message"),
    [
        ("id,Q1,Q2\nann,A,B\n", {}, "post.csv: Row 2, column 'Q1': 'A' .*`key=`"),
        ("id,Q1,Q2\nann,5,3\n", {}, "'Q1 /5'"),
        ("Q1,Q2\n1,0\n0,1\n", {}, "No column of student ids"),
        ("id,Q1,Q2\n", {}, "no rows"),
        ("id,Q1,Q2\nzed,1,1\n", {}, "No student took both"),
        ("id,x,y\nann,1,1\n", {}, "`by_position=True`"),
        ("id,x\nann,1\n", {"by_position": True}, "2 questions and the post-test 1"),
        ("id,Q1,Q1\nann,1,1\n", {}, "more than once"),
        (ALL_WRONG, {"key": {"Q1": "A", "Q2": "B"}}, "already marked"),
        (ALL_WRONG.replace("o,0", "o,1"), {"key": {"Q1": 1, "Q2": 3}}, "already marked"),
        (ALL_WRONG, {"key": {"x": "A"}}, "key lacks 'Q1'"),
        (ALL_WRONG, {"question_map": {"Q1": "Q3"}}, "post-test lacks"),
        (ALL_WRONG, {"question_map": {"Q1": "Q2", "Q2": "Q2"}}, "the same one"),
        ("id,date,Q1\nann,01/02/2026,1\nann,02/01/2026,0\n", {}, "which number is the day"),
        (MOODLE.replace("Requires grading", "?"), {}, "is not a mark"),
    ],
)
def test_what_is_ambiguous_gets_a_message(measure, post, settings, message):
    with pytest.raises(KstError, match=message):
        measure(post, **settings)
