"""Prerequisites as a table with one pair a row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from kst.errors import KstError, quoted, warn
from kst.formats.csv_output import write_table
from kst.formats.files import PathLike
from kst.formats.sheet import Sheet
from kst.formats.table import MISSING, Table, keyword
from kst.spelling import note_near_twins
from kst.structures.structure import Structure

_PLURAL = ["prerequisites", "prereqs", "requires", "needs"]
_PREREQUISITE = ["prerequisite", "prereq", *_PLURAL, "from", "source"]
_ITEM = ["item", "topic", "skill", "to", "target"]
ALTERNATIVE = ["alternative", "clause"]
_HEADERS = {*_PREREQUISITE, *_ITEM, *ALTERNATIVE}


def find_edge_list(sheet: Sheet) -> Table | None:
    table = sheet.with_columns(_PREREQUISITE, _ITEM)
    # A table of 0 and 1 may have items that happen to be called "from" and "to".
    if table and len(table.rows) > 1 and all({*row[1:]} <= {"0", "1", "2"} for row in table.rows):
        is_plain = len(table.header) < 4 and set(map(keyword, table.header)) <= _HEADERS
        return table if is_plain else None
    return table


def from_edge_list(table: Table) -> Structure:
    """Rows of one item with the same `alternative` form a clause; rows without one join all."""
    before, after = table.require(_PREREQUISITE), table.require(_ITEM)
    alternative = table.find(ALTERNATIVE)
    if not table.rows:
        raise KstError("There are no rows under the header.")
    needs: dict[str, dict[str, list[str]]] = {}
    for index, row in enumerate(table.rows):
        if not row[after]:
            raise table.error(
                index,
                after,
                "The item is missing. For an item without prerequisites, leave the "
                "prerequisite empty instead.",
            )
        label = row[alternative] if alternative is not None else ""
        prerequisites = [row[before]] if row[before] else []
        for item in prerequisites:
            needs.setdefault(item, {})
        needs.setdefault(row[after], {}).setdefault(label, []).extend(prerequisites)
    _refuse_lists(table, before, set(table.column(after)))
    note_near_twins(needs)
    undeclared = needs.keys() - set(table.column(after))
    if blanks := sorted(name for name in undeclared if name.casefold() in MISSING):
        warn(f"{quoted(blanks)} counts as an item. For no prerequisite, leave the cell empty.")
    return Structure.from_clauses({item: joined_clauses(own) for item, own in needs.items()})


def joined_clauses(by_label: Mapping[str, list[str]]) -> list[list[str]]:
    """One clause for each label. What has no label is in all of them."""
    always = by_label.get("", [])
    return [always + clause for label, clause in by_label.items() if label] or [always]


def require_prerequisites(structure: Structure, holder: str) -> dict[str, list[list[str]]]:
    """Each item's alternatives, where they give exactly the structure's states."""
    if not structure.has_prerequisites:
        raise KstError(
            f"{holder} of prerequisites cannot hold this structure, which is not a learning "
            "space. Write its states or a course file (.toml), or run `kst repair` first."
        )
    return structure.prerequisites(as_declared=True)


def write_edge_list(structure: Structure, path: PathLike) -> None:
    rows = list(_rows(structure))
    width = 3 if any(row[2] for row in rows) else 2
    write_table(path, ["prerequisite", "item", "alternative"][:width], (r[:width] for r in rows))


def _rows(structure: Structure) -> Iterator[tuple[str | None, str, int | None]]:
    """In an order that brings the items up one by one, so that they read back in their order."""
    bringing_up = defaultdict(list)
    needs = require_prerequisites(structure, "A list")
    for item, clauses in needs.items():
        always = [p for p in clauses[0] if all(p in clause for clause in clauses)]
        pairs: list[tuple[str, int | None]] = [(p, None) for p in always]
        pairs += [(p, n) for n, own in enumerate(clauses, 1) for p in own if p not in always]
        for needed, label in pairs:
            later = max(needed, item, key=structure.domain.position)
            bringing_up[later].append((needed, item, label))
    for item in structure.items:
        if needs[item] == [[]] or not bringing_up[item]:
            yield None, item, None
        yield from bringing_up[item]


def _refuse_lists(table: Table, column: int, items: set[str]) -> None:
    """A cell such as "a; b" would otherwise silently become a new item."""
    separators = "[;,|\n]" if keyword(table.header[column]) in _PLURAL else "[;|\n]|, "
    for index, cell in enumerate(table.column(column)):
        if cell not in items and items.issuperset(map(str.strip, re.split(separators, cell))):
            raise table.error(
                index,
                column,
                f"{cell!r} looks like several items. Give each prerequisite a row of its own or, "
                "if it is one item, declare it in a row with an empty prerequisite.",
            )
