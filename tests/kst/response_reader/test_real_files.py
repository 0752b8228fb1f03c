"""Gradebooks, logs and spreadsheets as people really have them."""

import io
import warnings

import numpy as np
import openpyxl
import pytest

import kst
from engine.analysis.gain.measure import measure_gain
from kst.formats.response_output import write_responses

RIGHT, WRONG = True, False
CLASS = {"Ann Li": [("a", RIGHT), ("b", WRONG)], "Bo Wu": [("a", RIGHT), ("b", RIGHT)]}
ROWS = "Ann Li,1,0\nBo Wu,1,1\n"


@pytest.fixture
def read(tmp_path):
    """Each person's answers, and the notes given on the way."""

    def read(content, name="answers.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as notes:
            found = kst.read_responses(tmp_path / name, **options)
        answers = {person: found.pairs(n) for n, person in enumerate(found.people)}
        return answers, " ".join(str(note.message) for note in notes)

    return read


@pytest.mark.parametrize("name", ["Дану Лизона", "½ ± ¾", "李", "Ã"])
def test_utf_8_is_never_taken_for_windows_1252(read, name):
    assert list(read(f"student,a\n{name},1\ndivisión,0\n")[0]) == [name, "división"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1252", name) for name in ["Zoë", "Ñuño", "O\u2019Neil", "Œuf", "Šárka"]),
        *(("cp1250", name) for name in ["Dvořák", "Małgorzata", "Győző", "Kovačić"]),
        ("cp1251", "Иван Петров"),
    ],
)
def test_windows_code_pages_are_read_and_named(read, encoding, name):
    answers, notes = read(f"student,a\n{name},1\n".encode(encoding))
    assert list(answers) == [name] and name.split()[0] in notes and "`encoding=`" in notes


def test_a_stated_encoding_stands(read):
    content = "student,a\nMañana,1\n".encode("cp1252")
    assert read(content, encoding="cp1250") == ({"Mańana": [("a", RIGHT)]}, "")
    for encoding in ("utf-8", "no such"):
        with pytest.raises(kst.KstError, match="another `encoding=`"):
            read(content, encoding=encoding)


def test_a_no_break_space_is_a_space(read):
    assert read("student,a\xa0b\nAnn\xa0Li\xa0,1\n")[0] == {"Ann Li": [("a b", RIGHT)]}


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("sep=;\nstudent;a;b\nAnn Li;WAHR;FALSCH\nBo Wu;✓;1,0\n", ""),
        ("sep=|\r\nstudent|a|b\r\nAnn Li|1|0\r\nBo Wu|1|1\r\n", ""),
        ('student,a\u200b,"b" \n"Ann Li" , "1" ,0\nBo Wu,1,1\n', ""),
        ("```csv\nstudent,a,b\n" + ROWS + "```\n", ""),
        ("Class:,7b,Autumn\nstudent,a,b\n" + ROWS, ""),
        ("First name,Surname,a,b\nAnn,Li,1,0\nBo,Wu,1,1\n", ""),
        ("student,a,b\nAnn Li,1,0\n\ufeffstudent,a,b\nBo Wu,1,1\n", "repeat the header"),
        (
            "Nr,Name,Class,a,b,Total,%,Remarks\n1,Ann Li,7b,1,0,1,50,late\n2,Bo Wu,7b,1,1,2,100,\n",
            "'Nr', 'Total', '%', 'Remarks'",
        ),
        ("student,a,b,Seen by\nAnn Li,1,0,the head\nBo Wu,1,1,\n", "'Seen by'"),
        ("track,name,a,b\nfast,Ann Li,1,0\naverage,Bo Wu,1,1\n", "'track'"),
        ("student,a,b\n" + ROWS + "Total,1,1\nAverage,1,0.5\n", "row 4, 5"),
        ("student,a,b\n" + ROWS + "Moyenne,1,0.5\n", "row 4"),
        ("student,a,b\n" + ROWS + "Summe,2,1\n", "row 4"),
        ("student,a,b\n" + ROWS + ",100%,50%\n", "row 4"),
        (
            "name,subject,item,correct\nAnn Li,math,a,1\nAnn Li,math,b,0\n"
            "name,subject,item,correct\nBo Wu,math,a,1\nBo Wu,math,b,1\nTotal,,,3\n",
            "row 7",
        ),
    ],
)
def test_a_gradebook_gives_the_clean_files_answers(read, text, noted):
    answers, notes = read(text)
    assert answers == CLASS
    assert noted in notes and bool(notes) == bool(noted)


def test_topics_named_like_known_columns_are_items(read):
    answers, notes = read("student,topic,result,time,class\nx,1,0,1,0\ny,0,1,1,\nz,1,1,0,1\n")
    assert answers["y"] == [("topic", WRONG), ("result", RIGHT), ("time", RIGHT)] and not notes


@pytest.mark.parametrize(
    "items", [["+", "-", "%"], ["student", "name", "id"], ["topic", "score", "total"]]
)
@pytest.mark.parametrize("people", [["1", "2", "3"], ["NA", "007", "user"]])
def test_written_responses_read_back_whatever_the_items_are_called(tmp_path, items, people):
    codes = np.array([[1, 0, -1], [0, -1, 1], [-1, 1, 0]], np.int8)
    write_responses(written := kst.Responses.from_codes(people, items, codes), tmp_path / "a.csv")
    assert kst.read_responses(tmp_path / "a.csv").wide().equals(written.wide())


def test_a_last_student_called_sum(read):
    assert list(read("student,a,b\n" + ROWS + "Sum,0,1\n")[0]) == [*CLASS, "Sum"]


