"""What deciding one notion does to a part of a structure.

A part is the projection, on some undecided notions, of the states that agree with the decisions
made so far. Taking a notion in takes in all that it needs, and leaving it out leaves out all
that needs it. What remains falls into smaller parts that are independent of each other.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from kst.bits import mask_of, members, minimal, transpose, union


@dataclass(eq=False, slots=True)
class _Choice:
    """What is left of a notion's alternatives. Equal ones are the same object."""

    owner: int  # as a bit
    clauses: tuple[int, ...]
    scope: int
    common: int
    successors: "dict[tuple[int, int], _Choice]" = field(default_factory=dict)


# The undecided notions; the missing ones that may yet turn out to be ready; the open choices.
# A choice whose owner is in neither set is that of a mastered notion, and has to be met.
Part = tuple[int, int, tuple[_Choice, ...]]
# The notions found to be mastered, those found to be in the outer fringe, and the parts left.
Outcome = tuple[int, int, list[Part]]


class Splitter:
    """Without `fringes`, no notion waits or is found ready, so that more parts are alike."""

    def __init__(
        self, clauses: Sequence[Sequence[int]], necessary: Sequence[int], fringes: bool
    ) -> None:
        self._fringes = fringes
        self._clauses = clauses
        self._necessary = necessary
        self._dependants = transpose(necessary, len(clauses))
        self._below = [own & ~(1 << q) for q, own in enumerate(necessary)]
        self._choices: dict[tuple[int, tuple[int, ...]], _Choice] = {}

    def whole(self) -> list[Part]:
        """The independent parts of the structure, before any decision."""
        choices = [self._choice(1 << q, own) for q, own in enumerate(self._clauses) if len(own) > 1]
        return self._split(mask_of(q for q, own in enumerate(self._clauses) if own), 0, choices)[1]

    def decide(self, part: Part, notion: int, is_mastered: bool) -> Outcome | None:
        """None when the decision leaves a mastered notion without a clause."""
        before, waiting, choices = part
        if is_mastered:
            mastered, blocked = self._necessary[notion] & before, 0
        elif self._fringes:
            mastered, blocked = 0, self._dependants[notion] ^ 1 << notion
            waiting |= 1 << notion
        else:
            mastered, blocked = 0, self._dependants[notion]
            choices = choices and tuple(own for own in choices if own.owner != 1 << notion)
        missing = blocked | waiting
        unsettled = bool(choices)
        while unsettled:
            known, narrowed = (mastered, blocked), []
            for choice in choices:
                if choice.scope & (mastered | missing):
                    choice = self._narrow(choice, mastered & choice.scope, missing & choice.scope)
                is_owed = choice.owner & mastered or not choice.owner & (before | waiting)
                if not choice.clauses:
                    if is_owed:
                        return None
                    blocked |= self._dependants[choice.owner.bit_length() - 1]
                    missing |= blocked
                elif choice.scope:
                    narrowed.append(choice)
                    if is_owed and choice.common:
                        mastered |= before & union(
                            self._necessary[q] for q in members(choice.common)
                        )
            choices, unsettled = tuple(narrowed), known != (mastered, blocked)
        ready, parts = self._split(before & ~(mastered | missing), waiting & ~blocked, choices)
        return mastered, ready, parts

    def _choice(self, owner: int, clauses: Iterable[int]) -> _Choice:
        kept = tuple(minimal(clauses))
        if (owner, kept) not in self._choices:
            self._choices[owner, kept] = _Choice(owner, kept, union(kept), reduce(and_, kept, -1))
        return self._choices[owner, kept]

    def _narrow(self, choice: _Choice, mastered: int, missing: int) -> _Choice:
        if (mastered, missing) not in choice.successors:
            left = (clause & ~mastered for clause in choice.clauses if not clause & missing)
            choice.successors[mastered, missing] = self._choice(choice.owner, left)
        return choice.successors[mastered, missing]

    def _split(
        self, undecided: int, waiting: int, choices: Sequence[_Choice]
    ) -> tuple[int, list[Part]]:
        """The waiting notions that have nothing left to wait for, and the connected parts.

        A lowest undecided notion is connected to all that need it, and such cones cover the rest.
        """
        below, dependants = self._below, self._dependants
        active, uncovered, covered = undecided | waiting, undecided, 0
        links = [choice.scope | choice.owner & active for choice in choices] if choices else []
        groups: list[int] = []
        while uncovered or links:
            if uncovered:
                lower = uncovered
                while lower:
                    q = lower.bit_length() - 1
                    lower &= below[q]
                group = dependants[q] & active
                uncovered &= ~group
            else:
                group = links.pop()
            if shared := group & covered:
                index = len(groups)
                while shared:
                    index -= 1
                    if common := groups[index] & shared:
                        shared ^= common
                        group |= groups.pop(index)
            covered |= group
            groups.append(group)
        parts = [
            (
                group & undecided,
                group & waiting,
                tuple([choice for choice in choices if choice.scope & group]) if choices else (),
            )
            for group in groups
        ]
        return waiting & ~covered, parts
