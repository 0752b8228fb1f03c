"""A learning space from responses, from nothing or from an expert's graph."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kst.building.evidence import PairEvidence, pair_evidence
from kst.building.polishing import polish
from kst.building.proposals import EvidenceLevel, Graph, changes_table, propose
from kst.checks import whole_number
from kst.errors import KstError, TooLargeError, counted, warn
from kst.files import PathLike
from kst.fitting.classes import expected_counts, fit_classes
from kst.models.model import Model
from kst.models.priors import CLASSES
from kst.plain import plain
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.results import Grid, Part, Result, labelled
from kst.statistics import Map
from kst.structures.overview import MOST_LINES, Overview
from kst.structures.structure import Structure, require_structure
from kst.tables.writing import write_table

if TYPE_CHECKING:
    import pandas as pd

MAX_ITEMS = 2000
_FEWEST_STUDENTS = 20
_ONE_IN = 4  # students held out, to choose between the candidates
_REFINEMENTS = 2
_WORTH_POLISHING = 0.25  # gained over the start, in log-likelihood a student; polishing is slow
_LEVELS = (
    EvidenceLevel("strong evidence", least_z=5.0, least_strength=0.4, drop_below=-3.0),
    EvidenceLevel("moderate evidence", least_z=2.5, least_strength=0.4, drop_below=-1.0),
    EvidenceLevel("weak evidence", least_z=2.5, least_strength=0.15, drop_below=0.0),
)
_CANDIDATE_HEADER = ["Candidate", "Edges", "Held-out log-likelihood a student", "Chosen"]
_CHANGE_HEADER = ["Prerequisite", "Item", "Students", "Right without it", "By ability alone"]
_CHANGE_HEADER += ["Strength", "SE", "Log Bayes factor"]


@dataclass(frozen=True, eq=False)
class LearnedStructure(Result):
    """The result of `learn`: a structure, with the reasons for it.

    Attributes
    ----------
    structure : Structure
    changes : DataFrame
        A row for each edge that was added or dropped, as `proposed_edges` describes it.
    candidates : DataFrame
        Each candidate graph's edges and held-out log-likelihood a student, and which was chosen.
    notes : list of str
        Where no edge was added or dropped, what that means and what to do.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> chain = kst.Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1] * 9, "b": [0, 0, 1, 1] * 9})
    >>> kst.learn(answers, chain).structure == chain
    True
    """

    structure: Structure
    changes: "pd.DataFrame"
    candidates: "pd.DataFrame"
    notes: list[str]

    def _changed(self, change: str) -> "pd.DataFrame":
        return self.changes[self.changes["change"] == change]

    def _counts(self) -> dict[str, int]:
        return {"added": len(self._changed("add")), "dropped": len(self._changed("drop"))}

    def to_dict(self) -> dict[str, Any]:
        tables = {"candidates": self.candidates, "changes": self.changes, "notes": self.notes}
        return Overview.of(self.structure).to_dict() | self._counts() | dict(plain(tables))

    def parts(self) -> Iterator[Part]:
        yield Grid.of_facts(Overview.of(self.structure).facts() | labelled(self._counts()))
        yield Grid(_CANDIDATE_HEADER, list(self.candidates.itertuples(index=False)), "Candidates")
        for change in ("drop", "add"):
            if rows := [row[1:] for row in self._changed(change).itertuples(index=False)]:
                of_all = f" ({MOST_LINES} of {len(rows):,})" * (len(rows) > MOST_LINES)
                yield Grid(_CHANGE_HEADER, rows[:MOST_LINES], f"Edges to {change}{of_all}")
        yield from self.notes

    def write_changes(self, path: PathLike) -> None:
        """Save `changes` at `path`, as .csv or .xlsx, in which no name becomes a formula."""
        write_table(path, list(self.changes.columns), (row.values() for row in plain(self.changes)))


_last_run: dict[bytes, LearnedStructure] = {}


class _Candidate(NamedTuple):
    name: str
    graph: Graph
    level: EvidenceLevel | None = None
    basis: Model | None = None  # the model that the evidence was taken from


def learn_structure(
    responses: ResponsesLike, start: Structure | None = None, seed: int = 0, map: Map = map
) -> Structure:
    """The structure that `learn` finds. Then `proposed_edges` for the same input takes no time.

    Parameters
    ----------
    responses, start, seed, map
        As for `learn`.

    Returns
    -------
    Structure

    Examples
    --------
    >>> import pandas as pd
    >>> start = Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1] * 10, "b": [0, 0, 1] * 10})
    >>> learn_structure(answers, start).surmise_relation()
    [('a', 'b')]
    """
    return _learned_once(responses, start, seed, map).structure


def proposed_edges(
    responses: ResponsesLike, start: Structure | None = None, seed: int = 0
) -> "pd.DataFrame":
    """The edges that `learn` adds to `start` or drops from it, strongest first.

    Parameters
    ----------
    responses, start, seed
        As for `learn`.

    Returns
    -------
    DataFrame
        `change` is "add" or "drop". `students` answered both `prerequisite` and `item`. Of those
        who got the prerequisite wrong, the share `right_without` got the item right; ability alone
        predicts `expected_by_ability`. `strength` is 0 where ability explains the pair and 1 where
        a strict prerequisite does, with standard error `error`. `log_bayes_factor` is for a strict
        prerequisite against none.

    Examples
    --------
    >>> import pandas as pd
    >>> start = Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1] * 10, "b": [0, 0, 1] * 10})
    >>> len(proposed_edges(answers, start))
    0
    """
    return _learned_once(responses, start, seed).changes.copy()


def _learned_once(
    responses: ResponsesLike, start: Structure | None, seed: int, map: Map = map
) -> LearnedStructure:
    """The last run is kept, since its structure and its changes are asked for one by one."""
    answers = as_responses(responses)
    given = Graph.of(_starting_structure(answers, start))
    key = sha256(pickle.dumps((replace(answers, reading=None), given, seed))).digest()
    if not (learned := _last_run.get(key)):
        learned = learn(answers, start, seed, map)
        _last_run.clear()
        _last_run[key] = learned
    return learned


def _starting_structure(answers: Responses, start: Structure | None) -> Structure:
    if start is None:
        return Structure.from_prerequisites([], answers.items)
    require_structure(start)
    return start


def learn(
    responses: ResponsesLike, start: Structure | None = None, seed: int = 0, map: Map = map
) -> LearnedStructure:
    """The prerequisites that best predict held-out students, once ability is accounted for.

    Each pair of items is scored by how the likelihood changes when one is made to need the other.
    Graphs at several levels of evidence are then tried on a quarter of the students.

    Parameters
    ----------
    responses : Responses or DataFrame
        Of at least 20 students, on at most 2,000 items.
    start : Structure, optional
        Its edges are kept unless the answers speak against them. The result is sparse enough for
        exact inference if `start` is.
    seed : int, default 0
    map : callable, default `map`
        What tries the candidates, such as an executor's `map`. It cannot change the result.

    Returns
    -------
    LearnedStructure

    Examples
    --------
    >>> import pandas as pd
    >>> start = Structure.from_prerequisites([("a", "b")])
    >>> answers = pd.DataFrame({"a": [0, 1, 1] * 10, "b": [0, 0, 1] * 10})
    >>> learn(answers, start).candidates.loc[0, "candidate"]
    'as given'
    """
    import pandas as pd

    answers = as_responses(responses)
    start = _starting_structure(answers, start)
    answers = answers.on(start.items)
    if len(start.items) > MAX_ITEMS:
        raise TooLargeError(f"A structure can be learned for at most {MAX_ITEMS:,} items.")
    given = Graph.of(start)
    students = np.random.default_rng(whole_number(seed, "The seed")).permutation(
        np.unique(answers.person)
    )
    if not len(students):
        raise KstError("There are no answers to learn from.")
    unlinked = pair_evidence(basis := _by_ability(given.emptied(), answers, seed), answers)

    candidates, scores = [_Candidate("as given" if given.edges else "no edges", given)], [np.nan]
    if len(students) < _FEWEST_STUDENTS:
        warn(f"No edge was changed: that takes answers of at least {_FEWEST_STUDENTS} students.")
    else:
        is_held_out = np.isin(np.arange(len(answers)), students[::_ONE_IN])
        training, held_out = answers.of_people(~is_held_out), answers.of_people(is_held_out)
        for candidate in _candidates(given, basis, training, seed):
            if all(candidate.graph != other.graph for other in candidates):
                candidates.append(candidate)
        graphs = [own.graph for own in candidates]
        scores = list(map(partial(_score, training, held_out, seed), graphs))

    best = int(np.argmax(scores))
    _, graph, level, chosen_basis = candidates[best]
    evidence = unlinked
    if level and chosen_basis:
        evidence = unlinked if chosen_basis is basis else pair_evidence(chosen_basis, answers)
        graph = propose(given, unlinked, evidence, level)
        if graph.edges - given.edges and scores[best] - scores[0] > _WORTH_POLISHING:
            for _ in range(_REFINEMENTS):
                evidence = pair_evidence(_by_ability(graph, answers, seed), answers)
                graph = polish(graph, given.edges, _fitted(graph, answers, seed), answers, evidence)
    table = pd.DataFrame(
        {
            "candidate": [own.name for own in candidates],
            "edges": [len(own.graph.edges) for own in candidates],
            "log_likelihood": scores,
            "chosen": np.arange(len(candidates)) == best,
        }
    )
    structure = start if graph == given else graph.structure()
    notes = _why_unchanged(given, unlinked, len(students)) if graph == given else []
    return LearnedStructure(
        structure, changes_table(given, graph, unlinked, evidence), table, notes
    )


def _why_unchanged(given: Graph, evidence: PairEvidence, students: int) -> list[str]:
    together = evidence.students[np.triu_indices(len(given.items), 1)]
    typical = int(np.median(together)) if len(together) else 0
    basis = f"{counted(students, 'student')}, of whom {typical:,} answered a typical pair of items"
    if students < _FEWEST_STUDENTS:
        return [f"Nothing was learned from {basis}. Collect answers of some hundreds."]
    if given.edges:
        return [
            f"No change to your prerequisites predicted held-out students better, on {basis}. "
            "That does not prove them: `kst evaluate` shows whether they help to predict."
        ]
    return [
        f"No prerequisite was found, on {basis}. Once ability is accounted for, no edge helped to "
        "predict held-out students. So the items differ mainly in difficulty, or the answers are "
        "too few to show more. In this structure every set of items is a state.",
        "You can still fit it and assess with it: the model then goes by ability. To get edges, "
        "collect more answers to the same items, or give an expert's prerequisites as `start=`, "
        "which are kept unless the answers contradict them. `kst build iita` orders the items "
        "without setting ability aside.",
    ]


def _candidates(given: Graph, basis: Model, training: Responses, seed: int) -> Iterator[_Candidate]:
    unlinked = pair_evidence(basis, training)
    for level in _LEVELS:
        yield _Candidate(level.name, propose(given, unlinked, unlinked, level), level, basis)
    # Without edges, the classes and rates soak up some of what edges explain. Fitted along with a
    # first graph they do so less, and the evidence is then sharper.
    level, evidence = _LEVELS[1], unlinked
    for _ in range(_REFINEMENTS):
        graph = propose(given, unlinked, evidence, level)
        if not graph.edges - given.edges:
            return
        basis = _by_ability(graph, training, seed)
        evidence = pair_evidence(basis, training)
    yield _Candidate(
        f"{level.name}, refined", propose(given, unlinked, evidence, level), level, basis
    )


def _by_ability(graph: Graph, answers: Responses, seed: int) -> Model:
    structure = graph.structure()
    return fit_classes(structure, answers, seed=seed, classes=CLASSES, traits=1).model


def _fitted(graph: Graph, answers: Responses, seed: int) -> Model:
    return fit_classes(graph.structure(), answers, seed=seed, classes=CLASSES).model


def _score(training: Responses, held_out: Responses, seed: int, graph: Graph) -> float:
    return float(expected_counts(_fitted(graph, training, seed), held_out).log_likelihoods.mean())
