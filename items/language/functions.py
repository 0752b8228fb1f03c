"""The functions that questions may call, besides the random draws."""

import math
from typing import Any

from items import content
from items.content import Content, DecimalNumber, Number, join, like, show
from items.figures import FIGURES
from items.language import english, working
from items.language.filling import MOST_VALUES
from kst.errors import TooLargeError

MOST_FACTORED = 100_000
MOST_SEPARATOR = 100


def span(low: Number, high: Number, step: Number = 1) -> list[Number]:
    """The numbers from low to high, both included."""
    count = (high - low) // step + 1
    if count > MOST_VALUES:
        raise TooLargeError(f"A span has over {MOST_VALUES:,} numbers.")
    return [like(low + step * n, low, step) for n in range(count)]


def factors(number: int) -> list[int]:
    if not 1 <= number <= MOST_FACTORED:
        raise TooLargeError(f"Only numbers from 1 to {MOST_FACTORED:,} can be factored.")
    small = [n for n in range(1, math.isqrt(number) + 1) if number % n == 0]
    return sorted({*small, *(number // n for n in small)})


def prime_factors(number: int) -> list[int]:
    """
    >>> prime_factors(60)
    [2, 2, 3, 5]
    """
    primes = []
    for factor in factors(number)[1:]:
        while number % factor == 0:
            primes.append(factor)
            number //= factor
    return primes


def total(values: list[Number]) -> Number:
    return like(sum(values), *values)


def product(values: list[Number]) -> Number:
    return like(math.prod(values), *values)


def gcd(*numbers: int) -> int:
    return math.gcd(*numbers)


def lcm(*numbers: int) -> int:
    return math.lcm(*numbers)


def joined(values: list[Any], separator: str = ", ", last: str | None = None) -> Content:
    if len(separator) > MOST_SEPARATOR:
        raise TooLargeError(f"A separator has over {MOST_SEPARATOR} characters.")
    return join(values, separator, last)


def decimal(number: Number, places: int | None = None) -> Number | Content:
    return DecimalNumber(number) if places is None else content.fixed(number, places)


def money(dollars: Number) -> Content:
    return join([content.MINUS * (dollars < 0), "$", content.fixed(max(dollars, -dollars), 2)], "")


def time(hour: int, minute: int) -> str:
    """A time on a 12-hour clock. Minutes past 59 carry into the hour."""
    return f"{(hour + minute // 60 - 1) % 12 + 1:d}:{minute % 60:02d}"


FUNCTIONS: dict[str, Any] = {
    # Numbers
    "abs": lambda number: like(abs(number), number),
    "min": lambda *values: min(*values),
    "max": lambda *values: max(*values),
    "floor": lambda number: math.floor(number),
    "nearest": content.nearest,
    "gcd": gcd,
    "lcm": lcm,
    "numerator": lambda number: number.numerator,
    "denominator": lambda number: number.denominator,
    "factors": factors,
    "prime_factors": prime_factors,
    "is_prime": lambda number: len(factors(number)) == 2,
    "digit": working.digit,
    "expanded": working.expanded,
    "carries": working.carries,
    # Lists
    "span": span,
    "len": lambda values: len(values),
    "sum": total,
    "product": product,
    "all": lambda values: all(values),
    "any": lambda values: any(values),
    "sorted": lambda values: sorted(values),
    "reversed": lambda values: values[::-1],
    "distinct": lambda values: len(set(values)) == len(values),
    "zip": lambda first, second: [list(pair) for pair in zip(first, second, strict=True)],
    # Showing
    "frac": content.fraction,
    "mixed": content.mixed,
    "power": content.power,
    "decimal": decimal,
    "money": money,
    "time": time,
    "join": joined,
    "plain": lambda number: show(number).text.replace(",", ""),
    "as_is": lambda number: show(number),
    "bracket": lambda number: join(["(", number, ")"] if number < 0 else [number], ""),
    "words": english.words,
    "place": english.place,
    "count": english.count,
    "an": english.an,
    # Worked steps
    "add_steps": working.add_steps,
    "subtract_steps": working.subtract_steps,
    "multiply_steps": working.multiply_steps,
    "divide_steps": working.divide_steps,
    "round_steps": working.round_steps,
    "simplify_steps": working.simplify_steps,
    **FIGURES,
}
