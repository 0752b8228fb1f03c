"""A learning space from responses, from nothing or from an expert's graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kst.building.evidence import pair_evidence
from kst.building.polishing import polish
from kst.building.proposals import Graph, Level, changes_table, propose
from kst.checks import whole_number
from kst.errors import KstError, TooLargeError, warn
from kst.fitting.classes import expected_counts, fit_classes
from kst.models.model import Model
from kst.models.priors import CLASSES
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

MAX_ITEMS = 2000
_FEWEST_STUDENTS = 20
_ONE_IN = 4  # students held out, to choose between the candidates
_REFINEMENTS = 2
_WORTH_POLISHING = 0.25  # gained over the start, in log-likelihood a student; polishing is slow
_LEVELS = (
    Level("strong evidence", least_z=5.0, least_strength=0.4, drop_below=-3.0),
    Level("moderate evidence", least_z=2.5, least_strength=0.4, drop_below=-1.0),
    Level("weak evidence", least_z=2.5, least_strength=0.15, drop_below=0.0),
)


@dataclass(frozen=True)
class Learned:
    """A learned structure, with the reasons for it.

    `changes` has a row for each edge that was added or dropped; see `proposed_edges`.
    `candidates` has each candidate's edges and held-out log-likelihood a student.
    """

    structure: Structure
    changes: "pd.DataFrame"
    candidates: "pd.DataFrame"


class _Candidate(NamedTuple):
    name: str
    graph: Graph
    level: Level | None = None
    basis: Model | None = None  # the model that the evidence was taken from


def learn_structure(
    responses: ResponsesLike, start: Structure | None = None, seed: int = 0
) -> Structure:
    """The prerequisites that best predict held-out students, once ability is accounted for.

    With `start`, its edges are kept unless the answers speak against them. The result is sparse
    enough for exact inference if `start` is.
    """
    return learn(responses, start, seed).structure


def proposed_edges(
    responses: ResponsesLike, start: Structure | None = None, seed: int = 0
) -> "pd.DataFrame":
    """The edges that `learn_structure` adds to `start` or drops from it, strongest first.

    `students` answered both items. Of those who got the prerequisite wrong, the share
    `right_without` got the item right; ability alone predicts `expected_by_ability`. `strength` is
    0 where ability explains the pair and 1 where a strict prerequisite does, with standard error
    `error`. `log_bayes_factor` is for a strict prerequisite against none.
    """
    return learn(responses, start, seed).changes


def learn(responses: ResponsesLike, start: Structure | None = None, seed: int = 0) -> Learned:
    """`learn_structure` and `proposed_edges` in one run."""
    import pandas as pd

    answers = as_responses(responses)
    if start is None:
        start = Structure.from_prerequisites([], answers.items)
    elif not isinstance(start, Structure):
        raise KstError(f"start must be a Structure, not a {type(start).__name__}.")
    answers = answers.on(start.items)
    if len(start.items) > MAX_ITEMS:
        raise TooLargeError(f"A structure can be learned for at most {MAX_ITEMS:,} items.")
    given = Graph.of(start)
    students = np.random.default_rng(whole_number(seed, "The seed")).permutation(
        np.unique(answers.person)
    )
    if not len(students):
        raise KstError("There are no answers to learn from.")
    plain = pair_evidence(basis := _by_ability(given.emptied(), answers, seed), answers)

    candidates, scores = [_Candidate("as given" if given.edges else "no edges", given)], [np.nan]
    if len(students) < _FEWEST_STUDENTS:
        warn(f"No edge was changed: that takes answers of at least {_FEWEST_STUDENTS} students.")
    else:
        is_held_out = np.isin(np.arange(len(answers)), students[::_ONE_IN])
        training, held_out = answers.of_people(~is_held_out), answers.of_people(is_held_out)
        for candidate in _candidates(given, basis, training, seed):
            if all(candidate.graph != other.graph for other in candidates):
                candidates.append(candidate)
        scores = [_score(own.graph, training, held_out, seed) for own in candidates]

    best = int(np.argmax(scores))
    _, graph, level, chosen_basis = candidates[best]
    evidence = plain
    if level and chosen_basis:
        evidence = plain if chosen_basis is basis else pair_evidence(chosen_basis, answers)
        graph = propose(given, plain, evidence, level)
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
    return Learned(structure, changes_table(given, graph, plain, evidence), table)


def _candidates(given: Graph, basis: Model, training: Responses, seed: int) -> Iterator[_Candidate]:
    plain = pair_evidence(basis, training)
    for level in _LEVELS:
        yield _Candidate(level.name, propose(given, plain, plain, level), level, basis)
    # Without edges, the classes and rates soak up some of what edges explain. Fitted along with a
    # first graph they do so less, and the evidence is then sharper.
    level, evidence = _LEVELS[1], plain
    for _ in range(_REFINEMENTS):
        graph = propose(given, plain, evidence, level)
        if not graph.edges - given.edges:
            return
        basis = _by_ability(graph, training, seed)
        evidence = pair_evidence(basis, training)
    yield _Candidate(f"{level.name}, refined", propose(given, plain, evidence, level), level, basis)


def _by_ability(graph: Graph, answers: Responses, seed: int) -> Model:
    structure = graph.structure()
    return fit_classes(structure, answers, seed=seed, classes=CLASSES, traits=1).model


def _fitted(graph: Graph, answers: Responses, seed: int) -> Model:
    return fit_classes(graph.structure(), answers, seed=seed, classes=CLASSES).model


def _score(graph: Graph, training: Responses, held_out: Responses, seed: int) -> float:
    return float(expected_counts(_fitted(graph, training, seed), held_out).log_likelihoods.mean())
