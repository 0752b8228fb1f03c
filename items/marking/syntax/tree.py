"""The tree of a piece of typed mathematics."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

CONSTANTS = frozenset({"π", "e", "i", "∞"})


class Node(NamedTuple):
    """Round brackets around one expression leave no node.

    | kind                   | parts                     | text                          |
    |------------------------|---------------------------|-------------------------------|
    | number, name           |                           | as typed                      |
    | mixed                  | whole, top, bottom        |                               |
    | sum, product           | terms, factors            |                               |
    | negative               | the operand               |                               |
    | plus-minus             | the operand               | ± or ∓                        |
    | quotient, power, root  | two; a root's index last  |                               |
    | call                   | arguments; a base last    | the function                  |
    | list                   | members                   | both brackets, or none        |
    | relation               | sides                     | the signs, with spaces        |
    | and, or, union         | what is joined            |                               |
    | all reals              |                           |                               |
    """

    kind: str
    parts: tuple["Node", ...] = ()
    text: str = ""


def number(value: int) -> Node:
    return Node("number", text=str(value))


def negative(node: Node) -> Node:
    return Node("negative", (node,))


ZERO, ONE, TWO = number(0), number(1), number(2)
INFINITY = Node("name", text="∞")
EMPTY_SET, ALL_REALS = Node("list", text="{}"), Node("all reals")


@lru_cache(4096)
def digits_value(text: str) -> Fraction:
    """The value of a number's text."""
    return Fraction(text.replace(",", ""))


def difference(left: Node, right: Node) -> Node:
    if right == ZERO:
        return left
    return negative(right) if left == ZERO else Node("sum", (left, negative(right)))


def unsigned(node: Node) -> Node:
    return node.parts[0] if node.kind in ("negative", "plus-minus") else node


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.parts


def names(node: Node) -> set[str]:
    return {part.text for part in walk(node) if part.kind == "name"}


def variables(*nodes: Node) -> list[str]:
    return sorted({name for node in nodes for name in names(node)} - CONSTANTS)


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with the change made to every node, from the leaves up."""
    return change(node._replace(parts=tuple(rewritten(part, change) for part in node.parts)))


def both_signs(node: Node) -> list[Node]:
    """The two expressions that one with ± stands for, or else the one given."""
    if all(part.kind != "plus-minus" for part in walk(node)):
        return [node]

    def choose(minus: str) -> Node:
        def signed(part: Node) -> Node:
            if part.kind != "plus-minus":
                return part
            return negative(part.parts[0]) if part.text == minus else part.parts[0]

        return rewritten(node, signed)

    return [choose("∓"), choose("±")]


def is_expression(node: Node) -> bool:
    return node.kind not in ("list", "relation", "and", "or", "union", "all reals")
