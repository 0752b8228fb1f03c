"""Which columns of an edge list hold the prerequisites and the items."""

import re
from dataclasses import dataclass
from itertools import product

from kst.errors import KstError, quoted, warn
from kst.tables.sheet import Sheet
from kst.tables.table import Table, as_number, keyword


@dataclass(frozen=True)
class EdgeOptions:
    """What a user may say of an edge list. `read_structure` explains each."""

    prerequisite: str | int | None = None
    dependent: str | int | None = None
    label: str | int | None = None
    label_values: str | None = None
    separator: str | None = None


def _header_spellings(starts: str, nouns: str = "") -> set[str]:
    """Headers such as `prereq`, `prereq_course` and `prereq_course_id`."""
    endings = ["", "s", "id", "ids", "name", "names", "code", "codes", "title", "number"]
    return set(map("".join, product(starts.split(), ["", *nouns.split()], endings)))


_NOUNS = "item topic skill concept course exercise lesson module unit subject node kc"
_NEEDS = "prerequisite prereq requisite requires required needs dependson dependency dependencies"
_NUMBERED = {f"{word}{n}" for word in ("prerequisite", "prereq") for n in range(1, 21)}
_PREREQUISITE = _header_spellings(_NEEDS, _NOUNS) | _NUMBERED
_START = _header_spellings("from source src parent predecessor before pre", _NOUNS)
_END = _header_spellings("to target dst destination child successor after post dependent", _NOUNS)
_ITEM = _header_spellings(_NOUNS)
_ANY_NAME = {"name", "id", "code", "title"}
ALTERNATIVE = ["alternative", "clause"]
_PLAIN = {*_PREREQUISITE, *_ITEM, *ALTERNATIVE, "from", "to", "source", "target", "label"}


def find_edge_list(sheet: Sheet, options: EdgeOptions | None = None) -> Table | None:
    """The table, if its header or the options show it to be an edge list."""
    options = options or EdgeOptions()
    named = [str(name) for name in (options.prerequisite, options.dependent) if name is not None]
    if named and all(map(str.isdecimal, named)):
        return _without_header(sheet, named)
    if named:
        return sheet.with_columns(*([keyword(name)] for name in named)) or sheet.with_any_header()
    table = sheet.with_columns(_PREREQUISITE, _END | _ITEM | _ANY_NAME)
    table = table or sheet.with_columns(_START, _END | _ITEM)
    # A table of 0 and 1 may have items that happen to be called "from" and "to".
    if table and len(table.rows) > 1 and all({*row[1:]} <= {"0", "1", "2"} for row in table.rows):
        is_plain = len(table.header) < 4 and set(map(keyword, table.header)) <= _PLAIN
        return table if is_plain else None
    return table


def _without_header(sheet: Sheet, numbers: list[str]) -> Table:
    if len(numbers) < 2:
        raise KstError("Without a header, give both `prerequisite=` and `dependent=`.")
    table = sheet.without_header()
    columns = [table.column(table.named(number)) for number in numbers]
    first = [cells[0] for cells in columns]
    if len(table.rows) > 1 and all(set(first).isdisjoint(cells[1:]) for cells in columns):
        warn(
            f"The first row was read as a pair, but {quoted(first)} occur nowhere else. If they "
            "are a header, name the columns by them and not by number."
        )
    return table


def pair_columns(table: Table, options: EdgeOptions) -> tuple[list[int], int]:
    """The columns of prerequisites (`prereq 1`, `prereq 2`, or just one), and that of items."""
    before, after = (
        [] if name is None else [table.named(str(name))]
        for name in (options.prerequisite, options.dependent)
    )
    if before and before == after:
        raise KstError("`prerequisite=` and `dependent=` name the same column.")

    def headed(words: set[str]) -> list[int]:
        free = (c for c in range(len(table.header)) if c not in before + after)
        return [c for c in free if keyword(table.header[c]) in words]

    if not before:
        before = [c for c in headed(_PREREQUISITE) if not _says_yes_or_no(table, c)] or headed(
            _START
        )
        if not before or not all(keyword(table.header[c]) in _NUMBERED for c in before):
            before = [_single_column(table, before, "the prerequisites", "prerequisite")]
    if not after:
        after = headed(_END) if keyword(table.header[before[0]]) in _START else []
        after = after or _columns_referred_to(table, before[0], headed(_END | _ITEM | _ANY_NAME))
    return before, _single_column(table, after, "the items that need them", "dependent")


def _says_yes_or_no(table: Table, column: int) -> bool:
    """Whether a column `prerequisite` says yes or no of a pair that stands in two others."""
    others = (cell for row in table.rows for c, cell in enumerate(row) if c != column)
    return (
        len(table.header) > 2
        and set(map(as_number, set(table.column(column)))) <= {0, 1}
        and any(cell and as_number(cell) is None for cell in others)
    )


def _columns_referred_to(table: Table, before: int, candidates: list[int]) -> list[int]:
    """Of a catalogue's `code`, `name` and `topic`, those that its prerequisites refer to."""
    cells = set(table.column(before))
    needed = cells | {p.strip() for c in cells for p in re.split(r"[;,|\[\]'\"()]| and | or ", c)}
    shared = {c: len(needed.intersection(table.column(c)) - {""}) for c in candidates}
    if most := max(shared.values(), default=0):
        return [c for c in candidates if 4 * shared[c] > most]
    return [c for c in candidates if keyword(table.header[c]) == "item"] or candidates


def _single_column(table: Table, columns: list[int], content: str, argument: str) -> int:
    if len(columns) != 1:
        names = quoted([table.header[c] for c in columns] or table.header)
        raise KstError(f"Which column holds {content}, of {names}? Name it with `{argument}=`.")
    return columns[0]


def says_direction(table: Table, before: int, options: EdgeOptions) -> bool:
    """Whether the header or the user says "prerequisite", and not just "from"."""
    return options.prerequisite is not None or keyword(table.header[before]) in _PREREQUISITE
