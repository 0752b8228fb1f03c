"""Solving for one letter, with the others at given values, by undoing one operation at a time."""

from collections.abc import Iterator
from contextlib import suppress

from items.marking.equality.points import is_linear, linear_zero
from items.marking.equality.values import NoValueError, Point, Value, evaluate, is_zero
from items.marking.equality.work import spend
from items.marking.syntax.tree import ONE, ZERO, Node, difference, names, negative, number, walk

_INVERSES = {"exp": "ln", "ln": "exp"}


def linear_cases(node: Node, letter: str) -> list[Node] | None:
    """Expressions linear in the letter, whose zeros include the node's. None if there are none."""
    return _cases(node, ZERO, letter) if letter in names(node) else []


def solutions(node: Node, cases: list[Node], letter: str, point: Point) -> Iterator[Value]:
    """The values of the letter that make the node zero, given its `linear_cases`."""
    for case in cases:
        with suppress(NoValueError):
            value = linear_zero(case, letter, point)
            if is_zero(evaluate(node, {**point, letter: value})):  # squaring adds false ones
                yield value


def _cases(side: Node, other: Node, letter: str) -> list[Node] | None:
    spend(sum(1 for _ in walk(side)) + sum(1 for _ in walk(other)))
    if is_linear(side, letter):
        return [difference(side, other)]
    holding = [n for n, part in enumerate(side.parts) if letter in names(part)]
    if len(holding) != 1 or not (targets := _undone(side, holding[0], other)):
        return None
    found = []
    for target in targets:
        if (some := _cases(side.parts[holding[0]], target, letter)) is None:
            return None
        found += some
    return found


def _undone(node: Node, position: int, value: Node) -> list[Node]:
    """What the part at this position may be, if the node has this value."""
    rest = node.parts[:position] + node.parts[position + 1 :]
    match node.kind, position, node.text:
        case "negative", _, _:
            return [negative(value)]
        case "sum", _, _:
            return [difference(value, Node("sum", rest))]
        case "product", _, _:
            return [Node("quotient", (value, Node("product", rest)))]
        case "quotient", 0, _:
            return [Node("product", (value, *rest))]
        case "quotient", 1, _:
            return [Node("quotient", (*rest, value))]
        case "root", 0, _:
            return [Node("power", (value, *rest))]
        case "power", 0, _:
            root = Node("power", (value, Node("quotient", (ONE, *rest))))
            return [root, negative(root)]
        case "power", 1, _:
            return [Node("call", (value, *rest), "log")]
        case "call", 0, "log":
            return [Node("power", (rest[0] if rest else number(10), value))]
        case "call", 0, "abs":
            return [value, negative(value)]
        case "call", 0, name if name in _INVERSES:
            return [Node("call", (value,), _INVERSES[name])]
    return []
