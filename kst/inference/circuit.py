"""A structure as sums and products: the flat form of the tree that every pass runs over.

Written out as a polynomial, a circuit has one term for each state: the product of
`mastered(q)` over the state's notions and of `ready(q)` over its outer fringe.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Ints, group_equal
from kst.inference.schedule import Steps, Upward, downward, upward

ZERO = -1  # no state; never an operand of a gate
ONE = 0


@dataclass(frozen=True, eq=False)
class Circuit:
    """Nodes are numbered: ONE, the mastered leaves, the ready leaves, other leaves, the gates.

    A gate's operands come before it. `operands` and `is_sum` have a row for every node.
    """

    notions: int
    leaves: int
    operands: NDArray[np.uint32]
    is_sum: Bools
    root: int

    @property
    def gates(self) -> int:
        return len(self.operands) - self.leaves

    @cached_property
    def sums(self) -> int:
        return int(self.is_sum.sum())

    @property
    def flat(self) -> tuple[NDArray[np.uint32], Bools, int, int]:
        """As the kernels of `passes` take it."""
        return self.operands, self.is_sum, self.leaves, self.root

    @cached_property
    def independent_parts(self) -> tuple[Ints, Ints]:
        """The root's factors: their notions as [turn, part], filled up with -1; and each's part."""
        unreached, above_parts = -2, -1
        part = [unreached] * len(self.operands)
        part[self.root] = above_parts
        left, right = self.operands.T.tolist()
        for gate in reversed(range(self.leaves, len(part))):
            if part[gate] == above_parts and self.is_sum[gate]:
                part[gate] = gate
            for node in left[gate], right[gate]:
                part[node] = max(part[node], part[gate])
        parts = group_equal(part[1 : 1 + self.notions])
        part_of = np.empty(self.notions, np.int64)
        for number, notions in enumerate(parts):
            part_of[notions] = number
        return np.array(list(zip_longest(*parts, fillvalue=-1)), np.int64), part_of

    @cached_property
    def upward(self) -> Upward:
        return upward(*self.flat)

    @property
    def steps_up(self) -> Steps:
        return self.upward.steps

    @cached_property
    def steps_to_mastered(self) -> Steps:
        return downward(self.operands, self.leaves, self.root, self.upward.sum_of, self.notions)

    @cached_property
    def steps_to_leaves(self) -> Steps:
        return downward(self.operands, self.leaves, self.root, self.upward.sum_of, self.leaves - 1)


class CircuitBuilder:
    """Makes gates. Asked twice for the same one, it gives the same node."""

    def __init__(self, notions: int, other_leaves: int = 0) -> None:
        self.notions = notions
        self.first_other_leaf = 1 + 2 * notions
        self._leaves = self.first_other_leaf + other_leaves
        self._gates: dict[int, int] = {}  # keyed by kind and operands, packed to save memory

    def mastered(self, notion: int) -> int:
        return 1 + notion

    def ready(self, notion: int) -> int:
        return 1 + self.notions + notion

    def add(self, a: int, b: int) -> int:
        if a == ZERO or b == ZERO:
            return max(a, b)
        return self._gates.setdefault(1 << 62 | a << 31 | b, self._leaves + len(self._gates))

    def multiply(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= ONE:
            return b if a == ONE else ZERO
        return self._gates.setdefault(a << 31 | b, self._leaves + len(self._gates))

    def finish(self, root: int) -> Circuit:
        keys = np.concatenate(
            [np.zeros(self._leaves, np.int64), np.fromiter(self._gates, np.int64)]
        )
        operands = np.column_stack([keys >> 31, keys]) & (1 << 31) - 1
        return Circuit(
            self.notions, self._leaves, operands.astype(np.uint32), keys >> 62 == 1, root
        )
