"""Keeping a student's table g in step with the prerequisites, one latent class at a time.

g[notion, class] is the chance that a notion is mastered, given that its prerequisites are, and
`mastered` is the plain chance that follows. Evidence, learning and forgetting each lead out of the
distributions of this form, and each step here ends at a near one that has it. Classes are padded
to whole blocks of lanes.
"""

from typing import NamedTuple

import numpy as np

from kst.bits import Bools, Floats, Ints, members, to_matrix, union
from kst.compiled import compiled, inlined
from kst.inference import passes
from kst.inference.lanes import (
    WIDTH,
    clipped,
    exp,
    load,
    log,
    maximum,
    rounded,
    spread,
    store,
    total,
)
from kst.models.rates import SURE
from kst.models.thinning import tractable
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family

_TINY = 1e-12  # what is this unlikely to be within reach learns nothing from the evidence
_MOST_ROUNDS = 200
_KEPT_REACH = 0.5


class Graph(NamedTuple):
    """A learning space, as kernels take it. With no dependents, each notion is a chain apart."""

    operands: passes.Operands
    is_sum: Bools
    leaves: int
    root: int
    starts: Ints  # notion q's direct dependents are from starts[q] up to starts[q + 1]
    dependents: Ints
    has_other_way: Bools  # whether that dependent can do without the notion
    needs: Bools  # [notion, other]: whether every state with the one has the other
    order: Ints  # the shallowest notions first


def learning_space(family: Family) -> Family:
    """The family itself if items can be learned one by one in it, or else its surmise relation."""
    if family.is_accessible_space and family.covered == family.everything:
        return family
    needs = [own & family.covered & ~(1 << q) for q, own in enumerate(family.necessary)]
    return tractable(ClauseFamily([[own] for own in needs]))


def graph_of(family: Family) -> Graph:
    circuit, span = family.circuit, family.span
    edges = sorted((r, q) for q, own in enumerate(span.clauses) for r in members(union(own)))
    needed, dependents = np.array(edges, np.int64).reshape(-1, 2).T.copy()
    return Graph(
        circuit.operands,
        circuit.is_sum,
        circuit.leaves,
        circuit.root,
        np.searchsorted(needed, np.arange(family.size + 1)),
        dependents,
        np.array([not span.necessary[q] >> r & 1 for r, q in edges], np.bool_),
        to_matrix(span.necessary, family.size) & ~np.eye(family.size, dtype=np.bool_),
        np.argsort(family.depths, kind="stable"),
    )


@inlined
def kept(g: Floats) -> Floats:
    """Never certain, and in the single precision in which a trace is stored."""
    return rounded(clipped(g, SURE, 1 - SURE))  # type: ignore[no-any-return]


@inlined
def _keep_within_reach(graph: Graph, g: Floats, notion: int, block: int, reach: Floats) -> None:
    """Right answers make several unlikely prerequisites likely together, which g cannot say.

    Lest the evidence be lost each time, they are raised until their product is near `reach`.
    """
    product = spread(1.0)
    for other in range(len(g)):
        if graph.needs[notion, other]:
            product = maximum(product * load(g[other], block), spread(1e-100))
    power = clipped(log(_KEPT_REACH * reach + 1e-100) / (log(product) - SURE), 0.0, 1.0)
    if total(power) < WIDTH:
        for other in range(len(g)):
            if graph.needs[notion, other]:
                store(g[other], block, kept(exp(power * log(load(g[other], block)))))


