"""The forms whose answer is an expression, or an equation of two."""

import re
from collections.abc import Callable
from dataclasses import replace

from items.marking.equality.expressions import differ_by_constant, equal_expressions
from items.marking.equality.statements import statement
from items.marking.forms import shapes
from items.marking.forms.form import Answer, Form, Setting
from items.marking.forms.rewriting import is_unfinished
from items.marking.forms.symbols import (
    expression,
    is_bracketed,
    is_interval,
    is_own_function,
    key_tree,
    read_tree,
    same_statement,
    same_value,
    shown,
    subject_of,
    without_label,
)
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import INVERTIBLE
from items.marking.syntax.tree import (
    ALL_REALS,
    Node,
    both_signs,
    is_expression,
    names,
    negative,
    unsigned,
    variables,
    walk,
)

_POWERS = "Use ^ for a power."
_RESTRICTION = re.compile(r"(?:[,;] ?| (?=[a-z]{2}))(?:(?:for|where|if|with) )?[a-z] ?(?:≠|!=).*")
_ASKS_FOR_EQUATION = re.compile(r"\b(?:write|find|give|what is) (?:an|the|its) equation", re.I)
_INTEGRATION_CONSTANTS = "CcKk"


def _is_statement(node: Node) -> bool:
    return not is_bracketed(node) or is_interval(node) or node == ALL_REALS


def _is_bare_list(node: Node) -> bool:
    """Values with commas between them, and no brackets around."""
    return (node.kind, node.text) == ("list", "") and all(map(is_expression, node.parts))


def _meant(key: Node) -> Node:
    """Of f(x) = 2x and y' = 2x, only the right side is asked for."""
    if (key.kind, key.text) != ("relation", "="):
        return key
    label, rest = key.parts
    is_derivative = label.kind == "name" and ("'" in label.text or "/" in label.text)
    return rest if (is_own_function(label) or is_derivative) and label not in walk(rest) else key


def is_numeric(setting: Setting) -> bool:
    """Whether the key has only numbers to compare, so that a tolerance has a meaning."""
    key = key_tree(setting)
    is_solved = (key.kind, key.text) == ("relation", "=") and key.parts[0].kind == "name"
    return not variables(key.parts[1] if is_solved else key)


def _like_the_key(tree: Node, setting: Setting) -> Node:
    """The tree as the same kind of thing as the key. Another kind is sent back."""
    key = _meant(key_tree(setting))
    if is_expression(key):
        tree = without_label(tree, key)
        if len(both_signs(key)) > 1 and not is_expression(tree):
            return tree
        return expression(tree.parts[0] if tree.text == "[]" and len(tree.parts) == 1 else tree)
    if not _is_statement(key):
        tree = without_label(tree, key) if key.text == "()" else tree
        for part in tree.parts if tree.kind == "list" else ():
            if is_expression(part):
                expression(part)
        return tree
    tree = _with_y_for_function(tree, key)
    if _is_bare_list(tree) or is_expression(tree):
        tree = _with_subject(tree, key, setting)
    statement(tree, subject_of(key))  # what is not one is sent back
    return tree


def _with_y_for_function(tree: Node, key: Node) -> Node:
    """y = 2x for f(x) = 2x, where the key is solved for y."""
    y = Node("name", text="y")
    if not all((own.kind, own.text) == ("relation", "=") for own in (tree, key)):
        return tree
    rule = without_label(tree, key)
    is_function = tree.parts[0].kind != "name" and rule == tree.parts[1] and y not in walk(rule)
    return tree._replace(parts=(y, rule)) if is_function and key.parts[0] == y else tree


