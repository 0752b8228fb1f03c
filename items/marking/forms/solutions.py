"""The forms whose answer is a collection of values: lists, points, sets and their inequalities."""

import re
from contextlib import suppress
from itertools import pairwise

from items.marking.equality.statements import statement
from items.marking.equality.values import NoValueError, add, evaluate, sign
from items.marking.forms.arithmetic import COMMAS, row_of_numerals
from items.marking.forms.form import WORK_IT_OUT, Answer, Form, Setting
from items.marking.forms.numerals import as_numeral
from items.marking.forms.symbols import (
    expression,
    is_bracketed,
    key_tree,
    read_tree,
    same_members,
    same_sequence,
    same_statement,
    shown,
    subject_of,
)
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tree import (
    ALL_REALS,
    EMPTY_SET,
    INFINITY,
    Node,
    both_signs,
    is_expression,
    unsigned,
    variables,
    walk,
)

SOLUTIONS_HINT = 'Type each solution, with commas between them, or "no solution".'


def _value(node: Node) -> Node:
    """A number, or what cannot be written as one, such as √2. Plain arithmetic is sent back."""
    if as_numeral(node):
        return node
    if node.kind == "list" and node.text == "()":
        return node._replace(parts=tuple(map(_value, node.parts)))
    if not _is_worked_out(expression(node)):
        raise RetypeError(WORK_IT_OUT)
    return node


def _is_worked_out(node: Node) -> bool:
    def is_symbol(part: Node) -> bool:
        is_root = part.kind == "power" and part.parts[1].kind == "quotient"
        return is_root or part.kind in ("name", "root", "call")

    return all(as_numeral(case) or any(map(is_symbol, walk(case))) for case in both_signs(node))


def _row(text: str, setting: Setting) -> Node | None:
    """The text as plain numbers in a row, if it is that."""
    with suppress(RetypeError):
        numbers, signs = row_of_numerals(text, setting)
        if all(map(as_numeral, numbers)) and "=" not in signs:
            return Node("list", tuple(numbers))
    return None


def _tree(text: str, setting: Setting) -> Node:
    return _row(text, setting) or read_tree(text, setting)


def _entries(tree: Node) -> tuple[Node, ...]:
    return tree.parts if tree.kind in ("list", "and", "or") else (tree,)


def _named_value(node: Node) -> tuple[str, Node]:
    """The letter and the value in x = 3. A bare value has no letter."""
    if (node.kind, node.text) == ("relation", "="):
        for name, value in (node.parts, node.parts[::-1]):
            if name.kind == "name" and name.text in variables(name) and name not in walk(value):
                return name.text, value
    return "", node


def _values(entries: list[Node], setting: Setting) -> list[Node]:
    allowed = variables(*(value for _, value in _named_values(key_tree(setting))))
    if not set(variables(*entries)) <= set(allowed):
        raise RetypeError
    return [_value(entry) for entry in entries]


def _named_values(tree: Node) -> list[tuple[str, Node]]:
    return [_named_value(entry) for part in _entries(tree) for entry in _all(part)]


def _letters(named: list[tuple[str, Node]]) -> set[str]:
    """x_1 and x_2 are both values of x."""
    return {letter.partition("_")[0] for letter, _ in named if letter}


def _all(node: Node) -> list[Node]:
    """What "and" and "or" join, however they are mixed with commas."""
    is_joined = node.kind in ("and", "or")
    return [entry for part in node.parts for entry in _all(part)] if is_joined else [node]


def _list(text: str, setting: Setting) -> Answer:
    tree = _tree(text, setting)
    entries = [entry for part in _entries(tree) for entry in _all(part)]
    return Answer(_values(entries, setting), tree=shown(tree))


def _point(text: str, setting: Setting) -> Answer:
    tree = _tree(re.sub(r"^(?:[A-Za-z]'?|\(x, ?y(?:, ?z)?\)) ?=? ?(?=\()", "", text), setting)
    named = [_named_value(entry) for entry in _entries(tree)]
    letters = [letter.lower() for letter, _ in named]
    if any(letters):
        if not all(letters) or len(set(letters)) < len(letters):
            raise RetypeError("Name each coordinate once, or none of them.")
        named.sort(key=lambda pair: pair[0].lower())
    sizes = (2, 3) if text == setting.answer else (len(_point(setting.answer, setting).value),)
    if len(named) not in sizes:
        raise RetypeError
    values = [_value(value) for _, value in named]
    if variables(*values) and not variables(key_tree(setting)):
        raise RetypeError
    return Answer(values, tree=None if all(map(as_numeral, values)) else tree)


