"""The one table reader: delimited text or a spreadsheet, with every cell kept as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from kst.errors import KstError, TooLargeError, suggestion, warn
from kst.formats.csv_output import unguarded
from kst.formats.files import PathLike, check_size, clean, read_text, starts_with
from kst.responses import MAX_CELLS

Row = tuple[str, ...]

_SPREADSHEET_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a file's suffix often lies
_MOST_TITLE_ROWS = 50

# Excel saves TRUE and FALSE in its user's language.
_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "right", "correct"], 1.0),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "✓", "✔"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "wrong", "incorrect"], 0.0),
    **dict.fromkeys(["falsch", "faux", "falso", "✗", "✘"], 0.0),
}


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
    rows: list[Row]  # each as long as the header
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

    def named(self, name: str) -> int:
        """The column that a user asks for."""
        if (column := self.find([keyword(name)])) is None:
            raise KstError(f"No column is named {name!r}.{suggestion(name, self.header)}")
        return column

    def without(self, rows: Collection[int]) -> "Table":
        kept = [row for row in range(len(self.rows)) if row not in rows]
        return Table(self.header, [self.rows[r] for r in kept], [self.numbers[r] for r in kept])

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def error(self, row: int, column: int, problem: str) -> KstError:
        name = repr(self.header[column]) if self.header[column] else column + 1
        return KstError(f"Row {self.numbers[row]}, column {name}: {problem}")


class Sheet:
    """A file's rows, before it is known which of them is the header."""

    def __init__(self, path: PathLike) -> None:
        is_spreadsheet = starts_with(path, *_SPREADSHEET_STARTS)
        cleaned = cache(lambda cell: unguarded(clean(cell)))  # equal cells then share their memory
        self._rows: list[Row] = []
        self._numbers: list[int] = []
        for number, cells in enumerate((_spreadsheet if is_spreadsheet else _delimited)(path), 1):
            if any(row := tuple(map(cleaned, cells))):
                self._rows.append(row)
                self._numbers.append(number)
        if not self._rows:
            raise KstError("The file is empty.")

    def with_columns(self, *wanted: Collection[str]) -> Table | None:
        """The table under the first row that has one keyword from each of `wanted`."""
        for top, row in enumerate(self._rows[:_MOST_TITLE_ROWS]):
            if all(not set(map(keyword, row)).isdisjoint(names) for names in wanted):
                return self._from(top)
        return None

    def with_any_header(self, known: Collection[str] = ()) -> Table:
        """The table under the first full row; its first cell may be empty, above row labels.

        A full row is a title if the next one names every column, one of them by a `known` keyword.
        """
        top = self._rows[: 2 * _MOST_TITLE_ROWS]
        filled = Counter(column for row in top for column, cell in enumerate(row) if cell)
        used = sorted(column for column, count in filled.items() if 2 * count > len(top))
        named, most = used[1:] or used, max(len(row) - row.count("") for row in top)

        def is_full(row: Row) -> bool:
            is_title = len(row) - row.count("") == 1 and most > 2
            return not is_title and all(column < len(row) and row[column] for column in named)

        def is_known(row: Row) -> bool:
            return any(keyword(cell) in known for cell in row)

        full = list(islice(filter(is_full, top[:_MOST_TITLE_ROWS]), 2))
        if not full:
            raise KstError("No row names all the columns. Add a header.")
        first, then = full[0], full[-1]
        is_header = "" not in then[:most] and not {0, 1} & set(map(as_number, then))
        return self._from(
            top.index(then if is_header and is_known(then) > is_known(first) else first)
        )

    def _from(self, top: int) -> Table:
        header, rows, numbers = self._rows[top], self._rows[top + 1 :], self._numbers[top + 1 :]
        if len(header) > 1 and _is_words(header) and (repeats := rows.count(header)):
            warn(f"Rows that repeat the header were left out: {repeats:,}.")
            numbers = [n for n, row in zip(numbers, rows, strict=True) if row != header]
            rows = [row for row in rows if row != header]
        width = len(header)
        if len(rows) * width > MAX_CELLS:
            raise TooLargeError(f"Rows times columns is above the limit of {MAX_CELLS:,}.")
        for row, number in zip(rows, numbers, strict=True):
            if len(row) > width and any(row[width:]):
                _refuse_unnamed(row, number, range(width, len(row)))
        rows = [row if len(row) == width else (row + ("",) * width)[:width] for row in rows]
        used = [i for i in range(width) if header[i] or any(row[i] for row in rows)]
        if unnamed := [i for i in used[1:] if not header[i]]:
            for row, number in zip(rows, numbers, strict=True):
                _refuse_unnamed(row, number, unnamed)
        if len(used) < width:
            rows = [tuple([row[i] for i in used]) for row in rows]
        return Table([header[i] for i in used], rows, numbers)


def _is_words(row: Row) -> bool:
    """Whether a row has a name and no number that could be an answer, unlike a row of data."""
    return not {"0", "1"} & set(row) and any(len(c) > 1 and as_number(c) is None for c in row)


def _refuse_unnamed(row: Row, number: int, columns: Iterable[int]) -> None:
    for column in (column for column in columns if row[column]):
        raise KstError(
            f"Row {number}, column {column + 1}: {row[column]!r} stands under no header. Name the "
            "column or, if a name holds the separator, put that name in double quotes."
        )


def _delimited(path: PathLike) -> Iterator[list[str]]:
    text = read_text(path)
    if "\0" in text:
        raise KstError("This is not a text file: it holds a NUL character.")
    if stated := re.match(r'"?sep=([^\w\s"]|\t)"?[,;\t]*(?=[\r\n])', text):  # Excel's own hint
        delimiter, text = stated[1], text[stated.end() :]
    else:
        delimiter = _delimiter(text[:20_000])
    lines = io.StringIO(_tightened(text, delimiter), newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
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


def _tightened(text: str, delimiter: str) -> str:
    """Without the spaces after a closing quote, which `csv` refuses."""
    ends = re.escape(delimiter) + r"\r\n"
    if not re.search(rf'" ++(?![^{ends}])', text):
        return text
    return re.sub(rf'(?<![^{ends}]) *+("(?:[^"]++|"")*+") *+', r"\1", text)


def _delimiter(sample: str) -> str:
    present = [mark for mark in ",;\t" if mark in sample] or [","]
    if len(present) == 1:
        return present[0]
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _spreadsheet(path: PathLike) -> Iterator[list[str]]:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    check_size(path)
    try:
        with Path(path).open("rb") as file, load_workbook(file) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
            filled = (sheet for sheet in every if sheet.height)
            if (sheet := next(filled, None)) is None:
                return
            if next(filled, None):
                warn(f"{path}: only the first of its sheets was read, {sheet.name!r}.")
    except CalamineError as error:
        raise KstError(f"The spreadsheet cannot be read ({error}).") from None
    margin = [""] * (sheet.start or (0, 0))[1]
    for row in sheet.iter_rows(preserve_errors=True):
        if row.count("") == len(row):
            yield []
        else:
            yield margin + [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row]
