import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kst
from kst.building import learning
from kst.building.evidence import PairEvidence, pair_evidence
from kst.building.learning import learn
from kst.building.polishing import polish
from kst.building.proposals import EvidenceLevel, Graph, propose
from kst.fitting.classes import fit_classes

NAMES = ["007", "x^2 (a+b)", "a,b", "=1+1", "NA", "é", "g", "h", "i", "j"]
PLANTED = {(NAMES[0], NAMES[1]), (NAMES[2], NAMES[3])}


def simulate(edges, count=1500):
    """Ability makes early items easier. Only `edges` are prerequisites."""
    rng = np.random.default_rng(0)
    chances = expit(1.5 * rng.normal(size=(count, 1)) - np.linspace(-1.5, 1.5, len(NAMES)))
    states = pd.DataFrame(rng.random(chances.shape) < chances, columns=NAMES)
    for prerequisite, item in edges:
        states[item] &= states[prerequisite]
    right = rng.random(chances.shape) < np.where(states, 0.9, 0.03)
    return pd.DataFrame(right.astype(int), columns=NAMES)


def edges_of(structure):
    return {(p, q) for q, own in structure.prerequisites().items() for p in own[0]}


def test_ability_alone_makes_no_prerequisites_and_the_result_says_what_to_do(cli):
    simulate([]).to_csv("answers.csv", index=False)
    shown = cli("learn", "answers.csv", "-o", "learned.csv").stdout
    assert edges_of(kst.read_structure("learned.csv")) == set()
    assert "No prerequisite was found, on 1,500 students" in shown and "as --from" in shown


def test_planted_edges_are_found():
    structure = kst.learn_structure(simulate(PLANTED))
    assert structure.is_learning_space
    assert edges_of(structure) == PLANTED


def test_an_experts_graph_is_revised_with_evidence(cli):
    frame = simulate(PLANTED)
    frame.to_csv("answers.csv", index=False)
    wrong, untested = ("h", "NA"), ("j", "never asked")
    start = kst.Structure.from_prerequisites([min(PLANTED), wrong, untested], [*NAMES, untested[1]])
    kst.write_structure(start, "expert.csv")
    result = cli.json(
        "learn", "answers.csv", "--from", "expert.csv", "-o", "new.csv", "--changes", "why.csv"
    )
    assert edges_of(kst.read_structure("new.csv")) == PLANTED | {untested}
    dropped, added = result["changes"]
    assert (dropped["change"], dropped["prerequisite"], dropped["item"]) == ("drop", *wrong)
    assert (added["change"], added["prerequisite"], added["item"]) == ("add", *max(PLANTED))
    assert dropped["log_bayes_factor"] < -10 and added["log_bayes_factor"] > 10
    assert added["right_without"] == pytest.approx(frame["=1+1"][frame["a,b"] == 0].mean())
    assert added["right_without"] < added["expected_by_ability"]
    assert list(pd.read_csv("why.csv", na_filter=False)["item"]) == ["NA", "'=1+1"]


def test_the_gain_is_the_change_in_likelihood_that_the_edge_makes():
    frame, plain = simulate(PLANTED, 60), kst.Structure.from_prerequisites([], NAMES)
    answers = kst.read_responses(frame)
    model = fit_classes(plain, answers, starts=1, max_iterations=60).model
    g = model.prior.g.copy()
    g[:, 1] = np.minimum(g[:, 1] / g[:, 0], 1)
    linked = kst.Model(
        kst.Structure.from_prerequisites([NAMES[:2]], NAMES),
        model.rates.careless,
        model.rates.guess,
        prior=type(model.prior)(model.prior.weights, g),
    )
    change = linked.log_likelihood(answers) - model.log_likelihood(answers)
    assert pair_evidence(model, answers).gain[0, 1] == pytest.approx(change)


def test_proposals_stay_acyclic_and_exact_however_much_is_linked():
    size, rng = 100, np.random.default_rng(0)
    ones = np.ones((size, size))
    strength = np.where(rng.random((size, size)) < 0.1, 1 + rng.random((size, size)), 0)
    evidence = PairEvidence(ones, np.triu(ones), strength, ones / 100, ones, ones)
    empty = Graph.of(kst.Structure.from_prerequisites([], list(map(str, range(size)))))
    graph = propose(empty, evidence, evidence, EvidenceLevel("any", 2, 0.1, 0))
    assert len(graph.edges) > size / 2
    assert graph.structure().is_learning_space and kst.Model(graph.structure()).is_exact


def test_alternatives_are_kept():
    start = kst.Structure.from_clauses({"a": [], "b": [], "c": [], "d": [["a", "b"], ["a", "c"]]})
    graph = Graph.of(start)
    assert graph.edges == {(0, 3)}
    assert graph.structure() == start


def test_too_few_students_change_nothing():
    start = kst.Structure.from_prerequisites([("h", "NA")], NAMES)
    with pytest.warns(kst.KstWarning, match="at least 20 students"):
        learned = learn(simulate(PLANTED, 3), start)
    assert learned.structure == start and learned.changes.empty


def test_mistakes_are_named(cli):
    simulate([], 30).to_csv("answers.csv", index=False)
    assert "is an input" in cli.error("learn", "answers.csv", "-o", "answers.csv")
    odd = kst.Structure.from_states([set(), {"g", "h"}, {"h", "i"}], NAMES)
    with pytest.raises(kst.KstError, match="kst repair"):
        kst.learn_structure(simulate([], 30), odd)


def test_polishing_tells_a_common_prerequisite_from_a_chain():
    star = {(NAMES[2], NAMES[3]), (NAMES[2], NAMES[4])}
    answers = kst.read_responses(simulate(sorted(star), 3000))
    chain = kst.Structure.from_prerequisites([NAMES[2:4], NAMES[3:5]], NAMES)
    model = fit_classes(chain, answers, classes=8, traits=1).model
    evidence = pair_evidence(model, answers)
    graph = polish(Graph.of(chain), frozenset(), model, answers, evidence)
    assert edges_of(graph.structure()) == star


def test_the_structure_and_its_changes_take_one_run(monkeypatch):
    runs, table = [], simulate([], 10)
    monkeypatch.setattr(learning, "learn", lambda *given: runs.append(given) or learn(*given))
    start = kst.Structure.from_prerequisites([("g", "h")], NAMES)
    with pytest.warns(kst.KstWarning):
        assert kst.learn_structure(table, start) == start
        assert kst.proposed_edges(table.copy(), start).empty and len(runs) == 1
        table.iloc[0, 0] ^= 1
        kst.learn_structure(table, start)
        kst.learn_structure(table, start, seed=1)
        assert kst.learn_structure(table, seed=1) != start and len(runs) == 4
