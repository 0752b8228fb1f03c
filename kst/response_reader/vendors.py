"""The exports of other platforms. To read another, add its description to `LAYOUTS`."""

import re
from dataclasses import replace

import numpy as np

from kst.errors import KstError, quoted
from kst.reading import LeftOut
from kst.response_reader import words
from kst.response_reader.columns import TOTALS, Columns
from kst.response_reader.layouts import UNFINISHED, Column, Layout
from kst.response_reader.marking import BLANK, FRACTION, NO_MARK, POINTS
from kst.tables.table import MISSING, as_number, keyword

_DATE = r".*(\d{4}\D.*\d|\d\D.*\d{4}|\d/\d\d?/\d\d ).*"
_ADDRESS = Column(cells=r"\S+@\S*")
_ANY_ID = "|".join([*words.ID, *words.PERSON])
_NAMES: dict[str, list[str | Column]] = {
    "name": ["|".join(words.NAME)],
    "first_name": ["|".join(words.FIRST_NAME)],
    "last_name": ["|".join(words.LAST_NAME)],
}


def _best_is_full_marks(columns: Columns) -> None:
    """Where full marks are given only as a total, the best score is full marks if the best scores
    add up to that total, or if the column `whole` shows an answer without partial credit."""
    table = columns.table
    best = [np.nanmax([0, *table.each(m.column, as_number, float)]) for m in columns.marks]
    totals = [as_number(cell) or 0 for c in columns.roles["possible"] for cell in table.values(c)]
    is_whole = bool(totals) and np.allclose(totals, sum(best), atol=0.01)
    sure = {"choice", "truefalse", "numeric", "formula", "hotspot", "c"}
    for marks, most in zip(list(columns.marks), best, strict=True):
        if is_whole or not most or sure & set(map(keyword, table.values(marks.beside["whole"]))):
            marks.out_of = most if is_whole else most or 1
        else:
            columns.marks.remove(marks)
            reason = "the file does not give its full marks"
            columns.left_out.append(LeftOut("question", marks.item or "", reason))


def _one_key_version(columns: Columns) -> None:
    """Another version may have another question under the same number, unless the keys agree."""
    table = columns.table
    keys = [c for c, name in enumerate(table.header) if keyword(name).startswith("prikey")]
    for column in columns.roles["version"]:
        versions = set(table.values(column)) - {""}
        if len(versions) > 1 and (not keys or table.count(*keys) > 1):
            raise KstError(
                f"The quiz has the versions {quoted(sorted(versions))}. If a number is the same "
                f"question in all, leave {table.header[column]!r} out with `ignore=`. If not, give "
                "each version's rows in a file of their own."
            )


def _zipgrade(columns: Columns) -> None:
    _one_key_version(columns)
    _best_is_full_marks(columns)


def _one_skill_model(columns: Columns) -> None:
    """DataShop has a column, or several, for each model of the skills. Two it makes up itself."""
    header = columns.table.header
    own = [name for name in header if re.fullmatch(r"kc ?\(.*\)", name, re.IGNORECASE)]
    models = [m for m in dict.fromkeys(own) if keyword(m) not in ("kcsinglekc", "kcuniquestep")]
    models = [model for model in models if keyword(model) == "kcdefault"] or models
    if len(models) > 1 and not columns.roles["item"]:
        raise KstError(f"Which of {quoted(models, 20)} holds the items? Say with `item=`.")
    columns.roles["item"] = columns.roles["item"] or [
        c for c, h in enumerate(header) if h in models
    ]


def _assistments(columns: Columns) -> None:
    """A skill may have a number and no name, and an answer has a row for each of its skills."""
    table, roles = columns.table, columns.roles
    for name, number in zip(roles["item"], roles["skill_id"], strict=False):
        if keyword(table.header[name]) in ("skill", "skillname"):
            is_nameless = table.each(name, lambda cell: cell.casefold() in MISSING)
            table.cells[is_nameless, name] = table.cells[is_nameless, number]
    if not columns.is_long:  # the log of 2015 has only the problem sets
        roles["item"] = [table.require(["sequenceid"])]
    if (answer := table.find(["orderid", "problemlogid"])) is not None:
        roles["same_answer"] = [answer, *roles["question"]]


