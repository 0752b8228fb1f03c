"""The value of an expression at a point: an exact fraction, or else a narrow interval around it.

Intervals carry their own rounding error, so two values that are apart are certainly different.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any
from zlib import crc32

from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext

from items.marking.equality.work import spend
from items.marking.syntax.tree import Node, digits_value

BITS = 256
MOST_EXACT_BITS = 4_000
MOST_EXPONENT_BITS = 20
MOST_FACTORIAL = 400
_FUNCTION_STEPS = 12

Value = Any  # a Fraction, or one of mpmath's real or complex intervals
Point = Mapping[str, Value]

_iv = MPIntervalContext()
_iv.prec = BITS
_ONE, _HALF = Fraction(1), Fraction(1, 2)
_CONSTANTS = {"π": +_iv.pi, "e": +_iv.e, "i": _iv.mpc(0, 1)}


class NoValueError(Exception):
    """The point is outside the expression's domain."""


class OutOfReachError(NoValueError):
    """There may be a value, but it is too large or too uncertain to work out."""


def evaluate(node: Node, point: Point, is_complex: bool = False) -> Value:
    """Unless `is_complex`, even roots and logarithms of negative numbers have no value."""
    spend(1)
    if node.kind == "number":
        return digits_value(node.text)
    if node.kind == "name":
        if node.text == "∞":
            raise NoValueError
        return point[node.text] if node.text in point else _CONSTANTS[node.text]
    parts = [evaluate(part, point, is_complex) for part in node.parts]
    match node.kind:
        case "sum":
            return reduce(add, parts)
        case "negative":
            return -parts[0]
        case "product":
            return reduce(multiply, parts)
        case "quotient":
            return divide(*parts)
        case "mixed":
            return parts[0] + parts[1] / parts[2]
        case "power":
            return _power(parts[0], parts[1], is_complex)
        case "root":
            return _power(parts[0], divide(_ONE, parts[1]), is_complex)
        case "call":
            return _call(node.text, parts, is_complex)
    raise NoValueError


