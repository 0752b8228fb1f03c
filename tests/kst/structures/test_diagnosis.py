"""The diagnosis, listing, paths and equality against their definitions, by brute force."""

import json
import random
from itertools import combinations, product

import pytest
from brute import subsets
from small_structures import closed, random_clauses, random_structure, true_states

import kst
from kst import Structure
from kst.errors import KstError, TooLargeError
from kst.structures.diagnosis import diagnose

pytestmark = pytest.mark.filterwarnings("ignore::kst.errors.KstWarning")

SEEDS = range(500)


def steps_toward(states, start, goal):
    return any(start ^ {q} in states for q in start ^ goal)


def test_every_verdict_and_witness_follows_the_definitions():
    seen = set()
    for seed in SEEDS:
        structure = random_structure(seed)
        states, domain = true_states(structure), frozenset(structure.items)
        pairs = [(a, b) for a, b in product(states, states) if a != b]
        breaks = {
            "union_closed": {(a, b) for a, b in pairs if a | b not in states},
            "intersection_closed": {(a, b) for a, b in pairs if a & b not in states},
            "well_graded": {(a, b) for a, b in pairs if not steps_toward(states, a, b)},
            "learning_smoothness": {
                (a, b) for a, b in pairs if a < b and not steps_toward(states, a, b)
            },
            "learning_consistency": {
                (a, frozenset({q}), b)
                for a, b in pairs
                for q in domain - b
                if a < b and a | {q} in states and b | {q} not in states
            },
            "downgradable": {(a,) for a in states if a and all(a - {q} not in states for q in a)},
            "empty_state": {(s,) for s in {frozenset()} - states},
            "full_state": {(s,) for s in {domain} - states},
        }
        result = diagnose(structure)
        for name, found in breaks.items():
            verdict = result.checks[name]
            assert verdict.witness in found if found else verdict.holds, (seed, name)
            seen.add((name, verdict.holds))
        axioms = "empty_state", "full_state", "learning_smoothness", "learning_consistency"
        assert result.learning_space == (not any(breaks[name] for name in axioms))
        assert result.states == len(states)
        merged = structure.project([notion[0] for notion in structure.notions])
        assert result.checks["well_graded_on_notions"].holds == merged.is_well_graded
        assert set(result.forward_graded) == {
            q for q in domain if all(s | {q} in states for s in states)
        }
        assert set(result.backward_graded) == {
            q for q in domain if all(s - {q} in states for s in states)
        }
    assert len(seen) == 2 * len(breaks)


def test_states_base_atoms_and_relation():
    for seed in SEEDS:
        structure = random_structure(seed)
        states, listed = true_states(structure), list(structure.states())
        assert len(listed) == len(states) and set(listed) == states
        assert list(map(len, listed)) == sorted(map(len, listed))
        assert set(structure.base()) == {
            s for s in states if s != frozenset().union(*(t for t in states if t < s))
        }
        for q, atoms in structure.surmise_function().items():
            holding = [s for s in states if q in s]
            assert set(atoms) == {s for s in holding if not any(t < s for t in holding)}
        assert set(structure.surmise_relation()) == {
            (p, q)
            for p, q in product(structure.items, repeat=2)
            if p != q and all(p in s for s in states if q in s)
        }


def test_neighbourhoods_and_learning_paths():
    for seed in SEEDS[:200]:
        structure = random_structure(seed, most=5)
        states = true_states(structure)
        for state, distance in product(sorted(states, key=sorted)[:4], (1, 2, 3)):
            near = structure.neighbourhood(state, distance)
            assert len(near) == len(set(near))
            assert set(near) == {s for s in states if 0 < len(s ^ state) <= distance}

        def chains(among):
            lowest = [s for s in among if not any(t < s for t in among)]
            return [(s, *c) for s in lowest for c in chains([t for t in among if t > s])] or [()]

        assert set(map(tuple, structure.learning_paths())) == set(chains(states))
        assert structure.count_learning_paths() == len(chains(states))


