import pytest

from engine.classroom import enrolling
from engine.classroom.class_lists import ClassList, read_pasted
from engine.classroom.permit import Permit
from engine.classroom.school import School
from engine.log import links, roster, teachers
from engine.log.access import Actor


@pytest.fixture
def permit(room):
    return Permit(School([room]), Actor())


def add(permit, text, cohort="5B", **word):
    """Gives the verdicts, and how many got a slip."""
    own = ClassList(read_pasted(text), cohort)
    lines = enrolling.compare(permit, own.entries(own.likely_reading()), cohort)
    _, codes = enrolling.enrol(permit, enrolling.chosen(lines, **word), cohort)
    verdicts = [line.verdict for line in lines if line.verdict != "left out"]
    return verdicts, sum(map(bool, codes.values()))


def labels(permit, cohort="5B"):
    return [own.label for own in permit.students(cohort)]


def test_a_newcomer_with_a_classmates_name_gets_a_slip(permit):
    add(permit, "Sam\nAnn\nBen")
    assert add(permit, "Sam", skip=[1]) == (["doubtful"], 0)
    assert add(permit, "Sam\nZoe") == (["doubtful", "new"], 2)
    assert labels(permit) == ["Ann", "Ben", "Sam (#1)", "Sam (#4)", "Zoe"]
    assert add(permit, "Ann\nBen\nSam\nSam\nZoe") == (["known"] * 5, 0)
    assert add(permit, "Ann\nAnn\nBen", add=[3]) == (["known", "namesake", "known"], 2)


def test_the_list_again_adds_nobody_however_it_is_written(permit):
    assert add(permit, "José Pérez\nAnn Lee\nAnn Lee") == (["new", "namesake", "namesake"], 3)
    for text in (
        "PEREZ, Jose\nlee, ann\nLee, Ann",
        "Name,ID\nJosé Pérez,0041\nAnn Lee,0042\nAnn Lee,0043",
        "Name,ID\nJosé Pérez-Roy,41\nAnn Lee,43\nAnn Lee,42",
        "Name,Email\nJosé Pérez,j@x.example\nAnn Lee,a@x.example\nAnn Lee,b@x.example",
    ):
        assert add(permit, text) == (["known"] * 3, 0)
    assert labels(permit) == ["Ann Lee (0042)", "Ann Lee (0043)", "José Pérez"]
    assert add(permit, "Name,ID\nJosé Pérez,41\nAnn Lee,44") == (["known", "namesake"], 1)
    assert [add(permit, "Sam", "Tutoring") for _ in range(2)] == [(["new"], 1), (["known"], 0)]


def test_ids_that_only_number_the_rows_take_nobody_for_another(permit):
    add(permit, "ID,Name\n1,Ann\n2,Cy")
    assert add(permit, "ID,Name\n1,Ann\n2,Ben\n3,Cy") == (["known", "new", "known"], 1)


def test_an_id_and_a_name_bring_a_student_from_another_class_within_reach(permit):
    add(permit, "ID,Name\n41,Ann\n42,Ben")
    assert add(permit, "ID,Name\n41,Ann\n42,Cy", "Club") == (["joins", "new"], 1)
    assert (permit.classes_of(1), links.holders(permit.log, "Club")) == (["5B", "Club"], {1, 3})
    other = Permit(permit.school, Actor(teachers.add(permit.log, "Roy"), frozenset()))
    assert add(other, "ID,Name\n41,Ann", "5b") == (["new"], 1)
    assert list(other.classes()) == ["5b (Roy)"]


def test_namesakes_are_told_apart_in_a_further_class(permit):
    add(permit, "Sam"), add(permit, "Sam", "Club")
    permit.join(1, "Club")
    assert labels(permit, "Club") == [permit.student(id).label for id in (1, 2)]
    assert labels(permit, "Club") == ["Sam (#1)", "Sam (#2)"]


def test_a_class_is_found_by_any_spelling_and_sorted_by_its_number(permit):
    for name in "5B Room 12", "5b  room12", "1 12", "11 2", "10A", "9A", "9 a":
        permit.class_for(name)
    assert list(permit.classes()) == ["1 12", "5B Room 12", "9A", "10A", "11 2"]


def test_accented_names_sort_with_their_letters(permit):
    names = ["Ádám", "adele", "Çelik", "Émile", "Eva", "Łukasz", "Mia", "Øyvind", "Pia", "Zoë"]
    roster.enrol(permit.log, names[::-1], "5B")
    assert labels(permit) == names


def test_the_terminal_finds_the_class_by_any_spelling(cli, room, course):
    roster.enrol(room.log, ["Ann"], "5B Room 12")
    where = "--db", room.log.path, "--class", "5b room 12"
    cli("assess", course, *where, "--student", "Ann", input="?\n" * 9)
    assert roster.classes(room.log) == {"5B Room 12": (1, 1)}
