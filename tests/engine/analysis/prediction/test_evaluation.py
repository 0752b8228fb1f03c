from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import kst
from engine.analysis.held_out import predict_hidden
from engine.analysis.prediction.evaluation import evaluate, scores
from engine.analysis.prediction.irt import IrtModel
from engine.analysis.prediction.predictors import by_assessment, by_irt
from engine.analysis.prediction.split import Split
from kst.response_reader.reader import as_responses

NAMES = list("abcdefghijkl")
PAIRS = [(NAMES[i], NAMES[i + 1]) for i in range(0, 12, 2)]
TRUE = kst.Structure.from_prerequisites(PAIRS, NAMES)


def simulate(count):
    rng = np.random.default_rng(0)
    states = rng.random((count, 12)) < rng.uniform(0.45, 0.95, (count, 1))
    states[:, 1::2] &= states[:, ::2]
    right = rng.random(states.shape) < np.where(states, 0.9, 0.03)
    return pd.DataFrame(right.astype(float), columns=NAMES)


def assessed(model, split, questions, method="exact"):
    task = partial(by_assessment, model, questions, method, 0), split.on(model.structure.items)
    return predict_hidden([task], workers=1)[0].T


def test_the_split_follows_the_protocol():
    split = Split.of(as_responses(simulate(11)))
    assert split.training.people == ("1", "2", "3", "4", "6", "7", "8", "9")
    hidden = split.hidden.wide().notna()
    assert ["".join(hidden.columns[row]) for row in hidden.to_numpy()] == ["aei", "dhl", "cgk"]
    assert (split.visible.wide().notna() == ~hidden).all(axis=None)


def test_a_row_of_empty_cells_counts_as_a_person_and_a_blank_line_does_not(tmp_path):
    frame = simulate(20)
    frame.iloc[[0, 7, 8]] = np.nan
    (tmp_path / "a.csv").write_text(frame.to_csv(index=False).replace("\n", "\n\n", 3))
    from_file = Split.of(kst.read_responses(tmp_path / "a.csv")).hidden.matrix()
    np.testing.assert_array_equal(from_file, Split.of(as_responses(frame)).hidden.matrix()[1:])


def test_a_log_is_numbered_by_id_and_keeps_first_answers():
    person, item = np.array([0, 1, 1, 1]), np.array([0, 0, 1, 1])
    log = kst.Responses(("10", "9"), ("30", "4"), person, item, np.int8([1, 1, 0, 1]))
    split = Split.of(log)
    assert (split.training.people, split.hidden.pairs(0)) == (("10",), [("4", False)])


@pytest.mark.parametrize("method", ["exact", "published"])
def test_hidden_answers_never_reach_the_predictions(method):
    frame, model = simulate(20), kst.Model(TRUE)
    split = Split.of(as_responses(frame))
    before = assessed(model, split, 4, method)
    split.hidden.answer[:] ^= 1
    assert (assessed(model, split, 4, method) == before).all()
    assert not np.allclose(before[0], before[4])


def test_people_with_the_same_answers_share_work_without_changing_a_prediction(monkeypatch):
    split, model = Split.of(as_responses(simulate(200))), kst.Model(TRUE, fitted=True)
    assert model.given().looks_ahead
    shared = assessed(model, split, 9)
    monkeypatch.setattr("engine.analysis.prediction.predictors._MOST_SHARED", -1)
    np.testing.assert_allclose(shared, assessed(model, split, 9), atol=1e-12)


def test_the_first_and_last_predictions_are_the_models():
    frame, model = simulate(30), kst.Model(TRUE)
    frame.iloc[5, :] = np.nan
    frame.iloc[10, [0, 1, 3, 4, 5, 7, 8, 9, 11]] = np.nan  # only hidden answers are left
    split = Split.of(as_responses(frame))
    predictions, at = assessed(model, split, 9), (split.hidden.person, split.hidden.item)
    assert predictions[0] == pytest.approx(np.array([*model.predict().values()])[at[1]])
    for row in predictions[-2:]:
        assert row == pytest.approx(model.predict(split.visible).to_numpy()[at])


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    predictions, right = rng.integers(1, 10, (1, 200)) / 10, rng.random(200) < 0.6
    (row,) = scores(predictions, right).itertuples()
    assert row.log_loss == pytest.approx(log_loss(right, predictions[0]))
    assert row.auroc == pytest.approx(roc_auc_score(right, predictions[0]))


def test_irt_recovers_the_items_of_its_own_model():
    rng, slopes, intercepts = np.random.default_rng(0), np.linspace(0.6, 2, 12), np.tile([-1, 1], 6)
    right = rng.random((20_000, 12)) < expit(rng.normal(size=(20_000, 1)) * slopes + intercepts)
    frame = pd.DataFrame(right.astype(float), columns=NAMES).mask(rng.random(right.shape) < 0.2)
    model = IrtModel.fit(as_responses(frame))
    assert model.slopes == pytest.approx(slopes, abs=0.2)
    assert model.intercepts == pytest.approx(intercepts, abs=0.15)


