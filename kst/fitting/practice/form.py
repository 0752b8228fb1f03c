"""Fitting the small network by which form moves predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import expit, logit

from kst.bits import Bools, Floats, Ints
from kst.models.tracing.form import FEATURES, SHARED_WEIGHTS, UNITS

_BATCH = 1024
_STEPS = 1200
_MOST_PASSES = 30
_PACE = 0.01
_PRECISION, _ITEM_PRECISION = 10.0, 80.0  # of each weight's prior
_AMPLE = 60_000  # answers; fewer need a narrower prior
_CHECKED = 0.15  # the share of the answers that the first two thirds of the steps do not see


def fit_form(
    features: Floats,
    item: Ints,
    items: int,
    expected: Floats,
    right: Bools,
    rng: np.random.Generator,
) -> Floats:
    """The weights, by Adam; or none, unless they help on students whom they have not seen.

    The answers are sorted by student, and `expected` is what the state alone predicts for each.
    """
    offsets: Floats = logit(expected)
    first = int(_CHECKED * len(right))
    weights: NDArray[np.float32] = np.zeros(SHARED_WEIGHTS + items * FEATURES, np.float32)
    ends = UNITS * FEATURES, UNITS * (FEATURES + 1), SHARED_WEIGHTS
    inward, outward, direct, by_item = np.split(weights, ends)
    inward, by_item = inward.reshape(UNITS, FEATURES), by_item.reshape(items, FEATURES)
    inward[:] = rng.normal(0, FEATURES**-0.5, inward.shape)
    is_shared = np.arange(len(weights)) < SHARED_WEIGHTS
    precision = _PRECISION * np.clip(_AMPLE / max(len(right), 1), 1, 6)
    decay = np.where(is_shared, precision, _ITEM_PRECISION).astype(np.float32) / max(len(right), 1)
    velocity, power = np.zeros((2, len(weights)), np.float32)

    def forward(rows: Ints) -> tuple[Floats, Floats, Floats]:
        own = features[rows]
        levels = np.maximum(own @ inward.T, 0)
        linear = np.einsum("af,af->a", own, direct + by_item[item[rows]])
        return own, levels, offsets[rows] + levels @ outward + linear

    steps = min(_STEPS, _MOST_PASSES * len(right) // _BATCH)
    if steps < _MOST_PASSES:
        return np.zeros(0)
    for step in range(steps):
        if step == steps * 2 // 3:
            _, _, logits = forward(np.arange(first))
            if _loss(logits, right[:first]) >= _loss(offsets[:first], right[:first]):
                return np.zeros(0)
            first = 0
        batch = rng.integers(first, len(right), _BATCH)
        own, levels, logits = forward(batch)
        errors = (right[batch] - expit(logits)).astype(np.float32) / _BATCH
        on_inward = outward[:, None] * ((levels > 0).T @ (own * errors[:, None]))
        on_items: Any = (
            csc_array((errors, item[batch], np.arange(_BATCH + 1)), (items, _BATCH)) @ own
        )
        parts = on_inward.ravel(), errors @ levels, errors @ own, on_items.ravel()
        slope: NDArray[np.float32] = np.concatenate(parts)
        slope -= decay * weights
        velocity += 0.1 * (slope - velocity)
        power += max(0.01, 1 / (step + 1)) * (slope**2 - power)
        weights += _PACE * (1 - step / steps) * velocity / (np.sqrt(power) + 1e-8)
    return weights.astype(float).round(5)


def _loss(logits: Floats, right: Bools) -> float:
    return float(np.logaddexp(0, np.where(right, -logits, logits)).mean(dtype=float))
