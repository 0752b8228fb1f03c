"""The forms that an answer can take. Each reads a text into a value that compares exactly.

The author's answer and the student's are read by the same function. Whether a text must be
retyped never depends on whether its value is right, so the request gives nothing away.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, prod

from items.marking import units
from items.marking.algebra import polynomial
from items.marking.numerals import NUMERAL, UNGROUPED, Numeral, RetypeError, number, numeral

MOST_REPEATS = 30  # of a factor written as a power


@dataclass(frozen=True, slots=True)
class Setting:
    """What reading may know of the question. All are tidied texts."""

    answer: str
    unit: str
    prompt: str


@dataclass(frozen=True, slots=True)
class Form:
    read: Callable[[str, Setting], object]
    hint: str  # has no example, which might happen to be the answer


def _quantity(text: str, setting: Setting) -> Numeral:
    text = re.sub(r"^[a-z]? ?= ?", "", text).replace("$-", "-$")
    if spaced := re.match(r"-?\d{1,3}( \d{3})+(?![\d/]| /)", text):
        text = spaced[0].replace(" ", "") + text[spaced.end() :]
    match = NUMERAL.match(text)
    if match is None:
        raise RetypeError
    after = text[match.end() :].strip()
    if "$" in match[0] and setting.unit and not units.fits("$", setting.unit, ""):
        raise RetypeError(f"Give your answer in {setting.unit}.")
    if after and not units.fits(after, setting.unit, setting.prompt):
        if re.search(r"[-+*/^÷x] ?\(?[\d.]", after):
            raise RetypeError("Work it out, and type only the result.")
        unit = setting.unit or "dollars" * ("$" in setting.answer)
        raise RetypeError(f"Give your answer in {unit}." if unit else "")
    return numeral(match)


def _any_number(text: str, setting: Setting) -> Fraction:
    typed = _quantity(text, setting)
    if typed.bottom and typed.whole is None and "/" not in setting.answer:
        given = {
            m["digits"].replace(",", "") for m in NUMERAL.finditer(setting.prompt) if m["digits"]
        }
        if {str(typed.top), str(typed.bottom)} <= given:  # 12/4 for "What is 12 ÷ 4?"
            raise RetypeError("Work it out, and type only the result.")
    return typed.value


def _written(test: Callable[[Numeral], object]) -> Callable[[str, Setting], Fraction]:
    def read(text: str, setting: Setting) -> Fraction:
        typed = _quantity(text, setting)
        if not test(typed):
            raise RetypeError("The question asks for another form.")
        return typed.value

    return read


def _is_whole(typed: Numeral) -> bool:
    return not typed.bottom and typed.value.denominator == 1


def _is_mixed(typed: Numeral) -> bool:
    return _is_whole(typed) or 0 < (typed.top or 0) < (typed.bottom or 0)


def _is_simplest(typed: Numeral) -> bool:
    if not typed.top or not typed.bottom:
        return _is_whole(typed)
    lowest = typed.bottom > 1 and gcd(typed.top, typed.bottom) == 1
    return lowest and (typed.whole is None or _is_mixed(typed))


def _numerals(text: str, setting: Setting) -> list[Numeral]:
    # 100,200 is one number only where the answer has thousands, and spaces to tell them apart.
    has_thousands = re.search(r"\d,?\d{3}", setting.answer) and " " in setting.answer
    pattern = NUMERAL if has_thousands else UNGROUPED
    text = re.sub(r"^[(\[{](.*)[)\]}]$", r"\1", text)
    gaps = pattern.sub("#", text.replace("#", "?"))
    if not re.fullmatch(r" ?#(?:(?:[ ,;<>]|and)+#)*[ ,]*", gaps):
        raise RetypeError
    return [numeral(match) for match in pattern.finditer(text)]


def _list(text: str, setting: Setting) -> list[Fraction]:
    return [typed.value for typed in _numerals(text, setting)]


def _order(text: str, setting: Setting) -> list[Fraction]:
    values = _list(text, setting)
    if text != setting.answer and sorted(values) != sorted(_list(setting.answer, setting)):
        raise RetypeError("Use each number from the question once.")
    return values


def _point(text: str, setting: Setting) -> list[Fraction]:
    values = _list(re.sub(r"^[a-z] ?=? ?(?=\()|[xy] ?= ?", "", text), setting)
    if len(values) != 2:
        raise RetypeError
    return values


def _like_fractions(text: str, setting: Setting) -> list[Fraction]:
    fractions = _numerals(text, setting)
    if len(fractions) < 2 or {typed.bottom for typed in fractions} != {fractions[0].bottom or 0}:
        raise RetypeError("The fractions need the same denominator.")
    return sorted(typed.value for typed in fractions)


def _operands(
    text: str,
    operator: str,
    read: Callable[[str], list[Fraction]],
    combine: Callable[[list[Fraction]], object],
) -> list[Fraction]:
    """The numbers of a sum or product, which may be set equal to its result."""
    *result, working = sorted(
        text.split("=", 1), key=lambda s: bool(re.search(operator + r"|\^", s))
    )
    values = [value for part in re.split(operator, working) for value in read(part)]
    if len(values) < 2:
        raise RetypeError
    if result and number(result[0]) != combine(values):
        raise RetypeError("The two sides of your = sign are not equal.")
    return sorted(values)


def _sum(text: str, setting: Setting) -> list[Fraction]:
    return [term for term in _operands(text, r"\+", lambda part: [number(part)], sum) if term]


def _product(text: str, setting: Setting) -> list[Fraction]:
    def repeated(factor: str) -> list[Fraction]:
        base, raised, exponent = factor.partition("^")
        times = number(exponent) if raised else 1
        if times.denominator != 1 or not 1 <= times <= MOST_REPEATS:
            raise RetypeError
        return [number(base)] * int(times)

    return _operands(text.replace("**", "^"), r"[*x]|times", repeated, prod)


def _pair(pattern: str, text: str) -> tuple[Fraction, Fraction]:
    match = re.fullmatch(pattern, text)
    if match is None:
        raise RetypeError
    return number(match[1]), number(match[2] or "0")


def _remainder(text: str, setting: Setting) -> tuple[Fraction, Fraction]:
    return _pair(r"(\d+(?:,\d{3})*)(?:,? ?(?:r|rem|remainder)\.? ?(\d+))?", text)


def _ratio(text: str, setting: Setting) -> Fraction:
    first, second = _pair(r"([\d.,]+) ?(?::|to|/) ?([\d.,]+)", text)
    if not second:
        raise RetypeError
    return first / second


def _time(text: str, setting: Setting) -> tuple[Fraction, Fraction, str]:
    half_day = r" ?([ap])\.?m$"
    hour, minute = _pair(r"(\d\d?) ?[:.; ]? ?(\d\d)", re.sub(half_day, "", text))
    if hour > 24 or minute > 59:
        raise RetypeError
    if not re.search(half_day, setting.answer):
        return hour, minute, ""
    if not (half := re.search(half_day, text)):
        raise RetypeError("Add a.m. or p.m.")
    return hour, minute, half[1]


def _expression(text: str, setting: Setting) -> object:
    if "x" not in setting.answer:
        text = re.sub(r"(?<=[\w)]) ?x ?(?=[\w(])", "*", text)
    terms = polynomial(text)
    letters = set(re.findall("[a-z]", setting.answer))
    if not set("".join(terms)) <= letters | set(re.findall(r"\b[b-z]\b", setting.prompt)):
        raise RetypeError("Use the letter from the question.")
    return terms


def _inequality(text: str, setting: Setting) -> tuple[str, Fraction]:
    match = re.fullmatch(r"(.+?) ?([<>]=?) ?(.+)", text.replace("=>", ">=").replace("=<", "<="))
    if match is None:
        raise RetypeError
    left, sign, right = match.groups()
    if re.fullmatch("[a-z]", right):
        left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
    if not re.fullmatch("[a-z]", left):
        raise RetypeError
    return sign, number(right)


def _text(text: str, setting: Setting) -> str:
    words = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text.rstrip("!"))
    return re.sub(r"^(?:an?|the) (?=\w\w)", "", words).replace(" ", "")


_SLASH = "Use / for the fraction bar."
_MIXED = f"{_SLASH} In a mixed number, put a space after the whole number."
_COMMAS = "with a comma and a space between them."

FRACTION_HINT = f"Type a number. {_MIXED}"
FORMS = {
    "number": Form(_any_number, "Type a number."),
    "whole number": Form(_written(_is_whole), "Type a whole number."),
    "integer": Form(_written(_is_whole), "Type an integer."),
    "decimal": Form(_written(lambda n: not n.bottom), "Type a decimal."),
    "fraction": Form(
        _written(lambda n: (n.bottom and n.whole is None) or _is_whole(n)),
        f"Type one fraction, with no whole number in front. {_SLASH}",
    ),
    "simplest": Form(_written(_is_simplest), f"Type a fraction in simplest form. {_SLASH}"),
    "mixed": Form(_written(_is_mixed), f"Type a mixed number. {_MIXED}"),
    "list": Form(_list, f"Type the numbers in order, {_COMMAS}"),
    "order": Form(_order, f"Type all the numbers, {_COMMAS}"),
    "set": Form(lambda text, setting: set(_list(text, setting)), f"Type the numbers, {_COMMAS}"),
    "like fractions": Form(_like_fractions, f"Type the fractions, {_COMMAS} {_SLASH}"),
    "point": Form(_point, "Type the two coordinates, with a comma between them."),
    "sum": Form(_sum, "Type numbers with + between them."),
    "product": Form(_product, "Type numbers with x or * between them."),
    "remainder": Form(_remainder, "Type the quotient, then R, then the remainder."),
    "ratio": Form(_ratio, "Type two numbers with a colon (:) between them."),
    "time": Form(_time, "Type the hour, a colon (:), and two digits for the minutes."),
    "expression": Form(_expression, "Type an expression, with no parentheses or = sign."),
    "inequality": Form(_inequality, "Type an inequality, using <, >, <= or >=."),
    "text": Form(_text, "Type your answer."),
}
