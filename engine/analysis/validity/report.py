"""The validity study as one HTML page: the conclusions first, then the paper's figures."""

from typing import Any

from engine.analysis.validity import charts
from engine.analysis.validity.headline import FIGURES
from engine.analysis.validity.review import HIGH_CARELESS, LOW_MASTERY, LOW_PHI, mastery_limit
from engine.analysis.validity.study import Study
from engine.analysis.validity.verdict import verdict
from engine.report.page import render
from kst.plain import plain


def validity_report(study: Study) -> str:
    """A page that needs no other file, no script and no network."""
    summary = study.summary()
    findings: dict[str, list[dict[str, Any]]] = {}
    for finding in summary["review"]:
        findings.setdefault(finding["item"], []).append(finding)
    return render(
        __package__,
        "validity.html",
        study=summary,
        figures=summary["headline"],
        names=FIGURES,
        verdict=verdict(study),
        findings=findings,
        thresholds={"phi": LOW_PHI, "mastery": LOW_MASTERY, "careless": HIGH_CARELESS},
        mastery_limit=mastery_limit(study.mastery),
        below_mastery=int((study.mastery.rate < LOW_MASTERY).sum()),
        charts=_charts(study),
        item_rows=_item_rows(study),
    )


def _charts(study: Study) -> dict[str, str]:
    """Those that the log has the data for."""
    drawn, figure = {}, study.headline.estimate
    if study.vincent.pooled.notna().any():
        drawn["vincent"] = charts.vincent(study.vincent)
    if (curves := study.vincent_by_careless).groupby("group")["items"].max().all():
        names = {"lower": "Fewer slips", "higher": "More slips"}
        drawn["careless"] = charts.vincent_groups(curves, names)
    if (curves := study.vincent_by_difficulty)["items"].any():
        names = {"easy": "Easy", "medium": "Medium", "hard": "Hard"}
        drawn["difficulty"] = charts.vincent_groups(curves, names)
    for name in ("tetrachoric", "phi") if study.final_state.phi.count() else ():
        values, label = study.final_state[name], f"{name.title()} correlation"
        drawn[name] = charts.distribution(values, label, "Grouped", figure[f"{name}_grouped"])
    if study.scope.predicted and "prediction" not in study.missing:
        drawn["calibration"] = charts.calibration(study.calibration)
        drawn["layers"] = charts.layers(study.layers)
    if (rates := study.mastery.rate).count():
        label, tenth = "Share of walks that end in mastery", figure["mastery_tenth"]
        drawn["mastery"] = charts.distribution(rates, label, "10th percentile", tenth)
    return drawn


def _item_rows(study: Study) -> list[list[Any]]:
    final = study.final_state[["answers", "difficulty", "point_biserial", "tetrachoric", "phi"]]
    table = final.join(study.careless[["pairs", "epsilon"]]).assign(
        walks=study.mastery.mastered + study.mastery.failed, mastery=study.mastery.rate
    )
    return [list(row.values()) for row in plain(table)]
