import os
import re
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest
from random_graphs import random_graph

import engine
import kst
from engine.log import database, erasure, history, roster
from engine.log.reading import logged_responses
from engine.log.records import (
    Particulars,
    Record,
    log_answer,
    log_start,
    log_step,
    log_walk,
    record_of,
    write_records,
)
from engine.log.replay import replay_walk
from engine.log.selection import select

MODEL = kst.Model(random_graph(30, 2, seed=3, reach=8))
ODD_NAMES = ["x^2 (a+b)", "a,b", "NA", "007", "3.10", "é", "<b>", "=1+1", "'); DROP TABLE items"]


def live(log, model, answers):
    assessment = engine.Assessment(
        model, 1, max_questions=len(answers) - 1, settled=None, repeats=False
    )
    run = log.add_run("live", "Course", model, asdict(assessment.settings))
    number = log_start(log, run, log.add_student("007", "Class"), assessment)
    for answer in answers:
        assessment.next_item()
        assessment.answer(answer)
        log_answer(log, run, number, assessment, Particulars())
    return run, number, assessment


def test_every_assessment_and_walk_replays_from_the_log_alone(tmp_path):
    engine.simulate(
        MODEL, 15, tmp_path / "log.db", learn=6, follow_up="progress", select="half-split"
    )
    with engine.Log(tmp_path / "log.db") as log:
        assert log.db["assessments"].count == 30
        for row in log.db["assessments"].rows:
            assessment = engine.replay(log, row["id"])
            count = log.db["walks"].count_where("assessment = ?", [row["id"]])
            walks = [replay_walk(log, row["id"], number + 1) for number in range(count)]
            rerun = engine.Assessment(
                MODEL, row["seed"], start=assessment.start, **vars(assessment.settings)
            )
            for trial in assessment.trials:
                assert rerun.next_item() == trial.item
                rerun.answer(trial.answer)
            assert rerun.trials == assessment.trials and rerun.next_item() is None
            record = record_of(log.run(1), "", assessment, walks)
            assert record.head == pytest.approx({column: row[column] for column in record.head})
            for table, replayed in record.rows.items():
                stored = log.db.execute(f"SELECT * FROM {table} WHERE assessment = ?", [row["id"]])
                for old, new in zip(stored, replayed, strict=True):
                    assert old[1 : 1 + len(new)] == pytest.approx(new)


def test_a_live_assessment_keeps_names_and_dont_know(tmp_path):
    model = kst.Model(kst.Structure.from_prerequisites([], ODD_NAMES))
    with engine.Log(tmp_path / "log.db", create=True) as log:
        run, number, assessment = live(log, model, [True, False, engine.DONT_KNOW] * 3)
        learner = engine.Learner(assessment)
        learner.start(learner.choices()[0])
        log_walk(log, run, number, learner.walk.item)
        learner.answer(engine.DONT_KNOW)
        log_step(log, number, 1, learner.walk, Particulars())
    with engine.Log(tmp_path / "log.db") as log:
        assert log.db.journal_mode == "wal"
        assert list(log.db.query("SELECT * FROM responses")) == [
            {
                "assessment": 1,
                "student": "007",
                "trial": n,
                "item": t.item,
                "correct": bool(t.answer),
                "extra": t.extra,
                "student_id": 1,
                "question": None,
                "occasion": None,
                "answered": None,
                "score": bool(t.answer),
            }
            for n, t in enumerate(assessment.trials, 1)
        ]
        mastered = {row["item"] for row in log.db.query("SELECT item FROM states WHERE mastered")}
        assert mastered == assessment.result().state
        assert logged_responses(log).pairs(0) == [trial[:2] for trial in assessment.trials]
        assert replay_walk(log, 1, 1) == learner.walk
        with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
            log.db.execute("UPDATE answers SET correct = 1")


def test_only_like_is_pooled_unasked(tmp_path):
    with engine.Log(db := tmp_path / "log.db", create=True) as log:
        engine.simulate(MODEL, 3, db, follow_up="progress")
        engine.simulate(MODEL, 4, db, seed=1, follow_up="progress")
        with pytest.warns(kst.KstWarning, match="Progress assessments were left out"):
            assert len(logged_responses(log)) == 7
        live(log, MODEL, [True, False])
        engine.simulate(MODEL, 2, db, seed=2)
        with pytest.warns(kst.KstWarning, match="Used: run 3 .live"):
            assert logged_responses(log).people == ("007",)
        assert len(logged_responses(log, select(log, [1, 3], "all"))) == 7


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE grades (name)")


def newer(path):
    with engine.Log(path, create=True) as log:
        log.db.execute("PRAGMA user_version = 999")


def damaged(path):
    engine.simulate(MODEL, 5, path)
    path.write_bytes(path.read_bytes()[:5_000])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (foreign, "not a kst log"),
        (lambda path: path.write_text("my notes"), "not a kst log"),
        (newer, "Upgrade kst-engine"),
        (damaged, "damaged"),
    ],
)
def test_what_is_not_our_log_is_left_as_it_is(tmp_path, make, message):
    make(path := tmp_path / "log.db")
    before = path.read_bytes()
    with pytest.raises(kst.KstError, match=message):
        engine.simulate(MODEL, 2, path)
    assert path.read_bytes() == before


def test_a_missing_log_or_folder_is_named(tmp_path):
    with pytest.raises(kst.KstError, match="no such log"):
        engine.Log(tmp_path / "log.db")
    with pytest.raises(kst.KstError, match="folder"):
        engine.Log(tmp_path / "missing" / "log.db", create=True)
    assert not list(tmp_path.iterdir())


