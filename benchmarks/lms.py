"""What an LMS costs the server: a lecture's launches, its roster, and the queue of grades.

python -m benchmarks.lms
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks.common import print_rows
from engine.log import lms_platforms
from engine.log.store import Log
from engine.lti.registration import described
from items import BUNDLED_NAME
from tests.lms import GRADEBOOK, INSTRUCTOR, LEARNER, Lms, eventually
from tests.real_servers import serving

STUDENTS = 300
ACTIVITIES = 10  # that a student has opened, when the triggers are timed


def trigger_microseconds(log: Log) -> float:
    """What finishing an assessment or a topic adds to its transaction."""
    with log.writing():
        start = time.process_time()
        log.db.conn.executemany("INSERT INTO lms_work VALUES (?)", [(1,)] * 10_000)
        return (time.process_time() - start) * 100


def main(db: Path) -> None:
    rows = []
    with Lms() as lms, serving(BUNDLED_NAME, db) as server, Log(db) as log:
        process = psutil.Process(server["process"].pid)

        @contextmanager
        def timed(step: str) -> Iterator[None]:
            start = sum(process.cpu_times()[:2])
            yield
            rows.append([step, f"{(sum(process.cpu_times()[:2]) - start) / STUDENTS * 1e3:.2f}"])

        fields = lms.registration()
        deployments = [fields.pop("deployments")]
        lms_platforms.save(log, described(**fields), deployments)
        headers = {"Authorization": f"Bearer {server['secret']}"}
        web = httpx.Client(base_url=server["url"], headers=headers, timeout=90, trust_env=False)
        lms.tool_keys, lms.page_size = web.get("/lti/keys").json(), 50
        lms.launch(web, "teacher", [INSTRUCTOR])
        lms.members = [{"user_id": f"u{n}", "roles": [LEARNER]} for n in range(STUDENTS)]
        with timed("Roster, with the teacher's first page"):
            lms.launch(web, "teacher", [INSTRUCTOR])
            eventually(lambda: log.value("SELECT roster_asked FROM lms_classes"))
        for id in range(1, STUDENTS + 1):
            answers = [{"item": next(iter(log.run(1).item_ids)), "correct": True}]
            web.post(f"/api/students/{id}/practice", json={"answers": answers}).raise_for_status()
        with timed("Launch, with the student's first page"):
            for member in lms.members:
                lms.launch(web, member["user_id"], link="2", **{GRADEBOOK: ...}).raise_for_status()
        with timed("Sending a grade"):  # the link gets a column, so that all are owed
            lms.launch(web, "u0", link="2")
            eventually(lambda: len(lms.gradebook) == STUDENTS, 300)
        for link in range(3, ACTIVITIES + 2):
            lms.launch(web, "u0", link=str(link))
        rows.append([f"Owing {ACTIVITIES} grades", f"{trigger_microseconds(log) / 1e3:.3f}"])
    print_rows(["Step", "CPU ms a student"], rows, f"{STUDENTS} students of one course")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder, "log.db"))
