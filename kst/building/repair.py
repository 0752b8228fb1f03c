"""Making a learning space of a structure, with an account of what changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kst.bits import from_matrix
from kst.building.completion import completed
from kst.errors import KstError, TooLargeError
from kst.structures.diagnosis import redundancies
from kst.structures.listing import Listing
from kst.structures.names import name_list
from kst.structures.structure import State, Structure

MAX_LISTED_STATES = 10_000


@dataclass
class Repair:
    """The repaired structure, and the changes in the order in which they were made.

    Each group of `merged` goes by its first item. `added_states` are those that closing added,
    or None if there are more than 10,000. `added_base_sets` are those that completing added.
    """

    structure: Structure
    removed: list[str] = field(default_factory=list)
    merged: list[tuple[str, ...]] = field(default_factory=list)
    added_states: list[State] | None = field(default_factory=list)
    added_base_sets: list[State] = field(default_factory=list)
    dropped_edges: list[tuple[str, str]] = field(default_factory=list)
    dropped_alternatives: list[tuple[str, State]] = field(default_factory=list)


def repair(
    structure: Structure,
    *,
    remove: Iterable[str] = (),
    merge: bool = True,
    close: bool = True,
    complete: bool = True,
    prune: bool = False,
) -> Repair:
    """Remove items, merge equivalent ones, close under union and complete to a learning space.

    Every state stays one. Completing implies closing and, without merging, sets equivalent items
    in some order. `prune` drops redundant prerequisites, as any other change does too.

    >>> result = repair(Structure.from_states([[], ["a"], ["b"], ["a", "b", "c"]]))
    >>> result.structure.is_learning_space, [sorted(state) for state in result.added_states]
    (True, [['a', 'b']])
    """
    if not isinstance(structure, Structure):
        raise KstError(f"Expected a Structure, not a {type(structure).__name__}.")
    result = Repair(structure, removed=list(dict.fromkeys(name_list(remove))))
    if result.removed:
        result.structure = _without(structure, result.removed)
    if merge and (groups := result.structure.equivalent_items):
        result.merged = groups
        result.structure = _without(result.structure, [q for _, *rest in groups for q in rest])
    if (close or complete) and not result.structure.is_knowledge_space:
        result.structure, result.added_states = _closed(result.structure)
    if complete and not result.structure.is_learning_space:
        result.structure, result.added_base_sets = _completed(result.structure)
    if prune and result.structure is structure:
        result.structure = structure.project(structure.items)
    if result.structure is not structure:
        result.dropped_edges, result.dropped_alternatives = redundancies(structure)
    return result


def _without(structure: Structure, items: list[str]) -> Structure:
    dropped = structure.domain.mask(items)
    return structure.project([q for i, q in enumerate(structure.items) if not dropped >> i & 1])


def _closed(structure: Structure) -> tuple[Structure, list[State] | None]:
    space = Structure.from_base([*structure.base(), structure.items], structure.items)
    old = structure.family
    if not isinstance(old, Listing):
        # Only the full set was missing. No union with it is new.
        return space, [frozenset(structure.items)]
    try:
        rows = space.family.matrix(len(old.states) + MAX_LISTED_STATES)
    except TooLargeError:
        return space, None
    # The full set parts no two items, so both have the same notions.
    return space, [space.named(state) for state in from_matrix(rows) if state not in old]


def _completed(space: Structure) -> tuple[Structure, list[State]]:
    base = space.base()
    sets = completed(list(map(space.domain.mask, base)), len(space.items))
    result = Structure.from_masks(space.domain, sets, as_base=True)
    given = set(base)
    return result, [state for state in result.base() if state not in given]
