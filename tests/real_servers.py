"""`kst serve` in a process of its own, on loopback. The benchmarks use it too."""

import asyncio
import itertools
import json
import random
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from tests.lms import Lms


@contextmanager
def serving(course: object, db: Path, *options: object) -> Iterator[dict[str, Any]]:
    """`kst serve` on a free port. Leaving the block kills it."""
    arguments = "serve", course, "--db", db, "--port", 0, "--json", *options
    command = [sys.executable, "-m", "engine.cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline()) | {"process": process}
        finally:
            process.kill()


class Connection:
    """Just enough HTTP. A full client would take more of the two cores than the server does."""

    def __init__(self, port: int, secret: str) -> None:
        self._port, self._secret = port, secret

    async def __aenter__(self) -> "Connection":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def send(self, method: str, path: str, body: str = "") -> str:
        kind = "json" if path.startswith("/api") else "x-www-form-urlencoded"
        self._writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/{kind}\r\n"
            f"Authorization: Bearer {self._secret}\r\nContent-Length: {len(body)}\r\n\r\n"
            f"{body}".encode()
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        length = int(head.partition("content-length: ")[2].split()[0])
        text = (await self._reader.readexactly(length)).decode()
        if int(head.split()[1]) >= 400:
            raise RuntimeError(f"{head.splitlines()[0]}: {text[:200]}")
        return text

    async def api(self, path: str, **body: object) -> Any:
        return json.loads(await self.send("POST", f"/api/students{path}", json.dumps(body)))


class _Pupil:
    """Takes assessments and walks by turns, and sends again whatever got no reply."""

    def __init__(self, index: int) -> None:
        self.name, self._rng = f"Pupil {index}", random.Random(index)
        self.acknowledged: list[tuple[str, int]] = []
        self.unanswered: tuple[int, str, bool] | None = None  # sent, but without a reply
        self._turns = itertools.cycle(["assessments", "walks", "walks"])

    async def work(self, port: int, secret: str, to_the_end: bool) -> None:
        async with Connection(port, secret) as connection:
            own = await connection.api("", name=self.name)
            home, question = f"/{own['id']}", own["question"]
            while to_the_end or self.unanswered:
                if not self.unanswered:
                    question = question or await self._begin(connection, home, own["stage"])
                    self.unanswered = question["number"], question["item"], self._rng.random() < 0.6
                number, item, correct = self.unanswered
                reply = await connection.api(f"{home}/answers", number=number, correct=correct)
                self.acknowledged.append((item, int(correct)))
                self.unanswered, question, own["stage"] = None, reply["next"], "choosing"

    async def _begin(self, connection: Connection, home: str, stage: str) -> Any:
        if stage != "waiting" and next(self._turns) == "walks":
            result = json.loads(await connection.send("GET", f"/api/students{home}/result"))
            for item in result["choices"][:1]:
                return (await connection.api(f"{home}/walks", item=item))["question"]
        # Short ones, so that grades change between any two kills.
        return (await connection.api(f"{home}/assessments", max_questions=4))["question"]


async def _until_killed(
    pupils: list[_Pupil], server: dict[str, Any], secret: str, is_ripe: Callable[[], object]
) -> None:
    def count() -> int:
        return sum(len(pupil.acknowledged) for pupil in pupils)

    async def work(pupil: _Pupil) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            await pupil.work(server["port"], secret, True)

    enough, working = count() + 3 * len(pupils), asyncio.gather(*map(work, pupils))
    while count() < enough and not working.done():
        await asyncio.sleep(0.01)
    await asyncio.sleep(random.uniform(0, 0.3))
    latest = time.monotonic() + 3
    while not is_ripe() and time.monotonic() < latest:
        await asyncio.sleep(0.01)
    server["process"].kill()
    await working


def _logged(db: Path) -> dict[str, list[tuple[str, int]]]:
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = connection.execute(
            "SELECT students.name, items.name, correct FROM ("
            "  SELECT assessment, 0 AS walk, trial AS step, item, correct FROM answers UNION ALL"
            "  SELECT assessment, walk, step, item, correct"
            "  FROM steps JOIN walks USING (assessment, walk)"
            ") JOIN assessments ON assessments.id = assessment JOIN items ON items.id = item "
            "JOIN students ON students.id = student ORDER BY student, assessment, walk, step"
        ).fetchall()
    return {name: [r[1:] for r in own] for name, own in itertools.groupby(rows, lambda r: r[0])}


def client(server: dict[str, Any], secret: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {secret}"}
    options = {"timeout": 90, "trust_env": False, "follow_redirects": True}
    return httpx.Client(base_url=server["url"], headers=headers, **options)


def _launch_all(lms: Lms, web: httpx.Client, secret: str, pupils: list[_Pupil]) -> None:
    """Each opens two activities, in the class where the API looks for a name."""
    page = web.post("/teacher/sign-in", data={"secret": secret})
    key = re.findall('name="form_key" value="(.*?)"', page.text)[0]
    web.post("/teacher/lms/new", data=lms.registration() | {"form_key": key}).raise_for_status()
    lms.tool_keys, lms.title = web.get("/lti/keys").json(), "Students"
    for pupil, kind in itertools.product(pupils, ("learning", "assessment")):
        lms.launch(web, pupil.name, link=kind, activity=kind, name=pupil.name).raise_for_status()


def _slow_and_shaky(lms: Lms, on_their_way: list[object]) -> Any:
    def trouble(call: Any) -> Any:
        on_their_way.append(call)
        time.sleep(0.2)
        on_their_way.remove(call)
        return len(lms.calls) % 50 == 49 and (503, "", {"Retry-After": "1"})

    return trouble


def _grades_that_differ(lms: Lms, web: httpx.Client) -> int:
    """From what the API says that students can do, once the server has had time to send them."""
    topics, earned = len(web.get("/api/course").json()["items"]), {}
    for own in web.get("/api/students").json():
        if (result := web.get(f"/api/students/{own['id']}/result")).is_success:
            earned[own["name"], "learning"] = len(result.json()["state"]), topics
            earned[own["name"], "assessment"] = 1, 1
    keys, deadline = {*earned, *((s, link) for link, s in lms.gradebook)}, time.monotonic() + 120
    while differing := sum(lms.grade(*key) != earned.get(key) for key in keys):
        if time.monotonic() > deadline:
            break
        time.sleep(0.1)
    return differing


def kills(course: object, db: Path, times: int, students: int) -> dict[str, int]:
    """Compare what was acknowledged with what the log holds in the end, answer by answer.

    The students come from a slow LMS that fails now and then, and whose gradebook is compared too.
    """
    pupils, in_flight, on_their_way, cut_off = list(map(_Pupil, range(students))), 0, [], 0
    with Lms() as lms:
        for number in range(times):
            with serving(course, db) as server:
                if not number:
                    with client(server, secret := server["secret"]) as web:
                        _launch_all(lms, web, secret, pupils)
                    lms.trouble = _slow_and_shaky(lms, on_their_way)
                # Every second kill waits a little for a call to the LMS to be under way.
                is_ripe = on_their_way.__len__ if number % 2 else lambda: True
                asyncio.run(asyncio.wait_for(_until_killed(pupils, server, secret, is_ripe), 120))
                cut_off += len(on_their_way)
            in_flight += sum(pupil.unanswered is not None for pupil in pupils)
        with serving(course, db) as server, client(server, secret) as web:
            for pupil in pupils:
                asyncio.run(pupil.work(server["port"], secret, False))
            differing = _grades_that_differ(lms, web)
    logged = _logged(db)
    return {
        "Kills": times,
        "Acknowledged": sum(len(pupil.acknowledged) for pupil in pupils),
        "Sent again": in_flight,
        "Logged": sum(map(len, logged.values())),
        "Students who differ": sum(logged.get(p.name, []) != p.acknowledged for p in pupils),
        "Grades taken": len(lms.scores),
        "LMS calls cut off": cut_off,
        "Grades that differ": differing,
    }
