"""Which column of a table is what. Every layout comes to this, and is then read the same way."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kst.bits import Bools, Ints
from kst.errors import KstError, counted
from kst.reading import LeftOut
from kst.response_reader.lookups import as_lookup
from kst.response_reader.options import Options, listed
from kst.tables.table import Row, Table, keyword

ROW = "row"  # as the occasion: each row is one
NOT_NEEDED = "not needed"
TOTALS = "it holds averages or totals"

_NAMED_ROLES = "student", "item", "question", "occasion", "time", "order"
_SHOWN_ROLES = (*_NAMED_ROLES, "name", "first_name", "last_name", "cohort", "attempt", "out_of")


@dataclass
class Marks:
    """A column of marks. `beside` has its own columns of `item`, `given`, `out_of` and so on."""

    column: int
    item: str | None = None  # where the header names it
    out_of: float | None = None
    beside: dict[str, int] = field(default_factory=dict)


@dataclass
class Columns:
    """A table without the rows that are no answers, and its columns by role."""

    table: Table
    rows: int  # under the header, before any were dropped
    layout: str = ""
    is_export: bool = False  # of a platform, which has a row also for who did not take the test
    roles: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    marks: list[Marks] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # as items, whatever their header
    key: dict[str, str] = field(default_factory=dict)  # the right answers, by question
    words: Mapping[str, float] = field(default_factory=dict)  # by pattern: what a cell means
    left_out: list[LeftOut] = field(default_factory=list)

    @classmethod
    def as_named(cls, table: Table, options: Options) -> Self:
        """With the roles that the user has stated, which nothing overrules."""
        if not len(table.numbers):
            raise KstError("There are no rows under the header.")
        columns = cls(table, len(table.numbers))
        for role in _NAMED_ROLES:
            if (name := getattr(options, role)) and (role, name) != ("occasion", ROW):
                # DataShop repeats a header for each of a step's skills.
                header = table.header[table.named(name)]
                columns.roles[role] = [c for c, own in enumerate(table.header) if own == header]
        columns.roles["ignored"] = list(map(table.named, listed(options.ignore)))
        columns.kept = list(map(table.named, listed(options.keep)))
        if options.correct:
            columns.roles["correct"] = [table.named(options.correct)]
        if isinstance(options.out_of, str):
            columns.roles["out_of"] = [table.named(options.out_of)]
        if options.key is not None:
            columns.key = as_lookup(options.key, "key")
        if options.group and (group := table.find([keyword(options.group)])) is not None:
            columns.roles["group"] = [group]
        return columns

    @property
    def is_long(self) -> bool:
        return bool(self.roles["item"] or self.roles["question"])

    @property
    def has_students(self) -> bool:
        return any(self.roles[role] for role in ("student", "name", "first_name", "last_name"))

    @property
    def item_columns(self) -> list[int]:
        """Where no column has the items, each question is one."""
        return self.roles["item"] or self.roles["question"]

    def labels(
        self, columns: list[int], combine: Callable[[Row], str] | None = None
    ) -> tuple[tuple[str, ...], Ints]:
        """The distinct texts of some columns, and each row's. That is -1 for an empty cell."""
        texts, position = self.table.distinct(columns, combine)
        is_named = np.array(list(map(bool, texts)), np.bool_)
        return tuple(filter(None, texts)), np.where(is_named, is_named.cumsum() - 1, -1)[position]

    def shown(self) -> dict[str, str]:
        """For the account of the reading: the headers by role."""
        header = [name or "the first column" for name in self.table.header]
        roles = {role.replace("_", " "): self.roles[role] for role in _SHOWN_ROLES}
        shown = {r: " + ".join(dict.fromkeys(header[c] for c in own)) for r, own in roles.items()}
        marks = header[self.marks[0].column] if self.is_long else counted(len(self.marks), "column")
        return {role: headers for role, headers in shown.items() if headers} | {"marks": marks}

    def free(self) -> list[int]:
        """The columns that have no role yet."""
        taken = {column for own in self.roles.values() for column in own}
        taken.update(c for marks in self.marks for c in (marks.column, *marks.beside.values()))
        return [column for column in range(len(self.table.header)) if column not in taken]

    def leave_rows(self, rows: Bools, reason: str, names: list[str] | None = None) -> None:
        """Note some rows as left out: as attempts of the students named, or by their numbers."""
        if names is not None:
            self.left_out += [LeftOut("attempt", name, reason) for name in names]
        elif len(numbers := self.table.numbers[rows]):
            more = ", ..." if len(numbers) > 5 else ""
            name = f"row {', '.join(map(str, numbers[:5]))}{more}"
            self.left_out.append(LeftOut("row", name, reason, len(numbers)))

    def drop_rows(self, rows: Bools, reason: str, names: list[str] | None = None) -> None:
        if np.any(rows):
            self.leave_rows(rows, reason, names)
            self.table = self.table.only_rows(~rows)

    def leave_columns(self, columns: list[int], reason: str) -> None:
        header = self.table.header
        self.left_out += [LeftOut("column", header[c], reason) for c in columns if header[c]]
        self.roles["ignored"] += columns
