import pandas as pd
import pytest

import items
import kst
from engine.log.store import Log
from items.bank import Bank
from items.guessing import best_guesses

COURSE = """
[[topic]]
name = "Four answers"
grade = 1
area = "A"
[[topic.question]]
let = "a = between(1, 4); b = between(1, 900)"
text = "What is {a + b} - {b}?"
answer = "{a}"

[[topic]]
name = "Many answers"
grade = 2
area = "B"
[[topic.question]]
let = "a = between(1, 5000)"
text = "Double {a}."
answer = "{2 * a}"

[[topic]]
name = "One answer"
[[topic.question]]
let = "a = between(1, 5000)"
text = "What is {a} times 0?"
answer = "0"

[[topic]]
name = "A fact, and a choice"
[[topic.question]]
text = "How many sides has a hexagon?"
answer = "6"
[[topic.question]]
text = "Is 7 odd?"
choices = ["yes", "no"]
answer = "yes"

[[topic]]
name = "Stated"
guess = 0.01
[[topic.question]]
let = "a = between(1, 2)"
text = "Type {a}."
answer = "{a}"
"""
RATES = [pytest.approx(0.26, abs=0.07), 0.02, 0.5, 0.25, 0.01]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "course.toml").write_text(COURSE, encoding="utf-8")
    return tmp_path / "course.toml"


def test_rates_come_from_the_instances(path, tmp_path):
    course = kst.read_course(path)
    assert list(items.course_model(course).guess.values()) == RATES
    kst.write_structure(course, tmp_path / "model.json")
    saved = kst.formats.structure_files.read_as_course(tmp_path / "model.json")
    assert list(items.course_model(saved).guess.values()) == RATES


def test_a_guess_never_outweighs_a_careless_master(path):
    path.write_text("careless = 0.6\n" + COURSE, encoding="utf-8")
    assert items.course_model(kst.read_course(path)).guess["One answer"] == pytest.approx(0.36)


def test_validate_names_the_answer_to_guess(cli, path):
    found = {row[0]: row[1:] for row in cli.json("validate", path)["questions"]["guessable"]}
    assert found["One answer"] == [1, 1, "0"] and found["A fact, and a choice"] == [2, 0.5, None]
    assert found["Four answers"][2] in "1234" and "Many answers" not in found
    assert "open to guessing" in cli("validate", path).stdout


def test_every_command_starts_from_the_same_model(cli, path):
    model = items.course_model(kst.read_course(path))
    pd.DataFrame({"student": ["a", "b"], "Many answers": [1, 0]}).to_csv("a.csv", index=False)
    cli("simulate", path, "--students", 3, "--db", "all.db", "--workers", 1)
    cli("import", "a.csv", "--structure", path, "--db", "all.db", "--workers", 1)
    cli("assess", path, "--db", "all.db", "--max-questions", 0, "--no-extra-problem")
    with Log("all.db") as log:
        assert [log.model(run).to_dict() for run in log.runs()] == [model.to_dict()] * 3
    cli("fit", path, "a.csv", "-o", "fitted.json")
    fitted = kst.read_model("fitted.json")
    assert fitted.guess["Four answers"] == pytest.approx(model.guess["Four answers"], abs=0.05)
    assert fitted.outline.to_dict() == model.outline.to_dict()


def test_braces_alone_do_not_make_a_fixed_question_guessable():
    fixed = {"text": r"What is \(\frac{6}{2}\) in \{1, 3\}?", "answer": "3"}
    drawn = {"text": "{person()} has three. How many?", "answer": "3"}
    guesses = best_guesses(Bank({"T": {"question": [fixed, drawn]}}))
    assert [guess.rate for guess in guesses] == [0, 1]
