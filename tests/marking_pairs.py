# ruff: noqa: RUF001
"""Seeded answers for the marker, made without any of its code.

An equal pair comes from laws of algebra. An unequal one comes from a small change that floating
point arithmetic shows to matter. Trees are numbers, letters, and tuples (operation, *operands).
"""

import math
import operator

FLOATS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"^": math.pow, "neg": operator.neg, "sqrt": math.sqrt, "ln": math.log, "abs": abs},
    **{"sin": math.sin, "cos": math.cos, "tan": math.tan, "exp": math.exp},
}
FUNCTIONS = ["sqrt", "ln", "abs", "sin", "cos", "tan", "exp"]
BINDING = {"+": 1, "-": 1, "neg": 1, "*": 2, "/": 2, "^": 3}
TURNED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "=": "="}


def tree(draw, depth):
    if depth == 0 or draw.random() < 0.1:
        return draw.choice(["x", "x", "x", "y", draw.randint(1, 12), draw.randint(2, 5)])
    kind = draw.choice("++--***/^^ffn")
    inner = tree(draw, depth - 1)
    if kind == "^":
        return "^", inner, draw.choice([2, 2, 3, 4, 12])
    if kind in "fn":
        return "neg" if kind == "n" else draw.choice(FUNCTIONS), inner
    return kind, inner, tree(draw, depth - 1)


def value(node, point):
    if isinstance(node, tuple):
        result = FLOATS[node[0]](*(value(part, point) for part in node[1:]))
        if 0 < abs(result) < 1e-9 or abs(result) > 1e9:
            raise ArithmeticError  # floating point is no witness here
        return result
    return point.get(node, node)


def values(draw, *nodes):
    """At some points where all have one."""
    rows = []
    for _ in range(12):
        point = {letter: draw.uniform(-4, 4) for letter in "xy"}
        try:
            rows.append([value(node, point) for node in nodes])
        except (ArithmeticError, ValueError):
            continue
    return rows


def laws(node, draw):
    n = draw.randint(2, 9)
    yield draw.choice([("-", ("+", node, n), n), ("/", ("*", n, node), n), ("neg", ("neg", node))])
    match node:
        case ("+" | "*" as sign, a, b):
            yield sign, b, a
        case ("-", a, b):
            yield from [("+", ("neg", b), a), ("neg", ("-", b, a))]
        case ("/", a, b):
            yield from [("*", a, ("^", b, -1)), ("/", ("*", a, "x"), ("*", "x", b))]
        case ("^", a, int(k)) if k > 1:
            yield "*", a, ("^", a, k - 1)
        case ("abs", a):
            yield "sqrt", ("^", a, 2)
        case ("sqrt", a):
            yield from [("^", a, 0.5), ("/", ("sqrt", ("*", 4, a)), 2)]
        case ("tan", a):
            yield "/", ("sin", a), ("cos", a)
        case ("cos", a):
            yield "-", 1, ("*", 2, ("^", ("sin", ("/", a, 2)), 2))
        case ("ln", a):
            yield "-", ("ln", ("*", n, a)), ("ln", n)
    match node:
        case ("*", a, ("+" | "-" as sign, b, c)):
            yield sign, ("*", a, b), ("*", a, c)
        case ("/", ("+" | "-" as sign, a, b), c):
            yield sign, ("/", a, c), ("/", b, c)
        case ("^", ("+", a, b), 2):
            yield "+", ("+", ("^", a, 2), ("*", ("*", 2, a), b)), ("^", b, 2)
        case ("sin", ("+", a, b)):
            yield "+", ("*", ("sin", a), ("cos", b)), ("*", ("cos", a), ("sin", b))
        case ("exp", ("+", a, b)):
            yield "*", ("exp", a), ("exp", b)
        case ("abs", ("*", a, b)):
            yield "*", ("abs", a), ("abs", b)


def slips(node, draw):
    if not isinstance(node, tuple):
        yield from ["y" if node == "x" else "x"] if isinstance(node, str) else [node + 1]
        yield "neg", node
        return
    yield node[1]
    if len(node) == 2:
        yield draw.choice(FUNCTIONS), node[1]
    else:
        yield from [(draw.choice("+-*/"), *node[1:]), (node[0], node[2], node[1])]


def changed(node, draw, changes):
    if isinstance(node, tuple) and draw.random() < 0.6:
        at = 1 if node[0] == "^" else draw.randrange(1, len(node))
        return (*node[:at], changed(node[at], draw, changes), *node[at + 1 :])
    return draw.choice(list(changes(node, draw)))


def typed(node, draw, binding=0):
    """As one of many students would type it."""
    if not isinstance(node, tuple):
        return f"({node})" if str(node).startswith("-") else str(node)
    kind, first, *rest = node
    if kind in FUNCTIONS:
        inside = typed(first, draw)
        other = {"sqrt": f"√({inside})", "exp": f"(e^({inside}))", "abs": f"(|{inside}|)"}
        return draw.choice([f"{kind}({inside})", other.get(kind, f"{kind} ({inside})")])
    own = BINDING[kind]
    if kind == "neg":
        text = draw.choice("-−") + typed(first, draw, 2)
    else:
        left, right = typed(first, draw, own + (kind == "^")), typed(rest[0], draw, own + 1)
        signs = {"*": ["*", " × ", "·"], "/": ["/", " ÷ "], "^": ["^", "**"], "-": ["-", " − "]}
        can_touch = kind == "*" and not right[0].isdigit()
        sign = draw.choice(signs.get(kind, ["+", " + "]) + ["", " "] * 2 * can_touch)
        text = left + ("²" if (kind, right) == ("^", "2") else sign + right)
    return f"({text})" if own < binding else text


