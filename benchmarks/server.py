"""A server of its own, on loopback, under load and under SIGKILL.

python -m benchmarks.server        60 students at once
python -m benchmarks.server kills  50 kills, which take a few minutes; or `kills 5`
"""

import asyncio
import random
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.common import print_rows
from items import BUNDLED_NAME
from tests.real_servers import Connection, kills, serving

STUDENTS = 60
ANSWERS = 8  # each, in a run of the load test


async def _load(server: dict[str, Any], pages: bool, pause: float) -> list[object]:
    """Each student answers every `pause` seconds. A wait counts from when the answer was due."""
    waits: list[float] = []
    everyone = asyncio.Barrier(STUDENTS + 1)

    async def student(index: int) -> None:
        rng = random.Random(index)
        async with Connection(server["port"], server["secret"]) as connection:
            own = await connection.api("", name=f"{pages} {pause} {index}")
            home = "/s/" + own["link"].rpartition("/")[2]
            await connection.api(f"/{own['id']}/assessments", min_questions=ANSWERS)
            await everyone.wait()
            due = time.perf_counter() + pause * rng.random()
            for number in range(1, ANSWERS + 1):
                await asyncio.sleep(due - time.perf_counter())
                if pages:  # the answer, and then the page with the next question
                    await connection.send("POST", f"{home}/answer", f"number={number}&dont_know=1")
                    page = await connection.send("GET", home)
                    assert number == ANSWERS or re.search(f'"number" value="{number + 1}"', page)
                else:
                    path = f"/{own['id']}/answers"
                    await connection.api(path, number=number, correct=rng.random() < 0.5)
                waits.append(time.perf_counter() - due)
                due = due + pause if pause else time.perf_counter()

    students = asyncio.gather(*map(student, range(STUDENTS)), return_exceptions=True)
    await asyncio.wait_for(everyone.wait(), 120)
    start, cpu = time.perf_counter(), _cpu_seconds(server)
    errors = sum(error is not None for error in await asyncio.wait_for(students, 300))
    median, slow = np.percentile(waits, [50, 99]) * 1e3
    rate, cost = len(waits) / (time.perf_counter() - start), _cpu_seconds(server) - cpu
    return [round(rate), round(median), round(slow), errors, f"{cost / len(waits) * 1e3:.1f}"]


def _cpu_seconds(server: dict[str, Any]) -> float:
    parent = psutil.Process(server["process"].pid)
    return sum(sum(process.cpu_times()[:2]) for process in [parent, *parent.children()])


def load() -> None:
    rows = []
    for workers in 1, 2:
        with (
            TemporaryDirectory() as folder,
            serving(BUNDLED_NAME, Path(folder, "log.db"), "--workers", workers) as server,
        ):
            for pages, pause in (False, 0.0), (False, 1.0), (True, 0.0), (True, 1.0):
                pace = "one a second" if pause else "no pause"
                figures = asyncio.run(_load(server, pages, pause))
                rows.append([workers, "pages" if pages else "API", pace, *figures])
    header = ["Workers", "Through", "Each student", "Answers/s", "Median ms", "99% ms", "Errors"]
    header.append("CPU ms an answer")
    print_rows(header, rows, f"{STUDENTS} students at once, on the bundled course")


if __name__ == "__main__":
    if sys.argv[1:2] == ["kills"]:
        times = int(sys.argv[2]) if sys.argv[2:] else 50
        with TemporaryDirectory() as scratch:
            found = kills(BUNDLED_NAME, Path(scratch, "log.db"), times, 50)
        print_rows(list(found), [list(found.values())], "Answers and grades under SIGKILL")
    else:
        load()
