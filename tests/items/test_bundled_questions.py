# ruff: noqa: RUF001, RUF002
"""Every bundled question is solved again here, from its plain text alone."""

import math
import re
import statistics
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from items import BUNDLED_COURSE
from items.bank import Bank
from items.check import check_course
from kst.formats.course import read_course

COURSE = read_course(BUNDLED_COURSE)
BANK = Bank(COURSE.topics)
INSTANCES = 200

NUMBER = r"(?:\d+ )?\d+/\d+|\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?"
OPERAND = rf"\(*−?\$?(?:{NUMBER})(?:\^\d)?%?°?\)*(?:\^\d)?"
SUM = rf"{OPERAND}(?: [+−×÷] {OPERAND})*"
BAD_ENGLISH = (
    r"(?<![\d.,/])(?<!the )(?<!\+ )\b1 (?!is|plus|has)[a-z]+s\b|\b[Aa] (?:[aeio]|8|1[18]\b)"
    r"|\b[Aa]n (?![aeiou8]|hour|L |1[18])|[{}]| [,.](?!\d)|(?<!\.m)\.\."
)
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
WORDS = {word: n for n, word in enumerate(SMALL.split())}
WORDS |= {"fifteen": 15, "sixteen": 16, "seventeen": 17, "eighteen": 18, "nineteen": 19}
WORDS |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70}
WORDS |= {"eighty": 80, "ninety": 90}
SIZES = {"ten": 10, "hundred": 100, "thousand": 1000}
METRIC = {"kilo": 1000, "centi": Fraction(1, 100), "milli": Fraction(1, 1000), "": 1}
COINS = {"quarter": 25, "dime": 10, "nickel": 5, "penny": 1}


def value(text):
    total = sum(map(Fraction, text.lstrip("−").replace(",", "").split()))
    return -total if text.startswith("−") else total


def numbers(text):
    return [value(found) for found in re.findall(rf"−?(?:{NUMBER})", text)]


def worked_out(text):
    """Arithmetic by the usual order of operations."""
    while inner := re.search(r"\(([^()]*)\)", text):
        text = text.replace(inner[0], str(worked_out(inner[1])).replace("-", "−"))
    for signs in ("+−", "×÷"):
        if split := re.fullmatch(rf"(.*) ([{signs}]) (.*)", text):
            a, b = worked_out(split[1]), worked_out(split[3])
            return a / b if split[2] == "÷" else {"+": a + b, "−": a - b, "×": a * b}[split[2]]
    base, _, exponent = re.sub("[$°%]", "", text).partition("^")
    return value(base) ** int(exponent or 1) / (100 if "%" in text else 1)


def rounded(number, unit):
    return math.floor(number / unit + Fraction(1, 2)) * unit


def place(text):
    name = re.search(r"nearest ([a-z ]+)", text)[1]
    size = math.prod(SIZES[word] for word in name.removesuffix("th").split())
    return Fraction(1, size) if name.endswith("th") else size


def from_words(text):
    whole, _, part = text.partition(" and ")
    total = 0
    for word in re.findall("[a-z]+", whole):
        total = total * SIZES[word] if word == "thousand" else total + WORDS.get(word, 0)
        total += 99 * (total % 10) * (word == "hundred")
    top, _, unit = part.rpartition(" ")
    return total + (Fraction(from_words(top), SIZES[unit[:-3]]) if part else 0)


def digit_value(text):
    digit, number = re.search(r"digit (\d) in ([\d,.]+)", text).groups()
    return value(re.sub(rf"[^{digit},.]", "0", number))


def readings(text):
    """The values that a figure's words place on its scale."""
    labels = numbers(re.search(r"labeled (.*?)\. ", text)[1])
    parts = re.search(r"into (\d+) equal", text)
    step = (labels[1] - labels[0]) / int(parts[1] if parts else 1)
    where = r"(?:(\d+) (?:marks? to the right of|grid lines? above)|at) (−?\d+(?:\.\d+)?)"
    found = re.findall(rf"([\w–]+(?: \d)?):? {where}", text)
    return [(name, value(label) + step * int(steps or 0)) for name, steps, label in found]


def bars(text):
    """The heights of the bars that the question names."""
    asked = text.split("[")[0].lower()
    return [height for name, height in readings(text) if re.search(rf"\b{name.lower()}\b", asked)]


