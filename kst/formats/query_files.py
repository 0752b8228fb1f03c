"""QUERY's files: the list of items, and the answers so far."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kst.building.query import Reply
from kst.errors import KstError
from kst.files import PathLike, clean, naming, read_text, write_text
from kst.formats.course import Course
from kst.formats.edge_columns import find_edge_list
from kst.formats.structure_files import read_as_course
from kst.structures.structure import Structure
from kst.tables.sheet import Sheet

KIND = "kst-engine query answers"
FORMAT = 1

_ITEM = ["item", "items", "topic", "topics", "name"]


def read_items(path: PathLike, **reading: Any) -> Course:
    """A text file with a name a line, a table with a column of names, or any structure file."""
    suffix, names = Path(path).suffix.lower(), None
    encoding = reading.get("encoding")
    if reading.get("prerequisite") or reading.get("dependent"):
        return read_as_course(path, **reading)
    with naming(path):
        if suffix in (".txt", ""):
            names = [name for name in map(clean, read_text(path, encoding).splitlines()) if name]
        elif suffix in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
            names = _name_column(Sheet(path, encoding, name=reading.get("sheet")))
        if names is not None:
            return Course(Path(path).stem, Structure.from_prerequisites([], names))
    return read_as_course(path, **reading)


def _name_column(sheet: Sheet) -> list[str] | None:
    if find_edge_list(sheet):
        return None
    if table := sheet.with_columns(_ITEM):
        return [name for name in table.column(table.require(_ITEM)) if name]
    table = sheet.with_any_header()
    return table.header + table.column(0) if len(table.header) == 1 else None


def read_replies(path: PathLike) -> list[Reply]:
    with naming(path):
        try:
            data = json.loads(read_text(path))
            if data["kind"] == KIND and data["format"] > FORMAT:
                raise KstError(f"It has format {data['format']}. Upgrade kst-engine to read it.")
            replies = [Reply(tuple(a["failed"]), a["item"], a["yes"]) for a in data["answers"]]
            if data["kind"] == KIND and all(r.failed and isinstance(r.yes, bool) for r in replies):
                return replies
        except KstError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise KstError("This is not a file of QUERY's answers, or it is damaged.")


def write_replies(replies: Sequence[Reply], path: PathLike) -> None:
    """One answer a line, so that a wrong one is easy to find and delete."""
    lines = ",\n".join(json.dumps(reply._asdict(), ensure_ascii=False) for reply in replies)
    write_text(path, f'{{"kind": "{KIND}", "format": {FORMAT}, "answers": [\n{lines}\n]}}\n')
