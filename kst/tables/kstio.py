"""The text formats of R's kstIO: rows of digits, bare (matrix), counted (KST) or typed (SRBT)."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kst.answers import UNKNOWN
from kst.errors import KstError, warn
from kst.files import PathLike, naming, read_text, write_text
from kst.responses import Responses
from kst.structures.names import MAX_ITEMS, Domain

SUFFIXES = ".srbt", ".kst", ".txt"

Cells = NDArray[np.int8]
Content = Literal["states", "base", "relation", "data"]

_TYPES: dict[str, Content] = {
    "structure": "states",
    "space": "states",
    "basis": "base",
    "relation": "relation",
    "data": "data",
}
_TABLES = ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"
_NAMES = "items="  # in the comment that an SRBT header may end with

_Line = tuple[int, str]


@dataclass(frozen=True)
class Digits:
    domain: Domain
    cells: Cells
    content: Content | None  # only SRBT says


def is_kstio(path: PathLike) -> bool:
    """These files go by any name, so their first line decides."""
    suffix = Path(path).suffix.lower()
    if suffix in (".srbt", ".kst") or suffix in _TABLES:
        return suffix not in _TABLES
    with Path(path).open("rb") as file:
        start = file.read(4 * MAX_ITEMS).replace(b"\0", b"")  # in any encoding
    return bool(re.match(rb"[\s\xbb-\xff]*(#SRBT|[0-9]+[ \t]*(\r|\n|\Z))", start, re.IGNORECASE))


def default_names(count: int) -> list[str]:
    """a to z, then a.1 to z.1 and so on, as R numbers repeated letters."""
    return [ascii_lowercase[i % 26] + (f".{i // 26}" if i >= 26 else "") for i in range(count)]


def parse_digits(text: str) -> Digits:
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    content, names = None, None
    if lines and lines[0][1].upper().startswith("#SRBT"):
        content, names = _header(lines[0][1])
    lines = [line for line in lines if not line[1].startswith("#")]
    counts = (1 if content == "relation" else 2) if content else 2 * _is_counted(lines)
    rows = lines[counts:]
    if not rows:
        raise KstError("There are no rows of digits.")
    width = _count(lines[0]) if counts else len(rows[0][1])
    for number, row in rows:
        if row.strip("012"):
            raise KstError(f"Line {number}: expected only 0 and 1, not {row.strip('012')[0]!r}.")
        if len(row) != width:
            raise KstError(f"Line {number} has {len(row):,} digits, but there are {width:,} items.")
    if counts and len(rows) != (stated := _count(lines[counts - 1])):
        raise KstError(f"The header announces {stated:,} rows, but there are {len(rows):,}.")
    if names is not None and len(names) != width:
        raise KstError(f"The header names {len(names):,} items, but there are {width:,}.")
    domain = Domain(names or default_names(width))
    digits = np.frombuffer("".join(row for _, row in rows).encode(), np.int8)
    return Digits(domain, digits.reshape(len(rows), width) - np.int8(ord("0")), content)


def _header(line: str) -> tuple[Content, list[str] | None]:
    start, has_names, listed = line.partition(_NAMES + "[")
    words = start.lower().split()
    if len(words) < 3 or words[1] != "v2.0" or words[2] not in _TYPES:
        raise KstError(f"Line 1: expected '#SRBT v2.0' and one of {', '.join(_TYPES)}.")
    if words[3:4] == ["binary"]:
        raise KstError("Binary SRBT files cannot be read. Save the file as ASCII.")
    try:
        return _TYPES[words[2]], json.loads("[" + listed) if has_names else None
    except (ValueError, RecursionError):
        raise KstError("Line 1: the list of item names is damaged.") from None


def _is_counted(lines: list[_Line]) -> bool:
    """Whether two counts come first. `10` may be one, or a row of two items."""
    if len(lines) < 3:
        return False
    first, second, third = (line for _, line in lines[:3])
    looks_like_rows = len(first) == len(second) == len(third) and not (first + second).strip("012")
    if len(first) > 4 or "0" in (first[0], second[0]):
        return False
    return first == str(len(third)) or not looks_like_rows


def _count(line: _Line) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", line[1]):
        raise KstError(f"Line {line[0]}: expected a count, not {line[1][:40]!r}.")
    return int(line[1])


def write_digits(path: PathLike, items: tuple[str, ...], cells: Cells, srbt_type: str) -> None:
    """SRBT, KST or matrix, by the suffix. Only SRBT can keep the items' names."""
    suffix, is_named = Path(path).suffix.lower(), list(items) != default_names(len(items))
    header = [] if suffix == ".txt" else [str(len(items)), str(len(cells))]
    if suffix == ".srbt":
        encoding = "" if srbt_type in ("basis", "relation") else " ASCII"
        names = f" {_NAMES}{json.dumps(items)}" if is_named else ""
        header = [f"#SRBT v2.0 {srbt_type}{encoding}{names}", *header]
        header = header[:2] if srbt_type == "relation" else header
    rows = np.pad(cells + np.int8(ord("0")), ((0, 0), (0, 1)), constant_values=ord("\n"))
    write_text(path, "".join(line + "\n" for line in header) + rows.tobytes().decode())
    if is_named and suffix != ".srbt":
        warn(f"{path} cannot hold the items' names: they become a, b, c... A .srbt file can.")


def read_kstio_responses(path: PathLike) -> Responses:
    """A kstIO data file. People are numbered from 1."""
    with naming(path):
        digits = parse_digits(read_text(path))
        if digits.content not in (None, "data") or (digits.cells == 2).any():
            raise KstError("This file holds a structure, not responses.")
    people = [str(row + 1) for row in range(len(digits.cells))]
    return Responses.from_codes(people, digits.domain.items, digits.cells)


def are_numbered(people: tuple[str, ...]) -> bool:
    return all(name == str(number) for number, name in enumerate(people, 1))


def write_kstio_responses(responses: Responses, path: PathLike) -> None:
    cells = responses.matrix()
    if missing := int(np.isnan(cells).sum()):
        raise KstError(
            f"kstIO's formats have no sign for a missing answer, and {missing:,} are missing. "
            "Write a .csv file instead."
        )
    write_digits(path, responses.items, cells.astype(np.int8), "data")
    lost = {
        "the people's ids": not are_numbered(responses.people),
        "repeated answers": len(responses.answer) > cells.size,
        "the order of the answers": responses.ordered,
        '"I don\'t know" (written as 0)': (responses.answer == UNKNOWN).any(),
    }
    if any(lost.values()):
        warn(f"{path} cannot hold {', '.join(what for what in lost if lost[what])}.")
