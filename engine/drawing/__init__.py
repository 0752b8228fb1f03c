"""Pictures of structures: the prerequisite graph and the Hasse diagram, as SVG or PNG."""

from engine.drawing.picture import Drawing, draw, graph_svg

__all__ = ["Drawing", "draw", "graph_svg"]
