"""What is built, checked or fitted comes as plain data, as text and as HTML."""

import json

import pandas as pd
import pytest

import kst

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")

A, B = "<a>", "<b>"
ANSWERS = pd.DataFrame({A: [0, 1, 1, 1, 0] * 3, B: [0, 0, 1, 1, 1] * 3})
CHAIN = kst.from_skills({A: [["<s>"]], B: [["<s>", "<t>"]]})
RESULTS = {
    "axioms": lambda: kst.diagnose(kst.Structure.from_base([[A, B]])),
    "changes": lambda: kst.repair(kst.Structure.from_base([[A, B]])),
    "candidates": lambda: kst.iita(ANSWERS),
    "table": lambda: kst.query([A, B], lambda failed, item: item == B),
    "table of a new item": lambda: kst.place_item(CHAIN, "<c>", lambda failed, item: False),
    "candidates of learning": lambda: kst.learn(ANSWERS),
    "suspect_table": lambda: kst.agreement(CHAIN, ANSWERS),
    "rates": lambda: kst.fit(CHAIN, ANSWERS, starts=1, max_iterations=10),
    "rates of an SLM": lambda: kst.fit(CHAIN, ANSWERS, "slm", method="MD"),
    "states": lambda: kst.fit(CHAIN, ANSWERS, "blim"),
    "probabilities": lambda: kst.skill_mastery(kst.Model(CHAIN), ANSWERS),
}


@pytest.mark.parametrize("table", RESULTS)
def test_every_result_has_one_shape(table):
    result = RESULTS[table]()
    assert getattr(kst, type(result).__name__) is type(result)
    frame = getattr(result, table.split()[0])
    assert isinstance(frame, pd.DataFrame) and len(frame)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert "\n" in str(result) and " --" not in str(result).replace("  --", "")
    html = result._repr_html_()
    assert "<table>" in html and not any(name in html for name in (A, B, "<c>", "<s>"))


def test_rival_structures_are_labelled_apart():
    backwards = kst.Structure.from_prerequisites([(B, A)])
    blim, slm = (kst.fit(CHAIN, ANSWERS, kind) for kind in ("blim", "slm"))
    rival = kst.fit(backwards, ANSWERS, "blim")
    assert blim.compare(rival, slm)["structure"].str[-1].tolist() == ["1", "2", "1"]
    assert blim.compare(rival, names=["mine", "yours"])["structure"].tolist() == ["mine", "yours"]
    with pytest.raises(kst.KstError, match="each of the 2"):
        blim.compare(rival, names=["mine"])
