"""Reading an answer that may hold letters, and comparing two such answers."""

import re
from collections.abc import Sequence
from contextlib import suppress

from items.marking.equality.expressions import equal_expressions, require_value
from items.marking.equality.statements import equal_statements, statement
from items.marking.equality.values import NoValueError, evaluate, nearest_fraction
from items.marking.equality.work import limited_work
from items.marking.forms import units
from items.marking.forms.arithmetic import row_of_numerals
from items.marking.forms.form import Setting
from items.marking.forms.numerals import as_numeral
from items.marking.forms.precision import MOST_FIGURES, Precision
from items.marking.syntax.parser import parse
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import NAMED, Notation
from items.marking.syntax.tree import (
    ALL_REALS,
    CONSTANTS,
    EMPTY_SET,
    INFINITY,
    Node,
    both_signs,
    is_expression,
    names,
    rewritten,
    unsigned,
    variables,
    walk,
)

NO_SOLUTION = re.compile(
    r"(?i)no (?:real )?(?:solution|root|zero|value)s?|none|(?:the )?(?:empty|null)(?: set)?"
    r"|[∅ø]|dne|\\(?:emptyset|varnothing)"
)
ANY_NUMBER = re.compile(
    r"(?i)(?:all|any|every) (?:real(?: number| value)?|number)s?|infinitely many(?: solutions)?"
    r"|(?:the )?real(?: number)?s|\\mathbb\{R\}"
)
_FUNCTION_LETTERS = frozenset("fghpFPAVC")
_MEMBERSHIP = re.compile(r"^[A-Za-z](?: ?∈| ?\\in\b| in ) ?|^\{ ?[A-Za-z] ?(?:∈ ?R ?)?[|:](.*)\}$")


def parsed(text: str, notation: Notation) -> Node:
    """The tree of a formula, or of a phrase such as "no solution"."""
    text = _MEMBERSHIP.sub(r"\1", text.removeprefix("=").strip())
    if NO_SOLUTION.fullmatch(text):
        return EMPTY_SET
    return ALL_REALS if ANY_NUMBER.fullmatch(text) else parse(text, notation)


def key_tree(setting: Setting) -> Node:
    try:
        return parsed(setting.answer, setting.notation)
    except RetypeError:  # a list's key may have only spaces between its numbers
        return Node("list", tuple(row_of_numerals(setting.answer, setting)[0]))


def read_tree(text: str, setting: Setting, folds_case: bool = False) -> Node:
    """With `folds_case`, capitals are taken as small letters if the key has no capitals."""
    key = key_tree(setting)
    text = units.without_unit(text, setting.unit, setting.answer)
    if text == "R" and "R" not in names(key) and not is_expression(key):
        return ALL_REALS
    tree = parsed(text, setting.notation)
    known = names(key)
    if folds_case and all(name.islower() for name in variables(key)):
        tree = rewritten(tree, lambda n: n._replace(text=n.text.lower()) if n.kind == "name" else n)
    foreign = set(variables(tree)) - known
    if foreign and {name.swapcase() for name in foreign} <= known - names(tree):
        raise RetypeError("Capital and small letters are different. Use those of the question.")
    words = re.findall("[A-Za-z]{4,}|(?:^| )[A-Za-z]{3}(?: |$)", NAMED.sub("*", text))
    if any(len(foreign & set(word)) > 1 for word in words):
        raise RetypeError
    return tree


def as_decimal(key: str) -> str:
    """A key such as √2 to more figures than can be asked for. Any other key is left as it is."""
    with suppress(RetypeError, NoValueError), limited_work():
        tree = parse(key, Notation())
        if is_expression(tree) and not (variables(tree) or as_numeral(tree) or key[-1] in "%°"):
            value = nearest_fraction(evaluate(tree, {}))
            return f"{Precision(figures=2 * MOST_FIGURES).rounded(value):f}"
    return key


def shown(tree: Node) -> Node | None:
    """The tree, unless it is so plain that it cannot have been misread."""
    members = tree.parts if tree.kind == "list" else (tree,)
    is_plain = tree.text in ("", "{}") or tree.kind != "list"
    return None if is_plain and all(map(as_numeral, members)) else tree


