"""The passes over a circuit as it stands, gate by gate. They keep a result for every node.

Fitting needs that, and small circuits need nothing more. One student's passes are in `sweeps`.
Classes of student are held in blocks of eight, so most arrays are [block, node, lane].

- `value[block, node]` is the node's weight, as a mantissa and an exponent. It cannot underflow,
  however many answers contradict each other.
- `share[block, gate]` is the part of a sum that comes from its left operand.
- `flow[block, node]` is the probability that the student is of that class and has a state whose
  term passes through the node. At a leaf, that is the chance of being mastered, or ready.

Only `value` needs the wide range. All other passes work on probabilities.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Floats
from kst.compiled import compiled, inlined
from kst.inference.lanes import (
    WIDTH,
    exponent_of,
    increase,
    load,
    mantissa_of,
    maximum,
    power_of_two,
    spread,
    store,
    total,
)

Operands = NDArray[np.uint32]


@inlined
def added(a: Any, exponent_a: Any, b: Any, exponent_b: Any) -> tuple[Any, Any, Any]:
    """The sum of two weights as a number and an exponent, and the first one's share of it."""
    exponent = maximum(exponent_a, exponent_b)
    left = a * power_of_two(exponent_a - exponent)
    result = left + b * power_of_two(exponent_b - exponent)
    return result, exponent, left / result


@compiled
def ascend(
    operands: Operands, is_sum: Bools, leaves: int, stale: Bools, value: Floats, share: Floats
) -> None:
    """Recompute the gates above the leaves that are marked stale, and clear the marks."""
    gates = np.empty(len(operands), np.uint32)
    count = 0
    for gate in range(np.uint32(leaves), np.uint32(len(operands))):
        changed = stale[operands[gate, 0]] | stale[operands[gate, 1]]
        stale[gate] = changed
        gates[count] = gate
        count += changed
    stale[:leaves] = False
    for block in range(len(value)):
        values, shares = value[block], share[block]
        for gate in gates[:count]:
            a, b = 2 * operands[gate, 0], 2 * operands[gate, 1]
            exponent_a, exponent_b = load(values, a + 1), load(values, b + 1)
            if is_sum[gate]:
                result, exponent, left = added(
                    load(values, a), exponent_a, load(values, b), exponent_b
                )
                store(shares, gate, left)
            else:
                exponent = exponent_a + exponent_b
                result = load(values, a) * load(values, b)
            store(values, 2 * gate, mantissa_of(result))
            store(values, 2 * gate + 1, exponent + exponent_of(result))


@compiled
def descend(
    operands: Operands,
    is_sum: Bools,
    leaves: int,
    root: int,
    totals: Floats,
    share: Floats,
    flow: Floats,
    notions: int,
) -> Floats:
    """Fill `flow`, and return each notion's probability."""
    classes = np.zeros(len(flow) * WIDTH)
    classes[: len(totals)] = np.exp(totals - totals.max())
    classes /= classes.sum()
    for block in range(len(flow)):
        flows, shares = flow[block], share[block]
        for node in range(len(operands)):
            store(flows, node, spread(0.0))
        store(flows, root, load(classes, block))
        for signed in range(len(operands) - 1, leaves - 1, -1):
            gate = np.uint32(signed)
            left = right = load(flows, gate)
            if is_sum[gate]:
                left = left * load(shares, gate)
                right = right - left
            increase(flows, operands[gate, 0], left)
            increase(flows, operands[gate, 1], right)
    probabilities = np.empty(notions)
    for notion in range(notions):
        mass = spread(0.0)
        for block in range(len(flow)):
            mass = mass + load(flow, block * len(operands) + 1 + notion)
        probabilities[notion] = min(total(mass), 1.0)
    return probabilities


@compiled
def best_state(operands: Operands, is_sum: Bools, leaves: int, root: int, points: Floats) -> Bools:
    """The state whose notions have the most points in all."""
    best = np.zeros(len(operands))
    shares = np.empty(len(operands))
    best[1 : 1 + len(points)] = points
    for gate in range(np.uint32(leaves), np.uint32(len(operands))):
        left, right = best[operands[gate, 0]], best[operands[gate, 1]]
        best[gate] = max(left, right) if is_sum[gate] else left + right
        shares[gate] = left >= right
    states = trace(operands, is_sum, leaves, root, shares, np.zeros((1, 2 * len(points))))
    return states.ravel()


@compiled
def trace(
    operands: Operands, is_sum: Bools, leaves: int, root: int, shares: Floats, uniforms: Floats
) -> Bools:
    """For each row of `uniforms`, one state, found by choosing at each sum by its share.

    A row has two numbers for each notion, since a term meets no more sums than that.
    """
    notions = uniforms.shape[1] // 2
    states = np.zeros((len(uniforms), notions), np.bool_)
    stack = np.empty(leaves, np.uint32)
    for row in range(len(uniforms)):
        stack[0], height, used = root, 1, 0
        while height:
            height -= 1
            node = stack[height]
            while node >= leaves:
                side = 0
                if is_sum[node]:
                    side = int(uniforms[row, used] >= shares[node])
                    used += 1
                else:
                    stack[height] = operands[node, 1]
                    height += 1
                node = operands[node, side]
            if 1 <= node <= notions:
                states[row, node - 1] = True
    return states
