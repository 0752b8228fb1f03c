"""Expressions: a part of Python's syntax, with exact arithmetic.

Python only parses them. Each node of the tree that is allowed becomes a small function of the
filling, and any other is refused, so an author's text can reach nothing but the listed functions.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from items.content import DecimalNumber, Number, join
from items.figures.graphs import Plotted
from items.language.arguments import converter, parameters, usage
from items.language.filling import DRAWS, Filling, size
from items.language.functions import FUNCTIONS
from items.language.plotted import plotted
from kst.errors import KstError, TooLargeError, suggestion

Expression = Callable[[Filling], Any]
Assign = Callable[[Filling, Any], None]

MOST_NESTING = 40
MOST_EXPONENT = 100

_STEPS_A_CALL = 5
# What Python raises when an author gives a function or an operator the wrong kind of value.
_MISUSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def _power(base: Number, exponent: Number) -> Number:
    if exponent.denominator != 1 or abs(exponent.numerator) > MOST_EXPONENT:
        raise TooLargeError(f"An exponent must be a whole number, {MOST_EXPONENT} at most.")
    result: Number = (Fraction(base) if exponent < 0 else base) ** int(exponent)
    return result


_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, values: value in values,
    ast.NotIn: lambda value, values: value not in values,
}
_NUMBERS = {int, bool, Fraction, DecimalNumber}


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where a mistake is."""
    try:
        yield
    except KstError as error:
        raise type(error)(f"{place}: {error}") from None
    except ZeroDivisionError:
        raise KstError(f"{place}: It divides by zero. Rule that out in 'where'.") from None
    except _MISUSE as error:
        raise KstError(f"{place}: It cannot be worked out ({error}).") from None


