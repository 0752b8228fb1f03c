"""The one table reader: delimited text, a spreadsheet or a DataFrame, with every cell as text."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.answers import DONT_KNOW
from kst.errors import KstError, TooLargeError, quoted, warn
from kst.files import PathLike, check_size, clean, read_text, starts_with
from kst.responses import MAX_CELLS
from kst.tables.table import Row, Table, as_number, keyword
from kst.tables.writing import unguarded

if TYPE_CHECKING:
    import pandas as pd
    from python_calamine import CalamineSheet

_SPREADSHEET_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a file's suffix often lies
_MOST_TITLE_ROWS = 50
_ROWS_AT_ONCE = 200


class Sheet:
    """A file's rows, before it is known which of them is the header."""

    def __init__(
        self,
        path: PathLike,
        encoding: str | None = None,
        delimiter: str = "",
        name: str | None = None,
    ) -> None:
        is_book = is_spreadsheet(path)
        rows = _spreadsheet(path, name) if is_book else _delimited(path, encoding, delimiter)
        lengths: list[int] = []

        def measured() -> Iterator[Iterator[str]]:
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                lengths.extend(map(len, some))
                yield chain.from_iterable(some)

        positions: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        cells = np.fromiter(map(positions.__getitem__, chain.from_iterable(measured())), np.int32)
        cleaned = np.arange(len(positions), dtype=np.int32)
        for text in [t for t in positions if not t.isascii() or t != t.strip(" \t\n'")]:
            cleaned[positions[text]] = positions[unguarded(clean(text))]
        self._texts, self._cells = np.array(list(positions), object), cleaned[cells]
        ends = np.cumsum(lengths, dtype=np.int64)
        filled = np.diff(np.searchsorted(np.flatnonzero(self._cells), ends), prepend=0)
        (kept,) = filled.nonzero()
        if not len(kept):
            raise KstError("The file is empty.")
        self._numbers, self._filled, self._ends = kept + 1, filled[kept], ends[kept]
        self._empty = np.flatnonzero((filled == 0) & np.greater(lengths, 1)) + 1
        self._starts = self._ends - np.array(lengths)[kept]
        self.top_rows = list(map(self._row, range(min(len(kept), _MOST_TITLE_ROWS))))

    @property
    def shape(self) -> tuple[int, int]:
        """How many rows are not empty, and the cells of the longest."""
        return len(self._numbers), int((self._ends - self._starts).max())

    def _row(self, row: int) -> Row:
        return tuple(self._texts[self._cells[self._starts[row] : self._ends[row]]])

    def with_columns(self, *wanted: Collection[str]) -> Table | None:
        """The table under the first row that has one keyword from each of `wanted`."""
        for top, row in enumerate(self.top_rows):
            if all(not set(map(keyword, row)).isdisjoint(names) for names in wanted):
                return self.under(top)
        return None

    def with_any_header(self, known: Collection[str] = ()) -> Table:
        """The table under the first full row; its first cell may be empty, above row labels.

        A full row is a title if the next one names every column, one of them by a `known` keyword.
        """
        top = list(map(self._row, range(min(len(self._numbers), 2 * _MOST_TITLE_ROWS))))
        filled = Counter(column for row in top for column, cell in enumerate(row) if cell)
        used = sorted(column for column, count in filled.items() if 2 * count > len(top))
        named, most = used[1:] or used, max(len(row) - row.count("") for row in top)

        def is_full(row: Row) -> bool:
            is_title = len(row) - row.count("") == 1 and most > 2
            return not is_title and all(column < len(row) and row[column] for column in named)

        def is_known(row: Row) -> bool:
            return any(keyword(cell) in known for cell in row)

        full = list(islice(filter(is_full, self.top_rows), 2))
        if not full:
            raise KstError("No row names all the columns. Add a header.")
        first, then = full[0], full[-1]
        is_header = "" not in then[:most] and not {0, 1} & set(map(as_number, then))
        return self.under(
            top.index(then if is_header and is_known(then) > is_known(first) else first)
        )

    def without_header(self) -> Table:
        """All of the rows, in columns that are called "1", "2" and so on."""
        table = self._table([str(column + 1) for column in range(self.shape[1])], 0)
        return table.only_columns(np.flatnonzero(table.cells.any(axis=0)).tolist())

    def under(self, top: int) -> Table:
        """The table whose header is one of the `top_rows`."""
        header = self.top_rows[top]
        table = self._table(list(header), top + 1)
        is_repeat = (table.cells == self._cells[self._starts[top] : self._ends[top]]).all(axis=1)
        if is_repeat.any() and len(header) > 1 and _is_words(header):
            warn(f"Rows that repeat the header were left out: {is_repeat.sum():,}.")
            table = table.only_rows(~is_repeat)
        is_filled = np.count_nonzero(table.cells, axis=0)
        used = [column for column, name in enumerate(header) if name or is_filled[column]]
        for column in (column for column in used[1:] if not header[column]):
            row = table.cells[:, column].nonzero()[0][0]
            raise _unnamed(table.numbers[row], column, table.column(column)[row])
        return table if len(used) == len(header) else table.only_columns(used)

    def _table(self, header: list[str], first: int) -> Table:
        starts, lengths = self._starts[first:], (self._ends - self._starts)[first:]
        _check_cells(len(starts), len(header))
        cells = np.zeros((len(starts), len(header)), np.int32, order="F")
        for column in range(len(header)):
            reaches = lengths > column
            cells[reaches, column] = self._cells[starts[reaches] + column]
        is_longer = np.count_nonzero(cells, axis=1) < self._filled[first:]
        for row in (first + np.flatnonzero(is_longer)).tolist():
            beyond = enumerate(self._row(row)[len(header) :], len(header))
            raise _unnamed(self._numbers[row], *next(pair for pair in beyond if pair[1]))
        empty = self._empty[self._empty > self._numbers[max(first - 1, 0)]].tolist()
        return Table(header, cells, self._texts, self._numbers[first:], tuple(empty))


