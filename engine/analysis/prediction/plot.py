"""The picture of an evaluation: accuracy and log loss by the number of questions."""

from pathlib import Path
from typing import Any

from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.analysis.prediction.evaluation import Evaluation
from engine.report.page import BLUE, GREY, ORANGE, chart
from kst.errors import KstError
from kst.files import PathLike, replacing

_SUFFIXES = ".png", ".svg", ".pdf"
_PANELS = {"accuracy": "Hidden answers predicted", "log_loss": "Log loss (lower is better)"}


def check_plot_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise KstError(f"{path}: the name of a plot must end in one of {', '.join(_SUFFIXES)}.")


def write_plot(evaluation: Evaluation, path: PathLike) -> None:
    """As PNG, SVG or PDF, by the file's suffix."""
    check_plot_name(path)
    curve, limit = evaluation.table.iloc[:-1], evaluation.table.iloc[-1]
    with chart(10, 4) as whole:
        figure: Any = whole.figure
        figure.clear()
        for axes, (score, label) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
            axes.plot(curve[score].to_numpy(), color=BLUE, label="With the structure")
            plain = curve[f"{score}_no_prerequisites"].to_numpy()
            axes.plot(plain, "--", color=ORANGE, label="No prerequisites")
            axes.axhline(limit[score], color=BLUE, linestyle=":", label="Structure, all answers")
            if count := evaluation.enough_questions:
                axes.axvline(count, color=GREY, linewidth=1, label=f"Enough questions: {count}")
            axes.set(xlabel="Questions", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
        figure.axes[1].legend()
        with replacing(path) as draft:
            figure.savefig(draft, dpi=150)
