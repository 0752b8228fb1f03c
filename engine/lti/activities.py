"""What a link in the LMS can stand for, and what its grade means."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple, Self

from engine.classroom.room import Classroom
from engine.log import lms_grades
from engine.log.lms_grades import Owed
from engine.log.roster import Kind
from kst.errors import KstError


class ActivityKind(NamedTuple):
    name: str
    task: str
    grade: str
    assessment: Kind | None = None
    is_for_finishing: bool = False


_FULL = "The full assessment, once. It finds what a student can do."
_CHECK = "A short assessment, once. It starts from what is known of a student."
_FINISHING = "full marks for finishing"
_FOUND = "the share of all topics that the student is found to have"

KINDS = {
    "learning": ActivityKind(
        "Learning",
        "Students learn what they are ready for, after a first assessment.",
        "the share of the topics that a student can do now",
    ),
    "assessment": ActivityKind("Assessment", _FULL, _FINISHING, "initial", True),
    "graded-assessment": ActivityKind("Graded assessment", _FULL, _FOUND, "initial"),
    "check": ActivityKind("Progress check", _CHECK, _FINISHING, "progress", True),
    "graded-check": ActivityKind("Graded progress check", _CHECK, _FOUND, "progress"),
}


class Choice(NamedTuple):
    course: int
    kind: str = "learning"
    area: str | None = None  # of learning; None for the whole course

    def as_custom(self) -> dict[str, str]:
        """The platform keeps these with the link, and with its copies in later terms.

        The area is in hexadecimal, since a platform may fill in what begins with $.
        """
        custom = {"kst_course": str(self.course), "kst_activity": self.kind}
        return custom | ({"kst_area": self.area.encode().hex()} if self.area else {})

    @classmethod
    def from_custom(cls, custom: Mapping[str, Any]) -> Self | None:
        if "kst_course" not in custom:
            return None
        try:
            area = bytes.fromhex(custom.get("kst_area", "")).decode()
            return cls(int(custom["kst_course"]), str(custom["kst_activity"]), area or None)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise KstError("This link is damaged. The teacher can choose it again.") from None

    def room(self, rooms: Mapping[int, Classroom]) -> Classroom:
        if self.course not in rooms or self.kind not in KINDS:
            raise KstError(
                "This server does not offer that course or activity now. "
                "The teacher can choose another."
            )
        return rooms[self.course]

    def title(self, room: Classroom) -> str:
        """What tells a course's activities apart comes first: an LMS cuts long titles short."""
        return f"{KINDS[self.kind].name}: {self.area or room.course.title}"


def chosen(rooms: Mapping[int, Classroom], course: int, kind: str, area: str) -> Choice:
    """From a teacher's form. Only learning has an area."""
    choice = Choice(course, kind, (area or None) if kind == "learning" else None)
    if choice.area not in (None, *choice.room(rooms).course.areas):
        raise KstError(f"The course has no area {area!r}.")
    return choice


def open_activity(room: Classroom, student: int, activity: int, kind: str) -> None:
    """From now on the student's work is graded. An assessment is set until one is finished."""
    log, work, wanted = room.log, room.work(student), KINDS[kind].assessment
    since = lms_grades.begin(log, student, activity, work.assessment or 0)
    if not wanted or work.student.due == "initial":
        return
    if lms_grades.first_assessment(log, student, since, wanted == "initial"):
        return
    under_way = work.question if work.is_mid_assessment else None
    if not (under_way and lms_grades.is_full(log, under_way.assessment)):
        room.assign(student, wanted)


class Score(NamedTuple):
    given: int
    maximum: int
    finished: datetime | None = None  # None for learning, which goes on

    def __str__(self) -> str:
        return f"{self.given}/{self.maximum}"


def score_of(room: Classroom, grade: Owed) -> Score | None:
    """None until there is something to grade."""
    kind = KINDS[grade.kind]
    if kind.assessment:
        is_full = kind.assessment == "initial"
        if not (sat := lms_grades.first_assessment(room.log, grade.student, grade.since, is_full)):
            return None
        return Score(1, 1, sat.finished) if kind.is_for_finishing else Score(*sat)
    topics = room.course.areas.get(grade.area) if grade.area else list(room.course.area_of)
    if not topics:
        raise KstError(f"The course no longer has the area {grade.area!r}.")
    standing = room.accounts.standing(grade.student)
    return Score(len(standing.state.intersection(topics)), len(topics)) if standing else None
