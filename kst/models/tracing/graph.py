"""The learning space that a trace runs on, in arrays that kernels can take."""

from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from kst.bits import Bools, Ints, mask_of, members, select, to_matrix, union
from kst.errors import TooLargeError
from kst.inference.circuit import Circuit
from kst.inference.passes import Operands
from kst.inference.tree import circuit_of_clauses
from kst.models.thinning import tractable
from kst.structures.clause_family import ClauseFamily
from kst.structures.clauses import mention_graph
from kst.structures.family import Family

_REGION_NOTIONS = 12_000  # in all regions together; more would take too long to build
_REGION_ROWS = 5_000

# Of a region: its notions and its nodes, each from where up to where; and its circuit's facts.
FIRST_NOTION, LAST_NOTION, FIRST_NODE, LAST_NODE, LEAVES, ROOT = range(6)


class Graph(NamedTuple):
    """A learning space, as kernels take it. With no dependents, each notion is a chain apart.

    Without alternatives there is no region, and a notion's chance is the product of g over it and
    all that it needs. With them, region 0 is the whole space, with its circuit.
    """

    regions: Ints
    region_notions: Ints
    operands: Operands
    is_sum: Bools
    region_of: Ints  # by notion: the one that takes its answers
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
    regions = [(list(range(family.size)), family.circuit)] if has_other_way.any() else []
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
    return Graph(
        *_circuits(regions),
        np.zeros(family.size, np.int64),
        np.argsort(family.depths, kind="stable"),
        np.searchsorted(needed, np.arange(family.size + 1)),
        dependents,
        has_other_way,
        need_starts,
        need_starts[:-1] + behind,
        np.concatenate(needs),
    )


def without_prerequisites(graph: Graph) -> Graph:
    none = {name: 0 * getattr(graph, name) for name in ("starts", "need_starts", "behind")}
    return graph._replace(regions=graph.regions[:0], dependents=graph.dependents[:0], **none)


def work_of(graph: Graph) -> int:
    """The steps that one answer takes in one block of classes."""
    if len(regions := graph.regions):
        return int(4 * (regions[:, LAST_NODE] - regions[:, FIRST_NODE])[graph.region_of].mean())
    return int((graph.behind - graph.need_starts[:-1]).sum()) + len(graph.order)


def _circuits(regions: list[tuple[list[int], Circuit]]) -> tuple[Ints, Ints, Operands, Bools]:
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


def in_regions(graph: Graph, family: Family) -> Graph:
    """The same, where that is quicker, with a small circuit for the answers on each notion.

    An answer concerns only the notion, its direct dependents and what those may need. Building
    the circuits takes a second or two, which pays only for many answers.
    """
    if not len(graph.regions):
        return graph
    span, mentions = family.span, mention_graph(family.span.clauses)
    below = [mask_of(nx.ancestors(mentions, q)) | 1 << q for q in range(family.size)]
    wanted = [union(below[d] for d in [q, *mentions.successors(q)]) for q in range(family.size)]
    places = {mask: 1 + at for at, mask in enumerate(dict.fromkeys(wanted))}
    if sum(mask.bit_count() for mask in places) > _REGION_NOTIONS:
        return graph
    regions = [(list(range(family.size)), family.circuit)]
    for notions in (list(members(mask)) for mask in places):
        clauses = [select(span.clauses[q], family.size, notions) for q in notions]
        necessary = select([span.necessary[q] for q in notions], family.size, notions)
        try:
            regions.append((notions, circuit_of_clauses(clauses, necessary, _REGION_ROWS, False)))
        except TooLargeError:
            return graph
    circuits = dict(zip(Graph._fields, _circuits(regions), strict=False))
    return graph._replace(region_of=np.array([places[mask] for mask in wanted]), **circuits)  # type: ignore[arg-type]
