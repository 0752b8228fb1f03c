"""Every notion's chance of mastery as one decision diagram, far smaller than the circuit.

Toss a coin for each notion, which falls right with chance g. A notion is mastered when its coin
and one of its clauses hold. Deciding the deepest coin first leaves few distinct conditions.
"""

import networkx as nx
import numpy as np

from kst.bits import Ints, minimal, select
from kst.structures.clause_family import ClauseFamily
from kst.structures.clauses import closure, mention_graph

NEVER, ALWAYS = range(2)
_MOST_NODES = 60_000
_MOST_WAYS = 200

_Condition = frozenset[int]  # sets of notions, of which one must be mastered whole


def diagram_of(span: ClauseFamily) -> tuple[Ints, Ints] | None:
    """Rows of a notion and the nodes for its coin's two sides, and each notion's own node.

    There is none if alternatives form a cycle, or combine in too many ways.
    """
    mentions = mention_graph(span.clauses)
    if not nx.is_directed_acyclic_graph(mentions):
        return None
    order = list(nx.lexicographical_topological_sort(mentions))  # from here on, a notion's number
    necessary = select([span.necessary[q] for q in order], span.size, order)
    clauses = [
        [closure(clause, necessary) for clause in select(span.clauses[q], span.size, order)]
        for q in order
    ]
    nodes: dict[_Condition, int] = {frozenset(): NEVER, frozenset([0]): ALWAYS}
    rows, wanted = [(0, NEVER, NEVER)] * 2, [frozenset([own]) for own in necessary]
    waiting = wanted[::-1]
    while waiting:
        if (condition := waiting[-1]) in nodes:
            waiting.pop()
            continue
        if len(rows) > _MOST_NODES or len(condition) > _MOST_WAYS:
            return None
        top = max(condition).bit_length() - 1
        without = frozenset(way for way in condition if not way >> top)
        ways = [way ^ 1 << top | clause for way in condition - without for clause in clauses[top]]
        sides = frozenset(minimal([*ways, *without])), without
        if unknown := [side for side in sides if side not in nodes]:
            waiting += unknown
        else:
            nodes[condition] = len(rows)
            rows.append((order[top], nodes[sides[0]], nodes[sides[1]]))
    return np.array(rows, np.int64), np.array([nodes[own] for own in wanted])[np.argsort(order)]
