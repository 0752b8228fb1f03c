"""The state whose notions have the most points in all."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kst.bits import Bools, Floats, members
from kst.compiled import in_place
from kst.inference.circuit import Circuit
from kst.inference.passes import Operands, search
from kst.inference.schedule import Indices
from kst.structures.clauses import components_in_order
from kst.structures.family import Family
from kst.structures.listing import Listing


class States(NamedTuple):
    """A family's circuit, and its clauses in an order in which they can be met. A list has none."""

    operands: Operands
    is_sum: Bools
    leaves: int
    root: int
    owners: Indices
    starts: Indices  # clause c has the members from starts[c] up to starts[c + 1]
    members: Indices


_clauses: WeakKeyDictionary[Family, tuple[Indices, Indices, Indices]] = WeakKeyDictionary()


def searchable(family: Family, circuit: Circuit) -> States:
    if family not in _clauses:
        clauses = [] if isinstance(family, Listing) else family.clauses
        order = [notion for component in components_in_order(clauses) for notion in component]
        listed = [list(members(clause)) for notion in order for clause in clauses[notion]]
        _clauses[family] = (
            np.array([notion for notion in order for _ in clauses[notion]], np.uint32),
            np.cumsum([0, *map(len, listed)]).astype(np.uint32),
            np.array([notion for own in listed for notion in own], np.uint32),
        )
    return States(*circuit.flat, *_clauses[family])


@in_place
def find_best(states: States, points: Floats, best: Bools) -> bool:
    """Mostly the notions with positive points meet their clauses, and no search is needed.

    It fills `best`, and says whether that was so.
    """
    is_state = len(states.owners) > 0
    for notion in range(len(points)):
        best[notion] = False
    for clause in range(len(states.owners)):
        is_met = points[states.owners[clause]] > 0
        for at in range(states.starts[clause], states.starts[clause + 1]):
            is_met &= best[states.members[at]]
        best[states.owners[clause]] |= is_met
    for notion in range(len(points)):
        is_state &= best[notion] == (points[notion] > 0)
    if not is_state:
        search(states.operands, states.is_sum, states.leaves, states.root, points, best)
    return is_state
