"""The MathML that a page may hold, and how it reads as plain text."""

from string import digits

from items.content import MINUS, OPERATORS, bracketed

LEAVES = {"mi", "mn", "mo", "mtext", "mspace"}
BRANCHES = {"mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder"}
BRANCHES |= {"munderover", "mtable", "mtr", "mtd", "mphantom", "menclose"}
_LAYOUTS = {
    "mfrac": "{0}/{1}",
    "msup": "{0}^{1}",
    "msub": "{0}_{1}",
    "munder": "{0}_{1}",
    "mover": "{0}{1}",
    "msubsup": "{0}_{1}^{2} ",
    "munderover": "{0}_{1}^{2} ",
    "mroot": "{0}^(1/{1})",
    "binomial": "{0} choose {1}",
}
_NAMED_OPERATORS = {"sin", "cos", "tan", "sec", "csc", "cot", "sinh", "cosh", "tanh"}
_NAMED_OPERATORS |= {"ln", "log", "lim", "min", "max"}
_ACCENTS = {"\N{HORIZONTAL BAR}": "bar", "\N{MACRON}": "bar", "→": "arrow", "^": "hat"}


def plain_text(tag: str, parts: list[str]) -> str:
    """An element in words and signs, from those of its parts."""
    if tag in LEAVES:
        text = "".join(parts)
        spaced = text in OPERATORS or tag == "mspace" or (tag != "mtext" and text[1:].isalpha())
        return f" {text} " if spaced else text
    if tag == "mroot" and parts[1:] == ["3"]:
        return "∛" + bracketed(parts[0].strip())
    if tag in ("mover", "munder") and parts[1:] and parts[1].strip() in _ACCENTS:
        inside = parts[0].strip()
        return f"{_ACCENTS[parts[1].strip()]}({inside})" if inside else "___"
    if tag == "mphantom":
        return " "
    if tag == "cancelled":
        return f"crossed out({''.join(parts).strip()})"
    if tag in _LAYOUTS and len(parts) == _LAYOUTS[tag].count("{"):
        shown = [bracketed(part.strip()) for part in parts]
        if tag != "mfrac" and parts[0].strip() in _NAMED_OPERATORS:
            shown[0] = parts[0].rstrip()
            return _LAYOUTS[tag].format(*shown) + " "
        return _LAYOUTS[tag].format(*shown)
    if tag == "msqrt":
        return "√" + bracketed("".join(parts).strip())
    if tag in ("mtable", "mtr"):
        return ("; " if tag == "mtable" else "  ").join(parts)
    text = ""
    for part in parts:
        is_sign = part.strip() == MINUS and text.strip()[-1:] in {"", "(", *OPERATORS}
        # 2 1/2 is not 21/2, and x^2 y is not x to the power 2y.
        is_unclear = "/" in part + text[-3:] or text.rstrip(digits).endswith("^")
        touches = is_unclear and text[-1:].isalnum() and part[:1].isalnum()
        text += part.strip() if is_sign else " " * touches + part
    return text
