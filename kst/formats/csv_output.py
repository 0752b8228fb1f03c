"""The one table writer: CSV in which a user's text stays text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TextIO

from kst.formats.files import PathLike, replacing

# A spreadsheet runs these as formulas, unless an apostrophe stands in front.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)'*\s*[=+\-@]")


@lru_cache(maxsize=65_536)
def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`, so that what was written reads back the same."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text[1:]) else text


def write_rows(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """None gives an empty cell."""
    # Spreadsheets in many countries split at semicolons, so all but plain words go in quotes.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if re.fullmatch(r"\w+", "".join(header)):
        file.write(",".join(header) + "\n")
    else:
        writer.writerow(map(guarded, header))
    writer.writerows([guarded(c) if isinstance(c, str) else c for c in row] for row in rows)


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, header, rows)
