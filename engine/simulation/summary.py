"""What a logged simulation shows."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np

from engine.log.simulated import count_walks, stops_and_errors
from engine.log.store import Log, Run


@dataclass(frozen=True)
class Accuracy:
    """How the results of some simulated assessments compare with the true states."""

    assessments: int
    mean_questions: float
    stopped: dict[str, int]
    misclassified: list[float]  # the mean after 0, 1, ... questions, or at the end if sooner
    expected_errors: float  # the mean of the figure that came with each result


@dataclass(frozen=True)
class Simulation:
    """All of a run that is in the log, including what an earlier call put there."""

    run: int
    population: str
    students: int
    added: int  # students
    assessments: int
    walks: int
    exact: bool
    first: Accuracy
    follow_up: Accuracy | None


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
