"""Whether two expressions are equal: at every real point tried where both have a value."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction

from items.marking.equality.points import around, is_kinked, kinks, scattered, whole_points
from items.marking.equality.values import (
    NoValueError,
    OutOfReachError,
    Point,
    Value,
    add,
    agree,
    divide,
    evaluate,
    is_zero,
    sign,
)
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tree import INFINITY, Node, names, unsigned, variables, walk

SMOOTH_POINTS = 4  # smooth functions that differ do so almost everywhere
KINKED_POINTS = 16
_NUDGE = Fraction(1, 2**24)

_Test = Callable[[Point, bool], bool | None]  # of a point, and whether values may be complex


def holds_everywhere(test: _Test, *nodes: Node, shares: int = 1) -> bool:
    """Whether a test passes at points where it can be made, and fails at none.

    Whole numbers, and then complex values, are tried only if no real point will do.
    A test that is one of several `shares` of a check needs fewer points.
    """
    letters = variables(*nodes)
    is_complex = any("i" in names(node) for node in nodes)
    if not letters:
        return bool(_passes(test, [{}], 1, is_complex) or _passes(test, [{}], 1, True))
    has_kinks = any(is_kinked(part) for node in nodes for part in walk(node))
    wanted = max(KINKED_POINTS // shares, SMOOTH_POINTS) if has_kinks else SMOOTH_POINTS
    near_kinks = None
    if has_kinks and len(letters) == 1:
        points = [{letters[0]: value} for value in around(kinks(letters[0], *nodes))]
        if (near_kinks := _passes(test, points, len(points), is_complex)) is False:
            return False
    verdict = _passes(test, scattered(letters, *nodes), wanted, is_complex)
    if verdict is None:
        verdict = near_kinks or _passes(test, whole_points(letters), KINKED_POINTS, is_complex)
    if verdict is None and not is_complex:
        verdict = _passes(test, scattered(letters, *nodes), SMOOTH_POINTS, True)
    return bool(verdict)


def _passes(test: _Test, points: Iterable[Point], wanted: int, is_complex: bool) -> bool | None:
    passed = 0
    for point in points:
        with suppress(NoValueError):
            if (result := test(point, is_complex)) is False:
                return False
            passed += bool(result)
        if passed >= wanted:
            break
    return True if passed else None


def require_value(node: Node) -> None:
    """Send back an expression that has no value anywhere."""

    def test(point: Point, is_complex: bool) -> bool:
        evaluate(node, point, is_complex)
        return False  # one point is enough

    letters = variables(node)
    tries = [(scattered(letters, node), True), (whole_points(letters), True)]
    if unsigned(node) != INFINITY and all(
        _passes(test, points if letters else [{}], 1, is_complex) is None
        for points, is_complex in tries
    ):
        raise RetypeError("That has no value that can be worked out.")


def _has_bars(node: Node) -> bool:
    return any((part.kind, part.text) == ("call", "abs") for part in walk(node))


def _value_beside(node: Node, other: Node, point: Point, is_complex: bool) -> Value | None:
    """The value, or None if it is missing where the other's |x| provides one: ln x for ln|x|."""
    try:
        return evaluate(node, point, is_complex)
    except OutOfReachError:
        raise
    except NoValueError:
        if _has_bars(node) or not _has_bars(other):
            raise
        evaluate(other, point, is_complex)
        return None


def equal_expressions(key: Node, typed: Node) -> bool:
    if key == typed:
        return True

    def test(point: Point, is_complex: bool) -> bool | None:
        first = _value_beside(key, typed, point, is_complex)
        second = _value_beside(typed, key, point, is_complex)
        return first is not None and second is not None and agree(first, second)

    return holds_everywhere(test, key, typed)


def differ_by_constant(key: Node, typed: Node, letters: Iterable[str]) -> bool:
    """Whether both change alike when the letters do. Each stretch may have its own constant."""

    def gap(point: Point, is_complex: bool) -> Value | None:
        first = evaluate(key, point, is_complex)
        second = _value_beside(typed, key, point, is_complex)
        return None if second is None else add(first, -second)

    def test(point: Point, is_complex: bool) -> bool | None:
        nudged = {letter: point[letter] + n * _NUDGE for n, letter in enumerate(letters, 1)}
        here, there = gap(point, is_complex), gap({**point, **nudged}, is_complex)
        return here is not None and there is not None and agree(here, there)

    return holds_everywhere(test, key, typed)


def sign_of_ratio(first: Node, second: Node) -> int:
    """1 or -1 if one expression is a positive or a negative number times the other, or else 0."""
    ratios = []

    def test(point: Point, is_complex: bool) -> bool | None:
        top, bottom = evaluate(first, point, is_complex), evaluate(second, point, is_complex)
        if is_zero(top) or is_zero(bottom):
            return None if is_zero(top) and is_zero(bottom) else False
        ratios.append(divide(top, bottom))
        return agree(ratios[0], ratios[-1]) if ratios[1:] else None

    if first == second:
        return 1
    with suppress(NoValueError):
        return sign(ratios[0]) if holds_everywhere(test, first, second) else 0
    return 0
