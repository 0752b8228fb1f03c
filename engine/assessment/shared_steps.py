"""Many simulated students begin with the same answers. What follows from those is kept."""

from typing import NamedTuple

import numpy as np

from kst.bits import Floats, Ints
from kst.compiled import inlined
from kst.models.posterior import Posterior

_MOST_NUMBERS = 5_000_000
_KEY, _FIRST_CHILD, _SIBLING = range(3)
UNKNOWN_NODE = -1


class Tree(NamedTuple):
    """A node stands for a series of answers. The first is for none, and others are added to it."""

    links: Ints  # [node, kind]
    mastered: Floats  # [node, notion]
    success: Floats  # [node, item]
    scores: Floats  # [node, item that may be asked]
    size: Ints  # one number


def _empty_tree(nodes: int, posterior: Posterior, items: Ints) -> Tree:
    widths = len(posterior.sizes), len(posterior.answering.notion_of), len(items)
    nodes = min(nodes, _MOST_NUMBERS // sum(widths))
    mastered, success, scores = (np.empty((nodes, width)) for width in widths)
    return Tree(np.zeros((nodes, 3), np.int64), mastered, success, scores, np.zeros(1, np.int64))


class SharedSteps:
    """For one thread's assessments of so many students. It changes nothing but their speed."""

    def __init__(self, students: int = 0) -> None:
        self._students = students  # each adds one node at most
        self._trees: dict[tuple[object, bytes], Tree] = {}

    def tree_for(self, posterior: Posterior, items: Ints) -> Tree:
        """The posterior must have had no answers."""
        if (key := (posterior.model, items.tobytes())) not in self._trees:
            self._trees[key] = _empty_tree(self._students, posterior, items)
        return self._trees[key]


@inlined
def child_of(tree: Tree, node: int, key: int) -> int:
    child: int = tree.links[node, _FIRST_CHILD]
    while child and tree.links[child, _KEY] != key:
        child = tree.links[child, _SIBLING]
    return child or UNKNOWN_NODE


@inlined
def add_child(tree: Tree, node: int, key: int) -> int:
    """The new node, whose rows are still to be filled. There must be room for it."""
    child: int = tree.size[0]
    if child:
        tree.links[child, _KEY], tree.links[child, _SIBLING] = key, tree.links[node, _FIRST_CHILD]
        tree.links[node, _FIRST_CHILD] = child
    tree.size[0] += 1
    return child
