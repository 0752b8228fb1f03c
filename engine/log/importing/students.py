"""Which of a log's students a file's people are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from engine.log import roster
from engine.log.cohorts import NO_COHORT
from engine.log.store import Log, as_json
from kst.errors import KstError, counted
from kst.responses import Student


def in_cohort(students: Sequence[Student], cohort: str | None) -> list[Student]:
    """Each with a class and a name, which is the id where the file has no other."""
    return [Student(s.id, s.name or s.id, cohort or s.cohort or NO_COHORT) for s in students]


def in_known_classes(log: Log, people: Sequence[Student]) -> list[Student]:
    """A class that the log has is meant, whatever the capitals and spaces."""
    known = roster.classes(log)
    spelled = {own: own for own in dict.fromkeys(person.cohort for person in people)}
    for own in spelled:
        # Two classes that the file tells apart stay apart.
        if (found := roster.spelled_like(own, known)) and found not in spelled.values():
            spelled[own] = found
    return [person._replace(cohort=spelled[person.cohort]) for person in people]


def refuse_merging(students: Sequence[Student], cohort: str) -> None:
    """Students of two classes must not become one, when `cohort` puts them into the same."""
    first: dict[str, Student] = {}
    for own in students:
        other = first.setdefault(own.id, own)
        names = own.name or own.id, other.name or other.id
        has_moved = own.id not in names and _is_respelled(*names)
        if own.cohort != other.cohort and not has_moved:
            raise KstError(
                f"{own.id!r} is a student of {other.cohort!r} and another of {own.cohort!r}, and "
                f"they would become one in {cohort!r}. Nothing was added. Import each class under "
                "a name of its own, or leave `cohort=` out. If they are the same student, say "
                "`renamed=True`."
            )


def find_students(log: Log, people: Sequence[Student], format_1_runs: Collection[int]) -> list[int]:
    """By person: the student's id in the log, or a negative number for one who is new.

    A student is an id within a class. The same id with the same name in another class has moved.
    Where the file or the log has only a name, a name that nobody else in the class has decides.
    """
    by_id, by_id_and_name, by_name = {}, {}, defaultdict(list)
    for id, cohort, name, outside_id in log.db.execute(
        "SELECT id, members.cohort, name, outside_id FROM students JOIN members ON student = id"
    ):
        by_id[cohort, outside_id] = id
        by_name[cohort, name].append((id, has_id := outside_id not in (None, name)))
        if has_id:
            by_id_and_name[outside_id, name] = id
    # Format 1 read one of the id and the name, and put a plain table's students in no class.
    sql = (
        "SELECT name, students.id FROM students JOIN assessments ON student = students.id "
        "WHERE cohort = ? AND outside_id = name AND run IN (SELECT value FROM json_each(?))"
    )
    classless = dict(log.db.execute(sql, [NO_COHORT, as_json(list(format_1_runs))]).fetchall())

    found = [by_id.get((p.cohort, p.id)) or by_id_and_name.get((p.id, p.name)) for p in people]
    taken = set(found)
    in_class = Counter((person.cohort, person.name) for person in people)
    in_file = Counter(word for person in people for word in {person.id, person.name})
    new: dict[object, int] = {}

    def by_other_means(person: Student) -> int:
        has_id = person.id != person.name
        namesakes = [
            id
            for id, has_own_id in by_name[person.cohort, person.name]
            if id not in taken and not (has_id and has_own_id)
        ]
        if len(namesakes) > 1 and not has_id:
            raise KstError(
                f"The class {person.cohort!r} has {len(namesakes)} students named "
                f"{person.name!r}. Name a column of their ids with `student=`."
            )
        if len(namesakes) == in_class[person.cohort, person.name] == 1:
            return int(namesakes[0])
        for word in person.id, person.name:
            if word in classless and in_file[word] == 1 and classless[word] not in taken:
                return int(classless[word])
        return new.setdefault(person[:2] if has_id else person, -1 - len(new))

    return [id or by_other_means(person) for id, person in zip(found, people, strict=True)]


def save_student(log: Log, id: int, person: Student, is_latest: bool) -> int:
    """Add a new student, or fill in a known one's id and name. Gives the id in the log.

    Class and name are those of the latest answers, unless a teacher has enrolled the student.
    """
    if id < 0:
        return log.add_student(person.name, person.cohort, person.id)
    if person.id != person.name:
        log.db.execute(
            "UPDATE OR IGNORE students SET outside_id = :id, name = :name "
            "WHERE id = :own AND (ifnull(outside_id, name) = name OR :is_latest "
            "AND NOT EXISTS (SELECT 1 FROM enrolments WHERE student = students.id))",
            person._asdict() | {"own": id, "is_latest": is_latest},
        )
    if is_latest and person.cohort != NO_COHORT:
        log.db.execute(
            "UPDATE OR IGNORE students SET cohort = ? WHERE id = ? "
            "AND NOT EXISTS (SELECT 1 FROM memberships WHERE student = students.id) "
            "AND NOT EXISTS (SELECT 1 FROM enrolments WHERE student = students.id)",
            [person.cohort, id],
        )
    return id


def refuse_other_names(log: Log, ids: Sequence[int], people: Sequence[Student]) -> None:
    """Two classes may both number their students from 1."""
    names = dict(log.db.execute("SELECT id, name FROM students WHERE name != outside_id"))
    others = [
        (person, names[id])
        for id, person in zip(ids, people, strict=True)
        if id in names and person.name != person.id and not _is_respelled(person.name, names[id])
    ]
    if others:
        person, logged = others[0]
        raise KstError(
            f"The log has {counted(len(others), 'id')} of this file under another name: "
            f"{person.id!r} is {logged!r} in the log and {person.name!r} here. Nothing was added. "
            "If these are the students of another class, name it with `cohort=`. If they are the "
            "same students, say `renamed=True`."
        )


def _is_respelled(name: str, other: str) -> bool:
    """In another order, with a middle name more, or with a letter or two changed."""
    ours, theirs = (set(re.findall(r"\w+", own.casefold())) for own in (name, other))
    if ours <= theirs or theirs <= ours:
        return True
    return SequenceMatcher(None, " ".join(sorted(ours)), " ".join(sorted(theirs))).ratio() > 0.85
