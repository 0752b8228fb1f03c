"""Prerequisites as a table with one pair a row."""

import re
from collections import defaultdict
from collections.abc import Iterable

from kst.errors import KstError, quoted, warn
from kst.formats.table import Sheet, Table, keyword
from kst.structures.structure import Structure

_PLURAL = ["prerequisites", "prereqs", "requires", "needs"]
_PREREQUISITE = ["prerequisite", "prereq", *_PLURAL, "from", "source"]
_ITEM = ["item", "topic", "skill", "to", "target"]
_ALTERNATIVE = ["alternative", "clause"]


def find_edge_list(sheet: Sheet) -> Table | None:
    return sheet.with_columns(_PREREQUISITE, _ITEM)


def from_edge_list(table: Table) -> Structure:
    """Rows of one item with the same `alternative` form a clause; rows without one join all."""
    before, after = table.require(_PREREQUISITE), table.require(_ITEM)
    alternative = table.find(_ALTERNATIVE)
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
    _note_near_twins(needs)
    clauses = {}
    for item, by_label in needs.items():
        always = by_label.pop("", [])
        clauses[item] = [always + clause for clause in by_label.values()] or [always]
    return Structure.from_clauses(clauses)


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


def _note_near_twins(items: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for item in items:
        spellings[" ".join(item.casefold().split()).rstrip(".")].append(item)
    for twins in spellings.values():
        if len(twins) > 1:
            warn(f"These are spelled almost alike, but count as different items: {quoted(twins)}.")
