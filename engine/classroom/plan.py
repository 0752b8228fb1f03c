"""A lesson's plan: groups that do not overlap, each with a topic that its members are ready for."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from engine.classroom.needs import Norms
from engine.classroom.overview import Progress
from engine.classroom.room import Classroom
from engine.log.roster import Student
from kst.bits import Floats, Ints, members
from kst.checks import whole_number
from kst.structures.structure import Structure

Why = Literal["no-result", "inconsistent", "finished", "unsure", "own-topic"]

GROUPS, MOST_GROUPS = 4, 30

_READY = 0.75  # the least chance of being ready for a group's topic
_SURE = 0.85
_AS_GOOD = 0.12  # a student may take a topic that suits this much less, to even out the groups
_WEIGHT_IF_BEHIND = 5  # students: those who are far behind are the last to be left out
_A_FEW = 3  # topics
_A_GRADE_ABOVE = 0.75
_TIE = 1e-3

_WHY: dict[Why, str] = {
    "own-topic": "Ready for a topic that no group has",
    "unsure": "No topic is certain yet: try the likeliest",
    "inconsistent": "Answers too inconsistent to plan from: watch a few being worked",
    "no-result": "No result yet: the assessment comes first",
    "finished": "Can do the whole course: could review, or help a group",
}


class Placed(NamedTuple):
    student: Student
    chance: float  # of lacking the topic and having all that it needs

    @property
    def is_sure(self) -> bool:
        return self.chance >= _SURE


class Group(NamedTuple):
    item: str
    members: list[Placed]


class Alone(NamedTuple):
    """A student in no group."""

    student: Student
    why: Why
    item: str | None = None  # to work on meanwhile

    @property
    def text(self) -> str:
        return _WHY[self.why]


class Plan(NamedTuple):
    groups: list[Group]  # from that of the weakest students
    alone: list[Alone]


def plan(room: Classroom, class_members: Sequence[Progress], groups: int = GROUPS) -> Plan:
    """Every student is in one group, or `alone` with the reason.

    There are fewer `groups` than were asked for only where more would be empty.
    """
    wanted = whole_number(groups, "The number of groups", 1, MOST_GROUPS)
    model, norms = room.log.model(room.course.run), Norms(class_members)
    structure = model.structure
    chances = readiness(structure, class_members)
    chances[[norms.is_inconsistent(own) for own in class_members]] = 0
    # Squared, since being sure of readiness counts for more than the grade.
    suited = chances**2 * _at_own_level(chances, model.outline.levels[structure.notion_of])
    fits = np.where(chances >= _READY, suited, 0)
    weights = [_WEIGHT_IF_BEHIND if norms.is_behind(own) else 1 for own in class_members]
    topic_of = _assigned(fits, _best_topics(fits * np.array(weights)[:, None], wanted))
    sizes = np.array([len(own.standing.state) if own.standing else 0 for own in class_members])
    rows_of = {topic: np.flatnonzero(topic_of == topic) for topic in set(topic_of.tolist()) - {-1}}
    formed = [
        Group(
            structure.items[topic],
            [Placed(class_members[row].student, chances.item(row, topic)) for row in rows.tolist()],
        )
        for topic, rows in sorted(rows_of.items(), key=lambda own: (sizes[own[1]].mean(), own[0]))
    ]
    alone = [
        _alone(class_members[row], norms, fits[row], chances[row], structure)
        for row in np.flatnonzero(topic_of < 0).tolist()
    ]
    return Plan(formed, alone)


def readiness(structure: Structure, class_members: Sequence[Progress]) -> Floats:
    """[student, item]: the chance of lacking an item and having what it needs.

    That is the chance of the prerequisites, for which the least likely one stands, less the item's
    own. It is 0 for what the student's own page does not offer.
    """
    positions, notion_of = structure.domain.positions, structure.notion_of
    mastery = np.zeros((len(class_members), structure.family.size))
    is_offered = np.zeros((len(class_members), len(positions)), np.bool_)
    for row, own in enumerate(class_members):
        if own.summary and own.standing:
            mastery[row, notion_of] = own.summary.chances
            is_offered[row, [positions[item] for item in own.standing.ready]] = True
    within_reach = np.zeros_like(mastery)
    for notion, clauses in enumerate(structure.family.span.clauses):
        ways = [mastery[:, list(members(clause))].min(axis=1, initial=1) for clause in clauses]
        within_reach[:, notion] = np.max(ways, axis=0, initial=0)
    return np.where(is_offered, (within_reach - mastery)[:, notion_of].clip(_TIE).round(3), 0)


def _at_own_level(chances: Floats, levels: Floats) -> Floats:
    """[student, item]: 1, and less for each grade above the lowest with a few topics to learn.

    A late topic may have few prerequisites, and still be a poor choice for a child far behind.
    """
    order = levels.argsort(kind="stable")
    so_far = chances[:, order].cumsum(axis=1)
    own = levels[order][(so_far >= np.minimum(_A_FEW, so_far[:, -1:])).argmax(axis=1)]
    worth: Floats = _A_GRADE_ABOVE ** (levels - own[:, None]).clip(0)
    return worth


def _best_topics(worth: Floats, wanted: int) -> list[int]:
    """Those that give the most, if each student takes the best: greedily, then by exchanges."""
    usable = np.flatnonzero(worth.any(axis=0))
    worth, chosen = worth[:, usable], list[int]()
    popularity = _TIE * worth.sum(axis=0) / (len(worth) or 1)  # decides once everybody has a topic

    def totals(kept: list[int]) -> Floats:
        held = worth[:, kept].max(axis=1, initial=0)
        with_each: Floats = np.maximum(worth, held[:, None]).sum(axis=0) + popularity
        with_each[kept] = -1
        return with_each

    while len(chosen) < min(wanted, len(usable)):
        chosen.append(int(totals(chosen).argmax()))
    is_improving = True
    while is_improving:
        is_improving = False
        for place, topic in enumerate(chosen):
            with_each = totals([*chosen[:place], *chosen[place + 1 :]])
            if with_each.max() > with_each[topic] + 1e-9:
                chosen[place], is_improving = int(with_each.argmax()), True
    return [int(usable[topic]) for topic in chosen]


def _assigned(fits: Floats, topics: list[int]) -> Ints:
    """By student, a topic or -1. Those with a choice come last, and join the smallest group."""
    own = fits[:, topics]
    may_join = (own > 0) & (own >= own.max(axis=1, initial=0, keepdims=True) - _AS_GOOD)
    topic_of, sizes = np.full(len(fits), -1), np.zeros(len(topics))
    for row in may_join.sum(axis=1).argsort(kind="stable"):
        if may_join[row].any():
            place = np.where(may_join[row], sizes - own[row], np.inf).argmin()
            topic_of[row] = topics[place]
            sizes[place] += 1
    for place in np.flatnonzero(sizes == 0):  # it takes one from a group that can spare one
        group_sizes = np.bincount(topic_of + 1)[topic_of + 1]
        if (spare := own[:, place] * (group_sizes > 1)).any():
            topic_of[spare.argmax()] = topics[place]
    return topic_of


def _alone(
    member: Progress, norms: Norms, fits: Floats, chances: Floats, structure: Structure
) -> Alone:
    if not member.standing:
        return Alone(member.student, "no-result")
    if norms.is_inconsistent(member):
        return Alone(member.student, "inconsistent")
    if not member.standing.ready:
        return Alone(member.student, "finished")
    if fits.any():
        return Alone(member.student, "own-topic", structure.items[fits.argmax()])
    return Alone(member.student, "unsure", structure.items[chances.argmax()])
