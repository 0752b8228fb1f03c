"""Classification trees that sum up the comparative simulations as yes-or-no questions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.analysis.results import AnalysisResult
from kst.bits import Bools
from kst.results import Grid, Part

_FEATURES = {"deviation": "|assumed - p|", "mu": "mu", "alpha": "alpha", "students": "students"}
_CHOICES = {"chance": "p = 1/n", "zero": "alpha = 0"}
_DEPTH = 4
_LEAF_COST = 0.004  # of Gini impurity, which a further leaf must save


@dataclass(frozen=True)
class TreeNode:
    """`choice` is best for most settings here. Unless it is a leaf, ask: feature > threshold?"""

    choice: str  # "chance" or "zero"
    chance_share: float  # of the settings here, those where p = 1/n errs less
    share: float  # of all settings, those that are here
    feature: str | None = None
    threshold: float | None = None
    yes: "TreeNode | None" = None
    no: "TreeNode | None" = None

    def leaves(self, *conditions: str) -> Iterator[tuple[str, float, float, str]]:
        if self.feature and self.yes and self.no:
            for sign, branch in (">", self.yes), ("<=", self.no):
                condition = f"{_FEATURES[self.feature]} {sign} {self.threshold:g}"
                yield from branch.leaves(*conditions, condition)
        else:
            where = " and ".join(conditions) or "always"
            yield _CHOICES[self.choice], self.chance_share, self.share, where


@dataclass(frozen=True)
class DecisionTree:
    estimator: str  # "gamma" or "gain"
    assumed: float
    root: TreeNode


@dataclass(frozen=True, repr=False)
class DecisionTrees(AnalysisResult):
    """What `decision_trees` gives. Iterating over it gives the trees.

    Attributes
    ----------
    trees : list of DecisionTree
        One for each `estimator` and `assumed` rate, each with its `root`.
    rules : DataFrame
        A row for each leaf: what to `assume` and `where`, the share of the settings there in which
        p = 1/n errs less (`chance_wins`), and the `share` of all settings that are there.
    """

    trees: list[DecisionTree]

    def __iter__(self) -> Iterator[DecisionTree]:
        return iter(self.trees)

    @property
    def rules(self) -> pd.DataFrame:
        """The trees' leaves, a row each."""
        rows = [(t.estimator, t.assumed, *leaf) for t in self.trees for leaf in t.root.leaves()]
        columns = ["estimator", "assumed", "assume", "chance_wins", "share", "where"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def summary(self) -> str:
        return " ".join(
            f"For {tree.estimator} with 1/n = {tree.assumed:.3g}, p = 1/n errs less than "
            f"alpha = 0 in {tree.root.chance_share:.0%} of the settings."
            for tree in self.trees
        )

    def grid(self) -> Grid:
        """The `rules`, for people."""
        return Grid.of(self.rules, "Which assumption errs less")

    def parts(self) -> list[Part]:
        return [self.summary, self.grid()]


def grow_trees(errors: pd.DataFrame) -> DecisionTrees:
    trees = []
    errors = errors.assign(deviation=(errors.assumed - errors.p).abs().round(6))
    for estimator in ("gamma", "gain"):
        for assumed in errors.assumed.unique().tolist():
            rows = errors[errors.assumed == assumed]
            # As in the paper, an assumption that can leave the estimate undefined has lost.
            zero_wins = rows[f"{estimator}_error_zero"] <= rows[f"{estimator}_error_chance"]
            root, _ = _grow(rows[list(_FEATURES)], ~zero_wins.to_numpy(), 1, _DEPTH)
            trees.append(DecisionTree(estimator, assumed, root))
    return DecisionTrees(trees)


def _grow(settings: pd.DataFrame, wins: Bools, share: float, depth: int) -> tuple[TreeNode, float]:
    """The pruned tree and its cost. `wins` is where p = 1/n errs less."""
    chance = float(wins.mean())
    leaf = TreeNode("chance" if chance >= 0.5 else "zero", chance, share)
    leaf_cost = share * 2 * chance * (1 - chance) + _LEAF_COST
    if not depth or not (splits := list(_splits(settings, wins))):
        return leaf, leaf_cost
    _, feature, threshold = min(splits)
    is_above = settings[feature].to_numpy() > threshold
    (yes, yes_cost), (no, no_cost) = (
        _grow(settings[side], wins[side], share * float(side.mean()), depth - 1)
        for side in (is_above, ~is_above)
    )
    if (cost := yes_cost + no_cost) >= leaf_cost:
        return leaf, leaf_cost
    if not (no.feature or yes.feature) and no.choice == yes.choice:  # the answer changes nothing
        return leaf, cost
    return replace(leaf, feature=feature, threshold=round(threshold, 6), yes=yes, no=no), cost


def _splits(settings: pd.DataFrame, wins: Bools) -> Iterator[tuple[float, str, float]]:
    """Each feature's best threshold, after the impurity that it leaves."""
    for feature in _FEATURES:
        values, value = np.unique(settings[feature], return_inverse=True)
        if len(values) > 1:
            below, won = np.bincount(value).cumsum()[:-1], np.bincount(value, wins).cumsum()[:-1]
            sides = (below, won), (len(wins) - below, wins.sum() - won)
            impurity = np.add(*(own * (size - own) / size for size, own in sides))
            best = impurity.argmin()
            yield impurity[best], feature, float(values[best : best + 2].mean())
