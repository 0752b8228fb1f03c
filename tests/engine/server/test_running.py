"""Real servers, each started by the test on a free port of the loopback address."""

import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from real_servers import client, kills, serving

from engine.log import access, erasure, roster
from engine.log.store import Log


def test_three_kills_lose_and_double_nothing(course, tmp_path):
    found = kills(course, tmp_path / "class.db", times=3, students=8)
    assert found["Logged"] == found["Acknowledged"] >= 72
    assert found["Sent again"] > 0
    assert found["Grades taken"] >= 16
    assert found["Students who differ"] == found["Grades that differ"] == 0


def test_two_workers_serve_a_log_that_is_analyzed_meanwhile(cli, course, room, capfd):
    old, db = access.new_secret(room.log), room.log.path
    with serving(course, db, "--workers", 2, "--new-secret", "--min-questions", 6) as server:
        assert server["url"].startswith("http://127.0.0.1:")
        assert not access.with_secret(room.log, old)
        headers = {"Authorization": f"Bearer {server['secret']}", "Connection": "close"}
        api = httpx.Client(base_url=server["url"], headers=headers, timeout=90, trust_env=False)

        def twice(path, **body):
            first, second = pool.map(lambda _: api.post(path, json=body).json(), range(2))
            assert first == second
            return first

        with api, ThreadPoolExecutor(2) as pool:
            answers = 0
            for n in range(1, 5):
                link = api.post("/api/students", json={"name": f"S{n}"}).json()["link"]
                assert api.get(link).is_success
                for knows in ["Add"][: n % 2], ["Add", "Subtract"]:
                    question = twice(f"/api/students/{n}/assessments", kind="initial")["question"]
                    while question:
                        body = {"number": question["number"], "correct": question["item"] in knows}
                        question = twice(f"/api/students/{n}/answers", **body)["next"]
                        answers += 1
            number = twice("/api/students/1/assessments")["question"]["number"]
            assert room.log.value("SELECT count(*) FROM answers") == answers
            assert cli.json("analyze", db, "--workers", 1)["assessments"] == 8
            assert cli.json("gain", db, "--workers", 1)["overall"]["change"] > 1
            cli("fit", course, db, "--output", "fitted.json")
            twice("/api/students/1/answers", number=number, correct=True)
            assert room.log.value("SELECT count(*) FROM answers") == answers + 1
    with pytest.raises(ConnectionError):  # the workers end with their parent
        for _ in range(200):
            socket.create_connection(("127.0.0.1", server["port"])).close()
            time.sleep(0.05)
    printed = "".join(capfd.readouterr())
    assert link.rpartition("/")[2] not in printed
    assert "Traceback" not in printed


def test_the_secret_is_shown_only_at_the_first_start_and_ctrl_c_is_quiet(course, room, capfd):
    access.new_secret(room.log)
    with serving(course, room.log.path, "--url", "https://math.example.org/") as server:
        assert (server["secret"], server["url"]) == (None, "https://math.example.org")
        assert httpx.get(
            f"http://127.0.0.1:{server['port']}", timeout=60, trust_env=False
        ).is_success
        server["process"].send_signal(signal.SIGINT)
        assert server["process"].wait(30) == 0
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("workers", [1, 2])
def test_after_sigterm_the_logs_own_file_has_everything(course, tmp_path, workers):
    db, copy = tmp_path / "class.db", tmp_path / "copy.db"
    with (
        serving(course, db, "--workers", workers) as server,
        client(server, server["secret"]) as api,
    ):
        api.post("/api/students", json={"name": "Ada"}).raise_for_status()
        with Log(db) as idle:  # another program has it open, so closing alone would not do
            idle.runs()
            server["process"].terminate()
            assert server["process"].wait(30) == 0
            subprocess.run(["cp", db, copy], check=True)
    with Log(copy) as log:
        assert log.value("SELECT name FROM students") == "Ada"


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the size of a process's files.")
def test_an_erasure_without_room_says_so_and_is_finished_later(course, room):
    import resource

    def is_in_the_files():
        return subprocess.run(["grep", "-qs", "Zebulon", db, f"{db}-wal"]).returncode == 0

    db, (gone,) = room.log.path, roster.enrol(room.log, ["Zebulon"])
    roster.enrol(room.log, [f"{n:0100}" for n in range(2000)])
    room.log.gather()
    with serving(course, db, "--new-secret") as server, client(server, server["secret"]) as api:
        pid, unlimited = server["process"].pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (db.stat().st_size // 2, unlimited))
        reply = api.delete(f"/api/students/{gone.id}")
        assert (reply.status_code, "keeps trying" in reply.text) == (202, True)
        assert api.get(f"/api/students/{gone.id}").status_code == 404
        page = api.post("/teacher/sign-in", data={"secret": server["secret"]})
        assert "traces may remain" in page.text
    assert erasure.is_unfinished(room.log)
    with serving(course, db):  # another start, with room
        deadline = time.monotonic() + 60
        while erasure.is_unfinished(room.log):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert not is_in_the_files()


def test_mistakes_at_the_start_get_a_message_and_make_no_log(cli, course, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.error("serve", course, "--port", taken.getsockname()[1])
    assert "scheme and host" in cli.error("serve", course, "--url", "math.example.org")
    assert "not a kst log" in cli.error("serve", "elementary-math", "--port", 0, "--db", course)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "kst-engine[serve]" in cli.error("serve", course)
    assert list(tmp_path.iterdir()) == [course]
