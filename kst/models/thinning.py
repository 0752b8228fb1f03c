"""Graphs too dense for the exact tree: leave out the prerequisites that say least."""

from collections.abc import Iterator
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from kst.bits import Bools, Floats, from_matrix, members, to_matrix, union
from kst.errors import TooLargeError
from kst.inference.circuit import Circuit
from kst.inference.tree import circuit_of_clauses, has_tree_within
from kst.models.learning_order import LearningOrder
from kst.structures.clause_family import ClauseFamily
from kst.structures.clauses import closure, largest_state
from kst.structures.family import Family

EXACT_ROWS = 40_000  # a few milliseconds a question
THINNED_ROWS = 12_000
_SAMPLED_ORDERS = 200
_BISECTIONS = 5

_thinned: WeakKeyDictionary[Family, Family | None] = WeakKeyDictionary()


def tractable(family: Family) -> Family:
    """The family itself if its tree is within the budget, and otherwise one with more states."""
    if family not in _thinned:
        fits = not isinstance(family, ClauseFamily) or give_quick_circuit(family)
        _thinned[family] = None if fits else thinned(family.span)
    return _thinned[family] or family


def give_quick_circuit(space: ClauseFamily) -> bool:
    """One that is polished for many answers, unless its tree is over the budget."""
    if circuit := _polished(tuple(map(tuple, space.clauses)), tuple(space.necessary)):
        space.circuit = circuit
    return circuit is not None


@lru_cache(2)  # a server makes its course's model, and then reads the same one from its log
def _polished(clauses: tuple[tuple[int, ...], ...], necessary: tuple[int, ...]) -> Circuit | None:
    try:
        return circuit_of_clauses(clauses, necessary, EXACT_ROWS, "usual", polish=True)
    except TooLargeError:
        return None


def thinned(space: ClauseFamily, rows: int = THINNED_ROWS) -> ClauseFamily:
    """Keep as many of the most informative prerequisites as fit into a tree of so many rows."""
    edges = sorted(_edge_values(space), reverse=True)

    def keeping(count: int) -> ClauseFamily:
        kept = [0] * space.size
        for _, notion, prerequisite in edges[:count]:
            kept[notion] |= 1 << prerequisite
        return ClauseFamily(
            [[clause & kept[q] for clause in own] for q, own in enumerate(space.clauses)]
        )

    # One prerequisite for each notion gives a forest, which always fits.
    low, high = sum(value == np.inf for value, _, _ in edges), len(edges)
    best = keeping(low)
    high = min(high, 4 * low)
    for _ in range(_BISECTIONS):
        middle = (low + high) // 2
        candidate = keeping(middle)
        if has_tree_within(candidate.clauses, candidate.necessary, rows):
            best, low = candidate, middle
        else:
            high = middle
    best.circuit = circuit_of_clauses(best.clauses, best.necessary, search="usual")
    return best


def _edge_values(space: ClauseFamily) -> Iterator[tuple[float, int, int]]:
    """How long, over random orders of learning, each prerequisite alone holds its notion back."""
    needs = [union(own) for own in space.clauses]
    order = LearningOrder(
        [[own & space.necessary[q] & space.covered] for q, own in enumerate(needs)]
    )
    times = order.times(np.random.default_rng(0).exponential(size=(space.size, _SAMPLED_ORDERS)))
    for notion, own in enumerate(needs):
        left, waited = list(members(own)), np.zeros(_SAMPLED_ORDERS)
        while left:
            delays = np.maximum(times[left] - waited, 0).mean(axis=1)
            prerequisite = left.pop(int(delays.argmax()))
            yield float(delays.max()) if waited.any() else np.inf, notion, prerequisite
            waited = np.maximum(waited, times[prerequisite])


def largest_states(space: ClauseFamily, sets: Bools) -> Bools:
    """The largest state inside each row of a [set, notion] matrix."""
    kept, size = np.ascontiguousarray(sets.T), -1
    clauses = [[list(members(clause)) for clause in own] for own in space.clauses]
    order = np.argsort(space.depths).tolist()
    while size != (size := int(kept.sum())):
        for q in order:
            kept[q] &= np.any([kept[clause].all(axis=0) for clause in clauses[q]], axis=0)
    return kept.T


def into_state(space: ClauseFamily, guess: Bools, points: Floats) -> Bools:
    """A state near a set: the largest inside it, grown wherever that gains points."""
    (wanted,) = from_matrix(guess[None])
    state, score = largest_state(space.clauses, wanted), points.tolist()
    grown = True
    while grown:
        grown = False
        for notion in members(wanted & ~state):
            for clause in space.clauses[notion]:
                reach = closure(clause | 1 << notion, space.necessary) | state
                if sum(score[q] for q in members(reach & ~state)) > 0 and reach in space:
                    state, grown = reach, True
    return to_matrix([state], space.size).ravel()
