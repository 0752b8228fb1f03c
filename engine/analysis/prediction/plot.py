"""The picture of an evaluation: accuracy and log loss by the number of questions."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.report.charts import BLUE, GREEN, GREY, ORANGE, chart
from kst.errors import KstError
from kst.files import PathLike, replacing

_SUFFIXES = ".png", ".svg", ".pdf"
_PANELS = {"accuracy": "Hidden answers predicted", "log_loss": "Log loss (lower is better)"}
_BASELINES = {"_no_prerequisites": ("No prerequisites", "--", ORANGE), "_irt": ("IRT", "-.", GREEN)}


def check_plot_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise KstError(f"{path}: the name of a plot must end in one of {', '.join(_SUFFIXES)}.")


def write_plot(table: pd.DataFrame, enough_questions: int | None, path: PathLike) -> None:
    check_plot_name(path)
    curve, limit = table.iloc[:-1], table.iloc[-1]
    with chart(10, 4) as whole:
        figure: Any = whole.figure
        figure.clear()
        for axes, (score, label) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
            axes.plot(curve[score].to_numpy(), color=BLUE, label="With the structure")
            for suffix, (name, style, color) in _BASELINES.items():
                axes.plot(curve[score + suffix].to_numpy(), style, color=color, label=name)
            axes.axhline(limit[score], color=BLUE, linestyle=":", label="Structure, all answers")
            if count := enough_questions:
                axes.axvline(count, color=GREY, linewidth=1, label=f"Enough questions: {count}")
            axes.set(xlabel="Questions", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
        figure.axes[1].legend()
        with replacing(path) as draft:
            figure.savefig(draft, dpi=150)
