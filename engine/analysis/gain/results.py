"""What `measure_gain` and `mastery_change` give, and how each shows itself."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from engine.analysis.gain import wording
from engine.analysis.gain.estimators.guide import Advice
from engine.analysis.results import ResultWithReport
from engine.report.page import render
from kst.errors import KstError, counted, quoted
from kst.files import PathLike
from kst.plain import plain
from kst.results import Grid, Part
from kst.tables.writing import write_table

_MOST_NAMES = 12  # in the text, for each reason to leave something out
_MOST_ITEMS = 15  # in the text
_MOST_STUDENTS = 5_000  # in a report; a longer page is slow to open
_COLUMNS_SHOWN = {
    "question": "pre post gamma gain hake p_holm verdict table_test",
    "student": "questions pre post mu gamma alpha gain hake",
    "group": "students pre post gamma gain hake p_value verdict",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Learning(ResultWithReport):
    overall: "pd.Series[Any]"
    notes: list[str]
    students: pd.DataFrame
    left_out: pd.DataFrame
    level: float
    _by: str = "question"

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]: ...

    @abstractmethod
    def _figures(self) -> Iterator[Part]: ...

    def showing(self, by: str) -> Self:
        """The same result, with another table in its text and in `write_table`.

        Parameters
        ----------
        by : {"question", "student", "group"}
            For a log, "question" gives the table by item.
        """
        if by not in _COLUMNS_SHOWN:
            raise KstError(f"`by=` is one of {quoted(_COLUMNS_SHOWN)}, not {by!r}.")
        if self._tables().get(by, pd.DataFrame()).empty:
            raise KstError('`by="group"` needs two tests, with `groups=` or `group_column=`.')
        return replace(self, _by=by)

    def write_table(self, path: PathLike) -> None:
        """Save the table that is `showing` at `path`, with all its columns, as .xlsx or CSV."""
        rows = plain(self._tables()[self._by])
        for row in (row for row in rows if "undefined" in row):
            row["undefined"] = "; ".join(f"{name}: {why}" for name, why in row["undefined"].items())
        write_table(path, list(rows[0]), [row.values() for row in rows])

    def parts(self) -> Iterator[Part]:
        yield self.summary
        yield from self._figures()
        yield from self.notes
        for heading, names in wording.reasons_left_out(self.left_out):
            rest = " The report lists them all." if len(names) > _MOST_NAMES else ""
            yield f"Left out: {heading}: {quoted(names, _MOST_NAMES)}.{rest}"

    def _page(self, template: str, **charts: str) -> str:
        shared = {"found": self, "overall": self.overall, "most_students": _MOST_STUDENTS}
        return render(__package__, template, wording=wording, **shared, **charts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningGain(_Learning):
    """What `measure_gain` found. An undefined value is NaN, and `undefined` gives its cause.

    Attributes
    ----------
    summary : str
        Whether the class learned, and how much.
    overall : Series
        The estimates for the class with their `_low` and `_high`, `p_value` and `verdict`.
    advice : Advice
        Which estimate to quote, and why.
    questions, students, groups : DataFrame
        The same estimates for each.
    differences : DataFrame
        Between each two groups.
    sensitivity : DataFrame
        Gamma and the gain at other guessing rates.
    left_out : DataFrame
        The kind, name and reason of all that was not used.
    notes : list of str
    level : float
        The significance level.
    """

    advice: Advice
    questions: pd.DataFrame
    groups: pd.DataFrame
    differences: pd.DataFrame
    sensitivity: pd.DataFrame

    @property
    def summary(self) -> str:
        return wording.gain_summary(dict(self.overall), self.advice, self.level)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"question": self.questions, "student": self.students, "group": self.groups}

    def _figures(self) -> Iterator[Part]:
        overall, interval = self.overall, f"{wording.confidence(self.level)} interval"
        size = f"{counted(overall.students, 'student')}, {counted(overall.questions, 'question')}"
        yield Grid(["", "Estimate", interval], wording.estimate_rows(overall), size)
        yield f"Use {self.advice.title}. {' '.join(self.advice.reasons)}"
        by_paper = wording.p_text(overall.paper_p_value)
        yield f"Smith and White's test gives {by_paper}. {wording.PAPER_TEST}"
        for kind in dict.fromkeys([self._by, "group"]):
            if len(table := self._tables()[kind]):
                names = _COLUMNS_SHOWN[kind].split()
                yield Grid([kind, *names], wording.table_rows(table, names), f"By {kind}")
                yield from wording.undefined_in(table, names)
        if len(self.differences):
            header = ["groups", "measure", "difference", interval, "p_holm"]
            yield Grid(header, wording.difference_rows(self.differences), "Between groups")

    def report(self) -> str:
        from engine.analysis.gain import charts  # slow to load

        curve = charts.sensitivity(self.overall, self.sensitivity, self.advice.estimator)
        return self._page("gain.html", sensitivity=curve, types=charts.learning_types(self.overall))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MasteryChange(_Learning):
    """What `mastery_change` found.

    Attributes
    ----------
    summary : str
        Whether the class learned, and how much.
    overall : Series
        The mean numbers of items mastered `before` and `after`, their `change` with its `_low` and
        `_high`, `p_value` and `verdict`. Also the `classes`, the `course`, and the earliest and
        latest day of the first and the last assessments, as `first_dates` and `last_dates`.
    students : DataFrame
        `before`, `after` and `change`, in items.
    items : DataFrame
        The same, in shares of the students.
    left_out : DataFrame
        The students who were not compared, each with the reason.
    notes : list of str
    level : float
        The significance level.
    """

    items: pd.DataFrame

    @property
    def summary(self) -> str:
        return wording.change_summary(dict(self.overall), self.level)

    @property
    def classes(self) -> pd.DataFrame:
        """The students' means by class, with their number as `students`."""
        by_class = self.students.groupby("cohort")
        return by_class.mean().assign(students=by_class.size())

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"question": self.items, "student": self.students}

    def _figures(self) -> Iterator[Part]:
        yield Grid.of_facts(wording.change_scope(dict(self.overall)))
        if len(classes := self.classes) > 1:
            yield Grid.of(classes, "By class")
        if self._by == "student":
            yield Grid.of(self.students, "By student")
        else:
            rose_most = self.items.nlargest(_MOST_ITEMS, "change")
            yield Grid.of(rose_most, "The items whose share of masters rose most")

    def report(self) -> str:
        from engine.analysis.gain import charts  # slow to load

        return self._page("gain_change.html", changes=charts.changes(self.students.change))
