"""Algebra on clauses: `clauses[q]` lists the alternative sets that q needs, as bits.

A set is a state when it holds a whole clause of each of its members.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_

import networkx as nx

from kst.bits import group_equal, mask_of, members, minimal, union
from kst.errors import TooLargeError

Clauses = list[list[int]]

MAX_CLAUSES = 5_000


def mention_graph(clauses: Clauses) -> "nx.DiGraph[int]":
    """An edge from each member of a clause to the clause's owner."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(clauses)))
    graph.add_edges_from((r, q) for q, own in enumerate(clauses) for r in members(union(own)))
    return graph


def components_in_order(clauses: Clauses) -> list[list[int]]:
    """The groups that mention each other in a cycle, each after all that it mentions."""
    condensed = nx.condensation(mention_graph(clauses))
    return [sorted(condensed.nodes[c]["members"]) for c in nx.topological_sort(condensed)]


def largest_state(clauses: Clauses, within: int) -> int:
    """The largest state inside a set."""
    while lacking := [q for q in members(within) if all(c & ~within for c in clauses[q])]:
        within &= ~mask_of(lacking)
    return within


def closure(elements: int, necessary: Sequence[int]) -> int:
    """A set together with all that is necessary to its members."""
    closed = 0
    while elements:
        closed |= necessary[elements.bit_length() - 1]
        elements &= ~closed
    return closed


def _one_step(elements: int, necessary: Sequence[int]) -> int:
    return union(necessary[q] for q in members(elements))


def find_necessary(clauses: Clauses) -> list[int]:
    """For each q, what every state that holds q holds. Those in no state get each other."""
    everything = (1 << len(clauses)) - 1
    absent = everything & ~largest_state(clauses, everything)
    necessary = [absent if absent >> q & 1 else 1 << q for q in range(len(clauses))]
    for component in components_in_order(clauses):
        usable = {q: [c for c in clauses[q] if not c & absent] for q in component}
        # `closure` relies on `necessary` being transitive, which in a cycle it is not yet.
        close = closure if len(component) == 1 else _one_step
        changed = True
        while changed:
            changed = False
            for q, own in usable.items():
                common = reduce(and_, (close(c, necessary) for c in own)) if own else 0
                if common & ~necessary[q]:
                    necessary[q] |= common
                    changed = len(component) > 1
    return necessary


def conjunction(requirements: Iterable[Sequence[int]]) -> list[int]:
    """The clauses that satisfy every one of several lists of alternatives."""
    combined = [0]
    for alternatives in requirements:
        check_size(len(combined) * len(alternatives) // 100)
        combined = minimal(a | b for a in combined for b in alternatives)
        check_size(len(combined))
    return combined


def check_size(count: int) -> None:
    if count > MAX_CLAUSES:
        raise TooLargeError(
            f"The alternatives combine into more than {MAX_CLAUSES:,} ways to reach one item, "
            "which is the limit. Give fewer alternatives, or fewer that depend on each other."
        )


def regroup(clauses: Clauses, groups: Sequence[Sequence[int]]) -> Clauses:
    """Clauses on groups: a group needs what each of its members needs from outside it."""
    group_of = {q: index for index, group in enumerate(groups) for q in group}
    return [
        conjunction(
            [mask_of(group_of[r] for r in members(c)) & ~(1 << index) for c in clauses[q]]
            for q in group
        )
        for index, group in enumerate(groups)
    ]


def merge_equivalent(clauses: Clauses) -> tuple[list[list[int]], Clauses]:
    """The groups of elements that are in the same states, and the clauses on those groups."""
    groups = group_equal(find_necessary(clauses))
    return groups, clauses if len(groups) == len(clauses) else regroup(clauses, groups)


def without(clauses: Clauses, dropped: int) -> Clauses:
    """The projection that forgets some elements: each stands for its own clauses instead."""
    clauses = list(clauses)
    graph, necessary = mention_graph(clauses), find_necessary(clauses)
    for q in (q for group in components_in_order(clauses) for q in group if dropped >> q & 1):
        # With what they imply spelled out, more of the alternatives prove to be redundant.
        stand_ins = minimal(c | closure(c, necessary) & ~dropped for c in clauses[q])
        for user in list(graph.successors(q)):
            clauses[user] = minimal(
                (c & ~(1 << q) | stand_in) & ~(1 << user)
                for c in clauses[user]
                for stand_in in (stand_ins if c >> q & 1 else [0])
            )
            check_size(len(clauses[user]))
            graph.add_edges_from((r, user) for r in members(union(clauses[user])))
        graph.remove_node(q)
    return clauses


def reachable_only(clauses: Clauses) -> Clauses:
    """Rewrite cycles of alternatives so that no set counts as a state by supporting itself.

    Inside a cycle, a clause is replaced by each whole route to its owner from outside.
    """
    routes = list(clauses)
    for component in components_in_order(clauses):
        if len(component) == 1:
            continue
        inside = mask_of(component)
        for q in component:
            routes[q] = []
        pending = deque(component)
        while pending:
            q = pending.popleft()
            found = minimal(_routes_to(q, clauses[q], inside, routes))
            check_size(len(found))
            if found != routes[q]:
                routes[q] = found
                pending.extend(
                    r for r in component if union(clauses[r]) >> q & 1 and r not in pending
                )
    return routes


def _routes_to(q: int, own: list[int], inside: int, routes: Clauses) -> Iterator[int]:
    for clause in own:
        for route in conjunction(routes[r] for r in members(clause & inside)):
            if not route >> q & 1:
                yield route | clause
