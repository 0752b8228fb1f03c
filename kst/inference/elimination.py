"""The order in which the tree decides the notions, which is what its size depends on."""

import heapq
import random
from collections.abc import Sequence
from typing import NamedTuple

from kst.bits import members

_NOISE = 0.3
_RELATED_COST = 0.1  # of joining two notions of which one needs the other; unrelated ones cost 1
_WIDEST_SCORED = 100  # counting the fill of a wider bag takes longer than it helps


class Elimination(NamedTuple):
    estimated_rows: float  # good for ranking orders only
    order: list[int]  # each subtree is a run that ends with its root


def eliminate(scopes: Sequence[int], related: Sequence[int], seed: int) -> Elimination:
    """Join the notions of each scope, then eliminate by min-fill with seeded noise.

    `related[q]` holds q and the notions above or below it in the prerequisite order. Deciding one
    of those often decides q too, so they add few rows to a bag.
    """
    neighbours = [0] * len(scopes)
    for scope in scopes:
        for notion in members(scope):
            neighbours[notion] |= scope ^ 1 << notion
    rng = random.Random(seed)
    noise = [1 + _NOISE * rng.random() for _ in scopes]

    def cost(notion: int) -> float:
        bag = neighbours[notion]
        if (width := bag.bit_count()) > _WIDEST_SCORED:
            return width * width
        fill = _RELATED_COST * width
        for other in members(bag):
            missing = bag & ~neighbours[other] ^ 1 << other
            fill += _RELATED_COST * missing.bit_count()
            fill += (1 - _RELATED_COST) * (missing & ~related[other]).bit_count()
        return fill * noise[notion]

    costs = {notion: cost(notion) for notion in range(len(scopes))}
    queue = sorted((value, notion) for notion, value in costs.items())
    order = []
    while queue:
        value, notion = heapq.heappop(queue)
        if costs.get(notion) != value:
            continue
        del costs[notion]
        order.append(notion)
        bag = neighbours[notion]
        for other in members(bag):
            neighbours[other] = (neighbours[other] | bag) ^ (1 << other | 1 << notion)
        for other in members(bag):
            if (value := cost(other)) != costs[other]:
                costs[other] = value
                heapq.heappush(queue, (value, other))
    rows = sum(_estimate_rows(bag, related) for bag in neighbours)
    return Elimination(rows, _by_subtree(order, neighbours))


def _estimate_rows(bag: int, related: Sequence[int]) -> float:
    width: float = sum((related[q] & bag).bit_count() ** -0.7 for q in members(bag))
    return 2 ** min(width, 500)


def _by_subtree(order: list[int], bags: list[int]) -> list[int]:
    position = {notion: index for index, notion in enumerate(order)}
    children: dict[int | None, list[int]] = {}
    for notion in order:
        parent = min(members(bags[notion]), key=position.__getitem__, default=None)
        children.setdefault(parent, []).append(notion)
    visited, stack = [], children[None]
    while stack:
        visited.append(stack.pop())
        stack += children.get(visited[-1], [])
    return visited[::-1]
