import re
import sqlite3
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import engine
import kst
from engine.analysis.validity.results import validity_report
from engine.analysis.validity.study import analyze
from engine.log.records import Particulars, log_answer, log_start
from engine.log.replay import replay
from engine.log.store import Log

# Four chains of six items.
CHAINS = [[f"{chain}{step}" for step in range(6)] for chain in "abcd"]
EDGES = [edge for chain in CHAINS for edge in pairwise(chain)]
MODEL = kst.Model(kst.Structure.from_prerequisites(EDGES))
SMALL = kst.Model(kst.Structure.from_prerequisites(EDGES[:5]))


def with_planted_faults(path, seed=0):
    """In truth b0 comes after a5, and students slip on c2 half of the time."""
    truth = kst.Structure.from_prerequisites([*EDGES[:5], ("a5", "b0"), *EDGES[6:]])
    careless = dict.fromkeys(truth.items, 0.15) | {"c2": 0.5}
    faults = {"true_structure": truth, "true_careless": careless}
    engine.simulate(MODEL, 2_400, path, seed, learn=3, max_questions=14, workers=1, **faults)
    return path


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return with_planted_faults(tmp_path_factory.mktemp("study") / "study.db")


@pytest.fixture(scope="module")
def study(db):
    return analyze(db, bootstrap=100, workers=1)


@pytest.fixture(scope="module")
def extras(db):
    """By assessment, from the log's views: the extra problem, and any first repeat of it."""
    with sqlite3.connect(db) as connection:
        answers = pd.read_sql("SELECT * FROM responses ORDER BY assessment, trial", connection)
        del answers["question"]  # here it is the number
        states = pd.read_sql("SELECT * FROM states", connection)
    ordinary = answers[answers.extra == 0].copy()
    ordinary["question"] = ordinary.groupby("assessment").cumcount() + 1
    keys = ["assessment", "item"]
    again = ordinary.drop_duplicates(keys)[[*keys, "correct", "question"]]
    table = answers[answers.extra == 1].merge(again, "left", keys, suffixes=("", "_again"))
    return table.merge(states, on=keys)


def test_tables_agree_with_the_logs_views(study, extras):
    unseen, paired = extras[extras.question.isna()], extras.dropna(subset="question")
    for item, own in unseen.groupby("item"):
        row = study.final_state.loc[item]
        assert row.answers == len(own)
        assert row.in_wrong == ((own.mastered == 1) & (own.correct == 0)).sum()
        assert np.isnan(row.phi) or row.phi == pytest.approx(own.mastered.corr(own.correct))
    for item, own in paired.groupby("item"):
        assert study.careless.n01[item] == ((own.correct == 0) & (own.correct_again == 1)).sum()
        assert study.careless.pairs[item] == len(own)
    figure = study.headline.estimate
    assert figure["phi_grouped"] == pytest.approx(unseen.mastered.corr(unseen.correct))
    assert figure["accuracy"] == pytest.approx((unseen.mastered == unseen.correct).mean())
    scores = study.predictions.probability.round(12)
    assert figure["auroc"] == pytest.approx(roc_auc_score(unseen.correct, scores))
    assert study.layers.answers.sum() == study.calibration.answers.sum() == len(unseen)


def test_pairs_from_the_first_questions(db, extras):
    early = analyze(db, first_questions=5, bootstrap=0)
    assert early.pooled_careless.pairs == (extras.question <= 5).sum()


