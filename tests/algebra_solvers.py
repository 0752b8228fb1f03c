# ruff: noqa: RUF001
"""A second solution of each question of the algebra course, from what the student sees.

A solver gives a number, a list (a set of numbers), a tuple (a point) or a text to type.
"""

import math
import re
from fractions import Fraction
from itertools import permutations, product
from xml.etree import ElementTree

import numeric_algebra as algebra
import numpy as np
from numeric_algebra import GRID, SAMPLES, exact, gap, solutions, solved_for, value

NUMBER = r"−?(?:\d+/\d+|\d+(?:,\d{3})*(?:\.\d+)?)"
PLACE = r"([\d.]+) (left|right) and ([\d.]+) (down|up)"


def numbers(text):
    found = re.findall(NUMBER, text)
    return [Fraction(number.replace(",", "").replace("−", "-")) for number in found]


def pairs(values):
    return list(zip(values[::2], values[1::2], strict=True))


def formulas(content):
    """A formula that is set in pieces, so that it can wrap, is joined again."""
    joined = re.sub("</math> ([+−]?) ?<math[^>]*>", r"<mo>\1</mo>", content.html)
    page = ElementTree.fromstring(f"<div>{joined}</div>")
    return [algebra.linear(element) for element in page.iter("math")]


class Prompt:
    """`n` holds the numbers of the text, `f` its formulas and `last` the last of those."""

    def __init__(self, instance):
        self.text, _, self.figure = instance.prompt.text.partition("\n[")
        self.n, self.f = numbers(self.text), formulas(instance.prompt)
        self.last = self.f[-1] if self.f else ""
        self.rule = self.last.partition("=")[2]
        self.choices = instance.choices
        self.rows = [numbers(line) for line in self.text.split("\n") if re.search(r"\d *\| ", line)]
        self.places = [
            (
                Fraction(x) * (-1 if across == "left" else 1),
                Fraction(y) * (-1 if up == "down" else 1),
            )
            for x, across, y, up in re.findall(PLACE, self.figure)
        ]

    def __contains__(self, words):
        return words in self.text or words in self.figure

    def height(self, x):
        """Of the function whose rule comes last."""
        return exact(value(self.rule, x=float(x)))

    def choose(self, test):
        [choice] = [choice for choice in self.choices if test(choice)]
        return choice.text


def only(values):
    [one] = values
    return one


def slope(first, second):
    return (second[1] - first[1]) / (second[0] - first[0])


def line(m, point, sign="="):
    return f"y {sign} {algebra.written([point[1] - m * point[0], m])}"


def through(points):
    return line(slope(*points[:2]), points[0])


def slope_of(equation):
    return exact(solved_for("y", equation, x=1) - solved_for("y", equation, x=0))


def intercept(equation, axis="y"):
    other = {"x": 0} if axis == "y" else {"y": 0}
    at = exact(solved_for(axis, equation, **other))
    return (0, at) if axis == "y" else (at, 0)


def crossing(first, second):
    """Where two lines meet, each given by its slope and its point on the y-axis."""
    (m, (_, b)), (k, (_, c)) = first, second
    return (c - b) / (m - k), m * (c - b) / (m - k) + b


def lines_of(p):
    return [(slope_of(equation), intercept(equation)) for equation in p.f[-2:]]


def drawn_lines(p):
    ends = pairs(p.places)
    return [(slope(a, b), (0, a[1] - slope(a, b) * a[0])) for a, b in ends]


def how_many(is_same, is_parallel):
    return "infinitely many" if is_same else "none" if is_parallel else "exactly one"


def count_solutions(p):
    at_0, at_1 = (value(gap(p.last), x=x) for x in (0, 1))
    return how_many(at_0 == at_1 == 0, at_0 == at_1)


def fits_all(p):
    def fits(choice):
        x, y = map(float, numbers(choice.text))
        return all(value(statement, x=x, y=y) for statement in p.f)

    return p.choose(fits)


def first_whole(test):
    return next(n for n in range(5000) if test(n))


def rearranged(p):
    letter, equation = p.f[0], p.last
    if letter == "y":
        return line(slope_of(equation), intercept(equation))
    whole, _, rest = equation.partition("=")
    times, *_ = numbers(rest)
    names = re.findall("[a-z]", rest)
    if "one fraction" in p:
        answer = f"({whole}-{times}{names[2]})/{names[1]}"
    else:
        answer = f"{times}{whole}-{names[1]}"
    at = algebra.anywhere(equation)
    assert value(equation, **at | {letter: value(answer, **at)}).all()
    return f"{letter} = {answer}"


