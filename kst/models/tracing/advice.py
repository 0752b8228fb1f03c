"""What a student should do next, from the chances that a trace gives."""

import math
from typing import NamedTuple

from kst.bits import Floats, Ints, members, union
from kst.structures.structure import Structure

_OPENS_LATER = 0.1  # what an item further on counts for, beside one that is opened at once


class Ready(NamedTuple):
    """An item that can be learned next."""

    item: str
    success: float  # the chance that it is mastered after five practice answers
    opens: int  # the items that become ready with it
    leads_to: int  # all the items that need it


class Review(NamedTuple):
    """An item that was mastered, and may have been forgotten."""

    item: str
    mastery: float
    retention: float  # that chance, as a share of the one without forgetting


def ranked_ready(structure: Structure, state: int, success: Floats, leads_to: Ints) -> list[Ready]:
    """`success` goes by item, and `leads_to` by notion."""
    family, notions, positions = structure.family, structure.notions, structure.domain.positions
    steps, ranked = union(family.next_steps(state)), []
    for notion in members(steps):
        opened = family.fringe_after(state, steps, notion) & ~steps
        counts = sum(len(notions[q]) for q in members(opened)), leads_to.item(notion)
        ranked += [Ready(item, success.item(positions[item]), *counts) for item in notions[notion]]
    return sorted(ranked, key=_worth, reverse=True)


def _worth(ready: Ready) -> float:
    opened = ready.opens + _OPENS_LATER * ready.leads_to
    return round(ready.success * (1 + math.log1p(opened) / 2), 9)


def weakest_prerequisite(structure: Structure, notion: int, mastered: Floats) -> str | None:
    """The least likely member of the notion's most likely clause. `mastered` goes by notion."""
    clauses = structure.family.span.clauses[notion]
    if not clauses or 0 in clauses:
        return None
    weakest = [min(members(clause), key=mastered.item) for clause in clauses]
    return structure.notions[max(weakest, key=mastered.item)][0]
