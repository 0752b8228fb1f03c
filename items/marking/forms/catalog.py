# ruff: noqa: RUF001
"""Every form by its name, and what a key itself tells of its form and notation."""

import re
from contextlib import suppress

from items.marking.forms import algebra, arithmetic, single_numbers, solutions, units
from items.marking.forms.form import Answer, Form, Setting
from items.marking.forms.numerals import as_numeral, split_quantity
from items.marking.forms.symbols import is_interval, parsed
from items.marking.syntax.parser import parse
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tokens import GREEK_LETTERS, NAMED, Notation
from items.marking.syntax.tree import is_expression, variables, walk


def _text(text: str, setting: Setting) -> Answer:
    words = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text.casefold().rstrip("!"))
    return Answer(re.sub(r"^(?:an?|the) (?=\w\w)", "", words).replace(" ", ""))


FORMS = {
    **single_numbers.FORMS,
    **arithmetic.FORMS,
    **solutions.FORMS,
    **algebra.FORMS,
    "text": Form(_text, "Type your answer."),
    "spelling": Form(lambda text, setting: Answer(text.casefold()), "Type your answer."),
    "exact text": Form(lambda text, setting: Answer(text), "Type your answer. Capitals count."),
}
TAKE_FIGURES = ("number", "whole number", "integer", "decimal", "scientific")
TAKE_TOLERANCE = (*TAKE_FIGURES, "list", "point", "set", "equivalent")

_LISTING = ("list", "order", "set", "point", "interval", "like fractions")
_OPERATION = re.compile(r"[\w)\]|!] ?(?:[=≈<>≠^*+±÷∪]|[<>!]=) ?[-\w(\[|√.]|[√∛π∞±]|\\[a-z]{2}")
_INDEXED = re.compile(rf"(?!pi|π)(?:[α-ω]|{'|'.join(GREEK_LETTERS)})[_\d]")
# Four letters in a row, "Day 3", "3 men" and "yes/no".
_WORD = re.compile(r"[^\W\d]{4}|(?:^| )[^\W\d][a-z]{2} |\d [a-z]{3}$|[^\W\d]{2}/[^\W\d]{2}")
_WORDS_APART = re.compile(r"[a-z]{4}.*[a-z]{4}| [a-z]{4}")
# H2O, COVID-19, N/A, b12, (c) and 1st.
_LABEL = re.compile(r"(?:[A-Z][a-z]?\d*)+|[A-Z]+-\d\d+|N/A|[a-z]\d+|\(\w\)|\d+(?:st|nd|rd|th)")
# a - b, -x, n!, xy, a_n, pi and sin x.
_WITHOUT_DIGITS = re.compile(
    r"-?[^\W\d]{1,2}(?: ?[-/] ?[^\W\d]{1,2})+|-[a-z]{1,2}|[a-z]!|[xyz]+|\w_\w|-?pi|[ei]"
    r"|[-+]?(?:inf|infinity|oo)|theta"
    rf"|-?(?:(?:{NAMED.pattern})(?: [a-z]| ?[xθ]| theta)[ /-]*)+"
)


def notation_of(key: str, form: str) -> Notation:
    """The key is the one sure sample of how the question writes things."""
    letters = NAMED.sub(" ", key)
    is_list = form in _LISTING or re.search(r", |^[\[{]|^\([^()]*,[^()]*[)\]](?:$| ?[U∪])", key)
    # In a list, 100,200 is one number only if the key has thousands, and spaces to tell them apart.
    has_thousands = re.search(r"\d,?\d{3}", key) and " " in key
    taken = re.findall(r"(?i)(?<![\d.])e|e(?![-+]?\d)", letters)
    if "exp" in key or form in ("expression", "expanded", "factored"):
        taken.append("e")
    long_subscripts = re.findall(r"(?<!log)_(?:\{([A-Za-z]\w+)\}|([a-z]{3,})(?![_a-z(]))", key)
    called = re.findall(r"(?<![A-Za-z])([fgh])'*(?:\^\(?-1\)?)? ?\((\w+\))?", letters)
    has_f = any(letter == "f" for letter, _ in called)
    return Notation(
        thousands=bool(not is_list or has_thousands),
        e_notation="".join(letter for letter in "eE" if letter not in taken),
        plus_minus=bool(re.search(r"[±∓]|\+/-|\\pm", key)),
        products=_products(key, letters),
        long_subscripts=tuple(sorted({"".join(found) for found in long_subscripts})),
        subscripts=bool(re.search(r"(?![eE])[A-Za-z](?:_|\d)", letters) or _INDEXED.search(key)),
        x_is_times=form == "expression" and "x" not in key.lower(),
        natural_log=form == "antiderivative",
        functions="".join(sorted({letter for letter, simple in called if simple or has_f})),
    )


