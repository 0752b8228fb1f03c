"""Form: how a student's latest answers move the next prediction, and never the state.

A few running figures, such as how much better than expected the last answers were, go through one
small layer of a network. Its output is added to the log odds of a right answer.
"""

import math
from typing import NamedTuple

import numpy as np

from kst.bits import Floats
from kst.compiled import inlined

FEATURES = 24
UNITS = 24
# Into the units, out of them, and past them. Then each item has weights of its own past them.
SHARED_WEIGHTS = (FEATURES + 1) * UNITS + FEATURES

_KEPT = 0.0, 0.6, 0.85, 0.96, 0.995  # by each running mean of the surprises, from answer to answer
_REMEMBERED = 64  # questions
_STEP, _SURPRISE, _RIGHT, _STREAK = range(4)
_TURN, _LAST_RIGHT, _LAST_PAUSE, _SURPRISES = range(4)


class Recent(NamedTuple):
    overall: Floats
    by_item: Floats
    questions: Floats  # a ring of the latest questions' keys, and one of their surprises


def no_answers(items: int) -> Recent:
    overall = np.zeros(_SURPRISES + len(_KEPT))
    return Recent(overall, np.zeros((items, 4)), np.zeros((2, _REMEMBERED)))


@inlined
def describe(
    recent: Recent,
    item: int,
    key: float,
    expected: float,
    mastered: float,
    shift: float,
    gaps: tuple[float, float, float],
    features: Floats,
) -> None:
    """Fill the features. The gaps are logs: of the answers and minutes since the item was met, and
    of the seconds since any answer."""
    overall, own, turn = recent.overall, recent.by_item[item], int(recent.overall[_TURN])
    features[0] = 1.0
    features[1] = math.log(expected / (1 - expected)) / 2
    features[2] = 2 * mastered - 1
    features[3] = shift
    features[4], features[5], features[6] = gaps[0] / 2, gaps[1] / 4, gaps[2] / 3
    features[7] = gaps[0] == 0
    features[8] = math.log(1 + turn) / 2 - 2
    features[9] = overall[_LAST_RIGHT]
    features[10] = overall[_LAST_PAUSE] / 3
    features[11] = math.log(1 + own[_STEP]) / 2
    features[12] = own[_STEP] == 0
    features[13] = own[_SURPRISE]
    features[14] = own[_RIGHT]
    features[15] = own[_STREAK] / 3
    for index in range(len(_KEPT)):
        features[16 + index] = 2 * overall[_SURPRISES + index] * math.sqrt(1 - _KEPT[index] ** 2)
    features[21] = features[22] = features[23] = 0.0
    for back in range(1, _REMEMBERED + 1 if key else 0):
        at = (turn - back) & (_REMEMBERED - 1)
        if recent.questions[0, at] == key:
            features[21], features[22], features[23] = 1, 2 * recent.questions[1, at], 1 / back
            break


@inlined
def in_form(weights: Floats, item: int, features: Floats, expected: float) -> float:
    """The chance of a right answer, from that which the state alone gives."""
    if not len(weights):
        return expected
    shift = 0.0
    for unit in range(UNITS):
        level = 0.0
        for feature in range(FEATURES):
            level += weights[unit * FEATURES + feature] * features[feature]
        shift += weights[UNITS * FEATURES + unit] * max(level, 0.0)
    for feature in range(FEATURES):
        own = weights[SHARED_WEIGHTS + item * FEATURES + feature]
        shift += (weights[UNITS * (FEATURES + 1) + feature] + own) * features[feature]
    return expected / (expected + (1 - expected) * math.exp(-min(max(shift, -6.0), 6.0)))


@inlined
def remember(
    recent: Recent, item: int, key: float, is_right: bool, expected: float, pause: float
) -> None:
    overall, own = recent.overall, recent.by_item[item]
    surprise, sign = is_right - expected, 2.0 * is_right - 1
    at = int(overall[_TURN]) & (_REMEMBERED - 1)
    recent.questions[0, at], recent.questions[1, at] = key, surprise
    overall[_TURN] += 1
    overall[_LAST_RIGHT], overall[_LAST_PAUSE] = sign, pause
    for index in range(len(_KEPT)):
        overall[_SURPRISES + index] = _KEPT[index] * overall[_SURPRISES + index] + surprise
    own[_STEP] += 1
    own[_SURPRISE] = 0.85 * own[_SURPRISE] + surprise
    own[_STREAK] = min(max(sign + own[_STREAK] * (own[_RIGHT] == sign), -6.0), 6.0)
    own[_RIGHT] = sign
