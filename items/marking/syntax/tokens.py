# ruff: noqa: RUF001
"""Cutting tidied text into the grammar's tokens. Plain text and simple LaTeX are both taken."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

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
    | {"signum": "sgn", "factorial": "factorial"}
)
_ROOTS = {"sqrt": "2", "√": "2", "cbrt": "3", "∛": "3", "∜": "4"}
# These are found inside a run of letters, as in 2pir. The words below must stand alone.
_GREEK = {"pi": "π", "theta": "θ", "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ"}
_GREEK |= {"lambda": "λ", "sigma": "σ", "omega": "ω", "phi": "φ", "epsilon": "ε", "rho": "ρ"}
_GREEK |= {"kappa": "κ", "zeta": "ζ", "upsilon": "υ", "lamda": "λ"}
_SHORT_GREEK = {"mu": "μ", "nu": "ν", "xi": "ξ", "eta": "η", "tau": "τ", "chi": "χ", "psi": "ψ"}
GREEK_LETTERS = _GREEK | _SHORT_GREEK
_WORDS = {
    **dict.fromkeys(("infinity", "infty", "inf", "oo"), ("NAME", "∞")),
    **{word: ("NAME", letter) for word, letter in _SHORT_GREEK.items()},
    "hbar": ("NAME", "ħ"),
    "lg": ("FUNCTION", "log"),
    "pow": ("FUNCTION", "power"),
    "ncr": ("FUNCTION", "binomial"),
    **dict.fromkeys(("times", "cdot"), ("_TIMES", "*")),
    **dict.fromkeys(("union", "cup"), ("_UNION", "∪")),
    "frac": ("_FRAC", ""),
    **dict.fromkeys(("degrees", "deg"), ("POSTFIX", "degrees")),
    "and": ("_AND", ""),
    "or": ("_OR", ""),
}
_SIGNS = {
    **{sign: ("RELATION", sign) for sign in "=<>≠"},
    **dict.fromkeys(("<=", "< =", "=<", r"\leqslant", r"\leq", r"\le"), ("RELATION", "≤")),
    **dict.fromkeys((">=", "> =", "=>", r"\geqslant", r"\geq", r"\ge"), ("RELATION", "≥")),
    **dict.fromkeys(("!=", "<>", "=/=", "/=", r"\neq", r"\ne"), ("RELATION", "≠")),
    **dict.fromkeys(("±", "+/-", r"\pm"), ("SIGN", "±")),
    **dict.fromkeys(("∓", r"\mp"), ("SIGN", "∓")),
    **{sign: ("SIGN", sign) for sign in "+-"},
    **dict.fromkeys(("/", "÷", r"\div"), ("_OVER", "/")),
    **dict.fromkeys(("^", "**"), ("_POWER", "^")),
    "≈": ("RELATION", "="),
    **{sign: ("OPEN", sign[-1]) for sign in ("(", "[", "{", r"\{")},
    **{sign: ("CLOSE", sign[-1]) for sign in (")", "]", "}", r"\}")},
    **dict.fromkeys(",;", ("_COMMA", ",")),
    r"\lt": ("RELATION", "<"),
    r"\gt": ("RELATION", ">"),
    "==": ("RELATION", "="),
    **dict.fromkeys(("*", r"\ast"), ("_TIMES", "*")),
    "_": ("_BASE", "_"),
    "∪": ("_UNION", "∪"),
    **dict.fromkeys(("∧", "&&", r"\land", r"\wedge"), ("_AND", "")),
    **dict.fromkeys(("∨", r"\lor", r"\vee"), ("_OR", "")),
    "∞": ("NAME", "∞"),
    "!": ("POSTFIX", "factorial"),
    "%": ("POSTFIX", "percent"),
    "°": ("POSTFIX", "degrees"),
}
_SUBSCRIPT = r"\d+|[A-Za-zα-ω]|\{[\w+α-ω\\-]+\}|\([\w+-]+\)"
_ENDS_OPERAND = {"NUMBER", "MIXED", "NAME", "CLOSE", "_CLOSING_BAR", "POSTFIX"}


@dataclass(frozen=True, slots=True)
class Notation:
    """How to take what can be read in two ways. The question's key settles each."""

    thousands: bool = True  # 1,200 is one number, and not two
    e_notation: str = "eE"  # the letters for which 2e-3 is 0.002, and not 2e - 3
    plus_minus: bool = False  # a +- b is a ± b, and not a - b
    products: tuple[str, ...] = ("xi", "lg")  # names that are none: asin x is a times sin x
    long_subscripts: tuple[str, ...] = ()  # v_max is one name, and not v_m times ax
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


