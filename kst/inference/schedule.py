"""A circuit as lists of steps, arranged for the processor.

A sum takes over the products that only it uses. Steps that do not wait for each other stand
together, sorted by their shape, so that branches are foreseen. A value's slot is used again after
its last reader, so that the values of a large circuit stay in the cache.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Ints

Indices = NDArray[np.uint32]

# A step is a row of slots: four that it reads, and two that it writes. Then comes the number of its
# sum, from 1. Whatever a step lacks is 0, and slot 0 holds what changes nothing.
A, B, C, D, RESULT, LEFT, SUM = range(7)
ROOT = 1  # the slot that a downward pass starts from

_WINDOW = 256  # steps; sorting more of them together keeps more values alive


class Steps(NamedTuple):
    """After the `rows` have run, the results are in the slots `outputs`."""

    rows: Indices
    outputs: Indices
    slots: int
    fixed: int  # the first slots, which are filled beforehand


class Upward(NamedTuple):
    steps: Steps
    keeping: Steps  # the same, with a slot of its own for every result
    sum_of: Ints  # by node: its number as a sum, or 0


def upward(operands: Indices, is_sum: Bools, leaves: int, root: int) -> Upward:
    """Steps of RESULT = A B + C D, or of A B alone, with the leaves in the first slots.

    The one output is the root.
    """
    nodes, sums = len(operands), np.flatnonzero(is_sum)
    rows = np.zeros((nodes, SUM + 1), np.int64)
    rows[:, [A, B]], rows[:, RESULT], rows[:, SUM] = operands, np.arange(nodes), is_sum
    is_step = np.arange(nodes) >= leaves
    uses = np.bincount(np.append(operands[leaves:], root), minlength=nodes)
    can_join = is_step & ~is_sum & (uses == 1)
    for column, side in zip((A, C), operands[sums].T, strict=True):
        joins = can_join[side]
        rows[sums, column] = np.where(joins, operands[side, 0], side)
        rows[sums, column + 1] = np.where(joins, operands[side, 1], 0)
        is_step[side[joins]] = False
    rows = _sorted(rows[is_step], nodes)
    is_sum_step, sum_of = rows[:, SUM] > 0, np.zeros(nodes, np.int64)
    rows[is_sum_step, SUM] = sum_of[rows[is_sum_step, RESULT]] = 1 + np.arange(len(sums))
    own_slot = np.arange(nodes, dtype=np.uint32)
    own_slot[rows[:, RESULT]] = leaves + np.arange(len(rows))
    keeping = _renamed(rows, own_slot, [root], leaves + len(rows), leaves)
    return Upward(_in_slots(rows, nodes, leaves, [root]), keeping, sum_of)


def downward(operands: Indices, leaves: int, root: int, sum_of: Ints, wanted: int) -> Steps:
    """Steps that add up A to D. At a sum, they then divide that between LEFT and RESULT.

    A node gathers what its parents pass down, because adding to it in place would make each parent
    wait for the last. The outputs are ONE's, which is the root's, and those of the `wanted` leaves.
    """
    pairs, sums = operands.tolist(), sum_of.tolist()
    is_needed = [0 < leaf <= wanted for leaf in range(leaves)]
    for a, b in pairs[leaves:]:
        is_needed.append(is_needed[a] or is_needed[b])
    arriving: list[list[int]] = [[] for _ in pairs]
    arriving[root].append(ROOT)
    rows: list[tuple[int, ...]] = []

    def gathered(values: list[int], number: int = 0) -> int:
        """The name of a new step's RESULT. Its LEFT has the next one."""
        if len(values) < 2 and not number:
            return sum(values)
        name = ROOT + 1 + 2 * len(rows)
        rows.append((*(*values, 0, 0, 0, 0)[:4], name, number and name + 1, number))
        return name

    for gate in range(len(pairs) - 1, leaves - 1, -1):
        if arriving[gate]:
            right = gathered(arriving[gate], sums[gate])
            for node, value in zip(pairs[gate], (right + (sums[gate] > 0), right), strict=True):
                if is_needed[node]:
                    arriving[node].append(value)
                    if len(arriving[node]) == 4:
                        arriving[node] = [gathered(arriving[node])]
    outputs = [ROOT, *map(gathered, arriving[1 : 1 + wanted])]
    names, table = ROOT + 1 + 2 * len(rows), np.array(rows, np.int64).reshape(-1, SUM + 1)
    return _in_slots(_sorted(table, names), names, ROOT + 1, outputs)


def _sorted(rows: Ints, names: int) -> Ints:
    """Within each window, by how many steps each waits for, and then by shape."""
    turn_of, turns = [0] * names, []
    for place, (a, b, c, d, result, left, _) in enumerate(rows.tolist()):
        turn = 1 + max(place - place % _WINDOW, turn_of[a], turn_of[b], turn_of[c], turn_of[d])
        turn_of[result] = turn_of[left or result] = turn
        turns.append(turn)
    return rows[np.lexsort([*(rows[:, [B, C, D, SUM]] > 0).T, turns])]


def _in_slots(rows: Ints, names: int, fixed: int, outputs: Sequence[int]) -> Steps:
    """Turn the names of values into slots. The first ones are `fixed`, as their own slots."""
    last_use = np.zeros(names, np.int64)
    np.maximum.at(last_use, rows[:, :SUM], np.arange(len(rows))[:, None])
    last_use[:fixed] = last_use[outputs] = len(rows)
    ending = np.argsort(last_use, kind="stable")
    ends = np.searchsorted(last_use[ending], np.arange(len(rows) + 1)).tolist()
    slot_of, slots, dying = [*range(fixed)] + [0] * (names - fixed), fixed, ending.tolist()
    free: list[int] = []
    for place, written in enumerate(rows[:, [RESULT, LEFT]].tolist()):
        for name in filter(None, written):
            slot_of[name], slots = (free.pop(), slots) if free else (slots, slots + 1)
        for name in dying[ends[place] : ends[place + 1]]:
            if slot_of[name]:
                free.append(slot_of[name])
    return _renamed(rows, np.array(slot_of, np.uint32), outputs, slots, fixed)


def _renamed(rows: Ints, slot: Indices, outputs: Sequence[int], slots: int, fixed: int) -> Steps:
    table = np.column_stack([slot[rows[:, :SUM]], rows[:, SUM].astype(np.uint32)])
    return Steps(np.ascontiguousarray(table), slot[outputs], slots, fixed)
