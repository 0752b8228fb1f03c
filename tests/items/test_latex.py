# ruff: noqa: RUF001
"""LaTeX as question banks write it."""

import pytest

from items.language.filling import Filling
from items.language.template import template
from kst.errors import KstError


def shown(latex):
    return template(rf"\({latex}\)", [])(Filling(""))


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\begin{aligned} a &= {{1 + 1}} \\ c &= d \end{aligned}", "a = 2; c = d"),
        (r"\begin{eqnarray*} a &=& b \nonumber \end{eqnarray*}", "a = b"),
        (r"x + y = 1 \\ x - y = 3", "x + y = 1; x − y = 3"),
        (r"x – 1 \text{ in 1–2}", "x − 1 in 1–2"),
        (r"\sin^2 x + \log_2 8", "sin^2 x + log_2 8"),
        (r"\lim_{x \to 0} x", "lim_(x→0) x"),
        (r"\binom{5}{2}", "(5 choose 2)"),
        (r"30^\circ \not= 45^{\circ}", "30° ≠ 45°"),
        (r"\text{if $x > 0$}", "if x > 0"),
        (r"\text{$5 or $6}", "$5 or $6"),
        (r"0.\overline{36}", "0.bar(36)"),
        (r"3 + \underline{\phantom{42}}", "3 + ___"),
        (r"\cancel{2}x", "crossed out(2)x"),
        (r"\ce{2H2 + O2 -> 2H2O}", "2H_2 + O_2→2H_2O"),
        (r"\ce{O2^2-}", "O_2^(2 −)"),
    ],
)
def test_it_reads_as_plain_text(latex, text):
    assert shown(latex).text == text


def test_marks_that_carry_meaning_are_kept():
    assert 'notation="box"' in shown(r"\boxed{x}").html
    assert 'mathcolor="red"' in shown(r"\color{red}{x}").html
    with pytest.raises(KstError, match="takes only formulas"):
        shown(r"\ce{A ->[heat] B}")


@pytest.mark.parametrize(
    "latex", [r'\color{"><b onclick=1}{x}', r"\text{$\text{<b>}$}", r"\ce{<b>}", r"\mbox{<b>}"]
)
def test_html_inside_stays_text(latex):
    assert "<b" not in shown(latex).html