def _with_subject(tree: Node, key: Node, setting: Setting) -> Node:
    """x = 3 for 3, where the key is solved for x and the question does not ask for an equation."""
    relations = [part for part in walk(key) if part.kind == "relation"]
    is_solved = all(r.text == "=" and r.parts[0].kind == "name" for r in relations)
    is_solved = is_solved and not _ASKS_FOR_EQUATION.search(setting.prompt)
    if not relations or not is_solved or len(variables(key)) != 1 or variables(tree):
        is_equation = any(relation.text == "=" for relation in relations)
        raise RetypeError(f"Type the whole {'equation' if is_equation else 'inequality'}.")
    values = [tree] if is_expression(tree) else tree.parts
    cases = tuple(Node("relation", (relations[0].parts[0], expression(v)), "=") for v in values)
    return Node("or", cases) if cases[1:] else cases[0]


def _equivalent(text: str, setting: Setting) -> Answer:
    tree = read_tree(text, setting)
    is_reordered_key = shapes.in_order(tree) == shapes.in_order(key_tree(setting))
    if shown(tree) and tree.parts and not is_reordered_key and setting.is_copied(text):
        raise RetypeError("That is what the question gives. Work it out.")
    value = _like_the_key(tree, setting)
    is_early = is_unfinished(value, _meant(key_tree(setting)), setting)
    return Answer(value, "Keep going: that is not yet worked out." * is_early, shown(tree))


def _condensed(text: str, setting: Setting) -> Answer:
    answer = _equivalent(text, setting)
    if _function_count(answer.value) <= _function_count(_meant(key_tree(setting))):
        return answer
    return replace(answer, flaw="Keep going: write it with fewer functions.")


def _function_count(tree: Node) -> int:
    """How many logarithms and trigonometric functions are applied."""
    called = [part.text.removeprefix("arc") for part in walk(tree) if part.kind == "call"]
    return sum(name in ("ln", "log", *INVERTIBLE) for name in called)


def _same(key: Node, typed: Node, setting: Setting) -> bool:
    if not (_is_statement(key) or _is_statement(typed)):
        return same_value(key, typed, setting)
    if key.kind == typed.kind == "list" and key.text == typed.text != "":
        return same_value(key, typed, setting)
    if setting.precision.tolerance is not None and key.text == typed.text == "=":
        return all(
            same_value(*sides, setting) for sides in zip(key.parts, typed.parts, strict=True)
        )
    return same_statement(_as_set(key), _as_set(typed), setting)


def _as_set(node: Node) -> Node:
    if is_expression(node):
        return Node("list", (node,), "{}")
    return node._replace(text="{}") if _is_bare_list(node) else node


def _shaped(
    has_shape: Callable[[Node, Node], bool], flaw: str, hint: str, is_for_children: bool = False
) -> Form:
    """A form in which the way of writing is the skill. The test is given the tree and the key's."""

    def is_finished(tree: Node, key: Node) -> bool:
        # A root or a function counts as one factor, so it could hide any amount of work.
        return _roots_and_functions(tree) <= _roots_and_functions(key) and has_shape(tree, key)

    def read(text: str, setting: Setting) -> Answer:
        typed = read_tree(_RESTRICTION.sub("", text), setting, folds_case=is_for_children)
        tree, key = _like_the_key(typed, setting), _meant(key_tree(setting))
        asked = set(re.findall(r"\b[B-HJ-Zb-z]\b", setting.prompt))
        if is_for_children and not names(tree) <= names(key) | asked:
            raise RetypeError("Use the letter from the question.")
        if is_expression(key) and is_expression(tree):
            return Answer(tree, "" if is_finished(tree, key) else flaw, shown(typed))
        if {key.kind, typed.kind} != {"relation"} or len(key.parts) != 2 or len(tree.parts) != 2:
            raise RetypeError("Type one whole equation.")
        for sides in (tree.parts, tree.parts[::-1]):
            if _are_arranged_alike(sides, key.parts):
                return Answer(tree, "" if all(map(is_finished, sides, key.parts)) else flaw, typed)
        return Answer(tree, "Arrange it in the form that the question asks for.", typed)

    return Form(read, hint, _same, is_symbolic=True)


