"""Fitting the class model: the prior and the rates, by class, at the size of a whole course."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kst.answers import RIGHT, UNKNOWN
from kst.bits import Floats, Ints
from kst.checks import whole_number
from kst.errors import KstError, counted
from kst.fitting.expectation import Counts, Expectation, Tables
from kst.fitting.shrinkage import ShrunkValues
from kst.fitting.traits import TraitModel
from kst.inference.circuit import Circuit
from kst.inference.lanes import WIDTH
from kst.models.model import Model
from kst.models.outline import Grade
from kst.models.priors import CLASSES, ClassPrior
from kst.models.rates import CARELESS, GUESS, ByItem
from kst.models.school import school_prior
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.results import Grid, Part, Result, labelled
from kst.statistics import Map
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

_STARTS = 4
_MOST_CLASSES = 256
_MOST_BY_DEFAULT = 64
_CLASS_NODES = 600_000  # all classes times the circuit's nodes, which a question's time follows
_BATCH = 256  # students
_ROUND = 60  # steps, rounded up to whole passes over the students
_LONGEST_ROUND = 200
_PACE = 0.08
_PROGRESS = 3e-4  # of the evidence bound, by answer; a round with less halves the pace
_HALVINGS = 4
_DRAWS = 32
_SCHOOL_STUDENTS = 200  # what the default prior counts for, beside the fitted students
_LEAST_SCHOOL_SHARE = 0.1
_ANCHORING_STUDENTS = 12  # imagined beside the real ones, and answering at the stated rates


@dataclass(frozen=True)
class ClassFit(Result):
    """A fitted class model: the result of `kst.fit` with the default kind.

    Attributes
    ----------
    model : Model
    log_likelihood : float
        At the posterior mean. It is no maximum, and so no basis for AIC or a ratio test.
    iterations : int
        Those of the longest start.
    converged : bool
    students, answers : int

    Examples
    --------
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [0, 1, 1, 1], "b": [0, 0, 1, 1]})
    >>> list(fit_classes(Structure.from_prerequisites([("a", "b")]), answers, starts=1).rates)
    ['careless', 'guess', 'mastered']
    """

    model: Model
    log_likelihood: float
    iterations: int
    converged: bool
    students: int
    answers: int

    @property
    def rates(self) -> "pd.DataFrame":
        """By item: `careless`, `guess` and the share who have `mastered` it, over all classes."""
        import pandas as pd

        model = self.model
        columns = {"careless": model.careless, "guess": model.guess, "mastered": model.posterior()}
        return pd.DataFrame(columns).rename_axis("item")

    def parts(self) -> list[Part]:
        questions = len(self.model.questions)
        said = f" Fitted the difficulty and guess rate of {counted(questions, 'question')}."
        return [
            self._what_was_fitted() + said * bool(questions),
            Grid.of_facts(labelled(self.to_dict())),
        ]

    def _what_was_fitted(self) -> str:
        return "Took each student's answers as one assessment, with no learning or forgetting."

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "classes",
            "students": self.students,
            "answers": self.answers,
            "items": len(self.model.structure.items),
            "questions": len(self.model.questions),
            "classes": len(self.model.prior.weights),
            "log_likelihood": self.log_likelihood,
            "iterations": self.iterations,
            "converged": self.converged,
            "median_careless": float(np.median([*self.model.careless.values()])),
            "median_guess": float(np.median([*self.model.guess.values()])),
        }


class _Run(NamedTuple):
    weights: Floats
    g: Floats  # these three are [class, notion or item]
    careless: Floats
    guess: Floats
    dont_know_factor: float  # on the share of failures that are "I don't know", given mastery
    iterations: int
    converged: bool


def fit_classes(
    structure: Structure,
    responses: ResponsesLike,
    *,
    seed: int = 0,
    careless: ByItem = CARELESS,
    guess: ByItem = GUESS,
    grades: Mapping[str, Grade] | None = None,
    areas: Mapping[str, Iterable[str]] | None = None,
    classes: int | None = None,
    starts: int | None = None,
    traits: int = 8,
    max_iterations: int = 5000,
    map: Map = map,
) -> ClassFit:
    """Fit the prior and the rates, shrunk toward the depth prior, `careless` and `guess`.

    Answers may be sparse, repeated or adaptively chosen. Each of the `starts` fits `classes`
    classes that differ in `traits` traits at most, the first being ability. The model is the
    average of the starts, and so has the classes of all. By default more students get more classes,
    and there are four starts, or fewer on a large tree. Given `classes` alone, there is one start.

    The model keeps `grades` and `areas` for its assessments. Unless `classes` is given, it then
    also keeps the default prior's classes: they know what a few students' answers cannot show.

    `map` runs the starts, which are independent of each other.
    """
    centre = Model(structure, careless, guess, prior="depth", grades=grades, areas=areas or {})
    circuit = centre.family.circuit
    answers = as_responses(responses).on(structure.items)
    students, sizes = np.unique(answers.person, return_counts=True)
    if not len(students):
        raise KstError("There are no answers to fit a model to.")
    room, usual_starts = _CLASS_NODES // len(circuit.operands), 1
    school = None
    if classes is None and centre.outline.divides:
        school = school_prior(centre.outline, centre.family, is_graded=True)
    if classes is None:
        wanted = min(np.sqrt(len(students)) / 2, room, _MOST_BY_DEFAULT)
        classes = max(WIDTH * round(wanted / WIDTH), CLASSES)
        room -= len(school.weights) if school else 0
        usual_starts = min(max(room // classes, 1), _STARTS)
    whole_number(classes, "classes", 1, _MOST_CLASSES)
    starts = usual_starts if starts is None else whole_number(starts, "starts", 1, 32)
    rngs = np.random.default_rng(whole_number(seed, "The seed")).spawn(starts)
    whole_number(traits, "traits", 1, 64)
    whole_number(max_iterations, "max_iterations", 1)

    has_dont_know = bool((answers.answer == UNKNOWN).any())
    anchor = _ANCHORING_STUDENTS / len(students) if school else 0
    form = TraitModel(centre, classes, traits, has_dont_know, anchor)
    runs = map(partial(_run, form, circuit, structure.notion_of, answers, max_iterations), rngs)
    weights, g, slips, guesses, factors, iterations, converged = zip(*runs, strict=True)
    model = Model(
        structure,
        np.vstack(slips),
        np.vstack(guesses),
        prior=ClassPrior(np.concatenate(weights) / starts, np.vstack(g)),
        dont_know=1 / np.mean(factors) if has_dont_know else centre.rates.dont_know,
        fitted=True,
        tree=centre.family,
        **centre.outline.to_dict(),
    )
    if school:
        share = _SCHOOL_STUDENTS / (_SCHOOL_STUDENTS + len(students))
        model = _with_classes(model, school, centre, max(share, _LEAST_SCHOOL_SHARE))
    total = float(expected_counts(model, answers).log_likelihoods.sum())
    return ClassFit(model, total, max(iterations), all(converged), len(students), int(sizes.sum()))


def _with_classes(model: Model, more: ClassPrior, stated: Model, share: float) -> Model:
    """The further classes take this share of the prior, and keep the `stated` rates.

    Fitted to a few students, rates also stand in for what their own classes cannot yet show.
    """
    assert isinstance(model.prior, ClassPrior)
    rates, times = model.rates, (len(more.weights), 1)
    weights = np.concatenate([(1 - share) * model.prior.weights, share * more.weights])
    return model.changed(
        prior=ClassPrior(weights, np.vstack([model.prior.g, more.g])),
        careless=np.vstack([rates.careless, np.tile(stated.rates.mean_careless, times)]),
        guess=np.vstack([rates.guess, np.tile(stated.rates.mean_guess, times)]),
    )


def _run(
    form: TraitModel,
    circuit: Circuit,
    notion_of: Ints,
    answers: Responses,
    max_iterations: int,
    rng: np.random.Generator,
) -> _Run:
    """Stepwise EM: an exact E-step on a batch of students, then one step toward its M-step."""
    expectation = Expectation(circuit, notion_of, answers)
    students, sizes = np.unique(answers.person, return_counts=True)
    values = ShrunkValues(form.blocks(), rng)
    # The same students make up each round, so that rounds can be compared, until there are so many
    # that a fresh sample does as well.
    batches = min(-(-len(students) // _BATCH), _LONGEST_ROUND)
    passes = -(-_ROUND // batches)
    iterations, halvings, best = 0, 0, -np.inf
    while halvings < _HALVINGS and iterations < max_iterations:
        orders = [rng.permutation(len(students))[: batches * _BATCH] for _ in range(passes)]
        steps = [batch for order in orders for batch in np.array_split(order, batches)]
        total, seen = 0.0, 0
        for batch in steps[: max_iterations - iterations]:
            point = form.at(values.draw())
            counts = expectation.counts(point.tables, students[batch])
            gradient = form.gradient(point, counts)
            values.climb(gradient, len(students) / len(batch), _PACE / 2**halvings)
            total += counts.log_likelihoods.sum()
            seen += int(sizes[batch].sum())
            iterations += 1
        bound = total / seen - values.divergence() / sizes.sum()
        halvings += bool(bound < best + _PROGRESS)
        best = max(best, bound)

    # The mean of each probability is less sure of itself than the probability at the mean.
    sums: list[Any] = [0.0] * 5
    for _ in range(_DRAWS):
        point = form.at(values.draw())
        own, factor = point.tables, point.dont_know_shares[1]
        drawn = own.weights, own.g, own.mastered[RIGHT], own.missing[RIGHT], factor
        sums = [before + more for before, more in zip(sums, drawn, strict=True)]
    weights, g, right, guess, factor = (own / _DRAWS for own in sums)
    converged = halvings == _HALVINGS
    return _Run(weights, g.T, 1 - right.T, guess.T, float(factor), iterations, converged)


def tables_of(model: Model) -> Tables:
    """The tables of a model that `fit_classes` made."""
    assert isinstance(model.prior, ClassPrior)
    missing = np.exp(model.rates.log_without)
    g = np.ascontiguousarray(model.prior.g.T)
    return Tables(model.prior.weights, g, missing * np.exp(model.rates.log_ratio), missing)


def expected_counts(model: Model, answers: Responses) -> Counts:
    """The E-step of such a model, for all people."""
    expectation = Expectation(model.family.circuit, model.structure.notion_of, answers, once=True)
    return expectation.counts(tables_of(model), np.arange(len(answers)))
