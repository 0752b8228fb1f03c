"""Students over time: python -m benchmarks.tracing [logs|learned|exact|simulated|speed]"""

import resource
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

import items
import kst
from benchmarks.common import SHARED, print_rows
from engine.analysis.practice.baseline import logistic_predictions
from engine.analysis.prediction.scores import scores
from tests import learners

LOGS = {
    "assistments09": ["practice/assistments09_train", "practice/assistments09_test"],
    "statics": ["practice/statics_train", "practice/statics_test"],
    "algebra05_part": ["practice/algebra05_part"],
    "assistments15": ["logs/assistments15"],
}


def split(name):
    """The source's own test students, or else every fifth."""
    parts = [kst.read_responses(SHARED / f"data/{file}.tsv") for file in LOGS[name]]
    if len(parts) == 1:
        return parts[0], np.arange(len(parts[0])) % 5 == 0
    import pandas as pd

    whole = kst.read_responses(pd.concat([own.to_frame() for own in parts]))
    return whole, np.isin(whole.people, parts[1].people)


def timed(job):
    start = time.process_time()
    return job(), time.process_time() - start


def logs(names=LOGS, learn=False):
    rows = []
    for name in names:
        whole, is_tested = split(name)
        training, tested = whole.of_people(~is_tested), whole.of_people(is_tested)
        structure = kst.learn_structure(training) if learn else None
        model, seconds = timed(partial(kst.fit, structure, training))
        found = [
            model.model.predict_next(tested),
            logistic_predictions(whole, is_tested[whole.person]),
        ]
        figures = scores(np.array(found), tested.correct)[["auroc", "log_loss"]].to_numpy().ravel()
        edges = len(structure.surmise_relation()) if learn else 0
        rows.append([name, edges, *(f"{own:.4f}" for own in figures), seconds])
    header = [
        "Log",
        "Pairs in order",
        "AUC",
        "Log loss",
        "Logistic AUC",
        "Log loss",
        "CPU s to fit",
    ]
    print_rows(header, rows, "The next answer" + ", with learned prerequisites" * learn)


def exact():
    rows = []
    for alternatives in False, True:
        gaps = []
        for seed in range(10):
            model = learners.one_class(learners.layered(seed, 12, alternatives))
            frame = learners.practise(model, 40, 80, seed, forgetting=0.002)
            best = learners.predictions(frame, learners.ExactFilter(model).predictions)
            gaps.append(
                learners.log_loss(best, model.predict_next(frame)) - learners.log_loss(best, best)
            )
        rows.append([alternatives, f"{np.mean(gaps):.4f}", f"{max(gaps):.4f}"])
    print_rows(["Alternatives", "Mean", "Worst"], rows, "Log loss above the exact filter's")


def simulated():
    course = kst.read_course(items.BUNDLED_COURSE)
    model, rows = course.model(), []
    frame = learners.practise(model, 500, 200, 1, careless=0.12, guess=0.02, learning=0.25)
    whole = kst.read_responses(frame.drop(columns="known"))
    is_tested = np.arange(len(whole)) % 5 == 0
    tested = whole.of_people(is_tested)
    fits = {"None": (None, {}), "Prerequisites": (model.structure, {})}
    fits["And grades"] = model.structure, course.outline()
    for name, (structure, options) in fits.items():
        result, seconds = timed(partial(kst.fit, structure, whole.of_people(~is_tested), **options))
        loss = learners.log_loss(tested.correct, result.model.predict_next(tested))
        rows.append([name, loss, *result.rates[["careless", "guess", "learning"]].mean(), seconds])
    header = [
        "Structure",
        "Log loss",
        "Careless (0.12)",
        "Guess (0.02)",
        "Learning (0.25)",
        "CPU s",
    ]
    print_rows(header, rows, "Simulated learners on the bundled course")


def answer_times(model, answers):
    """Microseconds to predict and observe, for a student's first 500 answers and the last 500."""
    trace, seconds = model.trace(), []
    for item, question, answer, moment in answers:
        start = time.process_time()
        trace.predict(item, question, moment)
        trace.observe(item, answer, question, moment)
        seconds.append(time.process_time() - start)
    return 1e6 * np.mean(seconds[20:500]), 1e6 * np.mean(seconds[-500:]), len(trace.to_bytes())


def speed(times=(1, 36)):
    whole, rows = kst.read_responses(SHARED / "data/practice/assistments09_train.tsv"), []
    model = kst.fit(None, whole).model
    for copies in times:
        person = (whole.person + len(whole) * np.arange(copies)[:, None]).ravel()
        more = whole.where(np.tile(np.arange(len(whole.answer)), copies))
        more = replace(more, people=tuple(map(str, range(copies * len(whole)))), person=person)
        _, seconds = timed(partial(kst.fit, None, more))
        rows.append(
            [len(person), seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024]
        )
    print_rows(["Answers", "CPU s", "Peak MB"], rows, "Fitting assistments09, and copies of it")

    frame, rng = whole.where(slice(5000)).to_frame(), np.random.default_rng(0)
    real = zip(frame["item"], frame["question"], frame["correct"] > 0, [None] * 5000, strict=True)
    course = kst.read_course(items.BUNDLED_COURSE).model()
    asked = np.repeat(rng.choice(course.structure.items, 1000), 5).tolist()
    made_up = [(item, None, rng.random() < 0.7, 600.0 * turn) for turn, item in enumerate(asked)]
    rows = [
        ["assistments09", *answer_times(model, real)],
        ["Bundled", *answer_times(course, made_up)],
    ]
    print_rows(
        ["Model", "First answers, µs", "By the 5,000th", "Bytes"], rows, "Predict and observe"
    )


if __name__ == "__main__":
    studies = {"logs": logs, "learned": partial(logs, learn=True), "exact": exact}
    studies |= {"simulated": simulated, "speed": speed}
    for study in sys.argv[1:] or studies:
        studies[study]()
