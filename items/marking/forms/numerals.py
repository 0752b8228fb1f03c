"""Numbers as children type them. Nothing is ever worked out: `3+4` is not a number."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from items.marking.forms import units
from items.marking.forms.form import WORK_IT_OUT, Setting
from items.marking.syntax.parser import parse
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import MOST_POWER_OF_TEN, Notation
from items.marking.syntax.tree import Node, digits_value, unsigned

_NAMED_BEFORE = re.compile(r"^(?:[^\W\d](?:_\w+)?)? ?[=≈] ?")
_NAMED_AFTER = re.compile(r" ?= ?[^\W\d]$")
_SPACED_THOUSANDS = re.compile(r"^-?\$?[1-9]\d{0,2}(?:(?:, ?| )\d{3})+(?![\d/]| /)")
_DASHED_MIXED = re.compile(r"^(-?\d+)-(?=\d+/\d)")
_LATEX_FRACTION = re.compile(r" ?\\frac\{((?<!\d\\frac\{)-\d+|\d+)\}\{(\d+)\}")
# Where the number ends and words begin.
_NUMBER_PART = re.compile(r"(?:[-+*/^÷$\d.,() ]|(?<=\d)[eE](?=[-+]?\d)|(?<=\d )and(?= \d))*")

_TENS = {"one": 1, "ten": 10, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "halve": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "twelfth": 12}
_PARTS |= {f"{word}th": size for word, size in _TENS.items()}
_PLACES = {word: Fraction(size) for word, size in _TENS.items()}
_PLACES |= {word: Fraction(1, size) for word, size in _PARTS.items()}
_IN_CENTS = {"$": 100, "¢": 1}


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number, and how it was written."""

    value: Fraction
    digits: str = ""  # of a decimal, or of what stands before a power of ten
    whole: int | None = None
    top: int | None = None
    bottom: int | None = None
    exponent: int | None = None  # of ten


def _integer(node: Node) -> int | None:
    digits = unsigned(node)
    if node.kind == "plus-minus" or not digits.text.replace(",", "").isdigit():
        return None
    return int(digits_value(digits.text)) * (-1 if node.kind == "negative" else 1)


def as_numeral(node: Node) -> Numeral | None:
    """The number that a tree spells, if it is one number and no more."""
    match node:
        case Node("number", _, text):
            digits, _, exponent = text.lower().partition("e")
            return Numeral(digits_value(text), digits, exponent=int(exponent) if exponent else None)
        case Node("negative", (inner,)) if inner.kind != "negative":
            found = as_numeral(inner)
            return found and replace(found, value=-found.value)
        case Node("mixed", parts):
            whole, above, below = (int(digits_value(part.text)) for part in parts)
            return Numeral(whole + Fraction(above, below), "", whole, above, below)
        case Node("quotient", parts):
            top, bottom = map(_integer, parts)
            if top is not None and bottom:
                return Numeral(Fraction(top, bottom), "", None, abs(top), bottom)
        case Node("product", (first, Node("power", (Node("number", _, "10"), raised)))):
            found, power = as_numeral(first), _integer(raised)
            is_plain = found is not None and found.digits and found.exponent is None
            if found and is_plain and power is not None and abs(power) <= MOST_POWER_OF_TEN:
                return replace(found, value=found.value * Fraction(10) ** power, exponent=power)
    return None


def numeral(node: Node) -> Numeral:
    if (found := as_numeral(node)) is None:
        is_working = node.kind in ("sum", "product", "quotient", "power")
        raise RetypeError(WORK_IT_OUT if is_working else "")
    return found


def number(text: str) -> Fraction:
    """The value of a text that is one number and no more."""
    return numeral(parse(text, Notation())).value


def split_quantity(text: str) -> tuple[str, str]:
    """A number in the parser's spelling, and the words after it.

    >>> split_quantity("x = negative 4-3/8 inches"), split_quantity("958, 039")
    (('-4 3/8', 'inches'), ('958039', ''))
    """
    text = _NAMED_AFTER.sub("", _NAMED_BEFORE.sub("", text))
    text = _LATEX_FRACTION.sub(r" \1/\2", text).strip()
    text = re.sub(r"(?i)^(?:negative|minus) ?", "-", text)
    text = _SPACED_THOUSANDS.sub(lambda grouped: re.sub("[, ]", "", grouped[0]), text)
    text = _DASHED_MIXED.sub(r"\1 ", text)
    after = _NUMBER_PART.sub("", text, count=1)
    return text.removesuffix(after).strip(), after


def quantity(text: str, setting: Setting) -> Numeral:
    """One number, which may be named and have the question's unit."""
    digits, after = split_quantity(text)
    if re.search(r"[-+*/^÷x=] ?\(?[\d.]", after) and not _fits(after, setting):
        raise RetypeError(WORK_IT_OUT)
    typed = numeral(parse(digits, Notation()))
    unit = setting.unit or "dollars" * ("$" in setting.answer)
    converted = _in_money(typed, "$" if "$" in digits else after, unit) or _in_places(
        typed, after, setting
    )
    if converted or typed.exponent is not None or _DASHED_MIXED.match(text):
        if setting.is_copied(text):
            raise RetypeError(WORK_IT_OUT)
        if converted:
            return converted
    has_other_money = "$" in digits and setting.unit and not units.fits("$", setting.unit, "")
    lacks_cents = units.words(unit) == ["¢"] and not after and "." not in setting.answer
    if has_other_money or (lacks_cents and typed.digits and typed.value.denominator != 1):
        raise RetypeError(f"Give your answer in {unit}.")
    if after and not _fits(after, setting):
        raise RetypeError(f"Give your answer in {unit}." if unit else "")
    return typed


def _fits(after: str, setting: Setting) -> bool:
    is_money = "$" in setting.answer and units.words(after) == ["$"]
    return is_money or units.fits(after, setting.unit, setting.prompt)


def _in_money(typed: Numeral, given: str, wanted: str) -> Numeral | None:
    """$0.82 where cents are wanted, and 82 cents where dollars are."""
    have, want = ("".join(units.words(unit)) for unit in (given, wanted))
    if {have, want} != _IN_CENTS.keys():
        return None
    return replace(typed, value=typed.value * _IN_CENTS[have] / _IN_CENTS[want])


def _in_places(typed: Numeral, after: str, setting: Setting) -> Numeral | None:
    """2 tenths is 0.2, unless the question is how many tenths."""
    word, _, rest = after.partition(" ")
    size = _PLACES.get(word.casefold().removesuffix("s"))
    if size is None or _fits(after, setting) or (rest and not _fits(rest, setting)):
        return None
    is_a_label = size < 1 and typed.value.denominator != 1  # as in "3.75 hundredths"
    return None if is_a_label else Numeral(typed.value * size)
