"""LaTeX that question banks hold and the converter lacks, rewritten into LaTeX that it has."""

import re

from kst.errors import KstError

_ARGUMENT = r"\s*\{((?:[^{}]|\{[^{}]*\})*+)\}"
_REWRITES = {
    r"\\(begin|end)\s*\{(?:aligned|eqnarray\*?|split|align|flalign\*?)\}": r"\\\1{align*}",
    r"\\(begin|end)\s*\{(?:gather(?:ed|\*)?|multline\*?)\}": r"\\\1{matrix}",
    r"\\(?:begin|end)\s*\{(?:equation\*?|displaymath)\}": " ",
    r"\\(?:nonumber|notag|label\{[^{}]*\}|require\{[^{}]*\})": " ",
    r"\\not\s*=": r"\\ne ",
    r"\\not\s*\\in\b": r"\\notin ",
    r"\^\s*(?:\\circ(?![a-zA-Z])|\{\s*\\circ\s*\})": "°",
    r"\\newline\b": r"\\\\",
}
_TEXT = re.compile(r"\\(text|textrm|mbox)\s*\{([^{}]*)\}")
_CHEMISTRY = {
    r"<=>": r"\\rightleftharpoons ",
    r"->": r"\\rightarrow ",
    r"\^(\d*[+-])": r"^{\1}",
    r"(?<=[A-Za-z)\]])(\d+)": r"_{\1}",
    r"(?<=[A-Za-z)\]}])([+-])(?=$|[\s(])": r"^{\1}",
    r"(?<![\\a-zA-Z])([A-Za-z]+)": r"\\mathrm{\1}",
}


def standard(latex: str) -> str:
    r"""
    >>> standard(r"\text{if $x \not= 0$}")
    '\\text{if }x \\ne  0\\text{}'
    """
    latex = _TEXT.sub(_outside_text, re.sub(rf"\\ce{_ARGUMENT}", _chemistry, latex))
    for pattern, replacement in _REWRITES.items():
        latex = re.sub(pattern, replacement, latex)
    has_lines = "\\\\" in latex.strip().removesuffix("\\\\") and not re.search(
        r"\\(?:begin|substack|matrix|cases)", latex
    )
    return rf"\begin{{matrix}}{latex}\end{{matrix}}" if has_lines else latex


def _outside_text(match: re.Match[str]) -> str:
    """Mathematics between dollar signs, inside words."""
    return re.sub(r"(?<!\\)\$(?![\d.,]+\s)([^$]*[^$\\\s])\$", r"}\1\\text{", match[0])


def _chemistry(match: re.Match[str]) -> str:
    """The plain part of mhchem: formulas, charges and arrows."""
    latex = match[1]
    if re.search(r">\[|[$\\]|<-", latex):
        raise KstError(rf"\ce takes only formulas, charges, -> and <=>, not {latex!r}.")
    for pattern, replacement in _CHEMISTRY.items():
        latex = re.sub(pattern, replacement, latex)
    return f"{{{latex}}}"