def test_a_title_above_a_sparse_table(read):
    answers, _ = read("Autumn\nid,a,b,c\nu,1,,\nv,,1,\nw,,,0\nx,,,1\ny,1,,\nz,,1,\n")
    assert answers["w"] == [("c", WRONG)]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("date", ["01/02/2026 09:00", "31/01/2026 14:05", "03/01/2026 14:05"]),
        ("date", ["2/1/26 9:00 AM", "1/31/26 2:05 PM", "1/31/26 11:05 AM"]),
        ("date", ["01.02.2026", "31.01.2026", "03.01.2026"]),
        ("date", ["03/04/2026", "02/03/2026", "01/02/2026"]),  # one order, either way
        ("timestamp", ["1 Feb 2026 09:00", "31-Jan-26", "2026-01-03"]),
        ("date,time", ["2026-02-01,08:00", "2026-01-31,14:05", "2026-01-31,9:05"]),
        ("trial,timestamp", ["1,2026-02-01", "2,2026-01-31", "1,2026-01-31"]),
        ("assessment,timestamp", ["2,2026-02-01", "1,2026-01-31", "1,2026-01-30"]),
        ("time", ["1767225900", "1767225700", "1767225600"]),
        ("time", ["46054.375", "46053.587", "46025.5"]),
        ("time", ["3", "2", "1"]),
    ],
)
def test_a_log_with_the_newest_answer_first(read, header, times):
    rows = "".join(f"x,{item},1,{time}\n" for item, time in zip("cba", times, strict=True))
    answers, _ = read(f"student,item,correct,{header}\n{rows}")
    assert [item for item, _ in answers["x"]] == ["a", "b", "c"]


def test_attempts_order_only_the_repeats(read):
    answers, _ = read("student,item,correct,attempt\nx,b,1,2\nx,a,1,1\nx,b,0,1\n")
    assert answers["x"] == [("b", WRONG), ("a", RIGHT), ("b", RIGHT)]


def test_other_students_dates_show_which_number_is_the_day(tmp_path):
    (pre := tmp_path / "pre.csv").write_text("id,Q1\nann,0\nbo,0\n")
    (post := tmp_path / "post.csv").write_text(
        "id,date,Q1\nann,01/02/2026,1\nann,02/01/2026,0\nbo,31/01/2026,1\n"
    )
    assert measure_gain(pre, post, 4).students.post.to_dict() == {"ann": 0, "bo": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "student,item,correct,date\nx,a,1,01/02/2026\nx,b,1,02/01/2026\n",
            "which number is the day",
        ),
        ("student,item,correct,time\nx,a,1,31.5\nx,b,1,3.2\n", "how long it took"),
        ("student,item,correct,time\nx,a,1,0:31\nx,b,1,0:03\n", "how long it took"),
        ("id,name,item,correct\n1,x,a,1\n2,x,b,0\n", "holds the students"),
        ("id,subject,item,correct\n1,x,a,1\n1,x,b,1\n2,x,a,0\n3,y,a,1\n", "holds the students"),
        ("student,item,correct\n1.23457E+11,a,1\n1.23457E+11,b,0\n", "spreadsheet has rounded"),
        ('"student,""a"",""b"""\n"""x"",1,0"\n', "only one column"),
        ("student,a,b\n" + ROWS + "Cy,1,9\n", "Row 4.*'9' is not a mark"),
        ("id,a,b,c\nx,yes,1,1\ny,yess,0,0\n", "'yess' is not a mark"),
        ("id,percent\n" + "".join(f"s{n},{1 + (n == 3)}\n" for n in range(10)), "Row 5.*'2'"),
        ("id,a\nx,1\nLi, Bo, Jr,1,0\n", "Row 3, column 3.*no header"),
    ],
)
def test_what_is_ambiguous_is_named(read, text, message):
    with pytest.raises(kst.KstError, match=message):
        read(text)


def test_a_spreadsheet_goes_by_its_content_and_its_first_visible_sheet(read):
    book = openpyxl.Workbook()
    book.active.append(["lists"])
    sheet = book.create_sheet()
    book.active, book.worksheets[0].sheet_state = 1, "hidden"
    for row in [[], [None, "student", "a", "b"], [None, "Ann Li", 1, 0], [None, "Bo Wu", 1, 1]]:
        sheet.append(row)
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue(), "misnamed.csv") == (CLASS, "")
    assert read("student,a,b\n" + ROWS, "download.xls") == (CLASS, "")
    sheet["D4"] = "#DIV/0!"
    book.save(saved := io.BytesIO())
    with pytest.raises(kst.KstError, match="Row 4, column 'b': '#DIV/0!'"):
        read(saved.getvalue(), "marks.xlsx")


def test_items_that_differ_from_the_structures_in_case(tmp_path):
    def on(header, items):
        (tmp_path / "answers.csv").write_text(f"student,{header}\nx,1,0\n")
        return kst.read_responses(tmp_path / "answers.csv").on(items).pairs(0)

    with pytest.warns(kst.KstWarning, match="'ADD' is 'add'"):
        assert on("ADD,Q 2", ["q2", "add"]) == [("add", RIGHT), ("q2", WRONG)]
    for header, items in [("A,a", ["a", "b"]), ("ab,c", ["Ab", "aB", "c"]), ("a,new", ["a", "b"])]:
        with pytest.raises(kst.KstError, match="the structure lacks"):
            on(header, items)
    with pytest.raises(kst.KstError, match=r"turned '3\.10' into '3\.1'"):
        on("3.1,a", ["3.10", "a"])


def test_remarks_beside_a_table_of_states(tmp_path):
    (path := tmp_path / "states.csv").write_text("a,b,Remarks\n0,0,\n1,0,checked\n1,1,\n")
    with pytest.warns(kst.KstWarning, match="'Remarks'"):
        assert kst.read_structure(path) == kst.Structure.from_prerequisites([("a", "b")])
