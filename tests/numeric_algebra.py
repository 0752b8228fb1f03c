# ruff: noqa: RUF001
"""School algebra done by trying numbers. It shares no code with the marking or the templates."""

import ast
import math
import operator
import re
from fractions import Fraction
from functools import cache, reduce
from itertools import pairwise

import numpy as np

GRID = np.arange(-120 * 60, 120 * 60 + 1) / 60  # holds every rational solution in the course
SAMPLES = np.linspace(1.1, 2.9, 12) + 1e-3 * math.pi  # no zero or pole is among them

_SPELLINGS = {"−": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "^": "**", "=": "=="}
_SPELLINGS |= {"≤": "<=", "≥": ">=", "√": "sqrt", "∛": "cbrt"}
_FUNCTIONS = {"sqrt": np.sqrt, "cbrt": np.cbrt, "abs": np.abs}
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_OPERATORS |= {ast.Div: np.divide, ast.Pow: np.power}
_RELATIONS = {ast.Eq: (0,), ast.Lt: (-1,), ast.LtE: (-1, 0), ast.Gt: (1,), ast.GtE: (0, 1)}


def linear(element):
    """MathML on one line."""
    parts = [linear(child) for child in element]
    inside = (element.text or "") + "".join(parts)
    layouts = {"mfrac": "(({})/({}))", "msup": "{}^({})", "mroot": "∛({})", "msub": "{}_{}"}
    if element.tag in layouts:
        return layouts[element.tag].format(*parts)
    return f"√({inside})" if element.tag == "msqrt" else inside


@cache
def _parsed(formula):
    formula = re.sub(r"√(\d+)", r"√(\1)", re.sub(r"\|(.*?)\|", r"‖(\1)", formula))
    source, ends_value = "", False
    for token in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?|\S", formula):
        is_value = token[0].isalnum()
        source += "*" * (ends_value and (is_value or token in "(√∛‖"))
        source += "abs" if token == "‖" else _SPELLINGS.get(token, token.replace(",", ""))
        ends_value = is_value or token == ")"
    return ast.parse(source, mode="eval").body


def _side(a, b):
    return np.where(np.abs(a - b) <= 1e-10 * (np.abs(a) + np.abs(b)) + 1e-13, 0, np.sign(a - b))


def _evaluate(node, letters):
    match node:
        case ast.Constant(number):
            return float(number)
        case ast.Name(name):
            return math.pi if name == "π" else letters[name] * 1.0
        case ast.UnaryOp(sign, operand):
            return _evaluate(operand, letters) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_evaluate(left, letters), _evaluate(right, letters))
        case ast.Call(ast.Name(name), [argument]):
            return _FUNCTIONS[name](_evaluate(argument, letters))
        case ast.Compare(left, ops, rest):
            sides = pairwise(_evaluate(side, letters) for side in (left, *rest))
            links = (
                np.isin(_side(a, b), _RELATIONS[type(op)]) & np.isfinite(a - b)
                for op, (a, b) in zip(ops, sides, strict=True)
            )
            return reduce(operator.and_, links)
    raise ValueError(ast.unparse(node))


def value(formula, **letters):
    """The value of an expression, or the truth of a statement."""
    with np.errstate(all="ignore"):
        return _evaluate(_parsed(formula), letters)


def letters_of(formula):
    return sorted(set(re.findall("[A-Za-z]", formula)))


def anywhere(*formulas):
    """Values for all the letters, at which different expressions differ."""
    names = letters_of("".join(formulas))
    return {name: np.roll(SAMPLES, 5 * n) + n / 7 for n, name in enumerate(names)}


def exact(number):
    return Fraction(float(number)).limit_denominator(10**5)


def gap(equation):
    """The left side minus the right."""
    return "({})-({})".format(*re.split("[=<>≤≥]", equation))


def solutions(equation):
    return [exact(x) for x in GRID[value(equation, x=GRID)]]


def solved_for(letter, equation, **others):
    """The value of a letter in which the equation is linear."""
    at_0, at_1 = (value(gap(equation), **others, **{letter: n}) for n in (0, 1))
    return at_0 / (at_0 - at_1)


def coefficients(heights):
    """The polynomial with these heights at the samples, from its constant term up."""
    for degree in range(7):
        fit = np.polynomial.Polynomial.fit(SAMPLES, heights + 0 * SAMPLES, degree)
        if np.allclose(fit(SAMPLES), heights, rtol=1e-11, atol=1e-9):
            return [exact(round(c, 7)).limit_denominator(100) for c in fit.convert().coef]
    raise ValueError("It is not a polynomial.")


def written(terms, letter="x"):
    """A polynomial, from its constant term up."""
    powers = ["", letter, *(f"{letter}^{n}" for n in range(2, len(terms)))]
    return _sum(zip(terms, powers, strict=False))


