# ruff: noqa: E501 (the samples are as wide as the real exports)
"""Platforms' exports, in model-written samples that follow the vendors' source or real files."""

import csv
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import kst

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

FOLDER = Path(__file__).parent / "cases"
with (FOLDER / "answers.csv").open() as file:
    CASES = list(csv.DictReader(file))
READ = [case for case in CASES if case["must"] != "ask"]


def by_name(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["file"])


def rows(responses, *columns):
    return list(responses.to_frame()[list(columns)].itertuples(index=False, name=None))


def moment(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@by_name(READ)
def test_the_counts_of_each_case(case):
    responses = kst.read_responses(FOLDER / "answers" / case["file"])
    first = responses.first_attempts()
    found = {
        "students": len(responses),
        "answers": len(responses.answer),
        "first_answers": len(first.answer),
        "first_right": first.correct.sum(),
    }
    assert {name: found[name] for name in found if case[name]} == {
        name: int(case[name]) for name in found if case[name]
    }


@by_name(READ)
def test_each_case_reads_the_same_as_a_frame_and_from_its_long_frame(case):
    path = FOLDER / "answers" / case["file"]
    expected = kst.read_responses(path).to_frame()
    pd.testing.assert_frame_equal(kst.read_responses(expected).to_frame(), expected)
    if case["file"] != "canvas.csv":  # pandas renames its repeated headers
        frame = pd.read_csv(path, sep="\t" if path.suffix == ".txt" else ",")
        pd.testing.assert_frame_equal(kst.read_responses(frame).to_frame(), expected)


@by_name(READ)
def test_each_case_through_fit_and_gain(cli, case):
    path = FOLDER / "answers" / case["file"]
    items = kst.read_responses(path).items
    kst.write_structure(kst.Structure.from_prerequisites([], items), "course.toml")
    assert "Read " in cli("fit", "course.toml", path, "--kind", "blim", "--workers", 1).stderr
    overall = cli.json("gain", path, path, "--options", 4, "--workers", 1)["overall"]
    assert overall["students"] == int(case["students"])
    if case["first_right"]:
        assert overall["pre"] == pytest.approx(
            int(case["first_right"]) / int(case["first_answers"])
        )


@pytest.mark.parametrize("name", ["blackboard", "canvas", "d2l", "gradescope", "zipgrade"])
def test_a_row_of_totals_under_an_export_is_no_student(read, name):
    text = (FOLDER / f"answers/{name}.csv").read_text()
    last = text.splitlines()[-1].split(",")
    assert len(read(text + ",".join(["Total", "621", *last[2:]])).answer) == 18


def test_the_cases_that_must_be_asked_about(cli):
    claims, coded = (FOLDER / "answers" / case["file"] for case in CASES if case["must"] == "ask")
    assert "--key" in cli.error("import", claims, "--db", "a.db")
    key = {"Claim 1": True, "Claim 2": False, "Claim 3": False}
    assert kst.read_responses(claims, key=key).wide().sum(axis=1).tolist() == [1, 2, 1, 3, 1, 1]
    assert "--missing" in cli.error("gain", coded, coded, "--options", 4)
    responses = kst.read_responses(coded, missing=9)
    assert (len(responses.answer), responses.correct.sum()) == (16, 9)


def test_two_waves_of_one_file_are_two_tests(cli):
    overall = cli.json("gain", FOLDER / "answers/irw_wave.csv", "--options", 4)["overall"]
    assert (overall["pre"], overall["post"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("question", "late", "early", "unmarked"),
    [
        ("F 1", "2. März 2026  08:15", "27. Februar 2026  13:05", "Bewertung notwendig"),
        (
            "P. 1",
            "2 de marzo de 2026  08:15",
            "27 de febrero de 2026  13:05",
            "Requiere calificación",
        ),
        ("Q. 1", "2 mars 2026  08:15", "27 février 2026  13:05", "Nécessite évaluation"),
        ("Пит.1", "2 березня 2026  08:15", "27 лютого 2026  13:05", "Потребує оцінювання"),
        ("Q:1", "2026年03月02日 08:15", "2026年02月27日 13:05", "需要评分"),
    ],
)
def test_moodle_in_any_language(read, question, late, early, unmarked):
    responses = read(
        f"Aa;Bb;Cc;Dd;Ee;Ff;Gg;Hh/2,00;Part/1,00;{question} /2,00\n"
        f"L;A;a@x.org;Zz;{late};{late};5 min;2,00;1,00;2,00\n"
        f"L;A;a@x.org;Zz;{early};{early};5 min;0,50;0,00;0,50\n"
        f"L;A;b@x.org;Yy;{late};-;-;-;-;2,00\n"
        f"L;C;c@x.org;Zz;{late};{late};5 min;{unmarked};-;{unmarked}\n"
        "Xx;;;;;;;1,25;0,50;1,25\n"
    )
    assert rows(responses, "student", "name", "item", "score") == [
        ("a@x.org", "A L", "Q1", 0.25),
        ("a@x.org", "A L", "Q1", 1),
    ]
    assert responses.time.tolist() == [moment(2026, 2, 27, 13, 5), moment(2026, 3, 2, 8, 15)]
    assert (responses.reading.rows, responses.reading.rows_left_out) == (5, 3)


def test_moodle_finds_ids_under_any_header_and_takes_no_responses_for_marks(read):
    rest = "Beendet,14. März 2026  08:15,-,5,1.00"
    text = f"Aa,Bb,Abteilung,Nummer,Status,Cc,Dd,Ee,Ff/1.00,F 1 /1.00\nL,A,x,101,{rest},1\nL,A,x,102,{rest},0\nM,B,x,103,{rest},0\n"
    assert read(text).people == ("101", "102", "103")
    with pytest.raises(kst.KstError, match="`key=`"):
        read(text.replace("F 1 /1.00", "Response 1"))


@pytest.mark.parametrize("hours", [("10", "09"), ("09", "09")])
def test_canvas_in_spanish_with_the_last_attempt_first(read, hours):
    responses = read(
        "nombre,identificación,sección,id de sección,entregado,intento,7: ¿Dos?,2.0,8: ¿Dos?,1.0,n correctas,n incorrectas,puntaje\n"
        f"Ana,31,A,5,2026-03-14 {hours[0]}:00:00 UTC,2,sí,2.0,,,1,0,2\n"
        f"Ana,31,A,5,2026-03-14 {hours[1]}:00:00 UTC,1,no,1.0,,0.0,0,2,1\n"
    )
    assert rows(responses, "student", "item", "occasion", "score", "blank") == [
        ("31", "¿Dos?", "1", 0.5, False),
        ("31", "¿Dos? (2)", "1", 0, True),
        ("31", "¿Dos?", "2", 1, False),
    ]


def test_blackboard_goes_by_the_text_and_takes_manual_scores(read):
    header = "Question ID {0},Question {0},Answer {0},Possible Points {0},Auto Score {0},Manual Score {0}"
    responses = read(
        f"Username,Last Name,First Name,{header.format(1)},{header.format(2)}\n"
        "u1,L,A,Question ID 1,Sum,4,4,4,,Question ID 2,Essay,words,5,,2\n"
        "u2,L,A,Question ID 1,Essay,words,5,1,0,Question ID 2,Sum,<Unanswered>,4,0,\n"
    )
    assert rows(responses, "student", "item", "score", "blank") == [
        ("u1", "Sum", 1, False),
        ("u1", "Essay", 0.4, False),
        ("u2", "Essay", 0, False),
        ("u2", "Sum", 0, True),
    ]


def test_brightspace_with_shuffled_questions_and_twin_texts(read):
    responses = read(
        "Org Defined ID,Username,Attempt #,Attempt Start,Q #,Q Type,Q Text,Answer,Answer Match,Score,Out Of\n"
        ",u1,2,2/3/2023 9:11,1,MC,Year?,1865,Checked,4,4\n"
        ",u1,1,3/2/2023 9:11,1,MAT,Pair,a,1,1,4\n"
        ",u1,1,3/2/2023 9:11,1,MAT,Pair,b,2,1,4\n"
        ",u1,1,3/2/2023 9:11,2,MC,Year?,1865,UnChecked,0,4\n"
        "7,u2,1,3/2/2023 9:11,1,SA,Solve,x,2,1,1\n"
        "7,u2,1,3/2/2023 9:11,2,SA,Solve,x,3,0,1\n"
    )
    assert rows(responses, "student", "item", "score") == [
        ("u1", "Pair", 0.25),
        ("u1", "Year?", 0),
        ("u1", "Year?", 1),
        ("7", "Solve / 1", 1),
        ("7", "Solve / 2", 0),
    ]
    assert responses.time is None and "`day_first=True`" in str(responses.reading)


def test_forms_in_german_with_a_question_for_the_name(read):
    responses = read(
        "Zeitstempel,Gesamtpunktzahl,Name,Name [Punktzahl],Name [Feedback],Wahr?,Wahr? [Punktzahl],Wahr? [Feedback]\n"
        "2026/03/14 9:00:00 PM GMT+1,0.00 / 2,Ann,-- / 0,,True,0.00 / 2,\n"
        "2026/03/14 9:05:30 PM GMT+1,2.00 / 2,Bo,-- / 0,,False,2.00 / 2,\n"
        "2026/03/14 9:06:00 PM GMT+1,0.00 / 2,Cy,-- / 0,,False,-- / 2,\n"
    )
    assert rows(responses, "student", "item", "score") == [("Ann", "Wahr?", 0), ("Bo", "Wahr?", 1)]
    assert responses.time[1] == moment(2026, 3, 14, 20, 5, 30)


def test_gradescope_with_a_short_row_for_a_missing_student(read):
    responses = read(
        "First Name,Last Name,SID,Email,Total Score,Status,1.1 (3.0 pts),4: Bonus (alone) (5.0 pts)\n"
        "A,L,,a@x.org,9.0,Ungraded,3.0,6.0\nB,L,12,b@x.org,,Missing\n"
    )
    assert rows(responses, "student", "item", "score") == [
        ("a@x.org", "1.1", 1),
        ("a@x.org", "4: Bonus (alone)", 1),
    ]


def test_qualtrics_has_choices_previews_and_unfinished_answers(read):
    text = (
        "StartDate,Status,Finished,ResponseId,RecipientEmail,Q1,Q2_Page Submit,Q3_TEXT,SC0\n"
        "Start Date,Response Type,Finished,Response ID,Recipient Email,Pick,Timing,Why,Score\n"
        + ",".join(["\"{'ImportId': 'x'}\""] * 9)
        + "\n2026-03-14 09:00:00,0,1,R_1,a@x.org,2,3.5,so,1\n"
        "2026-03-14 09:01:00,0,1,R_2,,1,1,,0\n2026-03-14 09:01:00,1,1,R_3,,2,1,,1\n"
        "2026-03-14 09:02:00,0,0,R_4,,2,1,,1\n"
    )
    with pytest.raises(kst.KstError, match="`key=`"):
        read(text)
    assert rows(read(text, key={"Q1": 2}), "student", "score") == [("a@x.org", 1), ("R_2", 0)]


def test_datashop_with_several_skills_and_models(read):
    text = (
        "Anon Student Id\tTime\tProblem Name\tStep Name\tOutcome\tKC (A)\tKC (A)\tKC (B)\tKC (Unique-step)\n"
        "s\t2026-03-14 10:00:00\tp\t1\tHINT\ty\tx\tz\tKC1\n"
        "s\t2026-03-14 10:01:00\tp\t2\tCORRECT\tx\ty\tz\tKC2\n"
        "s\t2026-03-14 10:02:00\tp\t\t\tx\t\tz\t\n"
    )
    with pytest.raises(kst.KstError, match=r"'KC \(A\)', 'KC \(B\)' holds the items"):
        read(text)
    assert rows(read(text, item="KC (A)"), "item", "question", "correct") == [
        ("x~~y", "p / 1", 0),
        ("x~~y", "p / 2", 1),
    ]


def test_assistments_of_other_years(read):
    later = "user_id,log_id,sequence_id,correct\n5,21,70,1\n5,20,70,0.25\n"
    assert rows(read(later), "item", "score") == [("70", 0.25), ("70", 1)]
    unnamed = "order_id,user_id,problem_id,original,correct,skill_id,skill_name\n1,5,8,1,1,3,\n2,5,9,1,0,NA,NA\n3,5,7,1,0,4,Area\n"
    assert rows(read(unnamed), "item", "question") == [("3", "8"), ("Area", "7")]
