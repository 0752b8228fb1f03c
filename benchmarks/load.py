"""A default server on loopback, under 2,000 students with a year of history each.

python -m benchmarks.load [LOG]   LOG keeps the students, who take minutes to build
"""

import asyncio
import json
import random
import re
import resource
import sys
import time
from dataclasses import dataclass, field
from html import unescape
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil
import uvloop

import kst
from benchmarks.common import print_rows
from benchmarks.teaching import SEED, START, copy_student
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import links, roster, timeline
from engine.log.backup import backup
from engine.log.store import Log
from engine.simulation.school_class import SimulatedClass
from items import BUNDLED_COURSE, BUNDLED_NAME
from tests.real_servers import Connection, serving

STUDENTS = 2_000
ORIGINALS = 8  # who work through the year, and are then copied
SECONDS = 10  # of each measurement
CHECKED = 10  # every so many students are in a progress check; the others learn
RUNS = [  # workers, through the pages, answers a second that are offered
    *((1, False, rate) for rate in (100, 200, 400, 1_000)),
    *((1, True, rate) for rate in (100, 200)),
    *((2, False, rate) for rate in (300, 1_000)),
]


def build(db: Path) -> None:
    with Log(db, create=True) as log:
        room = Classroom(log, publish(log, kst.read_course(BUNDLED_COURSE), simulated=True).id)
        options = {"planted": {}, "learning": 0.15, "start": START - 365 * 86_400}
        own = SimulatedClass(room, ORIGINALS, SEED, own_questions=True, **options)
        own.assess()
        own.work(179, walks=1, check_every=20)
        with log.writing():
            for n, member in zip(range(STUDENTS), cycle(own.members)):
                copy_student(log, member.id, f"Copy {n}", f"Class {n // 25}")
            # Else copies would draw the same instances, which the server has at hand.
            log.db.execute("UPDATE assessments SET seed = id")


@dataclass
class Student:
    """Answers on a schedule, whatever the server does. A wait counts from when it was due."""

    id: int
    home: str
    connection: Connection
    number: int | None = None  # of the open question
    rng: random.Random = field(default_factory=random.Random)

    async def begin(self) -> None:
        path, options = f"/{self.id}", {"own_questions": False}
        if self.id % CHECKED:
            result = json.loads(await self.connection.send("GET", f"/api/students{path}/result"))
            begun = await self.connection.api(
                f"{path}/walks", item=result["next"][0]["item"], **options
            )
        else:
            begun = await self.connection.api(f"{path}/assessments", **options)
        self.number = begun["question"]["number"]

    async def through_api(self) -> None:
        if self.number is None:
            await self.begin()
        answer = {"correct": True} if self.rng.random() < 0.7 else {"text": "17"}
        reply = await self.connection.api(f"/{self.id}/answers", number=self.number, **answer)
        self.number = reply["next"] and reply["next"]["number"]

    async def through_pages(self) -> None:
        """The answer, the page that explains it, and the page with what comes next."""
        send, home = self.connection.send, self.home
        await send("POST", f"{home}/answer", f"number={self.number}&dont_know=1")
        if self.id % CHECKED:
            await send("GET", f"{home}/answers/{self.number}")
        page = await send("GET", home)
        if topic := re.search('name="topic" value="(.*?)"', page):
            await send("POST", f"{home}/learn", urlencode({"topic": unescape(topic[1])}))
            page = await send("GET", home)
        self.number = int(re.findall(r'name="number" value="(\d+)"', page)[0])


async def _measure(server: dict[str, Any], homes: dict[int, str], runs: list) -> list[list[object]]:
    students = []
    for id, home in homes.items():
        connection = await Connection(server["port"], server["secret"]).__aenter__()
        students.append(student := Student(id, home, connection, rng=random.Random(id)))
        for _ in range(student.rng.randint(1, 4)):  # so that their walks do not end in step
            await student.through_api()
        if id % 100 == 0:
            await asyncio.gather(
                *(own.connection.send("GET", "/static/logo.svg") for own in students)
            )
    return [[*run, *await _offer(server, students, *run[1:])] for run in runs]


async def _offer(server: dict[str, Any], students: list[Student], pages: bool, rate: int) -> list:
    for student in students:
        if pages and student.number is None:
            await student.begin()
    pause, waits = len(students) / rate, []
    start, cpu = time.perf_counter(), _cpu_seconds(server)

    async def work(student: Student) -> None:
        due = start + pause * student.rng.random()
        while due < start + SECONDS:
            await asyncio.sleep(due - time.perf_counter())
            await (student.through_pages if pages else student.through_api)()
            waits.append(time.perf_counter() - due)
            due += pause

    await asyncio.wait_for(asyncio.gather(*map(work, students)), 20 * SECONDS)
    taken, cost = len(waits) / (time.perf_counter() - start), _cpu_seconds(server) - cpu
    median, slow = np.percentile(waits, [50, 99]) * 1e3
    return [round(taken), round(median), round(slow), f"{cost / len(waits) * 1e3:.1f}"]


def _cpu_seconds(server: dict[str, Any]) -> float:
    parent = psutil.Process(server["process"].pid)
    return sum(sum(process.cpu_times()[:2]) for process in [parent, *parent.children()])


def main(kept: Path | None) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 16_384), most))
    with TemporaryDirectory() as folder:
        if not (db := kept or Path(folder, "built.db")).exists():
            build(db)
        start = time.perf_counter()
        copy = backup(db, Path(folder, "copy.db"))
        facts = {
            "Backup, s": round(time.perf_counter() - start, 1),
            "MB": copy.stat().st_size // 10**6,
        }
        with Log(copy) as log, log.writing():
            facts["Answers"] = timeline.count(log, [1])
            copies = [own for own in roster.students(log) if own.name.startswith("Copy")]
            homes = {own.id: f"/s/{links.issue_link(log, own.id)}" for own in copies}
        rows = []
        for workers in sorted({run[0] for run in RUNS}):
            with serving(BUNDLED_NAME, copy, "--workers", workers, "--new-secret") as server:
                rows += uvloop.run(_measure(server, homes, [r for r in RUNS if r[0] == workers]))
    print_rows(list(facts), [list(facts.values())], f"A log of {STUDENTS:,} simulated students")
    header = ["Workers", "Pages", "Offered/s", "Taken/s", "Median ms", "99% ms", "CPU ms an answer"]
    print_rows(header, rows, f"{STUDENTS:,} students at once")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
