"""Completing a base to that of a learning space, after Eppstein, Falmagne and Uzun (2009).

Some sets span a learning space when each has at most one element that is in no smaller one
inside it. That element is the one learned last.
"""

from kst.bits import members, minimal, union
from kst.errors import TooLargeError

MAX_SETS = 5_000
MAX_THINNING_STEPS = 20_000


def completed(base: list[int], size: int) -> list[int]:
    """Sets that span a learning space around the span of `base`, with none added needlessly."""
    sets = _dropped(_grown(base), set(base))
    return _thinned(sets, set(base), size) or sets


def _inside(outer: int, sets: list[int]) -> list[int]:
    return [own for own in sets if own | outer == outer != own]


def _grown(base: list[int]) -> list[int]:
    """Where a set is several steps above those inside it, add the steps that others can share."""
    sets = list(base)
    for goal in sorted(base, key=int.bit_count):
        reached = union(_inside(goal, sets))
        while (goal ^ reached).bit_count() > 1:
            above = [own for own in base if own | reached == own]
            step = max(members(goal ^ reached), key=lambda q: sum(own >> q & 1 for own in above))
            reached |= 1 << step
            sets.append(reached)
            if len(sets) > MAX_SETS:
                raise TooLargeError(f"The completion has more than {MAX_SETS:,} sets, the limit.")
    return sets


def _dropped(sets: list[int], given: set[int]) -> list[int]:
    """Without the added sets that later ones made needless."""
    inside = {own: _inside(own, sets) for own in sets}
    count = 0
    while count != (count := len(inside)):
        for added in sorted(inside.keys() - given, key=lambda own: (own.bit_count(), own)):
            if all(
                (own ^ union(s for s in lower if s != added and s in inside)).bit_count() <= 1
                for own, lower in inside.items()
                if own | added == own != added
            ):
                del inside[added]
    return list(inside)


def _thinned(sets: list[int], given: set[int], size: int) -> list[int] | None:
    """Take out single added states while a learning space remains; None if that takes too long.

    Then no smaller learning space holds the given sets. A state can go if it is an atom, and all
    that it is ready for can also be learned before the atom's own element.
    """
    atoms = [minimal(own for own in sets if own >> q & 1) for q in range(size)]
    everything, steps, settled = (1 << size) - 1, 0, -1

    def is_ready(q: int, state: int) -> bool:
        return any(atom & ~state == 1 << q for atom in atoms[q])

    while settled < (settled := steps):
        for last, own in enumerate(atoms):
            pending = [atom for atom in own if atom not in given and atom != everything]
            while pending:
                atom = pending.pop()
                ready = [q for q in members(everything ^ atom) if is_ready(q, atom)]
                if not all(is_ready(q, atom ^ 1 << last) for q in ready):
                    continue
                if (steps := steps + 1) > MAX_THINNING_STEPS or len(own) > MAX_SETS:
                    return None
                own.remove(atom)
                higher = [atom | 1 << q for q in ready]
                higher = [state for state in higher if all(other & ~state for other in own)]
                own += higher
                pending += [state for state in higher if state not in given]
    return [atom for own in atoms for atom in own]
