"""A knowledge structure, in item names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, compress
from typing import Any, Self

import numpy as np

from kst.bits import Bools, Ints, mask_of, members, minimal, picked, select, to_matrix, union
from kst.checks import whole_number
from kst.errors import KstError, quoted, warn
from kst.structures import paths
from kst.structures.clause_family import ClauseFamily, span_of
from kst.structures.clauses import Clauses, merge_equivalent, reachable_only
from kst.structures.family import Family
from kst.structures.listing import Listing, merge_columns
from kst.structures.names import Domain, name_list
from kst.structures.skill_map import SkillMap
from kst.structures.unions import most_listed

State = frozenset[str]


class Structure:
    """A set of items and the family of its subsets that are possible knowledge states.

    Make one with a `from_` method, `kst.read_structure` or `kst.from_skills`. `state in structure`
    tests a set of items, and two structures are equal if they have the same items and states.
    States come out as frozensets.

    Attributes
    ----------
    items : tuple of str
    notions : tuple of tuple of str
        The groups of items that are in exactly the same states, and so always move together.
    notes : tuple of str
        What was dropped or reinterpreted when it was made.

    Examples
    --------
    >>> s = Structure.from_prerequisites([("add", "multiply")], items=["add", "multiply", "shapes"])
    >>> s.count_states(), {"multiply"} in s, sorted(s.outer_fringe({"add"}))
    (6, False, ['multiply', 'shapes'])

    References
    ----------
    Falmagne and Doignon, *Learning Spaces* (2011), whose terms are used here.
    """

    def __init__(self, domain: Domain, groups: Sequence[Sequence[int]], family: Family) -> None:
        """Use one of the `from_` methods instead."""
        self.domain = domain
        self.family = family
        self.items = domain.items
        self.notions = tuple(tuple(self.items[i] for i in sorted(group)) for group in groups)
        self.notion_of: Ints = np.empty(len(self.items), np.int64)
        for notion, group in enumerate(groups):
            self.notion_of[list(group)] = notion
        self.notes: tuple[str, ...] = ()
        self.declared: Clauses = []  # by item, where it was made from prerequisites
        self.skill_map: SkillMap | None = None

    @classmethod
    def from_prerequisites(
        cls, pairs: Iterable[Sequence[str]], items: Iterable[str] | None = None
    ) -> Self:
        """The structure whose states are the sets that hold all prerequisites of their items.

        Items on a cycle become equivalent, with a warning.

        Parameters
        ----------
        pairs : iterable of (prerequisite, item)
        items : collection of str, optional
            The whole domain, in order. By default, the items in the pairs.

        Returns
        -------
        Structure

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> [sorted(state) for state in chain.states()]
        [[], ['a'], ['a', 'b']]
        """
        edges = [name_list(pair) for pair in (sorted(pairs) if isinstance(pairs, Set) else pairs)]
        if odd := [edge for edge in edges if len(edge) != 2]:
            raise KstError(f"Expected (prerequisite, item) pairs, not {odd[0]!r}.")
        domain = Domain(
            list(dict.fromkeys(q for e in edges for q in e)) if items is None else items
        )
        clauses = [[0] for _ in domain.items]
        for prerequisite, item in edges:
            clauses[domain.position(item)][0] |= 1 << domain.position(prerequisite)
        return cls._from_direct(domain, clauses)

    @classmethod
    def from_clauses(cls, clauses: Mapping[str, Iterable[Iterable[str]]]) -> Self:
        """The sets that can be learned a notion at a time, given each item's alternatives.

        Parameters
        ----------
        clauses : mapping
            From each item to its alternative sets of prerequisites. One whole set is enough.

        Returns
        -------
        Structure

        Examples
        --------
        >>> s = Structure.from_clauses({"a": [[]], "b": [[]], "c": [["a"], ["b"]]})
        >>> {"b", "c"} in s, {"c"} in s
        (True, False)
        """
        domain = Domain(list(clauses))
        masks = [[domain.mask(clause) for clause in own] or [0] for own in clauses.values()]
        return cls._from_direct(domain, masks)

    @classmethod
    def _from_direct(cls, domain: Domain, declared: Clauses) -> Self:
        clauses = [[c & ~(1 << q) for c in own] for q, own in enumerate(declared)]
        groups, merged = merge_equivalent(clauses)
        space = ClauseFamily(merged)
        if space.missing_path:
            joined, reachable = merge_equivalent(reachable_only(merged))
            groups, space = _compose(joined, groups), ClauseFamily(reachable)
        structure = cls(domain, groups, space)
        structure.declared = clauses
        notes = []
        if loops := [domain.items[q] for q, own in enumerate(declared) if union(own) >> q & 1]:
            notes.append(f"An item cannot be its own prerequisite; dropped for {quoted(loops)}.")
        for notion in structure.equivalent_items:
            notes.append(f"These items need each other and count as equivalent: {quoted(notion)}.")
        if unreachable := structure.unreachable_items:
            notes.append(f"No order of learning ever reaches {quoted(sorted(unreachable))}.")
        structure.notes = tuple(notes)
        for note in notes:
            warn(note)
        return structure

    @classmethod
    def from_base(cls, base: Iterable[Iterable[str]], items: Iterable[str] | None = None) -> Self:
        """The structure of all unions of some sets, the empty set included.

        Parameters
        ----------
        base : iterable of collections of str
        items : collection of str, optional
            The whole domain, in order. By default, the items in the sets, sorted.

        Returns
        -------
        Structure

        Examples
        --------
        >>> Structure.from_base([["a"], ["b"], ["a", "c"]]).count_states()
        6
        """
        return cls.from_masks(*_as_masks(base, items), as_base=True)

    @classmethod
    def from_states(
        cls, states: Iterable[Iterable[str]], items: Iterable[str] | None = None
    ) -> Self:
        """Exactly the given states: nothing is added, not even the empty one.

        Parameters
        ----------
        states : iterable of collections of str
        items : collection of str, optional
            The whole domain, in order. By default, the items in the sets, sorted.

        Returns
        -------
        Structure

        Examples
        --------
        >>> Structure.from_states([[], ["a"], ["b"]]).is_knowledge_space
        False
        """
        return cls.from_masks(*_as_masks(states, items), as_base=False)

    @classmethod
    def from_masks(cls, domain: Domain, sets: Sequence[int], as_base: bool) -> Self:
        """`from_base` if `as_base`, else `from_states`, for `sets` as bits of a `domain`."""
        if not sets:
            raise KstError("A structure needs at least one state.")
        groups, merged = merge_columns(sets, len(domain.items))
        return cls(domain, groups, (span_of if as_base else Listing)(merged, len(groups)))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_dict` reads back.

        Returns
        -------
        dict
            `items`, and either `needs` or, for a list of states, `states` as rows of 0 and 1.

        Examples
        --------
        >>> Structure.from_states([[], ["a"], ["a", "b"]]).to_dict()
        {'items': ['a', 'b'], 'states': ['00', '10', '11']}
        """
        if isinstance(self.family, Listing):
            rows = to_matrix(self.family.states, self.family.size)[:, self.notion_of]
            digits = rows.astype(np.uint8, order="C") + np.uint8(ord("0"))
            return {"items": list(self.items), "states": [r.tobytes().decode() for r in digits]}
        return {"items": list(self.items), "needs": self.prerequisites()}

    def prerequisites(self, as_declared: bool = False) -> dict[str, list[list[str]]]:
        """Each item's alternative sets of direct prerequisites, in the closure under union.

        Equivalent items need each other.

        Parameters
        ----------
        as_declared : bool, default False
            Keep the redundant prerequisites that the structure was made from.

        Returns
        -------
        dict
            As `from_clauses` takes it.

        Examples
        --------
        >>> Structure.from_base([["a"], ["a", "b"]]).prerequisites()
        {'a': [[]], 'b': [['a']]}
        """
        if as_declared and self.declared:
            return {
                item: [[self.items[p] for p in members(clause)] for clause in minimal(own)]
                for item, own in zip(self.items, self.declared, strict=True)
            }
        needs = {}
        for notion, own in zip(self.notions, self.family.span.clauses, strict=True):
            first, *rest = notion
            needs[first] = [[self.notions[q][0] for q in members(c)] + rest for c in own]
            needs.update({item: [[first]] for item in rest})
        return {item: needs[item] for item in self.items}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`.

        Parameters
        ----------
        data : mapping

        Returns
        -------
        Structure

        Examples
        --------
        >>> Structure.from_dict({"items": ["a", "b"], "states": ["00", "11"]}).notions
        (('a', 'b'),)
        """
        domain = Domain(data["items"])
        if "states" in data:
            if any(len(row) != len(domain.items) or row.strip("01") for row in data["states"]):
                raise KstError("Each state must be a 0 or a 1 for each item.")
            return cls.from_masks(domain, [int(r[::-1], 2) for r in data["states"]], as_base=False)
        clauses = [
            [domain.mask(c) & ~domain.mask([q]) for c in data["needs"][q]] for q in domain.items
        ]
        groups, merged = merge_equivalent(clauses)
        return cls(domain, groups, ClauseFamily(merged))

    def __repr__(self) -> str:
        return f"<Structure of {len(self.items)} items>"

    def __eq__(self, other: object) -> bool:
        """The same items and the same states, however they are held or ordered."""
        if not isinstance(other, Structure):
            return NotImplemented
        if set(map(frozenset, self.notions)) != set(map(frozenset, other.notions)):
            return False
        order = [other.notion_of[other.domain.position(first)] for first, *_ in self.notions]
        mine, theirs = self.family, other.family
        if isinstance(mine, Listing) and isinstance(theirs, Listing):
            return set(mine.states) == set(select(theirs.states, theirs.size, order))
        if not (mine.is_span and theirs.is_span):
            return False
        renamed = ClauseFamily([select(theirs.span.clauses[q], theirs.size, order) for q in order])
        return mine.span.is_within(renamed) and renamed.is_within(mine.span)

    def __hash__(self) -> int:
        return hash(frozenset(self.items))

    def __contains__(self, state: Iterable[str]) -> bool:
        names = set(name_list(state))
        return names <= self.domain.positions.keys() and self._is_state(
            names, self._notions_of(names)
        )

    def _is_state(self, names: set[str], notions: int) -> bool:
        is_whole = self.family.size == len(self.items)  # then each notion is one item
        return (is_whole or len(self.named(notions)) == len(names)) and notions in self.family

    def notion_position(self, item: str) -> int:
        """Where the notion of an `item` stands among `notions`."""
        return int(self.notion_of[self.domain.position(item)])

    def _notions_of(self, items: Iterable[str]) -> int:
        return mask_of(self.notion_of[[self.domain.position(item) for item in items]].tolist())

    def state_mask(self, state: Iterable[str]) -> int:
        """A state as bits of notions. Any other set is refused."""
        names = name_list(state)
        notions = self._notions_of(names)
        if not self._is_state(set(names), notions):
            raise KstError(f"{{{quoted(names)}}} is not a state of this structure.")
        return notions

    def state_with(self, items: Iterable[str]) -> State:
        """The state made of some items and all that they need.

        Parameters
        ----------
        items : collection of str

        Returns
        -------
        frozenset

        Raises
        ------
        KstError
            If an item has alternative prerequisites, and none of them is among the items.

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> sorted(chain.state_with(["b"]))
        ['a', 'b']
        """
        notions = members(self._notions_of(name_list(items)))
        state = self.named(union(self.family.necessary[q] for q in notions))
        if state not in self:
            raise KstError(
                f"{{{quoted(self.in_order(state))}}} is not a state of this structure. Where an "
                "item has alternative prerequisites, name those of one alternative too."
            )
        return state

    def named(self, notions: int) -> State:
        """The items of some notions."""
        return frozenset(chain.from_iterable(picked(self.notions, notions)))

    def in_order(self, items: Iterable[str]) -> list[str]:
        """Some items, in the order of `self.items`.

        Parameters
        ----------
        items : iterable of str

        Returns
        -------
        list of str

        Examples
        --------
        >>> Structure.from_prerequisites([("z", "a")]).in_order({"a", "z"})
        ['z', 'a']
        """
        return sorted(items, key=self.domain.position)

    def named_rows(self, rows: Bools) -> list[State]:
        """The items of each of the `rows` of a [state, notion] matrix."""
        return [frozenset(compress(self.items, row.tolist())) for row in rows[:, self.notion_of]]

    def count_states(self) -> int:
        """The exact number of states, found without listing them.

        Returns
        -------
        int

        Raises
        ------
        TooLargeError
            If the prerequisites are too dense to count.

        Examples
        --------
        >>> Structure.from_prerequisites([], map(str, range(70))).count_states() == 2**70
        True
        """
        return self.family.count()

    def state_matrix(self) -> Bools:
        """Every state as a row of booleans, the smallest first. Past 5,000,000 it is refused.

        Returns
        -------
        numpy.ndarray
            Its columns are in the order of `items`.

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> chain.state_matrix().astype(int).tolist()
        [[0, 0], [1, 0], [1, 1]]

        References
        ----------
        Dowling (1993), for making each union of a base exactly once.
        """
        rows = self.family.matrix(most_listed(len(self.items)))
        if len(self.notions) == len(self.items):
            return rows
        rows = rows.take(self.notion_of, axis=1)
        return rows[np.argsort(rows.sum(axis=1), kind="stable")]

    def states(self) -> Iterator[State]:
        """Every state, in the order and within the limit of `state_matrix`.

        Returns
        -------
        iterator of frozenset

        Examples
        --------
        >>> list(Structure.from_base([["a"]]).states())
        [frozenset(), frozenset({'a'})]
        """
        return (frozenset(compress(self.items, row.tolist())) for row in self.state_matrix())

    def base(self) -> list[State]:
        """The states that are no union of others. Their unions are the closure under union.

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> either = Structure.from_clauses({"a": [], "b": [], "c": [["a"], ["b"]]})
        >>> [sorted(state) for state in either.base()]
        [['a'], ['b'], ['a', 'c'], ['b', 'c']]
        """
        return [self.named(state) for state in self.family.span.base]

    def atoms(self, item: str) -> list[State]:
        """The minimal states that hold an item.

        Parameters
        ----------
        item : str

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> either = Structure.from_clauses({"a": [], "b": [], "c": [["a"], ["b"]]})
        >>> [sorted(atom) for atom in either.atoms("c")]
        [['a', 'c'], ['b', 'c']]
        """
        notion = self.notion_position(item)
        return [self.named(atom) for atom in self.family.span.atoms(notion)]

    def surmise_function(self) -> dict[str, list[State]]:
        """Each item's atoms: the alternative backgrounds from which it can be mastered.

        Returns
        -------
        dict
            From each item to a list of frozensets.

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> chain.surmise_function()["b"] == [{"a", "b"}]
        True
        """
        return {item: self.atoms(item) for item in self.items}

    def surmise_relation(self) -> list[tuple[str, str]]:
        """The pairs (p, q) of different items such that every state with q holds p.

        Returns
        -------
        list of (str, str)

        Examples
        --------
        >>> Structure.from_prerequisites([("a", "b"), ("b", "c")]).surmise_relation()
        [('a', 'b'), ('a', 'c'), ('b', 'c')]
        """
        family = self.family
        needs = [
            self.named(necessary if family.covered >> q & 1 else family.everything)
            for q, necessary in enumerate(family.necessary)
        ]
        return [
            (p, q)
            for q, notion in zip(self.items, self.notion_of, strict=True)
            for p in self.in_order(needs[notion] - {q})
        ]

    def neighbourhood(self, state: Iterable[str], distance: int = 1) -> list[State]:
        """The other states that differ from one in at most `distance` items.

        Parameters
        ----------
        state : collection of str
            A state. Any other set is refused.
        distance : int, default 1

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> [sorted(near) for near in chain.neighbourhood({"a"})]
        [[], ['a', 'b']]
        """
        sizes, mask = [len(notion) for notion in self.notions], self.state_mask(state)
        near = paths.neighbourhood(self.family, sizes, mask, whole_number(distance, "distance"))
        return [self.named(other) for other in near]

    def learning_paths(self) -> Iterator[list[State]]:
        """The maximal chains of states, made one at a time: a course has far too many to list.

        Returns
        -------
        iterator of list of frozenset

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> [sorted(state) for state in next(chain.learning_paths())]
        [[], ['a'], ['a', 'b']]
        """
        return ([self.named(state) for state in path] for path in paths.learning_paths(self.family))

    def count_learning_paths(self) -> int:
        """The number of maximal chains of states, for a structure of up to 20,000 states.

        Returns
        -------
        int

        Examples
        --------
        >>> Structure.from_prerequisites([], ["a", "b", "c"]).count_learning_paths()
        6
        """
        return paths.count_learning_paths(self.family)

    def outer_fringe(self, state: Iterable[str]) -> State:
        """What a student in a state is ready to learn: the notions that extend it to a state.

        Parameters
        ----------
        state : collection of str
            A state. Any other set is refused.

        Returns
        -------
        frozenset

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> chain.outer_fringe(set())
        frozenset({'a'})
        """
        return self.named(self.family.outer_fringe(self.state_mask(state)))

    def inner_fringe(self, state: Iterable[str]) -> State:
        """The high points of a state: the notions whose removal leaves a state.

        Parameters
        ----------
        state : collection of str
            A state. Any other set is refused.

        Returns
        -------
        frozenset

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> chain.inner_fringe({"a", "b"})
        frozenset({'b'})
        """
        return self.named(self.family.inner_fringe(self.state_mask(state)))

    def next_steps(self, state: Iterable[str]) -> list[State]:
        """The outer fringe's notions or, if it is empty, the smallest sets that lead to a state.

        Parameters
        ----------
        state : collection of str
            A state. Any other set is refused.

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> gapped = Structure.from_states([[], ["a", "b"], ["a", "c"]])
        >>> [sorted(step) for step in gapped.next_steps(set())]
        [['a', 'b'], ['a', 'c']]
        """
        return [self.named(step) for step in self.family.next_steps(self.state_mask(state))]

    def project(self, items: Iterable[str]) -> Self:
        """The structure on some of the items whose states are this one's, cut down to them.

        Parameters
        ----------
        items : collection of str
            In the order that the result is to have.

        Returns
        -------
        Structure

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b"), ("b", "c")])
        >>> chain.project(["a", "c"]).surmise_relation()
        [('a', 'c')]

        References
        ----------
        Falmagne and Doignon, *Learning Spaces* (2011), chapter 2.
        """
        domain = Domain(items)
        chosen: dict[int, list[int]] = {}
        for position, item in enumerate(domain.items):
            chosen.setdefault(self.notion_position(item), []).append(position)
        groups, family = self.family.project(list(chosen))
        return type(self)(domain, _compose(groups, list(chosen.values())), family)

    def sample(self, count: int, seed: int | None = None) -> list[State]:
        """States drawn uniformly, with replacement.

        Parameters
        ----------
        count : int
        seed : int, optional

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> chain = Structure.from_prerequisites([("a", "b")])
        >>> all(state in chain for state in chain.sample(10, seed=0))
        True
        """
        from kst.inference.belief import Belief  # Numba is slow to import

        rng = np.random.default_rng(None if seed is None else whole_number(seed, "The seed"))
        belief = Belief.uniform(self.family.circuit)
        return self.named_rows(belief.sample(whole_number(count, "The number of states"), rng))

    @property
    def skills(self) -> tuple[str, ...]:
        """The skills' names if it was made by `from_skills`, and otherwise none."""
        return self.skill_map.skills if self.skill_map else ()

    @property
    def equivalent_items(self) -> list[tuple[str, ...]]:
        """The notions of more than one item."""
        return [self.notions[q] for q in members(self.family.covered) if len(self.notions[q]) > 1]

    @property
    def unreachable_items(self) -> State:
        """The items that are in no state."""
        return self.named(self.family.everything & ~self.family.covered)

    @property
    def has_prerequisites(self) -> bool:
        """Whether `from_clauses` gives it back from its `prerequisites`."""
        return bool(self.declared) or self.is_learning_space_of_notions

    @property
    def is_knowledge_space(self) -> bool:
        """Whether the empty set, the whole domain and every union of states are states."""
        family = self.family
        return family.everything in family and family.is_span

    @property
    def is_well_graded(self) -> bool:
        """Whether any two states are joined by as many single-item steps as they differ in."""
        varying = self.family.covered & ~self.family.common
        return (
            all(len(self.notions[q]) == 1 for q in members(varying))
            and not self.family.missing_path
        )

    @property
    def is_learning_space(self) -> bool:
        """Whether it is a well-graded knowledge space. Equivalent items rule that out."""
        return not self.equivalent_items and self.is_learning_space_of_notions

    @property
    def is_learning_space_of_notions(self) -> bool:
        """Whether it is a learning space once equivalent items count as one."""
        return self.is_knowledge_space and not self.family.missing_path


def require_structure(value: object) -> None:
    if not isinstance(value, Structure):
        raise KstError(f"Expected a Structure, not a {type(value).__name__}.")


def needs_and_routes(clauses: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """What all of an item's alternatives hold, and what else each one does if there are several."""
    needs = [p for p in clauses[0] if all(p in clause for clause in clauses)] if clauses else []
    routes = [[p for p in clause if p not in needs] for clause in clauses]
    return needs, routes if len(routes) > 1 else []


def _compose(outer: list[list[int]], inner: list[list[int]]) -> list[list[int]]:
    return [[element for index in group for element in inner[index]] for group in outer]


def _as_masks(
    sets: Iterable[Iterable[str]], items: Iterable[str] | None
) -> tuple[Domain, list[int]]:
    listed = [s if isinstance(s, Set | list | tuple) else name_list(s) for s in sets]
    domain = Domain(set().union(*listed) if items is None else items)
    return domain, [mask_of(map(domain.position, s)) for s in listed]
