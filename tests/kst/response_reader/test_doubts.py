"""Tables that have two readings are asked about, and never misread in silence."""

import openpyxl
import pytest

import kst

MOODLE = "Surname,First name,State,Started on,Completed,Time taken,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00"
ZIPGRADE = "StudentID,Possible Points,Key Version,Stu1,PriKey1,Points1,Mark1"


def attempts(*names):
    rows = (
        f"{name},Sam,Finished,{day} May 2026 9:00 AM,{day} May 2026 9:05 AM,5 mins,1.00,1.00,0.00"
        for day, name in enumerate(names, 1)
    )
    return "|".join([MOODLE, *rows])


@pytest.mark.parametrize(
    ("table", "doubt", "option", "people", "items", "right"),
    [
        (attempts("Li", "Wu", "Oz", "Li"), "'Sam Li'", {"time": "Started on"}, 3, 2, 4),
        (
            "name,date,a|Al,2026-05-01,1|Bo,2026-05-01,0|Cy,2026-05-01,1|Al,2026-05-02,0",
            "'Al' has a second row",
            {"time": "date"},
            *(3, 1, 2),
        ),
        (
            "id,name,item,correct|1,Al,a,1|2,Bo,a,0|1,Cy,a,0|2,Di,a,1",
            "several names",
            {"student": "name"},
            *(4, 1, 2),
        ),
        ("id,bus,gender,add,sub|x,1,0,1,1|y,0,1,0,1", "'bus'", {"ignore": "bus"}, 2, 2, 3),
        ("id,add,sub,age,bus|x,1,1,9,1|y,0,1,8,0", "'bus'", {"keep": "bus"}, 2, 3, 4),
        ("id,add,sub,is_new|x,1,1,1|y,0,1,0", "'is_new'", {"ignore": "is_new"}, 2, 2, 3),
        (
            "id,bus,add,sub,total|w,1,1,1,2|x,0,0,1,1|y,1,0,0,0|z,1,1,0,1",
            "'bus'",
            {"ignore": "bus"},
            *(4, 2, 4),
        ),
        (
            "student,item,score,weight|x,a,0.5,0.5|x,b,1,1|y,a,0,0.5|y,b,0.5,1",
            "'weight'",
            {"out_of": "weight"},
            *(2, 2, 2),
        ),
        (f"{ZIPGRADE}|1,1,A,B,B,1,C|2,1,B,B,C,0,X", "versions", {"ignore": "Key Version"}, 2, 1, 1),
        (
            "ZipGrade ID,Num Correct,Key Version,Q1|1,1,A,1|2,0,B,0",
            "versions",
            {"ignore": "Key Version"},
            *(2, 1, 1),
        ),
    ],
)
def test_the_doubt_is_named_with_the_option_that_settles_it(
    read, table, doubt, option, people, items, right
):
    with pytest.raises(kst.KstError, match=doubt) as error:
        read(table)
    assert f"`{next(iter(option))}=" in str(error.value)
    found = read(table, **option)
    assert (len(found), len(found.items), found.correct.sum()) == (people, items, right)


def test_what_has_one_reading_is_read(read):
    assert len(read(attempts("Li", "Wu", "Li", "Wu"))) == 2
    points = read("student,item,score,weight|x,a,2,2|x,b,1,1|y,a,1,2|y,b,0,1")
    assert points.score.tolist() == [1, 1, 0.5, 0]
    of_students = read("student,item,score,weight|x,a,1,2.5|x,b,1,2.5|y,a,1,1.5|y,b,0,1.5")
    assert of_students.score.tolist() == [1, 1, 1, 0]
    assert len(read(f"{ZIPGRADE}|1,1,A,B,B,1,C|2,1,A,C,B,0,X")) == 2


def test_a_clock_that_starts_again_does_not_mix_occasions(read):
    found = read(
        "student,occasion,item,correct,timestamp|x,1,b,0,30|x,1,a,0,9|x,2,a,1,4|x,2,b,1,40"
    )
    assert found.pairs(0) == [("a", False), ("b", False), ("a", True), ("b", True)]
    assert found.time is None


def test_a_workbook_with_several_tables(tmp_path, cli):
    def save(name, **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(name)
        return name

    one, other = [["student", "a", "b"], ["x", 1, 0]], [["student", "a", "b"], ["y", 1, 1]]
    notes = [["Column", "Meaning"], ["a", "Adding"]]
    assert kst.read_responses(save("notes.xlsx", marks=one, notes=notes)).people == ("x",)
    save("all.xlsx", first=one, second=other, graph=[["prerequisite", "item"], ["a", "b"]])
    assert "'first', 'second'" in (message := cli.error("import", "all.xlsx", "--db", "log.db"))
    assert "--sheet" in message
    assert kst.read_responses("all.xlsx", sheet="Second").people == ("y",)
    assert kst.read_structure("all.xlsx", sheet="graph").count_states() == 3
    assert cli.json("import", "all.xlsx", "--db", "log.db", "--sheet", "second")["answers"] == 2
    with pytest.raises(kst.KstError, match="no sheet 'third'"):
        kst.read_responses("all.xlsx", sheet="third")
