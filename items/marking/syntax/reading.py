# ruff: noqa: RUF001
"""A tree as the student is shown it: MathML, and text whose brackets leave no doubt."""

from collections.abc import Iterable
from html import escape

from items.content import MINUS, Content, math
from items.marking.syntax.tree import TWO, Node

_POSTFIXES = {"factorial": "!", "percent": "%", "degrees": "°"}
_SIGNED = ("sum", "negative", "plus-minus")
_THIN_SPACE = Content('<mspace width="0.17em"></mspace>', " ")


def reading(node: Node) -> Content:
    """
    >>> from items.marking.syntax.parser import Notation, parse
    >>> reading(parse("1/2x + e^2x", Notation())).text
    '(1/2)x + (e^2)x'
    """
    shown = _shown(node)
    return math(shown.html, shown.text)


def _leaf(tag: str, text: str, plain: str | None = None) -> Content:
    return Content(f"<{tag}>{escape(text)}</{tag}>", text if plain is None else plain)


def _element(tag: str, parts: Iterable[Content], text: str) -> Content:
    return Content(f"<{tag}>{''.join(part.html for part in parts)}</{tag}>", text)


def _row(*parts: Content) -> Content:
    return _element("mrow", parts, "".join(part.text for part in parts))


def _infix(sign: str) -> Content:
    if sign.isalpha():
        return _leaf("mtext", f"\N{NO-BREAK SPACE}{sign}\N{NO-BREAK SPACE}", f" {sign} ")
    return _leaf("mo", sign, ", " if sign == "," else f" {sign} ")


def _between(signs: Iterable[str], parts: Iterable[Content]) -> Content:
    first, *rest = parts
    pairs = zip(signs, rest, strict=False)
    return _row(first, *(piece for sign, part in pairs for piece in (_infix(sign), part)))


def _fenced(inside: Content, pair: str = "()") -> Content:
    return _row(_leaf("mo", pair[0]), inside, _leaf("mo", pair[1]))


def _fenced_if(node: Node, kinds: tuple[str, ...]) -> Content:
    return _fenced(_shown(node)) if node.kind in kinds else _shown(node)


def _is_single(node: Node) -> bool:
    return node.kind in ("number", "name") or (node.kind == "call" and node.text not in _POSTFIXES)


def _operand(node: Node) -> Content:
    """Bracketed in the text only, since the layout of the MathML already shows its extent."""
    shown = _shown(node)
    return shown if _is_single(node) else Content(shown.html, f"({shown.text})")


def _base(node: Node) -> Content:
    is_bare = node.kind in ("number", "name") or (node.kind, node.text) == ("call", "abs")
    return _shown(node) if is_bare else _fenced(_shown(node))


def _shown(node: Node) -> Content:
    match node:
        case Node("number", _, text):
            digits, _, exponent = text.lower().partition("e")
            if not exponent:
                return _leaf("mn", text)
            raised = _leaf("mn", str(int(exponent)).replace("-", MINUS))
            ten = _element("msup", [_leaf("mn", "10"), raised], f"10^{raised.text}")
            return _fenced(_between("×", [_leaf("mn", digits), ten]))
        case Node("name", _, text):
            letter, _, subscript = text.partition("_")
            parts = [_leaf("mi", letter), _leaf("mn" if subscript.isdigit() else "mi", subscript)]
            return _element("msub", parts, text) if subscript else parts[0]
        case Node("mixed", (whole, *fraction)):
            return _row(_shown(whole), _THIN_SPACE, _shown(Node("quotient", tuple(fraction))))
        case Node("sum", (first, *rest)):
            signs = [_sign(term) or "+" for term in rest]
            terms = [_fenced_if(term.parts[0] if _sign(term) else term, _SIGNED) for term in rest]
            return _between(signs, [_fenced_if(first, ("sum",)), *terms])
        case Node("negative" | "plus-minus", (operand,)):
            return _row(_leaf("mo", _sign(node)), _fenced_if(operand, _SIGNED))
        case Node("product", factors):
            return _product(factors)
        case Node("quotient", parts):
            top, bottom = map(_operand, parts)
            return _element("mfrac", [top, bottom], f"{top.text}/{bottom.text}")
        case Node("power", (base, exponent)):
            low, high = _base(base), _operand(exponent)
            return _element("msup", [low, high], f"{low.text}^{high.text}")
        case Node("root", (radicand, index)):
            inside, degree = _shown(radicand), _shown(index)
            if index == TWO:
                return _element("msqrt", [inside], f"√({inside.text})")
            return _element("mroot", [inside, degree], f"root({inside.text}, {degree.text})")
        case Node("call", arguments, name):
            return _call(name, arguments)
        case Node("list", members, pair):
            inside = _between("," * len(members), map(_shown, members)) if members else _row()
            return _fenced(inside, pair) if pair else inside
        case Node("relation", sides, signs):
            return _between(signs.split(), [_fenced_if(side, ("relation",)) for side in sides])
        case Node("and" | "or" | "union" as kind, parts):
            joined = [_fenced_if(part, ("and", "or")) for part in parts]
            return _between(["∪" if kind == "union" else kind] * len(parts), joined)
    return _leaf("mtext", "all real numbers")


def _sign(node: Node) -> str:
    return {"negative": MINUS, "plus-minus": node.text}.get(node.kind, "")


def _product(factors: tuple[Node, ...]) -> Content:
    row: list[Content] = []
    for position, factor in enumerate(factors):
        shown = _fenced_if(factor, (*_SIGNED, "product") if position else ("sum",))
        is_last = position == len(factors) - 1
        if factor.kind in ("quotient", "mixed") or (factor.kind == "power" and not is_last):
            shown = Content(shown.html, f"({shown.text})")
        if position and (factor.kind in ("quotient", "mixed") or _starts_with_digit(factor)):
            row.append(_infix("·"))
        elif position and factor.kind == "call":
            row.append(_THIN_SPACE)
        row.append(shown)
    return _row(*row)


def _starts_with_digit(node: Node) -> bool:
    return (node.parts[0] if node.kind in ("power", "call") else node).kind == "number"


def _call(name: str, arguments: tuple[Node, ...]) -> Content:
    if name == "abs":
        return _fenced(_shown(arguments[0]), "||")
    if name in _POSTFIXES:
        return _row(_base(arguments[0]), _leaf("mo", _POSTFIXES[name]))
    function = _leaf("mi", name)
    if name == "log":
        base = _operand(arguments[1]) if arguments[1:] else _leaf("mn", "10")
        function, arguments = _element("msub", [function, base], f"log_{base.text}"), arguments[:1]
    return _row(function, _shown(Node("list", arguments, "()")))