def test_fringe_after_a_step():
    for seed in SEEDS[:100]:
        structure = random_structure(seed)
        family = structure.family
        for state in map(structure.state_mask, structure.states()):
            fringe = family.outer_fringe(state)
            for q in (q for q in range(family.size) if fringe >> q & 1):
                assert family.fringe_after(state, fringe, q) == family.outer_fringe(state | 1 << q)


def test_equality_is_that_of_the_states():
    structures = [random_structure(seed, most=3) for seed in range(90)]
    for a, b in combinations(structures, 2):
        assert (a == b) == (set(a.items) == set(b.items) and true_states(a) == true_states(b))
    for seed in SEEDS[:200]:
        structure = random_structure(seed)
        states, items = true_states(structure), structure.items[::-1]
        assert structure == Structure.from_states(states, items)
        assert hash(structure) == hash(Structure.from_states(states, items))
        assert (structure == Structure.from_base(states, items)) == (closed(states) == states)


def test_redundant_prerequisites_can_all_be_dropped_at_once():
    dropped = 0
    for seed in SEEDS:
        clauses = random_clauses(random.Random(seed), list("abcdef"))
        structure = Structure.from_clauses(clauses)
        result = diagnose(structure)
        edges, alternatives = result.redundant_edges, result.redundant_alternatives
        lean = {
            q: [
                [p for p in c if (p, q) not in edges]
                for c in own
                if (q, set(c)) not in alternatives
            ]
            for q, own in clauses.items()
        }
        assert true_states(Structure.from_clauses(lean)) == true_states(structure), seed
        dropped += bool(edges) + bool(alternatives)
    assert dropped > 100


def test_redundant_edges_are_those_outside_the_transitive_reduction(shared):
    import networkx as nx
    import pandas as pd

    path = shared / "data/graphs/geometry.csv"
    graph = nx.DiGraph(pd.read_csv(path).dropna().to_numpy().tolist())
    expected = set(graph.edges) - set(nx.transitive_reduction(graph).edges)
    assert set(diagnose(kst.read_structure(path)).redundant_edges) == expected


def test_structures_match_the_r_packages(shared):
    reference = json.loads((shared / "reference/r_packages.json").read_text())["structures"]
    for name, r in reference.items():
        structure = kst.read_structure(shared / "data" / name)
        result = diagnose(structure)
        assert (result.items, result.notions, result.states, result.knowledge_space) == (
            r["n_items"],
            r["n_notions"],
            r["n_states"],
            r["is_space"],
        ), name
        assert (result.base_size, len(structure.base())) == (
            r["base_size"],
            r["base_size_of_closure"],
        )
        assert len(result.unreachable_items) == r["items_in_no_state"]
        if r["is_space"]:
            assert result.checks["well_graded"].holds == r["well_graded"]
            assert (
                result.learning_space_of_notions == r["well_graded_after_merging_equivalent_items"]
            )
        else:
            closure = Structure.from_base(structure.base(), structure.items)
            assert len(closure.state_matrix()) == r["n_states_union_closure"]
        if "downgradable" in r:
            assert result.checks["downgradable"].holds == r["downgradable"]
            assert result.forward_graded == r["forward_graded"]
            assert result.backward_graded == r["backward_graded"]


def test_states_wider_than_a_machine_word():
    items = [f"q{i}" for i in range(150)]
    structure = Structure.from_prerequisites(zip(items, items[2:], strict=False), items)
    rows = structure.state_matrix()
    assert len({row.tobytes() for row in rows}) == len(rows) == 76**2
    assert (rows[:, :-2] >= rows[:, 2:]).all()


def test_too_many_states_are_refused_at_the_call():
    structure = Structure.from_prerequisites([], [f"q{i}" for i in range(300)])
    with pytest.raises(TooLargeError, match="limit"):
        structure.states()
    assert len(next(structure.learning_paths())) == 301
    assert len(subsets("abc")) == len(structure.project(["q1", "q2", "q3"]).state_matrix())


@pytest.mark.parametrize("arguments", [(-1,), (1.5,), (1, -1)])
def test_a_sample_needs_a_whole_count_and_seed(arguments):
    with pytest.raises(KstError, match="whole number"):
        Structure.from_prerequisites([("a", "b")]).sample(*arguments)
