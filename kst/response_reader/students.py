"""Who the students of a table are. A student is an id, apart from name and class."""

from collections import Counter

import numpy as np

from kst.bits import Ints
from kst.errors import KstError, quoted
from kst.response_reader import words
from kst.response_reader.columns import Columns
from kst.responses import Student
from kst.tables.table import AS_DECIMAL, MISSING, ROUNDED, Row, Table, keyword, numbered


def find_students(columns: Columns, usable: list[int]) -> None:
    """Give the roles of ids, names and classes to those of the `usable` columns that have them."""
    table, roles = columns.table, columns.roles
    by_word = {keyword(table.header[column]): column for column in reversed(usable)}

    def called(names: list[str]) -> list[int]:
        return [by_word[name] for name in names if name in by_word]

    for role, usual in ("first_name", words.FIRST_NAME), ("last_name", words.LAST_NAME):
        roles[role] = roles[role] or called(usual)[:1]
    people, bare, subject = called(words.PERSON), called(words.BARE_ID), called(["subject"])
    names = called(words.NAME) + roles["last_name"]
    if roles["student"]:
        people = []
    elif ids := called(words.ID):
        filled = [column for column in ids if table.cells[:, column].all()]
        if any(not _agree(table, filled[0], other) for other in filled[1:]):
            raise _which(table, filled)
        roles["student"] = ids
    elif bare and not (people and _numbers_rows(columns, bare[0], people[0])):
        for rival in (people + names + subject)[:1] if columns.is_long else ():
            # In psychology, an "id" often numbers the sessions of each "subject".
            if _numbers_rows(columns, bare[0], rival) or _splits(table, bare[0], rival):
                raise _which(table, [bare[0], rival])
        roles["student"] = bare[:1]
    else:  # in a school, the subject is mathematics
        roles["student"], people = people[:1] or ([] if names else subject), []
    roles["name"] = roles["name"] or (called(words.NAME) + people)[:1]
    roles["cohort"] = roles["cohort"] or called(words.COHORT)[:1]
    # A "section" or a "class" that goes with the items is a part of the test.
    if roles["cohort"] and columns.is_long:
        cohort, item = roles["cohort"][0], columns.item_columns[0]
        goes_with_items = table.count(cohort) > 1 and table.count(item, cohort) == table.count(item)
        if goes_with_items and keyword(table.header[cohort]) != "cohort":
            roles["cohort"] = []


def refuse_likely_namesakes(columns: Columns, groupings: list[int]) -> None:
    """A name that answers the same question in two schools, say, may well be two students."""
    table, roles = columns.table, columns.roles
    if any(keyword(table.header[column]) in words.ID for column in roles["student"]):
        return
    who = (roles["student"] or _name_columns(columns)) + roles["cohort"]
    answer = who + roles["item"] + roles["question"] + roles["occasion"]
    for column in groupings:
        if table.count(*answer, column) > table.count(*answer):
            raise KstError(
                f"A student answers the same item under two values of {table.header[column]!r}. "
                "For two students of one name, call that column 'class' or add a column of ids. "
                "For one student, name it with `occasion=` or `ignore=`."
            )


def clear_placeholders(columns: Columns) -> None:
    """An id such as `NA` or `0` that several names share is none."""
    table, names = columns.table, _name_columns(columns)
    for column in columns.roles["student"] if names else ():
        rows = table.each(column, lambda cell: cell == "0" or cell.casefold() in MISSING)
        some = table.only_rows(rows)
        if some.count(column, *names) > some.count(column):
            table.cells[rows, column] = 0


