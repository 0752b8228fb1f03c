"""Graphs of any size, by seed. The benchmarks use them too."""

import numpy as np

import kst


def random_graph(
    size: int, prerequisites: int, seed: int, reach: int | None = None
) -> kst.Structure:
    """Each item needs a few of the `reach` items before it."""
    rng = np.random.default_rng(seed)
    items = [f"q{n}" for n in range(size)]
    pairs = [
        (items[p], items[q])
        for q in range(1, size)
        for p in rng.integers(max(0, q - (reach or q)), q, prerequisites)
    ]
    return kst.Structure.from_prerequisites(pairs, items)
