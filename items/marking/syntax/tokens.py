# ruff: noqa: RUF001
"""Cutting tidied text into the grammar's tokens. Plain text and simple LaTeX are both taken."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from lark import Token

from items.marking.syntax.spelling import RetypeError

MOST_POWER_OF_TEN = 400

CIRCULAR = ("sin", "cos", "tan", "sec", "csc", "cot")
INVERTIBLE = (*CIRCULAR, *(f"{name}h" for name in CIRCULAR))
_FUNCTIONS = (
    {name: name for name in (*INVERTIBLE, "ln", "log", "exp", "abs", "floor", "ceil", "sgn")}
    | {name: name for name in ("min", "max", "root", "binomial")}
    | {prefix + name: f"arc{name}" for name in INVERTIBLE for prefix in ("a", "ar", "arc")}
    | {"cosec": "csc", "cosech": "csch", "ceiling": "ceil", "sign": "sgn", "nthroot": "root"}
)
_ROOTS = {"sqrt": "2", "√": "2", "cbrt": "3", "∛": "3", "∜": "4"}
# These are found inside a run of letters, as in 2pir. The words below must stand alone.
_GREEK = {"pi": "π", "theta": "θ", "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ"}
_GREEK |= {"lambda": "λ", "sigma": "σ", "omega": "ω", "phi": "φ", "epsilon": "ε", "rho": "ρ"}
_WORDS = {
    **dict.fromkeys(("infinity", "infty", "inf", "oo"), ("NAME", "∞")),
    **{word: ("NAME", letter) for word, letter in {"mu": "μ", "tau": "τ", "psi": "ψ"}.items()},
    **dict.fromkeys(("times", "cdot"), ("_TIMES", "*")),
    **dict.fromkeys(("union", "cup"), ("_UNION", "∪")),
    **dict.fromkeys(("frac", "dfrac", "tfrac"), ("_FRAC", "")),
    **dict.fromkeys(("degrees", "deg"), ("POSTFIX", "degrees")),
    "and": ("_AND", ""),
    "or": ("_OR", ""),
}
_SIGNS = {
    **{sign: ("RELATION", sign) for sign in "=<>≠"},
    **dict.fromkeys(("<=", "=<", r"\leq", r"\le"), ("RELATION", "≤")),
    **dict.fromkeys((">=", "=>", r"\geq", r"\ge"), ("RELATION", "≥")),
    **dict.fromkeys(("!=", "<>", "=/=", "/=", r"\neq", r"\ne"), ("RELATION", "≠")),
    **dict.fromkeys(("±", "+/-", r"\pm"), ("SIGN", "±")),
    **{sign: ("SIGN", sign) for sign in "+-∓"},
    **dict.fromkeys(("/", "÷", r"\div"), ("_OVER", "/")),
    **dict.fromkeys(("^", "**"), ("_POWER", "^")),
    "≈": ("RELATION", "="),
    **{sign: ("OPEN", sign[-1]) for sign in ("(", "[", "{", r"\{")},
    **{sign: ("CLOSE", sign[-1]) for sign in (")", "]", "}", r"\}")},
    **dict.fromkeys(",;", ("_COMMA", ",")),
    r"\lt": ("RELATION", "<"),
    r"\gt": ("RELATION", ">"),
    "==": ("RELATION", "="),
    "*": ("_TIMES", "*"),
    "_": ("_BASE", "_"),
    "∪": ("_UNION", "∪"),
    "∧": ("_AND", ""),
    "∨": ("_OR", ""),
    "∞": ("NAME", "∞"),
    "!": ("POSTFIX", "factorial"),
    "%": ("POSTFIX", "percent"),
    "°": ("POSTFIX", "degrees"),
}
_SUBSCRIPT = r"_(?:\d+|[A-Za-z]|\{[\w+-]+\}|\([\w+-]+\))"
_ENDS_OPERAND = {"NUMBER", "MIXED", "NAME", "CLOSE", "_CLOSING_BAR", "POSTFIX"}


@dataclass(frozen=True, slots=True)
class Notation:
    """How to take what can be read in two ways. The question's key settles each."""

    thousands: bool = True  # 1,200 is one number, and not two
    e_notation: bool = True  # 2e-3 is 0.002, and not 2e - 3
    subscripts: bool = False  # x2 is x_2, and not x times 2
    x_is_times: bool = False  # 3 x n is 3n
    natural_log: bool = False  # log x is ln x, as in calculus, and not to base 10
    functions: str = ""  # the letters for which f(x) is not f times x


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


