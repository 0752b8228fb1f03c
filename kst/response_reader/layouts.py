"""How a platform's export is described, and how a description is laid over a table."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from kst.response_reader.columns import TOTALS, Columns, Marks
from kst.response_reader.long_tables import unknown_layout
from kst.response_reader.options import Options
from kst.response_reader.students import ids_of
from kst.response_reader.words import ALSO_NAMES, SUMMARY
from kst.tables.table import Table, as_number, keyword

_SAMPLE = 100  # rows that show what a column holds


@dataclass(frozen=True)
class Column:
    """A column by its header, by its place or by its cells. All that is given must hold."""

    header: str = ".*"
    at: int | None = None
    from_anchor: int | None = None
    cells: str | None = None  # a pattern that most of them fit


@dataclass(frozen=True)
class Layout:
    """Patterns are regular expressions, for a whole header as it stands or as a keyword.

    `mark` finds each question's column. Its groups `item` and `out_of` give the name and the full
    marks, and `beside` the distance to the question's other columns. Without it, the columns that
    have no role are read as in a plain table.

    Each of the `roles` takes the first of its columns that exists; `student`, `question` and
    `ignored` take all. `skip` leaves out the rows in which a role's cell fits a pattern.
    """

    name: str
    known_by: Sequence[str]
    mark: str | Column | None
    roles: Mapping[str, Sequence[str | Column]]
    item_name: str = "{item}"
    beside: Mapping[str, int] = field(default_factory=dict)
    anchor: str | None = None  # by default, the first question
    requires: Sequence[str] = ()
    words: Mapping[str, float] = field(default_factory=dict)
    skip: Sequence[tuple[str, str, str]] = ()
    finish: Callable[[Columns], None] | None = None  # for what no description can say

    def is_known_by(self, header: Sequence[str]) -> bool:
        cells = set(header)
        return all(any(fits(pattern, cell) for cell in cells) for pattern in self.known_by)

    def columns(self, table: Table, options: Options) -> Columns | None:
        """None if the table turns out to have another layout."""
        found = Columns.as_named(table, options)
        found.layout, found.is_export, found.words = self.name, self.mark is not None, self.words
        sample = table.only_rows(slice(_SAMPLE))
        questions = _find(self.mark, sample, found.free()) if self.mark else []
        is_long = "item" in self.roles
        if is_long:
            questions = found.roles["correct"] or questions[:1]
        elif found.is_long or found.roles["correct"]:
            return None
        if self.mark and not questions:
            return None
        found.marks = [self._marks(table, column, is_long) for column in questions]
        anchors = _find(self.anchor, sample, range(len(table.header))) if self.anchor else []
        anchor = next(iter(anchors or questions), len(table.header))
        for role, wanted in self.roles.items():
            for column in () if found.roles[role] and role != "ignored" else wanted:
                found.roles[role] += _find(column, sample, found.free(), anchor)
                if found.roles[role] and role not in _TAKE_ALL:
                    del found.roles[role][1:]
                    break
        if not all(found.roles[role] for role in self.requires):
            return None
        if is_long and self.mark and not found.has_students:
            raise unknown_layout(found, "No column is known to hold the students.")
        self._skip_rows(found)
        if self.finish:
            self.finish(found)
        _number_twins(found.marks)
        return found

    def _marks(self, table: Table, column: int, is_long: bool) -> Marks:
        beside = {r: column + n for r, n in self.beside.items() if column + n < len(table.header)}
        marks = Marks(beside.pop("mark", column), beside=beside)
        pattern = self.mark.header if isinstance(self.mark, Column) else self.mark or ""
        if is_long or "item" in beside or not (match := fits(pattern, table.header[column])):
            return marks
        parts = match.groupdict()
        if "header" in beside:
            parts["item"] = table.header[beside["header"]]
        marks.item = " ".join(self.item_name.format(**parts).split()) or "Question"
        marks.out_of = as_number(parts.get("out_of") or table.header[marks.column])
        return marks

    def _skip_rows(self, found: Columns) -> None:
        is_total = found.table.each(0, lambda cell: keyword(cell) in SUMMARY - ALSO_NAMES)
        found.drop_rows(is_total, TOTALS)
        for role, pattern, reason in self.skip:
            for column in found.roles[role]:
                rows = found.table.each(column, re.compile(pattern, re.IGNORECASE).fullmatch)
                ids, person = ids_of(found, found.table.only_rows(rows))
                names = [ids[p] for p in person] if reason == UNFINISHED and all(ids) else None
                found.drop_rows(rows, reason, names)


UNFINISHED = "it was not finished"

_TAKE_ALL = "student", "question", "ignored"


def fits(pattern: str, header: str) -> re.Match[str] | None:
    whole = re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch
    return whole(header) or whole(keyword(header))


def _find(wanted: str | Column, table: Table, among: Sequence[int], anchor: int = 0) -> list[int]:
    if isinstance(wanted, str):
        wanted = Column(wanted)
    place = wanted.at if wanted.from_anchor is None else anchor + wanted.from_anchor
    found = [c for c in among if place in (None, c) and fits(wanted.header, table.header[c])]
    if wanted.cells is None:
        return found
    fit = re.compile(wanted.cells, re.DOTALL).fullmatch
    # After the anchor come students' own answers, which may look like anything.
    cells = {c: list(filter(None, table.column(c))) for c in found if not 0 < anchor <= c}
    return [c for c, own in cells.items() if 2 * sum(map(bool, map(fit, own))) > len(own)]


def _number_twins(questions: list[Marks]) -> None:
    """Questions go by their text, and two may have the same."""
    seen = Counter[str | None]()
    for marks in questions:
        seen[marks.item] += 1
        if marks.item and seen[marks.item] > 1:
            marks.item += f" ({seen[marks.item]})"
