"""The small tables beside a table of answers: answer keys, options, question maps and groups."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from kst.errors import KstError, quoted
from kst.files import PathLike, naming
from kst.response_reader.words import ITEM, KEY, STUDENT
from kst.spelling import alike, folded
from kst.tables.sheet import Sheet, as_text
from kst.tables.table import Table, keyword

if TYPE_CHECKING:
    import pandas as pd

_Value = TypeVar("_Value")

Lookup: TypeAlias = "PathLike | Mapping[Any, Any] | pd.Series[Any]"

_QUESTION = [*ITEM, "q", "number", "no"]
# For each kind of table, the usual headers of its names and of its values.
_HEADERS = {
    "key": (_QUESTION, [*KEY, "answer", "correct"]),
    "options": (_QUESTION, ["options", "choices", "optionsseen"]),
    "guess": (_QUESTION, ["guess", "guessing", "guessingrate", "p"]),
    "post": (["pre", "pretest", "before"], ["post", "posttest", "after"]),
    "group": (STUDENT, ["group", "section", "class", "treatment", "condition", "track"]),
}


def as_lookup(given: Lookup, kind: str) -> dict[str, str]:
    """Text by name, from a mapping or from a file's two columns. Empty values are dropped."""
    if isinstance(given, str | os.PathLike):
        with naming(given):
            return _from_file(Sheet(given), kind)
    if not hasattr(given, "items") or hasattr(given, "columns"):
        raise KstError(f"Expected a file, a dict or a Series, not a {type(given).__name__}.")
    pairs = (given.dropna() if hasattr(given, "dropna") else given).items()
    return {as_text(name): text for name, value in pairs if (text := as_text(value))}


def _from_file(sheet: Sheet, kind: str) -> dict[str, str]:
    usual_names, usual_values = _HEADERS[kind]
    table = sheet.with_columns(usual_names, usual_values) or sheet.with_any_header()
    name, value = table.find(usual_names), table.find(usual_values)
    if value is None and name is None and len(table.rows) == 1 and kind != "group":
        return {n: cell for n, cell in zip(table.header, table.rows[0], strict=True) if cell}
    if len(table.header) == 2 and name is not None and value is None:
        value = 1 - name
    elif len(table.header) == 2 and value is not None and name is None:
        name = 1 - value
    if name is None or value is None:
        raise KstError(f"Expected a header with {usual_names[0]!r} and {usual_values[0]!r}.")
    return _pairs(table, name, value)


def _pairs(table: Table, name: int, value: int) -> dict[str, str]:
    found: dict[str, str] = {}
    for row, (own, cell) in enumerate(zip(table.column(name), table.column(value), strict=True)):
        if own and cell and found.setdefault(own, cell) != cell:
            raise table.error(row, value, f"{own!r} is listed before, with {found[own]!r}.")
    return found


def matched(names: Sequence[str], others: Iterable[str], numbers: bool = False) -> dict[str, str]:
    """For each name, the other that is spelled so, or but for case and spaces.

    With `numbers`, a bare `7` stands for `Q7` or `Item 7` too. No doubtful match is made.
    """
    found: dict[str, str] = {}
    free = list(others)
    forms: list[Callable[[str], Hashable]] = [str, folded]
    if numbers and any(all(keyword(n).lstrip("q").isdigit() for n in ns) for ns in (names, free)):
        forms.append(lambda name: tuple(map(int, re.findall(r"\d{1,9}", name))))
    for form in forms:
        found |= alike([name for name in names if name not in found], free, form)
        taken = set(found.values())
        free = [name for name in free if name not in taken]
    return {name: found[name] for name in names if name in found}


def for_questions(
    values: Mapping[str, _Value], questions: Sequence[str], what: str
) -> list[_Value]:
    found = matched(questions, values, numbers=True)
    if missing := [question for question in questions if question not in found]:
        listed = f" It has {quoted(values, 5)}." if values else ""
        raise KstError(f"{what} lacks {quoted(missing)}.{listed}")
    return [values[found[question]] for question in questions]
