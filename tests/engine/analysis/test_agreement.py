from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import kst
from engine import compare_structures

NAMES = ["a,b", "=1+1", "007", "<b>"]
CHAIN = kst.Structure.from_prerequisites(pairwise(NAMES))


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    known = rng.integers(5, size=(300, 1)) > np.arange(4)
    return pd.DataFrame(known ^ (rng.random(known.shape) < 0.1), columns=NAMES, dtype=int)


@pytest.mark.filterwarnings("ignore::kst.KstWarning")
def test_rivals_stand_in_one_table(table):
    rivals = {"chain": CHAIN, "backwards": kst.Structure.from_prerequisites(pairwise(NAMES[::-1]))}
    result = compare_structures(rivals, table, suspects=2, bootstrap=0)
    first, second = result.table.itertuples()
    assert result.to_dict()["di"] == first.di < second.di
    assert first.gamma == -second.gamma > 0.5
    assert first.aic == kst.fit(CHAIN, table, "blim").aic
    assert len(result.agreements["chain"].suspect_table) == 2
    assert f"{second.di:.3f}" in str(result).splitlines()[-1]
    assert "<b>" not in result._repr_html_()


def test_a_large_structure_gets_its_indices_and_a_reason_for_no_fit(table):
    large = kst.Structure.from_prerequisites([NAMES[:2]], NAMES + list(map(str, range(60))))
    result = compare_structures({"large": large}, table)
    assert result.agreements["large"].di == pytest.approx((table["=1+1"] > table["a,b"]).mean())
    assert "at most 200,000 states" in str(result)
