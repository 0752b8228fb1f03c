"""A teacher's classes and their settings, API keys, and the administrator's list of teachers."""

from typing import Annotated

from fastapi import Form, Response

from engine.classroom import refitting
from engine.log import access, cohorts, courses, erasure, refits, roster, teachers
from engine.lti.overview import overview
from engine.server.guards import Administrator, InClass, Teacher
from engine.server.routes import Routes
from engine.server.site import FormId, Id, Text, class_path, see
from kst.errors import KstError

router = Routes(prefix="/teacher")


@router.get("")
def show_classes(visit: Teacher) -> Response:
    log, site, classes = visit.log, visit.site, visit.permit.classes()
    taken = {name: site.school.course_of(name) for name in classes}
    titles = {id: courses.title(log, id) for id in {*taken.values(), *site.rooms}}
    return visit.page(
        "classes.html",
        classes=classes,
        rooms=site.rooms,
        title_of={name: titles[id] for name, id in taken.items()} if len(titles) > 1 else {},
        teachers_of={name: teachers.teachers(log, name) for name in classes},
        refitting=[
            (
                room.course.title,
                refitting.next_at(log, room.published) if site.refits else None,
                [own for own in refits.of_course(log, room.published) if own.finished],
            )
            for id, room in site.rooms.items()
            if id in taken.values()
        ],
        is_erasing=erasure.is_unfinished(log),
    )


@router.get("/class/settings")
def show_settings(visit: InClass) -> Response:
    log, room = visit.log, visit.room
    teaching = teachers.teachers(log, visit.cohort)
    return visit.page(
        "class_settings.html",
        grade=room.grade_of(visit.cohort),
        grades=room.grades,
        size=len(roster.students(log, visit.cohort)),
        lms=overview(log, visit.cohort),
        teaching=teaching,
        colleagues=[own for own in teachers.teachers(log) if own not in teaching],
        courses={} if cohorts.has_begun(log, visit.cohort) else visit.site.rooms,
    )


@router.post("/class/grade")
def set_grade(visit: InClass, grade: Text = "") -> Response:
    settings = class_path(visit.cohort, "/settings")
    try:
        visit.room.set_grade(visit.cohort, grade.strip() or None)
    except KstError as error:
        return visit.see(settings, grade=grade, problem=str(error))
    return see(settings)


@router.post("/class/course")
def set_course(visit: InClass, course: FormId) -> Response:
    visit.site.school.set_course(visit.cohort, course)
    return see(class_path(visit.cohort, "/settings"))


@router.post("/class/share")
def share(visit: InClass, teacher: FormId) -> Response:
    teachers.share(visit.log, visit.cohort, teacher)
    return see(class_path(visit.cohort, "/settings"))


@router.post("/class/unshare")
def unshare(visit: InClass, teacher: FormId) -> Response:
    teachers.unshare(visit.log, visit.cohort, teacher)
    has_left = teacher == visit.actor.teacher
    return see("/teacher" if has_left else class_path(visit.cohort, "/settings"))


@router.get("/keys")
def show_keys(visit: Teacher) -> Response:
    keys = access.keys(visit.log, visit.actor)
    works = access.with_key(visit.log, visit.carried.get("key", "")) is not None
    return visit.page("keys.html", keys=keys, works=works, classes=list(visit.permit.classes()))


@router.post("/keys")
def add_key(
    visit: Teacher,
    label: Text = "",
    every_class: Text = "",
    cohort: Annotated[list[str] | None, Form()] = None,
) -> Response:
    try:
        if bool(cohort) == bool(every_class):
            raise KstError("Tick either the classes that the key may reach, or all of them.")
        _, key = visit.permit.add_key(label, cohort)
    except KstError as error:
        return visit.see("/teacher/keys", problem=str(error), label=label, ticked=cohort or [])
    return visit.see("/teacher/keys", key=key)


@router.post("/keys/{id}/revoke")
def revoke_key(visit: Teacher, id: Id) -> Response:
    access.revoke_key(visit.log, visit.actor, id)
    return see("/teacher/keys")


@router.get("/teachers")
def show_teachers(visit: Administrator) -> Response:
    everyone = teachers.teachers(visit.log)
    return visit.page(
        "teachers.html",
        classes_of={
            own: sorted(teachers.classes_of(visit.log, own.id), key=roster.alphabetical)
            for own in everyone
        },
        works=access.is_invitation(visit.log, visit.carried.get("link", "").rpartition("/")[2]),
        days=access.INVITATION_DAYS,
    )


@router.post("/teachers")
def add_teacher(visit: Administrator, name: Text = "") -> Response:
    """A name that comes again, as with a double click, gets a new invitation and no twin."""
    try:
        name = roster.tidy_name(name)
        namesakes = [own for own in teachers.teachers(visit.log) if own.name == name]
        if not all(own.is_invited for own in namesakes):
            raise KstError(f"There is a teacher named {name!r}. Add an initial to tell them apart.")
    except KstError as error:
        return visit.see("/teacher/teachers", problem=str(error), name=name)
    return invite(visit, namesakes[0].id if namesakes else teachers.add(visit.log, name))


def invite(visit: Administrator, id: Id) -> Response:
    link = f"{visit.site.address(visit.request)}/teacher/join/{access.invite(visit.log, id)}"
    return visit.see("/teacher/teachers", link=link, invited=teachers.teacher(visit.log, id).name)


router.post("/teachers/{id}/invite")(invite)


@router.post("/teachers/{id}/remove")
def remove_teacher(visit: Administrator, id: Id) -> Response:
    teachers.remove(visit.log, id)
    return see("/teacher/teachers")
