"""A union-closed family of any size, held as each notion's alternative prerequisites."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial, reduce
from itertools import islice
from operator import and_

from kst.bits import Bools, mask_of, members, minimal, picked, select, transpose, union
from kst.errors import TooLargeError
from kst.inference.circuit import Circuit
from kst.inference.tree import circuit_of_clauses, count_states
from kst.structures.base_family import BaseFamily
from kst.structures.clauses import (
    Clauses,
    check_size,
    closure,
    components_in_order,
    find_necessary,
    largest_state,
    merge_equivalent,
    without,
)
from kst.structures.unions import Words, all_unions, as_rows, check_listable

_COUNTED_BY_LISTING = 1_000_000
_FEW_ATOMS = 500


class ClauseFamily(BaseFamily):
    """A set is a state when it holds a whole clause of each of its notions.

    `clauses` keeps direct prerequisites only, and `necessary[q]` is the intersection of the
    states that hold q. A notion that is in no state has no clause.
    """

    def __init__(self, clauses: Clauses, atoms: Clauses | None = None) -> None:
        self._atoms = dict(enumerate(atoms or []))
        self.size = len(clauses)
        self._necessary = find_necessary(clauses)
        absent = mask_of(q for q, own in enumerate(clauses) if not own)
        components = components_in_order(clauses)
        self._cycles = [mask_of(component) for component in components if len(component) > 1]
        in_cycle = union(self._cycles)
        self.clauses: Clauses = []
        for q, own in enumerate(clauses):
            closed = own
            if not atoms:
                closed = minimal(closure(c | 1 << q, self.necessary) ^ 1 << q for c in own)
            # In a cycle, two notions could each leave a common prerequisite to the other.
            kept = self._highest(self.necessary[q] ^ 1 << q) if in_cycle >> q & 1 else 0
            self.clauses.append([self._highest(c) | kept for c in closed if not c & absent])
        # A set that holds all that is necessary to its members can lack a clause only for these.
        self._uncertain = mask_of(q for q, own in enumerate(self.clauses) if len(own) != 1)
        self._users = transpose([union(own) for own in self.clauses], self.size)

    @property
    def necessary(self) -> list[int]:
        return self._necessary

    def _highest(self, notions: int) -> int:
        """Those that no other of them needs."""
        unseen = notions
        while unseen:
            top = unseen.bit_length() - 1
            unseen &= ~self.necessary[top]
            notions &= ~self.necessary[top] | 1 << top
        return notions

    def _has_clause(self, notion: int, within: int) -> bool:
        for clause in self.clauses[notion]:  # noqa: SIM110 - a generator takes thrice the time
            if clause & within == clause:
                return True
        return False

    def __contains__(self, state: int) -> bool:
        return all(self._has_clause(q, state) for q in members(state))

    def outer_fringe(self, state: int) -> int:
        return union([own for clause, own in self._owners if clause & state == clause]) & ~state

    @cached_property
    def _owners(self) -> list[tuple[int, int]]:
        """Each distinct clause, with the notions that have it."""
        owners: dict[int, int] = {}
        for notion, own in enumerate(self.clauses):
            for clause in own:
                owners[clause] = owners.get(clause, 0) | 1 << notion
        return list(owners.items())

    def fringe_after(self, state: int, fringe: int, notion: int) -> int:
        state |= 1 << notion
        users = members(self._users[notion] & ~(state | fringe))
        return fringe & ~state | mask_of(q for q in users if self._has_clause(q, state))

    def inner_fringe(self, state: int) -> int:
        needed = 0
        for own in picked(self.clauses, state):
            held = own if len(own) == 1 else [clause for clause in own if clause & state == clause]
            needed |= reduce(and_, held, state)
        return state & ~needed

    @cached_property
    def circuit(self) -> Circuit:
        return circuit_of_clauses(self.clauses, self.necessary)

    def count(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        if self._cycles:  # the tree gains little on such a tangle, and is slow to build
            with suppress(TooLargeError):
                return int(self._listed(_COUNTED_BY_LISTING).shape[1])
        return count_states(self.clauses, self.necessary)

    def matrix(self, limit: int) -> Bools:
        return as_rows(self._listed(limit), self.size)

    def _listed(self, limit: int) -> Words:
        # Any set of the notions that are ready at one time can be learned.
        known, ready = 0, self.outer_fringe(0)
        while ready:
            check_listable(2 ** ready.bit_count(), limit)
            known, ready = self._with_step(known, ready, ready)
        return all_unions(self.base, self.size, limit)

    def is_within(self, other: "ClauseFamily") -> bool:
        """Whether every state is one of the other's too."""
        return not any(self._any_state(q, partial(other._has_clause, q)) for q in range(self.size))

    def is_always_removable(self, notion: int) -> bool:
        """Whether every state stays one without the notion."""

        def does_without(user: int, within: int) -> bool:
            return self._has_clause(user, within & ~(1 << notion))

        users = members(self._users[notion])
        return not any(self._any_state(q, partial(does_without, q)) for q in users)

    def _any_state(self, notion: int, abandon: Callable[[int], bool]) -> int | None:
        """A state with the notion in which `abandon` fails; it must stay true as a set grows."""
        return next(self._completions(self.necessary[notion], abandon), None)

    @cached_property
    def covered(self) -> int:
        return mask_of(q for q, own in enumerate(self.clauses) if own)

    @property
    def span(self) -> "ClauseFamily":
        return self

    @property
    def missing_union(self) -> None:
        return None

    @cached_property
    def missing_path(self) -> tuple[int, int] | None:
        # Only notions that support each other in a cycle can block the way from the empty state.
        for cycle in self._cycles:
            for notion in members(cycle):
                if state := self._any_state(notion, partial(self._reaches, notion, cycle)):
                    return 0, state
        return None

    def _reaches(self, notion: int, cycle: int, within: int) -> bool:
        """Whether, given what lies outside the cycle, single steps lead to the notion."""
        known = within & ~cycle
        while step := mask_of(q for q in members(within & ~known) if self._has_clause(q, known)):
            known |= step
        return bool(known >> notion & 1)

    def _completions(
        self, start: int, abandon: Callable[[int], bool] | None = None
    ) -> Iterator[int]:
        """States that hold `start`, with all of the minimal ones among them."""
        pending, seen = [start], {start}
        while pending:
            grown = pending.pop()
            if abandon and abandon(grown):
                continue
            uncertain = members(grown & self._uncertain)
            lacking = next((q for q in uncertain if not self._has_clause(q, grown)), None)
            if lacking is None:
                yield grown
                continue
            options = {grown | closure(c, self.necessary) for c in self.clauses[lacking]} - seen
            seen |= options
            pending += sorted(options)
            check_size(len(seen) // 10)

    def atoms(self, notion: int) -> list[int]:
        """The minimal states that hold a notion."""
        if notion not in self._atoms:
            states = list(self._completions(self.necessary[notion]))
            self._atoms[notion] = (
                states if len(states) < 2 else _atoms(states, self.size, [notion])[0]
            )
        return self._atoms[notion]

    def atom_within(self, notion: int, within: int) -> int:
        """One atom of a notion inside a set that holds one, found without listing them all."""
        within = largest_state(self.clauses, within)
        atom = next(self._completions(self.necessary[notion], lambda s: bool(s & ~within)))
        for q in members(atom & ~self.necessary[notion]):
            if (smaller := largest_state(self.clauses, atom & ~(1 << q))) >> notion & 1:
                atom = smaller
        return atom

    @cached_property
    def base(self) -> list[int]:
        atoms = {atom for notion in range(self.size) for atom in self.atoms(notion)}
        return sorted(atoms, key=lambda atom: (atom.bit_count(), atom))

    def has_small_base(self) -> bool:
        """Whether the base is known, or no notion has too many candidates for an atom."""
        unknown = (self.necessary[q] for q in range(self.size) if q not in self._atoms)
        with suppress(TooLargeError):
            return not any(next(islice(self._completions(s), _FEW_ATOMS, None), 0) for s in unknown)
        return False

    def generators(self) -> Sequence[int]:
        return self.base

    def project(self, notions: list[int]) -> tuple[list[list[int]], "ClauseFamily"]:
        """The projection, and its notions as groups of positions in `notions`."""
        clauses = without(self.clauses, self.everything & ~mask_of(notions))
        groups, merged = merge_equivalent([select(clauses[q], self.size, notions) for q in notions])
        return groups, ClauseFamily(merged)


def span_of(base: Sequence[int], size: int) -> ClauseFamily:
    """The unions of the given sets, in which no two notions always come together."""
    atoms = _atoms(base, size, range(size))
    return ClauseFamily([[atom ^ 1 << q for atom in own] for q, own in enumerate(atoms)], atoms)


def _atoms(states: Sequence[int], size: int, notions: Sequence[int]) -> Clauses:
    """For each of some notions, the minimal ones of the states that hold it."""
    ordered = sorted(sorted(set(states)), key=int.bit_count)
    holding = transpose(ordered, size)
    atoms: Clauses = [[] for _ in notions]
    for own, notion in zip(atoms, notions, strict=True):
        left = holding[notion]
        while left:  # the smallest state left is an atom, and those around it are not
            own.append(ordered[next(members(left))])
            left ^= reduce(and_, (holding[q] for q in members(own[-1])), left)
            check_size(len(own))
    return atoms
