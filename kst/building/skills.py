"""The structure that a skill map delineates (Doignon 1994; Düntsch and Gediga 1995)."""

from collections.abc import Iterable, Mapping

import numpy as np

from kst.bits import Bools, from_matrix, members, minimal, transpose, union
from kst.errors import KstError, TooLargeError, quoted, warn
from kst.structures.names import Domain, name_list
from kst.structures.structure import Structure
from kst.structures.unions import all_unions, as_rows, most_listed

SkillMap = Mapping[str, Iterable[Iterable[str]]]


def from_skills(skill_map: SkillMap, competence: Structure | None = None) -> Structure:
    """The sets of items that some set of skills solves.

    Each item has one or more alternative sets of skills, any whole one of which solves it.
    `competence`, a structure on the skills, says which sets of skills a student may have.

    >>> s = from_skills({"a": [["add"]], "b": [["add", "carry"], ["calculator"]]})
    >>> [sorted(state) for state in s.states()]
    [[], ['a'], ['b'], ['a', 'b']]
    """
    domain = Domain(list(skill_map))
    named = [[name_list(skills) for skills in own] for own in skill_map.values()]
    used = list(dict.fromkeys(skill for own in named for skills in own for skill in skills))
    if not used:
        raise KstError("No item needs any skill.")
    skills = competence.domain if competence else Domain(used)
    if unknown := [skill for skill in used if skill not in skills.positions]:
        raise KstError(f"The structure of the skills lacks {quoted(unknown)}.")
    ways = [minimal(map(skills.mask, own)) for own in named]
    if free := [item for item, own in zip(domain.items, ways, strict=True) if own == [0]]:
        warn(f"These items need no skill, so they are in every state: {quoted(free)}.")
    if not competence and all(way.bit_count() == 1 for own in ways for way in own):
        # Any one skill is enough, so each skill's items are a base, and nothing is listed.
        base = transpose(list(map(union, ways)), len(used))
        return Structure.from_masks(domain, base, as_base=True)
    held = np.asfortranarray(_skill_sets(ways, len(skills.items), competence))
    solved = np.zeros((len(held), len(ways)), np.bool_, order="F")
    for item, own in enumerate(ways):
        for way in own:
            solved[:, item] |= held[:, list(members(way))].all(axis=1)
    return Structure.from_masks(domain, list(set(from_matrix(solved))), as_base=False)


def _skill_sets(ways: list[list[int]], skills: int, competence: Structure | None) -> Bools:
    """Without a structure on the skills, the unions of the items' ways give every state."""
    limit = most_listed(max(skills, len(ways)))
    try:
        if competence:
            return competence.family.matrix(limit)[:, competence.notion_of]
        return as_rows(all_unions([way for own in ways for way in own], skills, limit), skills)
    except TooLargeError:
        raise TooLargeError(
            f"The skills combine in more than {limit:,} ways, which is the limit. Use fewer "
            "skills, or give their prerequisites with --competence."
        ) from None
