"""Tables of 0 and 1 with a column for each item: states, a base or a relation."""

import re
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from kst.bits import from_matrix, to_matrix, transpose, union
from kst.errors import KstError, quoted, warn
from kst.files import PathLike
from kst.response_reader.words import REMARKS
from kst.structures.clause_family import ClauseFamily
from kst.structures.names import Domain
from kst.structures.structure import Structure
from kst.tables.kstio import Cells
from kst.tables.table import Table, as_number, keyword
from kst.tables.writing import write_table

Kind = Literal["states", "base", "relation"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_LABEL_HEADERS = {"", "id", "state", "row", "name", "label", "item", "unnamed0"}
_WORDS_IN_NAME = {
    "states": r"\bstates\b|\bk?space\b|\bkstructure\b",
    "base": r"\bk?bas(e|is)\b",
    "relation": r"relation\b",
    "surmise-function": r"surmise ?function",
    "edges": r"\b(edges|graph|prerequisites)\b",
    "responses": r"\b(kdata|responses?|answers)\b",
}
_LARGEST_BASE_CHECKED = 3_000


def from_set_table(table: Table, kind: Kind | None, file_stem: str) -> Structure:
    if not table.rows:
        raise KstError("There are no rows under the header.")
    labelled = _has_labels(table)
    items = table.header[labelled:]
    if len(items) > len(set(items)) and set(map(as_number, items)) <= {0, 1, 2}:
        raise KstError("The first row must name the items.")
    domain, cells = Domain(items), _cells(table, labelled)
    labels = table.column(0) if labelled else []
    if sorted(labels) == sorted(items):
        cells = cells[np.argsort([domain.position(label) for label in labels])]
    elif labels and keyword(table.header[0]) == "item" and not kind:
        if not set(labels) <= set(items):
            raise KstError(
                "The rows are items and the columns are not. If this is a skill map, use "
                "`kst build skills`; otherwise say what the rows are with `kind=`."
            )
        kind = "base"  # a surmise function: each row is an atom of its item
    return from_cells(domain, cells, kind, file_stem)


def from_cells(domain: Domain, cells: Cells, kind: Kind | None, file_stem: str) -> Structure:
    if not kind and names_responses(file_stem):
        raise KstError("By its name this holds responses. If it is a structure, give `kind=`.")
    if not kind:
        kind = _single_kind(_kinds_by_evidence(cells, file_stem))
        if kind == "base" and not kind_in_name(file_stem) and cells.max() < 2:
            warn("The rows were read as a base: their unions are the states. See `kind=`.")
    if kind != "base" and (cells == 2).any():
        raise KstError(f"The table holds a 2, which has a meaning in a base but not in {kind}.")
    if kind == "relation":
        if cells.shape[0] != cells.shape[1]:
            raise KstError("A relation needs one row for each item.")
        pairs = [(domain.items[i], domain.items[j]) for i, j in np.argwhere(cells) if i != j]
        structure = Structure.from_prerequisites(pairs, domain.items)
        structure.declared = []  # a relation is meant to have its transitive pairs
        return structure
    sets = from_matrix(cells > 0)
    if kind == "states" and (repeats := len(sets) - len(set(sets))):
        warn(f"{repeats:,} of the {len(sets):,} rows repeat a state; each state counts once.")
    return Structure.from_masks(domain, sets, as_base=kind == "base")


def without_remarks(table: Table) -> Table:
    """A table of 0 and 1 without its columns of notes."""
    remarks = [
        column
        for column, name in enumerate(table.header)
        if column and keyword(name) in REMARKS
        if all(as_number(cell) is None for cell in table.values(column))
    ]
    if remarks:
        warn(f"These columns were left out: {quoted(table.header[column] for column in remarks)}.")
    return table.only_columns([c for c in range(len(table.header)) if c not in remarks])


def _has_labels(table: Table) -> bool:
    if not table.header[0]:
        return True
    if keyword(table.header[0]) not in _LABEL_HEADERS or len(table.header) == 1:
        return False
    values = set(map(as_number, table.column(0)))
    return not values <= {0, 1, 2} or (2 in values and len(values) == len(table.rows))


def _cells(table: Table, skip: int) -> Cells:
    values: dict[str, int] = {}
    cells = np.empty((len(table.rows), len(table.header) - skip), np.int8)
    for index, row in enumerate(table.rows):
        for cell in set(row[skip:]) - values.keys():
            if (value := as_number(cell)) not in (0, 1, 2):
                column = next(
                    c for c in range(skip, len(row)) if as_number(row[c]) not in (0, 1, 2)
                )
                raise _bad_cell_error(table, index, column)
            values[cell] = int(value)
        cells[index] = list(map(values.__getitem__, row[skip:]))
    return cells


def _bad_cell_error(table: Table, row: int, column: int) -> KstError:
    """One bad cell is a slip. A column of them is an edge list whose header is not known."""
    cells = table.column(column)
    if 2 * sum(as_number(cell) in (0, 1) or not cell for cell in cells) >= len(cells):
        return table.error(row, column, f"Expected 0 or 1, not {cells[row] or 'an empty cell'}.")
    return KstError(
        f"This is no table of 0 and 1 (row {table.numbers[row]} has {cells[row]!r}), and its first "
        f"row, {quoted(table.header)}, does not name the columns 'prerequisite' and 'item'. If it "
        "is an edge list with other headers, name them with `prerequisite=` and `dependent=`. If "
        "it has no header, say which way it runs: `prerequisite=1` and `dependent=2`, or "
        "`prerequisite=2` and `dependent=1`."
    )


def contents_in_name(file_stem: str) -> list[str]:
    """What the words of a file's name say that it holds."""
    words = re.sub(r"[\W\d_]", " ", file_stem.casefold())
    return [content for content, said in _WORDS_IN_NAME.items() if re.search(said, words)]


def kind_in_name(file_stem: str) -> Kind | None:
    said = {"base" if c == "surmise-function" else c for c in contents_in_name(file_stem)}
    named = [kind for kind in KINDS if kind in said]
    return named[0] if len(named) == 1 else None


def names_responses(file_stem: str) -> bool:
    return not kind_in_name(file_stem) and "responses" in contents_in_name(file_stem)


def is_evident(cells: Cells, file_stem: str, kind: Kind) -> bool:
    """Whether a table would be read as this kind without being told."""
    return not names_responses(file_stem) and _kinds_by_evidence(cells, file_stem) == [kind]


def _kinds_by_evidence(cells: Cells, file_stem: str) -> list[Kind]:
    if cells.max() == 2:
        return ["base"]
    possible, named = _possible_kinds(cells), kind_in_name(file_stem)
    if named in possible:
        return [named]
    return [kind for kind in KINDS if kind in possible or kind == named]


def _single_kind(kinds: list[Kind]) -> Kind:
    if len(kinds) > 1:
        raise KstError(f"This table could be read as {' or '.join(kinds)}. Say which with `kind=`.")
    return kinds[0]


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


def to_cells(structure: Structure, kind: Kind) -> Cells:
    """The table of a kind. A kind that would add states is refused."""
    if kind == "states":
        return structure.state_matrix().view(np.int8)
    space = _as_space(structure, "A base" if kind == "base" else "A relation")
    if kind == "base":
        return _by_item(structure, space.base or [0])
    if any(len(own) != 1 for own in space.clauses):
        raise KstError(
            "A relation cannot hold alternative prerequisites or an item that is in no state. "
            "Write a base instead."
        )
    return _by_item(structure, transpose(space.necessary, space.size))[structure.notion_of]


def marked_base(structure: Structure) -> Cells:
    """The base as kstIO writes it: 1 for the items whose atom the set is, and 2 for its others."""
    space = structure.family.span
    owners = dict.fromkeys(space.base or [0], 0)
    for notion in range(space.size):
        for atom in space.atoms(notion):
            owners[atom] |= 1 << notion
    held, owned = _by_item(structure, list(owners)), _by_item(structure, list(owners.values()))
    return np.int8(2) * held - owned


def _as_space(structure: Structure, holder: str) -> ClauseFamily:
    if not structure.family.is_span:
        raise KstError(
            f"{holder} stands for all unions of its sets, the empty one too, and would add states "
            "to this list. Write the states, or close it first with `kst repair`."
        )
    return structure.family.span


def _by_item(structure: Structure, sets: list[int]) -> Cells:
    return to_matrix(sets, structure.family.size)[:, structure.notion_of].astype(np.int8)


def write_surmise_function(structure: Structure, path: PathLike) -> None:
    """One row for each atom of each item, as kstIO has it."""
    space = _as_space(structure, "A surmise function")
    rows = [
        [item, *row]
        for item, notion in zip(structure.items, structure.notion_of.tolist(), strict=True)
        for row in _by_item(structure, space.atoms(notion)).tolist()
    ]
    if not rows:
        raise KstError("No item is in any state, so there is no surmise function to write.")
    write_table(path, ["Item", *structure.items], rows)
    if len(rows) == len(structure.items) and kind_in_name(Path(path).stem) != "base":
        warn(f'{path} does not show what it holds: read it with `kind="base"`.')
