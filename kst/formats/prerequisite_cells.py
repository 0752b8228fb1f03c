"""A cell that may name several prerequisites: `a; b`, `['a', 'b']` or `a and (b or c)`."""

import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, product
from math import prod

from kst.errors import KstError, TooLargeError, quoted
from kst.files import clean

Alternatives = list[list[str]]

MAX_ALTERNATIVES = 1_000
_MAX_DEPTH = 20
_MOST_PIECES_IN_NAME = 41

_MARK = re.compile(r"([;\n|,&()\[\]{}]|(?<![^\s,)\]])(?:and|or)(?![^\s(\[]))", re.IGNORECASE)
_OPENING, _CLOSING = set("([{"), set(")]}")
_JOINS = {";": ";", "\n": ";", "|": "|", ",": "and", "&": "and", "and": "and", "or": "or"}


class CellReader:
    """Splits cells by what the rest of the list shows to be items."""

    def __init__(self, items: Iterable[str], cells: Iterable[str], is_plural: bool) -> None:
        self.declared = set(items)
        self.known = self.declared | {cell for cell in cells if cell and _is_one_name(cell)}
        self.is_plural = is_plural

    def read(self, cell: str, item: str, separator: str | None = None) -> Alternatives:
        """The item's alternatives by this cell."""
        if cell in self.known or separator == "none":
            return [[cell]]
        if (listed := _literal_list(cell)) is not None:
            return [listed]
        if separator is None and self.is_plural and not self._is_list_of_items(cell, item):
            separator = next((mark for mark in ";|\n" if mark in cell), None)
            if cell[0] + cell[-1] in ("[]", "{}"):
                cell, separator = cell[1:-1], separator or ","
        if not separator:
            return self._read_part(cell, item, may_be_name=not self.is_plural)
        parts = filter(None, map(str.strip, cell.split(separator)))
        return all_of([self._read_part(part, item, may_be_name=True) for part in parts])

    def _is_list_of_items(self, text: str, item: str) -> bool:
        # Under "prerequisite", "Mean and median" needs more evidence than "Mean; median" does.
        is_announced = self.is_plural or re.search("[;|]", text)
        names = self._names(text)
        return item not in names and names <= (self.known if is_announced else self.declared)

    def _read_part(self, cell: str, item: str, may_be_name: bool) -> Alternatives:
        if cell in self.known or _is_one_name(cell):
            return [[cell]]
        tokens, names = list(self._tokens(cell)), self._names(cell)
        joins = {_JOINS.get(token.lower()) for token in tokens} - {None}
        if self._is_list_of_items(cell, item):
            if "|" in joins and len(joins) > 1:
                raise KstError('Beside other separators, | may mean "and" or "or". Write which.')
            return _parse(iter(tokens))
        if may_be_name and joins <= {"and"} and names.isdisjoint(self.known):
            return [[cell]]
        mark = next((mark for mark in ";|," if mark in cell), None)
        raise KstError(
            f"{cell!r} may be one item or several items, {quoted(sorted(names))}. Declare each "
            "item in a row with an empty prerequisite, or give "
            + (f'`separator="{mark}"` to split such cells or ' if mark else "")
            + '`separator="none"` to keep them whole.'
        )

    def refuse_lists_of_items(self, items: Iterable[str]) -> None:
        """An item "a; b" beside the items a and b is a list in the wrong column."""
        for item in sorted(items):
            parts = {part.strip() for part in re.split("[;|]", item)}
            if len(parts) > 1 and parts <= self.known:
                raise KstError(
                    f"{item!r} looks like several items. Give each a row of its own or, if it is "
                    "one, declare it in a row with an empty prerequisite."
                )

    def _names(self, text: str) -> set[str]:
        return {token for token in self._tokens(text) if not _MARK.fullmatch(token)}

    def _tokens(self, cell: str) -> Iterator[str]:
        """Names and marks. The longest known name wins, so that its own "and" stays inside it."""
        pieces, start = _MARK.split(cell), 0
        while start < len(pieces):
            end = start + 1
            if pieces[start].strip():
                ends = range(min(len(pieces), start + _MOST_PIECES_IN_NAME), start, -1)
                end = next((e for e in ends if "".join(pieces[start:e]).strip() in self.known), end)
            if token := "".join(pieces[start:end]).strip(" \t"):
                yield token
            start = end


def _is_one_name(cell: str) -> bool:
    """Brackets alone, as in "Point (geometry)", make no list."""
    marks = {mark.lower() for mark in _MARK.findall(cell)}
    return marks.isdisjoint(_JOINS) and cell[0] + cell[-1] not in ("[]", "{}")


def _literal_list(cell: str) -> list[str] | None:
    """A list as Python or JSON writes it. Unquoted ones are left, so that 3.10 stays 3.10."""
    if not re.match(r"""[\[({][\s\[(]*["']""", cell):
        return None
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        names = literal_eval(cell)
        if not isinstance(names, str | dict) and all(isinstance(name, str) for name in names):
            return [name for name in map(clean, names) if name]
    raise KstError(
        f"{cell!r} is not a flat list of names. Write alternatives as a and (b or c), or give "
        '`separator="none"` if it is one name.'
    )


def _parse(tokens: Iterator[str], depth: int = 0) -> Alternatives:
    """Up to the closing bracket. A semicolon binds loosest; other joins do not mix."""
    if depth > _MAX_DEPTH:
        raise TooLargeError(f"Brackets are nested deeper than the limit of {_MAX_DEPTH}.")
    groups: list[tuple[list[Alternatives], set[str]]] = [([], set())]
    expects_name, is_closed = True, False
    for token in tokens:
        terms, joins = groups[-1]
        if is_closed := token in _CLOSING:
            break
        if (join := _JOINS.get(token.lower())) == ";":
            groups.append(([], set()))
        elif join:
            joins.add(join)
        elif expects_name:
            terms.append(_parse(tokens, depth + 1) if token in _OPENING else [[token]])
        else:
            raise KstError(f"A separator is missing before {token!r}, or an item is not declared.")
        expects_name = bool(join)
    if is_closed != bool(depth):
        raise KstError("The brackets do not match.")
    if any(len(joins) > 1 for _, joins in groups):
        raise KstError(
            "This can be read in two ways, such as (a and b) or c, and a and (b or c). Write it "
            'with "and", "or" and brackets.'
        )
    return all_of([[*chain(*terms)] if "or" in joins else all_of(terms) for terms, joins in groups])


def all_of(needs: list[Alternatives]) -> Alternatives:
    """The ways to meet every one of several needs.

    >>> all_of([[["a"]], [["b"], ["c"]]])
    [['a', 'b'], ['a', 'c']]
    """
    if prod(map(len, needs)) > MAX_ALTERNATIVES:
        raise TooLargeError(f"An item has more alternatives than the limit, {MAX_ALTERNATIVES:,}.")
    return [list(chain(*choice)) for choice in product(*needs)]