@compiled
def run_passes(graph: Graph, g: Floats, mastered: Floats, notion: int, ratio: Floats) -> None:
    """Fill `mastered` from g.

    Unless `notion` is -1, its likelihood `ratio` is taken in first, and g becomes
    P(mastered) / P(mastered or in the outer fringe).
    """
    (notions, classes), nodes = g.shape, len(graph.operands)
    blocks = classes // WIDTH
    room = np.empty((4 * nodes + 1) * WIDTH)
    room = room[-(room.ctypes.data // 8) % WIDTH :][: 4 * nodes * WIDTH]
    value = room[: 2 * nodes * WIDTH].reshape(1, nodes, 2, WIDTH)
    share = room[2 * nodes * WIDTH : 3 * nodes * WIDTH].reshape(1, nodes, WIDTH)
    flow = room[3 * nodes * WIDTH :].reshape(1, nodes, WIDTH)
    stale, equal = np.empty(nodes, np.bool_), np.zeros(WIDTH)
    value[0, : graph.leaves, 0], value[0, : graph.leaves, 1] = 1.0, 0.0
    for block in range(blocks):
        for q in range(notions):
            own = load(g, q * blocks + block)
            store(value, 2 * (1 + q), own * load(ratio, block) if q == notion else own)
            store(value, 2 * (1 + notions + q), 1.0 - own)
        stale[:] = True
        passes.ascend(graph.operands, graph.is_sum, graph.leaves, stale, value, share)
        passes.descend(
            graph.operands, graph.is_sum, graph.leaves, graph.root, equal, share, flow, 0
        )
        for q in range(notions):
            at, has = q * blocks + block, WIDTH * load(flow, 1 + q)
            store(mastered, at, clipped(has, 1e-100, 1.0))
            if notion >= 0:
                within_reach = has + WIDTH * load(flow, 1 + notions + q)
                store(g, at, kept((has + _TINY * load(g, at)) / (within_reach + _TINY)))
        if notion >= 0:
            reach = WIDTH * (load(flow, 1 + notion) + load(flow, 1 + notions + notion))
            _keep_within_reach(graph, g, notion, block, reach)


@compiled
def refresh(graph: Graph, g: Floats, mastered: Floats) -> None:
    if len(graph.dependents):
        run_passes(graph, g, mastered, -1, g[0])
    else:
        mastered[:] = g


@inlined
def _reliance(graph: Graph, edge: int, g: Floats, mastered: Floats, own: int, at: int) -> Floats:
    """The share of the students with the dependent `at` who would lose it with the notion `own`."""
    if not graph.has_other_way[edge]:
        return spread(1.0)  # type: ignore[no-any-return]
    has, reach = load(mastered, own), load(mastered, at) / load(g, at)
    return clipped(has * (1.0 - reach) / (reach * (1.0 + SURE - has)), 0.0, 1.0)  # type: ignore[no-any-return]


@inlined
def exposed(graph: Graph, g: Floats, mastered: Floats, notion: int, block: int) -> Floats:
    """The share of those who have a notion in whom nothing builds on it."""
    blocks, built_on = g.shape[1] // WIDTH, spread(0.0)
    own = notion * blocks + block
    for edge in range(graph.starts[notion], graph.starts[notion + 1]):
        at = graph.dependents[edge] * blocks + block
        relying = load(mastered, at) * _reliance(graph, edge, g, mastered, own, at)
        built_on = maximum(built_on, relying / load(mastered, own))
    return maximum(1.0 - built_on, spread(0.0))  # type: ignore[no-any-return]


@inlined
def move(graph: Graph, g: Floats, mastered: Floats, notion: int, block: int, to: Floats) -> None:
    """Set a notion's g, and make up for that in its dependents, whose own chances stay."""
    blocks, to = g.shape[1] // WIDTH, kept(to)
    own = notion * blocks + block
    factor = to / load(g, own)
    for edge in range(graph.starts[notion], graph.starts[notion + 1]):
        at = graph.dependents[edge] * blocks + block
        reach = 1.0 + (factor - 1.0) * _reliance(graph, edge, g, mastered, own, at)
        store(g, at, kept(load(g, at) / reach))
    store(mastered, own, load(mastered, own) * factor if len(graph.dependents) else to)
    store(g, own, to)


def as_table(by_class: Floats) -> Floats:
    """From [class, column] to [column, class], padded with the last class."""
    return np.ascontiguousarray(np.pad(by_class, ((0, -len(by_class) % WIDTH), (0, 0)), "edge").T)


def as_g(chances: Floats) -> Floats:
    return np.ascontiguousarray(chances.clip(SURE, 1 - SURE).astype(np.float32), float)


def g_for(graph: Graph, wanted: Floats) -> Floats:
    """The table under which the notions have these chances, as far as any table gives them."""
    g, found = as_g(wanted), np.empty_like(wanted)
    for _ in range(_MOST_ROUNDS):  # each round settles one more layer
        refresh(graph, g, found)
        g, before = as_g((wanted + _TINY * g) / (found / g + _TINY)), g
        if abs(g - before).max() < 1e-4:
            break
    return g
