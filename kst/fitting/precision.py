"""What the data can say about each parameter: identifiability and standard errors."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from kst.answers import RIGHT, WRONG
from kst.bits import Bools, Floats, Ints
from kst.errors import TooLargeError
from kst.fitting.estimation import Estimator, Solution
from kst.fitting.parameters import Parameters
from kst.fitting.pattern_passes import posterior_leaves
from kst.inference.belief import Belief, log

MAX_PARAMETERS = 3_000

_NUDGE = 1e-4  # in logits
_NO_INFORMATION = 1e-6  # as a share of what knowing the states would give
_CELLS_AT_ONCE = 500_000
_LOG_NEGLIGIBLE = -200.0  # products of smaller numbers would be subnormal, and slow
_PRODUCTS_A_GATE = 50  # in a product of matrices, in the time that an EM step takes for one gate


@dataclass(frozen=True)
class Identifiability:
    """The Jacobian's rank, and the parameters that can move without changing any prediction."""

    parameters: int
    rank: int
    unidentified: list[str]


def identifiability(parameters: Parameters, answered: Bools) -> Identifiability:
    """Local identifiability at a random point, where the rank is as high as anywhere."""
    _check_size(parameters.size, "Identifiability")
    rng = np.random.default_rng(0)
    jacobian = _jacobian(parameters, answered, rng)
    lengths = np.linalg.norm(jacobian, axis=0)
    _, values, directions = np.linalg.svd(
        jacobian / np.where(lengths > 1e-9, lengths, np.inf), full_matrices=False
    )
    flat = directions[values < 1e-9]
    affected = np.linalg.norm(flat, axis=0) > 1e-7
    names = [name for name, is_hit in zip(parameters.names(), affected, strict=True) if is_hit]
    return Identifiability(parameters.count, parameters.count - len(flat), names)


def _jacobian(parameters: Parameters, answered: Bools, rng: np.random.Generator) -> Floats:
    """Derivatives of log P(pattern), for more patterns than there are parameters.

    The patterns are fractional: each is a random mixture of all 2^n real ones. So they have the
    rank of the full Jacobian, at any number of items. Patterns near states keep it well-scaled.
    """
    structure, free = parameters.structure, parameters.free_rates
    notion_of, notions = structure.notion_of, structure.family.size
    point = rng.uniform(0.35, 0.65, parameters.size)
    point[:free] = rng.uniform(0.05, 0.2, free)
    point = parameters.feasible(point)
    careless, guess = parameters.rates(point)
    leaves, own = parameters.leaves(point), point[free:]
    near = _states_to_probe(parameters, rng)
    right = np.where(answered, np.abs(near - rng.random(near.shape) ** 6), 0.5)
    right = np.concatenate([np.full((1, len(notion_of)), 0.5), right])  # this row is the prior
    mastered = right * (1 - careless) + (1 - right) * careless
    without = right * guess + (1 - right) * (1 - guess)
    posterior = posterior_leaves(parameters.circuit, notion_of, leaves, np.log(mastered / without))
    mastery = posterior[:, notion_of]
    by_rate = np.stack([-mastery / mastered, (1 - mastery) / without], 1) * (2 * right - 1)[:, None]
    if parameters.is_blim:
        by_prior = posterior[:, 2 * notions :]  # its first row holds the probabilities' sum at 1
    else:
        surplus = posterior - posterior[0]
        by_prior = surplus[:, :notions] * (1 - own) - surplus[:, notions:] * own
    return np.hstack([np.array([parameters.by_slot(row) for row in by_rate]), by_prior])


def _states_to_probe(parameters: Parameters, rng: np.random.Generator) -> Bools:
    """[state, item]: some at random, and for each item the smallest with it and largest without.

    Random ones alone would miss the few states that show a rarely mastered item's careless rate.
    """
    structure, uniform = parameters.structure, Belief.uniform(parameters.circuit)
    states = list(uniform.sample(len(structure.items) + 20, rng))
    for notion, sign in product(structure.notion_of, (1, 1, -1, -1)):
        points = -sign * rng.random(structure.family.size)
        points[notion] = sign * len(points)
        states.append(uniform.best_state(points))
    chosen = np.array(states)[:, structure.notion_of]
    return np.concatenate([structure.state_matrix(), chosen]) if parameters.is_blim else chosen


