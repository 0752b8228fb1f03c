import numpy as np
import pandas as pd
import pytest
from learners import layered, one_class, practise
from sklearn.metrics import log_loss, roc_auc_score

import engine
import kst
from engine.analysis.practice.baseline import logistic_predictions
from engine.analysis.practice.curves import Returns, learning_curve

STRUCTURE = layered(0, 8)


@pytest.fixture(scope="module")
def log():
    """Five questions an item, of which one has a wrong key."""
    frame = practise(one_class(STRUCTURE), 250, 48, 1).drop(columns="known")
    frame["question"] = "q" + np.random.default_rng(0).integers(5, size=len(frame)).astype(str)
    is_miskeyed = (frame["item"] == "i1") & (frame["question"] == "q3")
    return frame.assign(correct=frame["correct"] ^ is_miskeyed)


@pytest.fixture(scope="module")
def study(log):
    return engine.analyze_practice(log, STRUCTURE)


def test_the_scores_are_those_of_every_fifth_student(log, study):
    responses, evaluation = kst.read_responses(log), study.evaluation
    tested = responses.of_people(np.arange(250) % 5 == 0)
    chances, table = evaluation.model.predict_next(tested), evaluation.table
    assert table.auroc["model"] == pytest.approx(roc_auc_score(tested.correct, chances))
    assert table.log_loss["model"] == pytest.approx(log_loss(tested.correct, chances))
    assert table.log_loss["model"] < table.log_loss["no_prerequisites"] < table.log_loss["logistic"]
    assert evaluation.calibration.answers.sum() == evaluation.predicted_answers == 50 * 48


def test_the_wrong_key_is_named_and_nothing_else(study):
    assert study.review[["item", "question", "sign"]].values.tolist() == [["i1", "q3", "backward"]]
    assert "Check its key" in study.report()


def test_the_baseline_sees_no_answer_that_it_predicts(log):
    responses = kst.read_responses(log)
    is_tested, is_last = responses.person % 5 == 0, np.arange(12_000) % 48 == 47
    flipped = kst.read_responses(log.assign(correct=log["correct"] ^ (is_tested & is_last)))
    assert (
        logistic_predictions(flipped, is_tested) == logistic_predictions(responses, is_tested)
    ).all()


def test_curves_counted_by_hand():
    day, answers = 86_400, [("a", 1)] * 3 + [("b", 1)] * 3 + [("a", 1), ("b", 0), ("b", 1)]
    times = [1, 2, 3, 4, 5, 6, 3 * day, 40 * day, 41 * day]
    frame = pd.DataFrame(answers, columns=["item", "correct"]).assign(student="s", timestamp=times)
    responses, half = kst.read_responses(frame), np.full(9, 0.5)
    assert learning_curve(responses, half, half).right.tolist() == [1, 1, 1, 0.5, 1]
    returns = Returns(responses, half)
    assert returns.by_gap().right.to_dict() == {"up to a week": 1, "more": 0}
    chain = kst.Structure.from_prerequisites([("a", "b")])
    assert returns.by_layer(chain).right.to_dict() == {1: 0, 2: 1}


def test_the_commands_take_a_table_or_an_imported_log(log, cli, tmp_path):
    log.head(48 * 60).to_csv("practice.csv", index=False)
    kst.write_structure(STRUCTURE, "course.csv")
    evaluated = cli.json("evaluate", "course.csv", "practice.csv", "--plot", "plot.svg")
    assert evaluated["table"]["model"]["auroc"] > 0.7
    studied = cli.json("analyze", "practice.csv", "--structure", "course.csv", "--report", "a.html")
    assert studied["evaluation"] == evaluated
    assert "Retention by layer." in (tmp_path / "a.html").read_text()
    engine.import_responses("practice.csv", "log.db")
    imported = engine.analyze("log.db", bootstrap=0, model="logged", workers=1)
    assert imported.practice.learning_curve.right.tolist() == pytest.approx(
        [row["right"] for row in studied["learning_curve"]]
    )
    assert "As a log of practice" in imported.report()


def test_a_log_that_was_imported_as_no_practice_is_not_analyzed_as_practice(log, tmp_path):
    engine.import_responses(log.head(48 * 20), tmp_path / "log.db", practice=False)
    study = engine.analyze(tmp_path / "log.db", bootstrap=0, model="logged", workers=1)
    assert study.practice is None


def test_answers_that_are_no_practice_or_too_little_are_refused(log):
    with pytest.raises(kst.KstError, match="not practice"):
        engine.analyze_practice(log.drop_duplicates(["student", "item"]))
    with pytest.raises(kst.KstError, match="too little practice"):
        engine.evaluate(log.head(48), STRUCTURE)


def test_the_walks_of_a_log_are_studied_with_its_assessments(cli):
    engine.simulate(STRUCTURE, 15, "study.db", learn=3, workers=1)
    assert cli.json("analyze", "study.db", "--practice")["learning_curve"][0]["answers"] >= 15