def _identity_field(columns: Columns) -> None:
    """A site chooses the fields after the names. One whose every value has one name is an id."""
    table, roles = columns.table, columns.roles
    names = roles["last_name"] + roles["first_name"]
    fields = [c for c in columns.free() if c < roles["time"][0] and table.cells[:, c].all()]
    ids = [c for c in fields if table.count(c) == table.count(c, *names)]
    roles["student"] = roles["student"] or ids[:1]


def _perhaps_anonymous(columns: Columns) -> None:
    """Then Canvas begins with the section and its id, which many first attempts share."""
    table, roles = columns.table, columns.roles
    is_by_place = roles["student"] == [1] and keyword(table.header[1]) != "id"
    attempts = table.count(1, *roles["occasion"])
    if is_by_place and roles["occasion"] and attempts < len(table.numbers):
        roles["student"], roles["name"] = [], []


def _trimmed_moodle(columns: Columns) -> None:
    """A row of averages has only a label before the grade. The names, if kept, come first."""
    before_grade = columns.table.cells[:, 1 : min(columns.roles["total"], default=0)]
    is_average = np.count_nonzero(before_grade, axis=1) == 0
    if is_average[-1:].all() and 2 * is_average.sum() < len(is_average):
        columns.drop_rows(is_average, TOTALS)
    table = columns.table
    if columns.has_students or columns.free()[:2] != [0, 1]:
        return
    if 2 * min(table.count(0), table.count(1)) > table.count(0, 1):  # unlike a state
        columns.roles["last_name"], columns.roles["first_name"] = [0], [1]


def _choices_need_key(columns: Columns) -> None:
    """A survey's "True" or "Yes" is the text of a choice, and never a mark."""
    table = columns.table
    for column in () if columns.key else columns.free():
        cells = set(map(str.casefold, table.values(column))) - {""}
        if cells and cells <= {"true", "false", "yes", "no"}:
            raise KstError(
                f"The column {table.header[column]!r} has what students chose, not marks. Give "
                "the right answers with `key=`, or leave it out with `ignore=`."
            )


def _row_for_each_option(columns: Columns) -> None:
    """Each of those rows has the whole question's score."""
    roles = columns.roles
    roles["same_answer"] = roles["occasion"] + roles["place"] + roles["item"]


# R's read.csv turns the spaces and the slash into dots.
_MOODLE_QUESTION = rf"[^\W\d]+[.: ]*(?P<item>\d+)\s*(?:/\s*|\.\.)(?P<out_of>{POINTS})"
_MOODLE_GRADE = rf"[^\W\d]\D*[/.]{POINTS}"
_MOODLE_IDS: list[str | Column] = [
    _ADDRESS,
    "emailaddress",
    "username",
    "idnumber",
    _ANY_ID,
    r".*(\bid|_id|(?-i:I)d)\b.*",  # but not the Dutch "Voltooid"
]
_MOODLE = Layout(
    "a Moodle quiz",
    known_by=[_MOODLE_GRADE, _MOODLE_QUESTION],
    mark=_MOODLE_QUESTION,
    item_name="Q{item}",
    # Whatever the language, the grade follows the state, the start, the end and the duration.
    anchor=_MOODLE_GRADE,
    roles={
        "total": [Column(_MOODLE_GRADE)],
        "time": ["started(on)?", Column(from_anchor=-3, cells=_DATE)],
        "state": ["state|status", Column(from_anchor=-4)],
        "ignored": [Column(from_anchor=-2), Column(from_anchor=-1)],
        "student": _MOODLE_IDS,
        "last_name": [*_NAMES["last_name"], Column(at=0)],
        "first_name": [*_NAMES["first_name"], Column(at=1)],
    },
    requires=["time"],
    words={"-": BLANK, r"[^\W\d]\D+": NO_MARK},  # "Requires grading", in any language
    skip=[
        ("state", "", TOTALS),
        ("state", "in progress|overdue|never submitted|not started", UNFINISHED),
        ("total", "-", UNFINISHED),
    ],
    finish=_identity_field,
)
_MOODLE_RESPONSES = replace(
    _MOODLE,
    name="a Moodle quiz's responses",
    known_by=[_MOODLE_GRADE, r"response\d+"],
    mark=None,
    roles={"unmarked": [_MOODLE_GRADE], **_MOODLE.roles},
)
# Researchers often remove the dates or other columns before they share one.
_MOODLE_TRIMMED = replace(
    _MOODLE,
    known_by=[r"[^\W\d]+\.? ?\d+ /\d+[.,]\d\d", _MOODLE_GRADE],
    roles={
        "total": [_MOODLE_GRADE],
        "time": ["started(on)?", Column(cells=_DATE)],
        "state": ["state|status"],
        "student": _MOODLE_IDS,
        **_NAMES,
    },
    requires=[],
    finish=_trimmed_moodle,
    skip=[*_MOODLE.skip, ("last_name", ".* average", TOTALS)],
)

