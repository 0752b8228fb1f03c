import numpy as np
import pandas as pd
import pytest

import kst
from kst.response_reader.reader import as_responses


@pytest.mark.parametrize(
    ("text", "people", "items"),
    [
        ("id,a\n1,0\n2,1\n3,1\n", "123", ["a"]),
        ("id,a\n0,0\n1,1\n", "01", ["a"]),
        (",a\n0,0\n1,1\n", "01", ["a"]),
        ("Schüler,a\nx,0\nz,1\n", "xz", ["a"]),
        ("nr,a\n1,0\n2,1\n3,1\n4,0\n5,1\n", "12345", ["a"]),
        ("a,Student ID\n0,x\n1,y\n", "xy", ["a"]),
        ("name,a\n1,0\n1,1\n0,1\n", "123", ["name", "a"]),
        ("b,a\n1,0\n0,1\n", "12", ["b", "a"]),
        ("item,score\n1,0\n1,1\n0,1\n", "123", ["item", "score"]),
    ],
)
def test_ids_and_items_are_told_apart(read, text, people, items):
    responses = read(text)
    assert (responses.people, responses.items) == (tuple(people), tuple(items))


def test_nothing_unknown_is_right_and_not_asked_is_not_wrong(read):
    responses = read('a,b,c,d,e,f,g\n,NaN,"0",wrong,NA,I don\'t know,9\n', dont_know=9)
    assert responses.pairs(0) == [
        ("c", False),
        ("d", False),
        ("f", kst.DONT_KNOW),
        ("g", kst.DONT_KNOW),
    ]


def test_a_long_table_is_put_in_order_and_keeps_repeats(read):
    text = "who,what,ok,time\nx,a,1,2026-02-01 09:00\ny,b,0,2026-01-05\nx,a,0,2026-01-31 10:00\n"
    responses = read(text, student="who", item="what", correct="ok")
    assert responses.ordered and responses.pairs(0) == [("a", False), ("a", True)]
    np.testing.assert_equal(responses.wide().to_numpy(), [[0, np.nan], [np.nan, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,0\n1,1.5\n", r"answers.csv: Row 3, column 'b': '1.5'.*`out_of=`"),
        ("a,b\n1,0\n2,1\n", r"Row 3, column 'a': '2'.*`missing=`.*`dont_know=`"),
        ("a,b\n1,maybe\n", "'maybe' is not a mark"),
        ("id,a\nx,1\ny,1\nx,0\n", "Row 4.*'x' has a second row"),
        ("id,item,correct\nx,a,1\n,b,0\n", "Row 3.*empty"),
        ("id,a,a\nx,1,0\n", "more than once: 'a'"),
        ("1,0,1\n0,1,1\n", "must name the items"),
        ("who,item,correct\nx,a,1\n", "'who', 'item', 'correct'.*`student=`"),
        ("student,item,correct,date\nx,a,1,Monday\n", "neither a number nor a date"),
        ("id,a\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_is_unclear_is_named(read, text, message):
    with pytest.raises(kst.KstError, match=message):
        read(text)


def test_what_is_left_out_is_said(read):
    with pytest.warns(kst.KstWarning, match=r"Left out: 1 column \('age'"):
        assert read("id,age,a\n7,9,1\n8,9,0\n").items == ("a",)
    with pytest.warns(kst.KstWarning, match="Left out: 1 row"):
        assert len(read("student,item,correct\nx,a,1\nx,b,\n").answer) == 1


def test_data_frames_of_any_type():
    columns = {"a": [True, False], "b": pd.array([pd.NA, 1], "Int64"), "c": [0.0, None]}
    responses = as_responses(pd.DataFrame(columns))
    assert responses.pairs(0) == [("a", True), ("c", False)]
    assert responses.pairs(1) == [("a", False), ("b", True)]
    assert as_responses(pd.DataFrame({"id": [7, 8], "a": [1, 0]})).people == ("7", "8")


def test_batches_hold_each_person_once(read):
    responses = read("id,a,b\nu,1,0\nv,,\nw,,1\nx,0,0\ny,1,\n")
    batches = list(responses.batches(2))
    assert [own for own, _ in batches] == [slice(0, 2), slice(2, 5), slice(5, 6)]
    assert pd.concat([some.wide() for _, some in batches]).equals(responses.wide())


def test_options_may_be_given_as_series():
    chosen, key = (
        pd.DataFrame({"Q1": ["A", "B"], "Q2": ["C", "C"]}),
        pd.Series({"Q1": "A", "Q2": "C"}),
    )
    responses = kst.read_responses(chosen, key=key)
    assert responses.wide().to_numpy().tolist() == [[1, 1], [0, 1]]
    with pytest.raises(kst.KstError, match="`key=` is for a table"):
        kst.read_responses(responses, key=key)
