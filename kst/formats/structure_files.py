"""Reading and writing a structure in whichever kind of file holds it."""

from pathlib import Path
from typing import Any, Literal, get_args

from kst.errors import KstError, warn
from kst.files import PathLike, is_database, naming, read_text
from kst.formats.course import Course, read_course, write_course
from kst.formats.edge_columns import EdgeOptions, find_edge_list
from kst.formats.edge_list import from_edge_list, write_edge_list
from kst.formats.graphs import read_graphml, write_graphml
from kst.formats.model_file import read_model_as_course, write_model
from kst.formats.set_table import (
    KINDS,
    Kind,
    contents_in_name,
    from_cells,
    from_set_table,
    is_evident,
    marked_base,
    to_cells,
    without_remarks,
    write_surmise_function,
)
from kst.structures.listing import Listing
from kst.structures.structure import Structure
from kst.tables import kstio
from kst.tables.sheet import Sheet
from kst.tables.writing import TABLE_SUFFIXES, write_table

Format = Literal[
    "course", "model", "graphml", "edges", "states", "base", "relation", "surmise-function"
]

# What a file with each suffix can hold.
_FORMATS: dict[str, tuple[Format, ...]] = {
    ".toml": ("course",),
    ".json": ("model",),
    ".graphml": ("graphml",),
    **dict.fromkeys(TABLE_SUFFIXES, ("edges", *KINDS, "surmise-function")),
    ".srbt": KINDS,
    ".kst": ("states", "base"),
    ".txt": KINDS,
}


