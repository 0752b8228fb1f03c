"""Whether an expression is written as a form asks. Its value plays no part here."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from flint import fmpz

from items.marking.equality.polynomials import (
    NotPolynomialError,
    Polynomials,
    coefficients,
    greatest_common_divisor,
    irreducible_factors,
    whole_exponent,
)
from items.marking.forms.numerals import as_numeral
from items.marking.syntax.tree import ONE, Node, digits_value, variables, walk

MOST_RADICAND_BITS = 50  # a larger one is not searched for squares


class Term(NamedTuple):
    """The factors of a product or quotient, without their signs."""

    above: list[Node]
    below: list[Node]
    minus_signs: int


def _term(node: Node) -> Term:
    if node.kind in ("negative", "plus-minus"):
        inner = _term(node.parts[0])
        return inner._replace(minus_signs=inner.minus_signs + 1)
    if node.kind not in ("product", "quotient"):
        return Term([node], [], 0)
    parts = [_term(part) for part in node.parts]
    if node.kind == "quotient":
        parts[1] = Term(parts[1].below, parts[1].above, parts[1].minus_signs)
    return Term(
        [factor for part in parts for factor in part.above],
        [factor for part in parts for factor in part.below],
        sum(part.minus_signs for part in parts),
    )


def _terms(node: Node) -> Iterator[Node]:
    if node.kind == "sum":
        for part in node.parts:
            yield from _terms(part)
    else:
        yield node


def in_order(node: Node) -> Node:
    """The same tree for every order of terms and factors."""
    parts = [in_order(part) for part in node.parts]
    return node._replace(parts=tuple(sorted(parts) if node.kind in ("sum", "product") else parts))


def _is_number(node: Node) -> bool:
    return node.kind in ("number", "mixed")


def _numbers(factors: list[Node]) -> list[Fraction]:
    return [found.value for node in factors if _is_number(node) and (found := as_numeral(node))]


def _base(node: Node) -> Node:
    return node.parts[0] if node.kind == "power" else node


def _is_monomial(term: Term) -> bool:
    """One number at most above and below, and every other factor once."""
    others = [factor for factor in (*term.above, *term.below) if not _is_number(factor)]
    for factor in others:
        base = _base(factor)
        if whole_exponent(factor) is not None and base.kind not in ("name", "call", "sum"):
            return False  # (2x)^2 and 3^2 are still to be worked out
        if base.text == "i" and (whole_exponent(factor) is not None or factor in term.below):
            return False  # and so are i^2 and 1/i
        exponent = factor.parts[1] if factor.kind == "power" else ONE
        if whole_exponent(factor) == 0 or not (variables(exponent) or as_numeral(exponent)):
            return False
    above, below = [n for n in _numbers(term.above) if n != 1], _numbers(term.below)
    is_padded = len(_numbers(term.above)) > 1 + bool(below)  # 1/2 * 3x has a 1 to spare
    has_repeats = len({in_order(_base(factor)) for factor in others}) < len(others)
    return len(above) <= 1 >= len(below) and not (is_padded or has_repeats or term.minus_signs > 1)


def _is_reduced(term: Term, content: int = 1) -> bool:
    """Whether the numbers above, times any content, and those below have no common factor."""
    above, below = _numbers(term.above), _numbers(term.below)
    if not below:
        return True
    top = content * max(above, default=Fraction(1))
    are_whole = top.denominator == below[0].denominator == 1
    return are_whole and below[0] != 1 and gcd(int(top), int(below[0])) == 1


def _letters_of(term: Term) -> tuple[frozenset[Node], ...]:
    """What like terms share."""
    return tuple(
        frozenset(
            in_order(_base(factor) if whole_exponent(factor) == 1 else factor)
            for factor in side
            if not _is_number(factor)
        )
        for side in (term.above, term.below)
    )


def is_expanded(node: Node) -> bool:
    """Multiplied out, with like terms combined."""
    terms = [_term(term) for term in _terms(node)]
    for term in terms:
        sums = [f for f in term.above if _base(f).kind == "sum"]
        if any(f.kind == "sum" or (whole_exponent(f) or 0) > 0 for f in sums):
            return False
    return all(map(_is_monomial, terms)) and len({*map(_letters_of, terms)}) == len(terms)


def is_expanded_and_reduced(node: Node) -> bool:
    return is_expanded(node) and all(_is_reduced(_term(term)) for term in _terms(node))


def _content(node: Node) -> int:
    """The common factor of a sum's coefficients, if they are all whole."""
    terms = [_term(term) for term in _terms(node)]
    values = [max(_numbers(term.above), default=Fraction(1)) for term in terms]
    if any(term.below for term in terms) or any(value.denominator != 1 for value in values):
        return 1
    return gcd(*map(int, values))