def expression_pair(draw, is_equal):
    while True:
        key = other = tree(draw, draw.randint(1, 3))
        if not is_equal:
            other = changed(key, draw, slips)
        for _ in range(draw.randint(is_equal, 3)):
            other = changed(other, draw, laws)
        rows = values(draw, key, other)
        differs = any(not math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-4) for a, b in rows)
        texts = typed(key, draw), typed(other, draw)
        if len(rows) >= 3 and (is_equal or differs) and max(map(len, texts)) <= 200:
            return texts


def relation_pair(draw, is_equal):
    """A line or a parabola, with terms moved across and both sides multiplied."""
    a, b, c = (draw.choice([-1, 1]) * draw.randint(1, 9) for _ in range(3))
    left = draw.choice(["y", 0, ("*", 2, "y")])
    right = draw.choice([("+", ("*", a, "x"), b), ("*", ("-", "x", a), ("+", "x", b))])
    sign = other_sign = draw.choice(list(TURNED))
    key = f"{typed(left, draw)} {sign} {typed(right, draw)}"
    if not is_equal:
        if draw.random() < 0.5 and (left or right[0] == "+" or a != -b):
            other_sign = draw.choice([other for other in TURNED if other != sign])
        else:
            right = "-", right, 1
    sides = [changed(("*", c, ("+", side, ("*", b, "x"))), draw, laws) for side in (left, right)]
    other_sign = TURNED[other_sign] if c < 0 else other_sign
    if draw.random() < 0.5:
        sides, other_sign = sides[::-1], TURNED[other_sign]
    return key, other_sign.join(typed(side, draw) for side in sides)


def pairs(draw, count):
    """Keys, answers and verdicts. Half are right, and a fifth are equations or inequalities."""
    for n in range(count):
        make = relation_pair if n % 5 == 0 else expression_pair
        yield *make(draw, n % 2 == 0), "right" if n % 2 == 0 else "wrong"


PIECES = [
    *"0123456789xxxyeiπ+-*/^()()[]{}|,.=<>!%°√±∞²_' U",
    *["sin", "arccos", "tanh", "ln", "log_", "sqrt(", "abs(", "root(", "floor(", " or ", " and "],
    *["^9", "^-99", "e99", "999999", "1/2", "(x+1)", "<=", "\\frac", "f(", "max(", "\x00", "é"],
]


def garble(draw, sample):
    """A sample with pieces put in, a run of pieces, or a few repeated up to the longest answer."""
    kind = draw.randrange(5)
    if kind == 0:
        text = list(sample)
        for _ in range(draw.randint(1, 4)):
            at = draw.randint(0, len(text))
            text[at : at + draw.randrange(2)] = [draw.choice(PIECES)]
        return "".join(text)
    if kind == 1:
        return "".join(draw.choices(PIECES, k=draw.randint(1, 8)))
    if kind == 2:
        part = "".join(draw.choices(PIECES, k=draw.randint(1, 4)))
        return part * (190 // len(part)) + draw.choice(["x", "2", "x>1", "x=1"])
    text = sample if kind == 3 else typed(tree(draw, 2), draw)
    while len(text) < 170 and draw.random() < 0.93:
        part = typed(tree(draw, draw.randint(0, 2)), draw)
        around = ["({})^9", "|{}-@|", "e^({})", "{}+@", "({})/(@)", "sqrt({})", "({})^(@)", "{}*i"]
        text = draw.choice([*around, "tan({})", "({})!"]).format(text).replace("@", part)
    return text[:200] + draw.choice(["", "", ">x", "=0", "<1 or x^9>x+1"])


# A key of each form that reads mathematics, and of some that do not.
KEYS = [
    *[("equivalent", key) for key in ("x^2+1", "ln|x|", "sqrt(x)y", "3", "y=2x+1", "x^2=4")],
    *[("equivalent", key) for key in ("-1<x<=3", "y>x", "{1, x}", "(1, 2)", "f(x+1)", "1±√2")],
    *[("factored", "(x+1)(x+2)"), ("factored", "2^2*3"), ("expanded", "y=2x+1")],
    *[("expression", "3x+5"), ("radical", "2√3"), ("rational", "(x+1)/(x-2)"), ("set", "-2, 3")],
    *[("antiderivative", "x^2+C"), ("interval", "[1, 3) U (4, inf)"), ("inequality", "x>3")],
    *[("point", "(4, 8)"), ("list", "1, 2"), ("order", "1, 2"), ("number", "3 1/2 cm")],
    *[("scientific", "3.2e5"), ("sum", "300+5"), ("product", "2*3"), ("ratio", "2:3")],
]
