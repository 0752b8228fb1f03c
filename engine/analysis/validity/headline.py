"""The study's main figures, with intervals from resampling the students."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from engine.analysis.validity.careless import CarelessModel, Method
from engine.analysis.validity.final_state import corrected_point_biserial
from engine.analysis.validity.observations import Predictions, RepeatedProblems, Walks
from engine.analysis.validity.statistics import (
    biserial_of_sums,
    biserial_terms,
    percentile,
    phi,
    tetrachoric,
)
from engine.workers import Workers, spread
from kst.bits import Bools, Floats, Ints
from kst.statistics import Z_95, auroc_of_counts, bootstrap, ranks, ratio

BOOTSTRAP = 200
MIN_STUDENTS = 20  # with fewer, resampling them understates the uncertainty

# Each figure's name in words, and the paper's value where it has one.
FIGURES = {
    "auroc": ("AUROC of the final prediction", None),
    "auroc_before": ("AUROC before any answer", None),
    "accuracy": ("Accuracy of the final state", None),
    "point_biserial": ("Point biserial, median", 0.46),
    "tetrachoric": ("Tetrachoric, median", 0.68),
    "tetrachoric_grouped": ("Tetrachoric, grouped", 0.80),
    "phi": ("Phi, median", 0.43),
    "phi_grouped": ("Phi, grouped", 0.58),
    "corrected": ("Point biserial corrected for careless errors", 0.67),
    "careless": ("Careless rate, median", 0.19),
    "careless_pooled": ("Careless rate, pooled", None),
    "mastery": ("Mastery rate, median", 0.93),
    "mastery_tenth": ("Mastery rate, 10th percentile", 0.83),
    "mastery_pooled": ("Mastery rate, pooled", None),
}
_CORRELATIONS = "point_biserial", "tetrachoric", "phi", "corrected"
_RESAMPLES_A_JOB = 25


@dataclass(frozen=True)
class HeadlineFigures:
    """The four masks hold the items that are not too sparse, and stay the same in resamples."""

    students: int
    predictions: Predictions
    pairs: RepeatedProblems
    walks: Walks
    guess: Floats
    method: Method
    has_curve: Bools
    has_phi: Bools
    has_careless: Bools
    has_mastery: Bools

    def table(self, resamples: int, seed: int, workers: Workers = None) -> pd.DataFrame:
        """By figure: the estimate, and 1.96 bootstrap standard errors to either side."""
        estimate = pd.Series(self.figures(np.ones(self.students)))
        reach = np.full(len(estimate), np.nan)
        if resamples and self.students >= MIN_STUDENTS:
            spread_out = partial(spread, workers=workers, compiled=True)
            drawn = bootstrap(self._resampled, resamples, _RESAMPLES_A_JOB, [seed, 1], spread_out)
            reach = Z_95 * pd.DataFrame(drawn).std().to_numpy()
        least = [-1 if name.startswith(_CORRELATIONS) else 0 for name in estimate.index]
        low, high = np.maximum(estimate - reach, least), np.minimum(estimate + reach, 1)
        return pd.DataFrame({"estimate": estimate, "low": low, "high": high}).rename_axis("figure")

    def _resampled(self, random: np.random.Generator, resamples: int) -> list[list[float]]:
        size = self.students
        draws = (random.integers(size, size=size) for _ in range(resamples))
        counts = (np.bincount(draw, minlength=size).astype(float) for draw in draws)
        return [list(self.figures(times).values()) for times in counts]

    @cached_property
    def _sums(self) -> "dict[str, list[csr_array[np.float64]]]":
        """Sums over the predictions as [row, student], so that a resample is one product each."""
        own, items = self.predictions, len(self.predictions.items)

        def by_student(row: Ints, rows: int, values: ArrayLike) -> "csr_array[np.float64]":
            table = csr_array(
                (np.asarray(values, float), (row, own.student)), (rows, self.students)
            )
            table.eliminate_zeros()
            return table

        def by_rank(score: Floats) -> "list[csr_array[np.float64]]":
            # Neighbouring ranks whose answers are all wrong, or all right, count as one.
            rank = ranks(score)
            right = np.bincount(rank, own.correct) / np.bincount(rank)
            rank = np.cumsum((np.diff(right, prepend=-1) != 0) | (right % 1 != 0))[rank]
            rows = int(rank.max(initial=0)) + 1
            return [by_student(rank, rows, own.correct == k) for k in (0, 1)]

        cell = 2 * own.in_state + own.correct
        terms = biserial_terms(own.probability, own.correct, own.item)
        return {
            "tables": [by_student(own.item, items, cell == k) for k in range(4)],
            "auroc": by_rank(own.probability),
            "auroc_before": by_rank(own.curve[:, 0]),
            "biserial": [by_student(own.item, items, term) for term in terms],
        }

    def figures(self, times: Floats) -> dict[str, float]:
        """With each student counted so many times."""
        pairs, walks = self.pairs, self.walks
        sums = {
            name: [np.asarray(table @ times) for table in own] for name, own in self._sums.items()
        }
        tables = np.array(sums["tables"])  # as `state_tables` has them
        grouped = tables.sum(axis=1)
        counts = pairs.cross(pairs.extra, pairs.ordinary, times[pairs.student])
        slips = CarelessModel(counts, self.guess, self.method)
        epsilon = np.where(self.has_careless, slips.estimates()[0], np.nan)
        _, _, failed, mastered = walks.cross(walks.finished, walks.mastered, times[walks.student])
        mastery = ratio(mastered, failed + mastered)[self.has_mastery]
        return {
            "auroc": auroc_of_counts(*sums["auroc"]),
            "auroc_before": auroc_of_counts(*sums["auroc_before"]),
            "accuracy": float(ratio(grouped[0] + grouped[3], grouped.sum())),
            "point_biserial": percentile(biserial_of_sums(*sums["biserial"])[self.has_curve]),
            "tetrachoric": percentile(tetrachoric(tables[:, self.has_phi])),
            "tetrachoric_grouped": float(tetrachoric(grouped)),
            "phi": percentile(phi(tables[:, self.has_phi])),
            "phi_grouped": float(phi(grouped)),
            "corrected": corrected_point_biserial(tables, epsilon),
            "careless": percentile(epsilon),
            "careless_pooled": slips.pooled().estimates()[0].item(),
            "mastery": percentile(mastery),
            "mastery_tenth": percentile(mastery, 10),
            "mastery_pooled": float(ratio(mastered.sum(), (failed + mastered).sum())),
        }