def test_a_locked_log_can_be_read_and_says_why_it_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    engine.simulate(MODEL, 2, db := tmp_path / "log.db")
    with engine.Log(db) as holder, holder.writing(), engine.Log(db) as reader:
        assert len(logged_responses(reader)) == 2
        with pytest.raises(kst.KstError, match="locked"):
            engine.simulate(MODEL, 4, db)


def test_a_full_disk_leaves_earlier_answers_whole(tmp_path):
    engine.simulate(MODEL, 5, db := tmp_path / "log.db")
    with pytest.raises(kst.KstError, match="disk is full"), engine.Log(db) as log:
        log.db.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        live(log, kst.Model(random_graph(300, 1, seed=0)), [True])
    assert engine.simulate(MODEL, 5, db).added == 0
    with engine.Log(db) as log:
        assert (log.value("PRAGMA integrity_check"), len(log.runs())) == ("ok", 1)


def test_simulated_students_are_not_pooled_with_real_ones_after_an_export(cli, tmp_path):
    engine.simulate(MODEL, 3, "simulated.db")
    cli("export", "simulated.db", "simulated.csv")
    (tmp_path / "real.csv").write_text("id,q1\n007,1\n")
    for file in "real.csv", "simulated.csv":
        engine.import_responses(file, "both.db", MODEL)
    with engine.Log("both.db") as log, pytest.warns(kst.KstWarning, match="Left out: run 2"):
        assert logged_responses(log).people == ("007",)


def test_a_log_in_a_read_only_folder_can_be_read(tmp_path, monkeypatch):
    engine.simulate(MODEL, 2, db := tmp_path / "a?b #%41.db")
    monkeypatch.setattr(database.os, "access", lambda *_: False)  # root may write anywhere
    with engine.Log(db) as log:
        assert len(logged_responses(log)) == 2
        assert list(tmp_path.iterdir()) == [db]
    with pytest.raises(kst.KstError, match="may not be written"):
        engine.simulate(MODEL, 4, db)


def test_all_sql_is_inside_the_log():
    package = Path(engine.__file__).parent
    uses_sql = re.compile(
        r"\.(db[.\[]|(value|find_or_insert)\()|log\.insert|\b(SELECT|INSERT|PRAGMA) "
    )
    users = {
        path.parent for path in package.rglob("*.py") if uses_sql.search(path.read_text("utf-8"))
    }
    assert users == {package / "log", package / "log/importing"}


@pytest.mark.skipif(os.name != "posix", reason="File modes are POSIX's.")
def test_a_log_with_real_names_is_its_owners_alone(tmp_path):
    def modes():
        return {path.stat().st_mode & 0o777 for path in tmp_path.glob("*.db*")}

    frame = pd.DataFrame({"q1": [1, 0]}, ["Ada", "Ben"])
    engine.import_responses(frame, tmp_path / "new.db", MODEL)
    assert modes() == {0o600}
    engine.simulate(MODEL, 2, db := tmp_path / "shared.db")
    db.chmod(0o664)
    with engine.Log(db):
        engine.simulate(MODEL, 2, db, seed=1)
        assert modes() == {0o600, 0o664}
        engine.import_responses(frame, db, MODEL)
        assert len(list(tmp_path.iterdir())) == 4 and modes() == {0o600}


def test_reading_gives_all_that_is_logged_of_an_answer(tmp_path):
    with engine.Log(db := tmp_path / "log.db", create=True) as log:
        run = log.add_run("imported", "Quiz", MODEL, {})
        typed = Particulars(
            "007", "2026-09-01T08:00:00.000123+00:00", log.question_id("Q7"), 5, 0.5
        )
        for outside_id, occasion, rest in ("a", "sept", typed), ("b", None, ()), ("a", None, ()):
            head = {"run": run.id, "kind": "initial", "seed": 0, "occasion": occasion}
            row = 1, run.item_ids["q1"], int(not rest), 0, 0, None, None, *rest
            write_records(log, [Record("Sam", head, {"answers": [row]}, outside_id)], "4b")
    frame = engine.read_log(db, cohort="4b").to_frame()
    assert frame[["student", "name", "cohort", "occasion", "score", "given"]].values.tolist() == [
        ["a", "Sam", "4b", "sept", 0.5, "007"],
        ["b", "Sam", "4b", "1", 1, ""],
        ["a", "Sam", "4b", "2", 1, ""],
    ]
    assert (frame.question[0], frame.time[0]) == ("Q7", pd.Timestamp(typed.answered))
    assert frame[["question", "time"]][1:].isna().all(axis=None)
    with pytest.raises(kst.KstError, match="no class '4c'"):
        engine.read_log(db, cohort="4c")


def test_whatever_refers_to_a_student_is_erased_with_them(tmp_path):
    with engine.Log(tmp_path / "log.db", create=True) as log:
        for table in log.db.tables:
            keys = log.db.execute(f"PRAGMA foreign_key_list({table.name})").fetchall()
            cascading = {column for _, _, _, column, _, _, action, _ in keys if action == "CASCADE"}
            personal = {"student", "assessment"} & table.columns_dict.keys()
            assert not personal or personal & cascading, table.name
        run, *_ = live(log, MODEL, [True, False])
        student = roster.enrol_by_id(log, "id-of-zelda", "Zelda").id
        with log.writing():
            answer = {"item": 1, "correct": 1, "dont_know": 0, "given": "typed by zelda"}
            log.insert("practice", student=student, run=run.id, **answer)
        assert history.practice(log, student)[0]["given"] == "typed by zelda"
        erasure.delete(log, [student])
        assert erasure.finish(log)
        assert not any(b"zelda" in path.read_bytes().lower() for path in tmp_path.iterdir())