NAMED = re.compile(
    rf"(?i:{_any_of([*_FUNCTIONS, *_GREEK, *_ROOTS])}"
    rf"|(?<![a-z])(?:{_any_of(_WORDS)})(?![a-z]))",
    re.ASCII,
)


@cache
def _pattern(notation: Notation) -> re.Pattern[str]:
    whole = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)" if notation.thousands else r"\d+"
    exponent = r"(?:[eE][-+]?\d+)?" if notation.e_notation else r"(?:E[-+]?\d+)?"
    bare_subscript = r"|\d+(?![.\d])" if notation.subscripts else ""
    kinds = {
        "union": r"(?<=[)\]}]) ?[Uu] ?(?=[(\[{])",
        "times": r"(?<=[\w)]) ?[xX] ?(?=[\w(.])" if notation.x_is_times else "(?!)",
        "skip": r" |\$|%(?=pi|[ei]\b)|[,;] ?(?=(?:and|or)\b)",
        "mixed": rf"(?<![\^/_√])(?<![\^/_] ){whole} (?:and )?{whole} ?/ ?{whole}(?![\d.^])",
        "number": rf"(?:{whole}(?:\.\d+)?|\.\d+){exponent}",
        "logarithm": r"(?i:log)(?:2|10)(?=\()",
        "natural": r"\\?(?i:log)(?! ?_)" if notation.natural_log else "(?!)",
        "index": r"(?<=sqrt)\[\d\d?\](?=[{(])",
        "sign": _any_of(_SIGNS),
        "bar": r"\|",
        "greek": rf"\\?(?:{_any_of(_GREEK)}){_SUBSCRIPT}",
        "named": rf"\\?{NAMED.pattern}",
        "function": rf"[{notation.functions}]'*(?=\()" if notation.functions else "(?!)",
        "name": rf"d[a-z]/d[a-z]|[A-Za-zΑ-Ωα-ω](?:{_SUBSCRIPT}{bare_subscript})?'*",
        "other": ".",
    }
    return re.compile("|".join(f"(?P<{kind}>{text})" for kind, text in kinds.items()), re.ASCII)


def tokens(text: str, notation: Notation) -> list[Token]:
    found: list[Token] = []
    open_bars = [0]  # inside each open bracket
    for match in _pattern(notation).finditer(text):
        if match.lastgroup == "bar":
            closes = bool(open_bars[-1]) and found[-1].type in _ENDS_OPERAND
            if [token.type for token in found[-2:]] == ["_OPENING_BAR", "NUMBER"]:
                closes = not re.match(r"[a-z][^|]*\|[^|]*\|$", text[match.end() :])  # |2|x| - 1|
            open_bars[-1] += -1 if closes else 1
            found.append(Token("_CLOSING_BAR" if closes else "_OPENING_BAR", "|"))
            continue
        for kind, value in _meaning(match.lastgroup, match[0]):
            found.append(Token(kind, value))
            if kind == "OPEN":
                open_bars.append(0)
            elif kind == "CLOSE":
                open_bars.pop()
            if not open_bars:
                raise RetypeError("A closing bracket has no opening one.")
    if len(open_bars) > 1:
        raise RetypeError("A bracket is not closed.")
    return found


def _meaning(kind: str | None, text: str) -> Iterator[tuple[str, str]]:
    match kind:
        case "number":
            if abs(int(text.lower().partition("e")[2] or 0)) > MOST_POWER_OF_TEN:
                raise RetypeError("That power of ten is too large.")
            yield "NUMBER", text
        case "mixed":
            yield "MIXED", text
        case "logarithm":
            yield from [("FUNCTION", "log"), ("_BASE", "_"), ("NUMBER", text[3:])]
        case "natural":
            yield "FUNCTION", "ln"
        case "index":
            yield "INDEX", text[1:-1]
        case "union":
            yield _SIGNS["∪"]
        case "times":
            yield _SIGNS["*"]
        case "sign":
            yield _SIGNS[text]
        case "greek":
            word, _, subscript = text.removeprefix("\\").partition("_")
            yield from _meaning("name", f"{_GREEK[word]}_{subscript}")
        case "named":
            yield _named(text.removeprefix("\\"))
        case "function":
            yield "FUNCTION", text
        case "name":
            yield "NAME", re.sub(r"(?<=^.)(?=\d)", "_", re.sub("[{}()]", "", text))
        case "other":
            raise RetypeError


def _named(text: str) -> tuple[str, str]:
    word = text.lower()
    if word in _GREEK:
        return "NAME", _GREEK[word].upper() if text.istitle() and word != "pi" else _GREEK[word]
    if word in _ROOTS:
        return "ROOT", _ROOTS[word]
    return _WORDS.get(word) or ("FUNCTION", _FUNCTIONS[word])
