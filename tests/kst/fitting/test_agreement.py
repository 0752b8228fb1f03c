from itertools import product

import numpy as np
import pandas as pd
import pytest

from kst import KstError, KstWarning, Structure, read_responses
from kst.fitting.agreement import agreement

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

ITEMS = list("abcdef")


def nearest(structure, rows):
    gaps = np.abs(np.asarray(rows, float)[:, None] - structure.state_matrix())
    return np.nansum(gaps, axis=2).min(axis=1).astype(int)


@pytest.mark.parametrize("make", [Structure.from_states, Structure.from_base])
@pytest.mark.parametrize("seed", range(10))
def test_against_the_listed_states(make, seed):
    rng = np.random.default_rng(seed)
    structure = make([np.array(ITEMS)[rng.random(6) < 0.5].tolist() for _ in range(5)], ITEMS)
    table = pd.DataFrame(rng.choice([0, 1, np.nan], (150, 6)), columns=ITEMS).dropna(how="all")
    found = agreement(structure, table)
    assert found.distances == np.bincount(nearest(structure, table)).tolist()
    every = np.array(list(product([0, 1], repeat=6)))
    by_chance = np.mean([nearest(structure, every + 0 * row).mean() for row in table.to_numpy()])
    assert not found.da_is_exact
    assert found.da == pytest.approx(found.di / by_chance, rel=0.04)
    pairs = [
        (p, q) for p, q in structure.surmise_relation() if q not in structure.unreachable_items
    ]
    differences = np.array([table[q] - table[p] for p, q in pairs])
    assert (found.concordant, found.discordant) == (
        (differences < 0).sum(),
        (differences > 0).sum(),
    )
    if pairs:
        assert found.vc == pytest.approx(found.discordant / (~np.isnan(differences)).sum())


def test_a_false_prerequisite_comes_first():
    edges = [("a", "b"), ("b", "c"), ("d", "e"), ("e", "f")]
    truth, rng = Structure.from_prerequisites(edges), np.random.default_rng(0)
    known = truth.state_matrix()[rng.integers(16, size=1000)]
    table = pd.DataFrame(rng.random(known.shape) < np.where(known, 0.85, 0.1), columns=ITEMS)
    suspects = agreement(Structure.from_prerequisites([*edges, ("b", "e")]), table).suspects
    assert (suspects[0].item, suspects[0].needs) == ("e", [["b"]])
    assert suspects[0].counterexamples == (table["e"] & ~table["b"]).sum()
    assert suspects[0].at_least > 0.4 > 0.25 > suspects[1].share
    assert len(suspects) == 5  # none that only follows from the others


def test_alternatives_are_contradicted_only_together():
    structure = Structure.from_clauses({"a": [[]], "b": [[]], "c": [["a"], ["b"]]})
    rows = [[0, 0, 1], [0, 0, 1], [1, 0, 1], [0, 1, 1], [0, np.nan, 1], [0, 0, 0]]
    (suspect,) = agreement(structure, pd.DataFrame(rows, columns=list("abc"))).suspects
    assert (suspect.item, suspect.needs) == ("c", [["a"], ["b"]])
    assert (suspect.students, suspect.counterexamples, suspect.share) == (5, 2, 0.5)


def test_what_is_left_out_is_counted(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("student,item,correct\nx,a,0\nx,a,1\nx,b,1\ny,a,1\n")
    structure = Structure.from_prerequisites([("a", "b")])
    with pytest.warns(KstWarning, match="1 repeated"):
        assert agreement(structure, read_responses(path)).distances == [1, 1]
    with pytest.warns(KstWarning, match="1 of 2"):
        assert agreement(structure, pd.DataFrame({"a": [1, None]})).students == 1
    with pytest.raises(KstError, match="no answers"):
        agreement(structure, pd.DataFrame({"a": [None]}))