@lru_cache(256)
def _pattern(notation: Notation) -> re.Pattern[str]:
    whole = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)" if notation.thousands else r"\d+"
    exponent = rf"(?:[{notation.e_notation}][-+]?\d+)?" if notation.e_notation else ""
    words = _any_of([*notation.long_subscripts, *_GREEK])
    subscript = rf"_(?:\\?(?:{words})|{_SUBSCRIPT})"
    if notation.subscripts:
        subscript += r"|(?<!pi)(?<!π)\d+(?![.\d])"
    greek = rf"(?i:{_any_of(_GREEK)}|(?<![a-z])(?:{_any_of(_SHORT_GREEK)}))"
    kinds = {
        "union": r"(?<=[)\]}]) ?[Uu] ?(?=[(\[{])",
        "times": r"(?<=[\w)]) ?[xX] ?(?=[\w(.])" if notation.x_is_times else "(?!)",
        "skip": r" |\$|%(?=pi|[ei]\b)|[,;] ?(?=(?:and|or)\b)",
        "mixed": rf"(?<![\^/_√])(?<![\^/_] ){whole} (?:and )?{whole} ?/ ?{whole}(?![\d.^])",
        "mixed_in_latex": r"(?<![\^/_√])(?<!sqrt)\d+ ?\\frac\{\d+\}\{\d+\}(?!\^)",
        "number": rf"(?:{whole}(?:\.\d+)?|\.\d+){exponent}",
        "logarithm": r"(?i:log)(?:2|10)(?=\()",
        "natural": r"\\?(?i:log)(?! ?_)" if notation.natural_log else "(?!)",
        "index": r"(?<=sqrt)\[\d\d?\](?=[{(])",
        "plus_minus": r"\+-" if notation.plus_minus else "(?!)",
        "sign": _any_of(_SIGNS),
        "or": r"(?<= )\|\|(?= )",
        "bar": r"\|",
        "letter": "|".join(f"(?i:{w[0]}(?={w[1:]}))" for w in notation.products) or "(?!)",
        "greek": rf"\\?{greek}(?:(?:{subscript})'*|'+)",
        "named": rf"\\?{NAMED.pattern}",
        "function": rf"[{notation.functions}]'*(?= ?\()" if notation.functions else "(?!)",
        "name": rf"d[a-z]/d[a-z]|[A-Za-zΑ-Ωα-ωħ](?:{subscript})?'*",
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
        case "mixed" | "mixed_in_latex":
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
        case "plus_minus":
            yield _SIGNS["±"]
        case "or":
            yield _SIGNS["∨"]
        case "sign":
            yield _SIGNS[text]
        case "greek":
            word, rest = re.split("(?=[^A-Za-z])", text.removeprefix("\\"), maxsplit=1)
            yield from _meaning("name", _named(word)[1] + rest)
        case "named":
            yield _named(text.removeprefix("\\"))
        case "function":
            yield "FUNCTION", text
        case "name" | "letter":
            name = re.sub(r"(?<=^.)(?=\d)", "_", re.sub(r"[{}()\\]", "", text))
            letter, bar, subscript = name.partition("_")
            yield "NAME", letter + bar + GREEK_LETTERS.get(subscript, subscript)
        case "other":
            raise RetypeError


def _named(text: str) -> tuple[str, str]:
    word = text.lower()
    if letter := GREEK_LETTERS.get(word):
        return "NAME", letter.upper() if text.istitle() and word != "pi" else letter
    if word in _ROOTS:
        return "ROOT", _ROOTS[word]
    return _WORDS.get(word) or ("FUNCTION", _FUNCTIONS[word])
