import json

import pandas as pd
import pytest

import engine
import kst
from kst.results import Result

MODEL = kst.Model(kst.Structure.from_prerequisites([("<a>", "b"), ("b", "c")]))
PRE = pd.DataFrame([[0, 0, 0], [1, 0, 0], [1, 1, 0]] * 5, columns=MODEL.structure.items)
GRID = {"mu": 0.3, "gamma": 0.2, "alpha": 0.02, "p": [0.25, 0.4], "classes": 50}
ANALYSES = {
    "ValidityStudy": lambda db: engine.analyze(db, bootstrap=0),
    "MasteryChange": engine.mastery_change,
    "LearningGain": lambda _: engine.measure_gain(PRE, 1 - PRE, 4),
    "CarelessError": lambda _: engine.careless_error(0, 0, 0, 0),
    "Evaluation": lambda _: engine.evaluate(PRE, MODEL),
    "CriticalValues": lambda _: engine.critical_values(30, 0.6, 4),
    "CriticalTable": lambda _: engine.critical_table(30, 4),
    "TableTest": lambda _: engine.table_test(30, 0.6, 4),
    "EstimatorComparison": lambda _: engine.compare_estimators(**GRID),
    "DecisionTrees": lambda _: engine.decision_trees(engine.compare_estimators(**GRID)),
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "log.db"
    engine.simulate(MODEL, 8, path, follow_up="initial", workers=1)
    return path


@pytest.mark.parametrize("name", ANALYSES)
def test_every_analysis_gives_one_shape_of_result(name, db, tmp_path):
    found = ANALYSES[name](db)
    assert type(found) is getattr(engine, name) and isinstance(found, Result)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["summary"] == found.summary
    assert found.summary in " ".join(str(found).split())
    assert "<p>" in found._repr_html_() and "<a>" not in found._repr_html_()
    if name in ("ValidityStudy", "MasteryChange", "LearningGain"):
        found.write_report(tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == found.report()
