"""What a logged simulation shows."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.log.simulated import count_walks, stops_and_errors
from engine.log.store import Log, Run
from kst.results import Grid, Part, Result

if TYPE_CHECKING:
    import pandas as pd

_POPULATIONS = {
    "independent": "simulated without the model's prior",
    "model": "simulated from the model's own prior and rates",
    "grades": "taught up to some grade, which differs from area to area",
    "gaps": "taught nearly all, except one to three areas",
}


@dataclass(frozen=True)
class Accuracy:
    """How the results of some simulated assessments compare with the true states."""

    assessments: int
    mean_questions: float
    stopped: dict[str, int]
    misclassified: list[float]  # the mean after 0, 1, ... questions, or at the end if sooner
    expected_errors: float  # the mean of the figure that came with each result


@dataclass(frozen=True)
class Simulation(Result):
    """What `engine.simulate` found, over all of the run that is in the log.

    Attributes
    ----------
    run : int
        Its number in the log.
    population : str
        Where the true states came from.
    students, added, assessments, walks : int
        `added` counts the students whom this call simulated; an earlier one logged the others.
    exact : bool
        Whether inference was exact.
    first, follow_up : Accuracy
        `mean_questions`, `stopped`, `misclassified` and `expected_errors` of each assessment.

    Examples
    --------
    >>> import engine, kst
    >>> found = engine.simulate(kst.Structure.from_prerequisites([("a", "b")]), 5)
    >>> found.students, list(found.errors.columns)
    (5, ['first'])
    """

    run: int
    population: str
    students: int
    added: int  # students
    assessments: int
    walks: int
    exact: bool
    first: Accuracy
    follow_up: Accuracy | None

    @property
    def errors(self) -> "pd.DataFrame":
        """By number of questions: the mean of the misclassified items, in each assessment."""
        import pandas as pd

        return pd.DataFrame(self._curves()).rename_axis("questions")

    def _curves(self) -> dict[str, list[float]]:
        sittings = {"first": self.first, "follow-up": self.follow_up}
        curves = {name: own.misclassified for name, own in sittings.items() if own}
        length = max(map(len, curves.values()))
        return {name: own + own[-1:] * (length - len(own)) for name, own in curves.items()}

    def to_dict(self) -> dict[str, Any]:
        """The first assessment's figures stand at the top level."""
        data = super().to_dict()
        return {**data.pop("first"), **data}

    def parts(self) -> Iterator[Part]:
        stops = ", ".join(f"{reason} {count:,}" for reason, count in self.first.stopped.items())
        facts = {
            "Simulated students": self.students,
            "Population": f"{self.population}: {_POPULATIONS[self.population]}",
            "Inference": "exact" if self.exact else "approximate",
            "Questions on average": f"{self.first.mean_questions:.1f}",
            "Stopped": stops,
            "Errors expected": self.first.expected_errors,
        }
        yield Grid.of_facts(facts | ({"Mastery walks": self.walks} if self.walks else {}))
        curves = self._curves()
        last = len(curves["first"]) - 1
        numbers = sorted({*range(0, last, max(1, round(last / 6))), last})
        rows = [[number, *(curve[number] for curve in curves.values())] for number in numbers]
        header = ["After question", *(curves if self.follow_up else ["Mean"])]
        yield Grid(header, rows, "Misclassified items")


def summarise(log: Log, run: Run, is_exact: bool, added: int) -> Simulation:
    rows = stops_and_errors(log, run)
    each = 2 if run.details["follow_up"] else 1
    return Simulation(
        run.id,
        run.details["population"],
        len(rows) // each,
        added,
        len(rows),
        count_walks(log, run),
        is_exact and run.settings["method"] == "exact",
        _accuracy(rows[::each]),
        _accuracy(rows[1::2]) if each == 2 else None,
    )


def _accuracy(rows: list[tuple[str, str, float]]) -> Accuracy:
    lengths = [curve.count(",") + 1 for _, curve, _ in rows]
    totals = np.zeros(max(lengths))
    for _, text, _ in rows:
        curve = json.loads(text)
        totals += curve + curve[-1:] * (len(totals) - len(curve))
    stops = dict(Counter(stop for stop, _, _ in rows).most_common())
    questions, expected = float(np.mean(lengths)) - 1, float(np.mean([row[2] for row in rows]))
    return Accuracy(len(rows), questions, stops, (totals / len(rows)).tolist(), expected)