def agree(first: Value, second: Value) -> bool | None:
    """Whether two values are equal, or None where too many digits were lost to tell."""
    gap = add(first, -second)
    if not is_zero(gap):
        return False
    if isinstance(gap, Fraction) or _size(gap) < max(_size(first) - BITS // 4, -BITS // 3):
        return True
    return None


def is_zero(value: Value) -> bool:
    """Whether the value cannot be told from zero."""
    return not value if isinstance(value, Fraction) else 0 in value


def is_real(value: Value) -> bool:
    return not isinstance(value, _iv.mpc)


def sign(value: Value) -> int:
    if not is_real(value):
        raise NoValueError
    return 0 if is_zero(value) else 1 if value > 0 else -1


def nearest_fraction(value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if not is_real(value) or _size(value) > MOST_EXACT_BITS:
        raise OutOfReachError
    if _size(value.mid) < -MOST_EXACT_BITS:
        return Fraction(0)
    return Fraction(*libmp.to_rational(value.mid._mpi_[0]))


def between(low: Fraction, high: Fraction) -> Value:
    """The interval with these ends."""
    ends = (low, libmp.round_floor), (high, libmp.round_ceiling)
    return _iv.make_mpf(
        tuple(libmp.from_rational(end.numerator, end.denominator, BITS, way) for end, way in ends)
    )


def add(first: Value, second: Value) -> Value:
    first, second = _alike(first, second)
    return _checked(first + second)


def multiply(first: Value, second: Value) -> Value:
    first, second = _alike(first, second)
    return _checked(first * second)


def divide(top: Value, bottom: Value) -> Value:
    if is_zero(bottom):
        raise NoValueError if _size(bottom) < -BITS // 2 else OutOfReachError
    top, bottom = _alike(top, bottom)
    return _checked(top / bottom)


def _interval(value: Value) -> Value:
    return between(value, value) if isinstance(value, Fraction) else value


def _alike(first: Value, second: Value) -> tuple[Value, Value]:
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first, second
    spend(2 if is_real(first) and is_real(second) else 6)
    return _interval(first), _interval(second)


def _length(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _size(value: Value) -> float:
    """About the binary logarithm of the largest that the value may be."""
    if isinstance(value, Fraction):
        return value.numerator.bit_length() - value.denominator.bit_length() if value else -math.inf
    size = _iv.mag(value)
    return size if isinstance(size, int) else math.inf if size > 0 else -math.inf


def _checked(value: Value) -> Value:
    if isinstance(value, Fraction):
        if (length := _length(value)) > BITS:
            spend(length // BITS)
        return value if length <= MOST_EXACT_BITS else _interval(value)
    if _size(value) > 2**MOST_EXPONENT_BITS:
        raise OutOfReachError
    # Rounding must not decide on which side of a branch cut a real number lies.
    return value.real + value.imag if not is_real(value) and 0 in value.imag else value


def _power(base: Value, exponent: Value, is_complex: bool) -> Value:
    is_exact = isinstance(exponent, Fraction)
    if is_exact and exponent.denominator == 1 and _size(exponent) < MOST_EXPONENT_BITS:
        times = abs(exponent.numerator)
        if not isinstance(base, Fraction) or _length(base) * times > MOST_EXACT_BITS:
            spend((2 if is_real(base) else 10) * times.bit_length())
            base = _interval(base)
        result = _checked(base**times)
        return divide(_ONE, result) if exponent < 0 else result
    if is_zero(base):
        if sign(exponent) <= 0:
            raise NoValueError
        if _size(base) == -math.inf:
            return Fraction(0)
        return _iv.mpf([-1, 1]) * _power(abs(base).b, exponent, False)
    if is_exact and exponent.denominator % 2 and is_real(base) and sign(base) < 0:
        magnitude = _power(-base, exponent, False)  # an odd root of a negative number is real
        return -magnitude if exponent.numerator % 2 else magnitude
    if is_exact and exponent == _HALF and is_real(base) and sign(base) > 0:
        spend(_FUNCTION_STEPS // 3)
        return _iv.sqrt(_interval(base))
    return _exp(multiply(exponent, _ln(base, is_complex)))


def _elementary(function: Callable[[Value], Value], value: Value, most_bits: int) -> Value:
    spend(_FUNCTION_STEPS if is_real(value) else 5 * _FUNCTION_STEPS)
    size = _size(value)
    if size > most_bits or -math.inf < size < -MOST_EXACT_BITS:
        raise OutOfReachError
    return _checked(function(_interval(value)))


def _exp(value: Value) -> Value:
    return _elementary(_iv.exp, value, MOST_EXPONENT_BITS)


def _ln(value: Value, is_complex: bool) -> Value:
    if is_zero(value):
        raise NoValueError
    if is_real(value) and sign(value) < 0:
        if not is_complex:
            raise NoValueError
        return _iv.mpc(_ln(-value, False), _iv.pi)
    return _elementary(_iv.ln, value, MOST_EXACT_BITS)


def _sin(value: Value) -> Value:
    return _elementary(_iv.sin, value, BITS // 2 if is_real(value) else MOST_EXPONENT_BITS // 2)


def _cos(value: Value) -> Value:
    return _elementary(_iv.cos, value, BITS // 2 if is_real(value) else MOST_EXPONENT_BITS // 2)


def _sinh(value: Value) -> Value:
    return (_exp(value) - _exp(-value)) / 2


def _cosh(value: Value) -> Value:
    return (_exp(value) + _exp(-value)) / 2


def _root_of_sum(first: Value, second: Value) -> Value:
    return _power(add(first, second), _HALF, False)


def _arctan(value: Value) -> Value:
    sign(value)  # only real ones are taken
    return _elementary(lambda x: _iv.atan2(x, 1), value, BITS // 2)


def _arcsin(value: Value) -> Value:
    return 2 * _arctan(divide(value, add(_ONE, _root_of_sum(_ONE, -multiply(value, value)))))


def _floor(value: Value) -> Value:
    nearest = Fraction(round(nearest_fraction(value)))
    if (is_whole := agree(value, nearest)) is None:
        raise OutOfReachError
    return nearest if is_whole else Fraction(math.floor(nearest_fraction(value)))


def _factorial(value: Value) -> Value:
    if not isinstance(value, Fraction) or value.denominator != 1 or value < 0:
        raise NoValueError
    if value > MOST_FACTORIAL:
        raise OutOfReachError
    return _checked(Fraction(math.factorial(value.numerator)))


def _larger(first: Value, second: Value) -> Value:
    return first if sign(add(first, -second)) > 0 else second


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": _exp,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: divide(_sin(x), _cos(x)),
    "cot": lambda x: divide(_cos(x), _sin(x)),
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": lambda x: divide(_sinh(x), _cosh(x)),
    "coth": lambda x: divide(_cosh(x), _sinh(x)),
    "arcsin": _arcsin,
    "arccos": lambda x: _iv.pi / 2 - _arcsin(x),
    "arctan": _arctan,
    "arccot": lambda x: _iv.pi / 2 - _arctan(x),
    "arcsinh": lambda x: _ln(add(x, _root_of_sum(multiply(x, x), _ONE)), False),
    "arccosh": lambda x: _ln(add(x, _root_of_sum(multiply(x, x), -_ONE)), False),
    "arctanh": lambda x: _ln(divide(add(_ONE, x), add(_ONE, -x)), False) / 2,
    "abs": abs,
    "sgn": lambda x: Fraction(sign(x)),
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "max": lambda *values: reduce(_larger, values),
    "min": lambda *values: -reduce(_larger, [-x for x in values]),
    "factorial": _factorial,
    "binomial": lambda n, k: divide(_factorial(n), multiply(_factorial(k), _factorial(add(n, -k)))),
    "percent": lambda x: divide(x, Fraction(100)),
    "degrees": lambda x: multiply(x, _iv.pi / 180),
}
_RECIPROCALS = {"sec": "cos", "csc": "sin", "sech": "cosh", "csch": "sinh", "coth": "tanh"}


def _call(name: str, arguments: list[Value], is_complex: bool) -> Value:
    first = arguments[0]
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](*arguments)
    if name == "ln":
        return _ln(first, is_complex)
    if name == "log":
        base = arguments[1] if arguments[1:] else Fraction(10)
        return divide(_ln(first, is_complex), _ln(base, is_complex))
    if name in _RECIPROCALS:
        return divide(_ONE, _FUNCTIONS[_RECIPROCALS[name]](first))
    if name.startswith("arc"):
        return _FUNCTIONS[f"arc{_RECIPROCALS[name[3:]]}"](divide(_ONE, first))
    # The key's own f stands for any function, so it gets one with no symmetry or law.
    result = Fraction(crc32(name.encode()), 2**31)
    for argument in arguments:
        result = add(_exp(_sin(add(result, argument))), multiply(result, argument))
    return result
