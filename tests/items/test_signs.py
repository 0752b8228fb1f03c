# ruff: noqa: RUF001
"""Tidy signs: the written form is a person's, and the value is the template's."""

import re
from fractions import Fraction
from itertools import product

import pytest

from items.language.filling import Filling
from items.language.template import template


def tidy(source, **values):
    filling = Filling("")
    filling.variables.update(values)
    return template(source, values, tidy=True)(filling).text


@pytest.mark.parametrize(
    ("source", "a", "b", "expected"),
    [
        ("{a}x + {b}", 1, -3, "x − 3"),
        ("{a}x^2 - {b}x + {0}", -1, -2, "−x^2 + 2x"),
        ("{a}x + {b}", 0, 5, "5"),
        ("{a}x + {b}", 0, -5, "−5"),
        ("Solve {a}x + {b} = {b}.", 0, 0, "Solve 0 = 0."),
        ("Solve -{a}x = {b}.", -2, -4, "Solve 2x = −4."),
        ("{a}x + {b}y", Fraction(1, 2), Fraction(-2, 3), "(1/2)x − (2/3)y"),
        ("{a}^2 + 4 × {b}", -3, -2, "(−3)^2 + 4 × (−2)"),
        ("x^{a} + 2^{b}", 1, -1, "x + 2^(−1)"),
        ("5 + {as_is(a)} + {bracket(b)}", -3, -4, "5 + −3 + (−4)"),
        ("The {a}st of {a} m, at {b} degrees", 1, -1, "The 1st of 1 m, at −1 degrees"),
        ("{a}(x + {b}) + 2", 0, -1, "2"),
        ("{a}{'n'} + {b}{'n'}", -1, 1, "−n + n"),
        ("5 + {a}{power('x', 2)} + {b}{power('x', 2)}", 0, 1, "5 + x^2"),
        ("5 + {a}mn + {a}x × 3 + {a} x + {b}%", 0, 0, "5 + 0mn + 0x × 3 + 0 x + 0%"),
        ("5 + {a}x^-2 + {b} is odd", 0, 0, "5 is odd"),
        (r"\(5 + {{a}}\exp x\)", 0, 0, "5 + 0 exp x"),
        ("{a}|x + {b}|", -1, -2, "−|x − 2|"),
        (r"\(y = {{a}}x + {{b}}\)", -1, -2, "y = −x − 2"),
        (r"\(y \le {{a}} x + {{b}}\)", 0, -2, "y ≤ −2"),
        (r"\(y \le -{{a}}x - {{b}}\)", -2, -2, "y ≤ 2x + 2"),
        (r"\(\frac{{{a}}x + {{b}}}{2}\)", 1, 0, "x/2"),
        (r"\({{a}}\sqrt{x} + {{b}}^2\)", 1, -2, "√x + (−2)^2"),
        (r"\({{a}}x^{{b}} + {{b}}\)", 3, 1, "3x + 1"),
    ],
)
def test_written_form(source, a, b, expected):
    assert tidy(source, a=a, b=b) == expected


@pytest.mark.parametrize(
    "source",
    [
        "{a}x^2 + {b}x + {c}",
        "-{a}x - {b}y - {c}",
        "{a}(x + {b}) - {c}(y - {b})",
        "({a}x + {b})({c}x - {a})",
        "{a} - {b} * {c} + {a}^2",
        "{a}^2 - {b}x/2 + {c}",
    ],
)
@pytest.mark.parametrize("is_latex", [False, True])
def test_the_value_stays(source, is_latex):
    def value(text):
        text = text.replace("−", "-").replace("^", "**").replace("∗", "*")
        text = re.sub(r"(?<=[\dxy)]) ?(?=[xy(])", "*", text)
        return eval(text, {"x": 1.37, "y": -2.9})  # noqa: S307

    written = rf"\({source.replace('{', '{{').replace('}', '}}')}\)" if is_latex else source
    for a, b, c in product([-2, -1, 0, 1, Fraction(-1, 2)], repeat=3):
        shown = tidy(written, a=a, b=b, c=c)
        exact = source.format(a=f"({a})", b=f"({b})", c=f"({c})")
        assert value(shown) == pytest.approx(value(exact)), (exact, shown)
        assert not re.search(r"[-+−] ?[-+−]|(?<![\d/])[01][xy(]", shown), (exact, shown)


def test_either_sign_leaves_out_what_is_near_zero():
    drawn = tidy("{[either_sign(0.5, 1.5, 0.5) for n in span(1, 200)]}").split(", ")
    assert set(drawn) == {"0.5", "1", "1.5", "−0.5", "−1", "−1.5"}


def test_plain_text_shows_where_an_exponent_ends_and_which_root_is_meant():
    assert tidy(r"\(x^2y + \sqrt[3]{-8}\)") == "x^2 y + ∛(−8)"


def test_a_fraction_that_is_raised_to_a_power_has_brackets():
    filling = Filling("")
    html = template(r"\(8 \cdot {{1/2}}^x\)", [], tidy=True)(filling).html
    assert re.search(r"\(</mo>.*<mfrac>.*\)</mo>.*<mi>x", html)


def test_a_negative_sign_is_set_close_to_its_term():
    html = template(r"\(y = -2x - (1) - 3\)", [])(Filling("")).html
    assert re.findall("<mo([^>]*)>−", html) == [' form="prefix"', "", ""]
