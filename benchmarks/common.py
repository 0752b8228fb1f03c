"""What the benchmarks share."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from kst.results import Grid

SHARED = Path(os.environ.get("KST_SHARED", Path(__file__).parents[2] / "shared")).resolve()


def best_time(job: Callable[[], object], runs: int = 3) -> float:
    """Seconds for the quickest of some runs, which is the one least disturbed by other work."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_rows(header, rows, title=""):
    print(Grid(header, list(rows), title), end="\n\n", flush=True)
