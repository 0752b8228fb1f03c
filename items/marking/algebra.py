"""Polynomials that are already multiplied out, such as 3x + 5 or 2 - n/4."""

import re
from fractions import Fraction

from items.marking.numerals import RetypeError

Polynomial = dict[str, Fraction]  # by the letters of each term: 3x^2 is {"xx": 3}

_FACTOR = re.compile(r"([*/]?)(?:(\d+(?:\.\d+)?|\.\d+)|([a-z])(?:\^(\d))?)", re.ASCII)
_UNFINISHED = "Keep going: write it with no parentheses, and with like terms combined."


def polynomial(text: str) -> Polynomial:
    """
    >>> polynomial("5 + n*3") == polynomial("3n+5")
    True
    """
    if re.search(r"\d [\d.]", text):
        raise RetypeError
    text = text.replace(" ", "").replace("÷", "/").replace("**", "^")
    if re.search(r"\([^()]+[-+][^()]*\)|/\([^()]{2,}\)|\)\^", text):
        raise RetypeError(_UNFINISHED)
    text = re.sub(r"(?<=[\w)])\(|(?<=\))(?=\w)", r"*\g<0>", text)
    text = re.sub(r"\(([^()]*)\)", r"\1", text).replace("+-", "-")
    terms: Polynomial = {}
    for term in re.split(r"(?<=.)(?=[-+])", text):
        letters, coefficient = _term(term[1:] if term.startswith(("+", "-")) else term)
        if letters in terms:
            raise RetypeError(_UNFINISHED)
        terms[letters] = -coefficient if term.startswith("-") else coefficient
    return {letters: coefficient for letters, coefficient in terms.items() if coefficient}


def _term(text: str) -> tuple[str, Fraction]:
    if not text or text[0] in "*/" or _FACTOR.sub("", text):
        raise RetypeError
    letters, coefficient, used = "", Fraction(1), set()
    for operator, digits, letter, exponent in _FACTOR.findall(text):
        divides = operator == "/"
        if divides and (letter or not Fraction(digits)):
            raise RetypeError
        if letter:
            letters += letter * int(exponent or 1)
        elif divides in used:
            raise RetypeError("Keep going: multiply the numbers in each term.")
        else:
            used.add(divides)
            coefficient *= 1 / Fraction(digits) if divides else Fraction(digits)
    return "".join(sorted(letters)), coefficient
