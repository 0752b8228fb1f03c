"""The prerequisite graph, which reads from left to right, and the Hasse diagram, from below."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import compress, pairwise

from engine.drawing.layout import Edge, Layout, layered
from engine.drawing.scene import LINE_HEIGHT, Box, Line, Point, Scene, Style
from kst.bits import from_matrix, members, to_matrix, union
from kst.errors import TooLargeError, counted
from kst.structures.clauses import components_in_order
from kst.structures.paths import covers
from kst.structures.structure import Structure

MAX_HASSE_STATES = 500

_PLAIN = Style("#f1f5fa", "#5d6b80")
_NOTE = Style("#fff", "#fff", ink="#525a68")
_MASTERED = Style("#d6e6f8", "#1f5fa8", mark="✓", meaning="mastered")
_INNER = Style("#1f5fa8", "#123c6d", 2, "#fff", "★", "high point (inner fringe)")
_OUTER = Style("#ffe3b8", "#b45309", 3, mark="►", meaning="ready (outer fringe)")
_LATER = Style("#fff", "#9aa3b1", ink="#525a68", meaning="not yet")
_CAN_DO = replace(_INNER, border_width=1, mark="✓", meaning="can do")
_READY = replace(_OUTER, meaning="ready to learn")
_CURRENT = Style("#1f5fa8", "#123c6d", 2, "#fff", "★", "the state")
_BELOW = Style("#d6e6f8", "#1f5fa8", mark="▼", meaning="a step back")
_ABOVE = Style("#ffe3b8", "#b45309", 3, mark="▲", meaning="a step on")

_CHARACTER = 7.0  # a generous average width
_LINE_LENGTH = 24
_MOST_LINES = 5
_PADDING = 30  # beside the text, with room for a mark
_GAP = 12  # between the boxes of a layer
_MARGIN = 16
_LEGEND_HEIGHT = 44


def graph_scene(
    structure: Structure, state: Iterable[str] | None, ready: Iterable[str] | None = None
) -> Scene:
    """With `ready`, the marks are those of a teacher's pages, and take the place of the fringes."""
    family, names = structure.family, [" = ".join(notion) for notion in structure.notions]
    styles, legend = [_PLAIN] * len(names), []
    description = f"The prerequisites of {len(structure.items):,} items"
    if state is not None and ready is not None:
        marks = dict.fromkeys(ready, _READY) | dict.fromkeys(state, _CAN_DO)
        styles = [marks.get(notion[0], _LATER) for notion in structure.notions]
        legend = [_CAN_DO, _READY, _LATER]
        description = f"How {counted(len(structure.items), 'topic')} build on each other"
    elif state is not None:
        known = structure.state_mask(state)
        inner, outer = family.inner_fringe(known), family.outer_fringe(known)
        styles, legend = [_LATER] * len(names), [_MASTERED, _INNER, _OUTER, _LATER]
        for notions, style in zip((known, inner, outer), legend, strict=False):
            for notion in members(notions):
                styles[notion] = style
        mastered, next_up = len(structure.named(known)), len(structure.named(outer))
        description += f": {mastered:,} mastered and {next_up:,} ready to learn"
    clauses, depths = family.span.clauses, family.span.depths
    arrows = [(p, q) for q, own in enumerate(clauses) for p in members(union(own))]
    # Alternatives may form cycles. For the layout, each edge leads to the later of its ends.
    order = {
        q: (i, depths[q], q) for i, own in enumerate(components_in_order(clauses)) for q in own
    }
    edges = [(p, q) if order[p] < order[q] else (q, p) for p, q in arrows]
    labels = _labels_by_skills(structure) or list(map(_wrapped, names))
    width, heights = max(map(_width, labels)), list(map(_height, labels))
    pitch = width + min(90, 40 + len(edges) / 4)
    layout = _cached_layout(tuple(height + _GAP for height in heights), tuple(edges), pitch)
    boxes = []
    for q, (name, style, height) in enumerate(zip(names, styles, heights, strict=True)):
        needs = " or ".join(" + ".join(names[p] for p in members(c)) for c in clauses[q])
        title = (
            name + f" ({style.meaning})" * bool(style.meaning) + f"\nNeeds: {needs}" * bool(needs)
        )
        layer = layout.layer[q]
        top = layout.across[q, layer] - height / 2
        boxes.append(Box(layer * pitch, top, width, height, labels[q], style, title))
    lines = []
    for (p, q), edge in zip(arrows, edges, strict=True):
        curve = _route(layout, edge, pitch, width)
        (x, y), back = (curve[-1], -7) if edge == (p, q) else (curve[0], 7)
        is_optional = not all(clause >> p & 1 for clause in clauses[q])
        lines.append(Line(curve, is_optional, ((x, y), (x + back, y - 4), (x + back, y + 4))))
    if any(line.is_dashed for line in lines):
        legend.append(replace(_NOTE, meaning="dashed: one of several routes"))
    length = (layout.layers - 1) * pitch + width
    return _framed(Scene(length, layout.breadth, boxes, lines, description), legend)


# A server draws the same course for every student.
_cached_layout = lru_cache(maxsize=8)(layered)


