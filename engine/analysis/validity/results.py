"""What `analyze` gives, and how it shows itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.analysis.practice.results import PracticeStudy
from engine.analysis.results import ResultWithReport
from engine.analysis.validity import review
from engine.analysis.validity.careless import CarelessError
from engine.analysis.validity.headline import FIGURES
from engine.analysis.validity.observations import Predictions
from engine.analysis.validity.scope import StudyScope
from engine.analysis.validity.wording import conclusion
from engine.report.page import render
from kst.plain import plain
from kst.results import Grid, Part

_MOST_FINDINGS = 10  # in the text
_THRESHOLDS = {
    "phi": review.LOW_PHI,
    "mastery": review.LOW_MASTERY,
    "careless": review.HIGH_CARELESS,
}


@dataclass(frozen=True, eq=False, repr=False)
class ValidityStudy(ResultWithReport):
    """What `analyze` found. What the log cannot give is NaN, and `missing` says why.

    Attributes
    ----------
    summary : str
        How far to trust the log's results.
    scope : StudyScope
        The runs, and the numbers of students, answers and walks, that the study rests on.
    missing : dict
        The cause of each gap.
    headline : DataFrame
        The main figures, each with a 95% interval.
    vincent, vincent_by_careless, vincent_by_difficulty : DataFrame
        How the prediction improves, at eleven points of an assessment.
    final_state : DataFrame
        By item: the 2 x 2 table of state and answer, and its correlations.
    calibration, layers : DataFrame
        Right answers, by predicted probability and by distance from the edge of the state.
    careless, mastery : DataFrame
        By item: the careless rate, and the share of walks that end in mastery.
    pooled_careless : CarelessError
        Of all items as one.
    review : DataFrame
        A row for each sign of trouble in an item, with its likely cure.
    predictions : Predictions
        Each predicted answer, as arrays, for analyses of your own.
    practice : PracticeStudy or None
        Where imported answers are practice: what `analyze_practice` finds in them.
    """

    scope: StudyScope
    missing: dict[str, str]
    headline: pd.DataFrame
    vincent: pd.DataFrame
    vincent_by_careless: pd.DataFrame
    vincent_by_difficulty: pd.DataFrame
    final_state: pd.DataFrame
    calibration: pd.DataFrame
    layers: pd.DataFrame
    careless: pd.DataFrame
    pooled_careless: CarelessError
    mastery: pd.DataFrame
    review: pd.DataFrame
    predictions: Predictions
    practice: PracticeStudy | None = None

    @property
    def summary(self) -> str:
        return conclusion(self.headline, self.final_state, self.scope, self.missing)

    def parts(self) -> Iterator[Part]:
        scope = self.scope
        yield from (self.summary, *scope.notes())
        if not scope.assessments:
            return
        facts = {"Assessments": scope.assessments, "Students": scope.students, "Items": scope.items}
        facts |= {"Predicted answers": scope.predicted, "Mastery walks": scope.walks}
        yield Grid.of_facts(facts)
        if len(figures := self.headline.dropna(subset="estimate")):
            rows = [[FIGURES[name][0], *values] for name, *values in figures.itertuples()]
            yield Grid(["Figure", "Estimate", "95% from", "to"], rows, "Main figures")
        if len(self.review):
            title = f"Items to review: {self.review.item.nunique():,}"
            yield Grid.of(self.review[["item", "reason"]].head(_MOST_FINDINGS), title)
            yield "The report has all of them, with the likely cures."
        # The summary has the cause for the predictions.
        yield from dict.fromkeys(c for name, c in self.missing.items() if name != "prediction")
        if self.practice:
            yield from self.practice.parts()

    def to_dict(self) -> dict[str, Any]:
        figure, missing = self.headline.estimate, self.missing

        def part(name: str, values: "pd.Series[float]", **rest: Any) -> dict[str, Any]:
            cause = missing.get(name) or missing.get("assessments")
            return rest | {"cause": cause, "items": values.count(), "sparse": values.isna().sum()}

        final = self.final_state
        result: dict[str, Any] = plain(
            vars(self.scope)
            | {
                "summary": self.summary,
                "notes": self.scope.notes(),
                "missing": missing,
                "headline": self.headline.to_dict("index"),
                "vincent": part(
                    "vincent",
                    final.point_biserial,
                    **{name: self.vincent[name].tolist() for name in self.vincent.columns},
                    by_careless=self.vincent_by_careless,
                    by_difficulty=self.vincent_by_difficulty,
                ),
                "final_state": part("final_state", final.phi, by_item=final),
                "calibration": self.calibration,
                "layers": self.layers,
                "careless": part(
                    "careless",
                    self.careless.epsilon,
                    median=figure["careless"],
                    pooled=self.pooled_careless,
                    by_item=self.careless,
                ),
                "mastery": part(
                    "mastery",
                    self.mastery.rate,
                    median=figure["mastery"],
                    tenth_percentile=figure["mastery_tenth"],
                    by_item=self.mastery,
                ),
                "review": self.review,
            }
        )
        return result | {"practice": self.practice and self.practice.to_dict()}

    def report(self) -> str:
        data = self.to_dict()
        findings: dict[str, list[dict[str, Any]]] = {}
        for finding in data["review"]:
            findings.setdefault(finding["item"], []).append(finding)
        return render(
            __package__,
            "validity.html",
            study=data,
            figures=data["headline"],
            names=FIGURES,
            findings=findings,
            thresholds=_THRESHOLDS,
            mastery_limit=review.mastery_limit(self.mastery),
            below_mastery=int((self.mastery.rate < review.LOW_MASTERY).sum()),
            charts=self._charts(),
            practice=self.practice and self.practice.for_report(),
            item_rows=self._item_rows(),
        )

    def _charts(self) -> dict[str, str]:
        """Those that the log has the data for."""
        from engine.analysis.validity import charts  # slow to load

        drawn, figure = {}, self.headline.estimate
        if self.vincent.pooled.notna().any():
            drawn["vincent"] = charts.vincent(self.vincent)
        if (curves := self.vincent_by_careless).groupby("group")["items"].max().all():
            names = {"lower": "Fewer slips", "higher": "More slips"}
            drawn["careless"] = charts.vincent_groups(curves, names)
        if (curves := self.vincent_by_difficulty)["items"].any():
            names = {"easy": "Easy", "medium": "Medium", "hard": "Hard"}
            drawn["difficulty"] = charts.vincent_groups(curves, names)
        for name in ("tetrachoric", "phi") if self.final_state.phi.count() else ():
            values, label = self.final_state[name], f"{name.title()} correlation"
            drawn[name] = charts.distribution(values, label, "Grouped", figure[f"{name}_grouped"])
        if self.scope.predicted and "prediction" not in self.missing:
            drawn["calibration"] = charts.calibration(self.calibration)
            drawn["layers"] = charts.layers(self.layers)
        if (rates := self.mastery.rate).count():
            label, tenth = "Share of walks that end in mastery", figure["mastery_tenth"]
            drawn["mastery"] = charts.distribution(rates, label, "10th percentile", tenth)
        return drawn

    def _item_rows(self) -> list[list[Any]]:
        final = self.final_state[["answers", "difficulty", "point_biserial", "tetrachoric", "phi"]]
        table = final.join(self.careless[["pairs", "epsilon"]]).assign(
            walks=self.mastery.mastered + self.mastery.failed, mastery=self.mastery.rate
        )
        return [list(row.values()) for row in plain(table)]


def validity_report(study: ValidityStudy) -> str:
    """A study as one HTML page, with the conclusions first. It is the same as `study.report()`.

    Parameters
    ----------
    study : ValidityStudy
        What `analyze` gave.

    Returns
    -------
    str

    Examples
    --------
    >>> import engine, tempfile
    >>> with tempfile.TemporaryDirectory() as d, engine.Log(f"{d}/log.db", create=True) as log:
    ...     "too little to judge by" in validity_report(engine.analyze(log))
    True
    """
    return study.report()
