"""The order in which the tree decides the notions, which is what its size depends on."""

import heapq
import random
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal

from kst.bits import members, transpose, union

Search = Literal["quick", "usual", "thorough"]

_STARTS, _FEW_STARTS = 16, 3
_NOISE = 0.3
_RELATED_COST = 0.1  # of joining two notions of which one needs the other; unrelated ones cost 1
_WIDEST_SCORED = 100  # counting the fill of a wider bag takes longer than it helps
_ANNEALED_ROWS = 1e5, 1e9  # below, it does not pay; above, nothing will help
_ROTATIONS = 150_000
_LISTED_BAGS = 50_000
_TEMPERATURE = 0.3
_POLISHED_TREES = 3
_POLISHING_ROTATIONS = 40_000
_MOST_COUNTED = 100_000  # sets of notions whose states are counted


def promising_orders(
    clauses: Sequence[Sequence[int]], necessary: Sequence[int], search: Search, fringes: bool
) -> Iterator[list[int]]:
    """Elimination orders, the best guess first. In each, a subtree ends with its root."""
    graph = _Graph(clauses, necessary, fringes)
    for tree in _starting_trees(graph, _FEW_STARTS if search == "quick" else _STARTS):
        if search == "thorough" and _ANNEALED_ROWS[0] < tree.rows() < _ANNEALED_ROWS[1]:
            tree.anneal(random.Random(0), _ROTATIONS)
        yield _Tree(graph, tree.most_used_first()).by_subtree()


def polished_order(clauses: Sequence[Sequence[int]], necessary: Sequence[int]) -> list[int]:
    """An order annealed on the number of each bag's states: slower to find, but a better guess."""
    graph = _Graph(clauses, necessary, fringes=True)
    graph.rows = cache(_StateCounter(necessary).states)
    trees = _starting_trees(graph, _STARTS)[:_POLISHED_TREES]
    for tree in trees:
        tree.anneal(random.Random(0), _POLISHING_ROTATIONS)
    return _Tree(graph, min(trees, key=_Tree.rows).most_used_first()).by_subtree()


