"""The conclusions about learning and their caveats, in words for a teacher."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any

import pandas as pd

from engine.analysis.gain.estimators.guide import Advice
from engine.analysis.gain.pairing import MatchedTests
from engine.analysis.gain.statistics.significance import DECLINE, LEARNING
from kst.errors import counted, quoted
from kst.responses import Responses

NAMES = {
    "pre": "Pre-test score",
    "post": "Post-test score",
    "net": "Net change in score",
    "pl": "Wrong, then right (pl)",
    "nl": "Right, then wrong (nl)",
    "rl": "Right twice (rl)",
    "zl": "Wrong twice (zl)",
    "guess": "Stated guessing rate",
    "mu": "Known at the start (mu)",
    "gamma": "Learned (gamma)",
    "alpha": "Forgotten (alpha)",
    "flow": "Learned less forgotten (flow)",
    "gain": "Learned, of what was not known (gain)",
    "elasticity_gamma": "Elasticity of gamma",
    "elasticity_gain": "Elasticity of the gain",
    "r": "R",
    "implied_guess": "No forgetting: guessing rate",
    "mu_zero": "No forgetting: mu",
    "gamma_zero": "No forgetting: gamma",
    "hake": "No forgetting: gain (Hake's)",
    "r_zero": "No forgetting: R",
}
SHORT_NAMES = {"net": "Net change", "gamma": "Gamma", "gain": "Gain", "hake": "Hake's gain"}

PAPER_TEST = (
    "It assumes that the guessing rate is right and that nobody who knows an answer slips. "
    "Where students do slip, it finds learning that is not there, so it is not the verdict."
)


def p_number(p_value: float) -> str:
    if isnan(p_value):
        return "undefined"
    return "<0.0001" if p_value < 0.0001 else f"{p_value:.{4 if p_value < 0.01 else 3}f}"


def p_text(p_value: float) -> str:
    number = p_number(p_value)
    return f"p < {number[1:]}" if number[0] == "<" else f"p = {number}"


def confidence(level: float) -> str:
    return f"{100 * (1 - level):g}%"


def interval(row: Any, name: str, form: str = "z.3f") -> str:
    low, high = row.get(f"{name}_low", float("nan")), row.get(f"{name}_high")
    return "" if isnan(low) else f"{low:{form}} to {high:{form}}"


def estimate_rows(overall: Any) -> list[tuple[str, str, str]]:
    """Each estimate's name and value, and its interval or why it is undefined."""
    return [
        (title, "undefined", overall["undefined"][name])
        if name in overall["undefined"]
        else (title, f"{overall[name]:z.3f}", interval(overall, name))
        for name, title in NAMES.items()
    ]


def table_rows(table: pd.DataFrame, names: Sequence[str]) -> list[list[Any]]:
    """Each row's label and the named columns, with p-values as text."""
    columns = [
        table[n].map(p_number) if n.startswith(("p_", "paper_p")) else table[n] for n in names
    ]
    return [list(row) for row in zip(table.index, *columns, strict=True)]


def difference_rows(differences: pd.DataFrame) -> list[tuple[Any, ...]]:
    return [
        (
            f"{row['first']} minus {row['second']}",
            SHORT_NAMES[row["measure"]],
            row["difference"],
            interval(row, "difference"),
            p_number(row["p_holm"]),
        )
        for row in differences.to_dict("records")
    ]


