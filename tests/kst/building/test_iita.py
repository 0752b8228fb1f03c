from itertools import pairwise, permutations, product

import numpy as np
import pandas as pd
import pytest

from kst import KstError, KstWarning, Structure
from kst.building.iita import VARIANTS, iita

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")


def answers(items, people, seed, missing=0.0):
    rng = np.random.default_rng(seed)
    ease = 2 * rng.normal(size=(people, 1)) + 2 * rng.normal(size=items)
    table = (rng.logistic(size=ease.shape) < ease).astype(float)
    table[rng.random(table.shape) < missing] = np.nan
    return pd.DataFrame(table, columns=[f"q{number:02}" for number in range(items)])


def is_transitive(pairs, items):
    relation = np.eye(len(items))
    for low, high in pairs:
        relation[items.index(low), items.index(high)] = 1
    return ((relation @ relation > 0) == relation).all()


def diff_by_definition(table, order, variant):
    """Pair by pair, on the people who answered both."""
    rows = []
    for i, j in permutations(table.columns, 2):
        both = table[[i, j]].dropna()
        people, low, high = len(both), both[i].sum(), both[j].sum()
        independent = (1 - low / people) * high
        if (i, j) in order:
            line = 0, high
        elif variant == "original":
            line = independent, -independent
        else:
            line = (high - low, low) if (j, i) in order else (independent, 0)
        rows.append([people, (both[j] > both[i]).sum(), *line, (i, j) in order])
    people, observed, base, slope, is_in = np.array(rows, float).T
    weight = people.max() / people
    if variant == "minimized":
        rate = (weight * slope) @ (observed - base) / (weight @ slope**2)
    else:
        rate = np.average(observed[is_in > 0] / slope[is_in > 0], weights=people[is_in > 0])
    return np.mean(weight * (observed - base - rate * slope) ** 2)


@pytest.mark.parametrize(("variant", "missing"), list(product(VARIANTS, [0, 0.3])))
def test_diffs_by_definition(variant, missing):
    table = answers(5, 300, seed=1, missing=missing)
    found = iita(table, variant)
    orders = [set(found.candidate(i)) for i in range(len(found.diff))]
    assert found.diff == pytest.approx([diff_by_definition(table, o, variant) for o in orders])


@pytest.mark.parametrize(("items", "missing"), [(8, 0), (8, 0.6), (70, 0), (70, 0.6)])
def test_candidates_are_nested_quasi_orders_whatever_the_column_order(items, missing):
    table = answers(items, 120, seed=items, missing=missing)
    found = iita(table)
    orders = [set(found.candidate(i)) for i in range(len(found.diff))]
    assert all(smaller < larger for smaller, larger in pairwise(orders))
    assert all(is_transitive(order, list(table)) for order in orders)
    assert set(iita(table.iloc[::-1, ::-1]).implications) == set(found.implications)


@pytest.mark.parametrize("missing", [0, 0.5])
def test_recovers_the_true_order(missing):
    truth = Structure.from_prerequisites(map(tuple, ["ab", "ac", "bd", "ce", "cf"]))
    rng = np.random.default_rng(0)
    known = truth.state_matrix()[rng.integers(truth.count_states(), size=4000)]
    table = pd.DataFrame(known ^ (rng.random(known.shape) < 0.04), None, truth.items, float)
    found = iita(table.mask(rng.random(known.shape) < missing))
    assert set(found.implications) == set(truth.surmise_relation())


def test_items_never_seen_together_are_linked_only_through_others():
    steps = np.tri(3, 2, -1).repeat(30, axis=0)
    booklets = [pd.DataFrame(steps, columns=list(pair)) for pair in ("ab", "bc", "xy")]
    with pytest.warns(KstWarning, match="7 pair"):
        found = iita(pd.concat(booklets, ignore_index=True))
    assert set(found.implications) == {("a", "b"), ("b", "c"), ("a", "c"), ("x", "y")}


def test_items_that_everybody_or_nobody_solves():
    table = pd.DataFrame({"all": [1] * 4, "some": [0, 1, 0, 1], "none": [0] * 4})
    for variant in VARIANTS:
        assert iita(table, variant).structure.count_states() == 4


def test_mistakes():
    with pytest.raises(KstError, match="variant"):
        iita(answers(3, 10, 0), "best")
    with pytest.raises(KstError, match="two items"):
        iita(answers(1, 10, 0))
    with pytest.raises(KstError, match="1,000 items"):
        iita(answers(1001, 2, 0))