def test_irt_asks_the_most_informative_visible_question_and_no_hidden_one():
    model = IrtModel(np.linspace(0.5, 3, 12), np.zeros(12))
    held_out = Split.of(as_responses(simulate(10))).on(NAMES)
    found, visible, hidden = by_irt(model, 9, held_out), held_out.visible, held_out.hidden
    steepest = visible.where(visible.item == np.array([11, 10])[visible.person])  # "l" is hidden
    expected = model.posterior(steepest) @ model.success().T
    assert found[:, 1] == pytest.approx(expected[hidden.person, hidden.item])
    assert found[:, 9] == pytest.approx(found[:, -1])
    hidden.answer[:] ^= 1
    assert (by_irt(model, 9, held_out) == found).all()


@pytest.mark.parametrize("name", ["ecpe", "eth_math_36", "pisa12_us_math", "timss07_g8_russia"])
def test_irt_scores_as_an_independent_implementation_does(shared, name):
    split = Split.of(kst.read_responses(shared / "data/responses" / name / "responses.csv"))
    task = partial(by_irt, IrtModel.fit(split.training), 10), split.on(split.hidden.items)
    ours = scores(predict_hidden([task], workers=1)[0].T, split.hidden.correct)
    theirs = pd.read_csv(shared / "reference/irt_replay.csv", index_col=["data", "questions"])
    assert (ours - theirs.loc[name]).abs().max(axis=None) < 0.003


def independent_pairs(count):
    """Twenty pairs of items, each the second needing the first. No few classes can mimic that."""
    rng, names = np.random.default_rng(0), [f"q{n}" for n in range(40)]
    states = rng.random((count, 40)) < np.tile([0.5, 0.9], 20)
    states[:, 1::2] &= states[:, ::2]
    right = rng.random(states.shape) < np.where(states, 0.95, 0.03)
    pairs = list(zip(names[::2], names[1::2], strict=True))
    return pd.DataFrame(right.astype(int), columns=names), pairs


def test_a_wrong_structure_hurts():
    """Three unrelated skills with four items each, against one chain that runs across them."""
    rng = np.random.default_rng(0)
    skills = np.tile(rng.random((600, 3)) < 0.5, 4)
    frame = pd.DataFrame(1 * (skills ^ (rng.random(skills.shape) < 0.05)), columns=NAMES)
    evaluation = evaluate(frame, kst.Structure.from_prerequisites(list(pairwise(NAMES))), workers=1)
    assert evaluation.helps is False
    assert "hurts" in evaluation.verdict()[0]


def test_the_command_gives_a_table_a_plot_and_a_verdict(cli):
    frame, pairs = independent_pairs(500)
    frame.to_csv("answers.csv", index=False)
    kst.write_structure(kst.Structure.from_prerequisites(pairs), "course.csv")
    result = cli.json("evaluate", "course.csv", "answers.csv", "--plot", "curve.png")
    assert result["structure_helps"] is True
    assert result["over_irt"]["low"] > 0 and "better than IRT" in result["summary"]
    assert result["all_visible"]["log_loss_irt"] > result["all_visible"]["log_loss"]
    assert (result["test_students"], result["hidden_answers"]) == (100, 1_000)
    losses = [row["log_loss"] for row in result["curve"]]
    assert [row["questions"] for row in result["curve"]] == list(range(31))
    enough = losses[0] - 0.9 * (losses[0] - result["all_visible"]["log_loss"])
    count = result["enough_questions"]
    assert losses[count] <= enough < min(losses[:count])
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("practice", [False, True])
def test_a_model_that_saw_the_held_out_students_is_not_flattered(practice):
    answers = pd.DataFrame(np.random.default_rng(0).integers(2, size=(20, 8)), columns=NAMES[:8])
    answers.iloc[::5] = [1, 0] * 4  # those who are held out
    plain = kst.Structure.from_prerequisites([], NAMES[:8])
    knows = {"careless": [0.01, 0.9] * 4, "guess": [0.9, 0.01] * 4}
    rates = {name: dict(zip(NAMES, own, strict=False)) for name, own in knows.items()}
    leaked = kst.Model(plain, **rates, fitted=True)

    def loss(**options):
        found = evaluate(answers, leaked, questions=1, practice=practice, workers=1, **options)
        return found.table["log_loss"].iloc[0]

    with pytest.warns(kst.KstWarning, match="fitted anew"):
        assert loss() > 0.5 > 0.15 > loss(as_is=True)


def test_a_model_of_other_students_is_used_as_it_is(cli):
    simulate(10).to_csv("answers.csv", index=False)
    model = kst.Model(TRUE, fitted=True)
    kst.write_model(model, "model.json")
    result = cli("evaluate", "model.json", "answers.csv", "--questions", 2, "--as-is")
    split = Split.of(as_responses(simulate(10)))
    loss = scores(assessed(model, split, 2), split.hidden.correct)["log_loss"][0]
    assert f"{loss:.3f}" in result.stdout and "only 2" in result.stdout


def test_mistakes_are_named(cli):
    simulate(1).to_csv("one.csv", index=False)
    assert "too few answers" in cli.error("evaluate", "one.csv")
    assert "RESPONSES" in cli.error("evaluate")
    assert ".png" in cli.error("evaluate", "one.csv", "--plot", "curve.txt")
    assert "questions must be" in cli.error("evaluate", "one.csv", "--questions", 0)
