"""What changed from one version of a course to the next, and what may be a rename unsaid."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from items.question_names import question_names
from kst.errors import quoted
from kst.formats.course import Course

_SIMILAR = 0.7  # difflib's ratio
_SHOWN = 8  # names in a line

_Needs = dict[str, frozenset[frozenset[str | None]]]


class LikelyRename(NamedTuple):
    """A topic that is gone, and a new one that looks like it."""

    old: str
    new: str
    reason: str

    @property
    def line(self) -> str:
        """What the new topic would state in a course file."""
        return f"formerly = {json.dumps([self.old], ensure_ascii=False)}"


@dataclass(frozen=True)
class Changes:
    """Topics go by their new names. `str(changes)` has a line for each kind of change."""

    titles: tuple[str, str]  # the old and the new
    added: list[str]
    removed: list[str]
    renamed: dict[str, str]  # by old name
    prerequisites: list[str]  # the topics whose own have changed
    questions: list[str]
    likely_renames: list[LikelyRename]  # among the removed and the added

    def __str__(self) -> str:
        pairs = [f"{old!r} to {new!r}" for old, new in self.renamed.items()]
        more = f" and {len(pairs) - _SHOWN:,} more" if len(pairs) > _SHOWN else ""
        old, new = self.titles
        lines = {
            "Retitled": f"{old!r} to {new!r}" if old != new else "",
            "Renamed": ", ".join(pairs[:_SHOWN]) + more,
            "Added": quoted(self.added, _SHOWN),
            "Removed": quoted(self.removed, _SHOWN),
            "Prerequisites changed": quoted(self.prerequisites, _SHOWN),
            "Questions changed": quoted(self.questions, _SHOWN),
        }
        return "\n".join(f"{kind}: {text}." for kind, text in lines.items() if text)


def compare(
    old: Course, new: Course, names: Mapping[str, str], removed: Collection[str] = ()
) -> Changes:
    """`names` has the new name of each old topic that stays. The `removed` are not in doubt."""
    kept = {item: names[item] for item in old.structure.items if item in names}
    same = {item: item for item in kept.values()}
    gone = [item for item in old.structure.items if item not in kept]
    added = [item for item in new.structure.items if item not in same]
    before, after = _needs(old, kept), _needs(new, same)
    doubted = [item for item in gone if item not in removed]
    places = _places(old, kept), _places(new, same)
    return Changes(
        (old.title, new.title),
        added,
        gone,
        {was: now for was, now in names.items() if was != now},
        [now for was, now in kept.items() if before.get(was) != after.get(now)],
        [
            now
            for was, now in kept.items()
            if old.about(was).get("question") != new.about(now).get("question")
        ],
        _likely_renames(
            {
                item: _Signs(question_names(old.about(item)), places[0].get(item))
                for item in doubted
            },
            {item: _Signs(question_names(new.about(item)), places[1].get(item)) for item in added},
        ),
    )


def _prerequisites(course: Course) -> dict[str, list[list[str]]]:
    return course.structure.prerequisites() if course.structure.has_prerequisites else {}


def _needs(course: Course, names: Mapping[str, str]) -> _Needs:
    """Each topic's alternatives under `names`, with None for a topic of this version alone."""
    return {
        item: frozenset(frozenset(map(names.get, clause)) for clause in clauses)
        for item, clauses in _prerequisites(course).items()
    }


def _places(course: Course, names: Mapping[str, str]) -> dict[str, object]:
    """By topic that has any neighbours: what it needs and what needs it, named as in `_needs`."""
    neighbours = defaultdict(set)
    for item, clauses in _prerequisites(course).items():
        for needed in set().union(*clauses):
            neighbours[item].add(("needs", names.get(needed)))
            neighbours[needed].add(("is needed by", names.get(item)))
    return {item: frozenset(own) for item, own in neighbours.items()}


class _Signs(NamedTuple):
    questions: frozenset[str]
    place: object | None


def _likely_renames(gone: dict[str, _Signs], added: dict[str, _Signs]) -> list[LikelyRename]:
    """Pairs by the strongest sign first. Among several new topics, the closest name is taken."""
    signs: list[tuple[str, float, Callable[[_Signs, _Signs], object]]] = [
        ("has the same questions", 0, lambda old, new: old.questions & new.questions),
        ("has a similar name", _SIMILAR, lambda old, new: True),
        (
            "has the same place in the graph",
            0,
            lambda old, new: old.place and old.place == new.place,
        ),
    ]
    found: dict[str, LikelyRename] = {}
    free = dict(added)
    for reason, least, fits in signs:
        for old in (name for name in gone if name not in found):
            fitting = {new.casefold(): new for new, own in free.items() if fits(gone[old], own)}
            for closest in get_close_matches(old.casefold(), fitting, 1, least):
                found[old] = LikelyRename(old, fitting[closest], reason)
                del free[fitting[closest]]
    return [found[old] for old in gone if old in found]
