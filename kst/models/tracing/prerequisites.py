"""Keeping a student's table g in step with the prerequisites, one latent class at a time.

g[notion, class] is the chance that a notion is mastered, given that its prerequisites are, and
`mastered` is the plain chance that follows. Evidence, learning and forgetting each lead out of the
distributions of this form, and each step here ends at a near one that has it. Classes are padded
to whole blocks of lanes.
"""

import numpy as np

from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled, in_place, inlined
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
from kst.models.tracing.diagram import ALWAYS, NEVER
from kst.models.tracing.graph import (
    FIRST_NODE,
    FIRST_NOTION,
    LAST_NODE,
    LAST_NOTION,
    LEAVES,
    ROOT,
    Graph,
)

_TINY = 1e-12  # what is this unlikely to be within reach learns nothing from the evidence
_LEAST = 1e-100
_MOST_ROUNDS = 200
_SETTLED = 1e-4
_KEPT_REACH = 0.5


@inlined
def kept(g: Floats) -> Floats:
    """Never certain, and in the single precision in which a trace is stored."""
    return rounded(clipped(g, SURE, 1 - SURE))  # type: ignore[no-any-return]


@inlined
def _keep_within_reach(graph: Graph, g: Floats, notion: int, block: int, reach: Floats) -> None:
    """Right answers make several unlikely prerequisites likely together, which g cannot say.

    Lest the evidence be lost each time, they are raised until their product is near `reach`.
    """
    needs, product = (
        graph.needs[graph.need_starts[notion] : graph.need_starts[notion + 1]],
        spread(1.0),
    )
    for other in needs:
        product = maximum(product * load(g[other], block), spread(_LEAST))
    power = clipped(log(_KEPT_REACH * reach + _LEAST) / (log(product) - SURE), 0.0, 1.0)
    if total(power) < WIDTH:
        for other in needs:
            store(g[other], block, kept(exp(power * log(load(g[other], block)))))


@inlined
def _multiply_out(graph: Graph, g: Floats, mastered: Floats) -> None:
    blocks = g.shape[1] // WIDTH
    for notion in graph.order:
        first = graph.need_starts[notion]
        for block in range(blocks):
            product = load(g, notion * blocks + block)
            for at in range(first, graph.behind[notion]):
                product = product * load(
                    mastered if at == first else g, graph.needs[at] * blocks + block
                )
            store(mastered, notion * blocks + block, maximum(product, spread(_LEAST)))


