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
from kst.compiled import compiled, in_place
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
from kst.inference.passes import Operands, added, ascend
from kst.responses import Responses

_NEGLIGIBLE = 1e-9  # a block of classes this unlikely adds nothing to the counts
_LOG_2 = math.log(2)
_KEPT_ROWS = 4_000_000  # of students' programs, at 12 bytes each
_NARROW = 900  # powers of two within which a student's weights need no separate exponents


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
    """The E-step for one circuit and one set of answers, with its working memory.

    It keeps the students' programs, unless it runs only `once` for each.
    """

    def __init__(
        self, circuit: Circuit, notion_of: Ints, responses: Responses, once: bool = False
    ) -> None:
        self._circuit = circuit
        self._swapped = np.ascontiguousarray(circuit.operands[:, ::-1])
        self._answers = (
            responses.starts,
            1 + notion_of[responses.item],
            responses.answer.astype(np.int64) * len(notion_of) + responses.item,
        )
        self._slots = 1 + circuit.gates + 2 * int(np.diff(responses.starts).max(initial=0))
        self._blocks = 0
        # The programs' rows; each student's first row and number of slots; the rows in use.
        room = self._slots + 1 + (0 if once else min(_KEPT_ROWS, len(responses) * self._slots))
        places = np.zeros((len(responses), 2), np.int64)
        self._programs = np.empty((room, 3), np.uint32), places, np.zeros(1, np.int64)

    def _allocate(self, blocks: int) -> None:
        nodes, self._blocks = len(self._circuit.operands), blocks
        self._value = aligned(1, nodes, 2)
        self._value[:, : self._circuit.leaves] = np.array([[1.0], [0.0]])
        self._left, self._right, self._shift = (aligned(nodes, blocks) for _ in range(3))
        self._shift[self._circuit.is_sum] = 0
        self._scratch = aligned(4, self._slots, blocks)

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
        logs, classes = np.empty(len(students)), aligned(len(students), blocks)
        by_answer = aligned(4, *tables.mastered.shape[:2], blocks)
        ratio, without, mastered, missing = by_answer.reshape(4, *tables.mastered.shape)
        surplus, reach = np.empty((2, *tables.g.shape)), np.empty(math.prod(ratio.shape[:2]))
        _lay_out(tables.mastered, tables.missing, ratio, without, reach)
        by_answer[2:], classes = 0, classes.reshape(len(students), blocks * WIDTH)
        _expect(
            circuit.operands,
            *shape,
            circuit.root,
            prior,
            (tables.weights, ratio, without, reach / _NARROW),
            self._answers,
            students,
            self._programs,
            self._scratch,
            (logs, classes, mastered, missing, self._shift),
        )
        _push_down(circuit.operands, *shape, self._left, self._shift, surplus)
        return Counts(logs, classes, mastered, missing, surplus)


