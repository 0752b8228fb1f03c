"""The compiled loop over many people, against one `Posterior` for each."""

import numpy as np
import pytest
from random_graphs import random_graph

import kst
from kst.answers import ANSWERS
from kst.models.questions import Question
from kst.models.replay import replay
from kst.models.thinning import thinned

GRAPH = random_graph(24, 3, seed=2)
LISTED = kst.Structure.from_states(map(set, ["", "a", "b", "abc", "acd", "bcd", "abcd"]))
MODELS = {
    "graph": lambda: kst.Model(GRAPH),
    "list": lambda: kst.Model(LISTED),
    "thinned": lambda: kst.Model(GRAPH, tree=thinned(GRAPH.family, rows=30)),
    "questions": lambda: kst.Model(
        GRAPH, questions=[Question("easy", item, -1.5, 0.3) for item in GRAPH.items[::2]]
    ),
}


def random_answers(items, rng, count):
    """Of 40 people, of whom some have none. Items repeat."""
    person = np.sort(rng.choice(rng.permutation(40)[:34], count))
    item, code = rng.integers(len(items), size=count), rng.integers(3, size=count).astype(np.int8)
    named = {"questions": ("easy", "unknown"), "question": rng.integers(-1, 2, count)}
    return kst.Responses(tuple(map(str, range(40))), items, person, item, code, **named)


@pytest.mark.parametrize("name", MODELS)
def test_it_gives_what_each_persons_posterior_does(name):
    model, rng = MODELS[name](), np.random.default_rng(0)
    items = model.structure.items
    answers, hidden = random_answers(items, rng, 300), random_answers(items, rng, 90)
    stops = np.diff(answers.starts)[:, None] * np.arange(4) // 3
    found = replay(model, answers, hidden, stops)
    assert np.array_equal(replay(model, answers).states, found.states)

    for person, first in enumerate(answers.starts[:-1]):
        posterior, told, own = model.given(), 0, hidden.person == person
        for stop, count in enumerate(stops[person]):
            for at in range(first + told, first + (told := count)):
                question = [*answers.questions, None][answers.question[at]]
                shifts = model.questions.shifts_of(items[answers.item[at]], question)
                posterior.observe(answers.item[at], ANSWERS[answers.answer[at]], shifts)
            assert found.success[own, stop] == pytest.approx(posterior.success(hidden.item[own]))
        best = posterior.best_notions()
        assert np.array_equal(found.states[person], best)
        assert found.expected_errors[person] == pytest.approx(posterior.expected_errors(best))


def test_the_models_own_methods_weigh_questions_as_an_import_does():
    model = MODELS["questions"]()
    answers = random_answers(model.structure.items, np.random.default_rng(0), 600)
    found = replay(model, answers)
    states = found.states[:, model.structure.notion_of]
    assert np.array_equal(model.best_state(answers), states)
    errors = abs(model.posterior(answers).to_numpy() - states).sum(axis=1)
    assert errors == pytest.approx(found.expected_errors)
