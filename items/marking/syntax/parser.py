"""The one parser of typed mathematics. It builds a tree, and runs nothing."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.lexer import Lexer

from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import INVERTIBLE, Notation, tokens
from items.marking.syntax.tree import (
    ONE,
    Node,
    digits_value,
    is_expression,
    negative,
    number,
)

MOST_DEPTH = 40

_ARGUMENTS = {
    **dict.fromkeys(("root", "power", "binomial"), range(2, 3)),
    **dict.fromkeys(("min", "max"), range(2, 10)),
    "log": range(1, 3),
}
_Function = Callable[[Node], Node]


@lru_cache(2048)  # a key is read several times, and small numbers come again and again
def parse(text: str, notation: Notation) -> Node:
    """The tree of a tidied text.

    >>> parse("2x", Notation()) == parse("(2) * x", Notation())
    True
    """
    found = tokens(text, notation)
    for before, (first, second) in zip([None, *found], pairwise(found), strict=False):
        is_script = before is not None and before.type in ("_BASE", "_POWER")  # as in log_2 8
        if {first.type, second.type} <= {"NUMBER", "MIXED"} and not is_script:
            raise RetypeError
    tree: Node = _parsed(found, "mathematics")
    level = [tree]
    for _ in range(MOST_DEPTH):
        if not (level := [part for node in level for part in node.parts]):
            return tree
    raise RetypeError("That is nested too deeply.")


def parse_numerals(text: str, notation: Notation) -> tuple[list[Node], list[str]]:
    """Numbers in a row, and any signs such as < between them."""
    if re.search(r"\d[-+]|\.\d*\.", text):  # 1-4 and 1.2.3 are not two numbers
        raise RetypeError
    row = _parsed(tokens(text, notation), "numerals")
    return [p for p in row if isinstance(p, Node)], [str(p) for p in row if isinstance(p, Token)]


def _parsed(found: Any, start: str) -> Any:
    try:
        return _parser().parse(found, start)
    except UnexpectedInput:
        raise RetypeError from None


class _Tokens(Lexer):
    """Hands Lark the tokens that are already made."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, found: list[Token]) -> Iterator[Token]:  # type: ignore[override]
        return iter(found)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    starts = ["mathematics", "numerals"]
    return Lark(grammar, parser="lalr", lexer=_Tokens, start=starts, transformer=_Builder())


def _operand(node: Node) -> Node:
    """In arithmetic, square and curly brackets group as round ones do."""
    while node.kind == "list" and len(node.parts) == 1:
        node = node.parts[0]
    if not is_expression(node):
        raise RetypeError
    return node


def _call(name: str, base: Node | None, exponent: Node | None, given: Node) -> Node:
    is_list = given.kind == "list" and given.text == "()"
    arguments = tuple(map(_operand, given.parts if is_list else [given]))
    is_named_by_key = name.rstrip("'") in "fgh"
    if len(arguments) not in _ARGUMENTS.get(name, (1, 2, 3) if is_named_by_key else (1,)):
        raise RetypeError
    if base and (name != "log" or arguments[1:]):
        raise RetypeError
    if exponent == negative(ONE) and (name in INVERTIBLE or is_named_by_key):
        name, exponent = f"{name}⁻¹" if is_named_by_key else f"arc{name}", None
    if name in ("root", "power"):
        node = Node(name, arguments)
    else:
        node = Node("call", (*arguments, _operand(base)) if base else arguments, name)
    return Node("power", (node, exponent)) if exponent else node


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    """Each method makes the node for the grammar's rule of its name."""

    def mathematics(self, *members: Node) -> Node:
        return Node("list", members)

    def alternatives(self, *parts: Node) -> Node:
        return Node("or", parts)

    def conditions(self, *parts: Node) -> Node:
        return Node("and", parts)

    def relation(self, *row: Any) -> Node:
        return Node("relation", row[::2], " ".join(row[1::2]))

    def union(self, *parts: Node) -> Node:
        return Node("union", parts)

    def sum(self, first: Node, *row: Any) -> Node:
        return Node("sum", (_operand(first), *map(self.with_sign, row[::2], row[1::2])))

    def with_sign(self, sign: str, node: Node) -> Node:
        if sign == "+":
            return _operand(node)
        if sign == "-":
            return negative(_operand(node))
        return Node("plus-minus", (_operand(node),), str(sign))

    def product(self, left: Node, right: Node) -> Node:
        before = left.parts if left.kind == "product" else (_operand(left),)
        return Node("product", (*before, _operand(right)))

    def quotient(self, top: Node, bottom: Node) -> Node:
        return Node("quotient", (_operand(top), self._divisor(_operand(bottom))))

    def _divisor(self, node: Node) -> Node:
        if node.kind == "number" and not digits_value(node.text):
            raise RetypeError("The bottom number of a fraction cannot be 0.")
        return node

    def power(self, base: Node, exponent: Node) -> Node:
        return Node("power", (_operand(base), _operand(exponent)))

    def digits(self, token: Token) -> Node:
        return Node("number", text=str(token))

    def name(self, token: Token) -> Node:
        return Node("name", text=str(token))

    def mixed(self, token: Token) -> Node:
        whole, top, bottom = map(self.digits, re.findall(r"[\d,]+", token))
        return Node("mixed", (whole, top, self._divisor(bottom)))

    def postfix(self, node: Node, function: Token) -> Node:
        if node.kind == "call" and node.text == function:
            raise RetypeError  # n!! is not the factorial of n!
        return Node("call", (_operand(node),), str(function))

    def brackets(self, opening: Token, inside: Node | None, closing: Token) -> Node:
        pair = opening + closing
        is_row = inside is not None and inside.kind == "list" and not inside.text
        members = () if inside is None else inside.parts if is_row else (inside,)
        if pair not in ("()", "[]", "{}") and not (pair in ("[)", "(]") and len(members) == 2):
            raise RetypeError("The brackets do not match.")
        if pair == "()" and not members:
            raise RetypeError("There is nothing inside the brackets.")
        return members[0] if pair == "()" and len(members) == 1 else Node("list", members, pair)

    def bars(self, inside: Node) -> Node:
        return Node("call", (_operand(inside),), "abs")

    def function(self, name: Token, base: Node | None, exponent: Node | None) -> _Function:
        return partial(_call, str(name), base, exponent and _operand(exponent))

    def radical(self, root: Token, index: Token | None) -> _Function:
        return lambda radicand: Node("root", (_operand(radicand), number(int(index or root))))

    def call(self, function: _Function, argument: Node) -> Node:
        return function(argument)

    def numerals(self, *row: Node | Token) -> tuple[Node | Token, ...]:
        return row
