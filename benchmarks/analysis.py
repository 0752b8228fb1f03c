"""The validity study: `python -m benchmarks.analysis [scale [DB] | careless | review | logs]`."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np

import engine
import kst
from benchmarks.common import SHARED, print_rows
from engine.analysis.validity.careless import CarelessModel
from engine.analysis.validity.review import HIGH_CARELESS
from engine.analysis.validity.study import analyze
from engine.simulation.population import Population

GRAPHS, LOGS = SHARED / "data/graphs", SHARED / "data/logs"
PAPER = 125_786  # assessments


def run_kst(*arguments: object) -> tuple[dict, float, float, float]:
    """On one core: the command's JSON, its seconds, its processor seconds and its peak in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "engine.cli", *map(str, arguments), "--workers=1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        found = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    return found, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def double(db: Path) -> None:
    """Copy every student's rows under new ids. That is good for timing only."""
    with closing(sqlite3.connect(db)) as log, log:
        (size,) = log.execute("SELECT max(id) FROM assessments").fetchone()
        moved = {name: f"{name} + {size}" for name in ("id", "student", "assessment")}
        moved["name"] = f"name || '+{size}'"
        for table in "students", "assessments", "answers", "walks":
            columns = [row[1] for row in log.execute(f"PRAGMA table_info({table})")]
            copied = ", ".join(moved.get(column, column) for column in columns)
            log.execute(f"INSERT INTO {table} SELECT {copied} FROM {table}")


def scale(folder: Path, given: str | None = None) -> None:
    """A log that is given or, without one, copies of a small one up to the paper's size."""
    db, rows = Path(given or folder / "scale.db"), []
    if not given:
        structure = kst.read_structure(GRAPHS / "khan_2012.csv")
        engine.simulate(structure, -(-PAPER // 256), db, learn=16, min_questions=25)
    for doublings in [0] if given else [6, 1, 1]:
        for _ in range(doublings):
            double(db)
        found, *costs = run_kst("analyze", db, "--report", folder / "report.html")
        rows.append([found["assessments"], found["answers"], found["walks"], *costs])
    header = ["Assessments", "Answers", "Walks", "Seconds", "Processor", "MB"]
    print_rows(header, rows, "kst analyze --report, on one core")


def careless(_: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    for guess in 0, 0.02, 0.25:
        for epsilon, gamma in (0.05, 0.5), (0.19, 0.3), (0.19, 0.7), (0.35, 0.5):
            right = np.where(rng.random((4_000, 300)) < gamma, 1 - epsilon, guess)
            cell = 2 * (rng.random(right.shape) < right) + (rng.random(right.shape) < right)
            counts = np.array([(cell == n).sum(axis=1) for n in range(4)])
            found = [r for r in CarelessModel(counts, guess, "chi-square").results() if not r.cause]
            bias = np.mean([r.epsilon for r in found]) - epsilon
            covered = np.mean([r.low <= epsilon <= r.high for r in found])
            rows.append([float(guess), epsilon, gamma, len(found), bias, covered])
    header = ["Guess", "Epsilon", "Gamma", "Estimable", "Bias", "Coverage of 95%"]
    print_rows(header, rows, "Careless rates of 4,000 simulated items with 300 pairs each")


def review(folder: Path) -> None:
    """Three items of middling depth: one placed too early, one too late, and one error-prone."""
    truth, rows = kst.read_structure(GRAPHS / "geometry.csv"), []
    relation = truth.surmise_relation()
    needs = {q: {a for a, b in relation if b == q != a} for q in truth.items}
    for seed in range(6):
        rng = np.random.default_rng(seed)
        known = Population(kst.Model(truth), seed)
        share = known.draw([rng] * 500)[1][:, truth.notion_of].mean(axis=0)

        def pick(low: float, high: float, rng=rng, share=share) -> str:
            return truth.items[rng.choice(np.flatnonzero((low < share) & (share < high)))]

        early, late, prone = pick(0.1, 0.3), pick(0.7, 0.9), pick(0.4, 0.6)
        edges = [(a, b) for b in needs for a in needs[b] if not {a, b} & {early, late}]
        edges.append((pick(0.02, 0.1), late))
        believed = kst.Structure.from_prerequisites(edges, truth.items)
        faults = {"true_structure": truth, "true_careless": {prone: 0.5}}
        engine.simulate(believed, 8_000, db := folder / f"{seed}.db", seed, learn=8, **faults)
        signs = analyze(db, bootstrap=0).review.groupby("item").sign.agg(", ".join)
        planted = [signs.get(item, "missed") for item in (early, late, prone)]
        others = signs.drop([early, late, prone], errors="ignore")
        slips = dict(zip(truth.items, known.careless[0], strict=True))
        # A planted fault spoils some other items' walks, and hundreds of walks leave no doubt.
        false = [q for q, own in others.items() if slips[q] < HIGH_CARELESS and own != "mastery"]
        rows.append([seed, *planted, len(others), len(false)])
    others = f"Listed of {len(needs) - 3} others"
    header = ["Seed", "Too early", "Too late", "Error-prone", others, "Within the thresholds"]
    print_rows(header, rows, "The review list of 8,000 simulated students")


def logs(folder: Path) -> None:
    rows = []
    for name, options in {
        "assistments15.tsv": [],
        "junyi_numbered.csv": ["--structure", GRAPHS / "junyi_numbered.csv"],
    }.items():
        db = folder / f"{name}.db"
        imported, _, seconds, _ = run_kst("import", LOGS / name, "--db", db, *options)
        found, _, analysis, _ = run_kst("analyze", db, "--report", folder / "report.html")
        figures = [found["headline"][f]["estimate"] for f in ("auroc_before", "auroc", "phi")]
        rows.append([name, imported["answers"], seconds, analysis, *figures])
    header = ["Log", "Answers", "Import, s", "Analyze, s", "AUROC before", "AUROC", "Median phi"]
    print_rows(header, rows, "Real logs with answers held out, in processor seconds")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    part, *rest = sys.argv[1:] or ["scale"]
    with tempfile.TemporaryDirectory() as scratch:
        {f.__name__: f for f in (scale, careless, review, logs)}[part](Path(scratch), *rest)
