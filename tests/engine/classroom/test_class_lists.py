"""Lists as teachers type them and as systems export them. All names are made up."""

import io
import zipfile

import openpyxl
import pytest

from engine.classroom.class_lists import MOST_ROWS, ClassList, read_file, read_pasted
from kst.errors import KstError

PLAIN = ["Ann Lee", "José Pérez", "Max O'Neil"]
TURNED = ["Lee, Ann", "Pérez, José", "O'Neil, Max"]
MAILS = ["ann@school.example", "jose@school.example", "max@school.example"]
NUMBERS = ["00417", "00532", "00618"]


def read_listing(content):
    return read_pasted(content) if isinstance(content, str) else read_file(content)


def read(content, cohort="5B", **changes):
    own = ClassList(read_listing(content), cohort)
    entries = own.entries(own.likely_reading()._replace(**changes))
    students = [entry for entry in entries if not entry.left_out]
    return [entry.name for entry in students], [entry.id for entry in students if entry.id]


def lines(template, above="", below=""):
    rows = [
        template.format(n=n, first=name.split()[0], last=name.split()[1], mail=mail, id=id)
        for n, (name, mail, id) in enumerate(zip(PLAIN, MAILS, NUMBERS, strict=True), 1)
    ]
    return "\r\n".join([above, *rows, below]).strip("\r\n")


TYPED = {
    "plain": (lines("{first} {last}"), PLAIN, []),
    "a header": (lines("{first} {last}", "Name"), PLAIN, []),
    "titles": (lines("{first} {last}", "Mrs Roy's class\n5b\n\nStudents:", "Total: 3"), PLAIN, []),
    "a title like a name": (lines("{first} {last}", "Blue Whales\nFull name"), PLAIN, []),
    "a stray tab": (lines("{last}, {first}") + "\t", TURNED, []),
    "numbered": (lines("{n}. {first} {last}"), PLAIN, []),
    "bare numbers": (lines("{n} {first} {last}"), PLAIN, []),
    "bullets": (lines("• {first} {last}"), PLAIN, []),
    "a word processor's list": (lines("{n}.\t{last}, {first}"), TURNED, []),
    "last, first": (lines("{last}, {first}"), TURNED, []),
    "last, first with a header": (lines("{n}) {last}, {first}", "Student Name"), TURNED, []),
    "commas after": (lines("{first} {last},"), PLAIN, []),
    "one line": (", ".join(PLAIN), PLAIN, []),
    "one row": ("\t".join(TURNED), TURNED, []),
    "recipients": (lines("{first} {last} <{mail}>").replace("\r\n", ", "), PLAIN, MAILS),
    "quoted recipients": (lines('"{last}, {first}" <{mail}>').replace("\r\n", "; "), TURNED, MAILS),
    "an address after": (lines("{first} {last}, {mail}"), PLAIN, MAILS),
    "two columns": (lines("{first}\t{last}"), PLAIN, []),
    "columns": (lines("{n}\t{id}\t{first}\t{last}\tF\t2016-0{n}-11", "Room 12"), PLAIN, NUMBERS),
    "a register": (
        lines("{n};{last};{first};5B", "Hill School\nTeacher;Roy\n\nNr;Nachname;Vorname;Klasse"),
        PLAIN,
        [],
    ),
    "nom and prénom": (lines("{last};{first}", "Nom;Prénom"), PLAIN, []),
    "a parent too": (
        lines("Pat {last},{first},{last}", "Parent name,Student first name,Student last name"),
        PLAIN,
        [],
    ),
    "Google Classroom": (
        lines(
            "{last},{first},{mail},8",
            "Last Name,First Name,Email Address,Quiz\nDate,,,3-Sep\nPoints,,,10",
            "Class average,,,8",
        ),
        PLAIN,
        MAILS,
    ),
    "Canvas": (
        lines(
            '"{last}, {first}",{id},S{n},{mail},Math 5,9',
            "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7)\n,,,,,Manual Posting\n"
            "    Points Possible,,,,,10",
            '"Student, Test",99,,8f3a,Math 5,',
        ),
        TURNED,
        NUMBERS,
    ),
    "Moodle": (
        lines(
            "{first},{last},,,,{mail},-",
            '"First name","Last name","ID number",Institution,Department,"Email address",Total',
        ),
        PLAIN,
        MAILS,
    ),
    "Brightspace": (
        lines(
            "#{id},#{first},{last},{first},{mail},8,#",
            "OrgDefinedId,Username,Last Name,First Name,Email,Quiz,End-of-Line Indicator",
        ),
        PLAIN,
        NUMBERS,
    ),
    "Blackboard": (
        lines(
            "{last},{first},u{n},{id},2026-09-01,Yes",
            "Last Name,First Name,Username,Student ID,Last Access,Availability",
        ),
        PLAIN,
        ["u1", "u2", "u3"],
    ),
    "a header of several words": (lines("{n},{first} {last}", "No,Name of Student"), PLAIN, []),
    "OneRoster": (
        lines(
            "u{n},active,true,student,{first},{last},{id},secret",
            "sourcedId,status,enabledUser,role,givenName,familyName,identifier,password\n"
            "t1,active,true,teacher,Kim,Roy,9001,x\nu9,tobedeleted,true,student,Gus,Orr,9002,x",
        ),
        PLAIN,
        NUMBERS,
    ),
    "PowerSchool": (
        lines("{id}\t{last}, {first}\t5", "Student_Number\tLastFirst\tGrade_Level"),
        TURNED,
        NUMBERS,
    ),
    "several classes": (lines("{first} {last},5b", "Name,Class\nGus Orr,5A"), PLAIN, []),
    "a row twice": (
        lines("{id},{first} {last}", "Student ID,Name", "00417,Ann Lee"),
        PLAIN,
        NUMBERS,
    ),
    "ids that a spreadsheet rounded": (lines("1.2E+11,{first} {last}", "ID,Name"), PLAIN, []),
    "rounded ids that differ": (
        lines("1.{n}E+11,{first} {last},{mail}", "Student ID,Name,Email"),
        PLAIN,
        MAILS,
    ),
    "ids saved as decimals": (lines("{first} {last},410{n}.0"), PLAIN, ["4101", "4102", "4103"]),
    "ids that are decimals": (
        "ID,Name\n1.0,Ann Lee\n1.1,José Pérez\n2.0,Max O'Neil",
        PLAIN,
        ["1.0", "1.1", "2.0"],
    ),
    "quoted twice": (lines('{id},"""{last},  {first}"""', "ID,Name"), TURNED, NUMBERS),
    "a column of roles": (
        lines("Student,G8,{first} {last}", "Role,Grade,English Name", "Teacher,,Kim Roy"),
        PLAIN,
        [],
    ),
}


