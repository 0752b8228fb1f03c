"""From the evidence on pairs of items to a sparse graph of prerequisites."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from kst.bits import Bools
from kst.building.evidence import PairEvidence
from kst.errors import KstError, KstWarning
from kst.models.thinning import tractable
from kst.structures.structure import Structure, needs_and_routes

if TYPE_CHECKING:
    import pandas as pd

Edge = tuple[int, int]  # the positions of a prerequisite and of the item that needs it

_MOST_PREREQUISITES = 3
_AMONG_SIBLINGS = 1.75  # items with a common prerequisite go together anyway, so they need more
_PAIRS_BY_CHANCE = 2000  # with more pairs to pick from, the bar rises


class EvidenceLevel(NamedTuple):
    """How much evidence a change takes."""

    name: str
    least_z: float
    least_strength: float
    drop_below: float  # a log Bayes factor


@dataclass(frozen=True)
class Graph:
    """Edges that may change, and the alternative prerequisites of some items, which may not."""

    items: tuple[str, ...]
    edges: frozenset[Edge]
    alternatives: tuple[tuple[tuple[int, ...], ...], ...]  # by item; a lone empty one for none

    @classmethod
    def of(cls, structure: Structure) -> Self:
        if not structure.has_prerequisites:
            raise KstError(
                "Learning starts from prerequisites, and these states cannot be put as any. "
                "Make them a learning space first, with `kst repair`."
            )
        position = structure.domain.positions
        edges, alternatives = set(), []
        for item, own in structure.prerequisites(as_declared=True).items():
            needs, routes = needs_and_routes(own)
            edges |= {(position[needed], position[item]) for needed in needs}
            ordered = [sorted(position[name] for name in route) for route in routes or [[]]]
            alternatives.append(tuple(map(tuple, ordered)))
        return cls(structure.items, frozenset(edges), tuple(alternatives))

    def emptied(self) -> Self:
        return type(self)(self.items, frozenset(), (((),),) * len(self.items))

    def structure(self) -> Structure:
        needs: list[list[int]] = [[] for _ in self.items]
        for prerequisite, item in sorted(self.edges):
            needs[item].append(prerequisite)
        with warnings.catch_warnings(action="ignore", category=KstWarning):  # of the start's cycles
            return Structure.from_clauses(
                {
                    name: [[self.items[q] for q in (*needs[item], *route)] for route in routes]
                    for item, (name, routes) in enumerate(
                        zip(self.items, self.alternatives, strict=True)
                    )
                }
            )

    def links(self) -> list[Edge]:
        """The edges, and one from each item that an alternative mentions."""
        routes = [(route, item) for item, own in enumerate(self.alternatives) for route in own]
        return [*self.edges, *((needed, item) for route, item in routes for needed in route)]

    def reach(self) -> Bools:
        """[a, b]: whether links lead from a to b, or they are the same."""
        reaches = np.eye(len(self.items), dtype=np.bool_)
        for a, b in self.links():
            _link(reaches, a, b)
        return reaches

    def is_exact(self) -> bool:
        family = self.structure().family
        return tractable(family) is family


def propose(
    given: Graph, unlinked: PairEvidence, evidence: PairEvidence, level: EvidenceLevel
) -> Graph:
    """Drop edges by the evidence from a model with no edges, `unlinked`, and add by `evidence`."""
    kept = frozenset(edge for edge in given.edges if unlinked.gain[edge] >= level.drop_below)
    added = _additions(replace(given, edges=kept), evidence, level)
    while True:
        graph = replace(given, edges=kept | frozenset(added))
        if not added or graph.is_exact():
            return graph
        added = added[: len(added) * 3 // 4]


def _additions(graph: Graph, evidence: PairEvidence, level: EvidenceLevel) -> list[Edge]:
    """Strongest first, leaving out those that close a cycle or that others imply."""
    z = evidence.strength / evidence.error
    surplus = max(np.count_nonzero(evidence.students) / 2 / _PAIRS_BY_CHANCE, 1)
    is_likely = (z > np.sqrt(level.least_z**2 + 2 * np.log(surplus))) & (
        evidence.strength > level.least_strength
    )
    pairs = np.argwhere(is_likely & (evidence.gain >= evidence.gain.T))
    pairs = pairs[np.argsort(-z[tuple(pairs.T)], kind="stable")]

    reaches = graph.reach()
    direct = np.zeros_like(reaches)
    for edge in graph.links():
        direct[edge] = True
    added = []
    for a, b in pairs.tolist():
        if reaches[a, b] or reaches[b, a]:
            continue
        are_siblings = (reaches[:, a] & reaches[:, b]).any()
        if are_siblings and evidence.strength[a, b] < _AMONG_SIBLINGS * level.least_strength:
            continue
        if np.count_nonzero(direct[:, b] & ~reaches[:, a]) < _MOST_PREREQUISITES:
            direct[np.ix_(reaches[:, a], reaches[b])] = False
            direct[a, b] = True
            _link(reaches, a, b)
            added.append((a, b))
    return [edge for edge in added if direct[edge]]


def _link(reaches: Bools, a: int, b: int) -> None:
    reaches[reaches[:, a].copy()] |= reaches[b]


def changes_table(
    before: Graph, after: Graph, unlinked: PairEvidence, evidence: PairEvidence
) -> "pd.DataFrame":
    """See `proposed_edges`."""
    import pandas as pd

    rows = [
        (
            change,
            before.items[edge[0]],
            before.items[edge[1]],
            int(source.students[edge]),
            source.right_without[edge],
            source.expected_without[edge],
            source.strength[edge],
            source.error[edge],
            source.gain[edge],
        )
        for change, edges, source, sign in (
            ("drop", before.edges - after.edges, unlinked, 1),
            ("add", after.edges - before.edges, evidence, -1),
        )
        for edge in sorted(edges, key=lambda edge: (sign * source.gain[edge], edge))
    ]
    columns = ["change", "prerequisite", "item", "students", "right_without"]
    columns += ["expected_by_ability", "strength", "error", "log_bayes_factor"]
    return pd.DataFrame(rows, columns=columns)
