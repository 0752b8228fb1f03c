"""Which sets of skills solve each item, and so which items each profile of skills solves."""

from dataclasses import dataclass

import numpy as np

from kst.bits import Bools, Ints, from_matrix, members
from kst.errors import TooLargeError
from kst.structures.clauses import Clauses
from kst.structures.family import Family
from kst.structures.unions import all_unions, as_rows, most_listed


@dataclass(frozen=True, eq=False)
class SkillMap:
    """`ways[item]` has the alternative sets of skills that solve an item, as bits.

    `competence` has the sets of skills that a student may have, and each skill's notion there.
    """

    skills: tuple[str, ...]
    ways: Clauses
    competence: tuple[Family, Ints] | None

    def profiles(self) -> Bools:
        """[profile, skill]: every set of skills that a student may have, the smallest first."""
        return self._unions([1 << skill for skill in range(len(self.skills))])

    def states(self) -> Bools:
        """[state, item], with repeats. The unions of the items' ways already give them all."""
        return self.solved(self._unions([way for own in self.ways for way in own]))

    def smallest_profiles(self, states: Bools) -> Bools:
        """[state, skill]: for each row of [state, item], the fewest skills that solve just that."""
        profiles = self._unions([way for own in self.ways for way in own])[::-1]
        position = {state: row for row, state in enumerate(from_matrix(self.solved(profiles)))}
        return profiles[[position[state] for state in from_matrix(states)]]

    def own_items(self) -> list[int] | None:
        """For each skill an item that it alone decides, if all have one: a complete Q-matrix."""
        item_of = {own[0]: item for item, own in enumerate(self.ways) if len(own) == 1}
        found = [item_of.get(1 << skill, -1) for skill in range(len(self.skills))]
        return None if -1 in found else found

    def solved(self, profiles: Bools) -> Bools:
        """[profile, item]"""
        held = np.asfortranarray(profiles)
        solved = np.zeros((len(held), len(self.ways)), np.bool_, order="F")
        for item, own in enumerate(self.ways):
            for way in own:
                solved[:, item] |= held[:, list(members(way))].all(axis=1)
        return solved

    def _unions(self, sets: list[int]) -> Bools:
        """The unions of some sets of skills, or the competence states if there are any."""
        width = len(self.skills)
        limit = most_listed(max(width, len(self.ways)))
        try:
            if self.competence:
                family, notion_of = self.competence
                return family.matrix(limit)[:, notion_of]
            return as_rows(all_unions(sets, width, limit), width)
        except TooLargeError:
            raise TooLargeError(
                f"The skills combine in more than {limit:,} ways, which is the limit. Use fewer "
                "skills, or give their prerequisites with `competence=`."
            ) from None
