"""Reading large tables of answers: python -m benchmarks.reading"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import kst
from benchmarks.common import print_rows

ROWS = 250_000, 1_000_000, 2_000_000


def _tables(rows):
    rng = np.random.default_rng(0)
    seconds = 1_700_000_000 + rng.integers(0, 30_000_000, rows)
    plain = pd.DataFrame(
        {
            "student": np.char.add("s", rng.integers(0, rows // 100, rows).astype(str)),
            "item": np.char.add("topic ", rng.integers(0, 300, rows).astype(str)),
            "correct": rng.integers(0, 2, rows),
        }
    )
    yield "Student, item and mark", plain
    asked = plain.assign(question=rng.integers(0, 20_000, rows))
    yield "With a question and Unix time", asked.assign(time=seconds)
    yield "With a question and ISO time", asked.assign(time=pd.to_datetime(seconds, unit="s"))


def _seconds(path):
    start = time.process_time()
    kst.read_responses(path)
    return time.process_time() - start


if __name__ == "__main__":
    found = {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for rows in ROWS:
            for name, table in _tables(rows):
                table.to_csv(path, index=False)
                found.setdefault(name, []).append(min(_seconds(path) for _ in range(2)))
    header = ["Processor seconds", *(f"{rows:,} rows" for rows in ROWS)]
    print_rows(header, [[name, *times] for name, times in found.items()])
