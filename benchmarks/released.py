"""Whole commands beside the released commit: python -m benchmarks.released [ROW ...]

Both versions start with no compiled code. The demo is timed so. Every other command is run on a
small input first, so that its time has no compiling in it.
"""

import argparse
import io
import os
import shlex
import subprocess
import sys
import tarfile
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.common import SHARED, Cost, cost_of, print_rows
from benchmarks.features import write_test

RELEASED = "a8e77f8"
CHECKOUT = Path(__file__).resolve().parents[1]
PEOPLE, FEW = 10_000, 200
CHAINS = 1_250, 5_000

_SAVE_MODEL = (
    "import kst, sys; kst.write_model(kst.Model(kst.read_structure(sys.argv[1])), sys.argv[2])"
)


class Row(NamedTuple):
    name: str  # what chooses it on the command line
    title: str
    command: str
    warming: str | None = None


def _rows(students: int) -> list[Row]:
    def data(path: str) -> str:
        return shlex.quote(str(SHARED / "data" / path))

    khan, dense = data("graphs/khan_2012.csv"), data("graphs/metacademy.csv")
    junyi = f"{data('logs/junyi_numbered.csv')} --structure {data('graphs/junyi_numbered.csv')}"
    simulating = "simulate ../few/test.csv --students 20"
    importing = "import ../few/pre.csv --structure ../few/test.csv --db few.db"
    evaluating = "evaluate ../few/test.csv ../few/pre.csv"
    study = f"--students {students} --seed 1"
    return [
        Row("demo", "demo, the first time", "demo"),
        Row("start", "--help", "--help", "--help"),
        Row("start", "validate, 16 items", "validate ../test.csv", "validate ../test.csv"),
        Row("start", "simulate, 20 students", simulating, simulating),
        Row(
            "simulate",
            f"simulate khan_2012, saved model, {students:,} students",
            f"simulate ../khan.json {study} --db saved.db",
            "simulate ../khan.json --students 20",
        ),
        Row(
            "simulate",
            f"simulate khan_2012, default prior, {students:,} students",
            f"simulate {khan} {study} --db default.db",
            f"simulate {khan} --students 20",
        ),
        Row("junyi", "import the Junyi log", f"import {junyi} --db junyi.db", importing),
        Row("junyi", "analyze that log", "analyze junyi.db --report r.html", "analyze few.db"),
        Row(
            "evaluate",
            "evaluate eth_math_36",
            f"evaluate {data('responses/eth_math_36/responses.csv')}",
            evaluating,
        ),
        Row(
            "evaluate",
            f"evaluate {PEOPLE:,} students",
            "evaluate ../test.csv ../pre.csv",
            evaluating,
        ),
        Row(
            "blim",
            f"fit a BLIM with standard errors, {PEOPLE:,} people",
            "fit ../test.csv ../pre.csv --kind blim --bootstrap 0 --standard-errors",
            "fit ../few/test.csv ../few/pre.csv --kind blim --bootstrap 2",
        ),
        Row("metacademy", "count metacademy", f"validate {dense}", f"validate {khan}"),
        Row("metacademy", "thin metacademy", f"simulate {dense} --students 1", simulating),
        *(
            Row("chain", f"{job.split()[0]} a chain of {size:,}", f"{job} ../{size}.csv", warming)
            for job, warming in [("validate", None), ("simulate --students 10", simulating)]
            for size in CHAINS
        ),
    ]


class Version:
    """Source code, with a folder to work in and a store of compiled code of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        folder.mkdir()
        own = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(folder / "compiled")}
        self._where = {"cwd": folder, "env": os.environ | own}
        self._warmed = {None}
        self.python(
            "-m", "compileall", "-q", *(source / name for name in ("kst", "engine", "items"))
        )

    def python(self, *arguments: object) -> Cost:
        return cost_of(list(map(str, arguments)), **self._where)

    def time(self, row: Row) -> Cost:
        if row.warming not in self._warmed:
            self._warmed.add(row.warming)
            self.python("-m", "engine.cli", *shlex.split(row.warming))
        return self.python("-m", "engine.cli", *shlex.split(row.command))


def write_inputs(folder: Path) -> None:
    (folder / "few").mkdir()
    for place, people in (folder, PEOPLE), (folder / "few", FEW):
        with chdir(place):
            write_test(people)
    for size in CHAINS:
        edges = (f"topic {a},topic {b}\n" for a, b in pairwise(range(size)))
        (folder / f"{size}.csv").write_text("prerequisite,item\n" + "".join(edges))


def main(chosen: list[str], students: int) -> None:
    rows = [row for row in _rows(students) if not chosen or row.name in chosen]
    with TemporaryDirectory() as scratch:
        folder, table = Path(scratch), []
        archive = subprocess.check_output(["git", "archive", RELEASED], cwd=CHECKOUT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as source:
            source.extractall(folder / "source", filter="data")
        released = Version(folder / "source", folder / "released")
        checkout = Version(CHECKOUT, folder / "checkout")
        write_inputs(folder)
        for row in rows:
            if "khan.json" in row.command:  # the released format, which both versions read
                released.python(
                    "-c", _SAVE_MODEL, SHARED / "data/graphs/khan_2012.csv", "../khan.json"
                )
            old, new = released.time(row), checkout.time(row)
            print(f"{row.title}: {old.seconds:.2f} s, now {new.seconds:.2f} s", file=sys.stderr)
            times = (
                old.seconds,
                new.seconds,
                old.seconds / new.seconds,
                old.processor,
                new.processor,
            )
            table.append(
                [row.title, *(f"{own:.2f}" for own in times), old.megabytes, new.megabytes]
            )
    pair = f"{RELEASED}", "now"
    header = [
        "Command",
        *(f"Seconds, {own}" for own in pair),
        "Times as fast",
        *(f"{what}, {own}" for what in ("Processor", "MB") for own in pair),
    ]
    print_rows(header, table, "Whole commands, with their start-up and their default workers")


if __name__ == "__main__":
    names = list(dict.fromkeys(row.name for row in _rows(1)))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(names))
    parser.add_argument("--students", type=int, default=20_000, help="for the rows of simulate")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(names):
        parser.error(f"There is no row {', '.join(sorted(unknown))}.")
    main(given.rows, given.students)
