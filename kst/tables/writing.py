"""The one table writer: CSV or .xlsx, in which a user's text is never run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal, TextIO

from kst.errors import KstError
from kst.files import PathLike, replacing
from kst.tables.workbook_output import write_workbook

Rows = Iterable[Iterable[object]]
TableFormat = Literal["xlsx", "csv"]

TABLE_SUFFIXES = ".csv", ".xlsx"
_OTHER_SPREADSHEETS = ".xls", ".xlsb", ".xlsm", ".ods", ".fods", ".numbers", ".gnumeric"

# A spreadsheet runs these as formulas, unless an apostrophe stands in front.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)'*\s*[=+\-@]")


@lru_cache(maxsize=65_536)
def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`, so that what was written reads back the same."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text[1:]) else text


def write_rows(file: TextIO, header: Sequence[str], rows: Rows) -> None:
    """None gives an empty cell."""
    # Spreadsheets in many countries split at semicolons, so all but plain words go in quotes.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if re.fullmatch(r"\w+", "".join(header)):
        file.write(",".join(header) + "\n")
    else:
        writer.writerow(map(guarded, header))
    writer.writerows([guarded(c) if isinstance(c, str) else c for c in row] for row in rows)


def _write_sheet(file: Path | BinaryIO, header: Sequence[str], rows: Rows) -> None:
    """A text cell runs no formula, so only what `unguarded` would change needs a guard."""

    def kept(text: str) -> str:
        return guarded(text) if text[:1] == "'" else text

    cells = ([kept(c) if isinstance(c, str) else c for c in row] for row in rows)
    write_workbook(file, list(map(kept, header)), cells)


def names_workbook(path: PathLike) -> bool:
    """Whether a table of this name is .xlsx and not CSV. Other spreadsheets' names are refused."""
    if (suffix := Path(path).suffix.lower()) in _OTHER_SPREADSHEETS:
        raise KstError(
            f"{path}: {suffix} files are not written. End the name in .xlsx, which every "
            "spreadsheet opens, or in .csv."
        )
    return suffix == ".xlsx"


def write_table(path: PathLike, header: Sequence[str], rows: Rows) -> None:
    """Write an .xlsx workbook if the name says so, and else CSV."""
    is_workbook = names_workbook(path)
    with replacing(path) as draft:
        if is_workbook:
            _write_sheet(draft, header, rows)
            return
        # No byte order mark: most programs would take it for a part of the first header.
        with draft.open("w", encoding="utf-8", newline="") as file:
            write_rows(file, header, rows)


def table_bytes(format: TableFormat, header: Sequence[str], rows: Rows) -> bytes:
    """A file to download. Its CSV has the byte order mark, without which Excel misreads accents."""
    if format == "xlsx":
        _write_sheet(workbook := io.BytesIO(), header, rows)
        return workbook.getvalue()
    write_rows(text := io.StringIO(), header, rows)
    return text.getvalue().encode("utf-8-sig")