def _are_arranged_alike(sides: tuple[Node, ...], wanted: tuple[Node, ...]) -> bool:
    """A letter or a 0 that stands alone in the key must stand alone. Letters keep their sides."""
    return all(
        equal_expressions(side, model)
        if model.kind == "name" or model.text == "0"
        else variables(side) == variables(model)
        for side, model in zip(sides, wanted, strict=True)
    )


def _roots_and_functions(tree: Node) -> set[str]:
    return {part.kind for part in walk(tree) if part.text != "exp"} & {"root", "call"}


def _is_factored(tree: Node, key: Node) -> bool:
    # The key may take out what the test does not ask for, as in 0.5(x + 3) and -(x + 3).
    if not shapes.is_factored(tree) or (tree.kind == "sum" and key.kind != "sum"):
        return False
    # Else any number could be taken out, as in 4(x/2 + 1).
    allowed = [own for sum_ in shapes.sums_with_fractions(key) for own in (sum_, negative(sum_))]
    return all(
        any(equal_expressions(own, other) for other in allowed)
        for own in shapes.sums_with_fractions(tree)
    )


def constant_of(key: Node) -> str | None:
    terms = [unsigned(term) for term in key.parts] if key.kind == "sum" else []
    for letter in _INTEGRATION_CONSTANTS:
        name = Node("name", text=letter)
        if name in terms and sum(part == name for part in walk(key)) == 1:
            return letter
    return None


def _variables_of(key: Node) -> list[str]:
    return [letter for letter in variables(key) if letter != constant_of(key)]


def _antiderivative(text: str, setting: Setting) -> Answer:
    key = _meant(key_tree(setting))
    if constant := constant_of(key):  # so that c is not sent back for C
        other = constant.swapcase()
        text = text if other in names(key) else re.sub(rf"\b{other}\b", constant, text)
    typed = read_tree(re.sub(r"\bconst(?:ant)?\b", constant or "C", text), setting)
    tree = expression(without_label(typed, key))
    lacks_constant = constant and not set(variables(tree)) - set(_variables_of(key))
    return Answer(tree, "Add the constant of integration." if lacks_constant else "", shown(typed))


def _same_antiderivative(key: Node, typed: Node, setting: Setting) -> bool:
    letters = _variables_of(key)
    named = re.findall(r"(?<![a-z])d([a-zθ])\b|respect to ([a-zθ])\b", setting.prompt)
    stated = [letter for pair in named for letter in pair if letter in letters]
    varied = stated[:1] or (["x"] if "x" in letters else letters)
    return differ_by_constant(key, typed, varied or {"x"} & names(typed))


FORMS = {
    "equivalent": Form(_equivalent, f"Type your answer. {_POWERS}", _same, is_symbolic=True),
    "condensed": Form(_condensed, f"Type it simplified. {_POWERS}", _same, is_symbolic=True),
    "expression": _shaped(
        lambda tree, key: shapes.is_expanded(tree),
        "Keep going: write it with no parentheses, and with like terms combined.",
        "Type an expression, with no parentheses or = sign.",
        is_for_children=True,
    ),
    "expanded": _shaped(
        lambda tree, key: shapes.is_expanded_and_reduced(tree),
        "Keep going: multiply it out, and combine like terms.",
        f"Type it multiplied out, with like terms combined. {_POWERS}",
    ),
    "factored": _shaped(
        _is_factored, "Keep going: factor it completely.", f"Type it fully factored. {_POWERS}"
    ),
    "radical": _shaped(
        lambda tree, key: shapes.is_simplest_radical(tree),
        "Keep going: write it in simplest radical form, with no root in a denominator.",
        "Type it in simplest radical form. Use sqrt( ) or √ for a square root.",
    ),
    "rational": _shaped(
        lambda tree, key: shapes.is_simplest_rational(tree),
        "Keep going: write it as one fraction in lowest terms, with positive exponents.",
        f"Type it in simplest form, with parentheses around a long top or bottom. {_POWERS}",
    ),
    "antiderivative": Form(
        _antiderivative,
        f"Type an antiderivative. {_POWERS}",
        _same_antiderivative,
        is_symbolic=True,
    ),
}