def parse(source: str) -> list[ast.stmt]:
    """The statements of a text, which are separated by new lines or semicolons."""
    if "\\" in source:
        raise KstError("A backslash cannot stand in an expression.")
    source = "\n".join(line.strip() for line in source.splitlines())
    code = re.sub(r"'.*?'|\".*?\"|#.*", "", source)
    if glued := re.search(r"(?<![\w.])\d+\.?[a-zA-Z]\w*", code):
        raise KstError(f"Cannot read {glued[0]!r}. Write * to multiply.")
    if grouped := re.search(r"\d+,0\d\d|= *\d+,\d{3}\b", code):
        raise KstError(f"Cannot read {grouped[0]!r}. Write a number without commas.")
    try:
        return ast.parse(source).body
    except SyntaxError as error:
        line = (error.text or source).strip()[:80]
        raise KstError(f"Cannot read {line!r}: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise KstError(f"Cannot read {source[:80]!r}. Write it more simply.") from None


def expression(source: str, names: Collection[str]) -> Expression:
    """
    >>> expression("1/3 + 1/6", [])(Filling("seed"))
    Fraction(1, 2)
    """
    match parse(source):
        case [ast.Expr(ast.Tuple() as node)]:
            raise KstError(rf"Put a list in [ ]. To show braces, write \{{{source}\}}.")
        case [ast.Expr(node)]:
            return translate(node, names)
    raise KstError(f"{source!r} is not one expression, such as a + b.")


def target(node: ast.expr) -> tuple[list[str], Assign]:
    """The names on the left of =, and a function that gives them their values."""
    unpacks = isinstance(node, ast.Tuple)
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    if len(names) < len(parts) or not names:
        raise KstError("Only names can be given values, as in a = 1 or a, b = [1, 2].")

    def assign(filling: Filling, value: Any) -> None:
        if not unpacks:
            filling.variables[names[0]] = value
        elif isinstance(value, list) and len(value) == len(names):
            filling.variables.update(zip(names, value, strict=True))
        else:
            raise KstError(f"{', '.join(names)} needs a list of {len(names)} values.")

    return names, assign


def translate(node: ast.expr, names: Collection[str], depth: int = 0) -> Expression:
    """A function that computes the node, which may use the named variables."""
    if depth > MOST_NESTING:
        raise TooLargeError(f"It is nested over {MOST_NESTING} deep. Name its parts in 'let'.")

    def inner(child: ast.expr) -> Expression:
        return translate(child, names, depth + 1)

    match node:
        case ast.Constant(int() | float() | str() as value):
            exact = DecimalNumber(repr(value)) if isinstance(value, float) else value
            size(exact)
            return lambda filling: exact
        case ast.Name(name):
            if name not in names:
                raise KstError(
                    f"There is no variable {name!r}. Give it a value in 'let' first."
                    + suggestion(name, names)
                )
            return lambda filling: filling.variables[name]
        case ast.List(elements) | ast.Tuple(elements):
            parts = [inner(element) for element in elements]
            return lambda filling: filling.checked([part(filling) for part in parts])
        case ast.JoinedStr(elements):
            parts = [inner(element) for element in elements]
            return lambda filling: filling.checked(
                join([filling.checked(p(filling)) for p in parts], "")
            )
        case ast.FormattedValue(child, -1, None):
            return inner(child)
        case ast.BinOp(op=ast.BitXor()):
            raise KstError("Write a power with **, as in a**2.")
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            return _arithmetic(_ARITHMETIC[type(op)], inner(left), inner(right))
        case ast.UnaryOp(ast.USub(), child):
            return _arithmetic(operator.sub, lambda filling: 0, inner(child))
        case ast.UnaryOp(ast.Not(), child):
            operand = inner(child)
            return lambda filling: not operand(filling)
        case ast.BoolOp(connective, elements):
            parts = [inner(element) for element in elements]
            combine = all if isinstance(connective, ast.And) else any
            return lambda filling: combine(part(filling) for part in parts)
        case ast.Compare(left, ops, rest) if all(type(op) in _COMPARISONS for op in ops):
            return _comparison(ops, [inner(child) for child in (left, *rest)])
        case ast.IfExp(test, body, orelse):
            condition, yes, no = inner(test), inner(body), inner(orelse)
            return lambda filling: yes(filling) if condition(filling) else no(filling)
        case ast.Subscript(child, ast.Slice(lower, upper, None)):
            values = inner(child)
            ends = [inner(end) if end else lambda filling: None for end in (lower, upper)]
            return lambda filling: filling.checked(
                values(filling)[ends[0](filling) : ends[1](filling)]
            )
        case ast.Subscript(child, position):
            values, index = inner(child), inner(position)
            return lambda filling: values(filling)[index(filling)]
        case ast.ListComp(body, [loop]) | ast.GeneratorExp(body, [loop]):
            return _comprehension(body, loop, names, depth + 1)
        case ast.Call(ast.Name(name), arguments, keywords):
            named = {keyword.arg or "**": keyword.value for keyword in keywords}
            return _call(name, arguments, named, inner)
    raise KstError(
        f"The part at character {node.col_offset + 1} ({type(node).__name__}) is not in the "
        "question language. Use numbers, lists, arithmetic, comparisons and its functions."
    )


def _arithmetic(
    function: Callable[[Any, Any], Any], left: Expression, right: Expression
) -> Expression:
    def compute(filling: Filling) -> Any:
        a, b = left(filling), right(filling)
        kinds = {type(a), type(b)}
        if not kinds <= _NUMBERS and not (function is operator.add and kinds in ({list}, {str})):
            raise KstError("Arithmetic needs numbers, not texts, lists or shown values.")
        result = function(a, b)
        if DecimalNumber in kinds and type(result) is Fraction:
            result = DecimalNumber(result)
        return filling.checked(result)

    return compute


def _comparison(ops: list[ast.cmpop], operands: list[Expression]) -> Expression:
    links = [(_COMPARISONS[type(op)], side) for op, side in zip(ops, operands[1:], strict=True)]

    def compute(filling: Filling) -> bool:
        left = filling.checked(operands[0](filling))
        for holds, side in links:
            right = filling.checked(side(filling))
            if not holds(left, right):
                return False
            left = right
        return True

    return compute


def _comprehension(
    body: ast.expr, loop: ast.comprehension, names: Collection[str], depth: int
) -> Expression:
    source = translate(loop.iter, names, depth)
    own, assign = target(loop.target)
    element, *filters = (translate(n, {*names, *own}, depth) for n in (body, *loop.ifs))
    cost = sum(1 for part in (body, *loop.ifs) for _ in ast.walk(part))

    def compute(filling: Filling) -> Any:
        values, outer, result = source(filling), filling.variables, []
        filling.spend(cost * len(values))
        filling.variables = dict(outer)
        for value in values:
            assign(filling, value)
            if all(keep(filling) for keep in filters):
                result.append(element(filling))
        filling.variables = outer
        return filling.checked(result)

    return compute


def _call(
    name: str,
    nodes: list[ast.expr],
    named_nodes: dict[str, ast.expr],
    inner: Callable[[ast.expr], Expression],
) -> Expression:
    draws = name in DRAWS
    function = DRAWS.get(name) or FUNCTIONS.get(name)
    if function is None:
        raise KstError(f"There is no function {name!r}.{suggestion(name, [*DRAWS, *FUNCTIONS])}")

    bound = parameters(name, function, len(nodes), named_nodes)
    convert = {key: converter(name, parameter) for key, parameter in bound.items()}

    def argument(key: int | str, node: ast.expr) -> Expression:
        return plotted(node, inner) if bound[key].annotation is Plotted else inner(node)

    named = {key: argument(key, node) for key, node in named_nodes.items()}
    arguments = [argument(n, node) for n, node in enumerate(nodes)]

    def compute(filling: Filling) -> Any:
        filling.spend(_STEPS_A_CALL)
        values = [convert[n](filling.checked(part(filling))) for n, part in enumerate(arguments)]
        options = {key: convert[key](filling.checked(part(filling))) for key, part in named.items()}
        try:
            result = (
                function(filling, *values, **options) if draws else function(*values, **options)
            )
        except KstError:
            raise
        except _MISUSE:
            raise KstError(f"The values given do not suit {usage(name, function)}.") from None
        return filling.checked(result)

    return compute