def refuse_shared_ids(columns: Columns) -> None:
    """Two classes in one table may both number their students from 1."""
    table, roles, names = columns.table, columns.roles, _name_columns(columns)
    if not (roles["student"] and names) or "@" in "".join(table.values(roles["student"][0])):
        return
    named = table.only_rows(
        (table.cells[:, roles["student"][0]] > 0) & (table.cells[:, names[0]] > 0)
    )
    who = roles["student"] + roles["cohort"]
    pairs = named.count(*who, *names) if len(named.numbers) else 0
    # A column of the questions' names has each under many ids.
    if pairs and pairs >= 1.5 * named.count(*who) and named.count(*names) >= 0.8 * pairs:
        ids, name = (repr(table.header[own[0]]) for own in (roles["student"], names))
        raise KstError(
            f"Many ids in {ids} have several names. If those are several students, add a column "
            f"'class', or go by {name} with `student=`. If not, leave {name} out with `ignore=`."
        )


def _agree(table: Table, one: int, other: int) -> bool:
    return table.count(one) == table.count(other) == table.count(one, other)


def _numbers_rows(columns: Columns, ids: int, rival: int) -> bool:
    table = columns.table
    return columns.is_long and table.count(rival) < table.count(ids) == len(table.numbers)


def _splits(table: Table, ids: int, rival: int) -> bool:
    """Whether half or more of the rival's people would be several."""
    people = table.count(rival)
    return people > 1 and table.count(ids, rival) == table.count(ids) >= 1.5 * people


def _which(table: Table, columns: list[int]) -> KstError:
    headers = quoted(table.header[column] for column in columns)
    return KstError(f"Which of the columns {headers} holds the students? Say with `student=`.")


def _name_columns(columns: Columns) -> list[int]:
    return columns.roles["name"] or columns.roles["first_name"] + columns.roles["last_name"]


def ids_of(columns: Columns, table: Table) -> tuple[list[str], Ints]:
    """The ids, and each row's. A row goes by the first kind of id that it has, or by its name."""
    ids = columns.roles["student"]

    def first_given(cells: Row) -> str:
        return next(filter(None, cells[: len(ids)]), " ".join(cells[len(ids) :]).strip())

    return table.distinct(ids + _name_columns(columns), first_given)


def identify(columns: Columns) -> tuple[tuple[str, ...], tuple[Student, ...], Ints]:
    """Each person's name in `Responses`, who that is, and each row's person."""
    table, roles = columns.table, columns.roles
    if not columns.has_students:
        rows = [str(row + 1) for row in range(len(table.numbers))]
        return tuple(rows), (), np.arange(len(rows))
    ids, person = ids_of(columns, table)
    for id in (id for id in ids if not id or ROUNDED.fullmatch(id)):
        row, column = int(np.argmax(person == ids.index(id))), (roles["student"] or [0])[0]
        rounded = (
            f"{id!r} is a long id that a spreadsheet has rounded, so several may now be one. Use "
            "the file as it was before, or open that with this column as text."
        )
        raise table.error(row, column, rounded if id else "The student's cell is empty.")
    if all(AS_DECIMAL.fullmatch(id) for id in ids):
        ids = [id[:-2] for id in ids]
    if any("@" in id for id in ids):  # students type their address in either case
        first, same = numbered(np.array([id.lower() if "@" in id else id for id in ids], object))
        ids, person = [ids[own] for own in first], same[person]
    names, name = table.distinct(_name_columns(columns) if roles["student"] else [])
    cohorts, cohort = table.distinct(roles["cohort"])
    first, own = numbered(person, cohort)
    is_called_id = any(keyword(table.header[c]) in words.ID for c in roles["student"][:1])
    if any("@" in id for id in ids):
        first, own = numbered(person)
    elif any(names) and len(first) > len(ids):  # under one name, the student has moved
        first, own = numbered(person, name)
    elif is_called_id and len(first) < 1.5 * len(ids):
        first, own = numbered(person)  # where most ids are in several classes, they number seats
    found = zip(person[first].tolist(), name[first].tolist(), cohort[first].tolist(), strict=True)
    students = tuple(Student(ids[p], names[n], cohorts[c]) for p, n, c in found)
    times = Counter(student.id for student in students)
    labels = [s.id if times[s.id] == 1 else f"{s.id} ({s.cohort or s.name})" for s in students]
    return tuple(labels), students, own
