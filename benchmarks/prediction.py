"""How well fitted models predict: `python -m benchmarks.prediction [STUDY ...]`.

The studies are `tests`, `junyi`, `planted`, `recovery` and `speed`. All but the last take minutes.
A response set's name, such as `ecpe`, runs that row of `tests` alone.
"""

import sys
import time
import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

import kst
from benchmarks.common import SHARED, print_rows
from engine import Assessment
from engine.analysis.held_out import predict_hidden
from engine.analysis.prediction.evaluation import scores
from engine.analysis.prediction.predictors import by_assessment
from engine.analysis.prediction.split import Split
from engine.simulation.population import Population
from kst.bits import members
from kst.fitting.classes import expected_counts, fit_classes

DATA = SHARED / "data"
SETS = sorted(folder.name for folder in (DATA / "responses").glob("*"))
HEADER = ["Edges", "IRT 5", "Ours 5", "IRT 10", "Ours 10", "Gain 10", "IRT AUROC 10", "AUROC 10"]
HEADER += ["Ours, all visible"]


def _edges(structure):
    return {(a, b) for b, own in enumerate(structure.family.span.clauses) for a in members(own[0])}


def _unstructured(items):
    return kst.Structure.from_prerequisites([], items)


def _beside_irt(name, structure, split):
    irt = pd.read_csv(SHARED / "reference/irt_replay.csv", index_col=["data", "questions"]).loc[
        name
    ]
    model = fit_classes(structure, split.training).model
    task = partial(by_assessment, model, 10, "exact", 0), split.on(structure.items)
    ours = scores(predict_hidden([task], workers=1)[0].T, split.hidden.correct)
    theirs, loss = irt["log_loss"], ours["log_loss"]
    figures = [theirs[5], loss[5], theirs[10], loss[10], theirs[10] - loss[10]]
    figures += [irt["auroc"][10], ours["auroc"][10], loss.iloc[-1]]
    return [len(_edges(structure)), *(f"{figure:.4f}" for figure in figures)]


def tests(names: Sequence[str] = SETS):
    rows = []
    for name in names:
        split = Split.of(kst.read_responses(DATA / "responses" / name / "responses.csv"))
        rows.append([name, *_beside_irt(name, kst.learn_structure(split.training), split)])
        print(*rows[-1], file=sys.stderr)
    print_rows(["Data", *HEADER], rows, "Log loss with a learned structure")
    print(f"Mean gain after 10 questions: {np.mean([float(row[6]) for row in rows]):.4f}")


def _junyi():
    graph = kst.read_structure(DATA / "graphs/junyi_numbered.csv")
    return graph, kst.read_responses(DATA / "logs/junyi_numbered.csv")


def junyi():
    graph, responses = _junyi()
    split = Split.of(responses)
    structures = {"revised": kst.learn_structure(split.training, graph), "expert's": graph}
    rows = []
    for name, structure in structures.items():
        rows.append([name, *_beside_irt("junyi_numbered", structure, split)])
        print(*rows[-1], file=sys.stderr)
    print_rows(["Graph", *HEADER], rows, "Log loss on the Junyi log")


def _students(population, count, rng):
    """True states and each item's chance of a right answer, as [student, item]."""
    states = population.draw(rng.spawn(count))[1][:, population.notion_of]
    return states, np.where(states, 1 - population.careless, population.guess)


def _complete(population, count, rng):
    chances = _students(population, count, rng)[1]
    codes = (rng.random(chances.shape) < chances).astype(np.int8)
    return kst.Responses.from_codes(list(map(str, range(count))), population.structure.items, codes)


def _plant(rng, size=60):
    """After three roots, each item needs one or two earlier ones. The columns are shuffled."""
    pairs = [
        (f"q{a}", f"q{b}") for b in range(3, size) for a in rng.choice(b, rng.integers(1, 3), False)
    ]
    return kst.Structure.from_prerequisites(pairs, [f"q{q}" for q in rng.permutation(size)])


def _order(structure):
    necessary = structure.family.span.necessary
    return {(a, b) for b, own in enumerate(necessary) for a in members(own) if a != b}


