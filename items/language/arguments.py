"""Holding a call to its function's annotations, so that a wrong value is named and does no harm."""

import inspect
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from typing import Any, get_args, get_origin

from kst.errors import KstError

Convert = Callable[[Any], Any]

_signature = cache(inspect.signature)


def usage(name: str, function: Callable[..., Any]) -> str:
    """How an author calls the function: between(low, high, step)."""
    return f"{name}({', '.join(p for p in _signature(function).parameters if p != 'self')})"


def parameters(
    name: str, function: Callable[..., Any], count: int, keywords: Iterable[str]
) -> dict[int | str, inspect.Parameter]:
    """The one that each argument of a call goes to, by the argument's position or keyword."""
    signature = _signature(function)
    own = [None] * ("self" in signature.parameters)
    try:
        bound = signature.bind(*own, *range(count), **{key: key for key in keywords})
    except TypeError:
        raise KstError(f"The call does not match {usage(name, function)}.") from None
    return {
        key: signature.parameters[parameter]
        for parameter, keys in bound.arguments.items()
        for key in (keys if isinstance(keys, tuple) else [keys])
    }


def converter(name: str, parameter: inspect.Parameter) -> Convert:
    """The check for an argument of the function of this name."""
    return _converter(parameter.annotation, f"{parameter.name!r} of {name}")


def _converter(annotation: Any, subject: str) -> Convert:
    def refuse(wanted: str) -> Any:
        raise KstError(f"{subject} must be {wanted}.")

    options = get_args(annotation)
    if get_origin(annotation) is list:
        element = _converter(options[0], f"Each value in {subject}")
        return lambda v: [element(e) for e in v] if isinstance(v, list) else refuse("a list")
    if Fraction in options:
        return lambda v: v if isinstance(v, int | Fraction) else refuse("a number")
    if options:  # optional
        return _converter(options[0], subject)
    if annotation is int:
        return lambda v: int(v) if getattr(v, "denominator", 0) == 1 else refuse("a whole number")
    if annotation is str:
        return lambda v: v if isinstance(v, str) else refuse("text in quotes")
    return lambda v: v
