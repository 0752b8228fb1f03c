"""The marker's verdicts and speed: python -m benchmarks.marking [PAIRS] [GARBLED] [SEED]

Times are processor time, on one core. Each includes reading the key.
"""

import random
import statistics
import sys
from time import process_time

import items
from benchmarks.common import print_rows
from tests.marking_pairs import KEYS, garble, pairs


def timed(key: str, typed: str, form: str) -> tuple[str, float]:
    start = process_time()
    kind = items.mark(key, typed, form).kind
    return kind, 1000 * (process_time() - start)


def main(count: int = 10_000, garbled: int = 20_000, seed: int = 0) -> None:
    draw, mistakes = random.Random(seed), 0
    times = {"The first, with imports": [timed("x", "x", "equivalent")[1]], "Pairs": []}
    for key, typed, verdict in pairs(draw, count):
        kind, milliseconds = timed(key, typed, "equivalent")
        times["Pairs"].append(milliseconds)
        if kind != verdict:
            mistakes += 1
            print(f"{kind}, not {verdict}: {typed!r} for {key!r}")
    cases = [(key, garble(draw, key), form) for form, key in draw.choices(KEYS, k=garbled)]
    times["Garbled"] = [timed(*case)[1] for case in cases]
    print_rows(
        ["Answers", "Number", "Median, ms", "Slowest, ms"],
        [[name, len(own), statistics.median(own), max(own)] for name, own in times.items()],
    )
    print(f"The slowest garbled one: {max(zip(times['Garbled'], cases, strict=True))[1]}")
    print(f"Wrong verdicts: {mistakes} of {count:,}")
    sys.exit(bool(mistakes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
