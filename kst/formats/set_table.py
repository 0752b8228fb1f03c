"""Tables of 0 and 1 with a column for each item: states, a base or a relation."""

import re
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from kst.bits import from_matrix, union
from kst.errors import KstError, warn
from kst.formats.table import Table, as_number, keyword
from kst.structures.names import Domain
from kst.structures.structure import Structure

Kind = Literal["states", "base", "relation"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_LABEL_HEADERS = {"", "id", "state", "row", "name", "label", "item", "unnamed0"}
_KIND_IN_NAME = {
    "states": r"\bstates\b|\bk?space\b|\bkstructure\b",
    "base": r"\bk?bas(e|is)\b",
    "relation": r"relation\b",
}
_LARGEST_BASE_CHECKED = 3_000

Cells = NDArray[np.int8]


def from_set_table(table: Table, kind: Kind | None, file_stem: str) -> Structure:
    if not table.rows:
        raise KstError("There are no rows under the header.")
    labelled = _has_labels(table)
    items = table.header[labelled:]
    if len(items) > len(set(items)) and set(map(as_number, items)) <= {0, 1, 2}:
        raise KstError("The first row must name the items.")
    return from_cells(
        Domain(items),
        _cells(table, labelled),
        kind,
        file_stem,
        table.column(0) if labelled else None,
    )


def from_cells(
    domain: Domain, cells: Cells, kind: Kind | None, file_stem: str, labels: list[str] | None = None
) -> Structure:
    if labels and sorted(labels) == sorted(domain.items):
        cells = cells[np.argsort([domain.position(label) for label in labels])]
    kind = kind or _kind_by_evidence(cells, file_stem)
    if kind != "base" and (cells == 2).any():
        raise KstError(f"The table holds a 2, which has a meaning in a base but not in {kind}.")
    if kind == "relation":
        if cells.shape[0] != cells.shape[1]:
            raise KstError("A relation needs one row for each item.")
        pairs = [(domain.items[i], domain.items[j]) for i, j in np.argwhere(cells) if i != j]
        return Structure.from_prerequisites(pairs, domain.items)
    sets = from_matrix(cells > 0)
    if kind == "states" and (repeats := len(sets) - len(set(sets))):
        warn(f"{repeats:,} of the {len(sets):,} rows repeat a state; each state counts once.")
    return Structure.from_masks(domain, sets, as_base=kind == "base")


def _has_labels(table: Table) -> bool:
    if not table.header[0]:
        return True
    if keyword(table.header[0]) not in _LABEL_HEADERS or len(table.header) == 1:
        return False
    return any(as_number(cell) not in (0, 1) for cell in set(table.column(0)))


def _cells(table: Table, skip: int) -> Cells:
    values: dict[str, int] = {}
    cells = np.empty((len(table.rows), len(table.header) - skip), np.int8)
    for index, row in enumerate(table.rows):
        for cell in set(row[skip:]) - values.keys():
            if (value := as_number(cell)) not in (0, 1, 2):
                column = next(
                    c for c in range(skip, len(row)) if as_number(row[c]) not in (0, 1, 2)
                )
                raise table.error(
                    index,
                    column,
                    f"Expected 0 or 1, not {row[column] or 'an empty cell'}. "
                    "A structure is a table of 0 and 1 under the items' names, or has the two "
                    "columns 'prerequisite' and 'item'.",
                )
            values[cell] = int(value)
        cells[index] = list(map(values.__getitem__, row[skip:]))
    return cells


def _kind_by_evidence(cells: Cells, file_stem: str) -> Kind:
    if (cells == 2).any():
        return "base"
    words = re.sub(r"[\W\d_]", " ", file_stem.casefold())
    named = [kind for kind in KINDS if re.search(_KIND_IN_NAME[kind], words)]
    possible = _possible_kinds(cells)
    if len(named) == 1 and named[0] in possible:
        return named[0]
    if len(possible) == 1 and not named:
        return possible[0]
    choices = " or ".join(kind for kind in KINDS if kind in possible + named or not possible)
    raise KstError(
        f"This table could be read as {choices}. Say which with --kind (in Python, kind=...)."
    )


def _possible_kinds(cells: Cells) -> list[Kind]:
    sets = from_matrix(cells > 0)
    has_empty, has_full = 0 in sets, bool(cells.all(axis=1).any())
    irreducible = len(sets) <= _LARGEST_BASE_CHECKED and all(
        union(other for other in sets if other != s and not other & ~s) != s for s in sets
    )
    diagonal = set(cells.diagonal().tolist()) if cells.shape[0] == cells.shape[1] else set()
    could_be: dict[Kind, bool] = {
        "states": has_empty or has_full or not irreducible,
        "base": not has_empty,
        "relation": len(diagonal) == 1,
    }
    return [kind for kind in KINDS if could_be[kind]]
