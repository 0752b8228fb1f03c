"""EM with quasi-Newton acceleration, for parameters that are probabilities.

Plain EM crawls when a probability is on its way to 0. As an angle, with p = sin², such a boundary
is an ordinary maximum. So EM's own step serves as the gradient and the preconditioner of L-BFGS
on the angles (compare Jamshidian and Jennrich 1997). No step lowers the objective.
"""

from collections import deque
from typing import NamedTuple, Protocol

import numpy as np

from kst.bits import Floats

_MEMORY = 16
_LONGEST_STEP = 0.1  # radians
# EM runs alone until it gains less than this in a step: by then it has chosen its hill.
_SETTLED = 0.01
_PLAIN_STEPS = 200
_TRIES = 8


class Step(NamedTuple):
    """An EM step from `at` to `to`. The gradient by the logits is weights * (to - at)."""

    at: Floats
    objective: float
    to: Floats
    weights: Floats


class Problem(Protocol):
    def step(self, at: Floats) -> Step: ...

    def feasible(self, values: Floats) -> Floats:
        """The nearest allowed values, none of which is 0 or 1."""


class Maximum(NamedTuple):
    at: Floats
    objective: float
    iterations: int
    converged: bool


def maximise(problem: Problem, start: Floats, tolerance: float, max_iterations: int) -> Maximum:
    """Climb until a plain EM step changes nothing. Each E-step counts as an iteration."""
    here, iterations, is_settled = problem.step(start), 1, False
    angles = _angles(start)
    gradient = _gradient(here, angles)
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    while not (converged := _has_converged(here, tolerance)) and iterations < max_iterations:
        if memory:
            move = _direction(gradient, 0.25 / (here.weights + 1e-9), memory)
            move *= min(1, _LONGEST_STEP / np.abs(move).max())
        else:
            move = (_angles(here.to) - _angles(here.at)) * np.sign(np.sin(2 * angles))
        for _ in range(min(_TRIES, max_iterations - iterations)):
            there = problem.step(problem.feasible(np.sin(angles + move) ** 2))
            iterations += 1
            if there.objective >= here.objective - 1e-13 * abs(here.objective):
                break
            move /= 4
        else:
            if not memory:
                break
            memory.clear()
            continue
        # Stay on the same branch of the sine, so that a step through 0 is still a straight one.
        turns = np.round((angles + move) / np.pi) * np.pi
        reached = turns + np.copysign(_angles(there.at), angles + move - turns)
        next_gradient = _gradient(there, reached)
        is_settled |= there.objective - here.objective < _SETTLED or iterations > _PLAIN_STEPS
        moved, change = reached - angles, gradient - next_gradient
        if is_settled and (curvature := float(moved @ change)) > 1e-30:
            memory.append((moved, change, curvature))
        here, angles, gradient = there, reached, next_gradient
    return Maximum(here.at, here.objective, iterations, converged)


def _has_converged(step: Step, tolerance: float) -> bool:
    """No parameter moves, the objective has stopped, and no tiny probability is growing back."""
    change = step.to - step.at
    if np.abs(change).max(initial=0) >= tolerance:
        return False
    relative = change / (step.at * (1 - step.at))
    inward = relative * np.sign(0.5 - step.at)
    gain = (step.weights * change) @ relative
    return bool(gain < 10 * tolerance and inward.max(initial=0) < max(1e-3, 1e4 * tolerance))


def _angles(probabilities: Floats) -> Floats:
    return np.arcsin(np.sqrt(probabilities))


def _gradient(step: Step, angles: Floats) -> Floats:
    return 4 * step.weights * (step.to - step.at) / np.sin(2 * angles)


def _direction(
    gradient: Floats, scale: Floats, memory: deque[tuple[Floats, Floats, float]]
) -> Floats:
    """The two loops of L-BFGS."""
    direction, parts = gradient.copy(), []
    for moved, change, curvature in reversed(memory):
        parts.append(moved.dot(direction) / curvature)
        direction -= parts[-1] * change
    _, change, curvature = memory[-1]
    direction *= scale * (curvature / (change**2 @ scale))
    for moved, change, curvature in memory:
        direction += (parts.pop() - change.dot(direction) / curvature) * moved
    return direction
