"""Which topic of a course is which topic of its earlier versions, whatever their names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from items.question_names import question_names
from kst.errors import KstError, counted, quoted, warn
from kst.formats.course import Course
from kst.responses import Responses
from kst.spelling import alike, folded


@dataclass
class PastTopic:
    """What the earlier versions say of a topic."""

    former: set[str] = field(default_factory=set)  # the names that it had, or stated, before
    questions: frozenset[str] = frozenset()  # by name, in the last version that had it
    versions: set[int] = field(default_factory=set)


Past = Mapping[str, PastTopic]  # by the topic's last name


def successors(past: Past, course: Course) -> dict[str, str]:
    """By past topic that the course still has: its name there. Several may have one name.

    What `formerly` states comes first, then the same name, then one that differs only in letter
    case or spaces, and last a name that the topic has had before.
    """
    items = course.structure.items
    found = _stated(past, course)
    found |= {name: name for name in items if name in past and name not in found}
    left = [name for name in past if name not in found]
    found |= alike(left, [name for name in items if name not in past], folded)
    new = set(items).difference(found.values())
    for name in left:
        if name not in found and len(earlier := past[name].former & new) == 1:
            (found[name],) = earlier
    return found


def _stated(past: Past, course: Course) -> dict[str, str]:
    """The renames that `formerly` states for the first time.

    The key stays in the file, and a name that it lists may by now be another topic's.
    """
    meant = {former: name for name, topic in past.items() for former in topic.former}
    meant |= {name: name for name in past}
    stated = {item: own for item in course.structure.items if (own := course.formerly(item))}
    unknown = sorted({name for own in stated.values() for name in own} - meant.keys())
    meant |= alike(unknown, list(past), folded)

    found: dict[str, str] = {}
    while True:  # a topic that has given up its name lets the next one in a chain take it
        before = len(found)
        for item, names in stated.items():
            listed = list(dict.fromkeys(meant[name] for name in names if name in meant))
            listed = [name for name in listed if name != item]
            if item in past and item not in found:
                listed = [name for name in listed if _is_news(past, course, item, name)]
            # A topic's own earlier names are listed too, and those may be other topics' now.
            last = [a for a in listed if not any(a in past[b].former for b in listed if b != a)]
            for name in last or listed[-1:]:
                if found.setdefault(name, item) != item:
                    raise KstError(
                        f"Both {found[name]!r} and {item!r} were formerly {name!r}, but its work "
                        "can go to only one. Take the name out of the other's `formerly`."
                    )
        if len(found) == before:
            return found


def _is_news(past: Past, course: Course, item: str, former: str) -> bool:
    """Whether `item` is the past topic `former`, although a past topic has its own name."""
    namesake, questions = past[item], question_names(course.about(item))
    is_back = item in course.formerly(item) and item not in namesake.former
    has_moved = questions.isdisjoint(namesake.questions) and questions & past[former].questions
    return former not in namesake.former or is_back or bool(has_moved)


def successors_of_names(names: Collection[str], course: Course) -> dict[str, str]:
    """As `successors`, for answers of which nothing says what version they come from.

    They count as older than the course's renames if they use a name that it has given up.
    """
    items = course.structure.items
    given_up = {folded(name) for item in items for name in course.formerly(item)}
    is_older = any(folded(name) in given_up for name in set(names).difference(items))
    past = {name: PastTopic() for name in names}
    return successors(past, course if is_older else replace(course, topics={}))


def following_renames(responses: Responses, course: Course) -> Responses:
    """A table's responses under the names that the course's `formerly` leads to."""
    if not any(map(course.formerly, course.structure.items)):
        return responses
    names = successors_of_names(responses.items, course)
    return with_names(responses, {item: names.get(item, item) for item in responses.items})


def with_names(responses: Responses, names: Mapping[str, str]) -> Responses:
    """The responses with their items renamed. Answers to items that `names` lacks are left out."""
    kept = dict.fromkeys(names[item] for item in responses.items if item in names)
    positions = {name: position for position, name in enumerate(kept)}
    moved = [positions[names[item]] if item in names else -1 for item in responses.items]
    item = np.array(moved, np.int64)[responses.item]
    renamed = replace(responses, items=tuple(kept), item=item)
    if not (gone := responses.item[item < 0]).size:
        return renamed
    topics = [responses.items[position] for position in np.unique(gone)]
    warn(
        f"Left out: {counted(len(gone), 'answer')} to {counted(len(topics), 'topic')} that the "
        f"course does not have ({quoted(topics, 5)}). A topic that was renamed keeps its answers "
        "if it states `formerly`."
    )
    return renamed.where(item >= 0)
