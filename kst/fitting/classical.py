"""Fitting the basic local independence model (BLIM) and the simple learning model (SLM)."""

from itertools import compress
from numbers import Real

import numpy as np

from kst.checks import whole_number
from kst.errors import KstError, TooLargeError, quoted, warn
from kst.fitting.classical_fit import ClassicalFit
from kst.fitting.estimation import METHODS, Procedure, step_work
from kst.fitting.parameters import Equal, Fixed, Parameters
from kst.fitting.pattern_passes import LOG_IMPOSSIBLE
from kst.fitting.patterns import Patterns
from kst.statistics import Map
from kst.structures.structure import Structure

MAX_STEP_WORK = 2_000_000_000


def fit_classical(
    structure: Structure,
    patterns: Patterns,
    kind: str,
    *,
    method: str = "ML",
    careless: Fixed = None,
    guess: Fixed = None,
    equal_careless: Equal = False,
    equal_guess: Equal = False,
    restarts: int = 0,
    seed: int = 0,
    tolerance: float = 1e-7,
    max_iterations: int = 10_000,
    map: Map = map,
) -> ClassicalFit:
    """See `kst.fit` for the options."""
    if str(method).upper() not in METHODS:
        raise KstError(f"The method is one of {quoted(METHODS)}, not {method!r}.")
    if not (isinstance(tolerance, Real) and 0 < tolerance < 1):
        raise KstError(f"The tolerance must be above 0 and below 1, not {tolerance!r}.")
    fixed, equal = (careless, guess), (equal_careless, equal_guess)
    parameters = Parameters.of(structure, kind == "blim", patterns.answered, fixed, equal)
    if step_work(parameters.circuit.gates, patterns) > MAX_STEP_WORK:
        raise TooLargeError(
            f"{len(patterns.codes):,} different patterns of answers on a structure of this size "
            f"are too many for the {kind.upper()}. Fit the default kind, 'classes', instead."
        )
    procedure = Procedure(
        parameters,
        method.upper(),
        whole_number(restarts, "The number of restarts", most=10_000),
        tolerance,
        whole_number(max_iterations, "The number of iterations", least=1),
    )
    solution = procedure.run(patterns, np.random.default_rng(whole_number(seed, "The seed")), map)
    if impossible := int(patterns.counts[solution.log_probabilities < LOG_IMPOSSIBLE].sum()):
        raise KstError(
            f"With these rates fixed at 0, no state explains the answers of {impossible:,} "
            "of the people. Fix them at a small number instead, or leave them free."
        )
    fit = ClassicalFit(solution)
    if unanswered := list(compress(structure.items, ~patterns.answered)):
        warn(f"Nobody answered {quoted(unanswered)}, so their rates are not estimated.")
    for note in fit.notes:
        warn(note)
    return fit
