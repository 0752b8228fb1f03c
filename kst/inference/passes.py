"""The passes over a circuit.

Classes of student are held in blocks of eight, so most arrays are [block, node, lane].

- `value[block, node]` is the node's weight, as a mantissa and an exponent. It cannot underflow,
  however many answers contradict each other.
- `share[block, gate]` is the part of a sum that comes from its left operand.
- `flow[block, node]` is the probability that the student is of that class and has a state whose
  term passes through the node. At a leaf, that is the chance of being mastered, or ready.

Only `value` needs the wide range. All other passes work on probabilities.
"""

import math

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Floats
from kst.compiled import compiled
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

_LOG_2 = math.log(2)


@compiled
def scale_leaf(value: Floats, leaf: int, log_factor: Floats) -> None:
    """Multiply a leaf's weight in each class by exp(log_factor[class])."""
    for index in range(len(log_factor)):
        block, lane = divmod(index, WIDTH)
        whole = np.floor(log_factor[index] / _LOG_2)
        mantissa = value[block, leaf, 0, lane] * math.exp(log_factor[index] - whole * _LOG_2)
        if mantissa >= 2:
            mantissa /= 2
            whole += 1
        value[block, leaf, 0, lane] = mantissa
        value[block, leaf, 1, lane] += whole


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
                exponent = maximum(exponent_a, exponent_b)
                left = load(values, a) * power_of_two(exponent_a - exponent)
                result = left + load(values, b) * power_of_two(exponent_b - exponent)
                store(shares, gate, left / result)
            else:
                exponent = exponent_a + exponent_b
                result = load(values, a) * load(values, b)
            store(values, 2 * gate, mantissa_of(result))
            store(values, 2 * gate + 1, exponent + exponent_of(result))


@compiled
def class_totals(value: Floats, root: int, log_weights: Floats) -> Floats:
    """For each class, the log of its weight times the sum over all states."""
    totals = log_weights.copy()
    for index in range(len(totals)):
        block, lane = divmod(index, WIDTH)
        totals[index] += (
            math.log(value[block, root, 0, lane]) + value[block, root, 1, lane] * _LOG_2
        )
    return totals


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
def covary(
    operands: Operands,
    is_sum: Bools,
    leaves: int,
    root: int,
    share: Floats,
    flow: Floats,
    points: Floats,
    scratch: Floats,
    moments: Floats,
) -> None:
    """Covariances with a score that gives `points[q]` for each mastered notion q.

    `moments[block, 0]` gets the score's covariance with being in each class, and
    `moments[block, 1 + q]` that with being in the class and having mastered q.
    """
    expected, moment = scratch[0], scratch[1]
    mean = spread(0.0)
    for node in range(leaves):
        store(expected, node, spread(0.0))
    for notion in range(len(points)):
        store(expected, 1 + notion, spread(points[notion]))
        for block in range(len(flow)):
            mean = mean + spread(points[notion]) * load(flow, block * len(operands) + 1 + notion)
    mean = spread(total(mean))
    for block in range(len(flow)):
        flows, shares = flow[block], share[block]
        for node in range(leaves):
            store(moment, node, spread(0.0))
        for signed in range(leaves, len(operands)):
            gate = np.uint32(signed)
            left, right = load(expected, operands[gate, 0]), load(expected, operands[gate, 1])
            if is_sum[gate]:
                left = load(shares, gate) * (left - right)
            store(expected, gate, left + right)
            store(moment, gate, spread(0.0))
        of_class = load(flows, root) * (load(expected, root) - mean)
        store(moment, root, of_class)
        for signed in range(len(operands) - 1, leaves - 1, -1):
            gate = np.uint32(signed)
            a, b = operands[gate, 0], operands[gate, 1]
            left = right = load(moment, gate)
            if is_sum[gate]:
                gain = load(flows, gate) * (load(expected, a) - load(expected, gate))
                left = load(shares, gate) * (left + gain)
                right = right - left
            increase(moment, a, left)
            increase(moment, b, right)
        store(moment, 0, of_class)
        for node in range(1 + len(points)):
            store(moments, block * (1 + len(points)) + node, load(moment, node))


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