def standard_errors(solution: Solution) -> Floats:
    """From the observed information of an ML estimate, with the parameters at a bound held there.

    NaN for those, and for the parameters in whose direction the likelihood is flat.
    """
    parameters, at = solution.parameters, solution.maximum.at
    inside = np.flatnonzero(~solution.at_bound)
    _check_size(len(inside), "Standard errors")
    estimator, slope = Estimator(parameters, solution.patterns), at * (1 - at)

    def gradient(position: int, nudge: float) -> Floats:
        moved = at.copy()
        moved[position] += nudge * slope[position]
        step = estimator.step(parameters.feasible(moved))
        return (step.weights * (step.to - step.at))[inside]

    information, nudged = np.zeros((len(inside), len(inside))), _nudged(solution)
    for row, position in enumerate(inside[:nudged].tolist()):
        information[row] = (gradient(position, -_NUDGE) - gradient(position, _NUDGE)) / (2 * _NUDGE)
    if nudged < len(inside):
        information[nudged:, :nudged] = information[:nudged, nudged:].T
        information[nudged:, nudged:] = _information_on_states(solution, inside[nudged:])
    scale = 1 / np.sqrt((estimator.step(at).weights * slope)[inside] + 1e-9)
    values, directions = np.linalg.eigh((information + information.T) / 2 * np.outer(scale, scale))
    # How each parameter moves along each direction. State probabilities keep their sum.
    moves = (slope[inside] * scale)[:, None] * directions
    if parameters.is_blim:
        states = inside >= parameters.free_rates
        moves[states] -= np.outer(at[inside[states]], moves[states].sum(axis=0))
    squares, curved = moves**2, values > _NO_INFORMATION
    is_determined = squares[:, ~curved].sum(axis=1) < 1e-5 * squares.sum(axis=1)
    errors = np.full(parameters.size, np.nan)
    errors[inside[is_determined]] = np.sqrt(squares[:, curved] @ (1 / values[curved]))[
        is_determined
    ]
    return errors


def standard_error_work(solution: Solution) -> int:
    """In the units of `step_work`."""
    nudged = _nudged(solution)
    states = int((~solution.at_bound).sum()) - nudged
    by_pattern = states * (8 + states // _PRODUCTS_A_GATE)
    return 2 * nudged * solution.step_work + len(solution.patterns.codes) * by_pattern


def _nudged(solution: Solution) -> int:
    """How many parameters take two EM steps each: all off the bounds but a BLIM's states."""
    parameters = solution.parameters
    return int((~solution.at_bound)[: parameters.free_rates if parameters.is_blim else None].sum())


def _information_on_states(solution: Solution, positions: Ints) -> Floats:
    """By the logits of some states' probabilities, from each pattern's posterior (Louis 1982)."""
    parameters, patterns, prior = (
        solution.parameters,
        solution.patterns,
        solution.maximum.at[positions],
    )
    states = [parameters.states[own] for own in positions - parameters.free_rates]
    mastered = np.array([[item in own for item in parameters.structure.items] for own in states])
    careless, guess = solution.rates
    if_right = log(np.where(mastered, 1 - careless, guess))
    if_wrong = log(np.where(mastered, careless, 1 - guess))
    products, people = np.zeros((len(prior), len(prior))), np.zeros(len(prior))
    step = max(1, _CELLS_AT_ONCE // len(prior))
    for rows in (slice(start, start + step) for start in range(0, len(patterns.codes), step)):
        codes, roots = patterns.codes[rows], np.sqrt(patterns.counts[rows])
        logs = (codes == RIGHT) @ if_right.T + (codes == WRONG) @ if_wrong.T
        logs += np.log(prior) - solution.log_probabilities[rows, None]
        weighted = np.exp(logs.clip(_LOG_NEGLIGIBLE)) * roots[:, None]
        products += weighted.T @ weighted
        people += roots @ weighted
    expected = patterns.people * prior
    by_logs = products - np.outer(expected, prior) - np.diag(people - expected)
    information: Floats = by_logs * np.outer(1 - prior, 1 - prior)
    return information


def _check_size(parameters: int, what: str) -> None:
    if parameters > MAX_PARAMETERS:
        raise TooLargeError(
            f"{what} can be had for up to {MAX_PARAMETERS:,} parameters, not {parameters:,}."
        )