@pytest.mark.parametrize("kind", TYPED)
def test_a_list_is_read_pasted_or_saved(kind):
    text, *expected = TYPED[kind]
    for content in text, text.encode(), text.encode("utf-16"):
        assert list(read(content)) == expected


@pytest.mark.parametrize(
    "names",
    [
        ["Sam"],
        ["Sam", "Sam"],
        ["Lee, Ann"],
        ["King, Martin Luther, Jr."],
        ["Lee, Ann", "Ben Okafor", "Cy"],
        ["Student 1", "Student 2", "Student 3"],
        ["007", "=1+1", "<b>", 'Zoë, "Z"', '"DJ" Roy'],
        ["Page", "Max", "Mean", "Ann Last", "Person", "Jimmy Page"],
        ["山田 太郎", "李", "محمد"],
    ],
)
def test_names_stay_as_they_are(names):
    assert read("\n".join(names)) == (names, [])


@pytest.mark.parametrize(
    "header",
    [
        "Legal Surname,Legal Forename",
        "Pupil's Surname,Pupil's Forename",
        "Student Surname,Student Given Names",
        "Student Legal Last Name,Student Legal First Name",
        "Student Last,Student First Middle",
        "Last Name,Preferred Name",
        "Last Initial,First Name",
        "LName,FName",
    ],
)
def test_both_parts_of_a_name_are_found(header):
    assert read(lines("{last},{first}", header)) == (PLAIN, [])


def test_spreadsheets():
    rows = [["Class list"], [], [None, "Surname", "Forename", "Pupil number"]]
    rows += [[None, *name.split()[::-1], 4100 + n] for n, name in enumerate(PLAIN)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("5C").append(["Gus Orr"])
    book.save(xlsx := io.BytesIO())
    assert read(xlsx.getvalue()) == (PLAIN, ["4100", "4101", "4102"])
    assert read_file(xlsx.getvalue(), "5B").notes[0].startswith("The sheet 'Sheet' was read.")
    assert read_file(xlsx.getvalue(), "5c").rows == [["Gus Orr"]]
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    table = "".join(f"<table:table-row>{cell.format(name)}</table:table-row>" for name in TURNED)
    with zipfile.ZipFile(ods := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{table}</table:table>')
    assert read(ods.getvalue()) == (TURNED, [])


def test_the_reading_can_be_put_right():
    assert read(lines("{last}\t{first}"), name=2, last=1)[0] == PLAIN
    assert read(lines("{first}\t{last}"), order="last")[0] == TURNED
    assert read(lines("{last}, {first}"), order="first")[0] == PLAIN
    assert read(TYPED["Moodle"][0], id=0) == (PLAIN, [])
    assert read(TYPED["several classes"][0], "Maths")[0] == ["Gus Orr", *PLAIN]
    assert read(TYPED["several classes"][0], "Maths", only="5A")[0] == ["Gus Orr"]


@pytest.mark.parametrize(
    "content",
    [b"", b" \n", b",,\n", b"PK\x03\x04", b"\x89PNG\r\n\x1a\n\0\0", "A\n" * (MOST_ROWS + 1)],
    ids=range(6),
)
def test_what_is_no_list_is_refused_without_a_path_or_an_argument(content):
    with pytest.raises(KstError, match=r"^[^/\\`]*$"):
        read_listing(content)
