"""Reading a structure from whichever kind of file holds it."""

from pathlib import Path

from kst.errors import KstError
from kst.formats.course import Course, read_course
from kst.formats.edge_list import find_edge_list, from_edge_list
from kst.formats.files import PathLike, is_database, naming
from kst.formats.model_file import read_model_as_course
from kst.formats.set_table import KINDS, Kind, from_set_table
from kst.formats.table import Sheet
from kst.structures.structure import Structure


def read_structure(path: PathLike, kind: Kind | None = None) -> Structure:
    """Read a course file (.toml), a table of prerequisites, or a table of 0 and 1.

    `kind` says whether a table of 0 and 1 holds "states", a "base" or a "relation". It is needed
    only where neither the content nor the file's name shows it.
    """
    return read_as_course(path, kind).structure


def read_as_course(path: PathLike, kind: Kind | None = None) -> Course:
    """Like `read_structure`, but keeping the title and the rates that the file may have."""
    if kind is not None and kind not in KINDS:
        raise KstError(f"The kind is one of {', '.join(KINDS)}, not {kind!r}.")
    if is_database(path):
        raise KstError(
            f"{path} is a database, such as a log of assessments, and not a structure. Give a "
            "course, table or model file here; `kst analyze` reads a log."
        )
    if Path(path).suffix.lower() == ".json":
        return read_model_as_course(path)
    if Path(path).suffix.lower() == ".toml":
        return read_course(path)
    stem = Path(path).stem
    with naming(path):
        sheet = Sheet(path)
        if edges := find_edge_list(sheet):
            return Course(stem, from_edge_list(edges))
        return Course(stem, from_set_table(sheet.with_any_header(), kind, stem))
