"""Checks of the numbers that users pass in."""

from numbers import Integral, Real

from kst.errors import KstError


def whole_number(value: object, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        raise KstError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def proportion(value: object, name: str, least: float = 0, most: float = 1) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not least <= float(value) <= most:
        raise KstError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")
    return float(value)
