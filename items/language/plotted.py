"""The expressions that graphs draw. There `x` and `y` are the axes, and arithmetic is inexact."""

import ast
import math
import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from items.figures.graphs import Plotted
from items.language.filling import Filling
from kst.errors import KstError, TooLargeError, quoted

MOST_NODES = 200

_AXES = "x", "y"
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "floor": lambda number: float(math.floor(number)),
    "ln": math.log,
    "log": lambda number, base=10: math.log(number, base),
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "exp", "sin", "cos", "tan")},
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.And: lambda *parts: all(parts),
    ast.Or: lambda *parts: any(parts),
}
_SIGNS: dict[type, tuple[str, Callable[[float, float], bool]]] = {
    ast.Eq: ("=", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}

_Exact = Callable[[Filling], Any]
_OfPlace = Callable[[float, float], Any]


def plotted(node: ast.expr, exact: Callable[[ast.expr], _Exact]) -> Callable[[Filling], Plotted]:
    """`exact` translates the parts that have neither `x` nor `y`."""
    if sum(isinstance(part, ast.expr) for part in ast.walk(node)) > MOST_NODES:
        raise TooLargeError(f"What a graph draws can have {MOST_NODES} parts at most.")
    value = _translate(node, exact)
    match node:
        case ast.Compare(left, [op], [right]) if type(op) in _SIGNS:
            gap, sign = _translate(ast.BinOp(left, ast.Sub(), right), exact), _SIGNS[type(op)][0]
            return lambda filling: Plotted(value(filling), sign, gap(filling))
    return lambda filling: Plotted(value(filling))


def _translate(
    node: ast.expr, exact: Callable[[ast.expr], _Exact]
) -> Callable[[Filling], _OfPlace]:
    def applied(function: Callable[..., Any], *nodes: ast.expr) -> Callable[[Filling], _OfPlace]:
        parts = [_translate(own, exact) for own in nodes]

        def bind(filling: Filling) -> _OfPlace:
            bound = [part(filling) for part in parts]
            return lambda x, y: function(*[own(x, y) for own in bound])

        return bind

    match node:
        case ast.Name("x"):
            return lambda filling: lambda x, y: x
        case ast.Name("y"):
            return lambda filling: lambda x, y: y
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS and _varies(node):
            return applied(_FUNCTIONS[name], *arguments)
        case _ if not _varies(node):
            constant = exact(node)
            return lambda filling: _always(float(constant(filling)))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return applied(_OPERATORS[type(op)], left, right)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return applied(_OPERATORS[type(op)], operand)
        case ast.BoolOp(connective, operands):
            return applied(_OPERATORS[type(connective)], *operands)
        case ast.Compare(left, ops, rest) if all(type(op) in _SIGNS for op in ops):
            return applied(lambda *sides: _holds(ops, sides), left, *rest)
        case ast.IfExp(test, body, orelse):
            parts = [_translate(own, exact) for own in (test, body, orelse)]
            return lambda filling: _either(*(part(filling) for part in parts))
    raise KstError(
        f"A graph cannot draw {ast.unparse(node)!r}. Use + - * / **, comparisons and "
        f"{quoted(_FUNCTIONS, 20)}."
    )


def _varies(node: ast.expr) -> bool:
    """Whether it has an axis, or a function that exact arithmetic lacks."""
    inexact = {*_AXES, *_FUNCTIONS} - {"abs", "min", "max", "floor"}
    return any(isinstance(part, ast.Name) and part.id in inexact for part in ast.walk(node))


def _always(value: float) -> _OfPlace:
    return lambda x, y: value


def _either(test: _OfPlace, yes: _OfPlace, no: _OfPlace) -> _OfPlace:
    return lambda x, y: yes(x, y) if test(x, y) else no(x, y)


def _holds(ops: list[ast.cmpop], sides: tuple[float, ...]) -> bool:
    links = zip(ops, pairwise(sides), strict=True)
    return all(_SIGNS[type(op)][1](round(a - b, 9), 0) for op, (a, b) in links)
