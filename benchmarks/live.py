"""What one answer costs a server, without HTTP: python -m benchmarks.live [--profile]"""

import cProfile
import pstats
import random
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import kst
from benchmarks.common import print_rows
from engine import Assessment, Log, replay
from engine.log.records import Particulars, log_answer, log_start
from items import BUNDLED_COURSE, course_model

STUDENTS = 30
STEPS = 6  # of a walk
DAY = 86_400

spent = defaultdict(list)


@contextmanager
def timed(job):
    start = time.process_time()
    yield
    spent[job].append(time.process_time() - start)


def answer_of(rng, is_mastered):
    return rng.random() < (0.85 if is_mastered else 0.05)


def assess(log, run, truths, starts, job):
    """The students take turns, so that none finds its own data in the processor's cache."""
    rng, asking, done = random.Random(0), {}, {}
    for number, (truth, start) in enumerate(zip(truths, starts, strict=True)):
        limits = {} if start is None else {"min_questions": 5, "max_questions": 18}
        assessment = Assessment(log.model(run), number, start=start, **limits)
        id = log_start(log, run, log.add_student(f"simulated {number}"), assessment)
        asking[id] = assessment.next_item(), assessment.is_asking_extra, truth
    while asking:
        for id, (item, is_extra, truth) in list(asking.items()):
            with timed(job):
                assessment = replay(log, id)
                assessment.tell(item, answer_of(rng, item in truth), is_extra)
                asking[id] = assessment.next_item(), assessment.is_asking_extra, truth
                assessment.next_question()
            log_answer(log, run, id, assessment, Particulars())
            if asking[id][0] is None:
                del asking[id]
                done[id] = assessment
    return [done[id] for id in sorted(done)]


def learn(model, assessment):
    rng, trace = random.Random(assessment.seed), model.trace()
    with timed("Trace: take an assessment"):
        trace.assess([trial[:2] for trial in assessment.trials], 0)
    stored = trace.to_bytes()
    for day in range(1, 11):
        with timed(f"Trace: read its {len(stored):,} bytes"):
            trace = kst.Trace.from_bytes(model, stored)
        item = rng.choice(sorted(trace.outer_fringe or model.structure.items))
        with timed("Trace: teach"):
            trace.teach(item, 0.5)
        for step in range(STEPS):
            with timed("Trace: observe"):
                trace.observe(item, rng.random() < 0.75, time=day * DAY + 60 * step)
        with timed("Trace: probabilities, state and ready"):
            start, _, _ = trace.probabilities, trace.state, trace.ready()
        with timed("Trace: write"):
            stored = trace.to_bytes()
    return start


def serve(model):
    with TemporaryDirectory() as folder, Log(Path(folder, "log.db"), create=True) as log:
        run = log.add_run("live", "Simulated students", model, {})
        with timed("Read the model from the log, and use it once"):
            model = log.model(run)
            model.posterior()
            model.trace().assess([])
        truths = model.sample(STUDENTS, seed=1)
        with log.writing():
            first = assess(log, run, truths, [None] * STUDENTS, "An answer, initial assessment")
            starts = [learn(model, assessment) for assessment in first]
            assess(log, run, truths, starts, "An answer, progress assessment")


if __name__ == "__main__":
    serve(kst.Model(kst.Structure.from_prerequisites([("a", "b")])))  # loads the compiled code
    spent.clear()
    with timed("From the course's file to its model"):
        model = course_model(kst.read_course(BUNDLED_COURSE))
    if "--profile" in sys.argv:
        with cProfile.Profile() as profile:
            serve(model)
        pstats.Stats(profile).sort_stats("tottime").print_stats(25)
    else:
        serve(model)
    rows = [[job, len(own), f"{1e3 * sum(own) / len(own):.2f}"] for job, own in spent.items()]
    print_rows(["Job", "Times", "Processor ms"], rows, "A live student on elementary-math")
