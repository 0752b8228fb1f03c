"""What a student sees, in two forms at once: safe HTML, and plain text for a terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from typing import Any

from kst.errors import KstError

Number = int | Fraction

MINUS = "\N{MINUS SIGN}"
MATH_OPEN, MATH_CLOSE = '<math displaystyle="true">', "</math>"
OPERATORS = frozenset("=<>≤≥≠≈+\N{MINUS SIGN}\N{MULTIPLICATION SIGN}÷·⋅±")
MOST_PLACES = 30


@dataclass(frozen=True, slots=True)
class Content:
    """Something that a student sees, in two forms.

    Attributes
    ----------
    html : str
        Safe to put in a page: it has no script, style or link. Images are data URLs.
    text : str
        For a terminal, with each figure described in [ ].

    Examples
    --------
    >>> show("x < 3")
    Content(html='x &lt; 3', text='x < 3')
    """

    html: str
    text: str


class DecimalNumber(Fraction):
    """An exact number that is shown as a decimal, because a decimal went into it."""

    __slots__ = ()


def like(result: Number, *sources: Number) -> Number:
    """The result, as a decimal if any number that it came from is one."""
    return DecimalNumber(result) if DecimalNumber in map(type, sources) else result


def show(value: Any) -> Content:
    """Any value of the question language, as a student sees it."""
    if isinstance(value, Content):
        return value
    if isinstance(value, str):
        return Content(escape(value), value)
    if isinstance(value, list):
        return join(value)
    if isinstance(value, bool):
        raise KstError("True and False cannot be shown. Write 'yes' if ... else 'no'.")
    if not isinstance(value, int | Fraction):
        raise KstError("A curve, a point or a shaded region is shown only inside graph(...).")
    if value.denominator == 1:
        digits = f"{value.numerator:,}".replace("-", MINUS)
        return Content(digits, digits)
    if isinstance(value, DecimalNumber) and (places := decimal_places(value)) is not None:
        return fixed(value, places)
    return fraction(value.numerator, value.denominator)


def join(values: Iterable[Any], separator: str = ", ", last: str | None = None) -> Content:
    """
    >>> join([1, 2000, "x"], last=" and ").text
    '1, 2,000 and x'
    """
    parts = [show(value) for value in values]
    if last is not None and len(parts) > 1:
        parts = [join(parts[:-1], separator), parts[-1]]
        separator = last
    return Content(
        escape(separator).join([part.html for part in parts]),
        separator.join([part.text for part in parts]),
    )


def decimal_places(number: Number) -> int | None:
    """How many places write the number exactly, or None if its digits never end."""
    return next((n for n in range(MOST_PLACES) if 10**n % number.denominator == 0), None)


def nearest(number: Number, step: Number = 1) -> Number:
    """The nearest multiple of the step. A half goes away from zero, as at school."""
    sign = -1 if number < 0 else 1
    return like(sign * step * ((2 * sign * number + step) // (2 * step)), step)


def fixed(number: Number, places: int) -> Content:
    """A decimal with just so many places."""
    if not 0 <= places <= MOST_PLACES:
        raise KstError(f"A decimal has from 0 to {MOST_PLACES} places.")
    scaled = int(nearest(number * 10**places))
    whole, part = divmod(abs(scaled), 10**places)
    sign = MINUS if scaled < 0 else ""
    return show(f"{sign}{whole:,}" + (f".{part:0{places}}" if places else ""))


def math(mathml: str, text: str) -> Content:
    return Content(MATH_OPEN + mathml + MATH_CLOSE, text)


def as_mathml(content: Content) -> str:
    """The content as one element inside a formula."""
    inside, _, after = content.html.partition(MATH_CLOSE)
    if inside.startswith(MATH_OPEN) and not after:
        return f"<mrow>{inside.removeprefix(MATH_OPEN)}</mrow>"
    is_letter = len(content.text) == 1 and content.text.isalpha()
    tag = "mi" if is_letter else "mn" if content.text[-1:].isdigit() else "mtext"
    if content.text in OPERATORS:
        tag = "mo"
    return f"<{tag}>{escape(content.text)}</{tag}>"


def bracketed(text: str) -> str:
    """Plain text that can stand beside / or ^ without changing its meaning."""
    whole = text.startswith("(") and text.find(")") == len(text) - 1
    word = text.replace(",", "").replace(".", "")
    return text if whole or word.isdigit() or len(word) == 1 else f"({text})"


def fraction(top: Any, bottom: Any) -> Content:
    """A stacked fraction, just as given: it is not reduced."""
    negative = isinstance(top, int) and top < 0
    above, below = show(-top if negative else top), show(bottom)
    stacked = f"<mfrac>{as_mathml(above)}{as_mathml(below)}</mfrac>"
    text = f"{bracketed(above.text)}/{bracketed(below.text)}"
    return math(f"<mo>{MINUS}</mo>{stacked}", MINUS + text) if negative else math(stacked, text)


def mixed(number: Number, denominator: int | None = None) -> Content:
    """A mixed number, in lowest terms unless the denominator is given."""
    denominator = denominator or number.denominator
    if denominator < 0 or (number * denominator).denominator != 1:
        raise KstError(f"{number} cannot be written with the denominator {denominator}.")
    whole, top = divmod(abs(int(number * denominator)), denominator)
    sign = -1 if number < 0 else 1
    if not top:
        return show(sign * whole)
    if not whole:
        return fraction(sign * top, denominator)
    first, second = show(sign * whole), fraction(top, denominator)
    return math(as_mathml(first) + as_mathml(second), f"{first.text} {second.text}")


def power(base: Any, exponent: Any) -> Content:
    low, high = show(base), show(exponent)
    inner = as_mathml(low)
    if bracketed(low.text) != low.text:
        inner = f"<mrow><mo>(</mo>{inner}<mo>)</mo></mrow>"
    text = f"{bracketed(low.text)}^{bracketed(high.text)}"
    return math(f"<msup>{inner}{as_mathml(high)}</msup>", text)
