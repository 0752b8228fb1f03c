from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from random_graphs import random_graph
from scipy.special import logsumexp

import kst
from kst.inference.belief import Belief


def leaf_probabilities(circuit, logs):
    """Gate by gate in logarithms, with a place for every node."""
    value, flow = [0.0, *logs], np.zeros(len(circuit.operands))
    gates = [(g, *circuit.operands[g]) for g in range(circuit.leaves, len(circuit.operands))]
    for gate, a, b in gates:
        value.append((np.logaddexp if circuit.is_sum[gate] else np.add)(value[a], value[b]))
    flow[circuit.root] = 1
    for gate, *sides in reversed(gates):
        for side in sides:
            flow[side] += flow[gate] * np.exp(circuit.is_sum[gate] * (value[side] - value[gate]))
    return flow[1 : circuit.leaves], value[circuit.root]


@pytest.mark.parametrize("prerequisites", [2, 3])
def test_steps_that_reuse_slots_agree_with_the_circuit(prerequisites):
    circuit = random_graph(150, prerequisites, seed=1, reach=12).family.circuit
    assert circuit.steps_up.slots - circuit.leaves < circuit.gates / 3
    assert len(circuit.steps_up.rows) > 512
    logs = np.random.default_rng(0).normal(0, [[1], [1], [300]], (3, circuit.leaves - 1))
    belief = Belief(circuit, logs, np.full(3, 1 / 3))
    expected, totals = zip(*(leaf_probabilities(circuit, own) for own in logs), strict=True)
    assert 3 * belief.by_class() == pytest.approx(np.array(expected), abs=1e-9)
    assert belief.probabilities() == pytest.approx(np.mean(expected, 0)[: circuit.notions])
    assert logsumexp(belief.log_weights + totals) == pytest.approx(0, abs=1e-9)


def test_beliefs_that_share_a_room_do_not_disturb_each_other():
    models = [kst.Model(random_graph(size, 1, seed=size)) for size in (12, 60)]
    students = [(m, [(m.structure.items[n], n % 2 == 0)]) for m in models for n in range(3)]
    items = np.arange(12)

    def results(posterior):
        drawn = posterior.belief.sample(5, np.random.default_rng(0))
        return posterior.information(items).tolist(), drawn.tolist()

    alone = [results(model.given(answers)) for model, answers in students]
    together = [model.given(answers) for model, answers in students]
    for posterior in together:
        posterior.mastery()
    assert list(map(results, together)) == alone
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(results, together * 20)) == alone * 20
