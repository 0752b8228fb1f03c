"""What only looks like a logged student or answer is asked about."""

import pandas as pd
import pytest

import engine
import kst
from engine.log.importing import import_responses


@pytest.fixture
def add(tmp_path):
    def add(header, rows, **options):
        frame = pd.DataFrame([row.split(",") for row in rows.split("|")], columns=header.split(","))
        return import_responses(frame, tmp_path / "log.db", workers=1, **options).answers

    add.logged = lambda: engine.read_log(tmp_path / "log.db")
    return add


SEATS, DATED = "id,name,a,b", "student,item,correct,date"
CLOCKED = "student,item,correct,timestamp"


def test_two_classes_with_the_same_numbers_are_not_merged(add):
    add(SEATS, "1,Ann Li,1,0|2,Bo Wu,1,1")
    other = "1,Cy Ng,0,1|2,Di Oz,0,0"
    with pytest.raises(kst.KstError, match="'1' is 'Ann Li' in the log and 'Cy Ng' here"):
        add(SEATS, other)
    assert add(SEATS, other, cohort="4b") == 4
    assert sorted(own.name for own in add.logged().students) == [
        "Ann Li",
        "Bo Wu",
        "Cy Ng",
        "Di Oz",
    ]


def test_a_name_may_be_respelled_and_changed_if_the_user_says_so(add):
    add(SEATS, "1,Ann Li,1,0|2,Bo Wu,1,1")
    assert add(SEATS, "1,LI Ann Mei,0,1|2,Boh Wu,0,0", occasion_name="2") == 4
    assert add(SEATS, "1,Ann Smithson,1,1", occasion_name="3", renamed=True) == 2
    assert add(SEATS, "1,Ann Smithson,1,1", occasion_name="4") == 2
    assert {own[:2] for own in add.logged().students} == {("1", "Ann Smithson"), ("2", "Boh Wu")}


@pytest.mark.parametrize(
    ("way", "added"),
    [({"overlap": "same"}, 0), ({"overlap": "new"}, 1), ({"occasion_name": "2"}, 1)],
)
def test_a_second_file_of_one_date_that_agrees_with_the_first(add, way, added):
    add(DATED, "A,a,1,2026-03-01|A,b,0,2026-03-01")
    with pytest.raises(kst.KstError, match='overlap="same"'):
        add(DATED, "A,a,1,2026-03-01")
    assert [add(DATED, "A,a,1,2026-03-01", **way) for _ in range(2)] == [added, 0]


def test_files_of_several_dates_are_asked_about_only_where_they_split_a_day(add):
    add(DATED, first := "A,a,0,2026-03-01|A,a,1,2026-03-02|A,b,1,2026-03-02")
    assert add(DATED, f"{first}|A,d,1,2026-03-02") == 1
    later = "A,a,1,2026-03-02|A,c,1,2026-03-02|A,c,1,2026-03-03"
    with pytest.raises(kst.KstError, match='overlap="new"'):
        add(DATED, later)
    assert [add(DATED, later, overlap="new"), add(DATED, later)] == [3, 0]


@pytest.mark.parametrize("way", [{"overlap": "new"}, {"occasion_name": "june"}])
def test_a_clock_that_starts_again_in_each_file(add, way):
    add(CLOCKED, "A,a,0,5|A,b,1,20")
    second = "A,c,1,2|A,a,1,12|A,b,1,20"
    with pytest.raises(kst.KstError, match="clock"):
        add(CLOCKED, second)
    with pytest.warns(kst.KstWarning, match="only their order"):
        assert [add(CLOCKED, second, **way) for _ in range(2)] == [3, 0]
    assert add.logged().to_frame()["item"].tolist() == [*"abcab"]


def test_files_on_one_small_clock(add):
    add(CLOCKED, first := "A,a,0,5|A,b,1,20")
    assert [add(CLOCKED, first), add(CLOCKED, "A,a,1,30")] == [0, 1]
    assert add(CLOCKED, "A,a,1,30|A,c,1,40", overlap="same") == 1


@pytest.mark.parametrize(
    "table",
    [
        "class,student_id,name,a,b\n5A,7,Ada,1,0\n5B,7,Cy,0,0\n",
        "class,name,a,b\n5A,Ada,1,0\n5B,Ada,0,0\n",
    ],
)
def test_students_of_two_classes_are_not_merged_under_one_class_name(table, tmp_path):
    (file := tmp_path / "school.csv").write_text(table)
    with pytest.raises(kst.KstError, match="would become one in 'North'"):
        engine.import_responses(file, tmp_path / "district.db", cohort="North")


def test_a_class_of_the_log_is_meant_whatever_its_capitals_and_spaces(add):
    add("student,a,b", "ann,1,0", cohort="5B Room 12", occasion_name="pre")
    assert add("student,a,b", "ann,1,0", cohort="5b room12", occasion_name="pre") == 0
    add("class,student,a,b", "5b  room 12,ann,1,1", occasion_name="post")
    assert [(own.id, own.cohort) for own in {*add.logged().students}] == [("ann", "5B Room 12")]


def test_two_classes_that_a_file_tells_apart_stay_apart(add):
    add("student,a,b", "ann,1,0", cohort="5B", occasion_name="pre")
    add("class,student,a,b", "5b,ann,0,0|5B,ann,1,1", occasion_name="post")
    assert sorted(own.cohort for own in {*add.logged().students}) == ["5B", "5b"]
