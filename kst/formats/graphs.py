"""Prerequisites as a networkx graph or a GraphML file. Edges run from prerequisite to item."""

import io
import json
import logging
import re
from collections import defaultdict
from itertools import chain, compress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, parse

import networkx as nx

from kst.errors import KstError, counted
from kst.files import PathLike, check_size, clean, naming, replacing
from kst.formats.course import Course, course_from_dict
from kst.formats.edge_columns import EdgeOptions
from kst.formats.edge_labels import prerequisite_edges
from kst.formats.edge_list import joined_clauses, require_prerequisites
from kst.structures.names import Domain
from kst.structures.structure import Structure

_PLAIN_KEYS = "grade", "area", "hint", "lesson", "careless", "guess"
# A course file's keys, and the attributes that hold them. `id` is a word of GraphML's own.
_AS_JSON = {"question": "questions", "formerly": "formerly"}
_AS_JSON |= {"standards": "standards", "images": "images"}
_HEADING = {"id": "course_id", "title": "title", "description": "description"}
_DAMAGE = ValueError, LookupError, TypeError, AttributeError, RecursionError


def to_networkx(structure: Structure) -> "nx.DiGraph[str]":
    """A structure's prerequisites as a graph, with edges from prerequisite to item.

    Parameters
    ----------
    structure : Structure
        One that prerequisites can express, as they can any learning space.

    Returns
    -------
    networkx.DiGraph
        An edge that only some alternatives have lists their numbers: `alternatives="1 3"`.

    Examples
    --------
    >>> list(to_networkx(Structure.from_prerequisites([("a", "b")])).edges)
    [('a', 'b')]
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(structure.items)
    for item, clauses in require_prerequisites(structure, "A graph").items():
        for needed in dict.fromkeys(p for clause in clauses for p in clause):
            numbers = [str(n) for n, clause in enumerate(clauses, 1) if needed in clause]
            some = {"alternatives": " ".join(numbers)} if len(numbers) < len(clauses) else {}
            graph.add_edge(needed, item, **some)
    return graph


def from_networkx(graph: "nx.DiGraph[Any]") -> Structure:
    """The inverse of `to_networkx`.

    Parameters
    ----------
    graph : networkx.DiGraph
        Nodes that are not strings go by their `str`.

    Returns
    -------
    Structure

    Examples
    --------
    >>> from_networkx(nx.DiGraph([(1, 2)])).surmise_relation()
    [('1', '2')]
    """
    names = {node: str(node) for node in graph}
    return Structure.from_clauses(_clauses(graph, names))


def _clauses(graph: "nx.DiGraph[Any]", names: dict[Any, str]) -> dict[str, list[list[str]]]:
    if not graph.is_directed():
        raise KstError("The graph is undirected, so it does not say what is a prerequisite.")
    Domain(list(names.values()))  # refuses a name that two nodes share
    clauses = {}
    for node, name in names.items():
        by_label = defaultdict(list)
        for needed, _, labels in graph.in_edges(node, data="alternatives", default=""):
            for label in str(labels).split() or [""]:
                by_label[label].append(names[needed])
        clauses[name] = joined_clauses(by_label)
    return clauses


def read_graphml(path: PathLike, options: EdgeOptions) -> Course:
    """A node is called by its `name` (igraph), else its `label` (yEd, Gephi), else its id."""
    with naming(path):
        check_size(path)
        source = io.BytesIO(Path(path).read_bytes())
        try:
            graphs = len((root := parse(source).getroot()).findall(".//{*}graph"))
            source.seek(0)
            graph: Any = nx.read_graphml(source) if graphs < 2 else nx.DiGraph()
            _fill_in_defaults(graph, root)
            lists = {
                node: {key: json.loads(data[own]) for key, own in _AS_JSON.items() if data.get(own)}
                for node, data in graph.nodes(data=True)
            }
        except (ParseError, nx.NetworkXError, *_DAMAGE) as error:
            raise KstError(f"This is not valid GraphML: {error}.") from None
        if graphs > 1:  # networkx would silently drop all but one
            raise KstError(
                "The file holds several graphs, or groups of nodes. Save one flat graph."
            )
        _drop_other_relations(graph, options, path)
        nodes = dict(graph.nodes(data=True))
        names = {n: clean(str(d.get("name") or d.get("label") or n)) for n, d in nodes.items()}
        clauses = _clauses(graph, names)
        topics = [
            {"name": names[node], "needs_one_of": clauses[names[node]]}
            | {key: data[key] for key in _PLAIN_KEYS if key in data}
            | lists[node]
            for node, data in nodes.items()
        ]
        heading = {key: graph.graph[own] for key, own in _HEADING.items() if own in graph.graph}
        return course_from_dict(heading | {"topic": topics}, Path(path).stem)


def _fill_in_defaults(graph: Any, root: Element) -> None:
    """networkx only sets a key's `<default>` aside, and drops one that is for all elements."""
    reader: Any = nx.GraphMLReader()
    keys, defaults = reader.find_graphml_keys(root)
    holders = {
        "graph": [graph.graph],
        "node": [data for _, data in graph.nodes(data=True)],
        "edge": [data for *_, data in graph.edges(data=True)],
    }
    for key, value in defaults.items():
        scope = keys[key]["for"] or "all"
        for data in chain(*holders.values()) if scope == "all" else holders.get(scope, []):
            data.setdefault(keys[key]["name"], value)


def _drop_other_relations(graph: Any, options: EdgeOptions, path: PathLike) -> None:
    edges = list(graph.edges(data=True))
    own = {"alternatives", "id", *_PLAIN_KEYS}
    kept, words = prerequisite_edges(
        [{key: data[key] for key in data if key not in own} for *_, data in edges], options
    )
    graph.clear_edges()
    graph.add_edges_from(compress(edges, kept))
    if words:
        logging.getLogger("kst").info(f"{path}: a graph of {counted(sum(kept), 'edge')}{words}.")


def write_graphml(course: Course, path: PathLike) -> None:
    graph = to_networkx(course.structure)
    graph.graph |= {_HEADING[key]: text for key, text in course.heading().items()}
    for item, node in graph.nodes(data=True):
        node |= course.about(item) | course.rates(item)
        for key in (key for key in _AS_JSON if key in node):
            node[_AS_JSON[key]] = json.dumps(node.pop(key), default=str)
    xml = io.BytesIO()
    nx.write_graphml_xml(graph, xml)
    if re.search(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", xml.getvalue()):
        raise KstError("GraphML cannot hold the control character in a name or a title.")
    with replacing(path) as draft:
        draft.write_bytes(xml.getvalue())
