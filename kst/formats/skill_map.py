"""A skill map as a table: a column of 0 and 1 for each skill, or a row for each item and skill."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kst.building.skills import SkillsByItem, delineate
from kst.errors import KstError
from kst.files import PathLike, naming
from kst.formats.edge_columns import ALTERNATIVE
from kst.formats.edge_list import joined_clauses
from kst.formats.set_table import without_remarks
from kst.spelling import as_mistyped, note_near_twins
from kst.structures.names import Domain
from kst.structures.structure import Structure
from kst.tables.sheet import Sheet, frame_table
from kst.tables.table import Table, as_number, keyword

if TYPE_CHECKING:
    import pandas as pd

_ITEM = ["item", "problem", "question", "task", "topic", "items"]
_SKILL = ["skill", "skills", "attribute", "kc"]


def from_skills(
    skill_map: "SkillsByItem | pd.DataFrame | PathLike",
    competence: Structure | None = None,
    *,
    any_skill: bool = False,
) -> Structure:
    """The structure whose states are the sets of items that some set of skills solves.

    A BLIM on it is the DINA model, or with `any_skill` the DINO model. The structure keeps the
    names of its `skills`, for `kst.skill_mastery`.

    Parameters
    ----------
    skill_map : DataFrame, path or mapping
        A Q-matrix, with a column of 0 and 1 for each skill, and the items' names in its index or
        in a column. An item's rows are alternatives: all skills of any one row solve it. Or a
        table with the columns `item`, `skill` and perhaps `alternative`. Or a mapping from each
        item to its alternative lists of skills.
    competence : Structure, optional
        A structure on the skills, which says what sets of them a student may have.
    any_skill : bool, default False
        Any one of an item's skills is enough.

    Returns
    -------
    Structure

    Examples
    --------
    >>> import pandas as pd
    >>> q_matrix = pd.DataFrame({"add": [1, 1], "carry": [0, 1]}, index=["3+4", "38+47"])
    >>> sums = from_skills(q_matrix)
    >>> sums.skills, sums.surmise_relation()
    (('add', 'carry'), [('3+4', '38+47')])
    >>> from_skills({"a": [["add"]], "b": [["add", "carry"], ["calculator"]]}).count_states()
    4

    References
    ----------
    Doignon (1994); Düntsch and Gediga (1995).
    """
    if isinstance(skill_map, Mapping):
        return delineate(skill_map, competence, any_skill)
    if isinstance(skill_map, str | os.PathLike):
        with naming(skill_map):
            sheet = Sheet(skill_map)
            needed, order = _read(sheet.with_columns(_ITEM, _SKILL) or sheet.with_any_header())
    elif hasattr(skill_map, "columns"):
        needed, order = _read(_frame_with_items(skill_map))
    else:
        kind = type(skill_map).__name__
        raise KstError(f"A skill map is a DataFrame, a file or a mapping by item, not a {kind}.")
    return delineate(needed, competence, any_skill, order)


def _frame_with_items(frame: "pd.DataFrame") -> Table:
    """The index has the items' names, unless a column does or it only counts the rows from 0."""
    table, levels = frame_table(frame), frame.index.nlevels if any(frame.index.names) else 1
    columns = table.only_columns(range(levels, len(table.header)))
    if not columns.header or any(keyword(name) in _ITEM for name in table.header[:levels]):
        return table
    has_names = columns.find(_ITEM) is not None or any(map(_is_name, columns.column(0)))
    only_counts = not frame.index.name and list(frame.index) == list(range(len(frame)))
    if has_names or only_counts:
        return columns
    return replace(table, header=["item", *table.header[1:]])


def _is_name(cell: str) -> bool:
    return bool(cell) and as_number(cell) not in (0, 1)


def _read(table: Table) -> tuple[SkillsByItem, list[str]]:
    """Each item's alternative sets of skills, and the order of the skills' columns."""
    is_long = table.find(_ITEM) is not None and table.find(_SKILL) is not None
    table = table if is_long else without_remarks(table)
    if not table.rows:
        raise KstError("There are no rows under the header.")
    column = table.find(_ITEM) or 0
    if "" in (items := table.column(column)):
        raise table.error(items.index(""), column, "The item is missing.")
    note_near_twins(dict.fromkeys(items))
    if is_long:
        return _from_long(table, items), []
    return _from_wide(table, column), table.header[:column] + table.header[column + 1 :]


def _from_long(table: Table, items: list[str]) -> dict[str, list[list[str]]]:
    column, alternative = table.require(_SKILL), table.find(ALTERNATIVE)
    skills = table.column(column)
    for index, cell in enumerate(skills):
        parts = {part.strip() for part in re.split("[;,|\n]", cell)}
        if len(parts) > 1 and (keyword(table.header[column]) == "skills" or parts & set(skills)):
            raise table.error(index, column, f"{cell!r} looks like several skills: one a row.")
    note_near_twins(dict.fromkeys(skills), as_mistyped)
    ways: dict[str, dict[str, list[str]]] = {item: defaultdict(list) for item in items}
    for row, item, skill in zip(table.rows, items, skills, strict=True):
        if skill:
            ways[item]["" if alternative is None else row[alternative]].append(skill)
    return {item: joined_clauses(own) for item, own in ways.items()}


def _from_wide(table: Table, column: int) -> dict[str, list[list[str]]]:
    is_named = keyword(table.header[column]) in ("", "unnamed0", "id", *_ITEM)
    if not is_named and all(as_number(cell) in (0, 1) for cell in table.column(column)):
        raise KstError("A skill map needs the items' names, as in a column 'item'.")
    skills = [index for index in range(len(table.header)) if index != column]
    if not skills:
        raise KstError("A skill map needs a column for each skill, or a column 'skill'.")
    note_near_twins(Domain([table.header[index] for index in skills]).items, as_mistyped)
    ways = defaultdict(list)
    for number, row in enumerate(table.rows):
        values = {index: as_number(row[index] or "0") for index in skills}
        for index in (index for index in skills if values[index] not in (0, 1)):
            raise table.error(number, index, f"Expected 0 or 1, not {row[index]!r}.")
        ways[row[column]].append([table.header[index] for index in skills if values[index]])
    return dict(ways)
