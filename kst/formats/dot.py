"""Prerequisites as a directed graph in Graphviz's DOT language."""

import logging
import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from lark import Lark, Tree, UnexpectedInput

from kst.errors import KstError, TooLargeError, counted, quoted, warn
from kst.files import PathLike, clean, read_text
from kst.formats.edge_columns import EdgeOptions
from kst.formats.edge_labels import prerequisite_edges
from kst.structures.structure import Structure

MAX_BYTES = 4 << 20
MAX_EDGES = 200_000
_MAX_DEPTH = 32

_GRAMMAR = r"""
start: STRICT? (DIGRAPH | GRAPH) [id] block
block: "{" ((default | setting | chain) ";"?)* "}"
default: (GRAPH | NODE | EDGE) attributes
setting: id "=" id
chain: (nodes | subgraph) (ARROW (nodes | subgraph))* [attributes]
nodes: node ("," node)*
node: id (":" id)*
subgraph: ["subgraph"i [id]] block
attributes: ("[" (setting ("," | ";")?)* "]")+
id: WORD | HTML | QUOTED ("+" QUOTED)*
STRICT: "strict"i
DIGRAPH: "digraph"i
GRAPH: "graph"i
NODE: "node"i
EDGE: "edge"i
ARROW: "->" | "--"
WORD: /(?:-(?=[\d.]))?[\w.\x80-\U0010ffff]+/
QUOTED: /"(?:[^"\\]|\\.)*+"/s
HTML: /<(?:[^<>]|<[^<>]*+>)*+>/
%ignore /\s+|(\/\/|#)[^\r\n]*|\/\*.*?\*\//s
"""
_MEANINGFUL = re.compile(r"(edge_?|rel(ation)?_?)?type|relation(ship)?|kind|class|is_?prereq.*")

Attributes = dict[str, str]


def read_dot(path: PathLike, options: EdgeOptions, encoding: str | None = None) -> Structure:
    """What the drawing shows: an arrow leads from a prerequisite, and a node goes by its label."""
    drawing = _parse(path, encoding)
    edges = [edge for edge in drawing.edges if not _is_invisible(edge[2])]
    if any(own.get("dir") in ("none", "both") for *_, own in edges):
        raise KstError("An edge is undirected (dir=none or both), so it names no prerequisite.")
    joined = {node for edge in edges for node in edge[:2]}
    shown = {n: own for n, own in drawing.nodes.items() if n in joined or not _is_invisible(own)}
    names, is_reversed = _names(shown), _is_reversed(options)
    styles = any("style" in own for *_, own in edges) or options.label == "style"
    kept, words = prerequisite_edges([_meaning(own, styles, options) for *_, own in edges], options)
    pairs = [
        (names[b], names[a]) if (own.get("dir") == "back") != is_reversed else (names[a], names[b])
        for (a, b, own), is_kept in zip(edges, kept, strict=True)
        if is_kept
    ]
    hidden = len(drawing.edges) - len(edges)
    logging.getLogger("kst").info(
        f"{path}: a DOT graph of {counted(len(names), 'item')} and {counted(len(pairs), 'arrow')}, "
        f"each {'to' if is_reversed else 'from'} a prerequisite{words}"
        + (f"; {counted(hidden, 'invisible edge')} left out." if hidden else ".")
    )
    return Structure.from_prerequisites(pairs, list(names.values()))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _parse(path: PathLike, encoding: str | None) -> "_GraphContents":
    if Path(path).stat().st_size > MAX_BYTES:
        raise TooLargeError(f"A DOT file is limited to {MAX_BYTES >> 20} MiB.")
    if not (text := read_text(path, encoding)).strip():
        raise KstError("The file is empty.")
    try:
        *heading, _, block = _parser().parse(text).children
    except UnexpectedInput as error:
        raise KstError(
            f"This is not one graph in valid DOT: see line {error.line}, column {error.column}. "
            "A name with a space or a hyphen needs double quotes."
        ) from None
    drawing = _GraphContents(is_directed=str(heading[-1]).lower() == "digraph")
    drawing.add(block, {"node": {}, "edge": {}, "graph": {}})
    return drawing


