"""The reports on learning: between two tests, and between two assessments in a log."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.analysis.gain import wording
from engine.analysis.gain.statistics.estimates import TYPES
from engine.report.page import BLUE, GREEN, GREY, ORANGE, chart, image, render
from kst.files import PathLike, write_text

if TYPE_CHECKING:
    from engine.analysis.gain.change import MasteryChange
    from engine.analysis.gain.measure import LearningGain

MOST_STUDENTS = 5_000  # rows of the table by student; a longer page is slow to open


def write_gain_report(found: "LearningGain", path: PathLike) -> None:
    _write(path, "gain.html", found, sensitivity=_sensitivity(found), types=_types(found.overall))


def write_change_report(found: "MasteryChange", path: PathLike) -> None:
    with chart() as axes:
        axes.hist(found.students.change, bins=min(40, 5 + len(found.students) // 5), rwidth=0.9)
        axes.axvline(0, color=GREY)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Change in items mastered", ylabel="Students")
        changes = image(axes)
    _write(path, "gain_change.html", found, changes=changes)


def _write(path: PathLike, template: str, found: Any, **figures: str) -> None:
    shared = {"found": found, "overall": found.overall, "most_students": MOST_STUDENTS}
    write_text(path, render(__package__, template, wording=wording, **shared, **figures))


def _sensitivity(found: "LearningGain") -> str:
    overall, curve, name = found.overall, found.sensitivity, found.advice.estimator
    implied = overall["hake" if name == "gain" else "gamma_zero"]
    with chart() as axes:
        axes.fill_between(curve.guess, curve[f"{name}_low"], curve[f"{name}_high"], alpha=0.18)
        axes.plot(curve.guess, curve[name], color=BLUE)
        axes.axhline(0, color=GREY, linewidth=1)
        marks = [(overall.guess, overall[name], "o", ORANGE, "Stated rate")]
        if overall.implied_guess <= curve.guess.max() and np.isfinite(implied):
            marks.append((overall.implied_guess, implied, "D", GREEN, "Rate if nobody forgets"))
        for rate, value, marker, color, label in marks:
            axes.plot(rate, value, marker, color=color, label=label, markersize=8, clip_on=False)
        # At high rates the curve dives, which would flatten the part that matters.
        low, high = axes.get_ylim()
        floor = np.nanmin([-0.25, *(mark[1] - 0.1 for mark in marks)])
        axes.set(
            xlim=(0, curve.guess.max()),
            ylim=(max(low, floor), min(high, max(1.05, overall[name] + 0.1))),
        )
        axes.set(xlabel="Chance that a guess is right", ylabel=wording.SHORT_NAMES[name])
        axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 2):zg}%")
        axes.legend()
        return image(axes)


def _types(overall: Any) -> str:
    with chart() as axes:
        labels = [wording.NAMES[name].rpartition(" (")[0] for name in TYPES]
        bars = axes.barh(
            labels, [overall[name] for name in TYPES], color=[GREEN, ORANGE, BLUE, GREY]
        )
        axes.bar_label(bars, fmt="{:.1%}", padding=3)
        axes.invert_yaxis()
        axes.margins(x=0.2)
        axes.grid(visible=False, axis="y")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlabel="Share of all pairs of answers")
        return image(axes)
