import html
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
import kst
from engine.analysis.gain.change import mastery_change
from engine.log.replay import replay
from engine.log.store import Log


def both(folder, ending=""):
    return folder / f"pre{ending}.csv", folder / f"post{ending}.csv"


def test_the_retest_as_marks_and_as_letters(cli, shared):
    folder = shared / "data/prepost/hci_test_retest"
    overall = cli.json("gain", *both(folder), "--options", 4)["overall"]
    expected = {"students": 45, "pl": 0.13889, "nl": 0.09778, "mu": 0.52296, "gamma": 0.0879}
    expected |= {"gain": 0.18427, "hake": 0.11491}
    assert {name: overall[name] for name in expected} == pytest.approx(expected, abs=5e-6)
    letters = *both(folder, "_letters"), "--key", folder / "key.csv"
    assert cli.json("gain", *letters, "--options", 4)["overall"] == overall
    by_question = cli.json("gain", *letters, "--options", folder / "key.csv")["questions"]
    assert [row["guess"] for row in by_question[:2]] == pytest.approx([1 / 4, 1 / 3])


def test_moodles_files_go_in_as_they_are(cli, shared):
    paths = both(shared / "data/prepost/edinburgh_moodle")
    found = cli.json("gain", *paths, "--options", "open")
    tables = [pd.read_csv(path, dtype=str).dropna(subset="State") for path in paths]
    pre, post = (t.groupby("AnonID").first().filter(like="..5.00") == "5.00" for t in tables)
    students = pre.index.intersection(post.index).drop("s0793")  # who answered nothing
    assert found["overall"]["students"] == len(students) == 421
    gained = (~pre.loc[students] & post.loc[students]).to_numpy().mean()
    assert found["overall"]["pl"] == pytest.approx(gained)
    gone = {entry["name"] for entry in found["left_out"] if entry["kind"] == "student"}
    assert gone == {*pre.index, *post.index} - set(students)


def test_people_with_empty_rows_did_not_take_the_test(cli, shared):
    paths = [shared / f"data/structures/probability/responses_{n}.csv" for n in ("pre", "post")]
    found = cli.json("gain", *paths, "--options", 0, "--by-position", "--empty", "wrong")
    assert (found["overall"]["students"], len(found["left_out"])) == (345, 159)
    assert found["overall"]["verdict"] == "learning"


def test_groups_in_the_terminal_and_the_report(cli, shared):
    folder = shared / "data/prepost/learning_to_learn"
    options = "--options", 4, "--groups", folder / "groups.csv", "--report", "gain.html"
    output = cli("gain", *both(folder), *options).stdout
    page = html.unescape(Path("gain.html").read_text(encoding="utf-8"))
    assert output.startswith("The class improved")
    assert f'<p class="lead">{output.splitlines()[0]}' in page
    assert "AS minus BS" in output
    assert "AS minus BS" in page


def test_names_stay_text(cli):
    names = ["x^2 (a+b)", "x^2 (a-b)", "a,b", "NA", "007", "3.10", "é", "<b>", "=1+1"]
    random = np.random.default_rng(0)
    for path in both(Path()):
        pd.DataFrame(random.integers(2, size=(9, 9)), names, names).to_csv(path)
    options = "--guess", "0,2", "--report", "r.html", "--csv", "t.csv", "--by", "student"
    found = cli.json("gain", *both(Path()), *options)
    assert [row["question"] for row in found["questions"]] == names
    assert [row["student"] for row in found["students"]] == names
    assert "<b>" not in Path("r.html").read_text(encoding="utf-8")
    assert '"\'=1+1"' in Path("t.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("answers", ["11", "00", "01", "10"])
@pytest.mark.parametrize("students", [1, 8])
def test_classes_without_any_variety_get_a_report(cli, answers, students):
    for path, answer in zip(both(Path()), answers, strict=True):
        path.write_text("id,a\n" + "".join(f"s{n},{answer}\n" for n in range(students)))
    output = cli("gain", *both(Path()), "--options", 4, "--report", "r.html").stdout
    assert "undefined" in output or answers == "00"
    assert "nan" not in output + Path("r.html").read_text(encoding="utf-8").split("<figure>")[0]


def test_mistakes(cli):
    Path("t.csv").write_text("id,a\nann,1\n")
    assert "--options 4" in cli.error("gain", "t.csv", "t.csv")
    assert "two tests" in cli.error("gain", "t.csv", "--options", 4)
    assert "neither a number nor a file" in cli.error("gain", "t.csv", "t.csv", "--options", "four")
    stated = "gain", "t.csv", "t.csv", "--options", 4
    assert "is an input" in cli.error(*stated, "--csv", "t.csv")
    Path("n.csv").write_text("question,options\na,4\n")
    assert "is an input" in cli.error(*stated[:-1], "n.csv", "--csv", "n.csv")
    assert "--groups" in cli.error(*stated, "--by", "group")
    assert "--class is for a log" in cli.error(*stated, "--class", "x")


@pytest.fixture(scope="module")
def model():
    steps = [(f"{a}{n}", f"{a}{n + 1}") for a in "abc" for n in range(7)]
    return kst.Model(kst.Structure.from_prerequisites(steps))


def test_no_learning_in_a_log_measures_zero(model, tmp_path):
    engine.simulate(model, 400, tmp_path / "log.db", follow_up="initial", workers=1)
    overall = mastery_change(tmp_path / "log.db", workers=1).overall
    width = overall.change_high - overall.change_low  # about four standard errors
    assert abs(overall.change) < width < 0.5
    assert overall.p_value > 1e-4


def test_learning_in_a_log_is_what_the_students_truly_learned(cli, model):
    engine.simulate(model, 250, "log.db", follow_up="initial", learn=4, workers=1)
    with sqlite3.connect("log.db") as db:
        sql = "SELECT sum(truly_mastered) FROM states GROUP BY assessment ORDER BY assessment"
        truth = np.diff(np.reshape(db.execute(sql).fetchall(), (-1, 2))).mean()
        db.execute("UPDATE assessments SET stopped = NULL WHERE id = 2")
    db.close()
    found = cli.json("gain", "log.db", "--report", "r.html")
    assert found["overall"]["change"] == pytest.approx(truth, rel=0.15)
    assert (found["overall"]["students"], len(found["left_out"])) == (249, 1)
    assert sum(row["change"] for row in found["items"]) == pytest.approx(found["overall"]["change"])
    with Log("log.db") as log:
        last = sum(replay(log, 500).probabilities.values())
    assert found["students"][-1]["after"] == pytest.approx(last)
    assert "The simulated class improved" in Path("r.html").read_text(encoding="utf-8")
    assert "second full assessment is not" in cli("gain", "log.db", "--by", "student").stdout
    assert "no class 'x'" in cli.error("gain", "log.db", "--class", "x")


def test_a_progress_assessment_is_not_compared(cli, model):
    engine.simulate(model, 5, "log.db", follow_up="progress", workers=1)
    assert "builds on the earlier result" in cli.error("gain", "log.db")
