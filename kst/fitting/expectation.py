"""The E-step of the class model: exact, for many students, at the cost of their answers alone.

Divided by its prior value, a gate with no answered leaf below it is 1, a product with one such
operand is a copy of the other, and a sum is a mean weighted by its prior shares. So a student
needs only a short program of the remaining gates. What the answers change is how each sum splits
its flow; those changes add up over students, and one pass takes them down to the leaves.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled
from kst.inference.circuit import Circuit
from kst.inference.lanes import (
    WIDTH,
    aligned,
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
from kst.inference.passes import Operands, ascend
from kst.responses import Responses

_NEGLIGIBLE = 1e-9  # a block of classes this unlikely adds nothing to the counts
_LOG_2 = math.log(2)


@dataclass(frozen=True)
class Tables:
    """A class model as arrays. The last axis is the class."""

    weights: Floats
    g: Floats  # [notion, class]
    mastered: Floats  # [answer, item, class]: the answer's probability if the item is mastered
    missing: Floats  # and if it is not

    def in_whole_blocks(self) -> tuple["Tables", Ints]:
        """With the last class split to fill the lanes, and the class that each lane stands for."""
        classes = len(self.weights)
        owner = np.minimum(np.arange(classes + -classes % WIDTH), classes - 1)
        weights, *rest = (table.take(owner, axis=-1) for table in vars(self).values())
        return Tables(weights / np.bincount(owner)[owner], *rest), owner


@dataclass(frozen=True)
class Counts:
    """What is expected of some students, given their answers."""

    log_likelihoods: Floats  # [student]
    classes: Floats  # [student, class]
    mastered: Floats  # [answer, item, class]: such answers by those who have mastered the item
    missing: Floats  # and by those who have not
    surplus: Floats  # [mastered or ready, notion, class]: students beyond what the prior expects


class Expectation:
    """The E-step for one circuit and one set of answers, with its working memory."""

    def __init__(self, circuit: Circuit, notion_of: Ints, responses: Responses) -> None:
        self._circuit = circuit
        self._swapped = np.ascontiguousarray(circuit.operands[:, ::-1])
        self._answers = (
            responses.starts,
            1 + notion_of[responses.item],
            responses.answer.astype(np.int64) * len(notion_of) + responses.item,
        )
        self._slots = 1 + circuit.gates + 2 * int(np.diff(responses.starts).max(initial=0))
        self._blocks = 0

    def _allocate(self, blocks: int) -> None:
        nodes, self._blocks = len(self._circuit.operands), blocks
        self._value = aligned(1, nodes, 2)
        self._value[:, : self._circuit.leaves] = np.array([[1.0], [0.0]])
        self._left, self._right, self._shift = (aligned(blocks, nodes) for _ in range(3))
        self._scratch = aligned(self._slots, 2), aligned(self._slots), aligned(blocks, self._slots)

    def counts(self, tables: Tables, students: Ints) -> Counts:
        if len(tables.weights) % WIDTH:
            whole, owner = tables.in_whole_blocks()
            logs, *by_class = vars(self.counts(whole, students)).values()
            merge = owner[:, None] == np.arange(len(tables.weights))
            return Counts(logs, *(counts @ merge for counts in by_class))
        circuit, blocks = self._circuit, len(tables.weights) // WIDTH
        if blocks != self._blocks:
            self._allocate(blocks)
        shape = circuit.is_sum, circuit.leaves
        prior = self._left, self._right
        _share(circuit.operands, self._swapped, *shape, tables.g, self._value, *prior)
        logs, classes = np.empty(len(students)), np.empty((len(students), blocks * WIDTH))
        mastered, missing = np.zeros((2, *tables.mastered.shape))
        surplus = np.empty((2, *tables.g.shape))
        self._shift[:] = 0
        _expect(
            circuit.operands,
            *shape,
            circuit.root,
            prior,
            (tables.weights, tables.mastered / tables.missing, tables.missing),
            self._answers,
            students,
            self._scratch,
            (logs, classes, mastered, missing, self._shift),
        )
        _push_down(circuit.operands, *shape, self._left, self._shift, surplus)
        return Counts(logs, classes, mastered, missing, surplus)


@compiled
def _share(
    operands: Operands,
    swapped: Operands,
    is_sum: Bools,
    leaves: int,
    g: Floats,
    value: Floats,
    left: Floats,
    right: Floats,
) -> None:
    """Both prior shares of each sum: taken from 1, a tiny one would be lost."""
    stale, notions, blocks = np.ones(len(operands), np.bool_), len(g), len(left)
    for block in range(blocks):
        for notion in range(notions):
            chance = load(g, notion * blocks + block)
            store(value, 2 * (1 + notion), chance)
            store(value, 2 * (1 + notions + notion), spread(1.0) - chance)
        for order, share in (operands, left), (swapped, right):
            for leaf in range(leaves):
                stale[leaf] = True
            ascend(order, is_sum, leaves, stale, value, share[block : block + 1])


@compiled
def _write_program(
    operands: Operands,
    is_sum: Bools,
    leaves: int,
    answered: Ints,
    slot_of: NDArray[np.uint32],
    program: NDArray[np.uint32],
) -> int:
    """Slot 0 holds 1, and the next ones the answers. Each later one is a row of `program`.

    A row is two slots and a sum's gate, or 0 for a product. Returns the number of slots.
    """
    for leaf in range(leaves):
        slot_of[leaf] = 0
    used = np.uint32(1 + len(answered))
    for index, leaf in enumerate(answered):
        if slot_of[leaf]:
            program[used, 0], program[used, 1], program[used, 2] = slot_of[leaf], 1 + index, 0
            slot_of[leaf] = used
            used = np.uint32(used + 1)
        else:
            slot_of[leaf] = 1 + index
    for gate in range(np.uint32(leaves), np.uint32(len(operands))):
        a, b = slot_of[operands[gate, 0]], slot_of[operands[gate, 1]]
        needed = np.uint32((a != b) & (is_sum[gate] | (min(a, b) != 0)))
        program[used, 0], program[used, 1], program[used, 2] = a, b, gate * is_sum[gate]
        slot_of[gate] = max(max(a, b), np.uint32(used * needed))
        used = np.uint32(used + needed)
    return int(used)


@compiled
def _expect(
    operands: Operands,
    is_sum: Bools,
    leaves: int,
    root: int,
    prior: tuple[Floats, Floats],
    tables: tuple[Floats, Floats, Floats],
    answers: tuple[Ints, Ints, Ints],
    students: Ints,
    scratch: tuple[Floats, Floats, Floats],
    results: tuple[Floats, Floats, Floats, Floats, Floats],
) -> None:
    (left, right), (weights, ratio, without), (starts, leaf_of, row_of) = prior, tables, answers
    (value, flow, share), (logs, classes, mastered, missing, shift) = scratch, results
    blocks, nodes, slots = len(left), len(operands), len(value)
    slot_of, program = np.empty(nodes, np.uint32), np.empty((slots + 1, 3), np.uint32)
    exponents, zero = np.empty(len(weights)), spread(0.0)
    for index, student in enumerate(students):
        start, count = starts[student], starts[student + 1] - starts[student]
        answered = leaf_of[start : start + count]
        used = _write_program(operands, is_sum, leaves, answered, slot_of, program)
        top, joint = slot_of[root], classes[index]
        store(value, 0, spread(1.0))
        store(value, 1, zero)
        for block in range(blocks):
            common, scale = load(weights, block), zero
            for answer in range(count):
                row = row_of[start + answer] * blocks + block
                store(value, 2 * answer + 2, load(ratio, row))
                store(value, 2 * answer + 3, zero)
                common = common * load(without, row)
                if answer % 16 == 15:
                    common, scale = mantissa_of(common), scale + exponent_of(common)
            for slot in range(np.uint32(1 + count), np.uint32(used)):
                a, b, gate = 2 * program[slot, 0], 2 * program[slot, 1], program[slot, 2]
                exponent_a, exponent_b = load(value, a + 1), load(value, b + 1)
                if gate:
                    at, exponent = block * nodes + gate, maximum(exponent_a, exponent_b)
                    first = load(left, at) * load(value, a) * power_of_two(exponent_a - exponent)
                    second = load(right, at) * load(value, b) * power_of_two(exponent_b - exponent)
                    result = first + second
                    store(share, block * slots + slot, first / result)
                else:
                    exponent, result = exponent_a + exponent_b, load(value, a) * load(value, b)
                store(value, 2 * slot, mantissa_of(result))
                store(value, 2 * slot + 1, exponent + exponent_of(result))
            common = common * load(value, 2 * top)
            store(joint, block, mantissa_of(common))
            store(exponents, block, scale + load(value, 2 * top + 1) + exponent_of(common))
        largest, mass = exponents[0], zero
        for power in exponents:
            largest = max(largest, power)
        for block in range(blocks):
            part = load(joint, block) * power_of_two(load(exponents, block) - spread(largest))
            store(joint, block, part)
            mass = mass + part
        logs[index] = math.log(total(mass)) + largest * _LOG_2
        for block in range(blocks):
            of_class = load(joint, block) / spread(total(mass))
            store(joint, block, of_class)
            if total(of_class) < _NEGLIGIBLE:
                continue
            for signed in range(used):
                store(flow, signed, zero)
            store(flow, top, of_class)
            for signed in range(used - 1, count, -1):
                own = np.uint32(signed)
                first = second = load(flow, own)
                gate = program[own, 2]
                if gate:
                    at = block * nodes + gate
                    first = second * load(share, block * slots + own)
                    increase(shift, at, first - second * load(left, at))
                    second = second - first
                increase(flow, program[own, 0], first)
                increase(flow, program[own, 1], second)
            for answer in range(count):
                row = row_of[start + answer] * blocks + block
                increase(mastered, row, load(flow, 1 + answer))
                increase(missing, row, of_class - load(flow, 1 + answer))


@compiled
def _push_down(
    operands: Operands, is_sum: Bools, leaves: int, left: Floats, shift: Floats, surplus: Floats
) -> None:
    """Turn the flow that each sum shifted to its left into the surplus at each leaf."""
    blocks, nodes, _ = left.shape
    flow = np.empty((nodes, WIDTH))
    for block in range(blocks):
        for node in range(nodes):
            store(flow, node, spread(0.0))
        for gate in range(nodes - 1, leaves - 1, -1):
            first = second = load(flow, gate)
            if is_sum[gate]:
                first = first * load(left, block * nodes + gate) + load(shift, block * nodes + gate)
                second = second - first
            increase(flow, operands[gate, 0], first)
            increase(flow, operands[gate, 1], second)
        for leaf in range(2 * surplus.shape[1]):
            store(surplus, leaf * blocks + block, load(flow, 1 + leaf))
