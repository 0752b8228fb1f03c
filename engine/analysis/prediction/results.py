"""What `evaluate` gives, and how it shows itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.results import AnalysisResult
from kst.errors import counted
from kst.files import PathLike
from kst.models.model import Model
from kst.plain import plain
from kst.results import Grid, Part

ENOUGH = 0.9  # of what all visible answers gain over none
_FIT_NOISE = 0.002  # two fits from different seeds can differ by this much in log loss
_FEW_PEOPLE = 30
_SCORES = {"log_loss": "Log loss", "auroc": "AUROC", "accuracy": "Accuracy"}
_BASELINES = {"_no_prerequisites": "None", "_irt": "IRT"}


@dataclass(frozen=True)
class Difference:
    """A mean over hidden answers, with a 95% interval that takes each person as one case."""

    mean: float
    low: float
    high: float

    @property
    def is_gain(self) -> bool | None:
        """False for a loss, and None where the data cannot tell."""
        if self.low > 0 and self.mean > _FIT_NOISE:
            return True
        return False if self.high < 0 and self.mean < -_FIT_NOISE else None

    def __str__(self) -> str:
        interval = f" (95% interval {self.low:z.3f} to {self.high:z.3f})"
        return f"{self.mean:z.3f} of log loss{interval if np.isfinite(self.low) else ''}"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(AnalysisResult):
    """What `evaluate` found.

    Attributes
    ----------
    summary : str
        The sentences of `verdict()`.
    model : Model
        The one that was evaluated.
    table : DataFrame
        `log_loss`, `auroc` and `accuracy` by the number of questions, with a last row, "all", for
        all visible answers. The baselines' columns end in `_no_prerequisites` and `_irt`.
    benefit, over_irt : Difference
        The log loss saved over each baseline, on average over those numbers of questions, with its
        `mean`, `low` and `high`.
    from_answers : Difference
        The log loss that all visible answers save over none.
    training_students, test_students, hidden_answers : int
    """

    model: Model
    table: pd.DataFrame
    benefit: Difference
    over_irt: Difference
    from_answers: Difference
    training_students: int
    test_students: int
    hidden_answers: int

    @property
    def helps(self) -> bool | None:
        """Whether the structure predicts better than none does. None where the data cannot tell."""
        return self.benefit.is_gain

    @property
    def enough_questions(self) -> int | None:
        """The fewest that gain nine tenths of what all visible answers do, if any number does."""
        losses = self.table["log_loss"].to_numpy()
        (enough,) = np.nonzero(losses[0] - losses[:-1] >= ENOUGH * self.from_answers.mean)
        return int(enough[0]) if len(enough) and self.from_answers.low > 0 else None

    def verdict(self) -> list[str]:
        """The conclusions in plain words: on the structure, on IRT and on the test's length."""
        lines = [self._on_structure(), self._on_irt(), self._on_length()]
        if self.test_students < _FEW_PEOPLE:
            lines.append(f"Students tested: only {self.test_students}, so take this as a hint.")
        return lines

    def _on_structure(self) -> str:
        if self.benefit == Difference(0, 0, 0):
            return "The structure has no prerequisites, so the two models are the same."
        opening = {
            True: "The structure helps.",
            False: "The structure hurts: these students are better predicted without it.",
            None: "The structure makes no clear difference.",
        }[self.helps]
        caveat = " A reversed edge can help too: `kst validate` tests which way each points."
        saving = f"It saves {self.benefit}, on average over the test."
        return f"{opening} {saving}{caveat if self.helps else ''}"

    def _on_irt(self) -> str:
        how = {True: "better than", False: "worse than", None: "about as well as"}
        return f"The model predicts {how[self.over_irt.is_gain]} IRT: it saves {self.over_irt}."

    def _on_length(self) -> str:
        if not self.from_answers.low > 0:
            return "No length can be advised: answers do not clearly improve the predictions."
        losses, count = self.table["log_loss"].to_numpy(), self.enough_questions
        if count is None:
            share = (losses[0] - losses[-2]) / self.from_answers.mean
            return (
                f"The test should have more questions than {len(losses) - 2}, which give "
                f"{share:z.0%} of what all of a student's other answers would."
            )
        return (
            f"A test of {counted(count, 'question')} gives {ENOUGH:.0%} of what all of a "
            f"student's other answers would, and predicts {self.table['accuracy'].iloc[count]:.0%} "
            "of the hidden answers."
        )

    @property
    def summary(self) -> str:
        return " ".join(self.verdict())

    def parts(self) -> Iterator[Part]:
        yield (
            f"{counted(self.hidden_answers, 'hidden answer')} of "
            f"{counted(self.test_students, 'held-out student')} were predicted. After each score "
            "come those of a model with no prerequisites (None) and of a two-parameter IRT model."
        )
        columns: dict[str, str] = {}
        for score, title in _SCORES.items():
            columns |= {score: title} | {score + end: name for end, name in _BASELINES.items()}
        always = {0, 1, 2, 3, len(self.table) - 2, self.enough_questions, "all"}
        rows = self.table[list(columns)].itertuples()
        chosen = [row for row in rows if row[0] in always or row[0] % 5 == 0]
        yield Grid(["Questions", *columns.values()], chosen)
        yield from self.verdict()

    def to_dict(self) -> dict[str, Any]:
        data = {
            "summary": self.summary,
            "items": len(self.model.structure.items),
            "training_students": self.training_students,
            "test_students": self.test_students,
            "hidden_answers": self.hidden_answers,
            "structure_helps": self.helps,
            "benefit": self.benefit,
            "over_irt": self.over_irt,
            "enough_questions": self.enough_questions,
            "verdict": self.verdict(),
            "curve": self.table.iloc[:-1],
            "all_visible": self.table.iloc[-1],
        }
        return {name: plain(value) for name, value in data.items()}

    def write_plot(self, path: PathLike) -> None:
        """Draw accuracy and log loss by the number of questions, at `path`: .png, .svg or .pdf."""
        from engine.analysis.prediction import plot  # slow to load

        plot.write_plot(self.table, self.enough_questions, path)
