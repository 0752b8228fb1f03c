"""Eight doubles as one Numba value, so that a pass handles eight classes of student at a time.

Numba does not vectorise loops this short by itself. LLVM splits the vector to suit any processor.
The functions here can be called only from compiled code.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from kst.bits import Floats
from kst.compiled import inlined

WIDTH = 8

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDEX = ir.IntType(32)


def aligned(*shape: int) -> Floats:
    """An uninitialised array of vectors, none of which straddles a cache line."""
    size = WIDTH * math.prod(shape)
    room = np.empty(size + WIDTH)
    skip = -(ctypes.addressof(ctypes.c_char.from_buffer(room.data)) // room.itemsize) % WIDTH
    return room[skip : skip + size].reshape(*shape, WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _DOUBLES.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The index-th vector of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def increase(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(builder.fadd(builder.load(address, align=8), args[2]), address, align=8)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def with_lane(_: Any, vector: Any, lane: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_element(args[0], args[2], args[1])

    return _LANES(_LANES, types.intp, types.float64), emit


def _unary(result: Any, argument: Any, emit: Callable[[Any, Any], Any]) -> Any:
    def typed(_: Any, x: Any) -> Any:
        return result(argument), lambda context, builder, signature, args: emit(builder, *args)

    typed.__name__ = emit.__name__
    return intrinsic(typed)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, signature, args: emit(
            builder, *args
        )

    typed.__name__ = emit.__name__
    return intrinsic(typed)


def _constant(kind: Any, value: float) -> Any:
    return ir.Constant(kind, [value] * WIDTH)


def _spread(builder: Any, x: Any) -> Any:
    first = builder.insert_element(_constant(_DOUBLES, 0.0), x, _INDEX(0))
    return builder.shuffle_vector(first, first, _constant(ir.VectorType(_INDEX, WIDTH), 0))


def _total(builder: Any, x: Any) -> Any:
    signature = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _DOUBLES])
    name = f"llvm.vector.reduce.fadd.v{WIDTH}f64"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [ir.DoubleType()(0.0), x], fastmath=("reassoc",))


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


# Adding 2**52 leaves a small whole number in the low bits of a double; 1023 is the exponent bias.
_SHIFTED_BIAS = 2.0**52 + 1023


def _power_of_two(builder: Any, exponent: Any) -> Any:
    # The floor keeps later products clear of subnormal numbers, which are slow.
    floored = _maximum(builder, exponent, _constant(_DOUBLES, -400.0))
    bits = builder.bitcast(builder.fadd(floored, _constant(_DOUBLES, _SHIFTED_BIAS)), _BITS)
    return builder.bitcast(builder.shl(bits, _constant(_BITS, 52)), _DOUBLES)


def _exponent_of(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _BITS), _constant(_BITS, 52))
    shifted = builder.bitcast(builder.or_(biased, _constant(_BITS, 0x433 << 52)), _DOUBLES)
    return builder.fsub(shifted, _constant(_DOUBLES, _SHIFTED_BIAS))


def _mantissa_of(builder: Any, x: Any) -> Any:
    fraction = builder.and_(builder.bitcast(x, _BITS), _constant(_BITS, (1 << 52) - 1))
    return builder.bitcast(builder.or_(fraction, _constant(_BITS, 1023 << 52)), _DOUBLES)


def _rounded(builder: Any, x: Any) -> Any:
    return builder.fpext(builder.fptrunc(x, ir.VectorType(ir.FloatType(), WIDTH)), _DOUBLES)


rounded = _unary(_LANES, _LANES, _rounded)  # to single precision
spread = _unary(_LANES, types.float64, _spread)
total = _unary(types.float64, _LANES, _total)
maximum = _binary(_maximum)
power_of_two = _unary(_LANES, _LANES, _power_of_two)  # of whole numbers up to 0
exponent_of = _unary(_LANES, _LANES, _exponent_of)  # these two split a positive number
mantissa_of = _unary(_LANES, _LANES, _mantissa_of)


def _define(python_operator: Any, instruction: str) -> None:
    """An operator on two vectors, or on a vector and a number."""
    pairs = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]
    cases = [_LANES(*pair) for pair in pairs]
    infer_global(python_operator)(type("Operator", (ConcreteTemplate,), {"cases": cases}))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = [x if x.type == _DOUBLES else _spread(builder, x) for x in args]
        return getattr(builder, instruction)(*vectors)

    for pair in pairs:
        lower_builtin(python_operator, *pair)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

_LOG_2, _ROOT_2 = math.log(2), math.sqrt(2)
_WHOLE = 1.5 * 2.0**52  # a sum with this has no fraction left


@inlined
def clipped(x: Any, least: float, most: float) -> Any:
    return 0.0 - maximum(0.0 - maximum(x, spread(least)), spread(-most))


@inlined
def exp(x: Any) -> Any:
    """Of numbers up to 0, to ten digits."""
    whole = (x * (1 / _LOG_2) + _WHOLE) - _WHOLE
    rest, series = x - whole * _LOG_2, spread(1.0)
    for term in range(9, 0, -1):
        series = 1.0 + series * (rest * (1 / term))
    return series * power_of_two(whole)


@inlined
def log(x: Any) -> Any:
    """Of positive numbers, to ten digits."""
    scaled = x * _ROOT_2
    mantissa = mantissa_of(scaled)
    z, series = (mantissa - _ROOT_2) / (mantissa + _ROOT_2), spread(0.0)
    for power in range(11, 0, -2):
        series = series * (z * z) + 2 / power
    return exponent_of(scaled) * _LOG_2 + z * series