class _GraphContents:
    """The nodes and edges of a parsed graph, with the attributes that each inherits."""

    def __init__(self, is_directed: bool) -> None:
        if not is_directed:
            raise KstError("The graph is undirected, so it does not say what is a prerequisite.")
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[tuple[str, str, Attributes]] = []
        self._subgraphs: dict[str, dict[str, None]] = {}

    def add(self, block: Any, outer: dict[str, Attributes], depth: int = 0) -> dict[str, None]:
        """Add a block's statements, and return the nodes that they name."""
        if depth > _MAX_DEPTH:
            raise TooLargeError(f"Subgraphs are nested deeper than the limit of {_MAX_DEPTH}.")
        defaults = dict(outer)
        members: dict[str, None] = {}
        for statement in block.children:
            *parts, last = statement.children
            if statement.data == "default":
                defaults[parts[0].lower()] = defaults[parts[0].lower()] | _attributes(last)
            elif statement.data == "chain":
                if "--" in parts[1::2]:
                    raise KstError("An edge is undirected (--), so it names no prerequisite.")
                ends = [self._nodes_at_end(part, defaults, depth) for part in parts[::2]]
                members |= {node: None for end in ends for node in end}
                if len(parts) == 1 and parts[0].data == "nodes":
                    self.nodes |= {node: self.nodes[node] | _attributes(last) for node in ends[0]}
                self._join(ends, defaults["edge"] | _attributes(last))
        return members

    def _nodes_at_end(self, part: Any, defaults: dict[str, Attributes], depth: int) -> list[str]:
        if part.data == "nodes":
            nodes = [_text(node.children[0]) for node in part.children]  # the rest is a port
            self.nodes |= {node: defaults["node"] for node in nodes if node not in self.nodes}
            return nodes
        name, block = part.children
        members = self._subgraphs.setdefault(_text(name), {}) if name else {}
        members |= self.add(block, defaults, depth + 1)
        return list(members)

    def _join(self, ends: Iterable[list[str]], attributes: Attributes) -> None:
        for tails, heads in pairwise(ends):
            if len(self.edges) + len(tails) * len(heads) > MAX_EDGES:
                raise TooLargeError(f"A DOT file is limited to {MAX_EDGES:,} edges.")
            self.edges += [(tail, head, attributes) for tail, head in product(tails, heads)]


def _text(identifier: Tree[Any]) -> str:
    if not str(identifier.children[0]).startswith('"'):
        return str(identifier.children[0])
    text = "".join(str(part)[1:-1] for part in identifier.children)
    return re.sub(r'\\\r?\n|\\(?=")', "", text)


def _attributes(tree: Any) -> Attributes:
    return {_text(s.children[0]): _text(s.children[1]) for s in tree.children} if tree else {}


def _is_invisible(attributes: Attributes) -> bool:
    return "invis" in attributes.get("style", "")


def _names(nodes: dict[str, Attributes]) -> dict[str, str]:
    """Labels, if they tell the nodes apart. One that is a table or a record is no name."""

    def one_line(text: str) -> str:
        return clean(" ".join(re.sub(r"\\[nlr]", " ", text).split()))

    labels = {}
    for node, own in nodes.items():
        label = own.get("label", node).replace("\\N", node)
        is_layout = label.startswith("<") or ("record" in own.get("shape", "") and "|" in label)
        labels[node] = one_line(node if is_layout else label)
    if junctions := [node for node, label in labels.items() if label.lower() in ("or", "and")]:
        raise KstError(
            f"{quoted(junctions)}: a node for 'or' or 'and' would count as an item. Write "
            "alternatives in an edge list or a course file."
        )
    if blank := [node for node, label in labels.items() if not label]:
        warn(f"These nodes have an empty label, but count as items: {quoted(blank)}.")
    names = {node: label or one_line(node) for node, label in labels.items()}
    if len(set(names.values())) < len(names):
        warn("Some nodes have the same label, so all go by their ids.")
        return {node: one_line(node) for node in nodes}
    return names


def _is_reversed(options: EdgeOptions) -> bool:
    readings = {("from", "to"): False, ("to", "from"): True}
    for (start, end), is_reversed in readings.items():
        if options.prerequisite in (None, start) and options.dependent in (None, end):
            return is_reversed
    raise KstError('In a graph, `prerequisite=` is "from" or "to", and `dependent=` the other.')


def _meaning(attributes: Attributes, has_styles: bool, options: EdgeOptions) -> Attributes:
    """Without what is only for the eye. A broken line often stands for another relation."""
    line = re.search("dashed|dotted", attributes.get("style", ""))
    own = {k: v for k, v in attributes.items() if _MEANINGFUL.fullmatch(k) or k == options.label}
    if "label" in attributes and options.label != "label":  # free text, unlike a table's labels
        own["caption"] = attributes["label"]
    return own | {"style": line[0] if line else "solid"} if has_styles else own
