"""A fitted model's figures, for people."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.cli.output import print_facts, print_table, say
from engine.cli.structures import label
from kst.errors import quoted
from kst.plain import shown

if TYPE_CHECKING:
    from kst.fitting.classical_fit import ClassicalFit

_STATES_SHOWN = 20


def print_classes(summary: dict[str, Any]) -> None:
    print_facts({label(key): value for key, value in summary.items() if key != "notes"})


def print_classical(summary: dict[str, Any]) -> None:
    counts = ("students", "items", "starts", "starts_at_maximum")
    print_facts({label(key): summary[key] for key in counts if key in summary})
    print_model_fit(summary)
    if "rank" not in summary:
        say("Identifiability was not checked: there are too many parameters.")
    elif summary["unidentified"]:
        say(
            f"Not identifiable: the Jacobian has rank {summary['rank']:,} of "
            f"{summary['parameters']:,}. Other values of {quoted(summary['unidentified'])} "
            "fit equally well."
        )
    else:
        say("Every parameter is locally identifiable.")
    rows = summary["rates"]
    header = ["SE" if key.endswith("_se") else key if key == "g" else label(key) for key in rows[0]]
    print_table(header, [list(row.values()) for row in rows], "Rates")
    if states := summary.get("state_probabilities"):
        likely = sorted(states, key=lambda row: -row["probability"])[:_STATES_SHOWN]
        print_table(
            ["State", "Probability", "SE"],
            [
                ("{" + ", ".join(row["state"]) + "}", row["probability"], row["se"])
                for row in likely
            ],
            "States" if len(likely) == len(states) else f"The {len(likely)} most likely states",
        )
    if summary["has_standard_errors"]:
        say("A parameter that is fixed, at 0 or 1, or not identified has no standard error.")
    else:
        needs_ml = summary["why_not_bootstrap"] and summary["method"] != "ML"
        say(f"For standard errors, give {'--method ML' if needs_ml else '--standard-errors'}.")


def print_model_fit(fit: Mapping[str, Any]) -> None:
    """The figures of `ClassicalFit.figures`."""
    facts = {
        "Log-likelihood": fit["log_likelihood"],
        "Parameters": fit["parameters"],
        "AIC": fit["aic"],
        "BIC": fit["bic"],
        "Converged": f"{shown(fit['converged'])}, {fit['iterations']:,} iterations",
        "G2": fit["g2"],
    }
    if fit["test"] == "chi-square":
        facts[f"p of G2 (chi-square, {fit['df']:,} df)"] = fit["p_value"]
    elif fit["test"]:
        facts[f"p of G2 (bootstrap, {fit['samples']:,} samples)"] = fit["p_value"]
        facts["p of the item pairs' misfit (bootstrap)"] = fit["pairs_p_value"]
    print_facts(facts, f"{fit['kind'].upper()} fitted by {fit['method']}")
    if fit["why_not_bootstrap"]:
        say(f"There is no p-value: {fit['why_not_bootstrap']}. AIC and BIC still hold.")
    elif fit["why_not_chi_square"]:
        advice = "" if fit["test"] else " For a p-value, give --bootstrap 199."
        say(f"Chi-square does not hold: {fit['why_not_chi_square']}.{advice}")


def write_residuals(result: "ClassicalFit", path: Path) -> None:
    """With a column for each item, since a spreadsheet would take a pattern for a number."""
    from kst.tables.writing import write_table

    table, answers = result.residuals(), {"0": 0, "1": 1, ".": None}
    rows = ([*map(answers.get, pattern), *figures] for pattern, *figures in table.itertuples())
    write_table(path, [*result.structure.items, *table.columns], rows)
