"""The validity report's charts, each as the `src` of an <img>."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.analysis.validity.layers import DEEPEST
from engine.analysis.validity.statistics import percentile
from engine.report.charts import BLUE, GREEN, GREY, ORANGE, chart, image

_LEGEND: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "fontsize": 10}


def _finish(axes: Axes) -> str:
    axes.legend(**_LEGEND, ncols=3, borderaxespad=0.1, columnspacing=0.9, handlelength=1.4)
    return image(axes)


def _finish_vincent(axes: Axes) -> str:
    axes.set(xlabel="Tenths of the assessment", ylabel="Correlation (point biserial)")
    axes.set(xticks=range(11), ylim=(min(axes.get_ylim()[0], -0.03), 1))
    return _finish(axes)


def vincent(curve: pd.DataFrame) -> str:
    with chart() as axes:
        if curve["median"].notna().any():
            axes.vlines(curve.index, curve.lower_quartile, curve.upper_quartile, BLUE, alpha=0.5)
            axes.plot(curve["median"], "o-", color=BLUE, label="Median item, quartiles")
        axes.plot(curve.pooled, "--", color=GREY, label="All items together")
        return _finish_vincent(axes)


def vincent_groups(curves: pd.DataFrame, names: Mapping[str, str]) -> str:
    with chart() as axes:
        for (group, name), marker in zip(names.items(), "o^s", strict=False):
            own = curves[curves.group == group]
            if items := own["items"].max():
                axes.plot(own.point, own["median"], marker=marker, label=f"{name} ({items:,})")
        return _finish_vincent(axes)


def distribution(values: "pd.Series[float]", label: str, other: str, at: float) -> str:
    """A histogram over items, with its median and one other mark."""
    with chart() as axes:
        edges = np.arange(min(np.floor(values.min() * 20), 0), 21) / 20
        axes.hist(values.dropna().clip(-1, 1), edges.tolist(), color=BLUE, edgecolor="white")
        axes.axvline(median := percentile(values), color=ORANGE, label=f"Median {median:z.2f}")
        if not np.isnan(at):
            axes.axvline(at, color=GREEN, linestyle="--", label=f"{other} {at:z.2f}")
        axes.set(xlabel=label, ylabel="Items")
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        return _finish(axes)


def calibration(table: pd.DataFrame) -> str:
    with chart() as axes:
        axes.plot([0, 1], [0, 1], "--", color=GREY, label="Perfect")
        axes.vlines(table.predicted, table.low, table.high, BLUE, alpha=0.5)
        axes.plot(table.predicted, table.right, "o", color=BLUE, label="Observed, 95% interval")
        axes.set(xlabel="Predicted chance of a right answer", ylabel="Right answers")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(PercentFormatter(1))
        return _finish(axes)


def layers(table: pd.DataFrame) -> str:
    with chart() as axes:
        for name, side, colour in ("Inside the state", -1, BLUE), ("Outside it", 1, ORANGE):
            own = table[table.index * side > 0]
            axes.bar(own.index - side / 2, own.right, color=colour, label=name)
            axes.vlines(own.index - side / 2, own.low, own.high, "black", linewidth=1)
        names = [*map(str, range(1, DEEPEST)), f"{DEEPEST}+"]
        axes.set_xticks(np.arange(-DEEPEST, DEEPEST) + 0.5, names[::-1] + names)
        axes.set(xlabel="Steps from the edge of the state", ylabel="Right answers", ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x", visible=False)
        return _finish(axes)
