"""Moodle's formulas, which are a part of PHP. They are worked out in doubles, as Moodle does."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from lark import Lark, LarkError, Tree

from items.importers.numbers import rounded
from kst.errors import KstError

MOST_FORMULA = 2_000  # characters
MOST_DEPTH = 100

_GRAMMAR = r"""
?start: comparison | comparison "?" start ":" comparison -> choice
?comparison: sum | sum COMPARE sum -> operation
?sum: product | sum SIGN product -> operation
?product: signed | product TIMES signed -> operation
?signed: power | SIGN signed -> sign
?power: atom | atom POWER signed -> operation
?atom: NUMBER -> number | WILDCARD -> wildcard | "(" start ")"
    | NAME "(" (start ("," start)*)? ")" -> call
COMPARE: /[<>]=?|[=!]=/
SIGN: /[-+]/
POWER.2: "**"
TIMES: /[*\/%]/
WILDCARD: /\{[^{}]+\}/
NAME: /[a-z_]\w*/i
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?/i
%ignore /\s+/
"""


_OPERATIONS: dict[str, Callable[[float, float], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": lambda a, b: math.fmod(int(a), int(b)),
    "**": math.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_AS_IN_PYTHON = (
    "acos acosh asin asinh atan atan2 atanh ceil cos cosh exp expm1 floor fmod log log10 log1p "
    "pow sin sinh sqrt tan tanh"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _AS_IN_PYTHON.split()},
    "abs": abs,
    "min": min,
    "max": max,
    "pi": lambda: math.pi,
    "round": rounded,
    "deg2rad": math.radians,
    "rad2deg": math.degrees,
    "bindec": lambda digits: int(str(int(digits)), 2),
    "octdec": lambda digits: int(str(int(digits)), 8),
    "decbin": lambda whole: int(f"{int(whole):b}"),
    "decoct": lambda whole: int(f"{int(whole):o}"),
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


@lru_cache(256)
def _parsed(formula: str) -> Tree[Any]:
    if len(formula) > MOST_FORMULA:
        raise KstError(f"A formula has over {MOST_FORMULA:,} characters.")
    try:
        return _parser().parse(formula)
    except LarkError:
        advice = " In Moodle ^ is no power: write pow(a, b)." if "^" in formula else ""
        raise KstError(f"The formula {formula[:80]!r} cannot be read.{advice}") from None


def calculate(formula: str, values: Mapping[str, float]) -> float:
    """The formula's value, or NaN where it has none.

    >>> calculate("{a}**2 + sqrt({b}) % 2", {"a": -3, "b": 9}), calculate("1 / 0", {})
    (10.0, nan)
    """

    def value(tree: Tree[Any], depth: int) -> float:
        if depth > MOST_DEPTH:
            raise KstError(f"A formula is nested over {MOST_DEPTH} deep.")
        match tree.data, tree.children:
            case "number", [digits]:
                return float(str(digits))
            case "wildcard", [name]:
                if str(name)[1:-1] not in values:
                    raise KstError(f"The file has no values for {name}.")
                return values[str(name)[1:-1]]
            case "sign", [sign, operand]:
                return value(operand, depth + 1) * (-1 if sign == "-" else 1)
            case "choice", [test, yes, no]:
                return value(yes if value(test, depth + 1) else no, depth + 1)
            case "operation", [left, sign, right]:
                operands = value(left, depth + 1), value(right, depth + 1)
                return float(_OPERATIONS[str(sign)](*operands))
        name, *arguments = tree.children
        if not (function := _FUNCTIONS.get(str(name).lower())):
            raise KstError(f"Its formula uses the unknown function {str(name)!r}.")
        try:
            return float(function(*(value(own, depth + 1) for own in arguments)))
        except TypeError:
            raise KstError(f"Its formula gives {name} the wrong number of values.") from None

    try:
        result = value(_parsed(formula), 0)
    except KstError:
        raise
    except (ArithmeticError, ValueError):
        return math.nan
    return result if math.isfinite(result) else math.nan
