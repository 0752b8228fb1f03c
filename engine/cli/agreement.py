"""The data side of `kst validate`: its options, and the result of `judge` as text."""

from collections.abc import Mapping
from typing import Any

import click

from engine.cli.fits import print_model_fit
from engine.cli.options import bundled
from engine.cli.output import print_facts, print_table, say

_DISTANCES_SHOWN = 11

BOOTSTRAP: dict[str, Any] = {
    "type": click.IntRange(0, 100_000),
    "metavar": "N",
    "help": "Samples for the test of fit.  [default: 199, if chi-square fails and they are quick]",
}

# Gives `agreement`, for `judge(structures, responses, **agreement)`.
agreement_options = bundled(
    "agreement",
    dict,
    suspects={
        "type": click.IntRange(0),
        "metavar": "N",
        "default": 10,
        "help": "How many of the most contradicted prerequisites to show.",
    },
    fit={
        "type": click.Choice(["auto", "always", "never"]),
        "default": "auto",
        "help": "Whether to fit and test a BLIM; auto does if that is quick.",
    },
    bootstrap=BOOTSTRAP,
)


def print_agreement(result: Mapping[str, Any]) -> None:
    sampled = "" if result["da_is_exact"] else ", sampled"
    facts = {
        "Students": result["students"],
        "Answers": result["answers"],
        "DI (mean distance to a state)": result["di"],
        f"DA (DI over that of random answers{sampled})": result["da"],
        "Gamma (1 is perfect)": result["gamma"],
        "VC (share of violated prerequisites)": result["vc"],
    }
    print_facts(facts, "Agreement with the responses")
    if result["is_adaptive"]:
        say("The items answered depend on the answers, so compare these on the same data only.")
    rows = [(str(distance), people) for distance, people in enumerate(result["distances"])]
    if tail := sum(result["distances"][_DISTANCES_SHOWN:]):
        rows[_DISTANCES_SHOWN:] = [("more", tail)]
    if rows:
        shares = [(*row, row[1] / result["students"]) for row in rows]
        print_table(["Distance", "Students", "Share"], shares, "Distance to the nearest state")
    if result["fit"]:
        print_model_fit(result["fit"])
        for note in result["fit"]["notes"]:
            say(note)
    else:
        say(f"\nNo BLIM was fitted. {result['why_no_fit']}")
    if result["suspects"]:
        print_table(
            ["Item", "Prerequisite", "Answered", "Counterexamples", "Share", "At least"],
            [
                (s.item, _either(s.needs), s.students, s.counterexamples, s.share, s.at_least)
                for s in result["suspects"]
            ],
            "Prerequisites that the data contradict most",
        )
        say("Slips and guesses alone give a share near their rates, usually below 0.25.")
    if result["rivals"]:
        _print_rivals(result["rivals"])


def _either(alternatives: list[list[str]], most: int = 3) -> str:
    text = " or ".join(" + ".join(names) for names in alternatives[:most])
    return text + (f" or {len(alternatives) - most} more" if len(alternatives) > most else "")


def _print_rivals(rivals: list[dict[str, Any]]) -> None:
    columns = {"Structure": "structure", "DI": "di", "DA": "da", "Gamma": "gamma", "VC": "vc"}
    if any(rival["fit"] for rival in rivals):
        columns |= {"G2": "g2", "p": "p_value", "AIC": "aic", "BIC": "bic"}
    rows = [rival | (rival["fit"] or {}) for rival in rivals]
    cells = [[row.get(key) for key in columns.values()] for row in rows]
    print_table(list(columns), cells, "Rivals (lower is better, except for gamma and p)")
