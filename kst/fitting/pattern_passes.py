"""Passes over a circuit for many response patterns at once, with one pattern in each lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kst.answers import NOT_ASKED, RIGHT, WRONG
from kst.bits import Bools, Floats, Ints
from kst.compiled import compiled
from kst.fitting.patterns import Patterns
from kst.inference import passes
from kst.inference.belief import Belief, log
from kst.inference.circuit import Circuit
from kst.inference.lanes import WIDTH, aligned, load, total
from kst.responses import Codes
from kst.structures.structure import Structure

_CARELESS, _GUESS = range(2)
_IMPOSSIBLE = 2.0**30  # the exponent that stands for probability 0, negated
_DETOUR = 2.0**14  # halvings that put a state one answer further off beyond all other factors
LOG_IMPOSSIBLE = -_IMPOSSIBLE / 4  # no possible pattern has a logarithm this low
_ROWS_AT_ONCE = 64
_VALUES_AT_ONCE = 500_000


class Expected(NamedTuple):
    """`errors` and `chances` are [careless or guess, item], and `leaves` is without ONE."""

    log_likelihood: float
    by_pattern: Floats
    errors: Floats
    chances: Floats
    leaves: Floats


class PatternPasses:
    """EM's expected counts for fixed patterns, under changing rates and leaves of the prior."""

    def __init__(self, circuit: Circuit, notion_of: Ints, patterns: Patterns) -> None:
        nodes = len(circuit.operands)
        self._fixed = (
            *(circuit.operands, circuit.is_sum, circuit.leaves, circuit.root, notion_of),
            *(patterns.codes, patterns.counts),
            *(aligned(1, nodes, 2), aligned(1, nodes), aligned(1, nodes)),
        )

    def expect(self, rates: Floats, leaves: Floats, method: str = "ML") -> Expected:
        """ML shares a pattern among all states by their posterior.

        MDML does so among its nearest states only, which lowers the log-likelihoods by a constant.
        MD also takes all possible answers as equally likely.
        """
        detour = _DETOUR * (method != "ML")
        return Expected(*_expect(*self._fixed, rates, leaves, detour, method == "MD"))


@compiled
def _split(probability: float) -> tuple[float, float]:
    """A mantissa and an exponent."""
    mantissa, exponent = math.frexp(probability)
    return (mantissa, float(exponent)) if probability > 0 else (1.0, -_IMPOSSIBLE)


