"""`read_responses`: find a table's layout, and say how it was read."""

import logging
import os
from dataclasses import replace
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from kst.answers import NOT_ASKED, UNKNOWN, answer_code, as_answer
from kst.errors import KstError, warn
from kst.files import PathLike, is_database, naming
from kst.reading import Reading
from kst.response_reader import words
from kst.response_reader.assembly import assemble
from kst.response_reader.columns import NOT_NEEDED, Columns
from kst.response_reader.long_tables import find_long_columns, is_long
from kst.response_reader.marking import Marker
from kst.response_reader.options import Options
from kst.response_reader.vendors import FORMS_SHEET, LAYOUTS
from kst.response_reader.wide_tables import find_wide_columns
from kst.responses import Responses, ResponsesLike, is_right
from kst.tables.kstio import is_kstio, read_kstio_responses
from kst.tables.sheet import Sheet, frame_table
from kst.tables.table import Row, Table, as_number, keyword

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "PathLike | ResponsesLike"


def read_responses(source: Source, **options: Any) -> Responses:
    """Read answers from a wide or a long table, a platform's export, a kstIO file or a log.

    Columns are found by their headers, and exports by their layout. Where two readings fit and
    differ, the error names both and the keyword that decides. `reading`, on the result, says how
    the table was read, and a `KstWarning` repeats that if anything was left out.

    Parameters
    ----------
    source : path, DataFrame or Responses
    student, item, question, correct, occasion, time, order : str, optional
        The column of each, where its header is not a usual one. `occasion="row"` takes each of a
        student's rows in a wide table for another attempt.
    out_of : str or number, optional
        The column of full marks, or the full marks of every question.
    credit : float, default 1
        The pass mark: the share of full marks from which an answer is right.
    key : path or mapping, optional
        The right answer to each question, for a table of chosen answers.
    missing : str, number or list of them, optional
        The codes that stand for "not asked".
    dont_know : str or number, optional
        The code that stands for "I don't know".
    empty : {"not-asked", "wrong"}
        What an empty cell of a plain wide table means.
    ignore, keep : str or list of str, optional
        Columns to leave out, and columns of a wide table that are items whatever their header.
    group : str, optional
        A column to keep as `details["group"]`, if the table has it.
    day_first : bool, optional
        Whether 01/02/2026 is in February, where no date shows it.
    encoding : str, optional
        That of a text file, such as "cp1250".
    sheet : str, optional
        The one to read, in a workbook with several tables.

    Returns
    -------
    Responses

    Examples
    --------
    >>> import pandas as pd
    >>> marks = pd.DataFrame({"who": ["a", "b"], "Sums /2": [2, 1], "Shapes /4": [0, 4]})
    >>> responses = read_responses(marks, student="who", credit=0.5)
    >>> responses.wide().to_dict("index")
    {'a': {'Sums': 1.0, 'Shapes': 0.0}, 'b': {'Sums': 1.0, 'Shapes': 1.0}}
    """
    stated = Options(**{name: value for name, value in options.items() if value is not None})
    if isinstance(source, Responses):
        return _already_read(source, stated)
    if isinstance(source, str | os.PathLike):
        responses = _from_file(source, stated)
    elif hasattr(source, "columns"):
        responses = _from_frame(source, stated)
    else:
        raise KstError(f"Expected a file, a DataFrame or Responses, not a {type(source).__name__}.")
    if reading := responses.reading:
        is_whole = all(entry.reason == NOT_NEEDED for entry in reading.left_out)
        (logging.getLogger("kst").info if is_whole else warn)(str(reading))
    return responses


def as_responses(given: ResponsesLike) -> Responses:
    """Take a wide or a long DataFrame wherever responses are taken."""
    if isinstance(given, str | os.PathLike):
        raise KstError("Expected a DataFrame or kst.read_responses(...), not a file's name.")
    return given if isinstance(given, Responses) else read_responses(given)