def _starting_trees(graph: "_Graph", most: int) -> list["_Tree"]:
    count = len(graph.neighbours)
    starts = range(max(1, min(most, count // 4, 6_000 // count)))
    trees = [_Tree(graph, graph.min_fill(random.Random(seed))) for seed in starts]
    return sorted(trees, key=_Tree.rows)


class _StateCounter:
    """Counts the ways to decide a bag's notions. Where that is too much work, it counts subsets."""

    def __init__(self, necessary: Sequence[int]) -> None:
        self._below = [own | 1 << q for q, own in enumerate(necessary)]
        self._above = transpose(self._below, len(necessary))
        self._counted: dict[int, float] = {0: 1.0}

    def states(self, bag: int) -> float:
        if bag in self._counted:
            return self._counted[bag]
        if bag.bit_count() > _WIDEST_SCORED or len(self._counted) > _MOST_COUNTED:
            return 2.0 ** min(bag.bit_count(), _WIDEST_SCORED)
        pivot = max(
            members(bag), key=lambda q: ((self._below[q] | self._above[q]) & bag).bit_count()
        )
        count = self.states(bag & ~self._above[pivot]) + self.states(bag & ~self._below[pivot])
        self._counted[bag] = count
        return count


class _Graph:
    """Joins each notion to its direct prerequisites, and those to each other where they matter
    together: for its being ready, or as its alternatives.
    """

    def __init__(
        self, clauses: Sequence[Sequence[int]], necessary: Sequence[int], fringes: bool
    ) -> None:
        count = len(clauses)
        needs = [union(own) for own in clauses]
        self.uses = [users.bit_count() for users in transpose(needs, count)]
        self.related = [a | b for a, b in zip(necessary, transpose(necessary, count), strict=True)]
        self.neighbours = [0] * count
        for q, own in enumerate(needs):
            joined = 1 << q | (own if fringes or len(clauses[q]) > 1 else 0)
            self.neighbours[q] |= own
            for notion in members(own):
                self.neighbours[notion] |= joined & ~(1 << notion)
        everything = (1 << count) - 1
        self._apart = [everything & ~(own | 1 << q) for q, own in enumerate(self.related)]
        self.rows = cache(self._rows)
        self.listed = lru_cache(_LISTED_BAGS)(lambda bag: tuple(members(bag)))  # starts share bags

    def _rows(self, bag: int) -> float:
        """A rough size of a bag's table. Deciding a notion often decides those related to it."""
        if bag.bit_count() > _WIDEST_SCORED:
            return 2.0**_WIDEST_SCORED
        width: float = sum((self.related[q] & bag).bit_count() ** -0.45 for q in members(bag))
        return 2**width

    def min_fill(self, rng: random.Random) -> list[int]:
        neighbours, apart, listed = list(self.neighbours), self._apart, self.listed
        noise = [1 + _NOISE * rng.random() for _ in neighbours]

        def cost(notion: int) -> float:
            bag = neighbours[notion]
            if (width := bag.bit_count()) > _WIDEST_SCORED:
                return width * width
            joins = unrelated = 0  # each notion counts itself among the first
            for other in listed(bag):
                missing = bag ^ bag & neighbours[other]
                joins += missing.bit_count()
                unrelated += (missing & apart[other]).bit_count()
            return (_RELATED_COST * joins + (1 - _RELATED_COST) * unrelated) * noise[notion]

        costs = {notion: cost(notion) for notion in range(len(neighbours))}
        queue = sorted((value, notion) for notion, value in costs.items())
        order = []
        while queue:
            value, notion = heapq.heappop(queue)
            if costs.get(notion) != value:
                continue
            del costs[notion]
            order.append(notion)
            bag = neighbours[notion]
            if bag.bit_count() == len(costs):  # the rest is now one clique, in any order
                return order + list(costs)
            for other in listed(bag):
                neighbours[other] = (neighbours[other] | bag) ^ (1 << other | 1 << notion)
            for other in listed(bag):
                if (value := cost(other)) != costs[other]:
                    costs[other] = value
                    heapq.heappush(queue, (value, other))
        return order


class _Tree:
    """An elimination tree. A notion's bag holds the ancestors that its subtree is joined to."""

    def __init__(self, graph: _Graph, order: list[int]) -> None:
        self._graph = graph
        self._bag = list(graph.neighbours)
        self._subtree = [1 << notion for notion in range(len(order))]
        self._parent: dict[int, int | None] = {}
        self._children: dict[int | None, list[int]] = {notion: [] for notion in [None, *order]}
        position = {notion: index for index, notion in enumerate(order)}
        for notion in order:
            self._bag[notion] &= ~self._subtree[notion]
            parent = min(graph.listed(self._bag[notion]), key=position.__getitem__, default=None)
            self._parent[notion] = parent
            self._children[parent].append(notion)
            if parent is not None:
                self._bag[parent] |= self._bag[notion]
                self._subtree[parent] |= self._subtree[notion]

    def rows(self) -> float:
        return sum(map(self._graph.rows, self._bag))

    def by_subtree(self) -> list[int]:
        visited, stack = [], list(self._children[None])
        while stack:
            visited.append(stack.pop())
            stack += self._children[visited[-1]]
        return visited[::-1]

    def most_used_first(self) -> list[int]:
        """An order with the same bags, in which each decides its most needed notions first."""
        runs: list[list[int]] = []
        for notion in self.by_subtree():
            if not runs or self._bag[runs[-1][-1]] != self._bag[notion] | 1 << notion:
                runs.append([])
            runs[-1].append(notion)
        return [q for run in runs for q in sorted(run, key=self._graph.uses.__getitem__)]

    def anneal(self, rng: random.Random, rotations: int) -> None:
        """Lift notions above their parents, mostly where that shrinks the one bag that changes."""
        for done in range(0, rotations, 200):
            coldness = rotations / (_TEMPERATURE * (rotations - done))
            widths = [bag.bit_count() ** 2 for bag in self._bag]
            for notion in rng.choices(range(len(widths)), widths, k=200):
                self._rotate(notion, tolerance=(1 - rng.random()) ** (-1 / coldness))

    def _rotate(self, notion: int, tolerance: float) -> None:
        if (parent := self._parent[notion]) is None:
            return
        children, bags, subtrees = self._children, self._bag, self._subtree
        subtree, bag = 1 << parent, self._graph.neighbours[parent]
        moved = [child for child in children[notion] if bags[child] & subtree]
        lowered = [child for child in children[parent] if child != notion] + moved
        for child in lowered:
            subtree |= subtrees[child]
            bag |= bags[child]
        bag &= ~subtree
        if self._graph.rows(bag) > tolerance * self._graph.rows(bags[notion]):
            return
        above = self._parent[parent]
        children[above] = [notion if child == parent else child for child in children[above]]
        children[notion] = [child for child in children[notion] if child not in moved] + [parent]
        children[parent] = lowered
        self._parent[notion], self._parent[parent] = above, notion
        for child in moved:
            self._parent[child] = parent
        bags[notion], bags[parent] = bags[parent], bag
        subtrees[notion], subtrees[parent] = subtrees[parent], subtree
