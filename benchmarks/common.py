"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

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


class Cost(NamedTuple):
    seconds: float
    processor: float
    megabytes: int  # the peak of the largest process


# Started from the benchmark itself, a command would inherit its peak memory.
_MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss >> 10)
sys.exit(done.stderr if done.returncode else 0)
"""


def cost_of(arguments: list[str], **where) -> Cost:
    """Of a new Python process with these arguments. `where` is `cwd` and `env`."""
    command = [sys.executable, "-c", _MEASURING, *arguments]
    seconds, processor, peak = subprocess.check_output(command, **where).split()
    return Cost(float(seconds), float(processor), int(peak))


def print_rows(header, rows, title=""):
    print(Grid(header, list(rows), title), end="\n\n", flush=True)