def hasse_scene(structure: Structure, state: Iterable[str] | None) -> Scene:
    family = structure.family
    try:
        states = from_matrix(family.matrix(MAX_HASSE_STATES))
    except TooLargeError:
        raise TooLargeError(
            f"A Hasse diagram has at most {MAX_HASSE_STATES} states, and this structure has more. "
            "Draw the prerequisite graph, or a few items with `only=`."
        ) from None
    index = {own: position for position, own in enumerate(states)}
    edges = [(index[own], index[larger]) for own in states for larger in covers(family, own)]
    styles, legend = [_PLAIN] * len(states), []
    if state is not None:
        current = index[structure.state_mask(state)]
        styles[current], legend = _CURRENT, [_CURRENT, _BELOW, _ABOVE]
        for lower, upper in edges:
            if current in (lower, upper):
                styles[lower + upper - current] = _ABOVE if lower == current else _BELOW
    sets = [structure.in_order(structure.named(own)) for own in states]
    names = ["{" + ", ".join(items) + "}" for items in sets]
    labels, ranks = list(map(_wrapped, names)), list(map(len, sets))
    if skills := _skills_of(structure, states):
        labels = [
            _skill_label(" + ".join(own), items) for own, items in zip(skills, sets, strict=True)
        ]
        ranks = [0] * len(states)  # in steps, since a skill brings any number of items
        for lower, upper in edges:
            ranks[upper] = max(ranks[upper], ranks[lower] + 1)
    widths, height = list(map(_width, labels)), max(map(_height, labels))
    levels = sorted(set(ranks))
    pitch = height + min(110, 36 + len(edges) / 6)
    layout = layered([w + _GAP for w in widths], edges, pitch, list(map(levels.index, ranks)))
    length = (layout.layers - 1) * pitch + height
    boxes = []
    for node, layer in layout.layer.items():
        left, top = layout.across[node, layer] - widths[node] / 2, length - layer * pitch - height
        boxes.append(Box(left, top, widths[node], height, labels[node], styles[node], names[node]))
    routes = [_route(layout, edge, pitch, height, bend=0) for edge in edges]
    lines = [Line([(across, length - along) for along, across in route]) for route in routes]
    description = f"The Hasse diagram of {len(states)} states"
    return _framed(Scene(layout.breadth, length, boxes, lines, description), legend)


def _labels_by_skills(structure: Structure) -> list[list[str]]:
    """What each notion needs, for a structure that is made from skills."""
    if not (skill_map := structure.skill_map):
        return []
    labels = []
    for items in structure.notions:
        ways = skill_map.ways[structure.domain.position(items[0])]
        needs = " or ".join(" + ".join(skill_map.skills[s] for s in members(way)) for way in ways)
        labels.append(_skill_label(needs, items))
    return labels


def _skill_label(skills: str, items: Sequence[str]) -> list[str]:
    which = items[0] if len(items) == 1 else counted(len(items), "item")
    return _wrapped(skills or "no skill") + _wrapped(f"({which})")


def _skills_of(structure: Structure, states: list[int]) -> list[list[str]] | None:
    """The fewest skills that give each state, for a structure that is made from skills."""
    with suppress(TooLargeError):
        if skill_map := structure.skill_map:
            by_item = to_matrix(states, structure.family.size)[:, structure.notion_of]
            return [
                [*compress(skill_map.skills, own)] for own in skill_map.smallest_profiles(by_item)
            ]
    return None


def _route(
    layout: Layout, edge: Edge, pitch: float, depth: float, bend: float = 0.5
) -> list[Point]:
    """(along, across) points: straight through each layer, `depth` deep, and curved between."""
    first, last = layout.layer[edge[0]], layout.layer[edge[1]]
    stops = [(layer * pitch, layout.across[edge[0], layer]) for layer in range(first, last)]
    corners = [point for x, y in stops for point in ((x, y), (x + depth, y))][1:]
    corners.append((last * pitch, layout.across[edge[1], last]))
    curve = corners[:1]
    for (x0, y0), (x1, y1) in pairwise(corners):
        curve += [(x0 + bend * (x1 - x0), y0), (x1 - bend * (x1 - x0), y1), (x1, y1)]
    return curve


def _framed(scene: Scene, legend: Sequence[Style]) -> Scene:
    """With a margin all round, and the legend on top."""
    down = _MARGIN + _LEGEND_HEIGHT * bool(legend)

    def moved(points: Sequence[Point]) -> list[Point]:
        return [(x + _MARGIN, y + down) for x, y in points]

    boxes, left = [], float(_MARGIN)
    for style in legend:
        boxes.append(Box(left, _MARGIN, _width([style.meaning]), 24, [style.meaning], style))
        left += boxes[-1].width + _GAP
    boxes += [replace(box, x=box.x + _MARGIN, y=box.y + down) for box in scene.boxes]
    lines = [Line(moved(own.curve), own.is_dashed, tuple(moved(own.head))) for own in scene.lines]
    width, height = max(left, scene.width + 2 * _MARGIN), scene.height + down + _MARGIN
    return Scene(width, height, boxes, lines, scene.description)


def _wrapped(name: str) -> list[str]:
    """Long names are cut short here; a box's title has the whole. Lines also break after a _."""
    spaced = name.replace("_", "_\0 ") if len(name) > _LINE_LENGTH else name
    lines = textwrap.wrap(spaced, _LINE_LENGTH + 1, max_lines=_MOST_LINES, placeholder=" …")
    return [line.replace("\0 ", "").replace("\0", "") for line in lines] or [""]


def _width(lines: Sequence[str]) -> float:
    def columns(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "WM@%":
            return 1.75
        return 1.3 if character.isupper() or character in "mw=+" else 1

    return _PADDING + _CHARACTER * max(sum(map(columns, line)) for line in lines)


def _height(lines: Sequence[str]) -> float:
    return LINE_HEIGHT * len(lines) + 10
