"""The charts of the reports on learning, each as the `src` of an <img>."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.analysis.gain import wording
from engine.analysis.gain.statistics.estimates import TYPES
from engine.report.charts import BLUE, GREEN, GREY, ORANGE, chart, image


def changes(by_student: "pd.Series[float]") -> str:
    with chart() as axes:
        axes.hist(by_student, bins=min(40, 5 + len(by_student) // 5), rwidth=0.9)
        axes.axvline(0, color=GREY)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Change in items mastered", ylabel="Students")
        return image(axes)


def sensitivity(overall: Any, curve: pd.DataFrame, name: str) -> str:
    """The estimator of this `name` against the guessing rate."""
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


def learning_types(overall: Any) -> str:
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
