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

import math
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
    with_lane,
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
    gates = np.zeros(len(operands), np.uint32)
    count = 0
    for gate in range(np.uint32(leaves), np.uint32(len(operands))):
        changed = stale[operands[gate, 0]] | stale[operands[gate, 1]]
        stale[gate] = changed
        gates[count] = gate
        count += changed
    for leaf in range(leaves):
        stale[leaf] = False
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


@inlined
def fill_weights(totals: Floats, into: Floats, stride: int) -> None:
    """The classes' probabilities, from their logs, in every so many vectors of an array."""
    top, mass = -math.inf, 0.0
    for index in range(len(totals)):
        top = max(top, totals[index])
    for first in range(0, len(totals), WIDTH):
        weights = spread(0.0)
        for lane in range(min(WIDTH, len(totals) - first)):
            weights = with_lane(weights, lane, math.exp(totals[first + lane] - top))
        store(into, first // WIDTH * stride, weights)
        mass += total(weights)
    for block in range((len(totals) + WIDTH - 1) // WIDTH):
        store(into, block * stride, load(into, block * stride) / mass)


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
    classes, probabilities = np.zeros(len(flow) * WIDTH), np.zeros(notions)
    fill_weights(totals, classes, 1)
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
    for notion in range(notions):
        mass = spread(0.0)
        for block in range(len(flow)):
            mass = mass + load(flow, block * len(operands) + 1 + notion)
        probabilities[notion] = min(total(mass), 1.0)
    return probabilities


@compiled
def search(
    operands: Operands, is_sum: Bools, leaves: int, root: int, points: Floats, state: Bools
) -> None:
    """Find the state whose notions have the most points in all."""
    best, shares = np.zeros(len(operands)), np.zeros(len(operands))
    for notion in range(len(points)):
        best[1 + notion], state[notion] = points[notion], False
    for gate in range(np.uint32(leaves), np.uint32(len(operands))):
        left, right = best[operands[gate, 0]], best[operands[gate, 1]]
        best[gate] = max(left, right) if is_sum[gate] else left + right
        shares[gate] = left >= right
    stack = np.zeros(leaves, np.uint32)
    _follow(operands, is_sum, root, shares, np.zeros(2 * len(points)), stack, state)


@compiled
def trace(
    operands: Operands, is_sum: Bools, leaves: int, root: int, shares: Floats, uniforms: Floats
) -> Bools:
    """For each row of `uniforms`, one state, found by choosing at each sum by its share.

    A row has two numbers for each notion, since a term meets no more sums than that.
    """
    states = np.zeros((len(uniforms), uniforms.shape[1] // 2), np.bool_)
    stack = np.zeros(leaves, np.uint32)
    for row in range(len(uniforms)):
        _follow(operands, is_sum, root, shares, uniforms[row], stack, states[row])
    return states


@inlined
def _follow(
    operands: Operands,
    is_sum: Bools,
    root: int,
    shares: Floats,
    uniforms: Floats,
    stack: Operands,
    state: Bools,
) -> None:
    """Mark one term's notions. The stack has a place for each leaf."""
    stack[0], height, used = root, 1, 0
    while height:
        height -= 1
        node = stack[height]
        while node >= len(stack):
            side = 0
            if is_sum[node]:
                side = int(uniforms[used] >= shares[node])
                used += 1
            else:
                stack[height] = operands[node, 1]
                height += 1
            node = operands[node, side]
        if 1 <= node <= len(state):
            state[node - 1] = True
