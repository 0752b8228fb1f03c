"""Any family at all, held as the list of its states."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from kst.bits import group_equal, members, select, transpose, union
from kst.inference.circuit import Circuit
from kst.inference.trie import circuit_of_states
from kst.structures.family import Family
from kst.structures.rules import Rules, rules_from_base


class Listing(Family):
    def __init__(self, states: Iterable[int], size: int) -> None:
        self.size = size
        self._members = set(states)
        self.states = sorted(sorted(self._members), key=int.bit_count)

    def __contains__(self, state: int) -> bool:
        return state in self._members

    def count(self) -> int:
        return len(self.states)

    @property
    def covered(self) -> int:
        return union(self.states)

    def generators(self) -> Sequence[int]:
        return self.states

    @cached_property
    def _outer_fringes(self) -> list[int]:
        fringes = dict.fromkeys(self.states, 0)
        for notion in range(self.size):
            bit = 1 << notion
            for below in self._members.intersection([s ^ bit for s in self.states if s & bit]):
                fringes[below] |= bit
        return list(fringes.values())

    @cached_property
    def circuit(self) -> Circuit:
        return circuit_of_states(self.states, self._outer_fringes, self.size)

    @cached_property
    def circuit_by_state(self) -> Circuit:
        """A circuit with a leaf for each of `states`, in that order."""
        return circuit_of_states(self.states, [0] * len(self.states), self.size, leaf_each=True)

    @cached_property
    def _closure(self) -> tuple[list[int], tuple[int, int] | None]:
        """Grow the base from the smallest state up, until a union falls outside the list."""
        base, unions = [], {0}
        for state in self.states:
            if state not in unions:
                base.append(state)
                grown = {state | other for other in unions}
                if not grown <= self._members:
                    other = next(s for s in self.states if s | state not in self)
                    return self.states, (other, state)
                unions |= grown
        return base, None

    @property
    def missing_union(self) -> tuple[int, int] | None:
        return self._closure[1]

    @cached_property
    def span(self) -> Rules:
        return rules_from_base(self._closure[0], self.size)

    @cached_property
    def missing_path(self) -> tuple[int, int] | None:
        if 0 in self and not self.missing_union:
            return self.span.missing_path
        # A path can always start toward every other state unless one agrees on both fringes.
        holding = transpose(self.states, self.size)
        everyone = (1 << len(self.states)) - 1
        for index, state in enumerate(self.states):
            agreeing = everyone ^ 1 << index
            for notion in members(self.inner_fringe(state) | self._outer_fringes[index]):
                agreeing &= holding[notion] if state >> notion & 1 else ~holding[notion]
            if agreeing:
                return state, self.states[next(members(agreeing))]
        return None

    def project(self, notions: list[int]) -> tuple[list[list[int]], "Listing"]:
        traces = select(self.states, self.size, notions)
        groups, states = merge_columns(traces, len(notions))
        return groups, Listing(states, len(groups))


def merge_columns(sets: Sequence[int], width: int) -> tuple[list[list[int]], list[int]]:
    """The groups of elements that are in the same sets, and the sets written on those groups."""
    groups = group_equal(transpose(sets, width))
    return groups, select(sets, width, [group[0] for group in groups])
