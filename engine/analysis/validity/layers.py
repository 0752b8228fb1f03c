"""How far each item lies from the edge of a state, for many states at once."""

from functools import reduce
from operator import and_, or_

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, from_matrix, members, to_matrix
from kst.structures.family import Family

DEEPEST = 5  # stands for this layer and all beyond it


def layers(family: Family, states: Bools) -> NDArray[np.int8]:
    """[state, notion], from the same. Layer 1 is the outer fringe, and -1 the inner fringe.

    Layer 2 is the outer fringe once layer 1 is added, and -2 the inner one once -1 is taken away.
    """
    clauses = [[list(members(clause)) for clause in own] for own in family.span.clauses]
    everyone = (1 << len(states)) - 1
    # For each notion, the states that hold it, as the bits of one number.
    grown = shrunk = from_matrix(np.ascontiguousarray(states.T))
    distance = np.ones(states.shape[::-1], np.int8)

    def meeting(options: list[list[int]], held: list[int]) -> int:
        return reduce(or_, (reduce(and_, (held[r] for r in c), everyone) for c in options), 0)

    for _ in range(DEEPEST - 1):
        grown = [held | meeting(own, grown) for held, own in zip(grown, clauses, strict=True)]
        needed = [0] * family.size
        for held, own in zip(shrunk, clauses, strict=True):
            resting = held & meeting(own, shrunk)
            for r in {r for clause in own for r in clause}:
                needed[r] |= resting & ~meeting([c for c in own if r not in c], shrunk)
        shrunk = needed
        further = [inner | everyone ^ outer for inner, outer in zip(shrunk, grown, strict=True)]
        distance += to_matrix(further, len(states))
    return np.where(states, -distance.T, distance.T)