def undefined_in(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Why cells of these columns are empty."""
    labels: dict[tuple[str, str], list[str]] = {}
    for label, causes in table["undefined"].items():
        for name in (name for name in causes if name in names):
            labels.setdefault((name, causes[name]), []).append(str(label))
    return [f"Undefined {name} for {quoted(own)}: {why}." for (name, why), own in labels.items()]


def reasons_left_out(left_out: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """Headings such as "2 students (only on the pre-test)", each with its names."""
    groups = left_out.groupby(["kind", "reason"], sort=False)["name"].agg(list)
    return [
        (f"{counted(len(names), kind)} ({reason})", names)
        for (kind, reason), names in zip(groups.index, groups, strict=True)
    ]


def gain_summary(overall: Mapping[str, Any], advice: Advice, level: float) -> str:
    scores = f"from {overall['pre']:.1%} to {overall['post']:.1%}"
    p_value = p_text(overall["p_value"])
    if overall["verdict"] == DECLINE:
        return (
            f"The class did worse: its score fell {scores}, more than chance explains ({p_value})."
        )
    if overall["verdict"] != LEARNING:
        return (
            f"The tests show no clear learning: the score went {scores}, which chance could "
            f"explain ({p_value})."
        )
    span = interval(overall, advice.measure, "z.0%")
    wholes = {"gain": "what it did not know", "gamma": "all that was asked"}
    manner = "allowing for guessing, " if overall["guess"] else ""
    manner = "on balance, " if advice.assumption == "zero" else manner
    return (
        f"The class improved by more than chance ({p_value}): {manner}it learned "
        f"{overall[advice.measure]:z.0%} of {wholes[advice.estimator]}"
        + (f" ({confidence(level)} interval {span})." if span else ".")
        + f" Its score rose {scores}."
    )


def notes_on(
    matched: MatchedTests,
    overall: Mapping[str, Any],
    advice: Advice,
    options: Mapping[str, Any],
    tests: Sequence[Responses],
) -> list[str]:
    """`options` are those with which the `tests` were read."""
    notes, credit = [], options.get("credit") or 1
    if overall["verdict"] == LEARNING:
        notes.append(
            "A rise does not show its cause: meeting the same questions twice can bring one too."
        )
    if advice.assumption == "chance" and overall["gamma"] > 0 and overall["nl"] > 0:
        notes.append(
            "Careless errors raise gamma and the gain. Hake's gain, which stays at zero if nobody "
            f"learns, is {overall['hake']:z.2f}."
        )
    if matched.partial:
        right = "full marks" if credit == 1 else f"{credit:.0%} of the marks"
        notes.append(
            f"{counted(matched.partial, 'answer')} had partial credit. An answer counts as "
            f"right from {right}."
        )
    if any(matched.blank):
        before, after = (f"{count / overall['pairs']:.1%}" for count in matched.blank)
        notes.append(
            f'Blank answers and "I don\'t know" count as wrong: {before} of the pre-test and '
            f"{after} of the post-test."
        )
    if matched.missing:
        fix = ' If an empty cell means a skipped question, give `empty="wrong"`.'
        is_plain = any(not own.reading or own.reading.layout.endswith("table") for own in tests)
        notes.append(
            f"{counted(matched.missing, 'pair')} of answers went uncounted, since the question was "
            "not asked or not marked on one of the tests."
            + (fix if is_plain and options.get("empty") != "wrong" else "")
        )
    if matched.questions != matched.post_questions:
        notes.append(
            "The questions have other names on the post-test. If they are other questions, an "
            "easier post-test would pass for learning."
        )
    return notes


def change_scope(overall: Mapping[str, Any]) -> dict[str, str]:
    """Whom and what a change is about. What the log does not say is left out."""
    facts = {
        "Class" if len(overall["classes"]) == 1 else "Classes": "; ".join(overall["classes"]),
        "Course": overall["course"],
        "First assessment": " to ".join(dict.fromkeys(overall["first_dates"])),
        "Last assessment": " to ".join(dict.fromkeys(overall["last_dates"])),
    }
    return {name: text for name, text in facts.items() if text}


def change_summary(overall: Mapping[str, Any], level: float) -> str:
    who = f"The {'simulated ' * overall['simulated']}class"
    if (classes := len(overall["classes"])) > 1:
        who = f"The pool of {classes:,} {'simulated ' * overall['simulated']}classes"
    opening = {
        LEARNING: f"{who} improved by more than chance",
        DECLINE: f"{who} lost more than chance explains",
    }.get(overall["verdict"], f"{who} shows no clear change")
    span = interval(overall, "change", "+z.1f")
    return (
        f"{opening} ({p_text(overall['p_value'])}): the items that a student has mastered changed "
        f"by {overall['change']:+z.1f} on average"
        + (f" ({confidence(level)} interval {span})" if span else "")
        + f", from {overall['before']:.1f} to {overall['after']:.1f} of {overall['items']:,}."
    )
