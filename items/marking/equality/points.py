"""The points at which two expressions or statements are compared."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from items.marking.equality.polynomials import NotPolynomialError, Polynomials, real_roots
from items.marking.equality.values import (
    NoValueError,
    Point,
    Value,
    add,
    divide,
    evaluate,
    nearest_fraction,
)
from items.marking.equality.work import spend
from items.marking.syntax.tree import (
    Node,
    difference,
    digits_value,
    names,
    negative,
    rewritten,
    unsigned,
    walk,
)

POINTS = 64
_SCALES = (1, 4, 2, 8, Fraction(1, 2), 16, 4, None)  # None is past the expressions' own numbers
_STEPS = 2**20  # in a unit. A power of two, so that no letter's value is an odd root's exponent
_SMOOTH = {"exp", "sin", "cos", "tan", "sec", "csc", "cot", "sinh", "cosh", "tanh", "degrees"}


def is_kinked(node: Node) -> bool:
    """Whether this step can follow one formula in one region and another, or none, elsewhere."""
    if node.kind == "power":
        base, exponent = node.parts
        is_positive = base.kind == "number" or base == Node("name", text="e")
        return not is_positive and not unsigned(exponent).text.isdigit()
    return node.kind == "root" or (node.kind == "call" and node.text not in _SMOOTH)


@lru_cache(4096)
def _drawn(position: int, letter: int) -> Fraction:
    """From -1 to 1. In eight points, any two of seven letters take every pair of signs."""
    draw = random.Random(f"{position} {letter}")
    size = Fraction(draw.randrange(_STEPS // 16 + 1, _STEPS, 2), _STEPS)
    if position >= POINTS // 2:  # the last tries look for a domain, which is mostly positive
        return size if position % 4 else size * draw.choice((-1, 1))
    return -size if (position & (letter % 7 + 1)).bit_count() % 2 else size


def scattered(letters: Sequence[str], *nodes: Node) -> Iterator[Point]:
    """The same points every time, near zero and far from it."""
    numbers = [digits_value(n.text) for node in nodes for n in walk(node) if n.kind == "number"]
    far = 32 * min(int(max(numbers, default=0)) + 1, 10**9)
    for position in range(POINTS):
        # The scales slip against the signs, so that each scale meets each sign.
        scale = _SCALES[(position + position // len(_SCALES)) % len(_SCALES)] or far
        yield {letter: scale * _drawn(position, n) for n, letter in enumerate(letters)}


def whole_points(letters: Sequence[str]) -> Iterator[Point]:
    """For what has values only at whole numbers, as n! and (-1)^n do."""
    for position in range(POINTS // 2):
        yield {
            letter: Fraction(int(12 * abs(_drawn(position, n))) + 1)
            for n, letter in enumerate(letters)
        }


def is_linear(node: Node, letter: str) -> bool:
    """Whether the expression is written as a + b * letter, with the letter in neither a nor b."""
    holding = [part for part in node.parts if letter in names(part)]
    if node.kind in ("sum", "negative") or not holding:
        return all(is_linear(part, letter) for part in holding)
    is_factor = node.kind == "product" or (
        node.kind == "quotient" and letter not in names(node.parts[1])
    )
    return is_factor and len(holding) == 1 and is_linear(holding[0], letter)


def linear_zero(node: Node, letter: str, point: Point) -> Value:
    """The value of the letter that makes a linear expression zero."""
    at_zero, at_one = (evaluate(node, {**point, letter: Fraction(n)}) for n in (0, 1))
    return divide(at_zero, add(at_zero, -at_one))


def zeros(node: Node, letter: str) -> list[Value] | None:
    """Values of the only letter, among them all zeros and poles. None if they are not known."""
    spend(sum(1 for _ in walk(node)))
    if letter not in names(node):
        return []
    bars = [n for n in walk(node) if (n.kind, n.text) == ("call", "abs") and letter in names(n)]
    if bars:
        inside = bars[0].parts[0]
        cases = [_replaced(node, bars[0], case) for case in (inside, negative(inside))]
    elif node.kind in ("product", "quotient", "negative"):
        cases = list(node.parts)
    elif node.kind in ("power", "root") and letter not in names(node.parts[1]):
        cases = [node.parts[0]]
    else:
        return _zeros_of_sum(node, letter)
    found = []
    for case in cases:
        if (some := zeros(case, letter)) is None:
            return None
        found += some
    return found


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return rewritten(node, lambda part: new if part == old else part)


def _zeros_of_sum(node: Node, letter: str) -> list[Value] | None:
    if is_linear(node, letter):
        try:
            return [linear_zero(node, letter, {})]
        except NoValueError:
            return []
    ring = Polynomials(node)
    if ring.letters == [Node("name", text=letter)]:
        with suppress(NotPolynomialError):
            return [root for half in ring.quotient(node) for root in real_roots(half)]
    return None


def kinks(letter: str, *nodes: Node) -> list[Value]:
    """Values of the only letter at which a root, a logarithm or |x| changes its ways."""
    insides = {
        difference(*part.parts[:2]) if part.text in ("min", "max") else part.parts[0]
        for node in nodes
        for part in walk(node)
        if is_kinked(part)
    }
    return [zero for inside in sorted(insides) for zero in zeros(inside, letter) or []]


def around(values: Sequence[Value]) -> list[Fraction]:
    """A number in each stretch into which the values cut the line."""
    cuts = set()
    for value in values:
        with suppress(NoValueError):
            cuts.add(nearest_fraction(value))
    if not (ordered := sorted(cuts)):
        return []
    share = abs(_drawn(0, 0))
    ends = [ordered[0] - 1, *ordered, ordered[-1] + 1]
    return [low + share * (high - low) for low, high in pairwise(ends)]