@inlined
def _weigh_needs(graph: Graph, g: Floats, mastered: Floats, notion: int, ratio: Floats) -> None:
    """Without alternatives, evidence changes g only for the notion and for what it needs."""
    for block in range(g.shape[1] // WIDTH):
        has, own = load(mastered[notion], block), load(g[notion], block)
        gained = (load(ratio, block) - 1.0) * has
        for at in range(graph.need_starts[notion], graph.need_starts[notion + 1]):
            other = graph.needs[at]
            before = maximum(load(mastered[other], block), has)
            store(
                g[other], block, kept((before + gained) / (before / load(g[other], block) + gained))
            )
        store(g[notion], block, kept((has + gained) / (has / own + gained)))
        _keep_within_reach(graph, g, notion, block, (has / own + gained) / (1.0 + gained))


@compiled
def _run_passes(
    graph: Graph, region: int, g: Floats, mastered: Floats, notion: int, ratio: Floats
) -> None:
    """Fill a region's part of `mastered`. Unless `notion` is -1, its evidence is taken in first."""
    nodes = graph.regions[region, LAST_NODE] - graph.regions[region, FIRST_NODE]
    value, share, flow = (
        np.empty((1, 2 * nodes, WIDTH)),
        np.empty((1, nodes, WIDTH)),
        np.empty((1, nodes, WIDTH)),
    )
    room = value, share, flow, np.zeros(nodes, np.bool_), np.zeros(WIDTH)
    _pass_in(room, graph, region, g, mastered, notion, ratio)


@inlined
def _pass_in(
    room: tuple[Floats, Floats, Floats, Bools, Floats],
    graph: Graph,
    region: int,
    g: Floats,
    mastered: Floats,
    notion: int,
    ratio: Floats,
) -> None:
    value, share, flow, stale, equal = room
    facts, blocks = graph.regions[region], g.shape[1] // WIDTH
    notions = graph.region_notions[facts[FIRST_NOTION] : facts[LAST_NOTION]]
    operands = graph.operands[facts[FIRST_NODE] : facts[LAST_NODE]]
    is_sum = graph.is_sum[facts[FIRST_NODE] : facts[LAST_NODE]]
    for leaf in range(facts[LEAVES]):
        store(value, 2 * leaf, spread(1.0))
        store(value, 2 * leaf + 1, spread(0.0))
    for block in range(blocks):
        for at, q in enumerate(notions):
            own = load(g, q * blocks + block)
            store(value, 2 * (1 + at), own * load(ratio, block) if q == notion else own)
            store(value, 2 * (1 + len(notions) + at), 1.0 - own)
        for leaf in range(facts[LEAVES]):
            stale[leaf] = True
        passes.ascend(operands, is_sum, facts[LEAVES], stale, value, share)
        passes.descend(operands, is_sum, facts[LEAVES], facts[ROOT], equal, share, flow, 0)
        own_reach = spread(0.0)
        for at, q in enumerate(notions):
            place, has = q * blocks + block, WIDTH * load(flow, 1 + at)
            store(mastered, place, clipped(has, _LEAST, 1.0))
            if notion >= 0:
                reach = has + WIDTH * load(flow, 1 + len(notions) + at)
                store(g, place, kept((has + _TINY * load(g, place)) / (reach + _TINY)))
                own_reach = reach if q == notion else own_reach
        if notion >= 0:
            _keep_within_reach(graph, g, notion, block, own_reach)


@inlined
def weigh(graph: Graph, g: Floats, mastered: Floats, notion: int, ratio: Floats) -> None:
    """Take in a likelihood ratio. Each g becomes P(mastered) / P(mastered or in the outer fringe).

    Afterwards `mastered` is out of date.
    """
    if graph.region_of[notion] >= 0:
        _run_passes(graph, graph.region_of[notion], g, mastered, notion, ratio)
    else:
        _weigh_needs(graph, g, mastered, notion, ratio)


@in_place
def refresh(graph: Graph, g: Floats, mastered: Floats) -> None:
    """Fill `mastered` from g."""
    if len(graph.diagram):
        _decide(graph.diagram, graph.node_of, g, mastered)
    elif len(graph.regions):
        # Numba would compile it once more for literal numbers.
        _run_passes(graph, int(np.intp(0)), g, mastered, int(np.intp(-1)), g[0])
    else:
        _multiply_out(graph, g, mastered)


@compiled
def _decide(rows: Ints, node_of: Ints, g: Floats, mastered: Floats) -> None:
    blocks, chances = g.shape[1] // WIDTH, np.empty((1, len(rows), WIDTH))
    store(chances, NEVER, spread(0.0))
    store(chances, ALWAYS, spread(1.0))
    for block in range(blocks):
        for node in range(2, len(rows)):
            coin, without = load(g, rows[node, 0] * blocks + block), load(chances, rows[node, 2])
            store(chances, node, without + coin * (load(chances, rows[node, 1]) - without) + _LEAST)
        for notion in range(len(g)):
            store(mastered, notion * blocks + block, load(chances, node_of[notion]))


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
    g, found = as_g(wanted), np.empty(wanted.shape)
    _approach(graph, np.ascontiguousarray(wanted), g, found)
    return g


@in_place
def _approach(graph: Graph, wanted: Floats, g: Floats, found: Floats) -> None:
    for _ in range(_MOST_ROUNDS):  # each round settles one more layer
        refresh(graph, g, found)
        excess = spread(0.0)
        for at in range(g.size // WIDTH):
            before = load(g, at)
            after = kept((load(wanted, at) + _TINY * before) / (load(found, at) / before + _TINY))
            excess = maximum(excess, maximum(after - before, before - after) - _SETTLED)
            store(g, at, after)
        if not total(excess):
            break
