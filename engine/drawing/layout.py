"""A layered layout after Sugiyama: layers, an order in each, then positions across them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

import networkx as nx

from kst.errors import TooLargeError

MAX_POINTS = 60_000
_SWEEPS = 12
_LANE = 9.0  # the breadth of an edge that passes through a layer
_MARGIN = 28.0  # between unconnected parts

Edge = tuple[int, int]
_Point = tuple[int, int]  # a node and a layer: the node's own, or one that its edges pass through


@dataclass
class Layout:
    """`across[node, layer]` is the centre of a node, or of its edges in a later layer."""

    layer: dict[int, int]
    across: dict[_Point, float]
    layers: int
    breadth: float


def layered(
    breadths: Sequence[float], edges: Sequence[Edge], pitch: float, ranks: Sequence[int] = ()
) -> Layout:
    """Lay out a graph without cycles. `pitch`, the step from layer to layer, shapes the page.

    `ranks` fixes the nodes' layers. Otherwise unconnected parts are packed side by side.
    """
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(breadths)))
    graph.add_edges_from(edges)
    if ranks:
        return _place(graph, dict(enumerate(ranks)), breadths)
    parts = []
    for nodes in nx.weakly_connected_components(graph):
        part: nx.DiGraph[int] = nx.DiGraph()
        part.add_nodes_from(sorted(nodes))
        part.add_edges_from(graph.out_edges(part))
        parts.append(_place(part, _layers(part), breadths))
    return _packed(parts, pitch)


def _layers(graph: "nx.DiGraph[int]") -> dict[int, int]:
    """As early as possible, then later where that shortens more edges than it lengthens."""
    layer = {n: i for i, nodes in enumerate(nx.topological_generations(graph)) for n in nodes}
    for node in reversed(list(layer)):
        if len(graph.succ[node]) > len(graph.pred[node]):
            layer[node] = min(layer[later] for later in graph.succ[node]) - 1
    return layer


def _place(graph: "nx.DiGraph[int]", layer: dict[int, int], breadths: Sequence[float]) -> Layout:
    # The long edges of one node share their points, so they run as one line until they part.
    last = {n: max((layer[m] - 1 for m in graph.succ[n]), default=layer[n]) for n in graph}
    if sum(last[n] - layer[n] for n in graph) > MAX_POINTS:
        raise TooLargeError(f"The edges cross layers more than {MAX_POINTS:,} times: draw a part.")
    rows: list[list[_Point]] = [[] for _ in range(max(layer.values()) + 1)]
    links = [((a, layer[b] - 1), (b, layer[b])) for a, b in graph.edges]
    for node in graph:
        chain = [(node, index) for index in range(layer[node], last[node] + 1)]
        links += pairwise(chain)
        for point in chain:
            rows[point[1]].append(point)
    before, after = defaultdict(list), defaultdict(list)
    for a, b in links:
        after[a].append(b)
        before[b].append(a)
    size = {p: breadths[p[0]] if layer[p[0]] == p[1] else _LANE for row in rows for p in row}
    across: dict[_Point, float] = {}
    for row in rows:
        across |= _spread(row, dict.fromkeys(row, 0.0), size)
    both = {point: before[point] + after[point] for point in size}
    sweeps = [(rows, before), (rows[::-1], after)] * (_SWEEPS // 2)
    for order, neighbours in [*sweeps, *[(rows, both), (rows[::-1], both)] * _SWEEPS]:
        for row in order:
            wanted = {p: fmean([across[q] for q in neighbours[p] or [p]]) for p in row}
            row.sort(key=wanted.__getitem__)
            across |= _spread(row, wanted, size)
    low = min(across[p] - size[p] / 2 for p in size)
    high = max(across[p] + size[p] / 2 for p in size)
    return Layout(layer, {p: across[p] - low for p in size}, len(rows), high - low)


def _spread(
    row: list[_Point], wanted: dict[_Point, float], size: dict[_Point, float]
) -> dict[_Point, float]:
    """Positions in this order and without overlap, with the worst miss of `wanted` the least."""
    offsets = list(accumulate(((size[a] + size[b]) / 2 for a, b in pairwise(row)), initial=0.0))
    gaps = [wanted[point] - offset for point, offset in zip(row, offsets, strict=False)]
    # Halfway between pushing crowded neighbours forward and pushing them back.
    forward, back = accumulate(gaps, max), reversed([*accumulate(reversed(gaps), min)])
    shifts = [(a + b) / 2 for a, b in zip(forward, back, strict=True)]
    return {p: shift + offset for p, shift, offset in zip(row, shifts, offsets, strict=False)}


def _packed(parts: list[Layout], pitch: float) -> Layout:
    """Each part goes to the layers where the page is least full so far."""
    area = sum(part.layers * pitch * (part.breadth + _MARGIN) for part in parts)
    filled = [0.0] * max(round(math.sqrt(area) / pitch), *(part.layers for part in parts))
    layer: dict[int, int] = {}
    across: dict[_Point, float] = {}
    for part in sorted(parts, key=lambda part: (-part.layers, -len(part.layer))):
        starts = range(len(filled) - part.layers + 1)
        top, start = min((max(filled[s : s + part.layers]), s) for s in starts)
        filled[start : start + part.layers] = [top + part.breadth + _MARGIN] * part.layers
        layer |= {node: own + start for node, own in part.layer.items()}
        across |= {(node, own + start): at + top for (node, own), at in part.across.items()}
    return Layout(layer, across, max(layer.values()) + 1, max(filled) - _MARGIN)
