"""Every export explains itself, and the library speaks of its own arguments alone."""

import ast
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import engine
import items
import kst

EXPORTS = {
    name: own
    for package in (kst, engine, items)
    for name in package.__all__
    if callable(own := getattr(package, name))
}
FUNCTIONS = [name for name, own in EXPORTS.items() if not isinstance(own, type)]
MADE_BY_OTHER_MEANS = {"Structure", "ClassicalFit"}  # users never call their constructors


def gaps(label, own):
    """What its docstring lacks: any text at all, or the name of a parameter."""
    if not (text := inspect.getdoc(own)):
        return [label]
    if not callable(own) or label in MADE_BY_OTHER_MEANS:
        return []
    named = [p for p in inspect.signature(own).parameters.values() if p.kind != p.VAR_KEYWORD]
    unknown = {p.name for p in named} - {"self", *re.findall(r"\w+", text)}
    return [f"{label}({name}=)" for name in sorted(unknown) if name[0] != "_"]


@pytest.mark.parametrize("name", sorted(EXPORTS.keys() - {"KstError", "KstWarning"}))
def test_a_docstring_names_every_parameter_and_has_an_example(name):
    own = EXPORTS[name]
    missing = gaps(name, own)
    # The type of a result may leave the example to the function that gives it.
    is_given = name not in FUNCTIONS and any(f"`{f}`" in own.__doc__ for f in FUNCTIONS)
    if ">>>" not in own.__doc__ and not is_given:
        missing.append("an example")
    for member, value in inspect.getmembers(own) if isinstance(own, type) else ():
        is_ours = inspect.isfunction(value) or inspect.ismethod(value)
        if member[0] != "_" and (is_ours or isinstance(value, property | cached_property)):
            missing += gaps(f"{name}.{member}", value)
    assert missing == []


def test_no_message_of_the_library_names_a_flag():
    found = []
    for package in kst, engine, items:
        for path in Path(package.__file__).parent.rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            found += [
                (path.name, node.value)
                for node in nodes
                if isinstance(node, ast.Constant) and node not in docstrings
                if path.parent.name not in ("cli", "commands")
                if re.search(r"(?<![\w(-])--[a-z]{2}", str(node.value))
            ]
    assert found == []
