import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kst
from kst.fitting.fit import fit
from kst.formats.model_file import read_model

NAMES = ["a,b", "=1+1", "007", "x=é"]
CHAIN = kst.Structure.from_prerequisites(list(itertools.pairwise(NAMES)))


@pytest.fixture
def table(cli):
    rng = np.random.default_rng(0)
    known = rng.integers(5, size=(300, 1)) > np.arange(4)
    table = pd.DataFrame(known ^ (rng.random(known.shape) < 0.1), columns=NAMES, dtype=int)
    table.to_csv("answers.csv", index=False)
    pd.DataFrame({"prerequisite": NAMES[:-1], "item": NAMES[1:]}).to_csv("course.csv", index=False)
    return table


FIT = "fit", "course.csv", "answers.csv"


@pytest.mark.parametrize("kind", ["classes", "blim", "slm"])
def test_the_saved_model_has_the_reported_likelihood(cli, table, kind):
    quick = [] if kind == "classes" else ["--bootstrap", 0]
    result = cli.json(*FIT, "--kind", kind, "-o", "model.json", *quick)
    assert result["kind"] == kind
    assert read_model("model.json").log_likelihood(table) == pytest.approx(result["log_likelihood"])
    assert f"{result['log_likelihood']:,.3f}" in cli(*FIT, "--kind", kind, *quick).stdout


def test_constraints_reach_the_fit(cli, table):
    options = "--guess", "x=é=0.2", "--guess", 0.1, "--equal-careless", '"a,b", 007'
    result = cli.json(*FIT, "--kind", "blim", *options, "--bootstrap", 5, "--residuals", "r.csv")
    guess = dict.fromkeys(NAMES, 0.1) | {"x=é": 0.2}
    wanted = fit(CHAIN, table, "blim", guess=guess, equal_careless=[["a,b", "007"]])
    assert {row["item"]: row["careless"] for row in result["rates"]} == wanted.careless
    assert result["rates"][2]["careless_se"] == wanted.standard_errors["careless('a,b', 007)"]
    assert result["rates"][2]["guess_se"] is None
    assert (result["test"], result["samples"]) == ("bootstrap", 5)
    assert pd.read_csv("r.csv")["expected"].sum() == pytest.approx(300)


def test_one_option_gives_both_kinds(cli, table):
    pd.DataFrame(CHAIN.state_matrix()[1:] * 1, columns=NAMES).to_csv("sets.csv", index=False)
    options = "--kind", "base", "--kind", "blim", "--method", "md", "--bootstrap", 0
    result = cli.json("fit", "sets.csv", "answers.csv", *options)
    assert (result["method"], len(result["state_probabilities"])) == ("MD", 5)


def test_an_unfinished_fit_says_so(cli, table):
    result = cli(*FIT, "--kind", "slm", "--max-iterations", 2, "--bootstrap", 0)
    assert "not converged" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "MD"], "--method needs --kind blim or slm"),
        (["--kind", "blim", "--classes", 3], "--classes needs --kind classes"),
        (["--kind", "blim", "--kind", "slm"], "both"),
        (["--kind", "blim", "--guess", "often"], "often"),
        (["--kind", "blim", "--guess", "nan"], "nan"),
        (["--kind", "blim", "--equal-guess", "007,08"], "'08'"),
        (["-o", "answers.csv"], "is an input"),
    ],
)
def test_mistakes(cli, table, options, message):
    before = Path("answers.csv").read_text()
    assert message in cli.error(*FIT, *options)
    assert Path("answers.csv").read_text() == before
