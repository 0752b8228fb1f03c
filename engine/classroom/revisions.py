"""How a course that is about to be served continues what the log has served before."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from engine.log import courses
from engine.log.courses import Served
from engine.log.store import Log
from items.changes import Changes, compare
from items.lineage import Past
from items.question_names import question_names
from kst.errors import KstError, quoted
from kst.formats.course import Course

_LISTED = 20  # likely renames in a message
_BY_CHANCE = 0.1  # of the topics: neighbouring courses share a few


@dataclass(frozen=True)
class Revision:
    course: int  # its id in the log
    names: dict[str, str]  # by the name that a topic has had so far: its name from now on
    changes: Changes

    def refuse_likely_renames(self) -> None:
        if not (likely := self.changes.likely_renames):
            return
        lines = [
            f"  {own.old!r} is gone, and the new {own.new!r} {own.reason}. "
            f"To keep its work, add to that topic: {own.line}"
            for own in likely[:_LISTED]
        ]
        lines += [f"  And {len(likely) - _LISTED:,} more."] if likely[_LISTED:] else []
        raise KstError(
            "Topics seem to have been renamed, so nothing was changed.\n"
            + "\n".join(lines)
            + f"\nConfirm each topic that is really removed, as in `removed=` {likely[0].old!r}."
        )


def revision_of(
    log: Log,
    course: Course,
    renamed: Mapping[str, str] | None = None,
    removed: Collection[str] = (),
    beside: Sequence[Course] = (),
) -> Revision | None:
    """None for a course that is new to the log. `renamed` and `removed` settle what is in doubt.

    A log in use takes a new course only `beside` one of its own. Alone, it may be a wrong file.
    """
    with log.reading():
        if (own := _same_course(log, course, beside)) is None:
            last = courses.last_asked_from(log)
            if last and not any(_same_course(log, other, beside) for other in beside):
                raise _another_course(log, last.title, course)
            return None
        past, latest = courses.past_topics(log, own), log.run(own.latest_run)
        names = courses.names_in(log, own, course)
        names |= {
            old: new
            for old, new in (renamed or {}).items()
            if old in past and old not in names and new in course.structure.items
        }
        names = _one_each(names, past, latest.id, removed)
        topics = courses.content(log, latest)["topics"]
        old = Course(latest.title, log.model(latest).structure, topics=topics)
    changes = compare(old, course, names, removed)
    return Revision(own.id, names | _displaced(past, names, course), changes)


def _same_course(log: Log, course: Course, beside: Sequence[Course]) -> Served | None:
    """The one that it is most like, unless a course `beside` it is more like that."""
    served = sorted(courses.served(log), key=lambda own: -own.latest_run)
    others = [other for other in beside if other is not course]
    likeness = {own: _likeness(log, own, course) for own in served}
    for own in sorted(filter(likeness.get, served), key=lambda own: -likeness[own]):
        if all(_likeness(log, own, other) <= likeness[own] for other in others):
            return own
    return None


def _likeness(log: Log, own: Served, course: Course) -> float:
    """Ids decide where both have one. Else it is the share of their topics that is common."""
    if own.key and course.id:
        return 2.0 * (own.key == course.id)
    questions = frozenset().union(*map(question_names, course.topics.values()))
    asked = sum(bool(t.questions & questions) for t in courses.past_topics(log, own).values())
    common = max(len(courses.names_in(log, own, course)), asked)
    smaller, larger = sorted([len(log.run(own.latest_run).item_ids), len(course.structure.items)])
    return min(common / larger, 1) if common >= _BY_CHANCE * smaller else 0


def _another_course(log: Log, title: str, course: Course) -> KstError:
    has_ids = course.id and any(own.key for own in courses.served(log))
    difference = "another id than" if has_ids else "few or no topics in common with"
    remedy = "the same id" if has_ids else "its topics their former names with `formerly`"
    return KstError(
        f"{log.path}: Its students take {title!r}, which has {difference} this course. "
        "Serve the two together, or give this course a log of its own. "
        f"If it is the same course, give {remedy}."
    )


def _one_each(
    names: Mapping[str, str], past: Past, latest: int, removed: Collection[str]
) -> dict[str, str]:
    """Two topics that stood side by side in a version cannot both go on as one."""
    claims = defaultdict(list)
    for old, new in names.items():
        claims[new].append(old)
    kept = {}
    for new, olds in claims.items():
        current = [old for old in olds if latest in past[old].versions and old not in removed]
        if len(current) > 1:
            raise KstError(
                f"{new!r} would continue {quoted(current)}, but can keep the work of only one. "
                "Name each of the others with `removed=`."
            )
        taken: set[int] = set()
        for old in sorted(olds, key=lambda old: (old not in current, -max(past[old].versions))):
            if taken.isdisjoint(past[old].versions):
                taken |= past[old].versions
                kept[old] = new
    return kept


def _displaced(past: Past, names: Mapping[str, str], course: Course) -> dict[str, str]:
    """New names for the topics that are gone, where another topic now has theirs."""
    items = set(course.structure.items)
    found = {}
    for old in (name for name in past if name in items and name not in names):
        spare = (f"{old} (removed{f' {n}' if n > 1 else ''})" for n in count(1))
        found[old] = next(name for name in spare if name not in past and name not in items)
    return found
