"""Small structures by seed, lists that lack an axiom among them. `brute` draws by Hypothesis."""

import random

from brute import subsets

from kst import Structure


def true_states(structure):
    return {subset for subset in subsets(structure.items) if subset in structure}


def closed(sets):
    unions = {frozenset()}
    for own in sets:
        unions |= {other | frozenset(own) for other in unions}
    return unions


def is_learning_space(states, items):
    return (
        frozenset(items) in states
        and closed(states) == states
        and all(any(s - {q} in states for q in s) for s in states if s)
    )


def random_clauses(rng, items):
    def clause(item):
        earlier = items[: items.index(item)] if rng.random() < 0.8 else items
        return [p for p in earlier if p != item and rng.random() < 0.4]

    return {q: [clause(q) for _ in range(rng.choice([1, 1, 2, 3]))] for q in items}


def random_learning_space(rng, items):
    """The unions of the beginnings of some orders. Every learning space is of that form."""
    orders = [rng.sample(items, len(items)) for _ in range(rng.randint(1, 5))]
    return Structure.from_base([own[: i + 1] for own in orders for i in range(len(own))], items)


def random_structure(seed, most=6):
    rng = random.Random(seed)
    items = list("abcdefgh"[: rng.randint(1, most)])
    sets = [{q for q in items if rng.random() < 0.5} for _ in range(rng.randint(1, 9))]
    match seed % 5:
        case 0:
            return Structure.from_clauses(random_clauses(rng, items))
        case 1:
            return Structure.from_base(sets, items)
        case 2:
            return Structure.from_states(sets + [set(), items] * rng.randint(0, 1), items)
        case 3:
            return Structure.from_states(closed(sets), items)
    states = sorted(true_states(random_learning_space(rng, items)), key=sorted)
    return Structure.from_states([s for s in states if rng.random() < 0.93] or states, items)
