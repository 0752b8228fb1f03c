"""The BLIM beside knowledgespaces, IITA, and validation against data.

python -m benchmarks.classical            timings
python -m benchmarks.classical --long     gives the peer 300 steps on the largest set, not 20
python -m benchmarks.classical --studies  whether the tests and standard errors can be trusted
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import kst
from benchmarks.common import SHARED, best_time, print_rows
from kst.building.iita import iita
from kst.fitting.agreement import agreement
from kst.fitting.fit import fit

DATA = SHARED / "data"


def shared_sets() -> Iterator[tuple[str, kst.Structure, pd.DataFrame]]:
    for path in sorted(DATA.glob("structures/*/states*.csv")):
        name = path.parent.name + path.stem.removeprefix("states").replace("_", " ")
        table = kst.read_responses(max(path.parent.glob("responses*.csv"))).wide()
        structure = kst.read_structure(path, "states")
        yield name, structure, table
        if path.parent.name == "probability":
            completers = kst.read_responses(path.parent / "responses_post.csv").wide().dropna()
            yield f"{name}, completers", structure, table.loc[completers.index]


def peer_fit(structure: kst.Structure, table: pd.DataFrame, most: int):
    """To the peer's own tolerance, on distinct patterns, which is its quickest way."""
    from knowledgespaces import KnowledgeStructure
    from knowledgespaces.estimation import ResponseMatrix, estimate_blim

    patterns, counts = np.unique(table.to_numpy(int), axis=0, return_counts=True)
    states = KnowledgeStructure(list(structure.items), list(structure.states()))
    data = ResponseMatrix(list(table.columns), patterns, counts)
    return partial(estimate_blim, states, data, max_iter=most)


def timed(job, runs):
    results = []
    return best_time(lambda: results.append(job()), runs), results[0]


def time_fits(peer_steps: int) -> None:
    large = kst.read_structure(DATA / "synthetic/basis_po1e3.csv", "base")
    answers = kst.read_responses(DATA / "synthetic/responses_20x10000.csv").wide()
    rows = []
    for name, structure, table in [*shared_sets(), ("synthetic 20 x 10,000", large, answers)]:
        runs = 1 if structure is large else 5
        most = peer_steps if structure is large else 10_000
        peer_time, peer = timed(peer_fit(structure, table, most), runs)
        own_time, own = timed(partial(fit, structure, table, "blim"), runs)
        gain = f"{own.log_likelihood - peer.log_likelihood:+.4f}"
        speed = f"{peer_time / own_time:.0f}x" + ("" if peer.converged else " (peer unfinished)")
        rows.append([name, own.iterations, own_time, peer.n_iterations, peer_time, speed, gain])
    header = ["Data", "Steps", "Seconds", "Peer's steps", "Peer's seconds", "Faster", "Higher by"]
    print_rows(header, rows, "BLIM by maximum likelihood, beside knowledgespaces")


def noisy(known: np.ndarray, items, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.random(known.shape) < np.where(known, 0.85, 0.1), columns=list(items))


def random_order(size: int, density: float, rng: np.random.Generator) -> kst.Structure:
    items = [f"q{number}" for number in range(size)]
    edges = np.argwhere(np.triu(rng.random((size, size)) < density, 1))
    return kst.Structure.from_prerequisites([(items[i], items[j]) for i, j in edges], items)


def time_the_rest() -> None:
    rng = np.random.default_rng(0)
    known = rng.normal(size=(5000, 1)) + rng.normal(0, 0.5, (5000, 200)) > rng.normal(size=200)
    wide = noisy(known, map(str, range(200)), rng)
    fifty, sparse, log = (
        kst.read_responses(DATA / name)
        for name in (
            "synthetic/responses_50x5000.csv",
            "responses/timss07_g8_russia/responses.csv",
            "logs/junyi_numbered.csv",
        )
    )
    graph = kst.read_structure(DATA / "graphs/junyi_numbered.csv")
    jobs = {
        "IITA, 50 items, 5,000 people": partial(iita, fifty),
        "IITA, 200 items, 5,000 simulated people": partial(iita, wide),
        "IITA, TIMSS: 215 items, 86% missing": partial(iita, sparse),
        "Indices and suspects, Junyi: 734 items, 408,057 answers": partial(agreement, graph, log),
    }
    print_rows(["Job", "Seconds"], [[name, best_time(job, 2)] for name, job in jobs.items()])


def study_tests(studies: int = 100) -> None:
    """Each study draws a new order of 10 items. The wrong structure has one false prerequisite."""
    rng = np.random.default_rng(0)
    rejected, covered, first = {"true": [], "wrong": []}, [], []
    for study in range(studies):
        truth = random_order(10, 0.4, rng)
        pairs = truth.surmise_relation()
        free = [(p, q) for p in truth.items for q in truth.items if p != q]
        free = [(p, q) for p, q in free if (p, q) not in pairs and (q, p) not in pairs]
        wrong = kst.Structure.from_prerequisites(
            [*pairs, free[rng.integers(len(free))]], truth.items
        )
        states = truth.state_matrix()
        table = noisy(states[rng.integers(len(states), size=500)], truth.items, rng)
        for name, structure in ("true", truth), ("wrong", wrong):
            tested = fit(structure, table, "blim").goodness_of_fit(19, study)
            rejected[name].append([tested.p_value <= 0.05, tested.pairs_p_value <= 0.05])
        result = fit(truth, table, "blim")
        for rate, value in ("careless", 0.15), ("guess", 0.1):
            for item, estimate in getattr(result, rate).items():
                if (error := result.standard_errors[f"{rate}({item})"]) > 0:
                    covered.append(abs(estimate - value) < 1.96 * error)
        suspect = agreement(wrong, table).suspects[0]
        first.append((suspect.needs[0][0], suspect.item) not in pairs)
    rows = [[name, *np.mean(found, axis=0)] for name, found in rejected.items()]
    print_rows(["Structure", "G2", "Item pairs"], rows, f"Rejected at 5%, in {studies} studies")
    rows = [
        ["95% intervals that hold the true rate", np.mean(covered)],
        ["False prerequisite ranked first", np.mean(first)],
    ]
    print_rows([], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--studies" in sys.argv:
        study_tests()
    else:
        time_fits(300 if "--long" in sys.argv else 20)
        time_the_rest()