def _products(key: str, letters: str) -> tuple[str, ...]:
    """The names that this key's own letters spell by chance, as m times u spells mu."""
    has_inverse = re.search(r"a(?:rc)?(?:sin|cos|tan)|(?:sin|cos|tan)\^[({]?-1", key)
    is_product = {
        "mu": "u" in letters and not re.search(r"μ|\\mu|\*mu|mu\*", key),
        "nu": {"n", "u"} & {*letters} and not re.search(r"ν|\\nu|\*nu|nu\*", key),
        "xi": not re.search(r"ξ|\\xi|\*xi|xi\*", key),
        "lg": not re.search(r"log|ln|lg[( ]", key),
    }
    for name in ("sin", "cos", "tan"):
        is_product[f"a{name}"] = "a" in letters and name in key and not has_inverse
    return tuple(name for name in is_product if is_product[name])


def key_unit(key: str, prompt: str) -> str | None:
    """What follows a key that is one number: its unit, or "". None if it is not such a key."""
    digits, after = split_quantity(key)
    try:
        if re.search("[=≈]", key) or not as_numeral(parse(digits, Notation())):
            return None
    except RetypeError:
        return None
    if not after or after[0] in "%°¢\"'":
        return after if not after or units.is_measure(after) else None
    is_apart = key.removesuffix(after).endswith(" ")
    if units.is_measure(after) and (is_apart or re.match("[a-z]{2}", after)):
        return after
    is_word = re.fullmatch("[A-Za-z]{3,}[A-Za-z ]*", after) and not NAMED.fullmatch(after)
    return "" if is_apart and is_word and units.fits(after, "", prompt) else None


def form_of(key: str, prompt: str) -> str:
    """The form of a key whose author names none. Mathematics is never taken as text."""
    if key_unit(key, prompt) is not None:
        return "number"
    if re.fullmatch("(?i)no (?:real )?solutions?", key):
        return "set"
    tree = None
    with suppress(RetypeError):
        tree = parsed(key, notation_of(key, ""))
    starts_with_number = re.match(r"[-+]? ?\$? ?\.?\d", key) and not _LABEL.fullmatch(key)
    # "ab" and "mg" are products where the question has each of their letters alone.
    is_product = re.fullmatch("[A-Za-z]{2,3}", key) and {*key} <= {*re.findall(r"\b\w\b", prompt)}
    if not (is_product or _looks_like_mathematics(key, can_be_read=tree is not None)):
        return "number" if starts_with_number else "text"
    if tree is None:
        return "equivalent"
    if is_interval(tree):
        return "interval"
    if re.search(r"(?i)∫|antiderivative|integra[lt]", prompt) and algebra.constant_of(tree):
        return "antiderivative"
    if re.search(r"(?i)\bsolve\b", prompt) and solutions.is_solved_inequality(tree):
        return "inequality"
    if tree.kind == "list" and not tree.text and all(map(is_expression, tree.parts)):
        return "number"  # and so refused: only the author knows whether the order matters
    if tree.text == "()" and len(tree.parts) == 2 and all(map(as_numeral, tree.parts)):
        return "point"
    relations = [part for part in walk(tree) if part.kind == "relation"]
    are_solved = all(
        part.text == "=" and part.parts[0].kind == "name" and as_numeral(part.parts[1])
        for part in relations
    )
    return "set" if relations and are_solved and len(variables(tree)) == 1 else "equivalent"


def _looks_like_mathematics(key: str, can_be_read: bool) -> bool:
    rest = NAMED.sub(" ", key)
    has_word = "\\" not in key and _WORD.search(rest)
    if _OPERATION.search(key):  # F = GMmr may be a formula, but "area = length * width" is not
        return not has_word or (can_be_read and not _WORDS_APART.search(rest))
    if has_word or _LABEL.fullmatch(key):
        return False
    if not can_be_read:  # a formula with a slip in it
        return bool(re.search(r"[=^].*\d|\w\^|\w\(", key))
    return bool(re.search(r"[\d(|]", key) or _WITHOUT_DIGITS.fullmatch(key))
