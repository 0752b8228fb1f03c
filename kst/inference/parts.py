"""What deciding one notion does to a part of a structure.

A part is the projection, on some undecided notions, of the states that agree with the decisions
made so far. Taking a notion in takes in all that it needs, and leaving it out leaves out all
that needs it. What remains falls into smaller parts that are independent of each other.
"""

from collections.abc import Sequence
from itertools import accumulate

from kst.bits import mask_of, members, transpose, union

# The undecided notions; the decided ones that still wait on those; which of the waiting ones are
# mastered (they owe a clause, while the others may turn out ready); the alternatives still open.
Part = tuple[int, int, int, int]
# The notions found to be mastered, those found to be in the outer fringe, and the parts left.
Outcome = tuple[int, int, list[Part]]


class Splitter:
    def __init__(self, clauses: Sequence[Sequence[int]], necessary: Sequence[int]) -> None:
        count = len(clauses)
        self._necessary = necessary
        self._dependants = transpose(necessary, count)
        self._needs = [union(own) for own in clauses]
        self._users = transpose(self._needs, count)
        self._possible = mask_of(q for q, own in enumerate(clauses) if own)

        # Only notions with a choice of clauses need them tracked, one bit for each clause.
        choices = [own if len(own) > 1 else [] for own in clauses]
        start = [0, *accumulate(map(len, choices))]
        self._with_choice = mask_of(q for q, own in enumerate(choices) if own)
        self._own = [(1 << start[q + 1]) - (1 << start[q]) for q in range(count)]
        self._owner = [q for q, own in enumerate(choices) for _ in own]
        self._holding = transpose([clause for own in choices for clause in own], count)
        self._broken_by = [self._holding_any(above) for above in self._dependants]

    def whole(self) -> list[Part]:
        """The independent parts of the structure, before any decision."""
        return self._split(self._possible, 0, 0, union(self._own))[1]

    def take_in(self, part: Part, notion: int) -> Outcome:
        undecided, waiting, owing, live = part
        mastered = self._necessary[notion] & undecided
        undecided ^= mastered
        ready = 0
        if live:
            owing |= mask_of(q for q in members(mastered & self._with_choice) if live & self._own[q])
            waiting |= owing
            complete = live & ~self._holding_any(undecided)
            satisfied = self._owners(complete)
            live &= ~union(self._own[q] for q in members(satisfied))
            ready = satisfied & waiting & ~owing
            waiting &= ~satisfied
            owing &= ~satisfied
        found, parts = self._split(undecided, waiting, owing, live)
        return mastered, ready | found, parts

    def leave_out(self, part: Part, notion: int) -> Outcome | None:
        """None when a mastered notion loses its last clause."""
        undecided, waiting, owing, live = part
        bit = 1 << notion
        satisfied = bit & self._with_choice if not live & self._own[notion] else 0
        missing = bit
        blocked = 0
        while missing:
            broken = 0
            for q in members(missing):
                blocked |= self._dependants[q] ^ (bit if q == notion else 0)
                broken |= self._broken_by[q] & live
            live ^= broken
            stranded = mask_of(q for q in members(self._owners(broken)) if not live & self._own[q])
            missing = stranded & undecided & ~blocked & ~bit
            blocked |= stranded
        if blocked & owing:
            return None
        waiting = (waiting | bit ^ satisfied) & ~blocked
        found, parts = self._split(undecided & ~(blocked | bit), waiting, owing, live)
        return 0, satisfied | found, parts

    def _holding_any(self, notions: int) -> int:
        return union(self._holding[q] for q in members(notions)) if self._owner else 0

    def _owners(self, clauses: int) -> int:
        owners = 0
        while clauses:
            owner = self._owner[clauses.bit_length() - 1]
            owners |= 1 << owner
            clauses &= ~self._own[owner]
        return owners

    def _split(self, undecided: int, waiting: int, owing: int, live: int) -> tuple[int, list[Part]]:
        """The waiting notions that have nothing left to wait for, and the connected parts."""
        needs, users, own = self._needs, self._users, self._own
        # A notion with a complete clause no longer depends on the members of its other clauses.
        satisfied = undecided & self._with_choice & ~self._owners(live)
        listening = (undecided | waiting) & ~satisfied
        unseen = undecided | waiting
        parts = []
        while start := unseen & undecided:
            before = unseen
            frontier = 1 << start.bit_length() - 1
            unseen ^= frontier
            while frontier and unseen:
                below = above = 0
                while frontier:
                    q = frontier.bit_length() - 1
                    bit = 1 << q
                    frontier ^= bit
                    if listening & bit:
                        below |= needs[q]
                    if undecided & bit:
                        above |= users[q]
                frontier = (below & undecided | above & listening) & unseen
                unseen ^= frontier
            part = before ^ unseen
            clauses = live and live & union(own[q] for q in members(part & self._with_choice))
            parts.append((part & undecided, part & waiting, part & owing, clauses))
        return unseen, parts
