"""Every feature through each interface, at three sizes: python -m benchmarks.features [JOB ...]"""

import io
import sys
import warnings
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import pandas as pd

import engine
import kst
from benchmarks.common import best_time, cost_of, print_rows
from tests.real_servers import serving

SIZES = "small", "usual", "10x"
GRAPH_ITEMS = 20, 300, 3_000  # in graph.csv
PEOPLE = 100, 1_000, 10_000  # in the tables and the log
COURSE_ITEMS, TEST_ITEMS = 300, 16


def _graph(size):
    rng, items = np.random.default_rng(size), [f"topic {n}" for n in range(size)]
    pairs = [
        (items[rng.integers(max(0, q - 12), q)], items[q])
        for q in range(1, size)
        for _ in range(rng.integers(1, 3))
    ]
    return kst.Structure.from_prerequisites(pairs, items)


def write_test(people):
    """A short test's structure in test.csv, and simulated answers in pre.csv and post.csv."""
    test, rng = _graph(TEST_ITEMS), np.random.default_rng(0)
    kst.write_structure(test, "test.csv")
    known = np.array([[q in s for q in test.items] for s in kst.Model(test).sample(people, 0)])
    for name, guess in ("pre", 0.1), ("post", 0.3):
        right = rng.random(known.shape) < np.where(known, 0.9, guess)
        pd.DataFrame(right.astype(int), columns=test.items).to_csv(f"{name}.csv", index_label="id")


def _make_inputs(graph_items, people):
    for name, size in ("graph", graph_items), ("course", COURSE_ITEMS):
        kst.write_structure(_graph(size), f"{name}.csv")
    write_test(people)
    engine.simulate(_read("course"), people, "log.db", learn=5)


def _read(name):
    return kst.read_structure(f"{name}.csv")


def _answers():
    return kst.read_responses("pre.csv")


def _export():
    with engine.Log("log.db") as log:
        engine.export_table(log, io.StringIO())


def _jobs(people):
    """By name: the command's arguments, and the same work in Python."""
    return {
        "help": ("--help", None),
        "validate": ("validate graph.csv", lambda: kst.diagnose(_read("graph"))),
        "repair": ("repair graph.csv", lambda: kst.repair(_read("graph"))),
        "convert": (
            "convert graph.csv g.toml",
            lambda: kst.write_structure(_read("graph"), "g.toml"),
        ),
        "draw": ("draw graph.csv -o g.svg", lambda: engine.draw(_read("graph"), "g.svg")),
        "simulate-items": (
            "simulate graph.csv --students 100",
            lambda: engine.simulate(_read("graph"), 100),
        ),
        "simulate": (
            f"simulate course.csv --students {people}",
            lambda: engine.simulate(_read("course"), people),
        ),
        "analyze": (
            "analyze log.db --report r.html",
            lambda: engine.validity_report(engine.analyze("log.db")),
        ),
        "export": ("export log.db out.csv", _export),
        "import": (
            "import pre.csv --db a.db --structure test.csv",
            lambda: engine.import_responses("pre.csv", "b.db", _read("test")),
        ),
        "validate-data": (
            "validate test.csv pre.csv --fit never",
            lambda: kst.agreement(_read("test"), _answers()),
        ),
        "iita": ("build iita pre.csv", lambda: kst.iita(_answers())),
        "fit-blim": (
            "fit test.csv pre.csv --kind blim --bootstrap 0",
            lambda: kst.fit(_read("test"), _answers(), kind="blim"),
        ),
        "fit": ("fit test.csv pre.csv", lambda: kst.fit(_read("test"), _answers())),
        "learn": ("learn pre.csv", lambda: kst.learn(_answers())),
        "evaluate": (
            "evaluate test.csv pre.csv",
            lambda: engine.evaluate(_answers(), _read("test")),
        ),
        "gain": (
            "gain pre.csv post.csv --options 4",
            lambda: engine.measure_gain("pre.csv", "post.csv", 4),
        ),
        "critical": (
            f"critical --students {people} --options 4",
            lambda: engine.table_test(people, 0.5, 4),
        ),
    }


def _command(arguments):
    cost = cost_of(["-m", "engine.cli", *arguments.split()])
    return f"{cost.seconds:.2f}", cost.megabytes


def _over_http(students):
    """Seconds for a request, once a class of so many students has been assessed."""
    with serving("course.csv", Path("live.db")) as server:
        secret = {"Authorization": f"Bearer {server['secret']}"}
        with httpx.Client(base_url=f"{server['url']}/api", headers=secret, timeout=60) as api:

            def call(path, **body):
                return api.request(
                    "POST" if body else "GET", path, json=body or None
                ).raise_for_status()

            waits = []
            for number in range(students):
                home = f"/students/{call('/students', name=str(number)).json()['id']}"
                question = call(f"{home}/assessments", max_questions=8).json()["question"]
                while question:
                    reply = call(
                        f"{home}/answers", number=question["number"], correct=number % 2 == 0
                    )
                    waits.append(reply.elapsed.total_seconds())
                    question = reply.json()["next"]
            times = {"answer": float(np.median(waits))}
            for path in f"{home}/result", "/students", "/results.csv", "/answers.csv":
                times[path.rpartition("/")[2]] = best_time(lambda path=path: call(path))
            return times


def main(chosen=()):
    rows, requests = {}, {}
    for graph_items, people in zip(GRAPH_ITEMS, PEOPLE, strict=True):
        with TemporaryDirectory() as folder, chdir(folder):
            _make_inputs(graph_items, people)
            for name, (arguments, call) in _jobs(people).items():
                if chosen and name not in chosen:
                    continue
                if call and people == PEOPLE[0]:
                    call()  # compiles and imports
                    Path("b.db").unlink(missing_ok=True)
                python = f"{best_time(call, runs=1):.3f}" if call else None
                rows.setdefault(name, []).extend([python, *_command(arguments)])
            if not chosen or "http" in chosen:
                for name, seconds in _over_http(people // 10).items():
                    requests.setdefault(name, []).append(f"{seconds * 1e3:.1f}")
    header = [f"{size}: {what}" for size in SIZES for what in ("Python", "command", "MB")]
    print_rows(["Job", *header], [[name, *row] for name, row in rows.items()], "Seconds")
    header = ["Request", *(f"{people // 10:,} students" for people in PEOPLE)]
    print_rows(header, [[name, *row] for name, row in requests.items()], "HTTP, milliseconds")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    main(sys.argv[1:])
