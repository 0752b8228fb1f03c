"""Whether two equations, inequalities or sets of real numbers say the same."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise, product

from items.marking.equality.expressions import (
    equal_expressions,
    holds_everywhere,
    sign_of_ratio,
)
from items.marking.equality.points import (
    around,
    kinks,
    scattered,
    zeros,
)
from items.marking.equality.polynomials import NotPolynomialError, Polynomials
from items.marking.equality.solving import linear_cases, solutions
from items.marking.equality.values import (
    NoValueError,
    OutOfReachError,
    Point,
    Value,
    agree,
    evaluate,
    nearest_fraction,
    sign,
)
from items.marking.equality.work import spend
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tree import (
    INFINITY,
    ZERO,
    Node,
    both_signs,
    difference,
    is_expression,
    negative,
    unsigned,
    variables,
    walk,
)

# The signs of left minus right that make each relation true.
_TRUE_AT = {"=": {0}, "≠": {-1, 1}, "<": {-1}, "≤": {-1, 0}, ">": {1}, "≥": {0, 1}}
_TRUE, _FALSE = Node("and"), Node("or")
_SEARCH_POINTS = 24
_LINES = 8  # for each letter


def statement(node: Node, letter: str) -> Node:
    """A tree of "and", "or" and "compare", which sets one expression against zero.

    An interval or a set becomes a statement about the letter.
    """
    subject = Node("name", text=letter)
    match node:
        case Node("all reals"):
            return _TRUE
        case Node("relation", sides, signs):
            pairs = zip(pairwise(sides), signs.split(), strict=True)
            return _joined("and", [_comparison(*pair, relation) for pair, relation in pairs])
        case Node("list", (low, high), "()" | "[]" | "[)" | "(]" as pair) if is_expression(low):
            signs = f"{'<' if pair[0] == '(' else '≤'} {'<' if pair[1] == ')' else '≤'}"
            return statement(Node("relation", (low, subject, high), signs), letter)
        case Node("list", members, "{}") if all(map(is_expression, members)):
            return _joined("or", [_comparison(subject, member, "=") for member in members])
        case Node("or" | "union" | "and" | "list" as kind, parts) if parts:
            parts = _with_subjects(parts)
            word = _meaning_of_commas(parts) if kind == "list" else kind.replace("union", "or")
            return _joined(word, [statement(part, letter) for part in parts])
    raise RetypeError


def _joined(word: str, parts: list[Node]) -> Node:
    flat = [inner for part in parts for inner in (part.parts if part.kind == word else [part])]
    return flat[0] if len(flat) == 1 else Node(word, tuple(flat))


def _comparison(left: Node, right: Node, relation: str) -> Node:
    if not (is_expression(left) and is_expression(right)):
        raise RetypeError
    if INFINITY in (unsigned(left), unsigned(right)):
        rank = {INFINITY: 1, negative(INFINITY): -1}
        order = sign(Fraction(rank.get(left, 0) - rank.get(right, 0)))
        return _TRUE if order in _TRUE_AT[relation] else _FALSE
    cases = [Node("compare", (gap,), relation) for gap in both_signs(difference(left, right))]
    return _joined("and" if relation == "≠" else "or", cases)


def _with_subjects(parts: tuple[Node, ...]) -> tuple[Node, ...]:
    """x = 2 or 3 is short for x = 2 or x = 3."""
    first = parts[0]
    if first.kind != "relation" or first.text not in ("=", "≠"):
        return parts
    return tuple(
        first._replace(parts=(first.parts[0], part)) if is_expression(part) else part
        for part in parts
    )


def _meaning_of_commas(parts: tuple[Node, ...]) -> str:
    signs = {part.text for part in parts}
    if len(variables(*parts)) != 1 or "≠" in signs:
        return "and"
    if signs == {"="}:
        return "or"
    raise RetypeError('Join the parts with "and" or with "or".')


def _comparisons(node: Node) -> Iterator[Node]:
    return (part for part in walk(node) if part.kind == "compare")


def _truth(node: Node, sign_of: Callable[[Node], int | None]) -> bool:
    spend(1)
    if node.kind == "compare":
        return sign_of(node.parts[0]) in _TRUE_AT[node.text]
    return (all if node.kind == "and" else any)(_truth(part, sign_of) for part in node.parts)


def equal_statements(key: Node, typed: Node) -> bool:
    """Both are as `statement` gives them."""
    if key == typed:
        return True
    letters = variables(key, typed)
    first, second = _as_one_equation(key), _as_one_equation(typed)
    if first and second:
        return _equal_equations(first, second)
    if len(letters) <= 1:
        verdict = _same_on_the_line(key, typed, letters[0] if letters else "x")
        if verdict is not None:
            return verdict
    if _same_logic(key, typed):
        return True
    # Lines would miss a small region, and the solutions of a system. One inequality has neither.
    is_region = any(node.kind == "compare" and node.text not in "=≠" for node in (key, typed))
    return is_region and _same_along_lines(key, typed)


def _as_one_equation(node: Node) -> Node | None:
    """What is zero just where the statement holds: a = 0 or b = 0 says that ab = 0."""
    cases = tuple(dict.fromkeys(node.parts)) if node.kind == "or" else (node,)
    if not cases or any((case.kind, case.text) != ("compare", "=") for case in cases):
        return None
    return (
        Node("product", tuple(case.parts[0] for case in cases)) if cases[1:] else cases[0].parts[0]
    )


def _equal_equations(first: Node, second: Node) -> bool:
    """Equations of polynomials must be multiples of each other, so x² = -1 is not x² = -2."""
    if sign_of_ratio(first, second):
        return True
    ring = Polynomials(first, second)
    with suppress(NotPolynomialError):
        (top, _), (other, _) = ring.lowest_terms(first), ring.lowest_terms(second)
        if top.is_constant() or other.is_constant():
            return bool(top.is_zero() and other.is_zero())
        if top * other.leading_coefficient() == other * top.leading_coefficient():
            return True
    letters = variables(first, second)
    if ring.letters == [Node("name", text=letter) for letter in letters]:
        return False
    if len(letters) == 1:
        key, typed = (Node("compare", (gap,), "=") for gap in (first, second))
        return bool(_same_on_the_line(key, typed, letters[0], needs_solution=True))
    return _solves(first, second) and _solves(second, first)


def _solves(first: Node, second: Node) -> bool:
    """Whether the second is zero at zeros of the first, found for each letter that allows it."""
    solved = {own: cases for own in variables(first) if (cases := linear_cases(first, own))}
    verdicts: list[bool | None] = []

    def test(letter: str, point: Point, is_complex: bool) -> bool | None:
        verdict = None
        with suppress(OutOfReachError):
            for value in solutions(first, solved[letter], letter, point):
                verdicts.append(verdict := _is_zero_at(second, {**point, letter: value}))
                if verdict is False:
                    break
        return verdict

    for letter in solved:  # they share the points
        holds_everywhere(partial(test, letter), first, second, shares=len(solved))
        if False in verdicts:
            return False
    return any(verdicts)


def _is_zero_at(gap: Node, point: Point) -> bool | None:
    try:
        return agree(evaluate(gap, point), Fraction(0))
    except OutOfReachError:
        return None
    except NoValueError:
        return False


def _same_along_lines(key: Node, typed: Node) -> bool:
    """Compare regions at and between their borders, along lines on which one letter varies.

    Each comparison must be seen to bound its region, or it may do so where no line went.
    """
    letters, gaps = variables(key, typed), _gaps(key, typed)
    bounding = set()
    for letter in letters:
        cases = {gap: found for gap in gaps if (found := linear_cases(gap, letter)) is not None}
        if len(cases) < len(gaps):
            continue
        for point in islice(scattered(letters, *gaps), _LINES):
            ends = [end for gap in gaps for end in solutions(gap, cases[gap], letter, point)]
            for value in (point[letter], *ends, *around(ends)):
                with suppress(OutOfReachError):
                    signs = {gap: _sign_at(gap, {**point, letter: value}) for gap in gaps}
                    if _truth(key, signs.get) != _truth(typed, signs.get):
                        return False
                    bounding |= {gap for gap in gaps if _bounds(gap, signs, key, typed)}
    return len(bounding) == len(gaps)


def _bounds(gap: Node, signs: dict[Node, int | None], *nodes: Node) -> bool:
    """Whether the gap is zero here, and a statement is true on just one side of it."""
    below, above = ({**signs, gap: side}.get for side in (-1, 1))
    return signs[gap] == 0 and any(_truth(node, below) != _truth(node, above) for node in nodes)


def _gaps(*nodes: Node) -> list[Node]:
    """The expressions that the statements set against zero."""
    return sorted({part.parts[0] for node in nodes for part in _comparisons(node)})


def _same_on_the_line(
    key: Node, typed: Node, letter: str, needs_solution: bool = False
) -> bool | None:
    """Compare at each end of the solutions and between ends. None if an end was not found."""
    gaps = _gaps(key, typed)
    known = {gap: zeros(gap, letter) for gap in gaps}
    ends = [*kinks(letter, *gaps), *(zero for found in known.values() for zero in found or [])]
    unsolved = [gap for gap in gaps if known[gap] is None]
    values: list[Value] = [*ends, *(around(ends) or [Fraction(0)])]
    if unsolved:
        values += [point[letter] for point in islice(scattered([letter], *gaps), _SEARCH_POINTS)]
    rows = []
    for value in values:
        with suppress(OutOfReachError):
            signs = {gap: _sign_at(gap, {letter: value}) for gap in gaps}
            holds = _truth(key, signs.get)
            if holds != _truth(typed, signs.get):
                return False
            rows.append((nearest_fraction(value), holds, signs))
    rows.sort(key=lambda row: row[0])
    for (_, _, before), (_, _, after) in pairwise(rows):
        if any({before[gap], after[gap]} == {-1, 1} for gap in unsolved):
            return None
    return any(holds or not needs_solution for _, holds, _ in rows)


def _sign_at(gap: Node, point: Point) -> int | None:
    try:
        return sign(evaluate(gap, point))
    except OutOfReachError:
        raise
    except NoValueError:
        return None


def _same_logic(key: Node, typed: Node) -> bool:
    """Whether they agree whatever the signs of their comparisons, once multiples are matched."""
    kinds: list[Node] = []
    place: dict[Node, tuple[int, int]] = {}  # its kind, and the sign of the multiple
    for gap in _gaps(key, typed):
        ratios = ((n, sign_of_ratio(gap, kind)) for n, kind in enumerate(kinds))
        place[gap] = next((found for found in ratios if found[1]), (len(kinds), 1))
        if place[gap][0] == len(kinds):
            kinds.append(gap)
    possible = [(0,) if equal_expressions(kind, ZERO) else (-1, 0, 1) for kind in kinds]
    for signs in product(*possible):
        sign_of = {gap: signs[n] * way for gap, (n, way) in place.items()}.get
        if _truth(key, sign_of) != _truth(typed, sign_of):
            return False
    return True
