"""Figures for questions. Each is inline SVG, with words that make the question answerable alone."""

from collections.abc import Callable

from items.figures import angles, charts, counting, graphs, images, models, scales, shapes, solids

FIGURES: dict[str, Callable[..., object]] = {
    figure.__name__: figure
    for module in (angles, charts, counting, graphs, images, models, scales, shapes, solids)
    for figure in module.FIGURES
}
