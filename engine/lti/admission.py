"""From a checked launch to a class, and to a student or a teacher of it."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.classroom.room import Classroom
from engine.log import lms_classes, teachers
from engine.log.errors import ForbiddenError
from engine.log.lms_classes import Activity, LinkedClass
from engine.log.lms_platforms import Platform
from engine.log.store import Log, as_json, digest_of
from engine.lti.activities import Choice
from engine.lti.messages import Launch, Person


class Placed(NamedTuple):
    """Where a launch leads."""

    linked: LinkedClass
    activity: int


def context_of(platform: Platform, launch: Launch) -> str:
    """A course's id is its own only within a deployment."""
    return digest_of(as_json([platform.realm, launch.deployment, launch.context.id]))[:32]


def teacher_id(platform: Platform, person: Person) -> str:
    return f"lms:{lms_classes.person_id(platform.realm, person.sub)}"


def require_role(launch: Launch) -> None:
    if not launch.link_request:
        if launch.role not in ("student", "teacher"):
            raise ForbiddenError("This activity is for the course's students and teachers.")
    elif launch.role not in ("teacher", "designer"):
        raise ForbiddenError("Only the course's teachers and designers may add an activity.")
    elif "ltiResourceLink" not in launch.link_request.accept_types:
        raise ForbiddenError("The LMS takes no activity in this place. Add it as an assignment.")


def choice_for(
    log: Log, rooms: Mapping[int, Classroom], platform: Platform, launch: Launch
) -> Choice | None:
    """What the link stands for, or None if this user is to choose.

    A link that says nothing is learning, where it is clear in which course.
    """
    if not launch.link:
        return None
    if choice := Choice.from_custom(launch.custom):
        return choice
    classes = lms_classes.of_context(log, context_of(platform, launch))
    for linked in classes:
        if known := lms_classes.activity_of(log, linked.cohort, launch.link.id):
            return Choice(linked.course, known.kind, known.area)
    courses = [linked.course for linked in classes if linked.course in rooms] or list(rooms)
    if len(courses) > 1 and launch.role != "teacher":
        raise ForbiddenError("Your teacher has yet to open this link and choose what it is for.")
    return Choice(courses[0]) if len(courses) == 1 else None


def place(room: Classroom, platform: Platform, launch: Launch, choice: Choice) -> Placed:
    """The class and the activity, which are added if new."""
    assert launch.link
    log, context = room.log, launch.context
    title = context.title or context.label or "LMS course"
    cohort = lms_classes.find_or_add(log, context_of(platform, launch), choice.course, title)
    roster_url = launch.roster.context_memberships_url if launch.roster else None
    lms_classes.note_launch(log, cohort, platform.id, roster_url)
    title = launch.link.title or choice.title(room)
    activity = Activity(0, cohort, title, choice.kind, choice.area, launch.line_item)
    linked = lms_classes.require(log, cohort)
    return Placed(linked, lms_classes.save_activity(log, activity, platform.id, launch.link.id))


def admit_teacher(log: Log, platform: Platform, launch: Launch) -> int:
    """The teacher's id. They teach all classes of the LMS's course.

    They may have been taken for a student: Moodle's roster lists a non-editing teacher as one.
    """
    outside_id = teacher_id(platform, launch)
    id = teachers.add(log, launch.full_name or f"Teacher {outside_id[4:10]}", outside_id)
    for linked in lms_classes.of_context(log, context_of(platform, launch)):
        lms_classes.confirm_teacher(log, linked.cohort, id)
        lms_classes.withdraw_if_idle(log, linked, platform.realm, launch.sub)
    return id


def dismiss_if_no_teacher(log: Log, platform: Platform, launch: Launch) -> None:
    """Whoever comes without a teacher's role loses the course's classes, in every session."""
    if launch.role != "teacher":
        for linked in lms_classes.of_context(log, context_of(platform, launch)):
            if was := lms_classes.teachers_of(log, linked.cohort).get(teacher_id(platform, launch)):
                lms_classes.dismiss_teacher(log, linked.cohort, was[0])