def test_vincent_points_are_the_predictions_after_so_many_answers(db, study, extras):
    unseen = extras[extras.question.isna()].assessment.tolist()
    with Log(db) as log:
        for id, course in zip(unseen[:12], study.predictions.curve, strict=False):
            assessment = replay(log, id)
            answers = [(t.item, t.answer) for t in assessment.trials if not t.extra]
            trials = [1] + [-(-i * (len(answers) + 1) // 10) for i in range(1, 11)]
            expected = [MODEL.predict(answers[: n - 1])[assessment.extra_item] for n in trials]
            assert course == pytest.approx(expected)
    median = study.vincent["median"]
    assert median[0] == 0 and median[10] > median[2] > 0
    assert median[10] == study.headline.estimate["point_biserial"]
    for curves in study.vincent_by_difficulty, study.vincent_by_careless:
        assert 0 < curves[curves.point == 10]["items"].sum() <= study.vincent["items"][10]


def test_planted_faults_are_listed_and_few_sound_items(study, tmp_path):
    """One study has too few sound items to show a rate of 3%."""
    logs = [with_planted_faults(tmp_path / f"{seed}.db", seed) for seed in (1, 2)]
    sound = 0
    for review in study.review, *(analyze(log, bootstrap=0).review for log in logs):
        signs = review.groupby("item").sign.agg(set)
        assert "mastery" in signs["b0"]
        assert review.cure.notna().all()
        sound += len(signs.index.difference(["b0", "c2"]))
    assert sound <= 5  # of 3 x 22


def test_an_item_with_many_slips_is_listed_once_it_has_the_pairs(tmp_path):
    """In a short course most extra problems are also asked as ordinary questions."""
    careless = dict.fromkeys(SMALL.structure.items, 0.15) | {"a1": 0.5}
    engine.simulate(SMALL, 4_000, tmp_path / "log.db", true_careless=careless, workers=1)
    study = analyze(tmp_path / "log.db", bootstrap=0)
    listed = study.review.query("sign == 'careless'").item.tolist()
    assert "a1" in listed and len(listed) <= 2
    assert study.careless.epsilon["a1"] == pytest.approx(0.5, abs=0.15)
    # Few students master the last items, so those rates, and the median, are noisy.
    assert study.headline.estimate["careless"] == pytest.approx(study.careless.epsilon.median())
    assert study.careless.epsilon[["a0", "a2", "a3"]].mean() == pytest.approx(0.15, abs=0.05)


def test_intervals_match_theory_whatever_the_workers(db, study):
    accuracy = study.headline.loc["accuracy"]
    error = np.sqrt(accuracy.estimate * (1 - accuracy.estimate) / study.scope.predicted)
    assert accuracy.high - accuracy.low == pytest.approx(2 * 1.96 * error, rel=0.3)
    pd.testing.assert_frame_equal(analyze(db, bootstrap=100, workers=2).headline, study.headline)


def test_command_and_report(cli, db, tmp_path):
    found = cli.json("analyze", db, "--report", "report.html", "--bootstrap", 20)
    assert found["assessments"] == 2_400 and len(found["vincent"]["median"]) == 11
    assert found["careless"]["pooled"]["epsilon"] == pytest.approx(0.17, abs=0.06)
    assert found["simulated"] and not found["comparable"] and not found["missing"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"(Figure 2.{number})" in page for number in (1, 2, 3, 4, 5, 7))
    assert page.count("<img") == 8 and not re.search(r"https?:|<script|Published", page)
    assert page.index("were simulated") < page.index("<strong>b0") < page.index("<img")
    assert "Choose another name" in cli.error("analyze", db, "--report", db, "--bootstrap", 0)


def test_an_empty_log_and_a_tiny_one_say_what_is_missing(cli, tmp_path):
    Log("log.db", create=True).close()
    assert "no finished assessments" in cli("analyze", "log.db", "--report", "empty.html").stdout
    assert cli.json("analyze", "log.db")["vincent"]["median"] == [None] * 11
    engine.simulate(MODEL, 3, "log.db", learn=1)
    found = cli.json("analyze", "log.db", "--report", "tiny.html")
    assert found["assessments"] == 3 and found["review"] == []
    assert all(figure["estimate"] is None for figure in found["headline"].values())
    assert found["careless"]["median"] is None and "30 assessments" in found["careless"]["cause"]
    page = (tmp_path / "tiny.html").read_text(encoding="utf-8")
    assert "too little to judge" in page and "enough data to be judged" in page
    assert "<img" not in page
    assert not re.search(r"--[a-z]|kst simulate", page.partition("</style>")[2])


def test_an_edited_course_goes_by_item_name_and_unfinished_work_is_counted(tmp_path):
    names = ["<b>x</b>", "=1+1", "$a$ é"]
    with Log(tmp_path / "live.db", create=True) as log:
        for version, items in enumerate([names[:2], names[::-1]]):
            model = kst.Model(kst.Structure.from_prerequisites([], items))
            run = log.add_run("live", "<i>Course</i>", model, {})
            for seed in range(21):
                assessment = engine.Assessment(model, seed, max_questions=0)
                id = log_start(log, run, log.add_student(f"s{seed}", str(version)), assessment)
                if seed:
                    assessment.answer(assessment.next_item() == "=1+1")
                    log_answer(log, run, id, assessment, Particulars())
        study = analyze(log, bootstrap=0)
        assert analyze(log, cohort="1", bootstrap=0).scope.assessments == 20
    assert (study.scope.assessments, study.scope.unfinished) == (40, 2)
    assert study.final_state.difficulty.to_dict() == {"=1+1": 0, "<b>x</b>": 1, "$a$ é": 1}
    page = validity_report(study)
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<i>Course" not in page


def test_without_extra_problems_every_first_answer_is_held_out(tmp_path):
    db = tmp_path / "log.db"
    engine.simulate(SMALL, 40, db, extra_problem=False, min_questions=8, max_questions=8)
    study = analyze(db, model="logged", bootstrap=0)
    with sqlite3.connect(db) as connection:
        answers = pd.read_sql("SELECT * FROM responses ORDER BY assessment, trial", connection)
        del answers["question"]  # here it is the number
    assert study.scope.predicted == len(answers.drop_duplicates(["assessment", "item"]))
    assert study.scope.held_out and "not comparable" in validity_report(study)
    assert "understates" in study.summary
    assert "no extra problems" in study.missing["careless"]
    assert study.vincent.pooled.notna().all()


def test_demo_runs_twice(cli, tmp_path):
    assert "kst-demo/report.html" in cli("demo", "--students", 6).stdout
    found = cli.json("demo", "--students", 6)
    assert found["assessments"] == 6 and found["simulation"]["added"] == 0 and found["walks"] > 0
    assert "were simulated" in (tmp_path / found["report"]).read_text(encoding="utf-8")