# Question numbers differ from quiz to quiz in Canvas, so a question goes by its text.
_CANVAS = Layout(
    "a Canvas quiz",
    known_by=[r"\d+:( .*)?", POINTS],
    mark=r"\d+:(?:\s+|$)(?P<item>.*)",
    beside={"mark": 1, "given": 0},
    roles={
        "ignored": ["section.*"],
        "time": ["submitted", Column(cells=_DATE)],
        "occasion": ["attempt", Column(from_anchor=-1, cells=r"\d+")],
        "student": [Column("id", at=0), Column("(?!name$).*", at=1)],
        "name": [Column(at=0), Column(at=1)],
    },
    finish=_perhaps_anonymous,
)
_CANVAS_NEW = Layout(
    "a Canvas New Quiz",
    known_by=["itemtype", "earnedpoints"],
    mark="earnedpoints",
    beside={"given": -1, "header": -1, "whole": -2},
    roles={
        "student": ["id", "sisid"],
        "name": ["name"],
        "time": ["submitted"],
        "occasion": ["attempt"],
        "possible": ["pointspossible"],
    },
    finish=_best_is_full_marks,
)

# In Blackboard and Brightspace a question's number is only its place in that student's test.
_BLACKBOARD_LONG = Layout(
    "a Blackboard test",
    known_by=["questionid", "possiblepoints", "autoscore"],
    mark="autoscore",
    roles={
        "student": ["username", _ANY_ID],
        **_NAMES,
        "item": ["question", "questionid"],
        "place": ["questionid"],
        "given": ["answer"],
        "out_of": ["possiblepoints"],
        "manual": ["manualscore"],
    },
    words={r"[^\W\d]\D+": NO_MARK},  # "Needs Grading"
)
_BLACKBOARD_WIDE = replace(
    _BLACKBOARD_LONG,
    known_by=[r"questionid\d+", r"possiblepoints\d+", r"autoscore\d+"],
    mark=r"autoscore\d+",
    beside={"place": -4, "item": -3, "given": -2, "out_of": -1, "manual": 1},
    roles={"student": ["username", _ANY_ID], **_NAMES},
)
_BRIGHTSPACE = Layout(
    "a Brightspace quiz",
    known_by=["q ?#", "answermatch", "outof"],
    mark="score",
    roles={
        "student": ["orgdefinedid", "username", _ANY_ID],
        **_NAMES,
        "occasion": ["attempt"],
        "time": ["attemptstart"],
        "item": ["qtext", "qtitle", "q ?#"],
        "place": ["q ?#"],
        "out_of": ["outof"],
    },
    finish=_row_for_each_option,
)

_FORMS_ROLES: dict[str, list[str | Column]] = {
    "time": ["timestamp", Column(at=0, cells=_DATE)],
    "total": [Column(cells=FRACTION)],
    "student": [_ADDRESS, _ANY_ID],
    **_NAMES,
}
_FORMS = Layout(
    "a Google Forms quiz",
    known_by=[r".+ \[.+\]"],
    mark=Column(r"(?P<item>.+) \[[^\]]+\]", cells=FRACTION),
    roles=_FORMS_ROLES,
    words={"-- / .*": NO_MARK},
)
# No header gives it away in every language, so it is tried on any plain table that is not long.
FORMS_SHEET = Layout(
    "the sheet of a Google Forms quiz",
    known_by=[],
    mark=None,
    roles={
        "time": _FORMS_ROLES["time"],
        "unmarked": [Column(at=1, cells=FRACTION), Column(at=2, cells=FRACTION)],
        "student": [_ADDRESS],
    },
    requires=["time", "unmarked"],
)