def _already_read(responses: Responses, options: Options) -> Responses:
    """Only the pass mark can still be changed."""
    allowed = "credit", "group", "encoding", "sheet"  # a command's structure may need the last two
    if odd := [f"`{name}=`" for name in options.stated() if name not in allowed]:
        raise KstError(f"{', '.join(odd)} is for a table. These answers are already marked.")
    if options.credit == 1 or responses.score is None:
        return responses
    passed = is_right(responses.score, options.credit)
    return replace(
        responses, answer=np.where(responses.answer == UNKNOWN, UNKNOWN, passed).astype(np.int8)
    )


def _from_file(path: PathLike, options: Options) -> Responses:
    if is_database(path):  # this package has no database, so the one that has is looked up
        (reader,) = entry_points(group="kst.readers", name="log")
        return _already_read(reader.load()(path), options)
    with naming(path):
        has_digits = is_kstio(path)
    if has_digits:
        found = read_kstio_responses(path)
        reading = Reading(str(path), "a kstIO data file", {}, len(found), len(found.answer))
        return replace(_already_read(found, options), reading=reading)
    with naming(path):
        sheet = Sheet(path, options.encoding, name=options.sheet)
        exports = (
            layout.columns(sheet.under(top), options)
            for top, row in enumerate(_possible_headers(sheet))
            for layout in LAYOUTS
            if layout.is_known_by(row)
        )
        columns = next(filter(None, exports), None)
        columns = columns or Columns.as_named(_plain_table(sheet, options), options)
        return _read(columns, options, str(path))


def _possible_headers(sheet: Sheet) -> list[Row]:
    """The rows down to the first wide one, and the next if that is a second header."""
    widths = [len(row) - row.count("") for row in sheet.top_rows]
    last = next(top for top, width in enumerate(widths) if 2 * width > max(widths))
    following = sheet.top_rows[last + 1 : last + 2]
    return sheet.top_rows[: last + 1] + [r for r in following if set(map(as_number, r)) == {None}]


def _plain_table(sheet: Sheet, options: Options) -> Table:
    def called(name: str | None, usual: list[str]) -> list[str]:
        return [keyword(name)] if name else usual

    item = called(options.item or options.question, words.ITEM)
    long = sheet.with_columns(item, called(options.correct, words.MARK))
    return long or sheet.with_any_header(called(options.student, words.STUDENT))


def _from_frame(frame: "pd.DataFrame", options: Options) -> Responses:
    if not options.stated() and (responses := _from_marked_frame(frame)) is not None:
        return responses
    table = frame_table(frame)
    own = table if table.header[0] else table.only_columns(range(1, len(table.header)))
    exports = (layout.columns(own, options) for layout in LAYOUTS if layout.is_known_by(own.header))
    if frame.index.name and keyword(table.header[0]) not in {*words.BESIDE_ITEMS, *words.ITEM}:
        options = replace(options, student=options.student or table.header[0])
    columns = next(filter(None, exports), None) or Columns.as_named(table, options)
    return _read(columns, options, "the DataFrame")


def _from_marked_frame(frame: "pd.DataFrame") -> Responses | None:
    """A frame of nothing but answers is wide, whatever its items are called."""
    import pandas as pd

    codes = np.empty(frame.shape, np.int8)
    for position, (_, column) in enumerate(frame.items()):
        index, values = pd.factorize(column)
        try:
            own = [answer_code(as_answer(value)) for value in values]
        except KstError:
            return None
        codes[:, position] = np.array([*own, NOT_ASKED], np.int8)[index]
    return Responses.from_codes(list(map(str, frame.index)), list(map(str, frame.columns)), codes)


def _read(columns: Columns, options: Options, source: str) -> Responses:
    marker = Marker(options)
    if not columns.marks and is_long(columns, marker):
        find_long_columns(columns, marker)
    elif not columns.marks:
        columns = (not columns.layout and FORMS_SHEET.columns(columns.table, options)) or columns
        find_wide_columns(columns, marker)
    return assemble(columns, options, source)
