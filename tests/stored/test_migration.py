"""A format 1 classroom, as its release left it: retitled, respelled, and with work under way."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from classroom_kit import solve
from fastapi.testclient import TestClient

import engine
import kst
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import database, migration, roster
from engine.log.states import decode_items
from engine.server.app import create_app
from engine.server.site import Site

STORED = Path(__file__).parent
EXPECTED = json.loads((STORED / "format1_classroom/expected.json").read_text())


@pytest.fixture
def db(cli, tmp_path):
    shutil.copytree(STORED / "format1_classroom", tmp_path, dirs_exist_ok=True)
    return tmp_path / "log.db"


def rows_of(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        return {
            name: connection.execute(f"SELECT * FROM {name} ORDER BY 1, 2").fetchall()
            for (name,) in tables.fetchall()
        }


def schema_of(log):
    return sorted(log.db.execute("SELECT name, sql FROM sqlite_schema"))


@pytest.mark.parametrize("folder", ["format1", "format1_classroom"])
def test_every_row_and_counter_is_kept(tmp_path, folder):
    before = rows_of(db := shutil.copy(STORED / folder / "log.db", tmp_path))
    with engine.Log(db) as log, engine.Log(tmp_path / "new.db", create=True) as new:
        assert schema_of(log) == schema_of(new)
        assert log.value("PRAGMA integrity_check") == "ok"
        assert log.value("PRAGMA foreign_key_check") is None
    after = rows_of(db)
    assert [row[2:] for row in after["course_versions"]] == [r[1:] for r in before.pop("courses")]
    before["standings"] = [row[:2] for row in before["standings"]]  # the rest follows from these
    for table, rows in before.items():
        assert [new[: len(old)] for old, new in zip(rows, after[table], strict=True)] == rows


def test_everybody_goes_on_at_the_same_question_under_the_old_link(db):
    with engine.Log(db) as log:
        room = Classroom(log, publish(log, kst.read_course("course.toml")).id)
        secret = {"Authorization": f"Bearer {EXPECTED['secret']}"}
        with TestClient(create_app(Site(room)), headers=secret) as web:
            for name, own in EXPECTED["students"].items():
                page = web.get(f"/s/{own['link']}")
                student = web.get(f"/api/students/{own['id']}").json()
                assert (page.status_code, student["name"]) == (200, name)
                assert (student["question"] or {}).get("number") == own["number"]
                if own["prompt"]:
                    assert solve(page.text) == solve(own["prompt"])
                    answer = {"number": own["number"], "text": f"{solve(page.text)[1]:,}"}
                    reply = web.post(f"/api/students/{own['id']}/answers", json=answer).json()
                    assert reply["status"] == ("right" if name == "Walking" else "recorded")
        assert roster.enrol(log, ["New"])[0].id == 7  # 6 was erased
        with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
            log.db.execute("UPDATE steps SET correct = 1")


def test_old_answers_get_their_question_and_instance(db):
    with engine.Log(db) as log:
        room = Classroom(log, 2)
        rows = log.db.execute(
            "SELECT run, item, instance, question, given, correct FROM ("
            " SELECT assessment, item, instance, question, given, correct FROM answers UNION ALL"
            " SELECT assessment, item, instance, question, given, correct"
            " FROM steps JOIN walks USING (assessment, walk)"
            ") JOIN assessments ON id = assessment WHERE given IS NOT NULL"
        ).fetchall()
        assert len(rows) == 5
        for run, item, seed, question, given, correct in rows:
            edition, topic = room.edition(run), log.run(run).item_names[item]
            assert (solve(edition.instance(topic, seed).prompt.text)[1] == int(given)) == correct
            assert question == log.question_id(edition.question_name(topic, seed))
        assert log.value("SELECT count(*) FROM responses WHERE question IS NULL") == 1  # of "Own"


def test_a_new_title_and_a_new_capital_part_nothing(db):
    responses = engine.read_log(db)
    assert sorted(responses.people) == sorted(EXPECTED["students"])
    assert sorted(responses.items) == sorted(kst.read_course("course.toml").structure.items)


def test_a_migration_that_fails_changes_nothing(db, monkeypatch):
    def full_disk(_):
        raise OSError

    before = rows_of(db)
    monkeypatch.setattr(migration, "_join_respelled_topics", full_disk)  # the last step
    with pytest.raises(OSError):
        engine.Log(db)
    assert rows_of(db) == before
    monkeypatch.undo()
    assert len(engine.read_log(db)) == 5


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_log_that_may_not_be_written_opens_whole(db, monkeypatch, locked):
    before, closed = db.read_bytes(), db if locked == "file" else db.parent
    monkeypatch.setattr(database.os, "access", lambda path, _: path != closed)  # root may write
    assert len(engine.read_log(db)) == 5
    with pytest.raises(kst.KstError, match="may not be written"), engine.Log(db) as log:
        log.add_student("New")
    assert db.read_bytes() == before


def test_students_go_on_learning_from_a_result_without_its_extra_problem(db):
    with engine.Log(db) as log:
        finished = log.db.execute("SELECT id FROM assessments WHERE stopped IS NOT NULL").fetchall()
        assert finished
        for (id,) in finished:
            assessment = engine.replay(log, id)
            assert assessment.settings.settled == 0.8 and assessment.with_extra() is not assessment
            assert engine.Learner(assessment).probabilities == pytest.approx(
                assessment.probabilities
            )


def test_a_rebuilt_trace_leaves_what_students_could_do(db):
    standings = rows_of(db)["standings"]
    with engine.Log(db) as log:
        room = Classroom(log, log.value("SELECT latest_run FROM courses"))
        sql = "SELECT student, run FROM assessments WHERE id = ?"
        latest = {}
        for id, state, ready, _ in standings:
            student, run = log.db.execute(sql, [id]).fetchone()
            latest[student] = [decode_items(log.run(run), own) for own in (state, ready)]
        assert latest and not log.db["traces"].count
        for student, (state, ready) in latest.items():
            standing = room.work(student).standing
            assert (standing.state, standing.ready) == (state, ready)
        assert log.db["traces"].count == len(latest)