def sums_with_fractions(node: Node) -> list[Node]:
    """Those factors of a product that are sums whose coefficients are not all whole."""
    term, found = _term(node), []
    for factor in (*term.above, *term.below):
        if whole_exponent(factor) is not None:
            found += sums_with_fractions(factor.parts[0])
        elif factor.kind == "sum" and any(
            own.below or any(value.denominator != 1 for value in _numbers(own.above))
            for own in map(_term, _terms(factor))
        ):
            found.append(factor)
    return found


def is_factored(node: Node) -> bool:
    """A product that cannot be split further over the rationals. A number's factors are prime."""
    term = _term(node)
    factors = [*term.above, *term.below]
    if not variables(node) and all(_base(factor).kind == "number" for factor in factors):
        bases = [digits_value(_base(factor).text) for factor in factors]
        return bases in ([0], [1]) or all(_is_prime(base) for base in bases)
    return all(map(_is_irreducible, factors))


def _is_prime(value: Fraction) -> bool:
    return value.denominator == 1 and bool(fmpz(value.numerator).is_probable_prime())


def _is_irreducible(factor: Node) -> bool:
    if whole_exponent(factor) is not None:
        inner = _term(factor.parts[0])
        return all(map(_is_irreducible, [*inner.above, *inner.below]))
    if factor.kind != "sum":
        return True
    if not is_expanded(factor) or _content(factor) != 1:
        return False
    try:
        top, bottom = Polynomials(factor).quotient(factor)
    except NotPolynomialError:
        return False
    return bottom.is_constant() and len(irreducible_factors(top)) <= 1


def is_simplest_rational(node: Node) -> bool:
    """A polynomial, or one fraction of two with nothing to cancel. Exponents are positive."""
    if any(part.kind == "power" and part.parts[1].kind == "negative" for part in walk(node)):
        return False
    term = _term(node)
    sums = [base for f in (*term.above, *term.below) if (base := _base(f)).kind == "sum"]
    for inner in sums:
        divisors = [factor for part in _terms(inner) for factor in _term(part).below]
        is_nested = divisors and (term.below or variables(*divisors))
        if is_nested or not is_expanded_and_reduced(inner):
            return False
    if not _is_monomial(term):
        return False
    if not term.below:
        return True
    # Powers are left out, since what divides a power divides its base.
    halves = [
        Node("product", tuple(_base(f) if whole_exponent(f) else f for f in half))
        for half in (term.above, term.below)
    ]
    ring = Polynomials(*halves)
    try:
        top, bottom = (ring.quotient(half)[0] for half in halves)
    except NotPolynomialError:
        return False
    numbers = [*coefficients(top), *coefficients(bottom)]
    if bottom.is_one() or any(value.denominator != 1 for value in numbers):
        return False
    return gcd(*map(int, numbers)) == 1 and greatest_common_divisor(top, bottom).is_constant()


def is_simplest_radical(node: Node) -> bool:
    """No root holds a perfect power or a fraction, or lies below a bar. Like roots are combined."""
    for part in walk(node):
        if part.kind == "root" and not _is_simplest_root(*part.parts):
            return False
        if part.kind == "power" and not (whole_exponent(part) or variables(part.parts[1])):
            return False
    return _is_tidy_sum(node)


def _is_tidy_sum(node: Node) -> bool:
    terms = [_term(term) for term in _terms(node)]
    for term in terms:
        sums = [factor for factor in term.above if _base(factor).kind == "sum"]
        indexes = Counter(factor.parts[1] for factor in term.above if factor.kind == "root")
        if any(part.kind == "root" for factor in term.below for part in walk(factor)):
            return False
        if max(indexes.values(), default=0) > 1 or not _is_monomial(term):
            return False
        # One bracket may stand, as in (1 + √5)/2, if nothing is left to multiply or combine.
        if sums and (sums[1:] or terms[1:] or indexes or not _is_simple_bracket(sums[0])):
            return False
        if not _is_reduced(term, _content(sums[0]) if sums else 1):
            return False
    return len({*map(_letters_of, terms)}) == len(terms)


def _is_simple_bracket(node: Node) -> bool:
    return node.kind == "sum" and _is_tidy_sum(node)


def _is_simplest_root(radicand: Node, index: Node) -> bool:
    term = _term(radicand)
    if not index.text.isdigit() or term.below or term.minus_signs or not _is_monomial(term):
        return False
    exponents = []
    for factor in term.above:
        if _is_number(factor):
            [value] = _numbers([factor])
            if value.denominator != 1 or not 1 < value < 2**MOST_RADICAND_BITS:
                return False
            exponents += [int(times) for _, times in fmpz(int(value)).factor()]
        elif _base(factor).kind == "sum" and not _is_tidy_sum(_base(factor)):
            return False
        else:
            exponents.append(whole_exponent(factor) or 1)
    degree = int(index.text)
    return all(0 < times < degree for times in exponents) and gcd(degree, *exponents) == 1
