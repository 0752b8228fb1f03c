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


def _accuracy(rows: list[tuple[str, str]]) -> Accuracy:
    lengths = [curve.count(",") + 1 for _, curve in rows]
    totals = np.zeros(max(lengths))
    for _, text in rows:
        curve = json.loads(text)
        totals += curve + curve[-1:] * (len(totals) - len(curve))
    stops = dict(Counter(stop for stop, _ in rows).most_common())
    return Accuracy(len(rows), float(np.mean(lengths)) - 1, stops, (totals / len(rows)).tolist())
