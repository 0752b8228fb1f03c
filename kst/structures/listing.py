"""Any family at all, held as the list of its states."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from kst.bits import Bools, group_equal, mask_of, members, select, to_matrix, transpose, union
from kst.errors import TooLargeError
from kst.inference.circuit import Circuit
from kst.inference.trie import circuit_of_states
from kst.structures.base_family import BaseFamily
from kst.structures.clause_family import ClauseFamily, span_of
from kst.structures.unions import check_listable

MAX_UNIONS = 200_000_000


class Listing(BaseFamily):
    def __init__(self, states: Iterable[int], size: int) -> None:
        self.size = size
        self._members = set(states)
        self.states = sorted(sorted(self._members), key=int.bit_count)
        self._everyone = (1 << len(self.states)) - 1

    def __contains__(self, state: int) -> bool:
        return state in self._members

    def count(self) -> int:
        return len(self.states)

    def matrix(self, limit: int) -> Bools:
        check_listable(len(self.states), limit)
        return to_matrix(self.states, self.size)

    @cached_property
    def covered(self) -> int:
        return union(self.states)

    @cached_property
    def _holding(self) -> list[int]:
        """For each notion, the positions in `states` of those that hold it."""
        return transpose(self.states, self.size)

    @cached_property
    def _lacking(self) -> list[int]:
        return [self._everyone ^ own for own in self._holding]

    @cached_property
    def necessary(self) -> list[int]:
        return [
            mask_of(p for p, other in enumerate(self._holding) if not own & ~other)
            for own in self._holding
        ]

    def generators(self) -> Sequence[int]:
        return self.states

    @cached_property
    def _fringes(self) -> tuple[list[int], list[int]]:
        inner, outer = dict.fromkeys(self.states, 0), dict.fromkeys(self.states, 0)
        for notion in range(self.size):
            bit = 1 << notion
            for below in self._members.intersection([s ^ bit for s in self.states if s & bit]):
                outer[below] |= bit
                inner[below | bit] |= bit
        return list(inner.values()), list(outer.values())

    @property
    def inner_fringes(self) -> list[int]:
        return self._fringes[0]

    @property
    def outer_fringes(self) -> list[int]:
        return self._fringes[1]

    @cached_property
    def circuit(self) -> Circuit:
        return circuit_of_states(self.states, self.outer_fringes, self.size)

    @cached_property
    def circuit_by_state(self) -> Circuit:
        """A circuit with a leaf for each of `states`, in that order."""
        return circuit_of_states(self.states, [0] * len(self.states), self.size, leaf_each=True)

    @cached_property
    def _closure(self) -> tuple[list[int], tuple[int, int] | None]:
        """Grow the base from the smallest state up, until a union falls outside the list."""
        base, unions = [], {0}
        tried = 0
        for state in self.states:
            if state not in unions:
                base.append(state)
                if (tried := tried + len(unions)) > MAX_UNIONS:
                    raise TooLargeError(
                        f"Checking this list takes more than the limit of {MAX_UNIONS:,} unions."
                    )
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
    def span(self) -> ClauseFamily:
        """The family of all unions of states."""
        return span_of(self._closure[0], self.size)

    @cached_property
    def missing_path(self) -> tuple[int, int] | None:
        if self.is_span:
            return self.span.missing_path
        # A path can always start toward every other state unless one agrees on both fringes.
        for state, inner, outer in zip(self.states, *self._fringes, strict=True):
            if (other := self.first_other(state, inner, outer)) is not None:
                return state, other
        return None

    def first_other(self, state: int, holding: int, lacking: int) -> int | None:
        """The smallest other state that holds some notions and lacks some."""
        found = self._everyone
        for notion in members(holding):
            found &= self._holding[notion]
        for notion in members(lacking):
            found &= self._lacking[notion]
        return next((self.states[i] for i in members(found) if self.states[i] != state), None)

    def project(self, notions: list[int]) -> tuple[list[list[int]], "Listing"]:
        traces = select(self.states, self.size, notions)
        groups, states = merge_columns(traces, len(notions))
        return groups, Listing(states, len(groups))


def merge_columns(sets: Sequence[int], width: int) -> tuple[list[list[int]], list[int]]:
    """The groups of elements that are in the same sets, and the sets written on those groups."""
    groups = group_equal(transpose(sets, width))
    return groups, select(sets, width, [group[0] for group in groups])
