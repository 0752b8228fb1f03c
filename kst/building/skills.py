"""The structure that a skill map delineates (Doignon 1994; Düntsch and Gediga 1995)."""

from collections.abc import Iterable, Mapping, Sequence

from kst.bits import from_matrix, minimal, transpose, union
from kst.errors import KstError, quoted, warn
from kst.structures.names import Domain, name_list
from kst.structures.skill_map import SkillMap
from kst.structures.structure import Structure

SkillsByItem = Mapping[str, Iterable[Iterable[str]]]


def delineate(
    needed: SkillsByItem, competence: Structure | None, any_skill: bool, order: Sequence[str] = ()
) -> Structure:
    """See `kst.from_skills`. Skills that are in `order` keep it."""
    domain = Domain(list(needed))
    named = [[name_list(skills) for skills in own] for own in needed.values()]
    if any_skill:
        named = [[[skill] for skills in own for skill in skills] or [[]] for own in named]
    used = list(dict.fromkeys(skill for own in named for skills in own for skill in skills))
    if not used:
        raise KstError("No item needs any skill.")
    skills = competence.domain if competence else Domain(list(dict.fromkeys([*order, *used])))
    if unknown := [skill for skill in used if skill not in skills.positions]:
        raise KstError(f"The structure of the skills lacks {quoted(unknown)}.")
    ways = [minimal(map(skills.mask, own)) for own in named]
    if free := [item for item, own in zip(domain.items, ways, strict=True) if own == [0]]:
        warn(f"These items need no skill, so they are in every state: {quoted(free)}.")
    allowed = (competence.family, competence.notion_of) if competence else None
    skill_map = SkillMap(skills.items, ways, allowed)
    # Where any one skill is enough, each skill's items are a base, and nothing is listed.
    is_base = not competence and all(way.bit_count() == 1 for own in ways for way in own)
    if is_base:
        sets = transpose(list(map(union, ways)), len(skills.items))
    else:
        sets = list(set(from_matrix(skill_map.states())))
    structure = Structure.from_masks(domain, sets, as_base=is_base)
    structure.skill_map = skill_map
    return structure
