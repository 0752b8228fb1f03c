import csv
import json
import random
from collections import Counter
from itertools import pairwise

import pytest
from brute import Case, cases, learnable, quietly, subsets
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import random_graph
from scipy.stats import chisquare

import kst
from items import BUNDLED_COURSE


def assert_agrees(case):
    structure = case.structure
    assert structure.count_states() == len(case.states)
    assert {s for s in subsets(case.items) if s in structure} == set(case.states)
    for state in case.states:
        assert structure.outer_fringe(state) == case.outer(state)
        assert structure.inner_fringe(state) == case.inner(state)


@settings(max_examples=300)
@given(cases())
def test_counts_membership_and_fringes(case):
    assert_agrees(case)


@settings(max_examples=200)
@given(cases(), st.data())
def test_projections(case, data):
    kept = data.draw(st.lists(st.sampled_from(case.items), min_size=1, unique=True))
    traces = list({state & set(kept) for state in case.states})
    assert_agrees(Case(case.structure.project(kept), traces))


@given(cases())
def test_plain_data_gives_the_same_structure(case):
    again = kst.Structure.from_dict(json.loads(json.dumps(case.structure.to_dict())))
    assert_agrees(Case(again, case.states))
    assert again.notions == case.structure.notions


@settings(max_examples=200)
@given(cases(most=5))
def test_properties_follow_their_definitions(case):
    states = set(case.states)
    is_space = {frozenset(), frozenset(case.items)} <= states and all(
        a | b in states for a in states for b in states
    )
    is_graded = all(any(a ^ {q} in states for q in a ^ b) for a in states for b in states if a != b)
    assert case.structure.is_knowledge_space == is_space
    assert case.structure.is_well_graded == is_graded
    assert case.structure.is_learning_space == (is_space and is_graded)


def test_alternatives_in_a_cycle_do_not_support_each_other():
    clauses = {"a": [["b"], ["c"]], "b": [["a"], ["d"]], "c": [[]], "d": [[]]}
    structure = kst.Structure.from_clauses(clauses)
    assert {"a", "b"} not in structure
    assert {"a", "b", "c"} in structure


def test_loops_and_cycles_are_reported_by_name():
    with pytest.warns(kst.KstWarning) as caught:
        structure = kst.Structure.from_prerequisites(map(tuple, ["aa", "bc", "cb", "cd"]))
    loop, cycle = (str(warning.message) for warning in caught)
    assert "own prerequisite" in loop and "'a'" in loop
    assert "equivalent" in cycle and "'b', 'c'" in cycle
    assert structure.outer_fringe(set()) == {"a", "b", "c"}


def test_samples_are_uniform():
    structure = random_graph(8, 1, seed=1)
    counts = Counter(structure.sample(20_000, seed=1))
    assert len(counts) == structure.count_states()
    assert all(state in structure for state in counts)
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_unrelated_items_and_long_chains_cost_little():
    names = [f"q{n}" for n in range(1_500)]
    assert kst.Structure.from_prerequisites([], names).count_states() == 2**1_500
    assert kst.Structure.from_prerequisites(pairwise(names)).count_states() == 1_501


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: kst.Structure.from_prerequisites([]), "at least one item"),
        (lambda: kst.Structure.from_prerequisites([("a", "b")], ["a"]), "'b' is not one"),
        (lambda: kst.Structure.from_prerequisites([(1, 2)]), "must be a string"),
        (lambda: kst.Structure.from_clauses({"add": [[]], "b": ["add"]}), "collection"),
        (lambda: kst.Structure.from_prerequisites([("a", "b")]).outer_fringe({"b"}), "not a state"),
        (lambda: kst.Structure.from_prerequisites([], map(str, range(5_001))), "limit"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(kst.KstError, match=message):
        make()


@pytest.mark.parametrize(
    "graph", ["geometry", "khan_2012", "common_core", "junyi", "junyi_numbered", "metacademy"]
)
def test_real_graphs_have_the_reference_counts(shared, graph):
    with (shared / "reference/state_counts.csv").open() as file:
        (row,) = (row for row in csv.DictReader(file) if row["graph"] == graph)
    structure = quietly(kst.read_structure, shared / f"data/graphs/{graph}.csv")
    assert (len(structure.items), len(structure.notions)) == (
        int(row["items"]),
        int(row["notions"]),
    )
    assert structure.count_states() == int(row["states"])


def test_the_bundled_course_is_a_learning_space_with_alternatives():
    course = kst.read_course(BUNDLED_COURSE)
    assert len(course.structure.items) >= 150
    assert course.structure.is_learning_space
    assert sum(len(own) > 1 for own in course.structure.family.clauses) >= 10
    for topic in course.topics.values():
        assert all(
            course.topics[name]["grade"] <= topic["grade"] for name in topic.get("needs", [])
        )


def test_dense_cycles_of_alternatives():
    rng = random.Random(1)
    for _ in range(600):
        items = list("abcde"[: rng.randint(3, 5)])
        clauses = {
            q: [frozenset(rng.sample(items, rng.randint(1, 2))) for _ in range(rng.randint(1, 2))]
            for q in items
        }
        assert_agrees(Case(quietly(kst.Structure.from_clauses, clauses), learnable(items, clauses)))
    clauses = {"a": [["d", "c"]], "b": [["a"], ["d", "c"]], "c": [["a", "b"]], "d": [["a"], ["b"]]}
    assert quietly(kst.Structure.from_clauses, clauses).notions == (tuple("abcd"),)
