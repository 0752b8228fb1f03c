"""Graphs: what is drawn is checked from the SVG's own coordinates."""

import math
import random
import re
from itertools import product

import pytest

from items.bank import Bank
from items.figures.charts import coordinate_grid
from kst.errors import KstError


def figure(source, let=""):
    question = {"let": let, "text": f"{{{source}}}", "answer": "1"}
    return Bank({"T": {"question": [question]}}).instance("T", 0).prompt


def runs(html, low=-10, high=10):
    """The pieces of the first curve, in the plane's own coordinates."""
    grid, *_ = re.findall(r'<path d="([^"]*)"', html)
    [curve, *_] = re.findall(r'<path d="([^"]*)" stroke="#\w+" stroke-width="2.5"', html)

    def points(text):
        return [(float(x), float(y)) for x, y in re.findall(r"([-\d.]+),([-\d.]+)", text)]

    xs, ys = zip(*points(grid), strict=True)
    unit = (high - low) / (max(xs) - min(xs))
    return [
        [(low + (x - min(xs)) * unit, high - (y - min(ys)) * unit) for x, y in points(run)]
        for run in curve.split("M")[1:]
    ]


@pytest.mark.parametrize(
    ("source", "function", "pieces"),
    [
        ("a*x**2 - 3", lambda x: x * x / 2 - 3, 1),
        ("2*x + 3*y == 6", lambda x: 2 - 2 * x / 3, 1),
        ("sqrt(x + 4)", lambda x: math.sqrt(max(x + 4, 0)), 1),
        ("6 / (x - 0.05)", lambda x: 6 / (x - 0.05), 2),
        ("2**x", lambda x: 2**x, 1),
        ("-2 if x < 0.05 else 3", lambda x: -2 if x < 0.05 else 3, 2),
    ],
)
def test_a_curve_follows_its_function_inside_the_grid(source, function, pieces):
    drawn = runs(figure(f"graph(curve({source}))", "a = 1/2; x = 99").html)
    assert len(drawn) == pieces
    for x, y in (point for run in drawn for point in run):
        assert max(abs(x), abs(y)) < 10.01
        assert y == pytest.approx(function(x), abs=0.2)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "graph(curve(2*x + 1))",
            "straight line goes through: 5 left and 9 down; 4 right and 9 up",
        ),
        ("graph(curve((x - 1)**2))", "1 right and 0 up; 2 right and 1 up"),
        ("graph(curve((x - 1)**2))", "it falls and rises"),
        ("graph(shade(2*x - y < 4))", "dashed straight line"),
        ("graph(shade(2*x - y < 4))", "region above it"),
        ("graph(shade(-2*x >= 6))", "solid vertical line is 3 left. The region to the left"),
        ("graph(point(-2, 3, 'A', open=True))", "open circle labeled A is 2 left and 3 up"),
        ("graph(curve(x), alt='A ramp')", "[A ramp]"),
        ("solution_line(1 < x <= 3, 0, 5)", "An open circle is at 1. A filled circle is at 3."),
        ("solution_line(1 < x <= 3, 0, 5)", "from the circle at 1 to the circle at 3.]"),
        ("solution_line(abs(x) > 2, -5, 5)", "from the circle at 2 to the right arrow"),
        ("inequality_line(0, 5, '≤', 2)", "A filled circle is at 2, with an arrow going left"),
        ("right_triangle(3, 4, [3, 4, '?'])", "marked 3 and 4. The third side is marked with a"),
        ("transversal(60, ['', 'a', '', ''], ['', '', '', ''])", "the upper left angle is a.]"),
    ],
)
def test_the_words_say_what_an_eye_sees(source, words):
    assert words in figure(source).text
    assert "=" not in figure(source).text


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("graph(point(11, 0))", "outside"),
        ("graph(curve(x + 50))", "outside"),
        ("graph(curve(x**2 + y**2 == 9))", "first power"),
        ("graph(curve(gcd(x, 2)))", "cannot draw"),
        ("graph(3)", "holds up to"),
        ("curve(x)", "only inside graph"),
        ("solution_line(2*x > 1)", "not at a mark"),
        ("graph([curve(x + n) for n in span(1, 200)])", "steps"),
    ],
)
def test_what_cannot_be_drawn_is_named(source, cause):
    with pytest.raises(KstError, match=cause):
        figure(source)


def test_the_labels_of_crowded_points_cover_no_number():
    rng = random.Random(0)
    for _ in range(150):
        points = [[name, rng.randint(-3, 2), rng.randint(-3, 2)] for name in "PQR"]
        html = coordinate_grid(-12, 12, *points).html
        texts = re.findall(r'<text x="(.*?)" y="(.*?)".*?>(.*?)<', html)
        labels = [(float(x), float(y)) for x, y, text in texts if text in "PQR"]
        numbers = [(float(x), float(y), text) for x, y, text in texts if text[-1].isdigit()]
        for (x, y), (u, v, text) in product(labels, numbers):
            assert abs(x - u) >= 4.5 * len(text) + 5.5 or abs(y - v) >= 11, (points, text)


def test_a_point_and_its_label_cover_no_number():
    for x, y in product(range(-3, 4), repeat=2):
        html = figure(f"coordinate_grid(-6, 6, ['P', {x}, {y}])").html
        texts = re.findall(r'<text x="(.*?)" y="(.*?)".*?>(.*?)<', html)
        middles = {(float(left), float(base) - 5): text for left, base, text in texts}
        [label] = [middle for middle, text in middles.items() if text == "P"]
        dot = tuple(map(float, re.search(r'cx="(.*?)" cy="(.*?)"', html).groups()))
        numbers = [(middle, text) for middle, text in middles.items() if text[-1].isdigit()]
        assert len(numbers) == 24
        for ((left, level), text), (ink, size) in product(numbers, [(label, 5), (dot, 4)]):
            is_beside = abs(left - ink[0]) >= 4 * len(text) + size
            assert is_beside or abs(level - ink[1]) >= 5 + size, (x, y, text)


@pytest.mark.parametrize(
    "call", ["graph(curve(of=x**2))", "graph(shade(where=y < x))", "solution_line(where=x > 2)"]
)
def test_what_is_plotted_may_be_given_by_keyword(call):
    assert figure(call) == figure(re.sub(r"(of|where)=", "", call))
