"""Simulated learners who practise, and the exact filter over all states that describes them."""

import numpy as np
import pandas as pd

import kst
from kst.models.priors import ClassPrior


def layered(seed, size, alternatives=False):
    rng, items = np.random.default_rng(seed), [f"i{number}" for number in range(size)]

    def clause(at):
        return list(rng.choice(items[:at], rng.integers(1, 3))) if at > 1 else []

    ways = 1 + alternatives
    clauses = {q: [clause(at) for _ in range(rng.integers(ways) + 1)] for at, q in enumerate(items)}
    return kst.Structure.from_clauses(clauses)


def one_class(structure, g=0.55, careless=0.12, guess=0.08, learning=0.2, forgetting=0.002):
    """Forgetting at a steady rate for each answer, and no learning but by practice."""
    dynamics = kst.Dynamics(learning, forgetting, 0, (1, 0, 1, 1), (1, 0, 1, 1))
    prior = ClassPrior(np.ones(1), np.full((1, structure.family.size), g))
    return kst.Model(structure, careless, guess, prior=prior, dynamics=dynamics)


def practise(model, students, answers, seed, careless=0.12, guess=0.08, learning=0.2, forgetting=0):
    """Runs of four answers, half of them on an item that the student is ready for.

    States start from the model's prior. `known` says whether the item was mastered.
    """
    rng, structure, rows = np.random.default_rng(seed), model.structure, []
    for student, first in enumerate(model.sample(students, seed)):
        state = set(first)
        for turn in range(answers):
            if forgetting and rng.random() < forgetting * len(structure.items):
                state -= {rng.choice(structure.items)} & structure.inner_fringe(state)
            if turn % 4 == 0 or forgetting:
                ready = structure.outer_fringe(state)
            if turn % 4 == 0:
                choices = sorted(ready) if ready and rng.random() < 0.5 else structure.items
                item = choices[rng.integers(len(choices))]
            is_right = rng.random() < (1 - careless if item in state else guess)
            rows.append((f"s{student}", item, turn + 1, int(is_right), item in state))
            if item in ready and rng.random() < learning:
                state.add(item)
    return pd.DataFrame(rows, columns=["student", "item", "order", "correct", "known"])


class ExactFilter:
    """For a `one_class` model with its default rates."""

    def __init__(self, model):
        structure = model.structure
        states = list(structure.states())
        place = {state: at for at, state in enumerate(states)}
        self.first = np.array([model.state_probability(state) for state in states])
        self.holds = {q: np.array([q in state for state in states]) for q in structure.items}
        self.steps = {
            q: np.array(
                [(at, place[s | {q}]) for s, at in place.items() if q not in s and s | {q} in place]
            ).T
            for q in structure.items
        }

    def predictions(self, pairs, careless=0.12, guess=0.08, learning=0.2, forgetting=0.002):
        belief = self.first.copy()
        for item, is_right in pairs:
            for without, with_it in self.steps.values():
                lost = forgetting * belief[with_it]
                belief[with_it] -= lost
                belief[without] += lost
            success = np.where(self.holds[item], 1 - careless, guess)
            yield belief @ success
            belief *= success if is_right else 1 - success
            belief /= belief.sum()
            without, with_it = self.steps[item]
            belief[with_it] += learning * belief[without]
            belief[without] *= 1 - learning


def traced(model, pairs):
    trace = model.trace()
    for item, is_right in pairs:
        yield trace.predict(item)
        trace.observe(item, is_right)


def predictions(frame, for_student):
    """`for_student` takes one student's (item, answer) pairs."""
    students = [own[["item", "correct"]].values for _, own in frame.groupby("student", sort=False)]
    return np.array([chance for pairs in students for chance in for_student(pairs)])


def log_loss(right, chances):
    return -np.mean(right * np.log(chances) + (1 - right) * np.log(1 - chances))
