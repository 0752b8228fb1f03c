"""Numbers in English words, plurals and articles."""

import re
from typing import Any

from items.content import Content, Number, decimal_places, join, show
from kst.errors import KstError

_SMALL = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_LARGE = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_PLACES = ["one", "ten", "hundred", "thousand", "ten thousand", "hundred thousand", "million"]


def place(exponent: int) -> str:
    """The name of one unit of a place: 2 is a hundred, and -2 a hundredth."""
    if abs(exponent) >= len(_PLACES):
        raise KstError("Places have names from -6 (millionth) to 6 (million).")
    return _PLACES[exponent] if exponent >= 0 else _PLACES[-exponent].replace(" ", "-") + "th"


def words(number: Number) -> str:
    """
    >>> words(40_215)
    'forty thousand, two hundred fifteen'
    """
    if number < 0:
        return f"negative {words(-number)}"
    whole, part = divmod(number, 1)
    if part:
        places = decimal_places(part)
        if places is None:
            raise KstError(f"{number} is not a decimal, so it has no word name.")
        units = part * 10**places
        name = f"{words(units)} {place(-places)}{'s' * (units != 1)}"
        return f"{words(whole)} and {name}" if whole else name
    for size, name in _LARGE.items():
        if whole >= size:
            rest = f"{',' * (size > 100)} {words(whole % size)}" if whole % size else ""
            return f"{words(whole // size)} {name}{rest}"
    if whole < 20:
        return str(_SMALL[whole])
    return _TENS[whole // 10 - 2] + (f"-{_SMALL[whole % 10]}" if whole % 10 else "")


def count(number: Any, one: str, many: str | None = None) -> Content:
    """A number with its noun: 1 box, 2 boxes."""
    many = many or one + ("es" if one.endswith(("s", "x", "ch", "sh")) else "s")
    return join([number, one if number == 1 else many], " ")


def an(value: Any) -> Content:
    """A word or number with its article: an octagon, an 8, a unit."""
    text = show(value).text.lower()
    vowel = re.match(r"(?!uni|one\b|eu)[aeiou]|hour|8|1[18](?!\d)", text)
    return join(["an" if vowel else "a", value], " ")
