"""Listing, checking, repairing and QUERY: python -m benchmarks.structures [speed|repair|query]"""

import sys
import time
import warnings
from functools import partial

import kst
from benchmarks.common import SHARED, best_time, print_rows
from items import BUNDLED_COURSE
from kst.bits import from_matrix
from kst.building.query import place_item, query, structure_oracle
from kst.building.repair import repair
from kst.structures.diagnosis import diagnose

DATA = SHARED / "data"


def speed() -> None:
    """Each job starts from sets in memory, so that nothing is left over from the run before."""
    from knowledgespaces import KnowledgeStructure

    def list_states(base: list[frozenset[str]]) -> object:
        return kst.Structure.from_base(base).state_matrix()

    def check(space: kst.Structure, masks: list[int]) -> None:
        assert kst.Structure.from_masks(space.domain, masks, as_base=False).is_learning_space

    def peer_check(items: tuple[str, ...], states: list[frozenset[str]]) -> None:
        assert KnowledgeStructure(items, states).is_learning_space

    rows = []
    for size in ("1e3", "1e4", "1e5", "1e6"):
        space = kst.read_structure(DATA / f"synthetic/basis_po{size}.csv")
        masks = from_matrix(space.state_matrix())
        ours = best_time(partial(check, space, masks), 1 if size == "1e6" else 3)
        peer = None
        if size == "1e3":  # its time grows with the square of the states
            peer = best_time(partial(peer_check, space.items, list(space.states())), 1)
        rows.append((len(masks), best_time(partial(list_states, space.base())), ours, peer))
    header = ["States", "List from the base", "Learning-space check", "knowledgespaces' check"]
    print_rows(header, rows, "Seconds")

    def read_and_diagnose(name: str) -> object:
        return diagnose(kst.read_structure(DATA / name))

    names = "graphs/khan_2012.csv", "graphs/junyi.csv", "structures/fractions/basis_frac1.csv"
    timed = [(name, best_time(partial(read_and_diagnose, name))) for name in names]
    print_rows(["File", "Seconds"], timed, "Reading and the whole diagnosis")


def repairs() -> None:
    rows = []
    for path in sorted(DATA.glob("structures/*/basis_*.csv")):
        before, start = kst.read_structure(path), time.perf_counter()
        result = repair(before)
        seconds, after = time.perf_counter() - start, result.structure
        assert after.is_learning_space
        counts = len(before.items), len(after.items), len(result.added_base_sets)
        name = path.stem.removeprefix("basis_")
        rows.append((name, *counts, before.count_states(), after.count_states(), seconds))
    header = [
        "Base",
        "Items",
        "Merged to",
        "Sets added",
        "States before",
        "States after",
        "Seconds",
    ]
    print_rows(header, rows, "The experts' bases, repaired")


def queries() -> None:
    course = kst.read_structure(BUNDLED_COURSE)
    oracle, start = structure_oracle(course), time.perf_counter()
    result = query(course.items, oracle)
    seconds = time.perf_counter() - start
    placed = sorted(place_item(course, item, oracle).questions for item in course.items[::12])
    facts = {
        "Questions": result.questions,
        "About one failed item": result.asked[1],
        "About two": result.asked[2],
        "Recovered exactly": result.structure == course,
        "Seconds": seconds,
        "To place every twelfth topic again: least, median, most": [
            placed[index] for index in (0, len(placed) // 2, -1)
        ],
    }
    print_rows([], list(facts.items()), "QUERY on the bundled course, answered truthfully")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kst.KstWarning)
    parts = {"speed": speed, "repair": repairs, "query": queries}
    for part in sys.argv[1:] or parts:
        parts[part]()
