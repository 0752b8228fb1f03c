"""Charts in the reports' style. Matplotlib takes a second to load, so import this late."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, GREY = "#1f5fa8", "#c8571b", "#1b7f5c", "#6b7280"

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler("color", [BLUE, ORANGE, GREEN, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "font.size": 11,
    "legend.frameon": False,
    "svg.hashsalt": "kst",
    "text.parse_math": False,  # a name may hold dollar signs
}
_DRAWING = threading.RLock()  # the style is global, and a server makes reports in threads


@contextmanager
def chart(width: float = 5.2, height: float = 3.5) -> Iterator[Axes]:
    """Axes in the reports' style. Call `image` on them before leaving the block."""
    with _DRAWING, rc_context(_STYLE):
        yield Figure((width, height), layout="constrained").add_subplot()


def image(axes: Axes) -> str:
    """The chart as the `src` of an <img>."""
    drawn = io.BytesIO()
    figure: Any = axes.figure
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()
