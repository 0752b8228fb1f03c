"""What the two ways of holding states, as clauses and as a list, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_

from kst.bits import Bools, mask_of, members, union
from kst.inference.circuit import Circuit


class BaseFamily(ABC):
    """A family of sets of notions. No two notions are in exactly the same states."""

    size: int

    @property
    def everything(self) -> int:
        return (1 << self.size) - 1

    @abstractmethod
    def __contains__(self, state: int) -> bool: ...

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def matrix(self, limit: int) -> Bools:
        """[state, notion], the smallest states first. More than `limit` states are refused."""

    @property
    @abstractmethod
    def circuit(self) -> Circuit: ...

    @property
    @abstractmethod
    def covered(self) -> int:
        """The notions that are in some state."""

    @property
    @abstractmethod
    def necessary(self) -> list[int]:
        """For each notion, the intersection of the states that hold it."""

    @property
    def common(self) -> int:
        """The notions that are in every state."""
        return 0 if 0 in self else reduce(and_, self.generators())

    @property
    @abstractmethod
    def missing_union(self) -> tuple[int, int] | None:
        """Two states whose union is no state, if there are any."""

    @property
    @abstractmethod
    def missing_path(self) -> tuple[int, int] | None:
        """Two states that no shortest path of single steps joins, if there are any."""

    @property
    def is_span(self) -> bool:
        """Whether the empty set and every union of states are states."""
        return 0 in self and not self.missing_union

    @property
    def is_accessible_space(self) -> bool:
        """Whether it is a learning space on the notions that it covers."""
        return self.is_span and not self.missing_path

    @abstractmethod
    def generators(self) -> Sequence[int]:
        """States such that every smallest step up from a state is a union with one of them."""

    def outer_fringe(self, state: int) -> int:
        return mask_of(q for q in members(self.everything & ~state) if state | 1 << q in self)

    def fringe_after(self, state: int, fringe: int, notion: int) -> int:
        """The outer fringe once a notion is added to a state whose outer fringe is `fringe`."""
        return self.outer_fringe(state | 1 << notion)

    def _with_step(self, state: int, fringe: int, step: int) -> tuple[int, int]:
        """A set with a step added, and its outer fringe."""
        for notion in members(step):
            state, fringe = state | 1 << notion, self.fringe_after(state, fringe, notion)
        return state, fringe

    def inner_fringe(self, state: int) -> int:
        return mask_of(q for q in members(state) if state ^ 1 << q in self)

    def next_steps(self, state: int) -> list[int]:
        """The smallest sets that lead from a state to a larger one."""
        if fringe := self.outer_fringe(state):
            return [1 << q for q in members(fringe)]
        if state == self.everything:
            return []
        return _smallest({s & ~state for s in self.generators() if s | state in self})

    @cached_property
    def depths(self) -> list[int]:
        """For each notion, the round in which a student learns it who takes every open step."""
        depths, known, depth = [0] * self.size, 0, 0
        fringe = self.outer_fringe(0)
        while known != self.everything:
            step = (
                fringe
                or union(_smallest({state & ~known for state in self.generators()}))
                or self.everything & ~known
            )
            for notion in members(step):
                depths[notion] = depth
            known, fringe = self._with_step(known, fringe, step)
            depth += 1
        return depths


def _smallest(steps: set[int]) -> list[int]:
    size = min((step.bit_count() for step in steps if step), default=-1)
    return sorted(step for step in steps if step.bit_count() == size)
