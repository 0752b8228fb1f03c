"""Figures for questions. Each is inline SVG, with words that make the question answerable alone."""

from collections.abc import Callable

from items.content import Content
from items.figures import angles, charts, counting, scales, shapes, solids

FIGURES: dict[str, Callable[..., Content]] = {
    figure.__name__: figure
    for module in (angles, charts, counting, scales, shapes, solids)
    for figure in module.FIGURES
}
