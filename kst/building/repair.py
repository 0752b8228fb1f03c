"""Making a learning space of a structure, with an account of what changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kst.bits import from_matrix
from kst.building.completion import completed
from kst.building.query import Placement
from kst.errors import TooLargeError
from kst.plain import plain
from kst.results import Grid, Part, Result
from kst.structures.diagnosis import alternative_lines, redundancies
from kst.structures.listing import Listing
from kst.structures.names import name_list
from kst.structures.overview import MOST_LINES, Overview, arrows, braced, section
from kst.structures.structure import State, Structure, require_structure

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED_STATES = 10_000


@dataclass
class Repair(Result):
    """A repaired structure, and the changes in the order in which they were made.

    Attributes
    ----------
    structure, before : Structure
    removed : list of str
    merged : list of tuple of str
        The groups of equivalent items. Each goes by its first item.
    added_states : list of frozenset or None
        Those that closing added, or None if there are more than 10,000.
    added_base_sets : list of frozenset
        Those that completing added.
    dropped_edges, dropped_alternatives : list
        The redundant prerequisites, as in `Diagnosis`.
    placed : Placement or None
        Set by `kst repair` when it then places an item anew.

    Examples
    --------
    >>> repair(Structure.from_base([["a", "b"]])).changes.values.tolist()
    [['Equivalent items merged', "{'a', 'b'} -> 'a'"]]
    """

    structure: Structure
    before: Structure
    removed: list[str] = field(default_factory=list)
    merged: list[tuple[str, ...]] = field(default_factory=list)
    added_states: list[State] | None = field(default_factory=list)
    added_base_sets: list[State] = field(default_factory=list)
    dropped_edges: list[tuple[str, str]] = field(default_factory=list)
    dropped_alternatives: list[tuple[str, State]] = field(default_factory=list)
    placed: Placement | None = None

    def _described(self) -> dict[str, list[str]]:
        def sets(states: list[State]) -> list[str]:
            return [braced(self.before.in_order(state)) for state in states]

        added = self.added_states
        return {
            "Items removed": list(map(repr, self.removed)),
            "Equivalent items merged": [f"{braced(own)} -> {own[0]!r}" for own in self.merged],
            "States added by closing": ["too many to list"] if added is None else sets(added),
            "Base sets added by completing": sets(self.added_base_sets),
            "Redundant edges dropped": arrows(self.dropped_edges),
            "Redundant alternatives dropped": alternative_lines(self.dropped_alternatives),
        }

    @property
    def changes(self) -> "pd.DataFrame":
        """A row for each change: its `step`, and in words `what` it concerned."""
        import pandas as pd

        rows = [(step, line) for step, lines in self._described().items() for line in lines]
        return pd.DataFrame(rows, columns=["step", "what"])

    def to_dict(self) -> dict[str, Any]:
        added, in_order = self.added_states, self.before.in_order
        changes = {
            "before": Overview.of(self.before),
            "removed": self.removed,
            "merged": self.merged,
            "added_states": None if added is None else list(map(in_order, added)),
            "added_base_sets": list(map(in_order, self.added_base_sets)),
            "dropped_edges": self.dropped_edges,
            "dropped_alternatives": self.dropped_alternatives,
            **({"placed": self.placed} if self.placed else {}),
        }
        return Overview.of(self.structure).to_dict() | dict(plain(changes))

    def parts(self) -> Iterator[Part]:
        before, after = Overview.of(self.before).facts(), Overview.of(self.structure).facts()
        yield Grid(["", *before], [["Before", *before.values()], ["After", *after.values()]])
        described = self._described()
        for title, lines in described.items():
            yield from section(title, lines, MOST_LINES)
        if self.placed:
            yield from self.placed.parts()
        elif not any(described.values()):
            yield "Nothing had to change."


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

    No state is lost, and any change drops the redundant prerequisites.

    Parameters
    ----------
    structure : Structure
    remove : collection of str
        Items to take out. What needed them now needs their prerequisites.
    merge : bool, default True
        Keep the first of each group of equivalent items.
    close : bool, default True
        Add every union of states, the empty state and the full one.
    complete : bool, default True
        Close, and add just enough states for a learning space. Unmerged items get some order.
    prune : bool, default False
        Drop redundant prerequisites even if nothing else changes.

    Returns
    -------
    Repair

    Examples
    --------
    >>> result = repair(Structure.from_states([[], ["a"], ["b"], ["a", "b", "c"]]))
    >>> result.structure.is_learning_space, [sorted(state) for state in result.added_states]
    (True, [['a', 'b']])

    References
    ----------
    Eppstein, Falmagne and Uzun (2009), for the completion.
    """
    require_structure(structure)
    result = Repair(structure, structure, removed=list(dict.fromkeys(name_list(remove))))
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
