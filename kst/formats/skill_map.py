"""A skill map as a table: a column of 0 and 1 for each skill, or a row for each item and skill."""

import re
from collections import defaultdict

from kst.errors import KstError
from kst.files import PathLike, naming
from kst.formats.edge_columns import ALTERNATIVE
from kst.formats.edge_list import joined_clauses
from kst.formats.set_table import without_remarks
from kst.spelling import note_near_twins
from kst.structures.names import Domain
from kst.tables.sheet import Sheet
from kst.tables.table import Table, as_number, keyword

_ITEM = ["item", "problem", "question", "task", "topic", "items"]
_SKILL = ["skill", "skills", "attribute", "kc"]


def read_skill_map(path: PathLike) -> dict[str, list[list[str]]]:
    """Each item's alternative sets of skills, as `from_skills` takes them."""
    with naming(path):
        sheet = Sheet(path)
        long = sheet.with_columns(_ITEM, _SKILL)
        table = long or without_remarks(sheet.with_any_header())
        if not table.rows:
            raise KstError("There are no rows under the header.")
        column = table.find(_ITEM) or 0
        if "" in (items := table.column(column)):
            raise table.error(items.index(""), column, "The item is missing.")
        note_near_twins(dict.fromkeys(items))
        return _from_long(table, items) if long else _from_wide(table, column)


def _from_long(table: Table, items: list[str]) -> dict[str, list[list[str]]]:
    column, alternative = table.require(_SKILL), table.find(ALTERNATIVE)
    skills = table.column(column)
    for index, cell in enumerate(skills):
        parts = {part.strip() for part in re.split("[;,|\n]", cell)}
        if len(parts) > 1 and (keyword(table.header[column]) == "skills" or parts & set(skills)):
            raise table.error(index, column, f"{cell!r} looks like several skills: one a row.")
    note_near_twins(dict.fromkeys(skills))
    ways: dict[str, dict[str, list[str]]] = {item: defaultdict(list) for item in items}
    for row, item, skill in zip(table.rows, items, skills, strict=True):
        if skill:
            ways[item]["" if alternative is None else row[alternative]].append(skill)
    return {item: joined_clauses(own) for item, own in ways.items()}


def _from_wide(table: Table, column: int) -> dict[str, list[list[str]]]:
    is_named = keyword(table.header[column]) in ("", "unnamed0", "id", *_ITEM)
    if not is_named and all(as_number(cell) in (0, 1) for cell in table.column(column)):
        raise KstError("A skill map needs a column 'item' with the items' names.")
    skills = [index for index in range(len(table.header)) if index != column]
    if not skills:
        raise KstError("A skill map needs a column for each skill, or a column 'skill'.")
    Domain([table.header[index] for index in skills])
    ways = defaultdict(list)
    for number, row in enumerate(table.rows):
        values = {index: as_number(row[index] or "0") for index in skills}
        for index in (index for index in skills if values[index] not in (0, 1)):
            raise table.error(number, index, f"Expected 0 or 1, not {row[index]!r}.")
        ways[row[column]].append([table.header[index] for index in skills if values[index]])
    return dict(ways)
