"""The forms of arithmetic whose answer is several numbers."""

import re
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from math import prod

from items.marking.forms.form import Answer, Form, Setting
from items.marking.forms.numerals import Numeral, as_numeral, number, numeral
from items.marking.forms.single_numbers import SLASH
from items.marking.syntax.parser import parse, parse_numerals
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import Notation
from items.marking.syntax.tree import Node

MOST_REPEATS = 30  # of a factor written as a power
COMMAS = "with a comma and a space between them."


def row_of_numerals(text: str, setting: Setting) -> tuple[list[Node], list[str]]:
    """Numbers in a row, with or without brackets around them, and the signs between them."""
    return parse_numerals(re.sub(r"^[(\[{](.*)[)\]}]$", r"\1", text), setting.notation)


def _numerals(text: str, setting: Setting) -> list[Numeral]:
    return [numeral(node) for node in row_of_numerals(text, setting)[0]]


def _order(text: str, setting: Setting) -> Answer:
    nodes, signs = row_of_numerals(text, setting)
    values = [numeral(node).value for node in nodes]
    if sorted(values) != sorted(given.value for given in _numerals(setting.answer, setting)):
        raise RetypeError("Use each number from the question once.")
    rises = {first < second for first, second in pairwise(values) if first != second}
    points_back = {sign in "<≤" for sign in signs if sign != "="} - rises
    return Answer(values, "Check which way your < or > signs point." if points_back else "")


def _like_fractions(text: str, setting: Setting) -> Answer:
    fractions = _numerals(text, setting)
    if len(fractions) < 2:
        raise RetypeError
    are_alike = {typed.bottom for typed in fractions} == {fractions[0].bottom or 0}
    flaw = "" if are_alike else "The fractions need the same denominator."
    return Answer(sorted(typed.value for typed in fractions), flaw)


def _operands(
    text: str, read: Callable[[Node], list[Fraction]], combine: Callable[[list[Fraction]], object]
) -> list[Fraction]:
    """The numbers of a sum or product, which may be set equal to its result."""
    tree = parse(text, Notation(x_is_times=True))
    sides = tree.parts if (tree.kind, tree.text) == ("relation", "=") else (tree,)
    *result, working = sorted(sides, key=lambda side: side.kind in ("sum", "product", "power"))
    values = read(working)
    if len(values) < 2:
        raise RetypeError
    if result and numeral(result[0]).value != combine(values):
        raise RetypeError("The two sides of your = sign are not equal.")
    return sorted(values)


def _factors(node: Node) -> list[Fraction]:
    if node.kind == "product":
        return [factor for part in node.parts for factor in _factors(part)]
    base, times = (
        (_plain(part) for part in node.parts) if node.kind == "power" else (_plain(node), 1)
    )
    if times.denominator != 1 or not 1 <= times <= MOST_REPEATS:
        raise RetypeError
    return [base] * int(times)


def _plain(node: Node) -> Fraction:
    if (found := as_numeral(node)) is None:
        raise RetypeError
    return found.value


def _term(node: Node) -> Fraction:
    """A number, or a number times a place's value, as in 8 x 100 and 3 x 1/10."""
    if node.kind == "quotient" and node.parts[0].kind == "product":
        return _term(node.parts[0]) / _plain(node.parts[1])
    if node.kind != "product" or as_numeral(node):
        return _plain(node)
    factors = [_plain(part) for part in node.parts]
    if len(factors) > 2 or not any(re.fullmatch("(1/)?10*", str(size)) for size in factors):
        raise RetypeError
    return factors[0] * factors[1]


def _sum(text: str, setting: Setting) -> Answer:
    def terms(node: Node) -> list[Fraction]:
        return [_term(part) for part in node.parts] if node.kind == "sum" else []

    return Answer([term for term in _operands(text, terms, sum) if term])


def _product(text: str, setting: Setting) -> Answer:
    return Answer(_operands(text, _factors, prod))


def _pair(pattern: str, text: str) -> tuple[Fraction, Fraction]:
    match = re.fullmatch(pattern, text.casefold())
    if match is None:
        raise RetypeError
    return number(match[1]), number(match[2] or "0")


def _remainder(text: str, setting: Setting) -> Answer:
    between = r",? ?(?:(?:with|and) (?:an? )?)?(?:r|rem|remainder)[.:]? ?(?:of |is |= ?)?"
    text = re.sub(r"(?i),? (?:with|and) (\d+) (?:left(?: ?over)?|remaining)$", r" r \1", text)
    return Answer(_pair(rf"(\d+(?:,\d{{3}})*)(?:{between}(\d+))?", text))


def _ratio(text: str, setting: Setting) -> Answer:
    first, second = _pair(r"([\d.,]+) ?(?::|to|/) ?([\d.,]+)", text)
    if not second:
        raise RetypeError
    return Answer(first / second)


def _time(text: str, setting: Setting) -> Answer:
    half_day = re.compile(r"(?i) ?([ap])\.? ?m$")
    clock = re.sub(r"(?i) ?o'? ?clock", ":00", half_day.sub("", text))
    hour, minute = _pair(r"(\d\d?) ?[:.; ]? ?(\d\d)", clock)
    if hour > 24 or minute > 59:
        raise RetypeError
    if not half_day.search(setting.answer):
        return Answer((hour, minute))
    if not (half := half_day.search(text)):
        raise RetypeError("Add a.m. or p.m.")
    return Answer((hour, minute, half[1].lower()))


FORMS = {
    "order": Form(_order, f"Type all the numbers, {COMMAS}"),
    "like fractions": Form(_like_fractions, f"Type the fractions, {COMMAS} {SLASH}"),
    "sum": Form(_sum, "Type numbers with + between them."),
    "product": Form(_product, "Type numbers with x or * between them."),
    "remainder": Form(_remainder, "Type the quotient, then R, then the remainder."),
    "ratio": Form(_ratio, "Type two numbers with a colon (:) between them."),
    "time": Form(_time, "Type the hour, a colon (:), and two digits for the minutes."),
}
