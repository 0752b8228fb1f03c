"""Questions that show their own answer in another writing, as "Simplify 2x + 3x" does."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from items.marking.equality.work import limited_work
from items.marking.forms import shapes
from items.marking.forms.form import Setting
from items.marking.forms.symbols import parsed, same_statement, same_value
from items.marking.syntax.spelling import MOST_TYPED, RetypeError
from items.marking.syntax.tokens import NAMED
from items.marking.syntax.tree import Node, is_expression, variables, walk

_WORD = re.compile(r"\b(?:[A-Za-z]{3,}|a[nst]|b[ey]|i[fnst]|o[fnr]|[st]o)\b")
_PUNCTUATION = re.compile(r"[:;?\"“”]|[.,] ")
_MOST_FORMULAS = 12


def _solved_for(node: Node) -> set[Node]:
    """The letters that stand alone on one side, and not on the other."""
    alone = [side for side in node.parts if side.kind == "name"]
    return {side for side in alone if sum(part == side for part in walk(node)) == 1}


_SHAPES: tuple[Callable[[Node], bool], ...] = (
    shapes.is_expanded_and_reduced,
    shapes.is_factored,
    shapes.is_simplest_radical,
    shapes.is_simplest_rational,
)


def is_unfinished(typed: Node, key: Node, setting: Setting) -> bool:
    """Whether an answer lacks all that the key has gained over an equal formula of the question."""
    if shapes.in_order(typed) == shapes.in_order(key) or is_expression(typed) != is_expression(key):
        return False
    for given in _formulas(setting):
        with suppress(RetypeError), limited_work():
            if _is_rewritten_as(given, key, setting) and not _gains(typed, key, given):
                return True
    return False


def _formulas(setting: Setting) -> Iterator[Node]:
    text = _WORD.sub(lambda word: word[0] if NAMED.fullmatch(word[0]) else ":", setting.prompt)
    pieces = [piece for piece in map(str.strip, _PUNCTUATION.split(text)) if len(piece) > 1]
    for piece in pieces[:_MOST_FORMULAS]:
        with suppress(RetypeError):
            if len(piece) <= MOST_TYPED:
                yield parsed(piece, setting.notation)


def _is_rewritten_as(given: Node, key: Node, setting: Setting) -> bool:
    if shapes.in_order(given) == shapes.in_order(key) or not {*variables(key)} <= {
        *variables(given)
    }:
        return False
    if is_expression(given) and is_expression(key):
        return same_value(key, given, setting)
    return given.kind == key.kind == "relation" and same_statement(key, given, setting)


def _gains(typed: Node, key: Node, given: Node) -> bool:
    if not is_expression(key):
        if letters := _solved_for(key) - _solved_for(given):
            return letters <= _solved_for(typed)
    elif gained := [has for has in _SHAPES if has(key) and not has(given)]:
        return any(has(typed) for has in gained)
    if _size(key) < _size(given):
        return _size(typed) < _size(given)
    return shapes.in_order(typed) != shapes.in_order(given)


def _size(node: Node) -> int:
    return sum(1 for _ in walk(node))
