# ruff: noqa: RUF001, RUF002
"""One spelling for the many ways to type the same thing."""

import re
import unicodedata

MOST_TYPED = 200  # characters

_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("×·⋅∙✕✖∗•", "*")
    | dict.fromkeys("⁄∕", "/")
    | dict.fromkeys("“”″", '"')
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff\ufe0f\u2061\u2062", "")
    | dict.fromkeys("≤⩽≦", "<=")
    | dict.fromkeys("≥⩾≧", ">=")
    | dict.fromkeys("º˚", "°")
    | dict.fromkeys("ˆ", "^")
    | dict.fromkeys("∣│", "|")
    | {"⌊": " floor(", "⌈": " ceil(", "⌋": ")", "⌉": ")"}
)
_FRACTION = "[¼-¾⅐-⅞]"
_RAISED = "⁰¹²³⁴-⁹"
_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_UNBRACED = r" ?([A-Za-z\d]|\\[a-z]+)"  # an argument, as both are in \frac12
# LaTeX that only lays things out, or has a plain sign. The parser reads the rest.
_LATEX = {
    r"\\(?:left|right|displaystyle|[Bb]igg?[lr]?)(?![a-z])|(?<!\\)\\[][()!]|\\(?=[%$])": "",
    r"(?<=\d)\\,(?=\d{3}(?!\d))": "",
    r"(?<!\\)\\[ ,;:]|\\q?quad": " ",
    r"_\{\\(?:mathrm|text)\{(\w+)\}\}|_\\(?:mathrm|text)\{(\w+)\}": r"_{\1\2}",
    r"\\(?:operatorname|math(?:rm|it)|text)\{([^{}]*)\}": r" \1",
    r"\\var(?=epsilon|theta|phi|rho)": r"\\",
    r"\\[lr]?vert(?![a-z])": "|",
    r"\\l(floor|ceil)": r" \1(",
    r"\\r(?:floor|ceil)": ")",
    r"\^\{\\prime\}|\^\\prime": "'",
    r"\\[cdt]frac": r"\\frac",
    rf"\\frac{_UNBRACED}": r"\\frac{\1}",
    rf"\\frac{_GROUP}{_UNBRACED}": r"\\frac{\1}{\2}",
    r"\\frac\{ ?d ?([a-z])\}\{ ?d ?([a-z])\}": r" d\1/d\2 ",
    rf"\\[dt]?binom{_GROUP}{_GROUP}": r" binomial(\1, \2)",
    r"(?:\^|\*\*)(?:\{\\circ\}|\\circ)|\\degree": "°",
    r"\\approx": "≈",
}
_MATRIX = re.compile(r"\\begin\{[bp]matrix\}(.*?)\\end\{[bp]matrix\}")


class RetypeError(Exception):
    """The answer cannot be judged as typed. The message, if any, tells the student why."""


def tidy(text: str) -> str:
    """The text with plain signs and single spaces. Letter case stays.

    >>> tidy(" −2½  cm². "), tidy("x₁⁻¹")
    ('-2 1/2 cm^2', 'x_1^(-1)')
    """
    text = text.replace("{,}", ",")
    if "\\" in text:
        for latex, plain in _LATEX.items():
            text = re.sub(latex, plain, text)
        text = _MATRIX.sub(_rows, text)
    if not text.isascii():
        text = re.sub(rf"(?<=[\^√/]){_FRACTION}", r"(\g<0>)", text)
        text = re.sub(f"{_FRACTION}|[{_RAISED}]+(?=⁄)", r" \g<0>", text)
        text = re.sub(f"[{_RAISED}⁺⁻⁽⁾ⁿˣʸᵗ]++(?!⁄)", _exponent, text)
        text = re.sub("(?<=[A-Za-zα-ω])[₀-₉ₙ]+", r"_\g<0>", text).translate(_SIGNS)
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return " ".join(text.split()).removesuffix(".").rstrip()


def _rows(matrix: re.Match[str]) -> str:
    rows = matrix[1].replace("&", ", ").split("\\\\")
    return f"[[{'], ['.join(rows)}]]"


def _exponent(raised: re.Match[str]) -> str:
    return f"^{raised[0]}" if raised[0].isdigit() else f"^({raised[0]})"
