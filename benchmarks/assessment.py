"""One step of an assessment, choosing and updating: python -m benchmarks.assessment"""

import time
import warnings

from knowledgespaces import KnowledgeStructure
from knowledgespaces.assessment.adaptive import select_item_eig
from knowledgespaces.assessment.blim import BLIM, BLIMParams, StatePosterior

import engine
import kst
from benchmarks.common import SHARED, best_time, print_rows
from items import BUNDLED_COURSE, course_model
from kst.formats.structure_files import read_as_course

CARELESS, GUESS = 0.15, 0.02
STEPS = 15


def our_step(model, truth):
    def run():
        assessment = engine.Assessment(model, 1, settled=None, extra_problem=False)
        for _ in range(STEPS):
            assessment.answer(assessment.next_item() in truth)
        assessment.estimate.by_notion()

    return best_time(run, runs=20) / STEPS


def peer_step(structure, states, truth, steps=3):
    blim = BLIM(KnowledgeStructure(structure.items, states), BLIMParams(CARELESS, GUESS))
    posterior, times, answers = StatePosterior.uniform(blim), [], []
    for _ in range(steps):
        start = time.perf_counter()
        item = select_item_eig(posterior).item
        posterior = posterior.update(item, item in truth)
        times.append(time.perf_counter() - start)
        answers.append((item, item in truth))
    return min(times), answers, posterior.marginal_mastery()


def beside_the_peer():
    rows = []
    for name in "po1e4", "po1e5":
        structure = kst.read_structure(SHARED / f"data/synthetic/basis_{name}.csv")
        states, (truth,) = list(structure.states()), structure.sample(1, seed=1)
        theirs, answers, marginals = peer_step(structure, states, truth)
        for form, own in ("base", structure), ("list", kst.Structure.from_states(states)):
            model = kst.Model(own, CARELESS, GUESS, prior="uniform")
            gap = max(abs(p - marginals[q]) for q, p in model.posterior(answers).items())
            ours = our_step(model, truth)
            rows.append([name, form, ours * 1e3, theirs * 1e3, round(theirs / ours), f"{gap:.0e}"])
    header = ["Structure", "Given as", "Ours, ms", "Peer, ms", "Times faster", "Largest difference"]
    print_rows(header, rows, "Beside knowledgespaces, with a uniform prior")


def at_course_size():
    rows = []
    for path in BUNDLED_COURSE, *sorted(SHARED.glob("data/graphs/*.csv")):
        start = time.perf_counter()
        model = course_model(read_as_course(path))
        ready = time.perf_counter() - start
        step = our_step(model, model.sample(1, seed=1)[0])
        gates = model.family.circuit.gates
        rows.append(
            [path.stem, len(model.structure.items), gates, model.is_exact, ready, step * 1e3]
        )
    header = ["Graph", "Items", "Gates", "Exact", "File to model, s", "Step, ms"]
    print_rows(header, rows, "With the default model")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    beside_the_peer()
    at_course_size()
