"""What users stored with a release opens in every later one. Never regenerate these files."""

import shutil
from pathlib import Path

import pytest

import engine
import kst
from engine.classroom.room import Classroom
from engine.log.replay import replay_walk

ITEMS = "add", "subtract", "multiply", "divide, é"


@pytest.fixture
def stored(cli, tmp_path):
    shutil.copytree(Path(__file__).parent / "format1", tmp_path, dirs_exist_ok=True)


def test_the_course(stored):
    course = kst.read_course("course.toml")
    assert (course.structure.items, course.structure.count_states()) == (ITEMS, 8)
    assert (course.model().careless["add"], course.model().guess["multiply"]) == (0.1, 0.05)


def test_the_model(stored):
    posterior = kst.read_model("model.json").posterior([("multiply", True), ("subtract", False)])
    expected = 0.986045632, 0.110765474, 0.964103049, 0.316816121
    assert posterior == pytest.approx(dict(zip(ITEMS, expected, strict=True)))


def test_the_log_replays_and_goes_on(stored, cli):
    with engine.Log("log.db") as log:
        assert [run.source for run in log.runs()] == ["simulated", "imported", "live"]
        assert (log.db["responses"].count, log.db["steps"].count) == (130, 126)
        for number in range(1, 27):
            rows = log.db.query(
                "SELECT item FROM states WHERE mastered AND assessment = ?", [number]
            )
            assert engine.replay(log, number).result().state == {row["item"] for row in rows}
        assert replay_walk(log, 1, 1).outcome == next(log.db["walks"].rows)["outcome"] is not None
        room = Classroom(log, 3)
        assert room.instance(room.work(15).question).prompt.text == "What is 5 + 6?"
        assert room.answer(15, 2, "11").status == "recorded"
    assert cli.json("analyze", "log.db", "--run", 1)["assessments"] == 12
