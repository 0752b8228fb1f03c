"""How much of the course a class can do, by area, grade or standard."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from engine.classroom.overview import Progress
from engine.classroom.room import Classroom

By = Literal["area", "grade", "standard"]

_MOST, _SOME = 0.8, 0.2  # of a heading's topics


class TopicCount(NamedTuple):
    """Students. Those without a result are not counted."""

    item: str
    can_do: int
    ready: int
    not_yet: int


class Heading(NamedTuple):
    name: str | None  # None for the topics that have no grade, or no standard
    share: float | None  # of its topics, that a student can do on average
    most: int  # students who can do at least four fifths of them
    some: int
    little: int  # less than a fifth
    topics: list[TopicCount]


def headings(room: Classroom, by: By) -> dict[str | None, list[str]]:
    """The topics under each. A topic with two standards is under both."""
    course = room.course
    if by == "area":
        return dict(course.areas.items())
    outline = room.log.model(course.run).outline
    found: dict[str | None, list[str]] = {}
    for item in course.area_of:
        names: Sequence[str | None] = (
            [outline.grade_name_of(item)] if by == "grade" else course.standards_of[item]
        )
        for name in dict.fromkeys(names or [None]):
            found.setdefault(name, []).append(item)
    order = outline.grade_names if by == "grade" else sorted(filter(None, found), key=_natural)
    return {name: found[name] for name in [*order, None] if name in found}


def _natural(code: str) -> list[str | int]:
    """So that 5.NF.2 comes before 5.NF.10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", code))]


def coverage(room: Classroom, members: Sequence[Progress], by: By = "area") -> list[Heading]:
    standings = [own.standing for own in members if own.standing]
    can_do = Counter(item for own in standings for item in own.state)
    ready = Counter(item for own in standings for item in own.ready)
    found = []
    for name, items in headings(room, by).items():
        shares = [len(own.state.intersection(items)) / len(items) for own in standings]
        most, little = sum(s >= _MOST for s in shares), sum(s < _SOME for s in shares)
        topics = [
            TopicCount(item, can_do[item], ready[item], len(shares) - can_do[item] - ready[item])
            for item in items
        ]
        mean = round(sum(shares) / len(shares), 4) if shares else None
        found.append(Heading(name, mean, most, len(shares) - most - little, little, topics))
    return found