def is_own_function(node: Node) -> bool:
    """Whether it is f(x) or g'(x), for a function that the key names."""
    return node.kind == "call" and len(node.text.rstrip("'")) == 1


def without_label(tree: Node, key: Node) -> Node:
    """2x for y = 2x and f(x) = 2x, where the key has no y or f."""
    if (tree.kind, tree.text) != ("relation", "="):
        return tree
    for label, rest in (tree.parts, tree.parts[::-1]):
        # Unless the key names f, f(x) has been read as a product.
        is_applied = label.kind == "product" and len(label.parts) == 2
        head = label.parts[0] if is_applied else label
        is_label = head.kind == "name" or is_own_function(head)
        if is_applied and head.text.rstrip("'") not in _FUNCTION_LETTERS:
            continue
        if is_label and head.text not in names(key) | names(rest) | CONSTANTS:
            return rest
    return tree


def expression(tree: Node) -> Node:
    if not is_expression(tree):
        has_sign = tree.kind == "relation"
        raise RetypeError("Leave out the = or inequality sign." if has_sign else "")
    for case in both_signs(tree):
        require_value(case)
    return tree


def subject_of(*nodes: Node) -> str:
    """The letter that an interval or a set is about."""
    return next(iter(variables(*nodes)), "x")


def same_statement(key: Node, typed: Node, setting: Setting) -> bool:
    letter = subject_of(*(node for node in (key, typed) if not is_bracketed(node)))
    if any(letter in names(node) for node in (key, typed) if is_bracketed(node)):
        letter = "?"  # {1, x} says nothing about x
    return equal_statements(statement(key, letter), statement(typed, letter))


def is_bracketed(node: Node) -> bool:
    """Whether it is written with brackets, as a set or an interval is, and not as a relation."""
    return all(part.kind != "relation" for part in walk(node))


def same_value(key: Node, typed: Node, setting: Setting) -> bool:
    """For expressions, and for sets, points, vectors and matrices of them."""
    key, typed = _as_members(key), _as_members(typed)
    if "list" in (key.kind, typed.kind):
        if key.kind != typed.kind:
            return False
        if key.text in ("{}", "") and typed.text in ("{}", ""):
            return same_members(key.parts, typed.parts, setting)
        return typed.text in (key.text, "") and same_sequence(key.parts, typed.parts, setting)
    if not (is_expression(key) and is_expression(typed)):
        return not (is_expression(key) or is_expression(typed)) and same_statement(
            key, typed, setting
        )
    if setting.precision.tolerance is not None and not variables(key, typed):
        try:
            values = [nearest_fraction(evaluate(node, {})) for node in (key, typed)]
        except NoValueError:
            return equal_expressions(key, typed)
        return setting.precision.accepts(*values)
    return equal_expressions(key, typed)


def _as_members(node: Node) -> Node:
    """±2 is the set of 2 and -2."""
    if node.kind == "list" and node.text in ("{}", ""):
        return node._replace(parts=tuple(case for part in node.parts for case in both_signs(part)))
    cases = both_signs(node) if is_expression(node) else [node]
    return Node("list", tuple(cases), "{}") if cases[1:] else node


def same_sequence(key: Sequence[Node], typed: Sequence[Node], setting: Setting) -> bool:
    pairs = zip(key, typed, strict=False)
    return len(key) == len(typed) and all(same_value(*pair, setting) for pair in pairs)


def same_members(key: Sequence[Node], typed: Sequence[Node], setting: Setting) -> bool:
    wanted, given = dict.fromkeys(key), dict.fromkeys(typed)
    return all(
        one in wanted or any(same_value(other, one, setting) for other in wanted) for one in given
    ) and all(
        one in given or any(same_value(one, other, setting) for other in given) for one in wanted
    )


def is_interval(node: Node) -> bool:
    """Whether it can only be an interval, and not a point or a vector."""
    has_infinite_end = node.kind == "list" and INFINITY in map(unsigned, node.parts)
    return node.kind == "union" or has_infinite_end or node.text in ("[)", "(]")
