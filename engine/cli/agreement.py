"""The data side of `kst validate`: how well one or several structures agree with responses."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import bundled
from engine.cli.output import print_facts, print_table, say
from engine.plain import shown
from kst.errors import KstError, KstWarning, TooLargeError

if TYPE_CHECKING:
    from engine.workers import Workers
    from kst.fitting.patterns import Patterns
    from kst.responses import ResponsesLike
    from kst.structures.structure import Structure

_DISTANCES_SHOWN = 11
_QUICK_STATES = 10_000
_QUICK_STEP = 50_000_000  # see `step_work`; a fit takes some hundred steps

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


def judge(
    structures: Mapping[str, "Structure"],
    responses: "ResponsesLike",
    seed: int = 0,
    workers: "Workers" = None,
    suspects: int = 10,
    fit: str = "auto",
    bootstrap: int | None = None,
) -> dict[str, Any]:
    """All figures of the first structure and, under "rivals", of each one if there are several."""
    from kst.fitting.agreement import pattern_agreement
    from kst.fitting.patterns import Patterns

    results = {}
    for name, structure in structures.items():
        try:
            patterns = Patterns.of(responses, structure.items)
        except KstError as error:
            raise type(error)(f"{name}: {error}") from None
        found = pattern_agreement(structure, patterns, seed)
        results[name] = (
            vars(found)
            | {"suspects": found.suspects[:suspects]}
            | _model_fit(structure, patterns, fit, bootstrap, seed, workers)
        )
    rivals = [{"structure": name, **result} for name, result in results.items()]
    return next(iter(results.values())) | {"rivals": rivals if len(rivals) > 1 else []}


def _model_fit(
    structure: "Structure",
    patterns: "Patterns",
    when: str,
    bootstrap: int | None,
    seed: int,
    workers: "Workers",
) -> dict[str, Any]:
    from engine.workers import spread
    from kst.fitting.classical import fit_classical
    from kst.fitting.estimation import step_work
    from kst.fitting.parameters import MAX_STATES

    def left_out(reason: str) -> dict[str, Any]:
        return {"fit": None, "why_no_fit": reason}

    if when == "never":
        return left_out("It was not asked for.")
    try:
        if (states := structure.count_states()) > MAX_STATES:
            return left_out(
                f"G2, AIC and BIC need a structure of at most {MAX_STATES:,} states. "
                "`kst evaluate` tests a larger one by how well it predicts."
            )
        is_slow = states > _QUICK_STATES or step_work(2 * states, patterns) > _QUICK_STEP
        if is_slow and when == "auto" and not bootstrap:
            return left_out("It would take a while. Ask for it with --fit always.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", KstWarning)  # they are printed with the figures
            fit = fit_classical(structure, patterns, "blim")
    except TooLargeError as error:
        return left_out(str(error))
    tested = fit.goodness_of_fit(bootstrap, seed, partial(spread, workers=workers))
    return {"fit": fit.figures(tested) | {"notes": fit.notes}, "why_no_fit": None}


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


def _print_rivals(rivals: list[dict[str, Any]]) -> None:
    columns = {"Structure": "structure", "DI": "di", "DA": "da", "Gamma": "gamma", "VC": "vc"}
    if any(rival["fit"] for rival in rivals):
        columns |= {"G2": "g2", "p": "p_value", "AIC": "aic", "BIC": "bic"}
    rows = [rival | (rival["fit"] or {}) for rival in rivals]
    cells = [[row.get(key) for key in columns.values()] for row in rows]
    print_table(list(columns), cells, "Rivals (lower is better, except for gamma and p)")
