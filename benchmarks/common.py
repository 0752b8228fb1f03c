"""What the benchmarks share."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kst
from engine.cli.output import print_table as print_rows

__all__ = ["SHARED", "best_time", "print_rows", "random_graph"]

SHARED = Path(os.environ.get("KST_SHARED", Path(__file__).parents[2] / "shared")).resolve()


def best_time(job: Callable[[], object], runs: int = 3) -> float:
    """Seconds for the quickest of some runs, which is the one least disturbed by other work."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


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
