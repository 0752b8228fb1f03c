import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from brute import cases
from hypothesis import given
from random_graphs import random_graph

import engine
import kst
from engine.simulation.population import Population
from kst.formats.structure_files import write_structure

STRUCTURE = random_graph(40, 2, seed=3, reach=8)
MODEL = kst.Model(STRUCTURE)


def rows(db, sql):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()


def content(db):
    tables = "students", "assessments", "answers", "walks", "steps", "truths"
    return [rows(db, f"SELECT * FROM {table}") for table in tables]


def draw(population, count):
    return population.draw([np.random.default_rng(n) for n in range(count)])[1]


@given(cases())
def test_students_have_states_of_the_structure(case):
    population = Population(kst.Model(case.structure), 0)
    assert (population.kind == "independent") == case.structure.is_learning_space_of_notions
    assert set(case.structure.named_rows(draw(population, 10))) <= set(case.states)


def test_the_independent_population_has_the_stated_distributions():
    population = Population(kst.Model(random_graph(400, 1, seed=0)), 0)
    shares = draw(population, 2_000).mean(axis=1)
    assert (shares.mean(), shares.std()) == pytest.approx((1.5 / 3.7, 0.2264), abs=0.012)
    assert population.careless.mean() == pytest.approx(4 / 21, abs=0.012)


def test_a_fitted_model_brings_its_own_students():
    assert engine.simulate(kst.Model(STRUCTURE, fitted=True), 3).population == "model"


def test_students_answer_by_their_logged_true_state(tmp_path):
    engine.simulate(MODEL, 400, db := tmp_path / "log.db", true_careless=0.3, true_guess=0.1)
    joined = "responses JOIN states USING (assessment, item)"
    sql = f"SELECT avg(correct) FROM {joined} GROUP BY truly_mastered"
    assert np.ravel(rows(db, sql)) == pytest.approx([0.1, 0.7], abs=0.025)


def test_the_reported_errors_are_those_in_the_log(tmp_path):
    result = engine.simulate(MODEL, 60, db := tmp_path / "log.db")
    ((wrong,),) = rows(db, "SELECT sum(mastered != truly_mastered) FROM states")
    ((asked,),) = rows(db, "SELECT count(*) FROM responses WHERE NOT extra")
    assert result.first.misclassified[-1] == pytest.approx(wrong / 60)
    assert result.first.misclassified[-1] < result.first.misclassified[0] / 3
    assert result.first.mean_questions == pytest.approx(asked / 60)


def test_workers_and_continuing_change_nothing(tmp_path):
    options = {"seed": 4, "learn": 3, "follow_up": "progress", "forget": 0.2}
    whole = engine.simulate(MODEL, 40, tmp_path / "whole.db", workers=2, **options)
    engine.simulate(MODEL, 13, tmp_path / "parts.db", workers=1, **options)
    parts = engine.simulate(MODEL, 40, tmp_path / "parts.db", workers=1, **options)
    assert content(tmp_path / "parts.db") == content(tmp_path / "whole.db")
    assert (parts.added, parts.first, parts.walks) == (27, whole.first, whole.walks)


def test_another_run_is_added_beside_the_first(tmp_path):
    engine.simulate(MODEL, 5, db := tmp_path / "log.db")
    before = rows(db, "SELECT * FROM responses")
    assert engine.simulate(MODEL, 5, db).added == 0
    assert engine.simulate(MODEL, 5, db, seed=1).run == 2
    assert engine.simulate(MODEL, 5, db, true_careless=0.4).run == 3
    assert rows(db, "SELECT * FROM responses WHERE assessment <= 5") == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_a_sound_log_and_goes_on(cli, tmp_path, stop):
    write_structure(STRUCTURE, "course.csv")
    arguments = ["simulate", "course.csv", "--workers", "1", "--db", "log.db", "--students"]
    cli(*arguments, 1)
    with subprocess.Popen(
        [sys.executable, "-m", "engine.cli", *arguments, "1000000"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and rows("log.db", "SELECT count(*) FROM students") == [(1,)]:
            time.sleep(0.05)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert rows("log.db", "PRAGMA integrity_check") == [("ok",)]
    total = len(rows("log.db", "SELECT id FROM students")) + 5
    assert cli.json(*arguments, total)["added"] == 5
    cli("simulate", "course.csv", "--db", "unbroken.db", "--students", total)
    assert content("log.db") == content("unbroken.db")


def test_the_command_says_which_population_it_used(cli):
    write_structure(STRUCTURE, "course.csv")
    assert cli.json("simulate", "course.csv", "--students", 7)["assessments"] == 7
    assert "independent" in cli("simulate", "course.csv", "--students", 7).stdout
    flawless = cli.json(
        "simulate",
        "course.csv",
        "--students",
        20,
        "--careless",
        0,
        "--guess",
        0,
        "--settled",
        0.9999,
    )
    assert flawless["misclassified"][-1] == 0


@pytest.mark.parametrize(
    "mistake", [["--students", 0], ["--select", "x"], ["--careless", 0.99], ["--barriers", 1, 2]]
)
def test_a_mistake_gives_one_message_and_no_log(cli, tmp_path, mistake):
    write_structure(STRUCTURE, "course.csv")
    _, message = cli.error("simulate", "course.csv", "--db", "log.db", *mistake).split("Error:")
    assert message.count("\n") == 1
    assert not (tmp_path / "log.db").exists()


def test_the_course_size_graph_runs(cli, shared):
    result = cli.json("simulate", shared / "data/graphs/khan_2012.csv", "--students", 40)
    assert result["exact"] and result["misclassified"][-1] < 14