_GRADESCOPE_QUESTION = rf"(?P<item>\d.*) \((?P<out_of>{POINTS}) pts\)"
_GRADESCOPE = Layout(
    "a Gradescope assignment",
    known_by=["totalscore", _GRADESCOPE_QUESTION],
    mark=_GRADESCOPE_QUESTION,
    roles={"student": ["sid", "email", _ANY_ID], **_NAMES, "time": ["submissiontime"]},
)

_ZIPGRADE = Layout(
    "a ZipGrade quiz",
    known_by=["stu1", "points1", "mark1"],
    mark=r"points(?P<item>\d+)",
    item_name="Q{item}",
    beside={"given": -2, "whole": 1},
    roles={
        "student": ["studentid|zipgradeid", "customid|externalid"],
        **_NAMES,
        "cohort": ["quizclass"],
        "possible": ["possiblepoints|possiblepts"],
        "version": ["keyversion"],
    },
    finish=_zipgrade,
)

_ZIPGRADE_STANDARD = Layout(
    "a ZipGrade quiz",
    known_by=["zipgradeid", "numcorrect", "q1"],
    mark=None,
    roles={
        "student": ["zipgradeid", "externalid"],
        "ignored": ["quizname|num.*|percentcorrect"],
        "version": ["keyversion"],
    },
    finish=_one_key_version,
)

_QUALTRICS = Layout(
    "a Qualtrics survey",
    known_by=["responseid|finished", "startdate"],
    mark=None,
    roles={
        "time": ["startdate"],
        "state": ["status"],
        "finished": ["finished"],
        "student": ["external(data)?reference", _ANY_ID, "recipientemail", "responseid"],
        "first_name": ["recipientfirstname"],
        "last_name": ["recipientlastname"],
        "ignored": [
            "enddate|recordeddate|progress|durationinseconds|responseset|ipaddress|name",
            r"location.*|distributionchannel|userlanguage|sc\d+|q_.*|.*_(do|text)(_.*)?",
            ".*(firstclick|lastclick|pagesubmit|clickcount)",
        ],
    },
    skip=[
        ("time", r"\D+", "it is part of the header"),
        ("state", "1|survey preview", "it is a preview"),
        ("finished", "0|false", UNFINISHED),
    ],
    finish=_choices_need_key,
)

_DATASHOP = Layout(
    "a DataShop export",
    known_by=["anonstudentid", "problemname", "outcome|(correct)?firstattempt"],
    mark="outcome|(correct)?firstattempt",
    roles={
        "student": ["anonstudentid"],
        "item": [],
        "question": ["problemname", "stepname"],
        "time": ["time", "firsttransactiontime", "stepstarttime"],
        "attempt": ["attemptatstep"],
    },
    words={".*hint.*": 0, "ok": 1, "error|bug": 0, "study|unknown|ungraded": NO_MARK},
    finish=_one_skill_model,
)

_ASSISTMENTS = Layout(
    "an ASSISTments log",
    known_by=["userid|studentid|itestid", "correct", "original|sequenceid|assistmentid"],
    mark="correct",
    roles={
        "student": ["userid|studentid|itestid"],
        "item": ["skillname", "skill", "skillid"],
        "skill_id": ["skillid"],
        "question": ["problemid"],
        "time": ["starttime"],
        "order": ["orderid", "logid"],
    },
    finish=_assistments,
)

_WAREHOUSE = Layout(
    "an Item Response Warehouse table",
    known_by=["id", "item", "resp"],
    mark=None,
    roles={"student": ["id"], "item": ["item"], "occasion": ["wave"], "time": ["date"]},
)

_OUR_EXPORT = Layout(
    "an export of a log",
    known_by=["assessment", "trial", "kind", "run", "source"],
    mark=None,
    roles={
        "assessment": ["assessment"],
        "occasion": ["occasion"],
        "kind": ["kind"],
        "source": ["source"],
    },
)

LAYOUTS = (
    *(
        _MOODLE,
        _MOODLE_TRIMMED,
        _MOODLE_RESPONSES,
        _CANVAS,
        _CANVAS_NEW,
        _BLACKBOARD_LONG,
        _BLACKBOARD_WIDE,
    ),
    *(_BRIGHTSPACE, _FORMS, _GRADESCOPE, _ZIPGRADE, _ZIPGRADE_STANDARD, _QUALTRICS),
    *(_DATASHOP, _ASSISTMENTS, _WAREHOUSE, _OUR_EXPORT),
)
