"""What answers to "does whoever fails all of A fail q?" imply in a learning space.

A yes is a rule: q can be learned only once something of A is. Any set of rules has one largest
learning space (Yoshikawa, Hirai and Makino, arXiv 1508.05465). A further answer is yes if it
holds in that space, and no if, as a rule, it would contradict an earlier no or put an item out of
reach. Everything else is open, since some learning space agrees with either answer.

Many cases are followed at once: an integer for each item has one bit for each case.
"""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from kst.bits import mask_of, members, transpose, union
from kst.structures.clauses import Clauses


class Entailment:
    def __init__(self, start: Clauses) -> None:
        """`start` has each item's alternatives in the learning space that the answers narrow."""
        self.size = size = len(start)
        self._start = start
        self._routes = [[list(members(clause)) for clause in own if clause] for own in start]
        self._rules: list[list[list[int]]] = [[] for _ in range(size)]
        self._order = list(range(size))
        self._sort()
        # Each no is a case of some failed items with others solved all the same.
        # The first one says that all items can be solved.
        self._cases = 1
        self._failed = [0] * size
        self._solved = [1] * size
        self._refuting: tuple[int, list[int]] | None = None

    def _reach(self, allowed: Sequence[int]) -> list[int]:
        """For each item, the cases in which it can be learned through allowed items alone."""
        reach, pending = [0] * self.size, self._order
        while True:
            is_changed, unfinished = False, []
            for q in pending:
                cases = allowed[q]
                if routes := self._routes[q]:
                    cases &= union(reduce(and_, map(reach.__getitem__, own)) for own in routes)
                for rule in self._rules[q]:
                    met = 0
                    for needed in rule:
                        met |= reach[needed]
                    cases &= met
                if cases != reach[q]:
                    reach[q], is_changed = cases, True
                if cases != allowed[q]:
                    unfinished.append(q)
            if not is_changed:
                return reach
            pending = unfinished

    def closures(self, sets: Sequence[int]) -> list[int]:
        """For each set, all that is failed by whoever fails the whole of it."""
        every = (1 << len(sets)) - 1
        reach = self._reach([every ^ cases for cases in transpose(sets, self.size)])
        return transpose([every ^ cases for cases in reach], len(sets))

    def refuting(self, item: int) -> list[int]:
        """(A, item) is answered no where the entries for all of A have a bit in common."""
        if not self._refuting or self._refuting[0] != item:
            every = (1 << self._cases) - 1
            allowed = [every ^ cases for cases in self._failed]
            allowed[item] = 0
            lost = [every ^ cases for cases in self._reach(allowed)]
            at_stake = union(a & b for a, b in zip(lost, self._solved, strict=True))
            self._refuting = item, [cases & at_stake for cases in lost]
        return self._refuting[1]

    def implied(self, failed: Sequence[int], item: int) -> bool | None:
        """The answer, if the earlier ones settle it."""
        refuting, common = self.refuting(item), -1
        for q in failed:
            common &= refuting[q]
        if common:
            return False
        return True if self.closures([mask_of(failed)])[0] >> item & 1 else None

    def add_no(self, failed: Sequence[int], solved: Sequence[int]) -> None:
        """Somebody fails all of some items and solves each of some others."""
        case = 1 << self._cases
        self._cases += 1
        for q in failed:
            self._failed[q] |= case
        for q in solved:
            self._solved[q] |= case
        if self._refuting and list(solved) == [self._refuting[0]]:
            for q in members(self.closures([mask_of([*failed, *solved])])[0]):
                self._refuting[1][q] |= case
        else:
            self._refuting = None

    def add_yes(self, failed: Sequence[int], item: int) -> None:
        """Add a rule that `implied` left open, in place of the item's rules that it implies."""
        new, old = mask_of(failed), self._rules[item]
        closures = self.closures([mask_of(rule) | 1 << item for rule in old]) if old else []
        kept = [rule for rule, closure in zip(old, closures, strict=True) if new & ~closure]
        self._rules[item] = [*kept, list(failed)]
        self._refuting = None
        self._sort()

    def _sort(self) -> None:
        """Put the items in an order of learning, in which `_reach` needs few rounds."""
        order, known, waiting = [], set[int](), self._order

        def is_ready(q: int) -> bool:
            has_route = any(map(known.issuperset, self._routes[q] or [[]]))
            return has_route and not any(map(known.isdisjoint, self._rules[q]))

        while waiting:
            for q in filter(is_ready, waiting):
                order.append(q)
                known.add(q)
            waiting = [q for q in waiting if q not in known]
        self._order = order

    def requirements(self) -> list[Clauses]:
        """For each item, lists of alternatives. It needs one out of each list."""
        return [
            [start, *([1 << q for q in rule] for rule in rules)]
            for start, rules in zip(self._start, self._rules, strict=True)
        ]