def drawn_condition(p):
    signs = [
        "≤" if kind == "filled" else "<" for kind in re.findall("(filled|open) circle", p.figure)
    ]
    ends = [numbers(at)[0] for at in re.findall(rf"circle is at ({NUMBER})", p.figure)]
    if len(ends) == 2:
        return f"{ends[0]} {signs[0]} x {signs[1]} {ends[1]}"
    return f"x {signs[0]} {ends[0]}" if "going left" in p else f"{ends[0]} {signs[0]} x"


def stated_limit(p):
    signs = {"at least|no fewer": "≥", "at most|no more": "≤", "more": ">", "fewer": "<"}
    return f"x {next(s for words, s in signs.items() if re.search(words, p.text))} {p.n[0]}"


def truth(p):
    return np.any([value(statement, x=GRID) for statement in p.f], axis=0)


def is_proportional(choice):
    return len({y / x for x, y in pairs(numbers(choice.text))}) == 1


def is_function(choice):
    return len(dict(pairs(numbers(choice.text)))) == 3


def is_linear(choice):
    heights = value(formulas(choice)[0].partition("=")[2], x=SAMPLES)
    return np.allclose(np.diff(heights, 2), 0)


def is_irrational(choice):
    root = re.fullmatch(r"√(\d+)", choice.text)
    return root and math.isqrt(int(root[1])) ** 2 != int(root[1])


def kind_of_table(p):
    ys = [y for _, y in p.rows]
    if len(set(np.diff(ys))) == 1:
        return "linear"
    return "quadratic" if len(set(np.diff(ys, 2))) == 1 else "exponential"


def association(p):
    xs, ys = np.array(p.places, dtype=float).T
    straight, curved = np.corrcoef([ys, xs, np.polyval(np.polyfit(xs, ys, 2), xs)])[0, 1:]
    if abs(straight) > 0.9:
        return f"{'positive' if straight > 0 else 'negative'} linear"
    return "nonlinear" if curved > 0.9 else "no association"


def extent(p):
    values = [place["its range" in p] for place in p.places]
    return f"[{min(values)}, {max(values)}]"


def monotone_stretch(p):
    way = 1 if "increasing" in p else -1
    steps = zip(p.places, p.places[1:], strict=False)
    return only(f"({a[0]}, {b[0]})" for a, b in steps if slope(a, b) * way > 0)


def piecewise(p):
    x = float(p.n[0])
    rule = only(rule for rule, condition in pairs(p.f[1:]) if value(condition, x=x))
    return exact(value(rule.partition("=")[2], x=x))


def recursion(p):
    term, rule = p.n[1], p.f[1].partition("=")[2].replace("f(n−1)", "x")
    for _ in range(3):
        term = exact(value(rule, x=float(term)))
    return term


def exponential(points):
    (x, y), (_, following) = points
    return f"y = {y / (following / y) ** x}*({following / y})^x"


def common_factor(p):
    (a, first), (b, second) = map(algebra.exponents, p.f)
    powers = {name: min(first[name], second[name]) for name in first}
    return algebra.monomial(math.gcd(int(a), int(b)), powers)


def leading_term(p):
    degree = round(math.log10(abs(value(p.last, x=1e9) / value(p.last, x=1e8))))
    return degree if "degree" in p else round(value(p.last, x=1e9) / 1e9**degree)


def vertex(expression):
    letter = only(algebra.letters_of(expression))
    heights = value(expression, **{letter: GRID})
    turn = only(np.flatnonzero(np.diff(np.sign(np.diff(heights))))) + 1
    return exact(GRID[turn]), exact(heights[turn])


def drawn_parabola(p):
    xs, ys = np.array(p.places, dtype=float).T
    return algebra.written(algebra.coefficients(np.polyval(np.polyfit(xs, ys, 2), SAMPLES)))


def discriminant(p):
    c, b, a = algebra.coefficients(value(gap(p.last), x=SAMPLES))
    return b * b - 4 * a * c


def quadratic_range(p):
    x, y = vertex(p.rule)
    return f"[{y}, ∞)" if p.height(x + 1) > y else f"(-∞, {y}]"


def angle_at_parallels(p):
    corners = re.findall(r"(upper|lower) (left|right)", p.figure)
    sizes = {(row == "upper") == (side == "right") for row, side in corners}
    [given] = numbers(p.figure)
    return given if len(sizes) == 1 else 180 - given


