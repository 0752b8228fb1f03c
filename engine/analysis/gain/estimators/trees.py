"""Recursive partitioning trees that sum up the comparative simulations as yes-or-no questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.analysis.gain.estimators.comparison import prefers_chance

_FEATURES = {"deviation": "|assumed - p|", "mu": "mu", "alpha": "alpha", "students": "students"}
_CHOICES = {"chance": "p = 1/n", "zero": "alpha = 0"}


@dataclass(frozen=True)
class Node:
    """`choice` is best for most settings here. Unless it is a leaf, ask: feature > threshold?"""

    choice: str  # "chance" or "zero"
    chance_share: float  # of the settings here, those where p = 1/n errs less
    share: float  # of all settings, those that are here
    feature: str | None = None
    threshold: float | None = None
    yes: "Node | None" = None
    no: "Node | None" = None

    def lines(self, answer: str = "", indent: str = "") -> Iterator[str]:
        shares = f"[1/n wins {self.chance_share:.0%}; {self.share:.0%} of settings]"
        if self.feature and self.yes and self.no:
            yield f"{indent}{answer}{_FEATURES[self.feature]} > {self.threshold:g}?  {shares}"
            yield from self.yes.lines("yes: ", indent + "  ")
            yield from self.no.lines("no: ", indent + "  ")
        else:
            yield f"{indent}{answer}assume {_CHOICES[self.choice]}  {shares}"


@dataclass(frozen=True)
class DecisionTree:
    estimator: str  # "gamma" or "gain"
    assumed: float
    root: Node

    def __str__(self) -> str:
        title = f"For {self.estimator}, with 1/n = {self.assumed:.3g}"
        return "\n".join([title, *self.root.lines()])


def decision_trees(errors: pd.DataFrame) -> list[DecisionTree]:
    """A tree for each estimator and assumed rate in the result of `compare_estimators`."""
    from sklearn.tree import DecisionTreeClassifier

    trees = []
    errors = errors.assign(deviation=(errors.assumed - errors.p).abs().round(6))
    for estimator in ("gamma", "gain"):
        for assumed in errors.assumed.unique():
            rows = errors[errors.assumed == assumed]
            fitted = DecisionTreeClassifier(max_depth=4, ccp_alpha=0.004, random_state=0)
            fitted.fit(rows[list(_FEATURES)], prefers_chance(rows, estimator))
            trees.append(DecisionTree(estimator, float(assumed), _node(fitted, 0)))
    return trees


def _node(fitted: Any, index: int) -> Node:
    tree = fitted.tree_
    chance = float(tree.value[index, 0] @ fitted.classes_)
    share = float(tree.n_node_samples[index] / tree.n_node_samples[0])
    leaf = Node("chance" if chance >= 0.5 else "zero", chance, share)
    if tree.children_left[index] < 0:
        return leaf
    no, yes = _node(fitted, tree.children_left[index]), _node(fitted, tree.children_right[index])
    if not (no.feature or yes.feature) and no.choice == yes.choice:  # the answer changes nothing
        return leaf
    feature, threshold = list(_FEATURES)[tree.feature[index]], float(tree.threshold[index])
    return Node(leaf.choice, chance, share, feature, round(threshold, 6), yes, no)
