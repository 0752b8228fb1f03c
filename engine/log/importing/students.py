"""Which of a log's students a file's people are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from engine.log.store import Log, as_json
from kst.errors import KstError, quoted, warn
from kst.responses import Student

NO_COHORT = "imported"


def in_cohort(students: Sequence[Student], cohort: str | None) -> list[Student]:
    """Each with a class and a name, which is the id where the file has no other."""
    return [Student(s.id, s.name or s.id, cohort or s.cohort or NO_COHORT) for s in students]


def find_students(log: Log, people: Sequence[Student], format_1_runs: Collection[int]) -> list[int]:
    """By person: the student's id in the log, or a negative number for one who is new.

    A student is an id within a class. The same id with the same name in another class has moved.
    Where the file or the log has only a name, a name that nobody else in the class has decides.
    """
    by_id, by_id_and_name, by_name = {}, {}, defaultdict(list)
    for id, cohort, name, outside_id in log.db.execute(
        "SELECT id, cohort, name, outside_id FROM students"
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

    The class is that of the student's latest answers, unless a teacher has enrolled the student.
    """
    if id < 0:
        return log.add_student(person.name, person.cohort, person.id)
    if person.id != person.name:
        log.db.execute(
            "UPDATE OR IGNORE students SET outside_id = :id, name = :name "
            "WHERE id = :own AND ifnull(outside_id, name) = name",
            person._asdict() | {"own": id},
        )
    if is_latest and person.cohort != NO_COHORT:
        log.db.execute(
            "UPDATE OR IGNORE students SET cohort = ? WHERE id = ? "
            "AND NOT EXISTS (SELECT 1 FROM enrolments WHERE student = students.id)",
            [person.cohort, id],
        )
    return id


def warn_of_other_names(log: Log, ids: Sequence[int], people: Sequence[Student]) -> None:
    names = dict(log.db.execute("SELECT id, name FROM students WHERE name != outside_id"))
    pairs = zip(ids, people, strict=True)
    if others := [p.name for id, p in pairs if p.name not in (p.id, names.get(id, p.name))]:
        warn(
            f"The log has the ids of {quoted(others, 3)} under other names, and takes them for "
            "the same students. The students of another class need `cohort=`."
        )
