"""Does the structure help, and how long should the test be?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t

from engine.analysis.prediction.replay import Split, replay
from engine.assessment import Settings
from engine.workers import Workers
from kst.bits import Bools, Floats
from kst.building.learning import learn_structure
from kst.checks import whole_number
from kst.errors import KstError, counted, warn
from kst.fitting.classes import fit_classes
from kst.models.model import Model
from kst.response_reader.reader import as_responses
from kst.responses import ResponsesLike
from kst.statistics import auroc
from kst.structures.structure import Structure

QUESTIONS = 30
ENOUGH = 0.9  # of what all visible answers gain over none
_MOST_QUESTIONS = 1000
_FIT_NOISE = 0.002  # two fits from different seeds can differ by this much in log loss
_FEW_PEOPLE = 30
_SUREST = 1e-12


@dataclass(frozen=True)
class Difference:
    """A mean over hidden answers, with a 95% interval that takes each person as one case."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    """The replay of one structure, beside the same kind of model without prerequisites.

    `table` has a row for each number of questions, and a last one, "all", for all visible answers.
    `benefit` is the log loss that the structure saves, on average over those numbers of questions.
    """

    model: Model
    table: pd.DataFrame
    benefit: Difference
    from_answers: Difference  # the log loss that all visible answers save over none
    training_students: int
    test_students: int
    hidden_answers: int

    @property
    def helps(self) -> bool | None:
        """None where the data cannot tell."""
        if self.benefit.low > 0 and self.benefit.mean > _FIT_NOISE:
            return True
        return False if self.benefit.high < 0 and self.benefit.mean < -_FIT_NOISE else None

    @property
    def enough_questions(self) -> int | None:
        """The fewest that gain nine tenths of what all visible answers do, if any number does."""
        losses = self.table["log_loss"].to_numpy()
        (enough,) = np.nonzero(losses[0] - losses[:-1] >= ENOUGH * self.from_answers.mean)
        return int(enough[0]) if len(enough) and self.from_answers.low > 0 else None

    def verdict(self) -> list[str]:
        """The answers, in plain words."""
        lines = [self._on_structure(), self._on_length()]
        if self.test_students < _FEW_PEOPLE:
            lines.append(f"Students tested: only {self.test_students}, so take this as a hint.")
        return lines

    def _on_structure(self) -> str:
        mean, low, high = self.benefit.mean, self.benefit.low, self.benefit.high
        if mean == low == high == 0:
            return "The structure has no prerequisites, so the two models are the same."
        opening = {
            True: "The structure helps.",
            False: "The structure hurts: these students are better predicted without it.",
            None: "The structure makes no clear difference.",
        }[self.helps]
        interval = f" (95% interval {low:z.3f} to {high:z.3f})" if np.isfinite(low) else ""
        return f"{opening} It saves {mean:z.3f} of log loss{interval}, on average over the test."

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

    def summary(self) -> dict[str, Any]:
        """Plain data, as `kst evaluate --json` prints it."""
        return {
            "items": len(self.model.structure.items),
            "training_students": self.training_students,
            "test_students": self.test_students,
            "hidden_answers": self.hidden_answers,
            "structure_helps": self.helps,
            "benefit": vars(self.benefit),
            "enough_questions": self.enough_questions,
            "verdict": self.verdict(),
            "curve": self.table.iloc[:-1].reset_index().to_dict("records"),
            "all_visible": self.table.iloc[-1].to_dict(),
        }


def evaluate(
    responses: ResponsesLike,
    structure: Structure | Model | None = None,
    *,
    start: Structure | None = None,
    questions: int = QUESTIONS,
    method: str = "exact",
    seed: int = 0,
    workers: Workers = None,
) -> Evaluation:
    """Fit on four people in five, and replay the others' answers through assessments.

    Without a structure, one is learned from the same four fifths, from `start` if that is given.
    A fitted model is taken as it is; an unfitted one gives the rates that the fit starts from.
    """
    Settings(max_questions=whole_number(questions, "questions", 1, _MOST_QUESTIONS), method=method)
    if structure is not None and start is not None:
        raise KstError("Give a structure to evaluate, or one to start learning from, not both.")
    split = Split.of(as_responses(responses))
    if structure is None:
        structure = learn_structure(split.training, start, seed)
    model = structure if isinstance(structure, Model) else Model(structure)
    split.hidden.on(model.structure.items)  # an unknown item is refused before the fits
    split.visible.on(model.structure.items)
    plain = Structure.from_prerequisites([], model.structure.items)
    rates: dict[str, Any] = {}
    if model.fitted:
        warn("The model is used as it is. If it was fitted to these students, that flatters it.")
    else:
        rates = {"careless": model.careless, "guess": model.guess}
        model = fit_classes(model.structure, split.training, seed=seed, **rates).model

    questions = min(questions, int(np.bincount(split.visible.person).max()))
    ours = theirs = replay(model, split, questions, method, seed, workers)
    if not rates or model.structure != plain:
        baseline = fit_classes(plain, split.training, seed=seed, **rates).model
        theirs = replay(baseline, split, questions, method, seed, workers)

    right = split.hidden.correct
    table = scores(ours, right).join(scores(theirs, right).add_suffix("_no_prerequisites"))
    table.index = pd.Index([*range(questions + 1), "all"], name="questions")
    losses = _losses(ours, right)
    return Evaluation(
        model,
        table,
        _by_person((_losses(theirs, right) - losses)[1:-1].mean(axis=0), split),
        _by_person(losses[0] - losses[-1], split),
        len(np.unique(split.training.person)),
        len(np.unique(split.hidden.person)),
        len(right),
    )


def _losses(predictions: Floats, right: Bools) -> Floats:
    losses: Floats = -np.log(np.where(right, predictions, 1 - predictions).clip(_SUREST))
    return losses


def scores(predictions: Floats, right: Bools) -> pd.DataFrame:
    """Pooled log loss, AUROC and accuracy, for each row of predictions."""
    return pd.DataFrame(
        {
            "log_loss": _losses(predictions, right).mean(axis=1),
            "auroc": [auroc(np.unique(row, return_inverse=True)[1], right) for row in predictions],
            "accuracy": ((predictions > 0.5) == right).mean(axis=1),
        }
    )


def _by_person(values: Floats, split: Split) -> Difference:
    mean, people = float(values.mean()), len(np.unique(split.hidden.person))
    if people < 2:
        return Difference(mean, -np.inf, np.inf)
    excess = np.bincount(split.hidden.person, values - mean)
    error = np.sqrt(excess @ excess * people / (people - 1)) / len(values)
    margin = float(t.ppf(0.975, people - 1) * error)
    return Difference(mean, mean - margin, mean + margin)
