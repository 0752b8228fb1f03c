# ruff: noqa: RUF001
"""The written methods of arithmetic, step by step, for explanations."""

from fractions import Fraction
from math import gcd
from typing import Any

from items.content import (
    Content,
    DecimalNumber,
    Number,
    decimal_places,
    fixed,
    fraction,
    join,
    nearest,
    show,
)
from items.language.english import count, place
from kst.errors import KstError


def _unit(exponent: int) -> Number:
    if abs(exponent) > 30:
        raise KstError("A place is counted from the ones: 2 for hundreds, -1 for tenths.")
    unit: Number = 10**exponent if exponent >= 0 else DecimalNumber(1, 10**-exponent)
    return unit


def _columns(*numbers: Number) -> range:
    """The places that the numbers fill, from the right."""
    places = [decimal_places(number) for number in numbers]
    if None in places or min(numbers) < 0:
        raise KstError("Written methods need whole numbers or decimals that are not negative.")
    return range(-max(n or 0 for n in places), len(str(int(max(numbers)))))


def _lines(lines: list[Any]) -> Content:
    return join(lines, "\n")


def _text(number: Number) -> str:
    return show(DecimalNumber(number)).text


def _heading(column: int) -> str:
    return f"{place(column).capitalize()}s:"


def digit(number: Number, place: int) -> int:
    return max(number, -number) // _unit(place) % 10


def expanded(number: Number) -> list[Number]:
    """
    >>> expanded(305)
    [300, 5]
    """
    parts = [digit(number, column) * _unit(column) for column in reversed(_columns(number))]
    return [part if isinstance(part, int) else DecimalNumber(part) for part in parts if part]


def carries(a: Number, b: Number) -> int:
    """How many columns regroup in a + b, and so in (a + b) - b."""
    sizes = [_unit(column + 1) for column in _columns(a, b)]
    return sum(a % size + b % size >= size for size in sizes)


def add_steps(a: Number, b: Number) -> Content:
    lines, carry, columns = [], 0, _columns(a, b)
    for column in columns:
        terms = [1] * carry + [
            digit(n, column) for n in (a, b) if column in _columns(n, a % 1, b % 1)
        ]
        carry, written = divmod(sum(terms), 10)
        line = f"{_heading(column)} {join(terms, ' + ').text}"
        line += f" = {sum(terms)}." if len(terms) > 1 else "."
        if carry and column != columns[-1]:
            line += f" Write {written} and carry 1 {place(column + 1)}."
        lines.append(line)
    return _lines([*lines, f"So {_text(a)} + {_text(b)} = {_text(a + b)}."])


def subtract_steps(a: Number, b: Number) -> Content:
    if b > a:
        raise KstError("subtract_steps needs the greater number first.")
    columns = _columns(a, b)
    top = {column: digit(a, column) for column in columns}
    lines = []
    for column in columns:
        line, taken = _heading(column), digit(b, column)
        if top[column] < taken:
            line += f" {top[column]} is less than {taken}."
            lender = next(c for c in columns if c > column and top[c])
            for c in range(lender, column, -1):
                top[c] -= 1
                top[c - 1] += 10
                line += f" Trade 1 {place(c)} for 10 {place(c - 1)}s, leaving"
                line += f" {count(top[c], place(c)).text}."
        if top[column] or column != columns[-1]:
            lines.append(f"{line} {top[column]} − {taken} = {top[column] - taken}.")
    return _lines([*lines, f"So {_text(a)} − {_text(b)} = {_text(a - b)}."])


def multiply_steps(a: Number, b: Number) -> Content:
    """Partial products, splitting the first number by place."""
    parts = expanded(a)
    lines = [f"{_text(part)} × {_text(b)} = {_text(part * b)}" for part in parts]
    if len(parts) < 2:
        return _lines(lines)
    products = " + ".join(_text(part * b) for part in parts)
    split = f"Split {_text(a)} into {join(parts, ' + ').text}, and multiply each part."
    return _lines([split, *lines, f"Add the products: {products} = {_text(a * b)}."])


def divide_steps(a: Number, b: int) -> Content:
    """Long division as sharing, carried on until nothing is left."""
    quotient, left = Fraction(a, b), 0
    lines: list[str] = []
    for column in reversed(_columns(a, quotient)):
        traded, left = left, 10 * left + digit(a, column)
        if left < b and not lines and column > 0:
            continue
        line, unit = _heading(column), place(column)
        if traded and lines:
            line += f" Trade the {count(traded, place(column + 1)).text} for {10 * traded} {unit}s."
        each, rest = divmod(left, b)
        line += f" Share {count(left, unit).text}: each group gets {each}"
        lines.append(line + (f", and {rest} {'is' if rest == 1 else 'are'} left." if rest else "."))
        left = rest
    start = f"Share {_text(a)} among {count(b, 'equal group').text}, the largest place first."
    return _lines([start, *lines, f"So {_text(a)} ÷ {b} = {_text(quotient)}."])


def round_steps(number: Number, column: int) -> Content:
    unit, deciding = _unit(column), digit(number, column - 1)
    low = number // unit * unit
    below, above, rounded = (
        fixed(n, max(0, -column)).text for n in (low, low + unit, nearest(number, unit))
    )
    rule = "5 or more, so round up" if deciding >= 5 else "less than 5, so round down"
    return show(
        f"{_text(number)} is between {below} and {above}. "
        f"Its {place(column - 1)}s digit is {deciding}. That is {rule} to {rounded}."
    )


def simplify_steps(top: int, bottom: int) -> Content:
    """A fraction as given and, if that differs, in lowest terms: 6/8 = 3/4."""
    simple = gcd(top, bottom) == 1 and bottom != 1
    return join([fraction(top, bottom), *([] if simple else [Fraction(top, bottom)])], " = ")