def is_spreadsheet(path: PathLike) -> bool:
    return starts_with(path, *_SPREADSHEET_STARTS)


def frame_table(frame: "pd.DataFrame") -> Table:
    """A DataFrame follows the rules of a file. An index that says something comes first."""
    import pandas as pd

    _check_cells(*frame.shape)
    columns: list[tuple[object, Any]] = list(frame.items())
    if any(frame.index.names):
        columns[:0] = frame.index.to_frame().items()
    else:
        columns.insert(0, ("", frame.index.to_flat_index()))
    positions: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    cells = np.zeros((len(frame), len(columns)), np.int32, order="F")
    for column, (_, values) in enumerate(columns):
        position, distinct = pd.factorize(values)
        texts: Iterable[str] = map(as_text, distinct.tolist())
        if isinstance(distinct, pd.DatetimeIndex):
            texts = np.datetime_as_string(distinct.to_numpy("datetime64[us]")).tolist()
        cells[:, column] = np.array([*map(positions.__getitem__, texts), 0])[position]
    header = [as_text(name) for name, _ in columns]
    return Table(header, cells, np.array(list(positions), object), np.arange(len(frame)) + 1)


def as_text(value: object) -> str:
    """A Python value as it would stand in a file."""
    if isinstance(value, int | float):
        return str(value).removesuffix(".0") if value == value else ""
    return DONT_KNOW.value if value is DONT_KNOW else "" if value is None else clean(str(value))


def _check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise TooLargeError(f"Rows times columns is above the limit of {MAX_CELLS:,}.")


def _is_words(row: Row) -> bool:
    """Whether a row has a name and no number that could be an answer, unlike a row of data."""
    return not {"0", "1"} & set(row) and any(len(c) > 1 and as_number(c) is None for c in row)


def _unnamed(number: int, column: int, cell: str) -> KstError:
    return KstError(
        f"Row {number}, column {column + 1}: {cell!r} stands under no header. Name the "
        "column or, if a name holds the separator, put that name in double quotes."
    )


def _delimited(path: PathLike, encoding: str | None, delimiter: str) -> Iterator[list[str]]:
    text = read_text(path, encoding)
    if "\0" in text:
        raise KstError("This is not a text file: it holds a NUL character.")
    if text.startswith("```"):  # pasted from Markdown
        text = "\n" + text.partition("\n")[2].rstrip().removesuffix("```")
    if stated := re.match(r'"?sep=([^\w\s"]|\t)"?[,;\t]*(?=[\r\n])', text):  # Excel's own hint
        delimiter, text = stated[1], text[stated.end() :]
    elif not delimiter:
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
    return (dialect and dialect.delimiter) or max(present, key=sample.partition("\n")[0].count)


def _spreadsheet(path: PathLike, name: str | None) -> Iterator[list[str]]:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    check_size(path)
    try:
        with Path(path).open("rb") as file, load_workbook(file) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
            if not (filled := [sheet for sheet in every if sheet.height]):
                return
            sheet = _chosen(path, filled, name) if filled[1:] else filled[0]
    except CalamineError as error:
        raise KstError(f"The spreadsheet cannot be read ({error}).") from None
    margin = [""] * (sheet.start or (0, 0))[1]
    for row in sheet.iter_rows(preserve_errors=True):
        if row.count("") == len(row):
            yield []
        else:
            yield margin + [str(c).removesuffix(".0") if type(c) is float else str(c) for c in row]


def _chosen(path: PathLike, sheets: "list[CalamineSheet]", name: str | None) -> "CalamineSheet":
    """The first, if the others are only remarks: they have no figures and none of its headers."""
    names = quoted(sheet.name for sheet in sheets)
    if name is not None:
        for sheet in sheets:
            if sheet.name.strip().casefold() == name.strip().casefold():
                return sheet
        raise KstError(f"The workbook has no sheet {name!r}, but {names}.")
    first, *others = (list(islice(sheet.iter_rows(), _MOST_TITLE_ROWS)) for sheet in sheets)
    header = set(max(first, key=lambda row: len(row) - row.count(""))) - {""}
    for rows in others:
        full = [row for row in rows if len(row) - row.count("") > 1]
        has_figures = any(as_number(str(cell)) is not None for row in full for cell in row)
        if full[1:] and (has_figures or not header.isdisjoint(full[0])):
            raise KstError(
                f"The workbook has several tables, in the sheets {names}. Name one with `sheet=`, "
                "or save it as a file of its own."
            )
    warn(f"{path}: the sheet {sheets[0].name!r} was read. The others hold only remarks.")
    return sheets[0]
