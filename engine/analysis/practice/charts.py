"""The pictures of a log of practice."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from engine.analysis.prediction.plot import check_plot_name
from engine.report.charts import BLUE, GREEN, GREY, ORANGE, chart, image
from kst.files import PathLike, replacing

_AXES = {
    "try": "Try on the item",
    "time_later": "Time since the item was last met",
    "answers_later": "Answers since the item was last met",
    "layer": "Steps inside the edge of what was learned",
}


def _finish(axes: Axes) -> None:
    axes.set(ylabel="Right answers", ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", fontsize=10)


def _draw_calibration(axes: Axes, ours: pd.DataFrame, logistic: pd.DataFrame) -> None:
    axes.plot([0, 1], [0, 1], "--", color=GREY, label="Perfect")
    axes.plot(logistic.predicted, logistic.right, "^", color=ORANGE, label="Logistic regression")
    axes.vlines(ours.predicted, ours.low, ours.high, BLUE, alpha=0.5)
    axes.plot(ours.predicted, ours.right, "o", color=BLUE, label="This model, 95% interval")
    axes.set(xlabel="Predicted chance of a right answer")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes)


def calibration(ours: pd.DataFrame, logistic: pd.DataFrame) -> str:
    with chart() as axes:
        _draw_calibration(axes, ours, logistic)
        return image(axes)


def write_calibration(ours: pd.DataFrame, logistic: pd.DataFrame, path: PathLike) -> None:
    check_plot_name(path)
    with chart(6, 4.5) as axes, replacing(path) as draft:
        _draw_calibration(axes, ours, logistic)
        figure: Any = axes.figure
        figure.savefig(draft, dpi=150)


def curve(table: pd.DataFrame) -> str:
    with chart() as axes:
        places = range(len(table))
        axes.vlines(places, table.low, table.high, BLUE, alpha=0.5)
        axes.plot(places, table.right, "o-", color=BLUE, label="Observed, 95% interval")
        axes.plot(places, table.predicted, "x--", color=ORANGE, label="Predicted")
        if "mastered" in table:
            axes.plot(places, table.mastered, ":", color=GREEN, label="Believed mastered")
        axes.set_xticks(places, [str(label).replace("up to ", "up to\n") for label in table.index])
        axes.set(xlabel=_AXES[str(table.index.name)])
        _finish(axes)
        return image(axes)
