"""The batched E-step against sums over all states, and its gradient against differences."""

from itertools import combinations

import numpy as np
import pytest

import kst
from kst.fitting.expectation import Expectation, Tables
from kst.fitting.shrinkage import ShrunkValues
from kst.fitting.traits import TraitModel

STRUCTURES = {
    "diamond": kst.Structure.from_prerequisites(
        [tuple(e) for e in ("ab", "ac", "bd", "cd")], list("abcde")
    ),
    "alternatives": kst.Structure.from_clauses(
        {"a": [], "b": [], "c": [["a"], ["b"]], "d": [["c"]]}
    ),
    "no learning space": kst.Structure.from_base([set("ab"), set("bc"), set("cd"), set("e")]),
    "list": kst.Structure.from_states(
        [set("a"), set("abc"), set("ad"), set("abcd")], list("abcde")
    ),
    "one state": kst.Structure.from_states([set("a")], list("ab")),
}


def random_answers(structure, rng, people=12, each=5):
    """With repeats, all three answers, and a last person who gave none."""
    size = people * each
    return kst.Responses(
        tuple(map(str, range(people + 1))),
        structure.items,
        np.repeat(np.arange(people), each),
        rng.integers(len(structure.items), size=size),
        rng.integers(3, size=size).astype(np.int8),
    )


def random_tables(structure, rng, classes=11):
    mastered, missing = rng.dirichlet([1, 1, 1], (2, len(structure.items), classes)).transpose(
        0, 3, 1, 2
    )
    g = rng.uniform(0.01, 0.99, (structure.family.size, classes))
    return Tables(rng.dirichlet(np.ones(classes)), g, mastered.copy(), missing.copy())


@pytest.mark.parametrize("structure", STRUCTURES.values(), ids=STRUCTURES)
def test_counts_equal_sums_over_all_states(structure):
    rng = np.random.default_rng(0)
    answers, tables = random_answers(structure, rng), random_tables(structure, rng)
    items = structure.items
    states = [set(s) for n in range(6) for s in combinations(items, n) if set(s) in structure]
    held = np.array([[own[0] in s for own in structure.notions] for s in states])
    ready = np.array(
        [[own[0] in structure.outer_fringe(s) for own in structure.notions] for s in states]
    )
    prior = np.exp(held @ np.log(tables.g) + ready @ np.log1p(-tables.g))
    prior /= prior.sum(axis=0)

    counts = Expectation(structure.family.circuit, structure.notion_of, answers).counts(
        tables, np.arange(len(answers))
    )
    mastered, missing = np.zeros((2, *tables.mastered.shape))
    surplus = np.zeros_like(counts.surplus)
    for person in range(len(answers)):
        own = answers.where(answers.person == person)
        pairs = [
            (a, q, held[:, structure.notion_of[q]])
            for a, q in zip(own.answer, own.item, strict=True)
        ]
        joint = prior * tables.weights
        for a, q, has in pairs:
            joint = joint * np.where(has[:, None], tables.mastered[a, q], tables.missing[a, q])
        assert counts.log_likelihoods[person] == pytest.approx(np.log(joint.sum()), abs=1e-12)
        joint /= joint.sum()
        assert counts.classes[person] == pytest.approx(joint.sum(axis=0))
        for a, q, has in pairs:
            mastered[a, q] += has @ joint
            missing[a, q] += ~has @ joint
        surplus += np.stack([held.T, ready.T]) @ (joint - prior * joint.sum(axis=0))
    assert counts.mastered == pytest.approx(mastered, abs=1e-8)
    assert counts.missing == pytest.approx(missing, abs=1e-8)
    assert counts.surplus == pytest.approx(surplus, abs=1e-8)


@pytest.mark.parametrize("limit", ["_KEPT_ROWS", "_NARROW"])
def test_counts_do_not_depend_on_kept_programs_or_on_exponents(limit, monkeypatch):
    structure, rng = STRUCTURES["diamond"], np.random.default_rng(3)
    answers, tables = random_answers(structure, rng), random_tables(structure, rng)

    def counted():
        expectation = Expectation(structure.family.circuit, structure.notion_of, answers)
        expectation.counts(tables, np.arange(len(answers))[::-2].copy())
        return vars(expectation.counts(tables, np.arange(len(answers))))

    usual = counted()
    monkeypatch.setattr(f"kst.fitting.expectation.{limit}", 30 if limit == "_KEPT_ROWS" else 1e-3)
    for name, found in counted().items():
        assert found == pytest.approx(usual[name], abs=1e-10)


def test_thousands_of_answers_do_not_overflow():
    structure, rng = STRUCTURES["diamond"], np.random.default_rng(1)
    answers, tables = random_answers(structure, rng, 1, 5000), random_tables(structure, rng)
    counts = Expectation(structure.family.circuit, structure.notion_of, answers).counts(
        tables, np.arange(1)
    )
    terms = []
    for state in structure.states():
        has = np.array([q in state for q in structure.items])
        ready = np.array([q in structure.outer_fringe(state) for q in structure.items])
        chances = np.where(has[:, None], tables.mastered, tables.missing)
        prior = has @ np.log(tables.g) + ready @ np.log1p(-tables.g) + np.log(tables.weights)
        terms.append(prior + np.log(chances[answers.answer, answers.item]).sum(axis=0))
    assert counts.log_likelihoods[0] == pytest.approx(np.logaddexp.reduce(np.ravel(terms)))
    assert (counts.mastered + counts.missing).sum() == pytest.approx(5000)


@pytest.mark.parametrize("name", ["diamond", "no learning space"])
def test_the_gradient_is_that_of_the_likelihood(name, monkeypatch):
    monkeypatch.setattr("kst.fitting.traits._ANCHOR", 0)
    monkeypatch.setattr("kst.fitting.traits._TRAIT_EVIDENCE", 1)
    structure, rng = STRUCTURES[name], np.random.default_rng(2)
    answers = random_answers(structure, rng)
    expectation = Expectation(structure.family.circuit, structure.notion_of, answers)
    form = TraitModel(kst.Model(structure), classes=8, traits=3, has_dont_know=True)
    values = ShrunkValues(form.blocks(), rng).draw()

    def counts(at):
        return expectation.counts(form.at(at).tables, np.arange(len(answers)))

    gradient = form.gradient(form.at(values), counts(values))
    for block, own in values.items():
        step = 1e-6 * rng.standard_normal(own.shape)
        up, down = (counts(values | {block: own + s}).log_likelihoods.sum() for s in (step, -step))
        assert (up - down) / 2 == pytest.approx(gradient[block].ravel() @ step.ravel(), rel=1e-4)
