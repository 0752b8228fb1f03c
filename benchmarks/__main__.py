"""All timings, with the peers beside them: python -m benchmarks"""

import subprocess
import sys

TIMINGS = (
    "features",
    "reading",
    "assessment",
    "live",
    "structures speed",
    "classical",
    "tracing speed",
    "gain speed",
    "growth speed",
    "items",
    "load",
    "lms",
    "classroom",
    "teaching speed",
    "released",
)

for timing in TIMINGS:
    print(f"\n# {timing}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{timing}".split()], check=True)
