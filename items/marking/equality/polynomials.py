"""Expressions as exact quotients of polynomials. Whatever else they hold counts as a letter."""

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly

from items.marking.equality.values import Value, between
from items.marking.equality.work import spend
from items.marking.syntax.tree import Node, digits_value, unsigned

MOST_DEGREE = 40
MOST_TERMS = 300
MOST_BITS = 256  # of a coefficient
MOST_SOLVED_DEGREE = 12

Polynomial = Any  # FLINT's, in several letters over the rationals


class NotPolynomialError(Exception):
    """The expression is too large to multiply out, or divides by zero."""


def whole_exponent(node: Node) -> int | None:
    """The exponent of a power, if it is written as an integer."""
    if node.kind != "power" or not (digits := unsigned(node.parts[1])).text.isdigit():
        return None
    return -int(digits.text) if node.parts[1].kind == "negative" else int(digits.text)


def _letters(node: Node) -> list[Node]:
    if whole_exponent(node) is not None:
        return _letters(node.parts[0])
    if node.kind in ("number", "mixed", "sum", "negative", "product", "quotient"):
        return [letter for part in node.parts for letter in _letters(part)]
    return [node]


class Polynomials:
    """The polynomials in the letters of some expressions."""

    def __init__(self, *nodes: Node) -> None:
        self.letters = sorted({letter for node in nodes for letter in _letters(node)})
        self._ring = fmpq_mpoly_ctx.get(("v", max(1, len(self.letters))))

    def lowest_terms(self, node: Node) -> tuple[Polynomial, Polynomial]:
        top, bottom = self.quotient(node)
        common = greatest_common_divisor(top, bottom)
        return top / common, bottom / common

    def quotient(self, node: Node) -> tuple[Polynomial, Polynomial]:
        """The top and the bottom, with nothing cancelled."""
        one = self._ring.constant(1)
        if node.kind == "number":
            return _times(one, one * fmpq(*digits_value(node.text).as_integer_ratio())), one
        if node in self.letters:
            return self._ring.gen(self.letters.index(node)), one
        if node.kind == "mixed":
            node = Node("sum", (node.parts[0], Node("quotient", node.parts[1:])))
        top, bottom = self.quotient(node.parts[0])
        if node.kind == "negative":
            return -top, bottom
        if (exponent := whole_exponent(node)) is not None:
            top, bottom = _raised(top, abs(exponent)), _raised(bottom, abs(exponent))
            top, bottom = (bottom, top) if exponent < 0 else (top, bottom)
        else:
            for above, below in map(self.quotient, node.parts[1:]):
                if node.kind == "quotient":
                    above, below = below, above
                if node.kind == "sum":
                    top = _times(top, below) + _times(above, bottom)
                else:
                    top = _times(top, above)
                bottom = _times(bottom, below)
        if bottom.is_zero():
            raise NotPolynomialError
        return top, bottom


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    spend(1 + len(first) * len(second) // 50)
    product = first * second
    if len(product) > MOST_TERMS or product.total_degree() > MOST_DEGREE:
        raise NotPolynomialError
    spend(len(product) // 5)
    if any(coefficient.height_bits() > MOST_BITS for coefficient in product.coeffs()):
        raise NotPolynomialError
    return product


def _raised(base: Polynomial, exponent: int) -> Polynomial:
    if exponent > MOST_DEGREE:
        raise NotPolynomialError
    result = base**0
    for _ in range(0 if base.is_one() else exponent):
        result = _times(result, base)
    return result


def greatest_common_divisor(first: Polynomial, second: Polynomial) -> Polynomial:
    spend(5 * (len(first) + len(second)))
    return first.gcd(second)


def irreducible_factors(polynomial: Polynomial) -> list[Polynomial]:
    """The factors over the rationals that are not numbers, each as often as it divides."""
    spend(10 * (len(polynomial) + max(0, int(polynomial.total_degree()))))
    return [factor for factor, times in polynomial.factor()[1] for _ in range(times)]


def coefficients(polynomial: Polynomial) -> list[Fraction]:
    return [Fraction(int(c.p), int(c.q)) for c in polynomial.coeffs()]


def real_roots(polynomial: Polynomial) -> list[Value]:
    """Those of a polynomial in one letter."""
    roots = []
    for factor in irreducible_factors(polynomial):
        terms, degree = factor.to_dict(), int(factor.total_degree())
        if degree > MOST_SOLVED_DEGREE:
            raise NotPolynomialError
        if degree == 1:
            slope, *offset = coefficients(factor)
            roots.append(-sum(offset) / slope)
            continue
        # Large coefficients let roots lie very close together, and then they are slow to part.
        bits = max(coefficient.height_bits() for coefficient in factor.coeffs())
        spend(10 * degree**2 + (degree * bits) ** 3 // 150_000)
        in_one_letter: Polynomial = fmpq_poly([terms.get((n,), 0) for n in range(degree + 1)])
        for root, _ in in_one_letter.complex_roots():
            if root.imag.is_zero():
                middle, radius = _exactly(root.real.mid()), _exactly(root.real.rad())
                roots.append(between(middle - radius, middle + radius))
    return roots


def _exactly(number: Any) -> Fraction:
    mantissa, exponent = number.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
