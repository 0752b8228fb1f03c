import io
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
import kst
from engine.analysis.validity.study import analyze
from engine.log.exporting import export_table
from engine.log.importing import import_responses
from engine.log.replay import replay
from engine.log.store import Log

WIDE = "student,a,b,c\n007,1,0,\nNA,1,1,1\n=1+1,0,,0\n"


def imported(cli, text, *options, name="answers.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return cli.json("import", name, "--db", "log.db", *options)


def rows(sql="SELECT student, item, correct FROM responses", db="log.db"):
    with sqlite3.connect(db) as connection:
        return sorted(connection.execute(sql))


def test_the_same_content_adds_nothing_however_it_was_saved(cli):
    assert imported(cli, WIDE)["answers"] == 7
    before = rows()
    assert before[:2] == [("007", "a", 1), ("007", "b", 0)]
    long = "Score;User;Item\n" + "".join(f"{c == 1};{s};{i}\n" for s, i, c in before[::-1])
    assert imported(cli, long, name="other.csv")["run"] is None
    assert imported(cli, "student,a,b,c\nNA,1,1,1\n", "--overlap", "same")["answers"] == 0
    assert rows() == before and len(rows("SELECT * FROM runs")) == 1


def test_a_grown_file_adds_only_what_is_new(cli):
    imported(cli, WIDE)
    grown = "student,a,b,c,d\n007,1,0,1,1\nNA,1,1,1,\n=1+1,0,,0,\nnew,1,,,0\n"
    found = imported(cli, grown, "--overlap", "same")
    assert [found[k] for k in ("assessments", "extended", "answers")] == [1, 1, 4]
    cli("import", "answers.csv", "--db", "fresh.db")
    for sql in "SELECT student, item, correct FROM responses", "SELECT * FROM states":
        assert rows(sql) == rows(sql, "fresh.db")
    assert cli.json("analyze", "log.db")["assessments"] == 4


@pytest.mark.parametrize("way", [["--overlap", "new"], ["--occasion-name", "june"]])
def test_what_may_be_a_grown_file_or_a_new_sitting_is_asked_about(cli, way):
    imported(cli, WIDE)
    Path("more.csv").write_text(more := WIDE + "new,1,1,0\n")
    message = cli.error("import", "more.csv", "--db", "log.db")
    assert all(word in message for word in ("--overlap same", "--overlap new", "--occasion-name"))
    assert len(rows()) == 7
    assert [imported(cli, more, *way)["answers"] for _ in range(2)] == [10, 0]
    assert imported(cli, WIDE)["answers"] == 0


def test_untimed_answers_that_are_plainly_no_repeat_are_added(cli):
    imported(cli, WIDE)
    assert imported(cli, "student,a,b,c\nother,1,0,\n")["answers"] == 2
    assert imported(cli, "student,d\n007,1\nNA,1\n")["answers"] == 2
    assert cli.json("analyze", "log.db")["assessments"] == 6


def test_a_second_test_is_kept_whole_though_some_students_answer_alike(cli):
    imported(cli, WIDE)
    later = "student,a,b,c\n007,1,1,\nNA,1,1,1\n=1+1,1,,0\n"
    assert imported(cli, later)["assessments"] == 3
    assert imported(cli, later + "new,1,1,0\n", "--overlap", "same")["answers"] == 3
    assert len(rows()) == 17


def test_a_changed_answer_is_refused_with_the_ways_out(cli):
    imported(cli, WIDE)
    Path("changed.csv").write_text(WIDE.replace("007,1,0", "007,1,1"))
    message = cli.error("import", "changed.csv", "--db", "log.db")
    assert "'007'" in message and "--cohort" in message and len(rows()) == 7
    assert cli.json("import", "changed.csv", "--db", "log.db", "--cohort", "B")["answers"] == 7


@pytest.mark.parametrize(
    "text",
    [
        "student,add,multiply\n007,1,1\nNA,0,\n",
        "student_id,name,class,item,time,correct\n1,007,4a,add,2020-01-05 10:00,1\n"
        "1,007,4a,multiply,2020-01-05 10:01,1\n2,NA,4a,add,2020-01-05 10:00,0\n",
    ],
    ids=["as it was kept", "with what format 1 did not keep"],
)
def test_what_was_imported_into_a_format_1_log_is_found_again(cli, text):
    shutil.copy(Path(__file__).parents[3] / "stored/format1/log.db", "log.db")
    assert imported(cli, text)["run"] is None
    before, last = len(rows()), text.splitlines()[-1]
    grown = text + last.replace("NA", "new").replace("2,", "3,") + "\n"
    assert imported(cli, grown, "--overlap", "same")["answers"] == len(rows()) - before == 1
    assert imported(cli, grown)["run"] is None
    assert len(rows("SELECT id FROM students WHERE name IN ('007', 'NA')")) == 2


def test_every_readable_case_is_logged_whole_and_once(cli, shared):
    cases = pd.read_csv(shared / "cases/answers.csv").query("must == 'read'")
    for case in cases.itertuples():
        file, db = shared / "cases/answers" / case.file, f"{case.file}.db"
        found = cli.json("import", file, "--db", db)
        assert found["answers"] == len(rows(db=db)) == found["answers_read"], case
        assert pd.isna(case.answers) or found["answers"] == case.answers, case
        assert len(rows("SELECT id FROM students", db)) == case.students, case
        firsts = "SELECT correct, min(assessment * 99 + trial) FROM responses GROUP BY student_id"
        right = sum(correct for correct, _ in rows(firsts + ", item", db))
        assert pd.isna(case.first_right) or right == case.first_right, case
        cli("export", db, "out.xlsx")
        for again in file, "out.xlsx":
            assert cli.json("import", again, "--db", db)["run"] is None, case


def test_a_live_export_adds_nothing_to_its_own_log_and_goes_on_in_another(cli):
    shutil.copy(Path(__file__).parents[3] / "stored/format1/log.db", "log.db")
    for run in 1, 2, 3:
        cli("export", "log.db", "out.csv", "--run", run, "--assessments", "all")
        assert cli.json("import", "out.csv", "--db", "log.db")["run"] is None
    lines = Path("out.csv").read_text("utf-8").splitlines(keepends=True)
    Path("begun.csv").write_text("".join(lines[:2]), "utf-8")
    for name in "begun.csv", "out.csv":
        cli("import", name, "--db", "other.db")
    sql = "SELECT student, trial, item, correct, extra, question, answered FROM responses"
    assert rows(sql, "other.db") == rows(sql + " WHERE student = '=1+1'")


def test_dates_that_could_be_either_are_asked_about_and_not_dropped(cli):
    Path("answers.csv").write_text(text := "student,item,date,correct\nann,a,01/02/2026,1\n")
    assert "--day-first" in cli.error("import", "answers.csv", "--db", "log.db")
    imported(cli, text, "--day-first")
    assert rows("SELECT answered FROM answers") == [("2026-02-01T00:00:00+00:00",)]


def test_a_bad_file_leaves_no_log(cli):
    Path("answers.csv").write_text(WIDE)
    Path("graph.csv").write_text("prerequisite,item\na,b\n")
    assert "'c'" in cli.error("import", "answers.csv", "--db", "log.db", "--structure", "graph.csv")
    assert not Path("log.db").exists()


def test_practice_gives_walks_that_go_on_as_the_file_grows(cli):
    attempts = [("a", 0)] * 3 + [("b", 1), ("a", 1), ("a", 1), ("b", 1), ("b", 1), ("b", 0)]
    text = "user,item,correct\n" + "".join(f"ann,{item},{right}\n" for item, right in attempts)
    walks = "SELECT walk, name, outcome FROM walks JOIN items ON id = item"
    assert imported(cli, text)["practice"]
    assert rows(walks) == [(1, "a", "failed"), (2, "b", "mastered"), (3, "a", None)]
    assert imported(cli, text + "ann,a,1\n", "--overlap", "same")["answers"] == 1
    assert rows(walks)[2] == (3, "a", "mastered")
    assert len(rows()) == 10 and not rows("SELECT * FROM steps")
    assert cli.json("analyze", "log.db")["predicted"] == 2


def test_our_own_export_comes_back_with_the_same_study(cli):
    Path("graph.csv").write_text("prerequisite,item\n=a,b\nb,c\n=a,007\n007,e\ne,f\n")
    model = kst.Model(kst.read_structure("graph.csv"))
    engine.simulate(model, 60, "first.db", max_questions=4, learn=1, follow_up="progress")
    cli("export", "first.db", "answers.csv", "--assessments", "all")
    found = cli.json("import", "answers.csv", "--db", "log.db", "--structure", "graph.csv")
    assert found["assessments"] == 120 and not found["practice"]
    first, second = (
        analyze(db, (), "initial", model="logged", bootstrap=0) for db in ("first.db", "log.db")
    )
    assert second.scope.simulated and second.scope.extra_problems == 60
    for table in "final_state", "careless", "vincent", "layers":
        pd.testing.assert_frame_equal(getattr(first, table), getattr(second, table))
    with Log("first.db") as one, Log("log.db") as other:
        assert replay(one, 1).trials == replay(other, 1).trials


def test_exported_tables(cli):
    imported(cli, WIDE)
    imported(cli, "student,a,b,c\nNA,0,idk,\n", "--cohort", "B")
    irw = pd.read_csv(io.StringIO(cli("export", "log.db", "--table", "irw").stdout))
    assert list(irw.columns) == ["id", "item", "resp"]
    assert irw.id.unique().tolist() == ["007", "NA #2", "'=1+1", "NA #4"]
    for table, count in ("answers", 9), ("assessments", 4), ("states", 12), ("walks", 0):
        assert cli.json("export", "log.db", "-o", "out.csv", "--table", table)["rows"] == count
        assert len(pd.read_csv("out.csv")) == count
    with Log("log.db") as log:
        assert export_table(log, file := io.StringIO(), cohort="B") == 2
    assert pd.read_csv(io.StringIO(file.getvalue())).dont_know.tolist() == [0, 1]
    assert "Choose another name" in cli.error("export", "log.db", "log.db")


def test_nothing_leaks_from_a_held_out_answer(tmp_path):
    """Coin flips, each given twice: only the twin, or the student's own fit, could predict one."""
    flips = np.random.default_rng(0).integers(2, size=(45, 24))
    long = pd.DataFrame(flips).stack().rename_axis(["student", "item"]).rename("correct")
    pd.concat([long, long]).to_csv(tmp_path / "flips.csv")
    import_responses(tmp_path / "flips.csv", tmp_path / "log.db", practice=False)
    study = analyze(tmp_path / "log.db", bootstrap=0, workers=1)
    assert study.scope.fitted and study.scope.predicted == flips.size
    assert study.headline.estimate["auroc"] < 0.54
    assert "no order" in study.missing["vincent"] and study.vincent["median"].isna().all()


def test_a_fitted_model_predicts_real_students_better(tmp_path, shared):
    answers = kst.read_responses(
        next((shared / "data/responses/fraction_subtraction").glob("resp*"))
    )
    import_responses(answers.wide()[::4], db := tmp_path / "log.db")
    fitted, logged = (analyze(db, model=m, bootstrap=0, workers=1) for m in (None, "logged"))
    assert fitted.headline.estimate["auroc"] > max(0.88, logged.headline.estimate["auroc"])
    assert fitted.headline.estimate["phi"] == pytest.approx(0.6, abs=0.12)


@pytest.mark.parametrize("header", ["attempt", "order", "month"])
def test_files_that_differ_only_in_a_column_that_is_not_logged_are_asked_about(tmp_path, header):
    first = pd.DataFrame({"student": ["A", "B"], "item": "a", "correct": [1, 0], header: 2})
    second, db = first.assign(**{header: 3}), tmp_path / "log.db"
    import_responses(first, db)
    with pytest.raises(kst.KstError, match="no time or occasion tells"):
        import_responses(second, db)
    assert import_responses(second, db, overlap="new").answers == 2
    assert [import_responses(table, db).answers for table in (first, second)] == [0, 0]


def test_a_second_lesson_of_one_bare_date_is_added_whole_and_once(tmp_path):
    early = pd.DataFrame({"student": "A", "item": ["a", "b"], "correct": 1, "date": "2026-03-01"})
    late, db = early.assign(correct=[1, 0]), tmp_path / "log.db"
    import_responses(early, db)
    with pytest.raises(kst.KstError, match='overlap="new"'):
        import_responses(late, db)
    assert [import_responses(late, db, overlap="new").answers for _ in range(2)] == [2, 0]
    assert len(engine.read_log(db).answer) == 4


def test_an_import_counts_each_question_as_its_replay_does(tmp_path):
    structure = kst.Structure.from_prerequisites([], ["a"])
    model = kst.Model(structure, prior="uniform", questions=[kst.Question("hard", "a", 4)])
    table = pd.DataFrame({"student": "ann", "item": "a", "question": ["hard"], "correct": 0})
    engine.import_responses(table, tmp_path / "log.db", model, workers=1)
    with engine.Log(tmp_path / "log.db") as log:
        logged = log.value("SELECT expected_errors FROM assessments")
        assert logged == pytest.approx(replay(log, 1).result().expected_errors, abs=1e-3)
        assert logged > 0.4
