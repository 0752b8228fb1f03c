"""Fitting the class model: the prior and the rates, by class, at the size of a whole course."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kst.answers import RIGHT, UNKNOWN
from kst.bits import Floats
from kst.checks import whole_number
from kst.errors import KstError
from kst.fitting.expectation import Expectation, Tables
from kst.fitting.shrinkage import Estimates
from kst.fitting.traits import TraitModel
from kst.inference.lanes import WIDTH
from kst.models.model import Model
from kst.models.priors import ClassPrior
from kst.models.rates import CARELESS, GUESS, ByItem
from kst.responses import Responses, ResponsesLike, as_responses
from kst.structures.structure import Structure

Q = dict(batch=256, pace=0.08, round=60, tol=3e-4, halv=4, draws=0, verbose=0)


@dataclass(frozen=True)
class ClassFit:
    """A fitted class model, and how the fit went."""

    model: Model
    log_likelihood: float
    iterations: int
    converged: bool
    students: int
    answers: int

    def summary(self) -> dict[str, Any]:
        return {
            "kind": "classes",
            "students": self.students,
            "answers": self.answers,
            "items": len(self.model.structure.items),
            "classes": len(self.model.prior.weights),
            "log_likelihood": self.log_likelihood,
            "iterations": self.iterations,
            "converged": self.converged,
            "median_careless": float(np.median([*self.model.careless.values()])),
            "median_guess": float(np.median([*self.model.guess.values()])),
        }


def fit_classes(
    structure: Structure,
    responses: ResponsesLike,
    *,
    seed: int = 0,
    careless: ByItem = CARELESS,
    guess: ByItem = GUESS,
    classes: int = 64,
    traits: int = 8,
    max_iterations: int = 5000,
) -> ClassFit:
    """Fit the prior and the rates, shrunk toward `Model(structure, careless, guess)`."""
    centre = Model(structure, careless, guess)
    answers = as_responses(responses).on(structure.items)
    students = np.unique(answers.person)
    if not len(students):
        raise KstError("There are no answers to fit a model to.")
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    expectation = Expectation(centre.family.circuit, structure.notion_of, answers)
    form = TraitModel(centre, classes, traits, bool((answers.answer == UNKNOWN).any()))
    estimates = Estimates(form.blocks(), rng)
    estimates.scatter("traits", 1.0)

    batches = -(-len(students) // Q["batch"])
    passes = -(-Q["round"] // batches)
    iterations, halvings, best = 0, 0, -np.inf
    while halvings < Q["halv"] and iterations < max_iterations:
        bound = 0.0
        for _ in range(passes):
            for batch in np.array_split(rng.permutation(students), batches):
                tables = form.tables(estimates.draw())
                counts = expectation.counts(tables, batch)
                gradient = form.gradient(tables, counts)
                estimates.climb(
                    {k: v * batches for k, v in gradient.items()}, Q["pace"] / 2**halvings
                )
                bound += counts.log_likelihoods.sum() / passes
                iterations += 1
        bound = (bound - estimates.divergence()) / len(answers.answer)
        if Q["verbose"]:
            print(iterations, halvings, round(bound, 5), round(estimates.divergence()))
        halvings += bool(bound < best + Q["tol"])
        best = max(best, bound)
    Q["est"] = estimates
    Q["bound"] = bound

    tables = form.tables(estimates.means())
    strength = form.dont_know_strength
    if Q["draws"]:
        ts = [form.tables(estimates.draw()) for _ in range(Q["draws"])]
        tables = Tables(
            *(
                np.mean([getattr(t, k) for t in ts], axis=0)
                for k in ("weights", "g", "mastered", "missing")
            )
        )
    model = Model(
        structure,
        1 - tables.mastered[RIGHT].T,
        tables.missing[RIGHT].T,
        prior=ClassPrior(tables.weights, np.ascontiguousarray(tables.g.T)),
        dont_know=strength,
        fitted=True,
    )
    total = float(log_likelihoods(model, answers).sum())
    return ClassFit(
        model, total, iterations, halvings == Q["halv"], len(students), len(answers.answer)
    )


def tables_of(model: Model) -> Tables:
    """A fitted class model's tables."""
    assert isinstance(model.prior, ClassPrior)
    missing = np.exp(model.rates.log_without)
    g = np.ascontiguousarray(model.prior.g.T)
    return Tables(model.prior.weights, g, missing * np.exp(model.rates.log_ratio), missing)


def log_likelihoods(model: Model, answers: Responses) -> Floats:
    """Of each person's answers under a fitted class model."""
    expectation = Expectation(model.family.circuit, model.structure.notion_of, answers)
    return expectation.counts(tables_of(model), np.arange(len(answers))).log_likelihoods
