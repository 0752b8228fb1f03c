"""A structure's picture: shown in a notebook, or saved as SVG or PNG."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engine.drawing.diagrams import graph_scene, hasse_scene
from engine.drawing.scene import FONT_SIZE, Scene, as_svg
from kst.errors import KstError, quoted, warn
from kst.files import PathLike, replacing, write_text
from kst.formats.course import Course
from kst.results import Part, Result
from kst.structures.names import name_list
from kst.structures.structure import Structure, require_structure

_MOST_PIXELS = 40e6
_LONGEST_SIDE = 30_000
_LEGIBLE = 8  # pixels, the height of the font


@dataclass(frozen=True)
class Drawing(Result):
    """The result of `draw`. A notebook shows the picture.

    Attributes
    ----------
    diagram : "graph" or "hasse"
    items : int
        How many items it is of.

    Examples
    --------
    >>> draw(Structure.from_prerequisites([("a", "b")])).svg[:4]
    '<svg'
    """

    diagram: str
    items: int
    _scene: Scene = field(repr=False)

    @property
    def svg(self) -> str:
        """An <svg> element with no script, style sheet or id, which can stand inside any page."""
        return as_svg(self._scene)

    def save(self, path: PathLike) -> None:
        """Write the picture to a file.

        Parameters
        ----------
        path : str or path
            Its name ends in .svg or .png.
        """
        if _is_png(path):
            with replacing(path) as draft:
                draft.write_bytes(self._png())
        else:
            write_text(path, self.svg)

    def _png(self) -> bytes:
        """At twice the size for sharpness, or less where the picture is very large."""
        from matplotlib import ft2font, get_data_path
        from resvg_py import svg_to_bytes

        width, height = self._scene.width, self._scene.height
        zoom = min(
            2, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height)
        )
        if FONT_SIZE * zoom < _LEGIBLE:
            warn("The picture is too large for legible names in a PNG. An SVG file keeps them.")
        # Matplotlib's own font, since a server may have none.
        font = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
        text = "".join(line for box in self._scene.boxes for *_, line in box.texts())
        if set(map(ord, text)) - ft2font.FT2Font(font).get_charmap().keys():
            warn("The PNG's font lacks some characters of the names. An SVG file shows them.")
        style = f"text {{ font-family: 'DejaVu Sans'; font-size: {FONT_SIZE - 1}px }}"
        return svg_to_bytes(
            self.svg, zoom=zoom, style_sheet=style, font_files=[font], skip_system_fonts=True
        )

    def parts(self) -> Iterator[Part]:
        yield f"{self._scene.description}."

    def _repr_html_(self) -> str:
        return f'<div style="overflow: auto">{self.svg}</div>'

    def _repr_svg_(self) -> str:
        return self.svg


def draw(
    structure: Structure | Course,
    path: PathLike | None = None,
    state: Iterable[str] | None = None,
    *,
    hasse: bool = False,
    only: Iterable[str] = (),
) -> Drawing:
    """Draw the prerequisite graph, or the Hasse diagram of the states.

    The graph reads from left to right, without redundant edges. A dashed edge belongs to only
    some of an item's alternatives.

    Parameters
    ----------
    structure : Structure or Course
    path : str or path, optional
        An .svg or .png file to write.
    state : collection of str, optional
        A student's state, which is marked together with its fringes.
    hasse : bool, default False
        Draw the states, of which there may be 500.
    only : collection of str
        Draw the projection on these items or, of a course, on these areas and grades.

    Returns
    -------
    Drawing

    Examples
    --------
    >>> chain = Structure.from_prerequisites([("add", "multiply")])
    >>> print(draw(chain, state={"add"}))
    The prerequisites of 2 items: 1 mastered and 1 ready to learn.

    References
    ----------
    The layered layout is after Sugiyama, Tagawa and Toda (1981).
    """
    course = structure if isinstance(structure, Course) else Course("", structure)
    require_structure(drawn := course.structure)
    if path is not None:
        _is_png(path)  # a wrong name is refused before the layout
    if only := name_list(only):
        drawn = drawn.project(_chosen(course, only))
        if state is not None:
            state = course.structure.named(course.structure.state_mask(state)) & set(drawn.items)
            warn("The fringes are those within the items drawn.")
    if not hasse and not drawn.family.is_span:
        warn("This is no space, so the graph shows its closure. `hasse=True` shows the states.")
    scene = (hasse_scene if hasse else graph_scene)(drawn, state)
    drawing = Drawing("hasse" if hasse else "graph", len(drawn.items), scene)
    if path is not None:
        drawing.save(path)
    return drawing


def graph_svg(structure: Structure, state: Iterable[str] | None = None) -> str:
    """The prerequisite graph as an <svg> element, with a student's state and fringes marked."""
    return as_svg(graph_scene(structure, state))


def _is_png(path: PathLike) -> bool:
    if (suffix := Path(path).suffix.lower()) not in (".svg", ".png"):
        raise KstError(f"{path}: the name of a picture must end in .svg or .png.")
    return suffix == ".png"


def _chosen(course: Course, only: list[str]) -> list[str]:
    tags = {
        item: {item} | {str(course.about(item).get(key, item)) for key in ("area", "grade")}
        for item in course.structure.items
    }
    if unknown := [name for name in only if not any(name in own for own in tags.values())]:
        raise KstError(f"No item, area or grade is called {quoted(unknown)}.")
    return [item for item, own in tags.items() if own & set(only)]