def _set(text: str, setting: Setting) -> Answer:
    text = text.replace("+-", "±")  # as it is typed on a keyboard, where two solutions are meant
    text = re.sub(r"\b([a-z])(?=\d ?=)", r"\1_", text)  # x1 = 2, x2 = 3
    is_points = re.match(r"\{? ?\([^()]*,", setting.answer) and "(" in setting.answer[2:]
    tree = read_tree(text, setting) if is_points else _tree(text, setting)
    if tree == ALL_REALS:
        return Answer([tree])
    named = [("", tree)] if is_points and tree.text == "()" else _named_values(tree)
    if len(_letters(named) | _letters(_named_values(key_tree(setting)))) > 1:
        raise RetypeError("Give the values of the one letter that is asked for.")
    values = _values([case for _, value in named for case in both_signs(value)], setting)
    is_plain = all(map(as_numeral, values)) and len(values) == len(named)
    return Answer(values, tree=None if is_plain else tree)


def _same_set(key: list[Node], typed: list[Node], setting: Setting) -> bool:
    return key == typed if ALL_REALS in (*key, *typed) else same_members(key, typed, setting)


def _is_solved(tree: Node, letter: str) -> bool:
    """Whether each inequality has the letter alone on one side, and no arithmetic on the other."""
    subject = Node("name", text=letter)
    return all(
        pair.count(subject) == 1
        and all(
            side == subject or (subject not in walk(side) and _is_worked_out(side)) for side in pair
        )
        for part in walk(tree)
        if part.kind == "relation"
        for pair in pairwise(part.parts)
    )


def _solved_for(key: Node) -> str | None:
    """The first letter that stands alone on one side."""
    sides = [side for part in walk(key) if part.kind == "relation" for side in part.parts]
    return next((side.text for side in sides if side.kind == "name" and variables(side)), None)


def is_solved_inequality(key: Node) -> bool:
    """Whether the key gives the range of its only letter, as x > 3 does."""
    letters = variables(key)
    has_order = any(part.kind == "relation" and part.text != "=" for part in walk(key))
    return has_order and len(letters) == 1 and _is_solved(key, letters[0])


def _inequality(text: str, setting: Setting) -> Answer:
    tree, key = read_tree(text, setting, folds_case=True), key_tree(setting)
    if is_expression(tree) or (not is_bracketed(tree) and not variables(tree)):
        raise RetypeError
    if variables(key) and not set(variables(tree)) <= set(variables(key)):
        raise RetypeError("Use the letter from the question.")
    letter = _solved_for(key) or subject_of(key, tree)
    statement(tree, letter)  # what is not one is sent back
    if tree in (EMPTY_SET, ALL_REALS):
        return Answer(tree)
    if is_bracketed(tree):
        return Answer(tree, "Write it as an inequality.", tree)
    flaw = "" if _is_solved(tree, letter) else "Keep going: get the letter alone on one side."
    is_plain = tree.kind == "relation" and all(
        s.kind == "name" or as_numeral(s) for s in tree.parts
    )
    return Answer(tree, flaw, None if is_plain else tree)


def _interval(text: str, setting: Setting) -> Answer:
    tree = read_tree(text, setting)
    if tree in (EMPTY_SET, ALL_REALS):
        return Answer(tree)
    statement(tree, subject_of(tree))  # what is not one is sent back
    if not is_bracketed(tree):
        return Answer(tree, "Write it in interval notation.", tree)
    flaw = ""
    for piece in tree.parts if tree.kind in ("union", "or") else (tree,):
        if piece.kind != "list" or not piece.text:
            raise RetypeError("Put U between two intervals.")
        for end in piece.parts:
            expression(end)
        if piece.text != "{}":
            flaw = _flaw_of_ends(piece) or flaw
    return Answer(tree, flaw, tree)


def _flaw_of_ends(interval: Node) -> str:
    if len(interval.parts) != 2:
        raise RetypeError
    low, high = interval.parts
    is_backwards = low == INFINITY or (unsigned(high) == INFINITY != high)
    if not variables(interval):
        with suppress(NoValueError):
            is_backwards = sign(add(evaluate(low, {}), -evaluate(high, {}))) > 0
    if is_backwards:
        raise RetypeError("Put the smaller end first.")
    ends = zip(interval.parts, interval.text, strict=True)
    is_closed = any(unsigned(end) == INFINITY and bracket in "[]" for end, bracket in ends)
    return "Infinity is not a number that can be reached, so it takes ( or )." if is_closed else ""


FORMS = {
    "list": Form(_list, f"Type the numbers in order, {COMMAS}", same_sequence),
    "point": Form(_point, "Type the two coordinates, with a comma between them.", same_sequence),
    "set": Form(_set, f"Type the numbers, {COMMAS}", _same_set),
    "inequality": Form(
        _inequality, "Type an inequality, using <, >, <= or >=.", same_statement, is_symbolic=True
    ),
    "interval": Form(
        _interval,
        "Type an interval, with ( ) or [ ]. Use inf for infinity, and U between two intervals.",
        same_statement,
        is_symbolic=True,
    ),
}
