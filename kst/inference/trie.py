"""The circuit of a list of states: its one table, with equal tails of rows shared."""

from collections.abc import Sequence

import numpy as np

from kst.bits import from_matrix, to_matrix
from kst.inference.circuit import ONE, ZERO, Circuit, CircuitBuilder


def circuit_of_states(
    states: Sequence[int], fringes: Sequence[int], notions: int, leaf_each: bool = False
) -> Circuit:
    """With `leaf_each`, every state has a leaf of its own, to carry its probability."""
    builder = CircuitBuilder(notions, len(states) if leaf_each else 0)
    mastered = to_matrix(states, notions)
    # Rarely mastered notions go to the tails, where they are mostly absent and cost nothing.
    order = np.argsort(mastered.sum(axis=0), kind="stable")
    labels = np.stack([mastered[:, order], to_matrix(fringes, notions)[:, order]], axis=2)
    rows = from_matrix(labels.reshape(len(states), -1))  # two bits a notion
    nodes = {row: builder.first_other_leaf + i if leaf_each else ONE for i, row in enumerate(rows)}
    for notion in order.tolist():
        leaves = ONE, builder.mastered(notion), builder.ready(notion)
        shorter: dict[int, int] = {}
        for row in sorted(nodes):
            term = builder.multiply(leaves[row & 3], nodes[row])
            shorter[row >> 2] = builder.add(shorter.get(row >> 2, ZERO), term)
        nodes = shorter
    return builder.finish(nodes[0])
