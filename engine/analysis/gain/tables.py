"""The tables of `measure_gain`: overall, by question, by student and by group."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.gain.pairing import MatchedTests
from engine.analysis.gain.statistics import intervals, significance
from engine.analysis.gain.statistics.critical import table_test
from engine.analysis.gain.statistics.estimates import CAUSES, estimate, tally
from engine.workers import Workers
from kst.bits import Floats
from kst.errors import TooLargeError, warn
from kst.reading import LeftOut

MAX_GROUPS = 1_000
MOST_COMPARED = 12  # groups; more have too many pairs to read

_WITH_INTERVALS = (
    "net",
    "mu",
    "gamma",
    "alpha",
    "flow",
    "gain",
    "implied_guess",
    "gamma_zero",
    "hake",
)
_COMPARED = ("net", "gamma", "gain", "hake")

Row = dict[str, Any]


def group_members(students: Sequence[str], groups: Mapping[str, str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for position, student in enumerate(students):
        if student in groups:
            found.setdefault(groups[student], []).append(position)
    if len(found) > MAX_GROUPS:
        raise TooLargeError(f"There are {len(found):,} groups; the limit is {MAX_GROUPS:,}.")
    return dict(sorted(found.items()))


def left_out_table(left_out: Iterable[LeftOut]) -> pd.DataFrame:
    rows = [(entry.kind, entry.name, entry.reason) for entry in left_out]
    return pd.DataFrame(rows, columns=["kind", "name", "reason"])


class GainTables:
    def __init__(
        self,
        tests: MatchedTests,
        guess: Floats,
        groups: dict[str, list[int]],
        level: float,
        seed: int,
        workers: Workers,
    ) -> None:
        self._tests, self._guess, self._groups, self._level = tests, guess, groups, level
        self._seed = seed
        self._sums: Floats = np.zeros((len(tests.students), 1))  # [student, sum]
        for rate in np.unique(guess):
            self._sums = self._sums + tally(tests.types[:, guess == rate].sum(axis=1), rate)
        self._resampled = intervals.resample_students(self._sums, [seed, 0], workers)
        self._resampled_groups = {
            group: estimate(intervals.resample_students(self._sums[rows], [seed, number], workers))
            for number, (group, rows) in enumerate(groups.items(), 1)
        }

    def overall(self) -> Row:
        row = self._class_row(slice(None), estimate(self._resampled))
        return {"students": row["students"], "questions": len(self._tests.questions)} | row

    def by_group(self) -> pd.DataFrame:
        rows = [self._class_row(self._groups[g], r) for g, r in self._resampled_groups.items()]
        return pd.DataFrame(rows, pd.Index(list(self._groups), name="group"))

    def _class_row(self, rows: slice | list[int], resampled: Mapping[str, Floats]) -> Row:
        sums = self._sums[rows]
        pl, _, _, zl = self._tests.types[rows].sum(axis=0).T
        p_value = significance.sign_flip(np.rint(sums[:, 0] - sums[:, 1]).astype(np.int64))
        row = self._row(sums.sum(axis=0), resampled, len(sums))
        return (
            {"students": len(sums), "pairs": round(sums[:, :4].sum())}
            | row
            | {
                "p_value": p_value,
                "verdict": significance.verdict(row["net"], p_value, self._level),
                "paper_p_value": significance.pooled_guessing_test(pl, pl + zl, self._guess),
                "undefined": _causes(row, len(sums)),
            }
        )

    def _row(self, sums: Floats, resampled: Mapping[str, Floats], students: int) -> Row:
        estimates = {name: float(value) for name, value in estimate(sums).items()}
        wanted = {name: resampled[name] for name in _WITH_INTERVALS}
        return intervals.with_bounds(estimates, wanted, students, self._level)

    def by_question(self) -> pd.DataFrame:
        counts, guess = self._tests.types.sum(axis=0), self._guess
        pl, nl, _, zl = counts.T
        p_values = significance.mcnemar(pl, nl)
        by_paper = significance.guessing_test(pl, pl + zl, guess)
        corrected, paper_corrected = significance.holm(p_values), significance.holm(by_paper)
        rows = []
        for q, students in enumerate(counts.sum(axis=1).tolist()):
            resampled = intervals.resample_question(counts[q], guess[q], [self._seed, q])
            row = self._row(tally(counts[q], guess[q]), estimate(resampled), students)
            test = table_test(students, row["mu"], guess=float(guess[q]))
            rows.append(
                {
                    "post_question": self._tests.post_questions[q],
                    "students": students,
                    **row,
                    "p_value": p_values[q],
                    "p_holm": corrected[q],
                    "verdict": significance.verdict(row["net"], corrected[q], self._level),
                    "paper_p_value": by_paper[q],
                    "paper_p_holm": paper_corrected[q],
                    **{n: getattr(test, n) for n in ("cv90", "cv95", "gamma_cv90", "gamma_cv95")},
                    "table_test": _passed(test.significant_at(row["gain"])),
                    "gamma_table_test": _passed(test.significant_at(row["gamma"], "gamma")),
                    "undefined": _causes(row, students),
                }
            )
        return pd.DataFrame(rows, pd.Index(self._tests.questions, name="question"))

    def by_student(self) -> pd.DataFrame:
        table = pd.DataFrame(estimate(self._sums), pd.Index(self._tests.students, name="student"))
        table.insert(0, "questions", np.rint(self._sums[:, :4].sum(axis=1)).astype(np.int64))
        if self._groups:
            group = {row: name for name, rows in self._groups.items() for row in rows}
            table.insert(0, "group", [group.get(row) for row in range(len(table))])
        causes: list[dict[str, str]] = [{} for _ in range(len(table))]
        values = table[list(CAUSES)].to_numpy()
        for row in np.flatnonzero(np.isnan(values).sum(axis=1)):
            causes[row] = _causes(dict(zip(CAUSES, values[row].tolist(), strict=True)))
        return table.assign(undefined=pd.Series(causes, table.index))

    def differences(self) -> pd.DataFrame:
        """First group minus second. The p-values are corrected for the number of pairs."""
        if too_many := len(self._groups) > MOST_COMPARED:
            warn(f"Groups are compared two by two only when there are at most {MOST_COMPARED}.")
        estimates = {g: estimate(self._sums[own].sum(axis=0)) for g, own in self._groups.items()}
        rows = []
        for two in combinations([] if too_many else self._groups, 2):
            sizes = [len(self._groups[group]) for group in two]
            for name in _COMPARED:
                values = [float(estimates[group][name]) for group in two]
                resampled = [self._resampled_groups[group][name] for group in two]
                found = intervals.difference(values, resampled, sizes, self._level)
                rows.append((*two, name, *found))
        columns = ["first", "second", "measure", *intervals.DIFFERENCE]
        table = pd.DataFrame(rows, columns=columns)
        return table.assign(p_holm=table.groupby("measure").p_value.transform(significance.holm))

    def sensitivity(self) -> pd.DataFrame:
        """Gamma and the gain with one guessing rate for all questions, from 0 upward."""
        total = self._sums.sum(axis=0)
        overall = estimate(total)
        widest = np.nanmax([0.4, overall["guess"], np.minimum(overall["implied_guess"], 0.7)])
        rows = []
        for rate in np.arange(min(round(100 * widest) + 10, 99) + 1) / 100:
            found, resampled = (estimate(tally(s[..., :4], rate)) for s in (total, self._resampled))
            values = {name: float(found[name]) for name in ("gamma", "gain")}
            row = intervals.with_bounds(values, resampled, len(self._sums), self._level)
            rows.append({"guess": rate, **row})
        return pd.DataFrame(rows)


def _passed(level: int | None) -> str:
    return f"{level}%" if level else "no"


def _causes(row: Mapping[str, float], students: int | None = None) -> dict[str, str]:
    causes = {name: cause for name, cause in CAUSES.items() if isnan(row[name])}
    if "gain" in causes:  # whatever is built on the gain is undefined with it
        causes |= {n: causes["gain"] for n in ("elasticity_gain", "r") if n in causes}
    if students is not None and students < intervals.FEWEST_STUDENTS:
        causes["intervals"] = intervals.TOO_FEW
    return causes
