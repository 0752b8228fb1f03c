"""What `evaluate` and `analyze_practice` give for practice, and how it shows itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.analysis.prediction.results import Difference
from engine.analysis.results import AnalysisResult, ResultWithReport
from engine.report.page import render
from kst.errors import counted
from kst.files import PathLike
from kst.models.model import Model
from kst.plain import fields_of, plain
from kst.results import Grid, Part

_NAMES = {
    "model": "This model",
    "no_prerequisites": "No prerequisites",
    "logistic": "Logistic regression",
}
_SCORES = {"auroc": "AUC", "log_loss": "Log loss", "calibration_error": "Calibration error"}
_MOST_FINDINGS = 10  # in the text
_FEWEST_RETURNS = 30


@dataclass(frozen=True, eq=False, repr=False)
class PracticeEvaluation(AnalysisResult):
    """What `evaluate` found in a log of practice: how well each next answer is predicted.

    Attributes
    ----------
    model : Model
    table : DataFrame
        `log_loss`, `auroc`, `accuracy` and `calibration_error`, for the "model", for the one with
        "no_prerequisites" if that differs, and for the "logistic" baseline.
    calibration, logistic_calibration : DataFrame
        Right answers, by tenth of the predicted probability.
    benefit, over_logistic : Difference
        The log loss saved over each baseline. `benefit` is None without prerequisites.
    training_students, test_students, predicted_answers : int
    """

    model: Model
    table: pd.DataFrame
    calibration: pd.DataFrame
    logistic_calibration: pd.DataFrame
    benefit: Difference | None
    over_logistic: Difference
    training_students: int
    test_students: int
    predicted_answers: int

    @property
    def helps(self) -> bool | None:
        """Whether the structure predicts better than none does. None where the data cannot tell."""
        return self.benefit.is_gain if self.benefit else None

    @property
    def summary(self) -> str:
        how = {True: "better than", False: "worse than", None: "about as well as"}
        said = (
            f"The model predicts each student's next answer {how[self.over_logistic.is_gain]} a "
            f"logistic regression: it saves {self.over_logistic}."
        )
        if not self.benefit:
            return said
        effect = {True: "help", False: "hurt", None: "make no clear difference"}[self.helps]
        return f"{said} The prerequisites {effect}: they save {self.benefit}."

    def scores(self) -> Grid:
        """The main figures, as a table for people."""
        rows = [[_NAMES[name], *own] for name, *own in self.table[[*_SCORES]].itertuples()]
        title = (
            f"{counted(self.predicted_answers, 'practice answer')} of "
            f"{counted(self.test_students, 'held-out student')}, each predicted from earlier ones"
        )
        return Grid(["Predictor", *_SCORES.values()], rows, title)

    def parts(self) -> Iterator[Part]:
        yield from (self.scores(), self.summary)

    def to_dict(self) -> dict[str, Any]:
        own = {name: value for name, value in fields_of(self).items() if name != "model"}
        own |= {"table": self.table.to_dict("index"), "structure_helps": self.helps}
        return {"summary": self.summary, **plain(own)}

    def write_plot(self, path: PathLike) -> None:
        """Draw the calibration of the model and of the baseline to a .png, .svg or .pdf `path`."""
        from engine.analysis.practice import charts  # slow to load

        charts.write_calibration(self.calibration, self.logistic_calibration, path)


@dataclass(frozen=True, eq=False, repr=False)
class PracticeStudy(ResultWithReport):
    """What `analyze_practice` found in a log of practice.

    The curves have `answers`, the share `right` from `low` to `high`, and the `predicted` one.

    Attributes
    ----------
    evaluation : PracticeEvaluation
    learning_curve : DataFrame
        By try on an item, with the model's chance that it is `mastered` by then.
    retention, retention_by_layer : DataFrame
        For the answers that follow three right ones on their item: by the gap, and by how deep the
        item lies inside what the student has learned. The second needs prerequisites.
    review : DataFrame
        A row for each question with a clear sign of trouble, such as a wrong key.
    students, answers : int
    """

    evaluation: PracticeEvaluation
    learning_curve: pd.DataFrame
    retention: pd.DataFrame
    retention_by_layer: pd.DataFrame
    review: pd.DataFrame
    students: int
    answers: int

    @property
    def summary(self) -> str:
        said = [self.evaluation.summary]
        if len(right := self.retention.right[self.retention.answers >= _FEWEST_RETURNS]) > 1:
            said.append(
                f"After three right answers in a row, {right.iloc[0]:.0%} of the next ones are "
                f"right after the shortest gaps, and {right.iloc[-1]:.0%} after the longest."
            )
        if count := len(self.review):
            said.append(f"{counted(count, 'question')} should be reviewed.")
        return " ".join(said)

    def _curves(self) -> dict[str, pd.DataFrame]:
        curves = {
            "Learning curve": self.learning_curve,
            "Retention by gap": self.retention,
            "Retention by layer": self.retention_by_layer,
        }
        return {title: table for title, table in curves.items() if len(table)}

    def parts(self) -> Iterator[Part]:
        yield from (self.summary, self.evaluation.scores())
        for title, table in self._curves().items():
            yield Grid.of(table.drop(columns=["low", "high"]), title)
        if len(self.review):
            findings = self.review[["item", "question", "reason"]].head(_MOST_FINDINGS)
            yield Grid.of(findings, f"Questions to review: {len(self.review):,}")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"evaluation": self.evaluation.to_dict()}

    def for_report(self) -> dict[str, Any]:
        """What the template of its sections takes."""
        from engine.analysis.practice import charts  # slow to load

        own = self.evaluation
        drawn = {title: charts.curve(table) for title, table in self._curves().items()}
        drawn["Calibration"] = charts.calibration(own.calibration, own.logistic_calibration)
        return {"study": self.to_dict(), "scores": own.scores(), "charts": drawn}

    def report(self) -> str:
        return render(__package__, "practice.html", practice=self.for_report())