@compiled
def _expect(
    operands: passes.Operands,
    is_sum: Bools,
    leaves: int,
    root: int,
    notion_of: Ints,
    codes: Codes,
    counts: Ints,
    value: Floats,
    share: Floats,
    flow: Floats,
    rates: Floats,
    prior: Floats,
    detour: float,
    is_even: bool,
) -> tuple[float, Floats, Floats, Floats, Floats]:
    items = len(notion_of)
    # [item, answer]: P(answer | not mastered), and how many times likelier mastery makes it.
    without, ratio = np.empty((items, 2, 2)), np.empty((items, 2, 2))
    for item in range(items):
        slip, luck = rates[_CARELESS, item], rates[_GUESS, item]
        for code in range(2):
            low, high = (luck, 1 - slip) if code == RIGHT else (1 - luck, slip)
            low, low_exponent = _split(np.ceil(low) if is_even else low)
            high, high_exponent = _split(np.ceil(high) if is_even else high)
            low_exponent -= detour * (code == RIGHT)
            high_exponent -= detour * (code == WRONG)
            without[item, code, 0], without[item, code, 1] = math.log(low), low_exponent
            ratio[item, code, 0], ratio[item, code, 1] = high / low, high_exponent - low_exponent
    start = np.empty((leaves, 2))
    for leaf in range(leaves):
        start[leaf, 0], start[leaf, 1] = _split(prior[leaf - 1] if leaf else 1.0)
    logs, log_likelihood = np.empty(len(codes)), 0.0
    errors, chances, at_leaves = np.zeros((2, items)), np.zeros((2, items)), np.zeros(leaves - 1)
    stale, log_counts = np.zeros(len(operands), np.bool_), np.empty(WIDTH)
    exponents, changing = np.empty(WIDTH), leaves
    for first in range(0, len(codes), WIDTH):
        lanes, people = min(WIDTH, len(codes) - first), 0
        for leaf in range(changing):
            for lane in range(WIDTH):
                value[0, leaf, 0, lane], value[0, leaf, 1, lane] = start[leaf, 0], start[leaf, 1]
            stale[leaf] = True
        changing = min(leaves, 1 + items)  # the other leaves are the same for every pattern
        for lane in range(lanes):
            log_part = exponent = 0.0
            for item in range(items):
                code, leaf = codes[first + lane, item], 1 + notion_of[item]
                if code != NOT_ASKED:
                    value[0, leaf, 0, lane] *= ratio[item, code, 0]
                    value[0, leaf, 1, lane] += ratio[item, code, 1]
                    log_part += without[item, code, 0]
                    exponent += without[item, code, 1]
            logs[first + lane], exponents[lane] = log_part, exponent
            log_counts[lane] = math.log(counts[first + lane])
            people += counts[first + lane]
        passes.ascend(operands, is_sum, leaves, stale, value, share)
        passes.descend(operands, is_sum, leaves, root, log_counts[:lanes], share, flow, 0)
        for leaf in range(1, leaves):
            at_leaves[leaf - 1] += people * total(load(flow, leaf))
        for lane in range(lanes):
            row = first + lane
            # The exponents are whole numbers, so even the huge ones cancel exactly.
            exponent = exponents[lane] + value[0, root, 1, lane]
            logs[row] += math.log(value[0, root, 0, lane]) + exponent * math.log(2)
            log_likelihood += counts[row] * logs[row]
            for item in range(items):
                code = codes[row, item]
                if code != NOT_ASKED:
                    masters = people * flow[0, 1 + notion_of[item], lane]
                    others = max(counts[row] - masters, 0.0)
                    chances[_CARELESS, item] += masters
                    chances[_GUESS, item] += others
                    errors[_CARELESS, item] += masters * (code == WRONG)
                    errors[_GUESS, item] += others * (code == RIGHT)
    return log_likelihood, logs, errors, chances, at_leaves


def posterior_leaves(
    circuit: Circuit, notion_of: Ints, leaves: Floats, log_ratios: Floats
) -> Floats:
    """[row, leaf]: probabilities after evidence that is given as [row, item] likelihood ratios."""
    parts, step = [], max(WIDTH, _VALUES_AT_ONCE // len(circuit.operands))
    for start in range(0, len(log_ratios), step):
        evidence = log_ratios[start : start + step]
        logs = np.tile(log(leaves), (len(evidence), 1))
        np.add.at(logs.T, notion_of, evidence.T)
        parts.append(Belief(circuit, logs, np.ones(len(logs))).by_class() * len(logs))
    return np.concatenate(parts)


def distances(structure: Structure, codes: Codes) -> Ints:
    """For each row, the fewest answers that have to change for it to agree with a state."""
    circuit = structure.family.circuit
    shape = circuit.operands, circuit.is_sum, circuit.leaves, circuit.root
    right: Ints = (codes == RIGHT).sum(axis=1)
    return right - _most_points(*shape, structure.notion_of, codes)


@compiled
def _most_points(
    operands: passes.Operands, is_sum: Bools, leaves: int, root: int, notion_of: Ints, codes: Codes
) -> NDArray[np.int32]:
    """A max-sum pass in which a mastered item scores 1 if it was right and -1 if it was wrong."""
    points = np.empty(len(codes), np.int32)
    best = np.zeros((len(operands), _ROWS_AT_ONCE), np.int32)
    for first in range(0, len(codes), _ROWS_AT_ONCE):
        rows = min(_ROWS_AT_ONCE, len(codes) - first)
        best[:leaves] = 0
        for row in range(rows):
            for item, code in enumerate(codes[first + row]):
                best[1 + notion_of[item], row] += (code == RIGHT) - (code == WRONG)
        for gate in range(leaves, len(operands)):
            result, left, right = best[gate], best[operands[gate, 0]], best[operands[gate, 1]]
            if is_sum[gate]:
                for row in range(rows):
                    result[row] = max(left[row], right[row])
            else:
                for row in range(rows):
                    result[row] = left[row] + right[row]
        for row in range(rows):
            points[first + row] = best[root, row]
    return points