def _sum(terms):
    texts = [
        f"{'+' if c > 0 else '-'}{_coefficient(abs(c), letters)}{letters}"
        for c, letters in terms
        if c
    ]
    return "".join(texts).removeprefix("+")


def _coefficient(size, letters):
    if size.denominator == 1:
        return "" if size == 1 and letters else str(size)
    return str(float(size)) if 100 % size.denominator == 0 else f"({size})"


def exponents(formula):
    """A monomial's coefficient, and the exponent of each letter. None if it is not one."""
    ones = dict.fromkeys(letters_of(formula), 1)
    size, at = value(formula, **ones), anywhere(formula)
    ratios = {name: abs(value(formula, **ones | {name: 2}) / (size or 1)) for name in ones}
    powers = {name: round(math.log2(ratio or 1)) for name, ratio in ratios.items()}
    monomial = size * math.prod(at[name] ** power for name, power in powers.items())
    return (exact(size), powers) if np.allclose(monomial, value(formula, **at)) else None


def monomial(size, powers):
    above = "".join(name + f"^{n}" * (n > 1) for name, n in powers.items() if n > 0)
    below = "".join(f"/{name}^{-n}" for name, n in powers.items() if n < 0)
    return _sum([(size, above)]) + below


def expanded(formula):
    """A monomial, a polynomial in one letter, or a linear expression in several."""
    if single := exponents(formula):
        return monomial(*single)
    names = letters_of(formula)
    if len(names) == 1:
        return written(coefficients(value(formula, **{names[0]: SAMPLES})), names[0])
    zeros = dict.fromkeys(names, 0)
    constant = value(formula, **zeros)
    slopes = [(exact(value(formula, **zeros | {name: 1}) - constant), name) for name in names]
    return _sum([(exact(constant), ""), *slopes])


def factored(formula):
    """Each rational zero gives a factor. What is left is of degree 2 at most."""
    rest, factors = value(formula, x=SAMPLES), []
    roots = np.polynomial.polynomial.polyroots(np.array(coefficients(rest), dtype=float))
    for zero in {exact(root.real).limit_denominator(10) for root in roots}:
        factor = zero.denominator * SAMPLES - zero.numerator
        while sum(c * zero**n for n, c in enumerate(coefficients(rest))) == 0:
            rest = rest / factor
            factors.append(f"({written([-zero.numerator, zero.denominator])})" if zero else "x")
    terms = coefficients(rest)
    common = math.gcd(*map(int, terms))
    factors += [f"({written([c / common for c in terms])})"] * (len(terms) > 1)
    return "*".join([str(common)] * (common > 1) + factors)


def one_fraction(formula):
    """A rational expression whose poles are simple, and at integers."""
    poles = [p for p in range(-12, 13) if abs(value(formula, x=p + 1e-9)) > 1e6]
    top = value(formula, x=SAMPLES) * math.prod(SAMPLES - p for p in poles)
    bottom = "".join(f"({written([-p, 1])})" for p in poles)
    return f"({written(coefficients(top))})/({bottom})"


def simplest_radical(number):
    square = exact(number**2)
    product = square.numerator * square.denominator
    outside = max(k for k in range(1, math.isqrt(product) + 1) if product % k**2 == 0)
    size = Fraction(outside, square.denominator)
    root = _sum([(size.numerator * (1 if number > 0 else -1), f"√({product // outside**2})")])
    return root + f"/{size.denominator}" * (size.denominator > 1)


def exact_roots(equation):
    c, b, a = coefficients(value(gap(equation), x=SAMPLES))
    return [f"({-b}{sign}√({b * b - 4 * a * c}))/{2 * a}" for sign in "+-"]


def stretches(holds):
    """Where a condition holds on the grid: (bracket, low, high, bracket), with whole ends."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], holds, [0]])))
    for first, last in zip(edges[::2], edges[1::2] - 1, strict=True):
        low, high = GRID[first], GRID[last]
        start = ("(", "-∞") if first == 0 else ("(["[int(low % 1 == 0)], round(low))
        end = ("∞", ")") if last == len(GRID) - 1 else (round(high), ")]"[int(high % 1 == 0)])
        yield *start, *end


def intervals(holds):
    return " U ".join("{}{}, {}{}".format(*stretch) for stretch in stretches(holds))


def ray(holds):
    [(opening, low, high, closing)] = stretches(holds)
    if high == "∞":
        return f"x {'≥' if opening == '[' else '>'} {low}"
    return f"x {'≤' if closing == ']' else '<'} {high}"


def scientific(number):
    digits, power = f"{float(number):.8e}".split("e")
    return f"{float(digits):g} × 10^({int(power)})"
