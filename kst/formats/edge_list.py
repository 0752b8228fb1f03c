"""Prerequisites as a table with a pair, or an item and all that it needs, in each row."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from kst.errors import KstError, counted, quoted, warn
from kst.files import PathLike
from kst.formats.edge_columns import ALTERNATIVE, EdgeOptions, pair_columns, says_direction
from kst.formats.edge_labels import prerequisite_rows
from kst.formats.prerequisite_cells import Alternatives, CellReader, all_of
from kst.spelling import note_near_twins
from kst.structures.structure import Structure, needs_and_routes
from kst.tables.table import MISSING, Table, as_number, keyword
from kst.tables.writing import write_table


def from_edge_list(table: Table, options: EdgeOptions, path: PathLike) -> Structure:
    """Rows of one item with the same `alternative` form a clause; rows without one join all."""
    if not table.rows:
        raise KstError("There are no rows under the header.")
    before, after = pair_columns(table, options)
    alternative = table.find(ALTERNATIVE)
    items = table.column(after)
    if "" in items:
        fix = "For an item without prerequisites, leave the prerequisite empty instead."
        raise table.error(items.index(""), after, f"The item is missing. {fix}")
    needs = _read_cells(table, before, after, options)
    left_out, words = _rows_left_out(table, needs, before, after, options)

    by_item: dict[str, dict[str, list[Alternatives]]] = {}
    for index, (item, own) in enumerate(zip(items, needs, strict=True)):
        for name in (*chain(*own), item):
            by_item.setdefault(name, {})
        if index not in left_out:
            label = "" if alternative is None else table.rows[index][alternative]
            by_item[item].setdefault(label, []).append(own)
    clauses = {}
    for item, by_label in by_item.items():
        always = by_label.pop("", [])
        clauses[item] = [c for own in by_label.values() or [[]] for c in all_of(always + own)]

    pairs = sum(len(set(chain(*own))) for own in clauses.values())
    if lists := sum(len(own) > 1 or len(own[0]) > 1 for own in needs):
        words += f"; several prerequisites in {counted(lists, 'row')}"
    logging.getLogger("kst").info(
        f"{path}: an edge list of {counted(len(clauses), 'item')} and {counted(pairs, 'pair')}, "
        f"with prerequisites in column {quoted(table.header[c] for c in before)} and the items "
        f"that need them in {table.header[after]!r}{words}."
    )
    note_near_twins(clauses)
    return Structure.from_clauses(clauses)


def _read_cells(
    table: Table, before: list[int], after: int, options: EdgeOptions
) -> list[Alternatives]:
    """What each row says that its item needs."""
    cells = {row[column] for row in table.rows for column in before}
    is_plural = keyword(table.header[before[0]]).endswith(("s", "dependson"))
    reader = CellReader(table.column(after), cells, is_plural)
    if options.separator != "none":
        on_purpose = {row[after] for row in table.rows if not row[before[0]]}
        reader.refuse_lists_of_items(reader.declared - on_purpose - cells)
    blanks = {cell for cell in cells - reader.declared if cell and cell.casefold() in MISSING}
    if not is_plural and (names := sorted(blanks & {"NA", "Na"})):  # names stay text
        warn(f"{quoted(names)} counts as an item. For no prerequisite, leave the cell empty.")
        blanks -= {*names}
    if blanks:
        warn(f"{quoted(sorted(blanks))} was read as no prerequisite. If it is an item, declare it.")

    def read(index: int, column: int) -> Alternatives:
        cell, item = table.rows[index][column], table.rows[index][after]
        try:
            return (
                reader.read(cell, item, options.separator) if cell and cell not in blanks else [[]]
            )
        except KstError as error:
            raise table.error(index, column, str(error)) from None

    return [all_of([read(index, c) for c in before]) for index in range(len(table.rows))]


def _rows_left_out(
    table: Table, needs: list[Alternatives], before: list[int], after: int, options: EdgeOptions
) -> tuple[set[int], str]:
    """The rows whose label says that they are no prerequisites, and words that say so."""
    bare = {index for index, own in enumerate(needs) if own == [[]]}
    others = set(range(len(table.header))) - {*before, after, table.find(ALTERNATIVE)}
    about_items = [c for c in sorted(others) if _describes_items(table, c, after, bare)]
    is_directed = says_direction(table, before[0], options)
    pairs = np.array([index for index in range(len(needs)) if index not in bare], np.int64)
    kept, words = prerequisite_rows(
        table.only_rows(pairs), others, options, is_directed, about_items
    )
    return set(pairs[~np.array(kept, bool)].tolist()), words


def _describes_items(table: Table, column: int, after: int, bare: set[int]) -> bool:
    """Whether a column has one value for an item, even one without prerequisites, as `term` has."""
    values = {(row[after], row[column]) for row in table.rows}
    is_filled = any(table.rows[index][column] for index in bare)
    is_yes_or_no = {as_number(cell or "0") for _, cell in values} <= {0, 1}
    return is_filled and not is_yes_or_no and len(values) == len(set(table.column(after)))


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
        always, routes = needs_and_routes(clauses)
        pairs: list[tuple[str, int | None]] = [(p, None) for p in always]
        pairs += [(p, n) for n, own in enumerate(routes, 1) for p in own]
        for needed, label in pairs:
            later = max(needed, item, key=structure.domain.position)
            bringing_up[later].append((needed, item, label))
    for item in structure.items:
        if needs[item] == [[]] or not bringing_up[item] or {";", "|"} & set(item):
            yield None, item, None
        yield from bringing_up[item]
