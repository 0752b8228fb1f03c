"""Structures held against responses: the indices of agreement and, where it is quick, a BLIM."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

from engine.workers import Workers, spread
from kst.errors import KstWarning, TooLargeError
from kst.files import naming
from kst.fitting.agreement import pattern_agreement
from kst.fitting.classical import fit_classical
from kst.fitting.estimation import step_work
from kst.fitting.parameters import MAX_STATES
from kst.fitting.patterns import Patterns
from kst.responses import ResponsesLike
from kst.structures.structure import Structure

_QUICK_STATES = 10_000
_QUICK_STEP = 50_000_000  # see `step_work`; a fit takes some hundred steps


def judge(
    structures: Mapping[str, Structure],
    responses: ResponsesLike,
    seed: int = 0,
    workers: Workers = None,
    suspects: int = 10,
    fit: str = "auto",
    bootstrap: int | None = None,
) -> dict[str, Any]:
    """All figures of the first structure and, under "rivals", of each one if there are several."""
    results = {}
    for name, structure in structures.items():
        with naming(name):
            patterns = Patterns.of(responses, structure.items)
        found = pattern_agreement(structure, patterns, seed)
        results[name] = (
            vars(found)
            | {"suspects": found.suspects[:suspects]}
            | _model_fit(structure, patterns, fit, bootstrap, seed, workers)
        )
    rivals = [{"structure": name, **result} for name, result in results.items()]
    return next(iter(results.values())) | {"rivals": rivals if len(rivals) > 1 else []}


def _model_fit(
    structure: Structure,
    patterns: Patterns,
    when: str,
    bootstrap: int | None,
    seed: int,
    workers: Workers,
) -> dict[str, Any]:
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