def extreme(text, values):
    return max(values) if "greatest" in text else min(values)


def only(values):
    [one] = values
    return one


def divisors(n):
    return [d for d in range(1, int(n) + 1) if n % d == 0]


def primes(n):
    return [] if n == 1 else [divisors(n)[1], *primes(n // divisors(n)[1])]


def metric(text):
    names = re.findall(r"(\d )?(kilo|centi|milli|)(?:meter|gram|liter)s", text)
    [(_, wanted), (_, given)] = sorted(names)
    return numbers(text)[0] * METRIC[given] / METRIC[wanted]


def solves(equation, guess):
    left, right = re.sub(r"(\d)(?=[n(])", r"\1 × ", equation).replace("n/", "n ÷ ").split(" = ")
    return worked_out(re.sub("[nx]", str(guess), left)) == worked_out(right)


def point(text, up, across):
    return f"{-across if 'left' in text else across},{-up if 'below' in text else up}"


def quadrilateral(text):
    if "one pair" in text:
        return "trapezoid"
    names = [["parallelogram", "rhombus"], ["rectangle", "square"]]
    return names["four right" in text]["each side" in text]


def beyond(text, limit, stacks):
    side = 1 if "more than" in text else -1
    return sum(n for n, x in zip(stacks[::2], stacks[1::2], strict=True) if (x - limit) * side > 0)


def angle_kind(text):
    return "right" if "just as wide" in text else "obtuse" if "wider" in text else "acute"


def sign(text):
    return "-" if "−" in text or "less" in text or "difference" in text else "+"


def phrase(text, choices, result):
    return only(choice for choice in choices if worked_out(choice) == result)


# What is true of every shape of a kind.
SHAPES = {"quadrilateral": {"four sides"}, "kite": {"four sides", "a fold"}}
SHAPES["trapezoid"] = {"four sides", "just one pair"}
SHAPES["parallelogram"] = {"four sides", "two pairs of parallel sides"}
SHAPES["rhombus"] = SHAPES["parallelogram"] | {"four equal sides"}
SHAPES["rectangle"] = SHAPES["parallelogram"] | {"four right angles", "diagonals of equal length"}
SHAPES["square"] = SHAPES["rhombus"] | SHAPES["rectangle"]


def has(shape, trait):
    return trait in SHAPES.get(shape, ())


def is_true(statement):
    how, one, other = re.fullmatch(r"(Every|No) (\w+) is a (\w+)\.", statement).groups()
    return (other in SHAPES and SHAPES[one] >= SHAPES[other]) == (how == "Every")


def blank(text):
    """The number that makes the equation on the second line true."""
    equation = text.split("\n")[1]
    return only(n for n in range(1, 30) if solves(equation.replace("___", str(n)), 0))


def hike(text):
    unit, name = re.search(r"How many (\w+) did (\w+)", text).groups()
    place = re.search(rf"labeled {name} is (\d) right and (\d) up", text)
    return int(place[1 if f"{unit.title()} across" in text else 2])


def same_for_every_n(text, choices):
    def values(expression):
        written = re.sub(r"(\d)(?=[n(])", r"\1 × ", expression)
        return [worked_out(written.replace("n", str(n))) for n in range(3)]

    asked = re.search("value as (.*) for every", text)[1]
    return only(choice for choice in choices if values(choice) == values(asked))


def rule(rows):
    x, y, next_x, next_y = rows[:4]
    slope = (next_y - y) / (next_x - x)
    return f"{y - x}+x" if slope == 1 else f"x*{slope}"


def skew(counts):
    data = [place for place, count in enumerate(counts) for _ in range(int(count))]
    mean = Fraction(sum(data), len(data))
    third = sum((x - mean) ** 3 for x in data)
    return "symmetric" if not third else "skewed right" if third > 0 else "skewed left"


def better_team(text, n, choices):
    column = "vary more" in text
    team = "Red" if n[column] > n[2 + column] else "Blue"
    return only(c for c in choices if c.startswith(team) and ("range" in c) == column)


def spread(values):
    return max(values) - min(values)


def moved_digit(text):
    digit, first, second = re.search(r"The (\d) in (\S+) is .* in (\S+)\?", text).groups()
    return digit_value(f"digit {digit} in {first}") / digit_value(f"digit {digit} in {second}")


# For the first pattern found in a prompt t: the answer, from its numbers n and its choices c.
SOLVERS = {
    "both sides equal": lambda t, n, c: blank(t),
    "area is one part": lambda t, n, c: n[0] / sum(n[1:]),
    "What numerator": lambda t, n, c: n[0] * n[1],
    "Which whole number is equal": lambda t, n, c: n[0],
    "That is \\d+ more than|empty jar": lambda t, n, c: n[0] - n[1],
    "windows": lambda t, n, c: n[1] * n[2],
    "none to spare|pails|what is left of|10 times as much|worth 1/10": lambda t, n, c: n[0] * n[1],
    "Teams of|sacks|all cost the same|How many times as many": lambda t, n, c: n[1] / n[0],
    "That is \\d+ times as many|equal pieces|bottle\\?": lambda t, n, c: n[0] / n[1],
    "bowls": lambda t, n, c: n[0] / (n[1] + n[2]),
    "to be read": lambda t, n, c: n[0] - n[1] * n[2],
    "they have together": lambda t, n, c: (n[0] + 1) * n[1],
    "theater": lambda t, n, c: n[0] * n[1] - n[2],
    "for a trip": lambda t, n, c: (n[0] - n[1]) / n[2],
    "coupon": lambda t, n, c: n[3] + n[2] - n[0] - n[1],
    "flour|corn plant": lambda t, n, c: sum(n),
    "plays a sport": lambda t, n, c: n[0] - n[0] * n[1],
    "A hose": lambda t, n, c: n[2] * n[1] / n[0],
    "of rice": lambda t, n, c: 100 * abs(n[1] / n[0] - n[3] / n[2]),
    "grapes in the ratio": lambda t, n, c: n[0] * (n[1] - n[2]) / (n[1] + n[2]),
    "Everything in a store": lambda t, n, c: (n[1] + n[2]) * (1 - n[0] / 100),
    "At dawn": lambda t, n, c: n[0] - n[1],
    "averaged": lambda t, n, c: n[2] + n[1] * (n[2] - n[0]),
    "film": lambda t, n, c: 60 * (n[0] - n[2]) + n[1] - n[3],
    "shapes is (not )?a quad": lambda t, n, c: only(
        shape for shape in c if has(shape, "four sides") != ("not" in t)
    ),
    "statement is true": lambda t, n, c: only(filter(is_true, c)),
    "must have that too": lambda t, n, c: only(
        shape for shape in c if has(shape, re.search(r"has (.*?)\.", t)[1])
    ),
    "is worth how many times": lambda t, n, c: moved_digit(t),
    "moves one place to the left": lambda t, n, c: 10 * n[0],
    "Which says that": lambda t, n, c: only(x for x in c if solves(x, 0)),
    "compares two numbers": lambda t, n, c: n[3] / n[4],
    "of milk": lambda t, n, c: n[0] / METRIC["milli"] - n[1],
    "shelf": lambda t, n, c: n[0] / METRIC["centi"] + n[1],
    "camp day": lambda t, n, c: 60 * n[0] - n[1] * n[2],
    "full circle": lambda t, n, c: 360 * n[0],
    "beetle": lambda t, n, c: spread([x for k, x in zip(n[::2], n[1::2], strict=True) if k]),
    "Without multiplying": lambda t, n, c: ["less than", "equal to", "greater than"][
        (n[0] * n[1] >= n[2]) + (n[0] * n[1] > n[2])
    ],
    "Both patterns": lambda t, n, c: n[3] / n[1] * n[2],
    "hike": lambda t, n, c: hike(t),
    "which integer stands": lambda t, n, c: -n[0] if re.search("below|withdr|loses", t) else n[0],
    "corners at.*area": lambda t, n, c: spread(n[::2]) * spread(n[1::2]),
    "corners at.*perimeter": lambda t, n, c: 2 * spread(n[::2]) + 2 * spread(n[1::2]),
    "Give the coefficient": lambda t, n, c: int(re.search(r"of (.) in .*?(\d+)\1", t)[2]),
    "Give the constant": lambda t, n, c: int(re.search(r"\b\d+\b", t)[0]),
    "same value as": lambda t, n, c: same_for_every_n(t, c),
    "Complete the equation": lambda t, n, c: rule(n),
    "statistical": lambda t, n, c: only(
        asked for asked in c if re.search("students|families|trees|graders|books|apples", asked)
    ),
    "shape of these data": lambda t, n, c: skew(n[::2]),
    "Two teams": better_team,
    "absolute deviation": lambda t, n, c: statistics.mean(abs(x - statistics.mean(n)) for x in n),
    "remainder": lambda t, n, c: "{} r {}".format(*divmod(*n)),
    rf"(?:What is|value of|expression\?\n) ?({SUM})(?:\?|$)": None,
    "value of the digit": lambda t, n, c: digit_value(t),
    "expanded form": lambda t, n, c: f"{n[0] % 10}+{n[0] // 10 % 10 * 10}+{n[0] // 100 * 100}",
    "is the (greatest|least)\\?": lambda t, n, c: extreme(t, map(value, c)),
    "comes next|next number": lambda t, n, c: 2 * n[-1] - n[-2],
    "at the dot": lambda t, n, c: readings(t)[0][1],
    "^Round": lambda t, n, c: rounded(n[0], place(t)),
    "Estimate.*add": lambda t, n, c: sum(rounded(x, 10) for x in n),
    "Estimate.*multiply": lambda t, n, c: math.prod(rounded(x, 10) for x in n),
    "had \\d+ .* gave|wants to have|whole angle": lambda t, n, c: abs(n[0] - n[1]),
    "at first|of a mile|unit squares|perimeter of this shape\\?": lambda t, n, c: sum(n[-5:]),
    "Write (a|the) multiplication": lambda t, n, c: f"{n[1]}x{n[0]}",
    "× ___|area of this rectangle is": lambda t, n, c: max(n) / min(n),
    "Share these|Each friend gets|per \\w+ is that|bow|glass": lambda t, n, c: n[0] / n[1],
    "are there in all|times as many|of a garden|What is \\S+ of \\d+\\?": lambda t, n, c: (
        n[0] * n[1] / (100 if "%" in t else 1)
    ),
    "Which equation": lambda t, n, c: f"{n[0]}n {'+' if 'snack' in t else '-'} {n[1]} = {n[2]}",
    "gives away": lambda t, n, c: n[0] * n[1] - n[2],
    "more packs": lambda t, n, c: n[0] + n[1] * n[2],
    "of the bar is shaded": lambda t, n, c: n[0] / sum(n),
    "of these shapes": lambda t, n, c: n["are squares" in t] / sum(n),
    "= \\?/": lambda t, n, c: n[0] * n[1],
    "/\\?": lambda t, n, c: n[1] / n[0],
    "clock": lambda t, n, c: f"{n[0]}:{int(n[2] + 5 * n[3]):02}",
    "p\\.m\\.": lambda t, n, c: 60 * (n[2] - n[0]) + n[3] - n[1],
    "coins worth": lambda t, n, c: sum(t.count(coin) * cents for coin, cents in COINS.items()),
    "ruler\\.": lambda t, n, c: n[3] + n[2] / n[0],
    "rows of squares": lambda t, n, c: sum(n[1:]),
    "area of this rectangle\\?|volume of this rect|unit cubes": lambda t, n, c: math.prod(n),
    "name of this shape": lambda t, n, c: only(
        name for name in c if name[:3] == {3: "tri", 4: "qua", 5: "pen", 6: "hex", 8: "oct"}[n[0]]
    ),
    "picture graph": lambda t, n, c: n[-1] * int(re.search(r"has (\w+) (?s:.*)\1: (\d)", t)[2]),
    "club|line graph": lambda t, n, c: only(bars(t)),
    "points did": lambda t, n, c: max(bars(t)) - min(bars(t)),
    "Write this number": lambda t, n, c: from_words(t.split("\n")[1]),
    "in order from least": lambda t, n, c: " ; ".join(map(str, sorted(n))),
    "vans": lambda t, n, c: math.ceil(n[0] / n[1]),
    "baker": lambda t, n, c: n[0] // n[1],
    "left over": lambda t, n, c: n[0] % n[1],
    "List the first": lambda t, n, c: [n[0] * (k + 1) for k in range(WORDS[t.split()[3]])],
    "all the factors": lambda t, n, c: divisors(n[0]),
    "divisible": lambda t, n, c: [d for d in n[:4] if n[4] % d == 0],
    "is prime": lambda t, n, c: only(x for x in c if len(divisors(int(x))) == 2),
    "is composite": lambda t, n, c: only(x for x in c if len(divisors(int(x))) > 2),
    "% as a decimal": lambda t, n, c: n[0] / 100,
    "as a percent": lambda t, n, c: n[0] * 100,
    "power of|Write 10\\^": lambda t, n, c: n[0] ** n[1],
    "Write \\S+( \\S+)? (in simplest|as an? (improper|mixed|dec|frac))": lambda t, n, c: n[0],
    "same denominator": lambda t, n, c: ",".join(f"{x * 1200}/1200" for x in n),
    "Each bar is one": lambda t, n, c: sum(n[2::3]) / (n[2] + n[3]),
    "large square": lambda t, n, c: (10 * n[2] + n[3]) / (1 if "percent" in t else 100),
    "is greater than": lambda t, n, c: only(x for x in c if value(x) > n[0]),
    "is less than": lambda t, n, c: only(x for x in c if value(x) < n[0]),
    "There are \\d+ (\\w+) .* many \\1": lambda t, n, c: n[0] * n[2],
    "There are": lambda t, n, c: n[2] / n[0],
    "hours and": lambda t, n, c: 60 * n[0] + n[1],
    "^(How many|Write \\S+) \\w*(meter|gram|liter)s": lambda t, n, c: metric(t),
    "The perimeter": lambda t, n, c: n[0] - sum(n[2:]),
    "L shape": lambda t, n, c: n[0] * n[1] - (n[0] - n[2]) * (n[1] - n[3]),
    "kind of angle": lambda t, n, c: angle_kind(t),
    "protractor": lambda t, n, c: abs(n[0] - n[2]),
    "these two lines": lambda t, n, c: (
        "parallel" if "apart" in t else "perpendicular" if "just as" in t else max(c, key=len)
    ),
    "kind of triangle": lambda t, n, c: ["acute", "right", "obtuse"][(90 in n) + 2 * (max(n) > 90)],
    "symmetry": lambda t, n, c: (
        n[0] if n else 2 * ("not a square" in t) + ("isosceles" in t or "kite" in t)
    ),
    "books read": lambda t, n, c: beyond(t, n[0], n[1:]),
    "A school buys": lambda t, n, c: n[0] * n[1] / n[2],
    "change": lambda t, n, c: n[3] - sum(n[:3]),
    "friends share": lambda t, n, c: n[1] / n[0],
    "times the": lambda t, n, c: phrase(t, c, n[0] * (n[1] + int(sign(t) + "1") * n[2])),
    "all divided": lambda t, n, c: phrase(t, c, (n[0] + int(sign(t) + "1") * n[1]) / n[2]),
    "The rule": lambda t, n, c: [n[0] * x + n[1] for x in n[4:]],
    "two rectangular": lambda t, n, c: n[1] * (n[0] * n[4] + n[2] * (n[3] - n[4])),
    "quadrilateral": lambda t, n, c: quadrilateral(t),
    "coordinates of": lambda t, n, c: point(t, *n),
    "bag of seeds": lambda t, n, c: sum(a * b for a, b in zip(n[::2], n[1::2], strict=True)),
    "prime numbers": lambda t, n, c: "*".join(map(str, reversed(primes(n[0])))),
    "greatest common": lambda t, n, c: max(set(divisors(n[0])) & set(divisors(n[1]))),
    "least common|bus|lids": lambda t, n, c: min(
        n[0] * k for k in range(1, 20) if n[0] * k % n[1] == 0
    ),
    "reciprocal": lambda t, n, c: 1 / n[0],
    "ratio of circles": lambda t, n, c: f"{2 * n[0]} to {2 * n[1]}",
    "ratio of squares": lambda t, n, c: f"{n[1]}:{n[0]}",
    "equivalent": lambda t, n, c: n[1] * n[2] / n[0],
    "At that rate": lambda t, n, c: n[0] / n[1] * n[2],
    "better buy": lambda t, n, c: min(n[1] / n[0], n[3] / n[2]),
    "The ratio of": lambda t, n, c: n[0] * n[1 if f"does {t.split()[0]} " in t else 2] / sum(n[1:]),
    "What percent of": lambda t, n, c: 100 * n[1] / n[0],
    "of what number": lambda t, n, c: 100 * n[0] / n[1],
    "sale": lambda t, n, c: n[0] * (100 - n[1]) / 100,
    "opposite": lambda t, n, c: -n[0],
    "temperature": lambda t, n, c: n[1] - n[0],
    "\\|": lambda t, n, c: abs(n[0]),
    "distance between": lambda t, n, c: abs(n[0] - n[2]) + abs(n[1] - n[3]),
    "when n": lambda t, n, c: n[0] * n[2] + int(sign(t) + "1") * n[1],
    "product of": lambda t, n, c: f"{sign(t)}{n[0]} + n*{n[1]}",
    "like terms": lambda t, n, c: f"{n[1] + int(sign(t) + '1') * n[3]}+{n[0] + n[2]}y",
    "distributive": lambda t, n, c: f"{n[0] * n[1]}y{sign(t)}{n[0] * n[2]}",
    "a solution": lambda t, n, c: only(x for x in c if solves(t[:-1].split(" of ")[-1], x)),
    "Solve for": lambda t, n, c: only(
        x for x in {sum(n), n[1] - n[0], n[1] // n[0], n[0] * n[1]} if solves(t.split("\n")[1], x)
    ),
    "inequality": lambda t, n, c: f"{n[-1]} {'<>'['left' in t]}{'=' * ('filled' in t)} x",
    "this parallelogram": lambda t, n, c: n[0] * n[2],
    "this triangle": lambda t, n, c: n[0] * n[2] / 2,
    "this trapezoid": lambda t, n, c: statistics.mean(n[:2]) * n[2],
    "surface area": lambda t, n, c: sum(2 * math.prod(n) / edge for edge in n),
    "net": lambda t, n, c: (
        ("triangular", "rectangular" if "row" in t else "square")["square" in t]
        + (" prism" if "row" in t else " pyramid")
    ),
    "the mean": lambda t, n, c: statistics.mean(n),
    "mean score": lambda t, n, c: 4 * n[0] - sum(n[1:]),
    "median": lambda t, n, c: statistics.median(n),
    "interquartile": lambda t, n, c: readings(t)[3][1] - readings(t)[1][1],
    "the range": lambda t, n, c: max(n) - min(n),
    "histogram": lambda t, n, c: sum(h for x, h in readings(t) if n[0] <= int(x[:2]) <= n[1]),
}
PATTERNS = [(re.compile(pattern), solver) for pattern, solver in SOLVERS.items()]


def solved(instance):
    text, choices = instance.prompt.text, [choice.text for choice in instance.choices]
    match, solver = next((m, solver) for pattern, solver in PATTERNS if (m := pattern.search(text)))
    answer = solver(text, numbers(text), choices) if solver else worked_out(match[1])
    if choices and not isinstance(answer, str):
        return only(choice for choice in choices if value(choice) == answer)
    return ",".join(map(str, answer)) if isinstance(answer, list) else answer


def typed(number, form):
    if isinstance(number, str) or number.denominator == 1:
        return str(number)
    if form == "mixed":
        return f"{number // 1} {number % 1}"
    is_decimal = form == "decimal" or (form == "number" and 10**6 % number.denominator == 0)
    return f"{float(number):f}" if is_decimal else str(number)


def near_misses(instance, answer):
    if instance.choices:
        return [choice.text for choice in instance.choices if choice.text != instance.answer.text]
    if not isinstance(answer, str):
        tiny = Fraction(1, 1000)
        others = {answer + 1, answer - 1, answer + tiny, answer * 10, -answer} - {answer}
        return [typed(other, instance.form) for other in others]
    digits = list(re.finditer(r"\d+", answer))
    return [answer[: d.start()] + str(int(d[0]) + 1) + answer[d.end() :] for d in digits]


def false_statements(text):
    """The chains such as 3 × 4 = 12 and 1/2 < 2/3 that do not hold."""
    for chain in re.finditer(rf"(?<![\w/.^|−])(?<![+−×÷=] )({SUM}(?: [=<>] {SUM})+)", text):
        if re.match(r" R |[a-z/]| [+−×÷] | tens", text[chain.end() :]):
            continue  # it goes on in symbols that are not arithmetic
        sides = re.split(" ([=<>]) ", chain[1])
        values = [worked_out(side) for side in sides[::2]]
        for a, relation, b in zip(values, sides[1::2], values[1:], strict=False):
            if relation != "<=>"[(a >= b) + (a > b)]:
                yield chain[1]


def test_false_statements_are_found():
    text = "2 + 3 × 4 = 14, so 1/2 < 1/3. Then 1 1/2 − 1 = 1/2 = 0.6."
    assert list(false_statements(text)) == ["1/2 < 1/3", "1 1/2 − 1 = 1/2 = 0.6"]


def test_every_topic_has_sound_questions():
    assert check_course(COURSE).problems == []
    assert BANK.items == COURSE.structure.items
    assert len(BANK.items) == 217
    assert "questions are model-written" in COURSE.description


def test_every_standard_of_grades_3_to_6_has_a_topic():
    # The number of standards in each cluster (A, B, ...) of each domain of the Common Core.
    clusters = {
        3: {"OA": [4, 2, 1, 2], "NBT": [3], "NF": [3], "MD": [2, 2, 3, 1], "G": [2]},
        4: {"OA": [3, 1, 1], "NBT": [3, 3], "NF": [2, 2, 3], "MD": [3, 1, 3], "G": [3]},
        5: {"OA": [2, 1], "NBT": [4, 3], "NF": [2, 5], "MD": [1, 1, 3], "G": [2, 2]},
        6: {"RP": [3], "NS": [1, 3, 4], "EE": [4, 4, 1], "G": [4], "SP": [3, 2]},
    }
    standards = {
        f"{grade}.{domain}.{letter}.{number}"
        for grade, domains in clusters.items()
        for domain, sizes in domains.items()
        for number, letter in enumerate("".join(map(str.__mul__, "ABCD", sizes)), 1)
    }
    codes = [topic["standards"] for topic in COURSE.topics.values()]
    assert all(codes)
    assert {code for own in codes for code in own if code[0] in "3456"} == standards


@pytest.mark.parametrize(
    ("topic", "other", "is_needed"),
    [
        ("Add 2-digit numbers with", "Give the value of a digit in a 3-digit", False),
        ("Add 3-digit numbers with", "Give the value of a digit in a 3-digit", True),
        ("Subtract decimals", "Add decimals", True),
        ("Find a unit rate", "Write a ratio", True),
        ("Find the absolute value", "Find the opposite", True),
        ("Solve a one-step addition", "Evaluate an expression for a value", True),
        ("Solve a one-step multiplication", "Evaluate an expression for a value", True),
    ],
)
def test_prerequisites(topic, other, is_needed):
    needs = only(own["needs"] for name, own in COURSE.topics.items() if name.startswith(topic))
    assert any(name.startswith(other) for name in needs) == is_needed


@pytest.mark.parametrize("topic", BANK.items)
def test_instances_agree_with_a_second_solution(topic):
    seen = {}
    for seed in range(INSTANCES):
        instance = BANK.instance(topic, seed)
        seen[instance.prompt.html, frozenset(instance.choices)] = instance
    assert len(seen) >= 30
    for count, instance in enumerate(seen.values()):
        text, explanation = instance.prompt.text, instance.explanation.text
        answer = solved(instance)
        assert instance.check(instance.answer.text).kind == "right", text
        assert instance.check(typed(answer, instance.form)).kind == "right", (text, answer)
        for miss in near_misses(instance, answer):
            assert instance.check(miss).kind != "right", (text, miss)
        for asked in re.findall(rf"{OPERAND}(?: [+−×÷] {OPERAND})+", text):
            for spelling in (asked, asked.replace(" ÷ ", "/").replace(" − ", "-")):
                assert instance.check(spelling).kind != "right", (text, spelling)
        if count < 40:
            assert not list(false_statements(explanation)), explanation
            assert not re.search(BAD_ENGLISH, f"{text} {explanation} {instance.answer.text}")
            assert not re.search(r"\d", instance.hint)
            ElementTree.fromstring(f"<p>{instance.prompt.html}{instance.explanation.html}</p>")