def read_structure(
    path: PathLike,
    kind: Kind | None = None,
    *,
    prerequisite: str | int | None = None,
    dependent: str | int | None = None,
    label: str | int | None = None,
    label_values: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Structure:
    """Read a course, model, GraphML or DOT file, an edge list, or a table of 0 and 1.

    Where a file can be read in two ways, the error names the argument that decides. How an edge
    list was read is logged to the logger "kst".

    Parameters
    ----------
    path : str or path
    kind : "states", "base" or "relation", optional
        What a table of 0 and 1 holds, where neither its content nor its name shows it.
    prerequisite, dependent : str or int, optional
        An edge list's columns of prerequisites and of the items that need them: headers, or
        numbers from 1 if it has no header. For DOT, the ends of an arrow: "from" or "to".
    label : str or int, optional
        The column, or attribute of edges, that says which pairs are prerequisites. With "none",
        all are.
    label_values : str, optional
        The label's values that mark a prerequisite, separated by commas.
    separator : str, optional
        What stands between the prerequisites in a cell. With "none", a cell is one name.
    encoding : str, optional
        That of a text table or DOT file, such as "cp1250".
    sheet : str, optional
        The one to read, in a workbook with several tables.

    Returns
    -------
    Structure

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = (path := Path(folder, "pairs.csv")).write_text("multiply,add\\npower,multiply")
    ...     read_structure(path, prerequisite=2, dependent=1).items
    ('add', 'multiply', 'power')
    """
    return read_as_course(
        path,
        kind,
        encoding,
        sheet,
        prerequisite=prerequisite,
        dependent=dependent,
        label=label,
        label_values=label_values,
        separator=separator,
    ).structure


def read_as_course(
    path: PathLike,
    kind: Kind | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **edge_options: Any,
) -> Course:
    """Like `read_structure`, but keeping the title and the rates that the file may have."""
    if kind is not None and kind not in KINDS:
        raise KstError(f"The kind is one of {', '.join(KINDS)}, not {kind!r}.")
    if is_database(path):
        raise KstError(
            f"{path} is a database, such as a log of assessments, and not a structure. Give a "
            "course, table or model file here; `kst analyze` reads a log."
        )
    stem, suffix, options = Path(path).stem, Path(path).suffix.lower(), EdgeOptions(**edge_options)
    if suffix in (".toml", ".json"):
        return read_course(path) if suffix == ".toml" else read_model_as_course(path)
    if suffix == ".graphml":
        return read_graphml(path, options)
    with naming(path):
        if suffix in (".dot", ".gv"):
            from kst.formats.dot import read_dot  # its parser is slow to import

            return Course(stem, read_dot(path, options, encoding))
        if kstio.is_kstio(path):
            digits = kstio.parse_digits(read_text(path, encoding))
            return Course(stem, _from_digits(digits, kind, stem))
        rows = Sheet(path, encoding, name=sheet)
        if edges := find_edge_list(rows, options):
            return Course(stem, from_edge_list(edges, options, path))
        return Course(stem, from_set_table(without_remarks(rows.with_any_header()), kind, stem))


def _from_digits(digits: kstio.Digits, kind: Kind | None, stem: str) -> Structure:
    if digits.content != "data":
        kind = kind or digits.content
    elif not kind:
        raise KstError('This file holds responses. To take them as states, say `kind="states"`.')
    return from_cells(digits.domain, digits.cells, kind, stem)


def write_structure(
    source: Structure | Course, path: PathLike, format: Format | None = None
) -> Format:
    """Write a file that reads back as the same structure.

    States are never added or dropped. A warning names whatever else is lost.

    Parameters
    ----------
    source : Structure or Course
    path : str or path
        Its suffix decides the type of file.
    format : "edges", "states", "base", "relation" or "surmise-function", optional
        What a table holds. By default a word in the file's name decides. Failing that, a list of
        states stays one, and anything else becomes edges or a base.

    Returns
    -------
    str
        The format used.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> with TemporaryDirectory() as folder:
    ...     write_structure(chain, Path(folder, "course.csv"))
    'edges'
    """
    if not isinstance(source, Structure | Course):
        raise KstError(f"Expected a Structure or a Course, not a {type(source).__name__}.")
    course = source if isinstance(source, Course) else Course(Path(path).stem, source)
    format = choose_format(path, format) or _fitting_format(course.structure, path)
    if format == "model":
        write_model(course.model(), path, course)
        return format
    if format in ("course", "graphml"):
        (write_course if format == "course" else write_graphml)(course.unfitted(), path)
        return format
    if format == "edges":
        write_edge_list(course.structure, path)
    elif format == "surmise-function":
        write_surmise_function(course.structure, path)
    else:
        _write_sets(course.structure, path, format)
    if lost := course.extras():
        warn(f"{path} holds only the structure, not {', '.join(lost)}. A .toml file holds more.")
    return format


def choose_format(path: PathLike, format: Format | None = None) -> Format | None:
    """The format that a path asks for, if any. A path that cannot be written is refused."""
    suffix = Path(path).suffix.lower()
    if format is not None and format not in get_args(Format):
        raise KstError(f"The format is one of {', '.join(get_args(Format))}, not {format!r}.")
    if suffix not in _FORMATS:
        raise KstError(f"{path}: the name must end in one of {', '.join(_FORMATS)}.")
    possible = _FORMATS[suffix]
    if format is not None and format not in possible:
        fitting = " or ".join(end for end, formats in _FORMATS.items() if format in formats)
        raise KstError(f"{path}: the format {format!r} needs a name that ends in {fitting}.")
    if len(possible) == 1:
        return possible[0]
    return format or next((f for f in possible if f in contents_in_name(Path(path).stem)), None)


def _fitting_format(structure: Structure, path: PathLike) -> Format:
    if isinstance(structure.family, Listing):
        return "states"
    is_table = Path(path).suffix.lower() in TABLE_SUFFIXES
    return "edges" if structure.has_prerequisites and is_table else "base"


def _write_sets(structure: Structure, path: PathLike, kind: Kind) -> None:
    suffix, stem = Path(path).suffix.lower(), Path(path).stem
    cells = to_cells(structure, kind)
    # kstIO's 2s show that a table is a base. Elsewhere they are used only where nothing else does.
    if kind == "base" and (suffix not in TABLE_SUFFIXES or not is_evident(cells, stem, kind)):
        cells = marked_base(structure)
    if suffix in TABLE_SUFFIXES:
        write_table(path, structure.items, (row.tolist() for row in cells))
    else:
        is_space = kind == "states" and structure.is_knowledge_space
        types = {"states": "space" if is_space else "structure", "base": "basis"}
        kstio.write_digits(path, structure.items, cells, types.get(kind, kind))
    if suffix != ".srbt" and not is_evident(cells, stem, kind):
        warn(f'{path} does not show what it holds: read it with `kind="{kind}"`.')
