"""Converting responses between plain tables and kstIO's data files."""

from pathlib import Path

import numpy as np

from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.errors import KstError, warn
from kst.files import PathLike, is_database, naming, read_text
from kst.formats.edge_columns import find_edge_list
from kst.formats.set_table import names_responses
from kst.response_reader import words
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.tables import kstio
from kst.tables.sheet import Sheet
from kst.tables.table import keyword
from kst.tables.writing import TABLE_SUFFIXES, write_table

_CELLS = {WRONG: 0, RIGHT: 1, UNKNOWN: "don't know"}


def holds_responses(path: PathLike) -> bool:
    """Whether a file says so: by its SRBT header, or else by its name."""
    if Path(path).suffix.lower() in (".toml", ".json", ".graphml", ".dot", ".gv") or is_database(
        path
    ):
        return False
    is_named = names_responses(Path(path).stem)
    with naming(path):
        if not kstio.is_kstio(path):
            return is_named and not find_edge_list(Sheet(path))
        content = kstio.parse_digits(read_text(path)).content
    return content == "data" if content else is_named


def write_responses(responses: ResponsesLike, path: PathLike) -> None:
    """Write a kstIO data file, or a table: wide, unless only a long one holds everything."""
    responses, suffix = as_responses(responses), Path(path).suffix.lower()
    if suffix in kstio.SUFFIXES:
        kstio.write_kstio_responses(responses, path)
        if lost := _beyond_marks(responses):
            warn(f"{path} has no place for each answer's {', '.join(lost)}. A table keeps them.")
    elif suffix not in TABLE_SUFFIXES:
        raise KstError(f"{path}: responses go into a .csv, .xlsx, .srbt, .kst or .txt file.")
    elif _needs_long(responses):
        _write_long(responses, path)
    else:
        _write_wide(responses, path)


def _beyond_marks(responses: Responses) -> list[str]:
    """The columns of the long table for which a table of 0 and 1 has no place."""
    time, score = responses.time, responses.score
    present = {
        "name": any(student.name not in ("", student.id) for student in responses.students),
        "cohort": any(student.cohort for student in responses.students),
        "question": responses.question is not None and (responses.question >= 0).any(),
        "occasion": responses.occasion is not None and (responses.occasion >= 0).any(),
        "time": time is not None and not np.isnan(time).all(),
        "score": score is not None and (score != responses.correct).any(),
    }
    return [name for name, is_present in present.items() if is_present]


def _needs_long(responses: Responses) -> bool:
    has_repeats = len(responses.first_attempts().answer) < len(responses.answer)
    could_mislead = not {*words.BESIDE_ITEMS, *words.COVARIATE, *words.ITEM}.isdisjoint(
        map(keyword, responses.items)
    )  # as headers
    return responses.ordered or has_repeats or could_mislead or bool(_beyond_marks(responses))


def _write_long(responses: Responses, path: PathLike) -> None:
    table = responses.to_frame()
    empty = {"name", "question", "occasion", "time", "score"} - set(_beyond_marks(responses))
    table = table[[name for name in table if name not in empty]]
    if "time" in table:
        table["time"] = table["time"].map(lambda time: time.isoformat(), na_action="ignore")
    table = table.astype(dict.fromkeys(table.select_dtypes(bool), int)).astype(object)
    rows = table.where(table.notna(), None).itertuples(index=False, name=None)
    write_table(path, list(table.columns), rows)


def _write_wide(responses: Responses, path: PathLike) -> None:
    starts = responses.starts
    # A row without an id or an answer would be blank, and be skipped when it is read.
    has_ids = not kstio.are_numbered(responses.people) or not np.diff(starts).all()

    def row(person: int) -> list[object]:
        cells: list[object] = [None] * len(responses.items)
        own = slice(starts[person], starts[person + 1])
        for item, answer in zip(responses.item[own], responses.answer[own].tolist(), strict=True):
            cells[item] = _CELLS[answer]
        return [responses.people[person]] * has_ids + cells

    write_table(
        path, ["student"] * has_ids + list(responses.items), map(row, range(len(responses)))
    )
