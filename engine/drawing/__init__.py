"""Pictures of structures: the prerequisite graph and the Hasse diagram, as SVG or PNG."""

from engine.drawing.diagrams import draw, graph_svg, hasse_svg

__all__ = ["draw", "graph_svg", "hasse_svg"]