def planted(seeds: Sequence[int] = (101, 102, 103, 104)):
    rows = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        true = _plant(rng)
        population = Population(kst.Model(true), seed)
        training, held_out = _complete(population, 5000, rng), _complete(population, 5000, rng)
        learned = kst.learn_structure(training)
        none, ours, best = (
            expected_counts(fit_classes(own, training).model, held_out).log_likelihoods.mean()
            for own in (_unstructured(true.items), learned, true)
        )
        row = [seed, len(_edges(true)), len(_edges(learned)), best - none]
        row.append((ours - none) / (best - none))
        for pairs in (_edges, _order):
            shared = len(pairs(true) & pairs(learned))
            row += [shared / len(pairs(learned)), shared / len(pairs(true))]
        rows.append(row)
        print(*row, file=sys.stderr)
    header = ["Seed", "True edges", "Learned", "True graph's gain a student", "Share recovered"]
    header += ["Precision", "Recall", "Precision of orders", "Recall of orders"]
    print_rows(header, rows, "Planted graphs of 60 items, 5,000 simulated students")


def _assess(model, population, count, seed, questions=30):
    """Adaptively collected answers, and the mean number of misclassified items."""
    rng, items = np.random.default_rng(seed), model.structure.items
    position, answers, errors = model.structure.domain.positions, [], 0
    for student, (state, chances) in enumerate(
        zip(*_students(population, count, rng), strict=True)
    ):
        assessment = Assessment(
            model, student, max_questions=questions, settled=None, extra_problem=False
        )
        while (item := assessment.next_item()) is not None:
            right = bool(rng.random() < chances[position[item]])
            assessment.answer(right)
            answers.append((student, position[item], right))
        errors += (assessment.estimate.best_notions()[model.structure.notion_of] != state).sum()
    person, item, answer = np.array(answers).T
    people = tuple(map(str, range(count)))
    return kst.Responses(people, items, person, item, answer.astype(np.int8)), errors / count


def recovery():
    rows = []
    for name, most in ("geometry", 2000), ("khan_2012", 2000):
        default = kst.Model(kst.read_structure(DATA / f"graphs/{name}.csv"))
        population = Population(default, seed=101)
        answers, _ = _assess(default, population, most, seed=1)
        errors = [_assess(default, population, 500, seed=2)[1]]
        group = np.arange(most) // 50
        for cohorts in [group == index for index in range(3)], [group >= 0]:
            fits = [fit_classes(default.structure, answers.of_people(own)) for own in cohorts]
            errors.append(np.mean([_assess(f.model, population, 500, seed=2)[1] for f in fits]))
        rows.append([name, len(default.structure.items), *errors])
    header = ["Graph", "Items", "No fit", "50 students (mean of 3)", "2,000 students"]
    print_rows(header, rows, "Items misclassified after 30 questions, 500 new simulated students")

    rows = []
    for name in SETS:
        responses = kst.read_responses(DATA / "responses" / name / "responses.csv")
        structure, order = _unstructured(responses.items), np.random.default_rng(0).permutation
        rank = order(len(responses))
        others = responses.of_people((rank >= 50) & (rank < 500))
        fitted = fit_classes(structure, responses.of_people(rank < 50)).model
        models = kst.Model(structure), fitted
        rows.append([name, *(-m.log_likelihood(others) / len(others.answer) for m in models)])
    print_rows(["Data", "No fit", "50 students"], rows, "Log loss an answer of 450 other people")


def speed():
    graph, responses = _junyi()
    fit_classes(graph, responses, max_iterations=1)  # compiles
    start = time.process_time()
    fit = fit_classes(graph, responses)
    row = [fit.answers, len(fit.model.prior.weights), time.process_time() - start]
    print_rows(["Answers", "Classes", "CPU seconds"], [row], "Fitting the Junyi log")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    studies = {study.__name__: study for study in (tests, junyi, planted, recovery, speed)}
    for chosen in sys.argv[1:] or studies:
        studies[chosen]() if chosen in studies else tests([chosen])
