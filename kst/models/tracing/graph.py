"""The learning space that a trace runs on, in arrays that kernels can take."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Ints, mask_of, members, select, to_matrix, union
from kst.errors import TooLargeError
from kst.inference.circuit import Circuit
from kst.inference.passes import Operands
from kst.inference.tree import circuit_of_clauses
from kst.models.thinning import tractable
from kst.models.tracing.diagram import diagram_of
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family

_REGION_ROWS = 5_000

Region = tuple[list[int], Circuit]

# Of a region: its notions and its nodes, each from where up to where; and its circuit's facts.
FIRST_NOTION, LAST_NOTION, FIRST_NODE, LAST_NODE, LEAVES, ROOT = range(6)


class Graph(NamedTuple):
    """A learning space, as kernels take it. With no dependents, each notion is a chain apart.

    Without alternatives, a notion's chance is the product of g over it and all that it needs. With
    them it comes from the diagram or, where there is none, from the whole circuit as region 0.
    """

    regions: Ints
    region_notions: Ints
    operands: Operands
    is_sum: Bools
    region_of: Ints  # by notion: the one that takes its answers, or -1 if none is needed
    diagram: Ints
    node_of: Ints
    order: Ints  # the shallowest notions first
    starts: Ints  # notion q's direct dependents are from starts[q] up to starts[q + 1]
    dependents: Ints
    has_other_way: Bools  # whether that dependent can do without the notion
    # The same for all that a notion needs: the largest prerequisite, what is not behind that one,
    # and from `behind` on, the rest.
    need_starts: Ints
    behind: Ints
    needs: NDArray[np.int32]


def learning_space(family: Family) -> Family:
    """The family itself if items can be learned one by one in it, or else its surmise relation."""
    if family.is_accessible_space and family.covered == family.everything:
        return family
    needs = [own & family.covered & ~(1 << q) for q, own in enumerate(family.necessary)]
    return tractable(ClauseFamily([[own] for own in needs]))


def graph_of(family: Family) -> Graph:
    span, necessary = family.span, family.span.necessary
    edges = sorted((r, q) for q, own in enumerate(span.clauses) for r in members(union(own)))
    needed, dependents = np.array(edges, np.int64).reshape(-1, 2).T.copy()
    has_other_way = np.array([not necessary[q] >> r & 1 for r, q in edges], np.bool_)
    diagram = diagram_of(span) if has_other_way.any() else None
    needs, behind = [], np.zeros(family.size, np.int64)
    for q, own in enumerate(span.clauses):
        direct = list(members(union(own) & necessary[q]))
        largest = sorted(direct, key=lambda r: necessary[r].bit_count())[-1:]
        covered = union(necessary[r] for r in largest)
        rest = [necessary[q] & ~covered & ~(1 << q), covered & ~mask_of(largest)]
        beside, later = (np.flatnonzero(row) for row in to_matrix(rest, family.size))
        needs.append(np.concatenate([largest, beside, later]).astype(np.int32))
        behind[q] = len(largest) + len(beside)
    need_starts = np.cumsum([0, *map(len, needs)])
    graph = Graph(
        *_circuits([]),
        np.full(family.size, -1),
        *(diagram or (np.zeros((0, 3), np.int64), np.zeros(0, np.int64))),
        np.argsort(family.depths, kind="stable"),
        np.searchsorted(needed, np.arange(family.size + 1)),
        dependents,
        has_other_way,
        need_starts,
        need_starts[:-1] + behind,
        np.concatenate(needs),
    )
    return with_regions(graph, family, {})


def without_prerequisites(graph: Graph) -> Graph:
    none = {name: 0 * getattr(graph, name) for name in ("starts", "need_starts", "behind")}
    return graph._replace(
        regions=graph.regions[:0],
        diagram=graph.diagram[:0],
        dependents=graph.dependents[:0],
        **none,
    )


def work_of(graph: Graph) -> int:
    """The steps that one answer takes in one block of classes."""
    nodes = np.append(graph.regions[:, LAST_NODE] - graph.regions[:, FIRST_NODE], 0)
    steps = int((graph.behind - graph.need_starts[:-1]).sum()) + len(graph.order)
    if graph.has_other_way.any():
        steps = len(graph.diagram) or 2 * nodes[0]
    return int(steps + 2 * nodes[graph.region_of].mean())


def region_of(family: Family, notion: int) -> Region | None:
    """All that a notion may need, with its circuit; or None if it has no alternatives at all."""
    span, below, known = family.span, 1 << notion, 0
    while new := below & ~known:
        below, known = below | union(union(span.clauses[q]) for q in members(new)), below
    if below == span.necessary[notion]:
        return None
    notions = list(members(below))
    clauses = [select(span.clauses[q], family.size, notions) for q in notions]
    necessary = select([span.necessary[q] for q in notions], family.size, notions)
    try:
        return notions, circuit_of_clauses(clauses, necessary, _REGION_ROWS, "usual")
    except TooLargeError:
        return whole_region(family)


def whole_region(family: Family) -> Region:
    return list(range(family.size)), family.circuit


def with_regions(graph: Graph, family: Family, by_notion: Mapping[int, Region | None]) -> Graph:
    """The same, ready for answers on some notions."""
    regions = {q: own for q, own in by_notion.items() if own}
    first = [whole_region(family)] if graph.has_other_way.any() and not len(graph.diagram) else []
    distinct = {own[1]: own for own in [*first, *regions.values()]}
    places = {circuit: at for at, circuit in enumerate(distinct)}
    chosen = np.full(family.size, -1)
    chosen[list(regions)] = [places[circuit] for _, circuit in regions.values()]
    facts, notions, operands, is_sum = _circuits(list(distinct.values()))
    return graph._replace(
        regions=facts, region_notions=notions, operands=operands, is_sum=is_sum, region_of=chosen
    )


def _circuits(regions: list[Region]) -> tuple[Ints, Ints, Operands, Bools]:
    notions: list[int] = []
    facts, nodes = [], 0
    for own, circuit in regions:
        places = len(notions), len(notions) + len(own), nodes, nodes + len(circuit.operands)
        facts.append([*places, circuit.leaves, circuit.root])
        notions += own
        nodes = places[-1]
    return (
        np.array(facts, np.int64).reshape(-1, 6),
        np.array(notions, np.int64),
        np.concatenate([np.zeros((0, 2), np.uint32), *(own.operands for _, own in regions)]),
        np.concatenate([np.zeros(0, np.bool_), *(own.is_sum for _, own in regions)]),
    )
