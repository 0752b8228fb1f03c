"""Against the results of the R packages pks, kstMatrix, kst and DAKS."""

import json
from functools import cache

import numpy as np
import pytest

import kst
from kst.building.iita import iita
from kst.fitting.agreement import agreement
from kst.fitting.fit import fit

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

SETS = [
    *["DoignonFalmagne7", "endm_K", "endm_K2", "density97", "matter97", "subtraction13"],
    *["chess_dst1", "chess_dst3", "chess_dst4"],
    *[
        f"probability_{states}_{people}"
        for states in ("K1", "K2")
        for people in ("pre_completers", "pre_all", "post_completers")
    ],
]


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference" / "r_packages.json").read_text())


@cache
def published(shared, name):
    study, *parts = name.split("_")
    folder = shared / "data" / "structures" / study
    suffix = f"_{parts[0]}" if parts and name != "endm_K" else ""
    structure = kst.read_structure(folder / f"states{suffix}.csv", "states")
    if study != "probability":
        return structure, kst.read_responses(folder / "responses.csv")
    pre, post = (kst.read_responses(folder / f"responses_{t}.csv").wide() for t in ("pre", "post"))
    table = pre if parts[1] == "pre" else post.set_axis(pre.columns, axis=1)
    return structure, table if parts[2] == "all" else table.loc[post.dropna().index]


def test_every_published_set_is_listed(reference):
    assert set(SETS) == set(reference["blim"]) == set(reference["validation"])
    assert set(SETS) > set(reference["jacobian"])


@pytest.mark.parametrize("name", SETS)
def test_indices(shared, reference, name):
    found, wanted = agreement(*published(shared, name)), reference["validation"][name]
    by_distance, by_pair = wanted["kstMatrix_kmvalidate"], wanted["by_definition"]
    assert found.distances == np.trim_zeros(by_distance["dist"], "b")
    assert (found.di, found.da) == pytest.approx((by_distance["DI"], by_distance["DA"]))
    assert (found.concordant, found.discordant) == (by_pair["nc"], by_pair["nd"])
    indices = [np.nan if by_pair[key] is None else by_pair[key] for key in ("gamma", "VC")]
    assert [found.gamma, found.vc] == pytest.approx(indices, nan_ok=True)


@pytest.mark.parametrize("method", ["ML", "MD", "MDML"])
@pytest.mark.parametrize(("kind", "name"), [*(("blim", n) for n in SETS), ("slm", SETS[0])])
def test_likelihoods(shared, reference, kind, name, method):
    found = fit(*published(shared, name), kind, method=method)
    wanted = reference[kind][name][method]
    assert found.converged
    assert found.log_likelihood == pytest.approx(wanted["loglik"], abs=1e-3)
    assert found.g2 == pytest.approx(wanted["G2"], abs=2e-3)
    assert (found.students, found.parameters, found.df) == (
        wanted["N"],
        wanted["npar"],
        wanted["df"],
    )
    if method == "MD":
        assert [*found.careless.values()] == pytest.approx([*wanted["beta"].values()], abs=1e-7)
        assert [*found.guess.values()] == pytest.approx([*wanted["eta"].values()], abs=1e-7)
    if method == "MD" and kind == "slm":
        assert found.g == pytest.approx(wanted["g"])


def test_identified_estimates(shared, reference):
    found, wanted = fit(*published(shared, "endm_K"), "blim"), reference["blim"]["endm_K"]["ML"]
    assert found.careless == pytest.approx(wanted["beta"], abs=1e-4)
    assert found.guess == pytest.approx(wanted["eta"], abs=1e-4)
    by_digits = {
        "".join(str(int(item in state)) for item in "abcd"): probability
        for state, probability in found.state_probabilities.items()
    }
    assert by_digits == pytest.approx(wanted["P.K"], abs=1e-4)


def test_jacobian_ranks(shared, reference):
    for name, wanted in reference["jacobian"].items():
        found = fit(*published(shared, name), "blim", method="MD").identifiability
        assert (found.parameters, found.rank) == (wanted["npar"], wanted["rank"]), name


def test_graded_items_are_the_unidentified_ones(shared, reference):
    for name in ("dst1", "dst3", "dst4"):
        graded = reference["structures"][f"structures/chess/states_{name}.csv"]
        found = fit(*published(shared, f"chess_{name}"), "blim", method="MD").identifiability
        assert {rate for rate in found.unidentified if not rate.startswith("P(")} == {
            *(f"guess({item})" for item in graded["forward_graded"]),
            *(f"careless({item})" for item in graded["backward_graded"]),
        }


@pytest.mark.parametrize("variant", ["minimized", "corrected", "original"])
def test_iita(shared, reference, variant):
    pisa = reference["iita"]["pisa"]
    wanted = pisa[variant.replace("minimized", "minimized_corrected")]
    found = iita(kst.read_responses(shared / "data/structures/pisa/responses.csv"), variant)
    assert found.counterexamples.tolist() == pisa["counterexamples"]
    candidates = [list(map(list, found.candidate(i))) for i in range(len(found.diff))]
    assert candidates == pisa["candidates"]
    assert found.diff.tolist() == pytest.approx(wanted["diff"])
    assert found.selected + 1 == wanted["selected"]
    assert found.error_rate == pytest.approx(wanted["error_rate"])
    assert sorted(map(list, found.structure.surmise_relation())) == wanted["implications"]


def test_a_course_with_a_sparse_log(shared):
    structure = kst.read_structure(shared / "data/graphs/junyi_numbered.csv")
    responses = kst.read_responses(shared / "data/logs/junyi_numbered.csv")
    found = agreement(structure, responses)
    assert (sum(found.distances), found.answers) == (10_000, 408_057 - 54)
    # A student is at distance 0 unless a solved item needs a failed one.
    table, position = responses.on(structure.items).matrix(), structure.domain.position
    right, wrong, clashes = (table == 1).T.copy(), (table == 0).T.copy(), np.zeros(10_000, bool)
    for prerequisite, item in structure.surmise_relation():
        clashes |= wrong[position(prerequisite)] & right[position(item)]
    assert found.distances[0] == (~clashes).sum()
    with pytest.raises(kst.KstError, match="default kind"):
        fit(structure, responses, "blim")
