"""What a structure is and what it lacks, with a witness in item names for every failure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kst.bits import from_matrix, mask_of, members, union
from kst.errors import TooLargeError, quoted
from kst.results import Grid, Part, Result
from kst.structures import axioms
from kst.structures.clause_family import ClauseFamily
from kst.structures.clauses import closure
from kst.structures.family import Family
from kst.structures.listing import Listing
from kst.structures.overview import MOST_LINES, arrows, braced, count_for_json, count_text, section
from kst.structures.structure import State, Structure, require_structure

if TYPE_CHECKING:
    import pandas as pd

_AXIOMS = {
    "empty_state": "Has the empty state",
    "full_state": "Has the full state",
    "union_closed": "Closed under union",
    "well_graded": "Well-graded",
    "well_graded_on_notions": "Well-graded with equivalent items merged",
    "learning_smoothness": "Learning smoothness (L1)",
    "learning_consistency": "Learning consistency (L2)",
    "downgradable": "Downgradable",
    "intersection_closed": "Closed under intersection (optional)",
}


@dataclass(frozen=True)
class Check:
    """Whether a property holds. If not, `reason` says why, and `witness` has the sets it names."""

    holds: bool = True
    reason: str | None = None
    witness: tuple[State, ...] = ()

    def __bool__(self) -> bool:
        return self.holds


@dataclass(frozen=True)
class Diagnosis(Result):
    """What a structure is and what it lacks: the result of `diagnose`.

    Attributes
    ----------
    items, notions : int
        A notion is a group of items that are in the same states.
    states : int or None
        None where counting them is out of reach.
    knowledge_space, learning_space, learning_space_of_notions : bool
        The last one counts equivalent items as one.
    checks : dict of Check
        By axiom: whether it `holds`, and otherwise a `reason` and the sets that are its `witness`.
    equivalent_items, unreachable_items : list
        The notions of several items, and the items in no state.
    redundant_edges, redundant_alternatives : list
        The declared (prerequisite, item) pairs and (item, alternative) pairs that others imply.
    forward_graded, backward_graded : list of str
        The items that can be added to, or taken from, every state.
    base_size : int or None
        None for a list that is no space, and where alternatives multiply into a very large base.
    notes : list of str
        What was reinterpreted when the structure was made, and what is out of reach.

    Examples
    --------
    >>> diagnose(Structure.from_base([["a", "b"]])).axioms.loc["well_graded", "reason"]
    "No step leads from {} toward {'a', 'b'}, which differs in 'a', 'b'."
    """

    items: int
    notions: int
    states: int | None
    knowledge_space: bool
    learning_space: bool
    learning_space_of_notions: bool
    checks: dict[str, Check]
    equivalent_items: list[tuple[str, ...]]
    unreachable_items: list[str]
    redundant_edges: list[tuple[str, str]]
    redundant_alternatives: list[tuple[str, State]]
    forward_graded: list[str]
    backward_graded: list[str]
    base_size: int | None
    notes: list[str] = field(default_factory=list)

    @property
    def axioms(self) -> "pd.DataFrame":
        """`checks` as a table, with the columns `holds`, `reason` and `witness`."""
        import pandas as pd

        index = pd.Index(list(self.checks), name="axiom")
        return pd.DataFrame(list(self.checks.values()), index)

    def to_dict(self) -> dict[str, Any]:
        holds = {name: check.holds for name, check in self.checks.items()}
        return super().to_dict() | {"states": count_for_json(self.states)} | holds

    def parts(self) -> Iterator[Part]:
        facts = {
            "Items": self.items,
            "Notions": self.notions if self.notions != self.items else None,
            "States": count_text(self.states),
            "Base sets": self.base_size,
            "Knowledge space": self.knowledge_space,
            "Learning space": self.learning_space,
        }
        checks = {text: self.checks[name] for name, text in _AXIOMS.items()}
        if self.equivalent_items:
            facts["With equivalent items merged"] = self.learning_space_of_notions
        else:
            del checks[_AXIOMS["well_graded_on_notions"]]
        yield Grid.of_facts({name: value for name, value in facts.items() if value is not None})
        yield Grid.of_facts({text: check.holds for text, check in checks.items()})
        failed = (f"{text}: {check.reason}" for text, check in checks.items() if not check)
        yield from section("Why not", failed)
        findings: dict[str, Iterable[str]] = {
            "Equivalent items, which are in the same states": map(braced, self.equivalent_items),
            "Items in no state": map(repr, self.unreachable_items),
            "Redundant edges, which other prerequisites imply": arrows(self.redundant_edges),
            "Redundant alternatives, which imply another one": alternative_lines(
                self.redundant_alternatives
            ),
        }
        for title, lines in findings.items():
            yield from section(title, lines, MOST_LINES)
        graded = {
            "Forward-graded (can be added to any state)": self.forward_graded,
            "Backward-graded (can be taken from any state)": self.backward_graded,
        }
        yield Grid.of_facts({text: quoted(items, 5) or "none" for text, items in graded.items()})
        if self.states is None:
            yield self.notes[-1]  # the others were warnings when the structure was made
        if not self.learning_space:
            yield "`kst repair` makes a learning space of it."


def alternative_lines(alternatives: list[tuple[str, State]]) -> list[str]:
    return [f"{braced(sorted(clause))} -> {item!r}" for item, clause in alternatives]


def diagnose(structure: Structure) -> Diagnosis:
    """Test the axioms of knowledge spaces and learning spaces, with a witness for each failure.

    A structure made from prerequisites or a base is checked without listing its states.

    Parameters
    ----------
    structure : Structure

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> result = diagnose(Structure.from_states([[], ["a"], ["b"], ["a", "b", "c"]]))
    >>> result.learning_space, result.checks["union_closed"].reason
    (False, "{'a'} and {'b'} are states, but their union is not.")

    References
    ----------
    Falmagne and Doignon, *Learning Spaces* (2011), chapters 2 and 3.
    """
    require_structure(structure)
    notes = list(structure.notes)
    states = base_size = None
    try:
        states = structure.count_states()
    except TooLargeError as error:
        notes.append(f"The number of states is out of reach. {error}")
    if structure.family.is_span and structure.family.span.has_small_base():
        base_size = len(structure.family.span.base)
    checker = _Checker(structure)
    return Diagnosis(
        len(structure.items),
        len(structure.notions),
        states,
        structure.is_knowledge_space,
        structure.is_learning_space,
        structure.is_learning_space_of_notions,
        checker.checks(),
        structure.equivalent_items,
        [item for item in structure.items if item in structure.unreachable_items],
        *redundancies(structure),
        *checker.graded(),
        base_size,
        notes,
    )


class _Checker:
    """A space is checked by its clauses, on notions. Any other list is checked item by item."""

    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._family: Family
        self._units = structure.notions
        if structure.family.is_span:
            self._family = structure.family.span
        elif isinstance(structure.family, Listing) and len(self._units) == len(structure.items):
            self._family = structure.family
        else:
            self._units = tuple((item,) for item in structure.items)
            self._family = Listing(from_matrix(structure.state_matrix()), len(structure.items))

    def _items(self, mask: int) -> list[str]:
        return self._structure.in_order(item for q in members(mask) for item in self._units[q])

    def _on_items(self, states: Iterable[int] | None) -> list[int] | None:
        structure = self._structure
        return [structure.domain.mask(structure.named(s)) for s in states] if states else None

    def _unless(self, found: Iterable[int] | None, reason: str) -> Check:
        """`reason` has a {} for each set, and may name `gap`: where the first two differ."""
        if found is None:
            return Check()
        first, *rest = sets = list(found)
        gap = quoted(self._items(first ^ rest[0])) if rest else ""
        named = [self._items(own) for own in sets]
        text = reason.format(*(f"{{{quoted(own, 6)}}}" for own in named), gap=gap)
        return Check(False, text, tuple(map(frozenset, named)))

    def checks(self) -> dict[str, Check]:
        family, unless = self._family, self._unless
        merged: Iterable[int] | None
        if isinstance(family, ClauseFamily):
            whole = mask_of(q for q, unit in enumerate(self._units) if len(unit) > 1)
            no_path = rough = axioms.blocked_step(family, whole)
            dead_end, inconsistent = rough[1] if rough else None, None
            merged = axioms.blocked_step(family, 0)
        else:
            no_path, rough = family.missing_path, axioms.rough_step(family)
            dead_end, inconsistent = axioms.dead_end(family), axioms.inconsistent_step(family)
            merged = self._on_items(self._structure.family.missing_path)
        no_step = "No step leads from {} toward {}, which differs in {gap}."
        return {
            "empty_state": unless(None if 0 in family else [0], "The empty set is no state."),
            "full_state": unless(
                None if family.everything in family else [family.everything],
                "The set of all items is no state.",
            ),
            "union_closed": unless(
                family.missing_union, "{} and {} are states, but their union is not."
            ),
            "intersection_closed": unless(
                axioms.missing_intersection(family),
                "{} and {} are states, but their intersection is not.",
            ),
            "well_graded": unless(no_path, no_step),
            "well_graded_on_notions": unless(merged, no_step),
            "learning_smoothness": unless(
                rough, "{} grows to {} by {gap}, and none of those can be learned first."
            ),
            "learning_consistency": unless(
                inconsistent and (inconsistent[0], 1 << inconsistent[1], inconsistent[2]),
                "{} is ready to learn {}, but the larger state {} is not.",
            ),
            "downgradable": unless(
                None if dead_end is None else [dead_end],
                "No single item can be taken from the state {}.",
            ),
        }

    def graded(self) -> tuple[list[str], list[str]]:
        """The items that can be added to every state, and those that can be taken from each."""
        family = self._family
        if isinstance(family, ClauseFamily):
            single = [q for q, unit in enumerate(self._units) if len(unit) == 1]
            forward = mask_of(q for q in single if family.clauses[q] == [0])
            backward = mask_of(filter(family.is_always_removable, single))
            return self._items(forward), self._items(backward | family.everything ^ family.covered)
        triples = list(zip(family.states, family.inner_fringes, family.outer_fringes, strict=True))
        not_forward = union(~(state | outer) for state, _, outer in triples)
        not_backward = union(state ^ inner for state, inner, _ in triples)
        return self._items(~not_forward), self._items(family.everything & ~not_backward)


def redundancies(structure: Structure) -> tuple[list[tuple[str, str]], list[tuple[str, State]]]:
    """The declared (prerequisite, item) pairs and (item, alternative) that add nothing.

    A pair is redundant where the item's other prerequisites imply it, and an alternative where
    it implies another one. All of them can be dropped at once.
    """
    items, notion_of = structure.items, structure.notion_of.tolist()
    family = structure.family
    edges, alternatives = [], []
    for q, declared in enumerate(structure.declared):
        if not family.covered >> notion_of[q] & 1:
            continue
        outside = ~(1 << notion_of[q])
        notions = {c: mask_of(notion_of[p] for p in members(c)) & outside for c in declared}
        implied = {
            c: union(family.necessary[r] ^ 1 << r for r in members(own))
            for c, own in notions.items()
        }
        needed = 0
        for clause in (kept := list(notions)).copy():
            meets = closure(notions[clause], family.necessary)
            held = mask_of(p for p in members(union(kept)) if meets >> notion_of[p] & 1) | clause
            if any(other != clause and not other & ~held for other in kept):
                kept.remove(clause)
                alternatives.append((items[q], frozenset(items[p] for p in members(clause))))
                continue
            needed |= mask_of(p for p in members(clause) if not implied[clause] >> notion_of[p] & 1)
        edges += [(items[p], items[q]) for p in members(union(kept) & ~needed)]
    return edges, alternatives
