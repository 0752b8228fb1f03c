"""Small random structures of all four kinds, each with its states found from the definition."""

import warnings
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

import kst


@dataclass
class Case:
    structure: kst.Structure
    states: list[frozenset]

    @property
    def items(self):
        return self.structure.items

    def notion(self, item):
        return frozenset(q for q in self.items if all((q in s) == (item in s) for s in self.states))

    def outer(self, state):
        return frozenset(
            q for q in self.items if q not in state and state | self.notion(q) in self.states
        )

    def inner(self, state):
        return frozenset(q for q in state if state - self.notion(q) in self.states)

    def matrix(self):
        return np.array([[item in state for item in self.items] for state in self.states])


def subsets(items):
    return [frozenset(c) for size in range(len(items) + 1) for c in combinations(items, size)]


def quietly(make, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", kst.KstWarning)
        return make(*arguments, **options)


def learnable(items, clauses):
    """Start from nothing and add a notion at a time, so that no set supports itself."""
    closed = [s for s in subsets(items) if all(any(c <= s for c in clauses[q]) for q in s)]
    notions = {Case(kst.Structure.from_prerequisites([], items), closed).notion(q) for q in items}
    reached = [frozenset()]
    for state in reached:
        reached += {state | n for n in notions if state | n in closed} - set(reached)
    return reached


@st.composite
def cases(draw, kinds=("prerequisites", "clauses", "base", "states"), most=7):
    items = list("abcdefgh"[: draw(st.integers(1, most))])
    item, kind = st.sampled_from(items), draw(st.sampled_from(kinds))
    if kind == "prerequisites":
        pairs = draw(st.lists(st.tuples(item, item), max_size=9))
        states = [s for s in subsets(items) if all(p in s for p, q in pairs if q in s)]
        return Case(quietly(kst.Structure.from_prerequisites, pairs, items), states)
    if kind == "clauses":
        alternatives = st.lists(st.frozensets(item, max_size=2), min_size=1, max_size=3)
        clauses = {q: draw(alternatives) for q in items}
        return Case(quietly(kst.Structure.from_clauses, clauses), learnable(items, clauses))
    sets = draw(st.lists(st.frozensets(item), min_size=1, max_size=8 if kind == "base" else 20))
    if kind == "states":
        return Case(kst.Structure.from_states(sets, items), list(dict.fromkeys(sets)))
    unions = {frozenset().union(*chosen) for chosen in subsets(list(set(sets)))}
    return Case(kst.Structure.from_base(sets, items), sorted(unions, key=sorted))
