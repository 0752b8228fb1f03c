"""A table as an .xlsx workbook, in which text stays text and numbers are numbers."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from kst.errors import TooLargeError

# Excel's limits. The header is one of the rows.
MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_MAX_EXACT = 10**15  # a spreadsheet keeps 15 digits
_WAY_OUT = "Write a .csv file, which has no such limit."


def check_fits(rows: int, columns: int) -> None:
    """Refuse a table that has more rows under its header, or more columns, than a sheet."""
    if rows >= MAX_ROWS or columns > MAX_COLUMNS:
        raise TooLargeError(
            f"A sheet holds {MAX_ROWS - 1:,} rows under its header and {MAX_COLUMNS:,} columns, "
            f"and this table has more. {_WAY_OUT}"
        )


def write_workbook(
    file: Path | BinaryIO, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Only one row is in memory at a time. None and NaN give an empty cell."""
    from xlsxwriter import Workbook

    check_fits(0, len(header))
    with (
        TemporaryDirectory() as folder,
        Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        # The format "@" keeps a cell text even when someone edits it.
        text, bold = (book.add_format({"num_format": "@", "bold": b}) for b in (False, True))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
            _write_cell(sheet, 0, column, name, bold)
        for number, row in enumerate(rows, 1):
            check_fits(number, len(header))
            for column, cell in enumerate(row):
                _write_cell(sheet, number, column, cell, text)


def _write_cell(sheet: Any, row: int, column: int, cell: Any, text_format: Any) -> None:
    if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif not isinstance(cell, str) and _is_sheet_number(cell):
        sheet.write_number(row, column, cell)
    elif sheet.write_string(row, column, str(cell), text_format):  # not 0 if it was cut short
        raise TooLargeError(
            f"Row {row + 1:,}, column {column + 1:,}: a sheet's cell holds {MAX_CHARACTERS:,} "
            f"characters, and this text has more. {_WAY_OUT}"
        )


def _is_sheet_number(cell: Any) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    is_number: bool = isinstance(cell, int | Real)
    return is_number and abs(cell) < _MAX_EXACT
