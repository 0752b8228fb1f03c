import numpy as np
import pytest
from random_graphs import random_graph

import items
import kst
from kst.inference.belief import Belief
from kst.inference.elimination import _StateCounter
from kst.inference.tree import circuit_of_clauses


@pytest.mark.parametrize("seed", range(5))
def test_the_states_of_a_bag_are_counted(seed):
    family, bag = random_graph(10, 2, seed).family, 0b1101101110
    needs = family.necessary
    states = [s for s in range(1024) if all(needs[q] & ~s == 0 for q in range(10) if s >> q & 1)]
    assert _StateCounter(needs).states(bag) == len({state & bag for state in states})


def test_a_model_has_a_smaller_circuit_with_the_same_states():
    structure = kst.read_structure(items.BUNDLED_COURSE)
    family = structure.family
    plain = circuit_of_clauses(family.clauses, family.necessary)
    polished = kst.Model(structure, prior="uniform").family.circuit
    assert polished.gates < 0.75 * plain.gates
    saved = kst.Model(structure, prior="uniform").to_dict()
    assert kst.Model.from_dict(saved).family.circuit.gates == polished.gates
    np.testing.assert_allclose(
        Belief.uniform(polished).probabilities(), Belief.uniform(plain).probabilities()
    )