@in_place
def _lay_out(
    mastered: Floats, missing: Floats, ratio: Floats, without: Floats, reach: Floats
) -> None:
    """Fill two aligned tables, and `reach` with a bound on each row's ratios, in powers of two."""
    blocks = missing.shape[2] // WIDTH
    for row in range(len(reach)):
        powers = spread(0.0)
        for at in range(row * blocks, (row + 1) * blocks):
            store(without, at, load(missing, at))
            store(ratio, at, load(mastered, at) / load(missing, at))
            power = exponent_of(load(ratio, at))
            powers = maximum(powers, maximum(power + 1.0, 0.0 - power))
        # The 4-norm is at least the largest lane, and under twice that.
        reach[row] = math.sqrt(math.sqrt(total((powers * powers) * (powers * powers))))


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
    stale, notions, blocks = np.ones(len(operands), np.bool_), len(g), left.shape[1]
    found = np.empty((1, len(operands), WIDTH))
    for block in range(blocks):
        for notion in range(notions):
            chance = load(g, notion * blocks + block)
            store(value, 2 * (1 + notion), chance)
            store(value, 2 * (1 + notions + notion), spread(1.0) - chance)
        for order, share in (operands, left), (swapped, right):
            for leaf in range(leaves):
                stale[leaf] = True
            ascend(order, is_sum, leaves, stale, value, found)
            for gate in range(leaves, len(operands)):
                if is_sum[gate]:
                    store(share, gate * blocks + block, load(found, gate))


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
    tables: tuple[Floats, Floats, Floats, Floats],
    answers: tuple[Ints, Ints, Ints],
    students: Ints,
    programs: tuple[NDArray[np.uint32], Ints, Ints],
    scratch: Floats,
    results: tuple[Floats, Floats, Floats, Floats, Floats],
) -> None:
    """The block is the last index, so each row of a program is read once for all classes.

    `reach` is how far an answer can move a weight, as a share of the range of plain numbers.
    """
    (left, right), (weights, ratio, without, reach), (starts, leaf_of, row_of) = (
        prior,
        tables,
        answers,
    )
    (logs, classes, mastered, missing, shift), (rows, places, kept) = results, programs
    value, exponent, flow, share = scratch[0], scratch[1], scratch[2], scratch[3]
    blocks, slot_of = left.shape[1], np.empty(len(operands), np.uint32)
    scales, zero = np.empty(len(weights)), spread(0.0)
    for index, student in enumerate(students):
        start, count = starts[student], starts[student + 1] - starts[student]
        first_row, used = places[student, 0], places[student, 1]
        if not used:
            first_row, answered = kept[0], leaf_of[start : start + count]
            used = _write_program(operands, is_sum, leaves, answered, slot_of, rows[first_row:])
            rows[first_row, 0] = slot_of[root]
            if first_row + used + len(value) < len(rows):
                places[student, 0], places[student, 1], kept[0] = first_row, used, first_row + used
        top, joint, farthest = rows[first_row, 0] * blocks, classes[index], 0.0
        for answer in range(count):
            farthest += reach[row_of[start + answer]]
        is_wide = not farthest < 1
        for block in range(blocks):
            store(value, block, spread(1.0))
            store(joint, block, load(weights, block))
            store(scales, block, zero)
        for at in range((1 + count) * blocks if is_wide else 0):
            store(exponent, at, zero)
        for answer in range(count):
            row, own = row_of[start + answer] * blocks, (1 + answer) * blocks
            for block in range(blocks):
                store(value, own + block, load(ratio, row + block))
                store(flow, own + block, zero)
                common = load(joint, block) * load(without, row + block)
                if answer % 16 == 15:
                    increase(scales, block, exponent_of(common))
                    common = mantissa_of(common)
                store(joint, block, common)
        for slot in range(np.uint64(1 + count), np.uint64(used)):
            row, own = np.uint64(first_row) + slot, np.int64(slot) * blocks
            a, b, gate = rows[row, 0] * blocks, rows[row, 1] * blocks, rows[row, 2] * blocks
            if is_wide:
                for block in range(blocks):
                    first, second = load(value, a + block), load(value, b + block)
                    power_a, power_b = load(exponent, a + block), load(exponent, b + block)
                    result, power = first * second, power_a + power_b
                    if gate:
                        first = first * load(left, gate + block)
                        second = second * load(right, gate + block)
                        result, power, part = added(first, power_a, second, power_b)
                        store(share, own + block, part)
                    store(exponent, own + block, power + exponent_of(result))
                    store(value, own + block, mantissa_of(result))
                    store(flow, own + block, zero)
            elif gate:
                for block in range(blocks):
                    first = load(value, a + block) * load(left, gate + block)
                    result = first + load(value, b + block) * load(right, gate + block)
                    store(share, own + block, first / result)
                    store(value, own + block, result)
                    store(flow, own + block, zero)
            else:
                for block in range(blocks):
                    store(value, own + block, load(value, a + block) * load(value, b + block))
                    store(flow, own + block, zero)
        for block in range(blocks):
            common, own_value = load(joint, block), load(value, top + block)
            power = exponent_of(own_value) + (load(exponent, top + block) if is_wide else zero)
            common = common * mantissa_of(own_value)
            store(joint, block, mantissa_of(common))
            increase(scales, block, power + exponent_of(common))
        largest, mass = scales[0], zero
        for scale in scales:
            largest = max(largest, scale)
        for block in range(blocks):
            part = load(joint, block) * power_of_two(load(scales, block) - spread(largest))
            store(joint, block, part)
            mass = mass + part
        logs[index] = math.log(total(mass)) + largest * _LOG_2
        low, high = blocks, 0
        for block in range(blocks):
            of_class = load(joint, block) / spread(total(mass))
            store(joint, block, of_class)
            store(flow, block, zero)
            store(flow, top + block, of_class)
            if total(of_class) >= _NEGLIGIBLE:
                low, high = min(low, block), block + 1
        for slot in range(used - 1, count, -1):
            row, own = first_row + slot, slot * blocks
            a, b, gate = rows[row, 0] * blocks, rows[row, 1] * blocks, rows[row, 2] * blocks
            for block in range(low, high):
                first = second = load(flow, own + block)
                if gate:
                    first = second * load(share, own + block)
                    increase(shift, gate + block, first - second * load(left, gate + block))
                    second = second - first
                increase(flow, a + block, first)
                increase(flow, b + block, second)
        for answer in range(count):
            row, own = row_of[start + answer] * blocks, (1 + answer) * blocks
            for block in range(low, high):
                increase(mastered, row + block, load(flow, own + block))
                increase(missing, row + block, load(joint, block) - load(flow, own + block))


@compiled
def _push_down(
    operands: Operands, is_sum: Bools, leaves: int, left: Floats, shift: Floats, surplus: Floats
) -> None:
    """Turn the flow that each sum shifted to its left into the leaves' surplus, and clear it."""
    nodes, blocks, _ = left.shape
    flow = np.empty((nodes, WIDTH))
    for block in range(blocks):
        for node in range(nodes):
            store(flow, node, spread(0.0))
        for gate in range(nodes - 1, leaves - 1, -1):
            first = second = load(flow, gate)
            if is_sum[gate]:
                at = gate * blocks + block
                first = first * load(left, at) + load(shift, at)
                store(shift, at, spread(0.0))
                second = second - first
            increase(flow, operands[gate, 0], first)
            increase(flow, operands[gate, 1], second)
        for leaf in range(2 * surplus.shape[1]):
            store(surplus, leaf * blocks + block, load(flow, 1 + leaf))
