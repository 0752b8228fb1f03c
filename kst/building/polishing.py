"""Trying single changes to a graph by their exact likelihood, in a fitted model.

Pairs alone cannot tell "b needs a" from "a and b need the same thing". The whole model can.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kst.building.evidence import PairEvidence
from kst.building.proposals import Edge, Graph
from kst.fitting.classes import tables_of
from kst.fitting.expectation import Expectation
from kst.models.model import Model
from kst.models.priors import ClassPrior
from kst.models.thinning import tractable
from kst.responses import Responses

_MOST_TRIES = 100  # of each kind
_WORTH_AN_EDGE = 2.0  # in log-likelihood
_LEAST_Z = 2.0
_MATCHING_ROUNDS = 3


def polish(
    graph: Graph, fixed: frozenset[Edge], model: Model, answers: Responses, evidence: PairEvidence
) -> Graph:
    """Keep each change that the answers favour. `model` was fitted on `graph`."""
    tables, people = tables_of(model), np.arange(len(answers))
    notions = len(tables.g)
    mastery = model.prior_belief.by_class()[:, :notions]

    def worth(tried: Graph) -> float:
        structure = tried.structure()
        family = structure.family
        if family.size != notions or structure.unreachable_items or tractable(family) is not family:
            return -np.inf
        # In place of a new fit, each class masters each notion as often as before.
        g = tables.g.T
        for _ in range(_MATCHING_ROUNDS):
            now = ClassPrior(tables.weights, g).belief(family).by_class()[:, :notions]
            g = (g * (mastery + 1e-300) / (now + 1e-300)).clip(1e-9, np.maximum(tables.g.T, 0.995))
        expectation = Expectation(family.circuit, structure.notion_of, answers)
        counts = expectation.counts(replace(tables, g=np.ascontiguousarray(g.T)), people)
        return float(counts.log_likelihoods.sum())

    best = worth(graph)
    for edge in _to_try(graph, fixed, evidence):
        (a, b), before = edge, graph.reach()
        if edge in graph.edges:  # b takes a's prerequisites in its place
            edges, price = graph.edges - {edge} | {(p, b) for p, q in graph.edges if q == a}, 0.0
        elif before[a, b] or before[b, a]:
            continue
        else:
            edges, price = graph.edges | {edge}, _WORTH_AN_EDGE
        tried = _without_implied(replace(graph, edges=edges), fixed)
        if (value := worth(tried)) > best + price:
            graph, best = tried, value
    return graph


def _to_try(graph: Graph, fixed: frozenset[Edge], evidence: PairEvidence) -> Iterator[Edge]:
    """The edges furthest from being strict, then as many of the best pairs that have no order."""
    slack = (1 - evidence.strength) / evidence.error
    doubted = sorted(graph.edges - fixed, key=lambda edge: (-slack[edge], edge))[:_MOST_TRIES]
    yield from doubted
    before, z = graph.reach(), evidence.strength / evidence.error
    is_open = ~(before | before.T) & (z > _LEAST_Z) & (evidence.gain >= evidence.gain.T)
    pairs = [(p, q) for p, q in np.argwhere(is_open).tolist()]
    pairs.sort(key=lambda pair: -evidence.gain[pair])
    yield from pairs[: len(doubted)]


def _without_implied(graph: Graph, fixed: frozenset[Edge]) -> Graph:
    before = graph.reach()
    direct = {(a, b) for a, b in graph.edges if np.count_nonzero(before[a] & before[:, b]) == 2}
    return replace(graph, edges=graph.edges & (fixed | direct))
