"""The one table reader: delimited text or a spreadsheet, with every cell kept as text."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from kst.errors import KstError, warn
from kst.formats.csv_output import unguarded
from kst.formats.files import PathLike, check_size, clean, read_text

_SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
_MOST_TITLE_ROWS = 50

_WORDS = dict.fromkeys(["true", "t", "yes", "y", "right", "correct"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n", "wrong", "incorrect"], 0.0
)


def as_number(cell: str) -> float | None:
    """A cell's value, with yes and no as 1 and 0 and a comma as the decimal point."""
    if (word := cell.casefold()) in _WORDS:
        return _WORDS[word]
    if re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", word):
        return float(word.replace(",", "."))
    return None


@lru_cache(maxsize=65_536)
def keyword(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


@dataclass
class Table:
    header: list[str]
    rows: list[tuple[str, ...]]  # each as long as the header
    numbers: list[int]  # of the rows, as an editor or a spreadsheet shows them

    def find(self, names: Iterable[str]) -> int | None:
        """The column that has the first of these keywords to occur."""
        keywords = [keyword(cell) for cell in self.header]
        for name in names:
            if keywords.count(name) > 1:
                raise KstError(f"Two columns are named {self.header[keywords.index(name)]!r}.")
            if name in keywords:
                return keywords.index(name)
        return None

    def require(self, names: Sequence[str]) -> int:
        if (column := self.find(names)) is None:
            raise KstError(f"No column is named {names[0]!r}.")
        return column

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def error(self, row: int, column: int, problem: str) -> KstError:
        name = repr(self.header[column]) if self.header[column] else column + 1
        return KstError(f"Row {self.numbers[row]}, column {name}: {problem}")


class Sheet:
    """A file's rows, before it is known which of them is the header."""

    def __init__(self, path: PathLike) -> None:
        is_spreadsheet = Path(path).suffix.lower() in _SPREADSHEETS
        cleaned = cache(lambda cell: unguarded(clean(cell)))  # equal cells then share their memory
        self._rows: list[tuple[str, ...]] = []
        self._numbers: list[int] = []
        for number, cells in enumerate((_spreadsheet if is_spreadsheet else _delimited)(path), 1):
            if any(row := tuple(map(cleaned, cells))):
                self._rows.append(row)
                self._numbers.append(number)
        if not self._rows:
            raise KstError("The file is empty.")

    def with_columns(self, *wanted: Collection[str]) -> Table | None:
        """The table under the first row that has one keyword from each of `wanted`."""
        return self._under(lambda row: all(set(map(keyword, row)) & set(w) for w in wanted))

    def with_any_header(self) -> Table:
        """The table under the first full row; its first cell may be empty, above row labels."""
        top = self._rows[: 2 * _MOST_TITLE_ROWS]
        used = [i for i in range(max(map(len, top))) if 2 * _filled(top, i) > len(top)]
        named = used[1:] or used
        table = self._under(lambda row: all(_filled([row], i) for i in named))
        if table is None:
            raise KstError("No row names all the columns. Add a header.")
        return table

    def _under(self, is_header: Callable[[tuple[str, ...]], bool]) -> Table | None:
        top = next((i for i, r in enumerate(self._rows[:_MOST_TITLE_ROWS]) if is_header(r)), None)
        if top is None:
            return None
        rows = self._rows[top:]
        width = max(map(len, rows))
        rows = [row if len(row) == width else row + ("",) * (width - len(row)) for row in rows]
        used = [i for i in range(width) if any(row[i] for row in rows)]
        if len(used) < width:
            rows = [tuple([row[i] for i in used]) for row in rows]
        table = Table(list(rows[0]), rows[1:], self._numbers[top + 1 :])
        for column in (i for i, name in enumerate(table.header) if i and not name):
            row, cell = next((r, cell) for r, cell in enumerate(table.column(column)) if cell)
            raise table.error(
                row,
                column,
                f"{cell!r} stands under no header. Name the column or, if a name holds the "
                "separator, put that name in double quotes.",
            )
        return table


def _filled(rows: Iterable[tuple[str, ...]], column: int) -> int:
    return sum(column < len(row) and row[column] != "" for row in rows)


def _delimited(path: PathLike) -> Iterator[list[str]]:
    text = read_text(path)
    if "\0" in text:
        raise KstError("This is not a text file: it holds a NUL character.")
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        lines, delimiter=_delimiter(text[:20_000]), skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        raise KstError(
            f"Line {start} cannot be read ({error}). Is this a table, and does each opening "
            "quote have its closing one right before a separator?"
        ) from None


def _delimiter(sample: str) -> str:
    present = [mark for mark in ",;\t" if mark in sample] or [","]
    if len(present) == 1:
        return present[0]
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _spreadsheet(path: PathLike) -> Iterator[list[str]]:
    from python_calamine import CalamineError, load_workbook

    check_size(path)
    try:
        with Path(path).open("rb") as file, load_workbook(file) as book:
            every = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = {s.name: s.to_python(skip_empty_area=False) for s in every if s.height}
    except CalamineError as error:
        raise KstError(f"The spreadsheet cannot be read ({error}).") from None
    if len(sheets) > 1:
        warn(f"{path}: only the first of {len(sheets)} sheets was read, {next(iter(sheets))!r}.")
    for row in next(iter(sheets.values()), []):
        yield [
            str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row
        ]
