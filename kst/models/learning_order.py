"""When a student learns each notion, if each takes some time after its prerequisites."""

import numpy as np

from kst.bits import Floats, members
from kst.structures.clauses import Clauses, components_in_order


class LearningOrder:
    def __init__(self, clauses: Clauses) -> None:
        self._clauses = [[list(members(clause)) for clause in own] for own in clauses]
        self._components = components_in_order(clauses)

    def times(self, durations: Floats) -> Floats:
        """[notion, student], like `durations`. Work starts once the first clause is complete."""
        times = np.full_like(durations, np.inf)
        for component in self._components:
            for _ in component:  # in a cycle of alternatives, each round settles one more
                before = times[component]
                for notion in component:
                    for clause in self._clauses[notion]:
                        done = times[clause].max(axis=0, initial=0) + durations[notion]
                        np.minimum(times[notion], done, out=times[notion])
                if len(component) == 1 or np.array_equal(before, times[component]):
                    break
        return times