def missing_side(p):
    a, b = numbers(p.figure)
    return exact(math.sqrt(a * a + b * b if "side is marked x" in p else b * b - a * a))


def radius(p):
    return p.n[0] / (2 if "diameter" in p else 1)


def translated(p):
    x, y, across, up = p.n
    return x + across * (-1 if "left" in p else 1), y + up * (-1 if "down" in p else 1)


def chance(outcomes, test):
    outcomes = list(outcomes)
    return Fraction(sum(map(test, outcomes)), len(outcomes))


def upto(count):
    return range(1, int(count) + 1)


def dollars(amount):
    return Fraction(math.floor(amount * 100 + Fraction(1, 2)), 100)


def tenths(number):
    return Fraction(round(10 * number), 10)


# For the first pattern found in the prompt p: the answer, from p and the numbers n of its text.
SOLVERS = {
    # Whatever the topic
    r"^Evaluate when": lambda p, n: exact(
        value(p.last, **{given[0]: value(given[2:]) for given in p.f[:-1]})
    ),
    r"^Evaluate|as a decimal": lambda p, n: exact(value(p.last)),
    r"^Solve for x|^Find all (real )?solutions\.": lambda p, n: solutions(p.last),
    r"^Solve for": lambda p, n: rearranged(p),
    r"in exact form": lambda p, n: ", ".join(algebra.exact_roots(p.last)),
    r"^Solve the inequality": lambda p, n: algebra.ray(truth(p)),
    r"^(Solve\. Give|Write this) .*interval": lambda p, n: algebra.intervals(truth(p)),
    r"no denominator is 0|one fraction": lambda p, n: algebra.one_fraction(p.last),
    r"^(\w+ and s|S)implify|^Multiply out|single power": lambda p, n: algebra.expanded(p.last),
    r"^Factor": lambda p, n: algebra.factored(p.last),
    r"radical form": lambda p, n: algebra.simplest_radical(value(p.last)),
    r"number in scientific": lambda p, n: algebra.scientific(n[0]),
    r"result in scientific": lambda p, n: algebra.scientific(value(p.last)),
    r"^Solve the system": lambda p, n: crossing(*lines_of(p)),
    r"^Which point": lambda p, n: fits_all(p),
    # Signed numbers, ratios and percents
    r"on a number line": lambda p, n: max(n) - min(n),
    r"The temperature": lambda p, n: n[0] + n[1] * (1 if "rose" in p else -1),
    r"A diver": lambda p, n: n[1] - n[0],
    r"walks": lambda p, n: n[0] / n[1],
    r"recipe|floor plan": lambda p, n: n[-1] / n[-2],
    r"In this table, y is": lambda p, n: only({y / x for x, y in p.rows}),
    r"In which set": lambda p, n: p.choose(is_proportional),
    r"shows a proportional": lambda p, n: slope((0, 0), p.places[-1]),
    r"A store": lambda p, n: line(n[0] / n[1], (0, 0)),
    r"printer": lambda p, n: line(n[1] / n[0], (0, 0)),
    r"gallons of gas|shadow": lambda p, n: n[0] / n[1] * n[2],
    r"paint mix|On a map|is similar|random sample|expect red": lambda p, n: n[1] / n[0] * n[2],
    r"A cart": lambda p, n: n[0] / n[1] * 60,
    r"A pump": lambda p, n: n[0] * n[1] / 60,
    r"^What is \d+% of": lambda p, n: n[0] * n[1] / 100,
    r"of what number": lambda p, n: 100 * n[0] / n[1],
    r"^What percent of \d": lambda p, n: 100 * n[1] / n[0],
    r"sales tax|marks it up": lambda p, n: n[0] * (100 + n[1]) / 100,
    r"% tip": lambda p, n: n[1] * (100 + n[0]) / 100,
    r"on sale": lambda p, n: n[0] * (100 - n[1]) / 100,
    r"percent increase|exactly \d+ grams": lambda p, n: abs(n[1] / n[0] - 1) * 100,
    r"percent decrease|a jar": lambda p, n: abs(n[0] / n[1] - 1) * 100,
    r"original price": lambda p, n: 100 * n[1] / (100 - n[0]),
    r"last year": lambda p, n: 100 * n[0] / (100 + n[1]),
    r"simple interest": lambda p, n: math.prod(n) / 100 + n[0] * ("borrows" in p),
    # Expressions, equations and inequalities
    r"less than \d+ times": lambda p, n: f"-{n[0]} + n*{n[1]}",
    r"times the sum": lambda p, n: f"({n[1]} + n)*{n[0]}",
    r"to join": lambda p, n: f"{n[0]} + {n[1]}n",
    r"liters left": lambda p, n: f"-{n[1]}t + {n[0]}",
    r"single term": lambda p, n: algebra.written([0, 1 + n[0] / (100 if "up" in p else -100)]),
    r"booking fee": lambda p, n: f"{n[2]} = {n[1]} + {n[0]}x",
    r"A rope": lambda p, n: f"{n[0]} = {n[2]} + {n[1]}x",
    r"canoe": lambda p, n: first_whole(lambda h: n[0] + n[1] * h == n[2]),
    r"spends": lambda p, n: first_whole(lambda weeks: n[0] - n[1] * weeks == n[2]),
    r"friends": lambda p, n: n[2] / n[0] - n[1],
    r"many solutions does this eq": lambda p, n: count_solutions(p),
    r"Gym A": lambda p, n: first_whole(lambda k: n[0] + n[1] * k == n[2] + n[3] * k),
    r"One tank": lambda p, n: first_whole(lambda k: n[0] - n[1] * k == n[2] + n[3] * k),
    r"consecutive": lambda p, n: n[0] / 3 - (1 if "consecutive integers" in p else 2),
    r"perimeter": lambda p, n: first_whole(lambda w: 2 * w + 2 * (n[0] + n[1] * w) == n[2]),
    r"cyclists": lambda p, n: n[0] / (n[1] + n[2]),
    r"freight": lambda p, n: n[0] * n[1] / (n[2] - n[0]),
    r"inequality in x that": lambda p, n: drawn_condition(p),
    r"number of people": lambda p, n: stated_limit(p),
    r"A fair": lambda p, n: first_whole(lambda k: n[1] + n[2] * k > n[0]) - 1,
    r"whole weeks": lambda p, n: first_whole(lambda k: n[0] + n[1] * k >= n[2]),
    # Lines and systems
    r"coordinates of point": lambda p, n: only(p.places),
    r"is on this line": lambda p, n: exact(solved_for("y", p.last, x=float(n[0]))),
    r"line cross the": lambda p, n: intercept(p.last, p.f[0]),
    r"slope of this line": lambda p, n: slope_of(p.last) if p.f else slope(*p.places[:2]),
    r"slope of the line through": lambda p, n: slope(*pairs(n)),
    r"its rate of change": lambda p, n: slope(p.rows[0], p.rows[-1]),
    r"^A line with slope": lambda p, n: n[2] + n[0] * (n[3] - n[1]),
    r"line with slope": lambda p, n: line(n[0], n[1:]),
    r"equation of this line": lambda p, n: through(p.places),
    r"horizontal line through": lambda p, n: f"{n[1]} = y",
    r"vertical line through": lambda p, n: f"{n[0]} = x",
    r"parallel to": lambda p, n: line(slope_of(p.last), n[:2]),
    r"slope of a line that is perp": lambda p, n: -1 / slope_of(p.last),
    r"perpendicular to": lambda p, n: line(-1 / slope_of(p.last), n[:2]),
    r"the line through": lambda p, n: through(pairs(n)),
    r"linear function in this table": lambda p, n: through(p.rows),
    r"slope-intercept": lambda p, n: line(slope_of(p.last), intercept(p.last)),
    r"A plant": lambda p, n: line(n[1], (0, n[0])),
    r"balloon": lambda p, n: line(-n[0], (0, n[1])),
    r"each extra hour|shorter does": lambda p, n: abs(slope_of(p.f[0])),
    r"plumber|candle": lambda p, n: intercept(p.f[0])[1],
    r"taxi": lambda p, n: n[1] + slope(*pairs(n[:4])) * (n[4] - n[0]),
    r"A pool": lambda p, n: n[1] - slope(*pairs(n)) * n[0],
    r"Function A": lambda p, n: slope(*p.rows[:2]) - slope_of(p.last),
    r"brings in": lambda p, n: f"{n[2]} = {n[0]}x + {n[1]}y",
    r"A load": lambda p, n: f"{n[0]} = {n[1]}x + {n[2]}y",
    r"inequality that this graph": lambda p, n: line(
        slope(*p.places), p.places[0], ["≤≥", "<>"]["dashed" in p]["above" in p]
    ),
    r"shows a system": lambda p, n: crossing(*drawn_lines(p)),
    r"does this system": lambda p, n: how_many(
        len(set(lines_of(p))) == 1, len({m for m, _ in lines_of(p)}) == 1
    ),
    r"Two numbers": lambda p, n: first_whole(lambda x: x - (n[0] - x) == n[1]),
    r"A boat": lambda p, n: (n[0] - n[1]) / 2,
    r"theater": lambda p, n: first_whole(lambda x: n[2] * x + n[3] * (n[0] - x) == n[1]),
    r"tacos": lambda p, n: (n[2] * n[4] - n[1] * n[5]) / (n[0] * n[4] - n[1] * n[3]),
    r"chemist": lambda p, n: n[2] * (n[3] - n[0]) / (n[1] - n[0]),
    r"splits": lambda p, n: (100 * n[3] - n[0] * n[1]) / (n[2] - n[1]),
    # Functions and sequences
    r"a function of x": lambda p, n: p.choose(is_function),
    r"function is linear": lambda p, n: p.choose(is_linear),
    r"Find f\(n": lambda p, n: algebra.expanded(p.rule.replace("x", p.f[0][1:])),
    r" if x <": lambda p, n: piecewise(p),
    r"^Find f\(": lambda p, n: p.height(n[0]),
    r"what value of x is": lambda p, n: solutions(f"{p.rule}={n[0]}"),
    r"graph of f\. What": lambda p, n: dict(p.places)[n[0]],
    r"^List the": lambda p, n: list(set(n["range" in p :: 2])),
    r"whole graph": lambda p, n: extent(p),
    r"On what interval": lambda p, n: monotone_stretch(p),
    r"average rate": lambda p, n: slope(*[(x, p.height(x)) for x in n[:2]]),
    r"the inverse of": lambda p, n: f"(x - ({p.height(0)}))/{p.height(1) - p.height(0)}",
    r"after a shift": lambda p, n: "y = {1} + |x - ({0})|".format(
        *min(p.places, key=lambda a: a[1])
    ),
    r"number \d+ of this arith": lambda p, n: n[-1] + (n[0] - 4) * (n[2] - n[1]),
    r"number \d+ of this geom": lambda p, n: n[-1] * (n[2] / n[1]) ** int(n[0] - 4),
    r"this arithmetic": lambda p, n: f"{n[2]} + ({n[2] - n[1]})(n - 2)",
    r"this geometric": lambda p, n: f"({n[1] ** 2 / n[2]})*{n[2] / n[1]}^n",
    r"A sequence has": lambda p, n: recursion(p),
    # Exponents and roots
    r"without a power of 10": lambda p, n: Fraction(f"{value(p.last):.10f}"),
    r"One city": lambda p, n: round(value(p.f[0]) / value(p.f[1])),
    r"grain": lambda p, n: algebra.scientific(value(p.f[0]) * value(p.f[1])),
    r"kind of function": lambda p, n: kind_of_table(p),
    r"exponential function in": lambda p, n: exponential(p.rows[:2] or p.places[-2:]),
    r"A population": lambda p, n: abs(n[1] - 1) * 100,
    r"herd": lambda p, n: f"y = {n[0]}({100 + n[1]}/100)^x",
    r"A phone": lambda p, n: f"y = {n[0]}({100 - n[1]}/100)^x",
    r"compounded": lambda p, n: dollars(n[0] * (1 + n[1] / 100) ** int(n[2])),
    r"A car worth": lambda p, n: n[0] * (1 - n[1] / 100) ** int(n[2]),
    r"doubles": lambda p, n: n[0] * 2 ** int(n[2] / n[1]),
    r"half-life": lambda p, n: n[0] / 2 ** int(n[2] / n[1]),
    r"closest to": lambda p, n: round(value(p.last)),
    r"irrational": lambda p, n: p.choose(is_irrational),
    r"repeat forever": lambda p, n: exact(float("0." + str(n[0]) * 9)),
    # Polynomials and quadratics
    r"of this polynomial": lambda p, n: leading_term(p),
    r"area of this rectangle": lambda p, n: algebra.expanded(
        "(x+{})(x+{})".format(*numbers(p.figure))
    ),
    r"garden": lambda p, n: algebra.expanded(f"(x+{n[0]})(x-{n[1]})"),
    r"greatest common factor of": lambda p, n: common_factor(p),
    r"undefined": lambda p, n: [exact(x) for x in GRID[~np.isfinite(value(p.last, x=GRID))]],
    r"painters": lambda p, n: n[0] * n[1] / n[2],
    r"varies inversely": lambda p, n: n[0] * n[1] / n[2],
    r"perfect square trinomial": lambda p, n: -vertex(p.last.removesuffix("+c"))[1],
    r"the discriminant": lambda p, n: discriminant(p),
    r"many real solutions": lambda p, n: ["exactly one", "two", "none"][np.sign(discriminant(p))],
    r"What is the vertex": lambda p, n: vertex(p.rule or drawn_parabola(p)),
    r"solutions of f": lambda p, n: [x for x, y in p.places if y == 0],
    r"axis of symmetry": lambda p, n: f"{vertex(p.rule)[0]} = x",
    r"Complete the square": lambda p, n: vertex(p.last),
    r"range of this function": lambda p, n: quadratic_range(p),
    r"equation of this parabola": lambda p, n: f"y = {drawn_parabola(p)}",
    r"whose zeros": lambda p, n: algebra.expanded(f"(x-({n[1]}))(x-({n[2]}))"),
    r"longer than it is wide": lambda p, n: first_whole(lambda w: w * (w + n[0]) == n[1]),
    r"rocket": lambda p, n: first_whole(lambda t: value(p.last, t=t) <= 0),
    r"greatest height": lambda p, n: vertex(p.last)[1],
    r"greatest profit": lambda p, n: vertex(p.last)[0],
    r"graphs meet": lambda p, n: solutions(f"{p.f[-2][2:]}={p.rule}"),
    # Geometry, data and probability
    r"These two angles": lambda p, n: (
        ((90 if "complementary" in p else 180) - numbers(p.figure)[0]) / numbers(p.figure)[1]
    ),
    r"are parallel": lambda p, n: angle_at_parallels(p),
    r"angles of a triangle": lambda p, n: solutions(f"{p.f[0]}+{p.f[1]}+{n[-1]}=180"),
    r"exterior angle": lambda p, n: n[0] - n[1],
    r"circumference": lambda p, n: f"π*{2 * radius(p)}",
    r"A circle": lambda p, n: f"π*{radius(p) ** 2}",
    r"A cylinder": lambda p, n: f"π*{radius(p) ** 2 * n[1]}",
    r"A cone": lambda p, n: f"π*{radius(p) ** 2 * n[1] / 3}",
    r"A sphere": lambda p, n: f"π*{radius(p) ** 3 * 4 / 3}",
    r"the length x": lambda p, n: missing_side(p),
    r"ladder": lambda p, n: tenths(math.sqrt(n[0] ** 2 - n[1] ** 2)),
    r"km north": lambda p, n: tenths(math.hypot(*n)),
    r"exact distance": lambda p, n: algebra.simplest_radical(math.dist(*pairs(n))),
    r"translated": lambda p, n: translated(p),
    r"reflected": lambda p, n: (n[0], -n[1]) if "x-axis" in p else (-n[0], n[1]),
    r"marbles": lambda p, n: abs(("not blue" in p) - n[1] / sum(n)),
    r"Cards": lambda p, n: chance(upto(n[1]), lambda card: card % n[2] == 0),
    r"A lunch": lambda p, n: len(list(product(*map(upto, n)))),
    r"president": lambda p, n: len(list(permutations(upto(n[0]), 2))),
    r"six-sided": lambda p, n: chance(
        product(upto(n[0]), upto(6)), lambda both: both[0] <= n[1] and both[1] > n[2]
    ),
    r"socks": lambda p, n: chance(permutations(upto(sum(n)), 2), lambda two: max(two) <= n[0]),
    r"fourth test": lambda p, n: first_whole(lambda score: (sum(n[:3]) + score) / 4 == n[3]),
    r"The mean of": lambda p, n: first_whole(lambda x: (n[0] * n[1] + x) / (n[0] + 1) == n[2]),
    r"seventh graders": lambda p, n: 100 * n[0] / (n[0] + n[1]),
    r"students who walk": lambda p, n: 100 * n[3] / (n[1] + n[3]),
    r"scatter plot": lambda p, n: association(p),
    r"What score": lambda p, n: p.height(n[-1]),
    r"At what temperature": lambda p, n: solutions(f"{p.rule}={n[-1]}"),
    r"residual": lambda p, n: n[-1] - exact(solved_for("y", p.f[0], x=float(n[-2]))),
}
_PATTERNS = [(re.compile(pattern), solver) for pattern, solver in SOLVERS.items()]


def solved(prompt):
    solver = next(solver for pattern, solver in _PATTERNS if pattern.search(prompt.text))
    return solver(prompt, prompt.n)
