"""Who in a list is new to a class and who is in it already, and adding those who are new."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from engine.classroom.class_lists import Entry, spoken
from engine.classroom.permit import Permit
from engine.log import links, roster
from engine.log.roster import Student
from kst.errors import KstError, TooLargeError

Verdict = Literal[
    "new",
    "namesake",  # new, though another in the list or the class has the name
    "doubtful",  # has a classmate's name, and seems to be somebody else
    "known",  # in the class already
    "joins",  # in another class of the course, by id and name
    "left out",  # seems to be no student
    "unusable",
]


class Line(NamedTuple):
    entry: Entry
    verdict: Verdict
    student: Student | None = None  # who the row is, or may be


def _name_key(name: str) -> tuple[str, ...]:
    """The same for "Pérez, José" and "Jose Perez"."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", spoken(name)))
    return tuple(re.split(r"[\s.,-]+", plain.casefold().strip(" .")))


def _id_key(id: str | None) -> str:
    """Addresses are typed in either case, and a spreadsheet drops the zeros in front."""
    return (id or "").casefold().lstrip("0")


def _own_id(student: Student) -> str:
    """An import without ids has put the name there."""
    return "" if student.outside_id == student.name else _id_key(student.outside_id)


def compare(
    permit: Permit, entries: Sequence[Entry], cohort: str, course: int | str | None = None
) -> list[Line]:
    """What adding a list to a class would do, row by row. Nothing is changed.

    An id decides who is meant. Otherwise a name does, where the list repeats several of the class
    or its only student. One familiar name among new ones is more likely a newcomer's.
    """
    found = permit.find_class(cohort, course)
    members = permit.students(found) if found else []
    lines = list(map(_checked, entries))
    if len(_new(lines)) > roster.MOST_AT_ONCE:
        raise TooLargeError(f"Add at most {roster.MOST_AT_ONCE:,} students at a time.")

    are_ids_of_a_kind = _match_ids(lines, members)
    named = _match_names(lines, members, are_ids_of_a_kind)
    if len(named) == sum(line.verdict == "known" for line in lines) == 1 and len(members) > 1:
        lines[named[0]] = lines[named[0]]._replace(verdict="doubtful")

    elsewhere = _in_other_classes(permit, found, course) if any(e.id for e in entries) else {}
    times = Counter(_name_key(own.name) for own in members)
    times.update(_name_key(entry.name) for entry in _new(lines).values())
    for position, entry in _new(lines).items():
        if own := elsewhere.get((_id_key(entry.id), _name_key(entry.name))):
            lines[position] = Line(entry, "joins", own)
        elif times[_name_key(entry.name)] > 1:
            lines[position] = Line(entry, "namesake")
    return lines


def _new(lines: list[Line]) -> dict[int, Entry]:
    return {position: line.entry for position, line in enumerate(lines) if line.verdict == "new"}


def _match_ids(lines: list[Line], members: list[Student]) -> bool:
    """Whether the list's ids are those that the class has. They may also only number the rows."""
    by_id = {_own_id(own): own for own in members if _own_id(own)}
    pairs = [
        (position, entry, own, _name_key(entry.name), _name_key(own.name))
        for position, entry in _new(lines).items()
        if (own := by_id.pop(_id_key(entry.id), None))
    ]
    # A name may change, but hardly in all of its words.
    are_sound = bool(pairs) and all(set(listed) & set(known) for *_, listed, known in pairs)
    for position, entry, own, listed, known in pairs:
        if are_sound or listed == known:
            lines[position] = Line(entry, "known", own)
        else:
            lines[position] = Line(entry._replace(id=None), "new")
    return are_sound


def _match_names(lines: list[Line], members: list[Student], ids_decide: bool) -> list[int]:
    """Gives the positions of those found. Each student is found once."""
    taken, by_name, found = {line.student for line in lines}, defaultdict(list), []
    for own in members:
        if own not in taken:
            by_name[_name_key(own.name)].append(own)
    for position, entry in _new(lines).items():
        namesakes = by_name[_name_key(entry.name)]
        if fitting := [own for own in namesakes if not (ids_decide and entry.id and _own_id(own))]:
            namesakes.remove(fitting[0])
            lines[position] = Line(entry, "known", fitting[0])
            found.append(position)
    return found


def _checked(entry: Entry) -> Line:
    try:
        roster.tidy_name(entry.name)
        if entry.id is not None:
            roster.check_text(entry.id, "An id", roster.LONGEST_ID)
    except KstError as error:
        return Line(entry._replace(left_out=entry.left_out or str(error)), "unusable")
    return Line(entry, "left out" if entry.left_out else "new")


def _in_other_classes(
    permit: Permit, cohort: str | None, course: int | str | None
) -> dict[tuple[str, tuple[str, ...]], Student]:
    kin = set(permit.classes_taking(cohort, course)) - {cohort}
    students = (own for own in permit.students() if own.cohort in kin and _own_id(own))
    return {(_own_id(own), _name_key(own.name)): own for own in students}


def chosen(
    lines: Iterable[Line], add: Collection[int] = (), skip: Collection[int] = ()
) -> list[Line]:
    """After the teacher's word on some rows: `add` a new student for these, and `skip` those.

    To skip a doubtful row is to say that it is the classmate.
    """
    kept = []
    for entry, verdict, student in lines:
        if verdict == "doubtful" and entry.row in skip:
            kept.append(Line(entry, "known", student))
        elif verdict == "unusable" or entry.row in skip:
            continue
        elif entry.row in add or verdict in ("new", "namesake", "doubtful"):
            is_classmates = student is not None and _own_id(student) == _id_key(entry.id)
            kept.append(Line(entry._replace(id=None) if is_classmates else entry, "new"))
        elif verdict != "left out":
            kept.append(Line(entry, verdict, student))
    return kept


def enrol(
    permit: Permit, lines: Iterable[Line], cohort: str, course: int | str | None = None
) -> tuple[str, dict[int, str | None]]:
    """Add the `chosen` lines, and the class if it is new.

    Gives the class, and each student's new code. That is None for one who has a link already.
    """
    log, codes = permit.log, {}
    with log.writing():
        cohort = permit.class_for(cohort, course)
        for entry, verdict, student in lines:
            if student is None:
                id = roster.add(log, entry.name, cohort, entry.id)
            else:
                id = student.id
                if verdict == "joins":
                    permit.join(id, cohort)
                elif entry.id and not _own_id(student):
                    roster.set_outside_id(log, id, entry.id)
            codes[id] = links.issue_link(log, id, renew=False)
    return cohort, codes
