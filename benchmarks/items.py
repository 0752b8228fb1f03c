"""The item bank on the bundled course: python -m benchmarks.items [SEEDS]

No peer makes questions from data. Times are processor time, on one core.
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial
from time import process_time

from benchmarks.common import print_rows
from items import BUNDLED_COURSE
from items.bank import Bank
from items.check import check_course
from kst.formats.course import read_course

HOSTILE = {"9^9^9^9": "9^9^9^9", "1/0": "1/0", "a megabyte of digits": "9" * 1_000_000}


def milliseconds(job: Callable[[], object]) -> float:
    start = process_time()
    job()
    return 1000 * (process_time() - start)


def main(seeds: int = 200) -> None:
    course = read_course(BUNDLED_COURSE)
    once = {
        "Read the course": milliseconds(lambda: read_course(BUNDLED_COURSE)),
        "Open the bank, with guess rates": milliseconds(lambda: Bank(course.topics).guess_rates),
        "check_course": milliseconds(lambda: check_course(course)),
    }
    bank = Bank(course.topics)
    times: dict[str, list[float]] = {}
    for topic in bank.items:
        first = partial(bank.instance, topic, 0)
        times.setdefault("First instance, with parsing", []).append(milliseconds(first))
        start = process_time()
        instances = [bank.instance(topic, seed) for seed in range(seeds)]
        times.setdefault("An instance", []).append(1000 * (process_time() - start) / seeds)
        answers = {"its own answer": "", **HOSTILE}
        for name, text in answers.items():
            start = process_time()
            kinds = {i.check(text or i.answer.text).kind for i in instances}
            times.setdefault(f"Check {name}", []).append(1000 * (process_time() - start) / seeds)
            if kinds != {"retype" if text else "right"}:
                sys.exit(f"{topic}: {name} was judged {kinds}.")
    print_rows(["Once", "ms"], list(once.items()))
    print_rows(
        ["Each", "Median topic, ms", "Slowest topic, ms"],
        [[job, statistics.median(own), max(own)] for job, own in times.items()],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
